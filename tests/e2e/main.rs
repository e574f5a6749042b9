//! The real binary through real git, each test in its own folder with a private HOME.
#![cfg(unix)]

mod approvals;
mod branch_pipelines;
mod code_reviews;
mod commands;
mod docs;
mod guard;
mod install;
mod log;
mod messages;
mod panel;
mod parsers;
mod policies;
mod presets;
mod pushes;
mod reports;
mod secret;
mod signatures;
mod stacks;
mod stages;
mod stored;
mod support;
mod team;
mod trust;
mod verdicts;
mod ways_forward;
mod weakening;
