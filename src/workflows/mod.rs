//! A folder for each workflow whose rules need more than preset data over the general gates.
//!
//! Nothing outside knows a phase number, a folder's name or a report's fields.

pub mod expert_panel;
pub mod jj_flow;
pub mod juanjuan;
pub mod sprint_flow;
mod verdict_files;

use anyhow::Result;

use crate::change::Change;
use crate::gates::Rules;

pub use juanjuan::{private_paths, public_paths};
pub use sprint_flow::Strength;
pub use verdict_files::{Detail, verdict_file};

/// How strong a review of `change` must be, and each level above that.
pub fn strengths(rules: &Rules, change: &Change<'_>) -> Result<Vec<Strength>> {
    rules.gate().unwrap_or(&sprint_flow::Level::default()).strengths(change)
}

/// Where the feedback log may be, if the policy has one.
pub fn feedback_paths(rules: &Rules) -> Option<&[String]> {
    rules.gate::<sprint_flow::Feedback>().map(|feedback| &feedback.paths[..])
}

/// Whether a file of this name is written once, by `xp-hooks freeze`, and never edited.
pub fn is_frozen(name: &str) -> bool {
    expert_panel::panel::draft_version(name).is_some()
}

/// A shell pattern for the files among which the frozen ones are, from the top of the checkout.
pub fn frozen_candidates() -> String {
    format!("{}/{}*/*", expert_panel::panel::FOLDER, expert_panel::panel::PREFIX)
}
