//! Git hooks that block a commit or push until its evidence exists.
//!
//! Data moves one way: event, change, gates, findings, report. `docs/architecture.md` has the map.

pub mod change;

pub mod checks;

pub mod cli;

pub mod evaluate;

pub mod evidence;

pub mod gates;

pub mod policy;

pub mod report;

pub mod review;

pub mod event;

pub mod files;

pub mod finding;

pub mod git;

pub mod secrets;

pub mod text;

pub mod weakening;

pub mod guard;

pub mod install;
