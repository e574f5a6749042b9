//! The panel behind `review`: prompts, reviewers and rounds.

pub mod answer;
pub mod copy;
pub mod diff;
pub mod memory;
pub mod panel;
pub mod process;
pub mod profile;
pub mod prompt;
pub mod record;
pub mod rounds;
pub mod view;
