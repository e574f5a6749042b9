//! Git hooks that block a commit or push until its evidence exists.
//!
//! Data moves one way: event, change, gates, findings, report. `docs/architecture.md` has the map.

pub mod approval;
pub mod change;
pub mod checks;
pub mod cli;
pub mod document;
pub mod evaluate;
pub mod event;
pub mod files;
pub mod finding;
pub mod gates;
pub mod git;
pub mod guard;
pub mod install;
pub mod policy;
pub mod registry;
pub mod report;
pub mod review;
pub mod secrets;
pub mod shared;
pub mod text;
pub mod weakening;
pub mod workflows;
