//! A file per gate: its configuration, its codes, and one function from a read-only context to findings.
//!
//! Gates do not print, read the environment or open files.

mod artifact;
mod audit;
pub mod command;
mod context;
mod feedback;
mod frozen;
mod ledger;
mod level;
mod loosening;
mod message;
mod policy;
mod review;
mod rules;
pub mod secret;
mod sprint;
pub mod weakening;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use context::Context;
pub use frozen::panel;
pub use rules::{Configured, Registration, Rules, code, codes, schema};

use crate::finding::{Code, Finding};

/// Every gate, in the order in which they run and are reported.
pub const REGISTRY: &[Registration] = &[
    Registration::of::<policy::PolicyGate>(),
    Registration::of::<secret::Secret>(),
    Registration::of::<message::Message>(),
    Registration::of::<frozen::Frozen>(),
    Registration::of::<review::Review>(),
    Registration::of::<level::Level>(),
    Registration::of::<feedback::Feedback>(),
    Registration::of::<sprint::Sprint>(),
    Registration::of::<ledger::Ledger>(),
    Registration::of::<audit::Audit>(),
    Registration::of::<artifact::Artifacts>(),
    Registration::of::<weakening::Weakening>(),
    Registration::of::<command::Commands>(),
];

/// A gate is its section of the policy, with the check that the section configures.
pub trait Gate: DeserializeOwned + Serialize + JsonSchema + 'static {
    /// Its table in the policy, and the first part of its codes.
    const NAME: &'static str;
    const KIND: Kind;
    const CODES: &'static [Code];
    /// The keys that allow more as they grow or turn true. All others allow more as they shrink or turn false.
    const LOOSER_WHEN_MORE: &'static [&'static str] = &[];

    /// Refuses values that parse but make no sense.
    fn validate(&self) -> Result<()> {
        Ok(())
    }

    /// Patterns of the files that it reads and that are therefore not code.
    fn artifacts(&self) -> Vec<String> {
        Vec::new()
    }

    fn check(&self, cx: &Context<'_>) -> Result<Judgement>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Judges every event and every ref; nothing overrides it.
    Secret,
    /// Judges the rules themselves; nothing overrides it.
    Policy,
    /// Judges messages.
    Message,
    /// Reads artifacts, which `seal` records.
    Evidence,
    /// Reads what the change does to the code.
    Content,
    /// Runs the project's own checks.
    Command,
}

#[derive(Debug, Default)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    /// Findings that a waiver excused; `fix` holds the reason given.
    pub waived: Vec<Finding>,
    /// What was checked, or why nothing was.
    pub reason: String,
    pub skipped: bool,
}

impl Judgement {
    /// `checked` says what holds if there are no findings.
    pub fn of(findings: Vec<Finding>, checked: impl Into<String>) -> Self {
        Self { findings, reason: checked.into(), ..Self::default() }
    }

    pub fn skipped(why: impl Into<String>) -> Self {
        Self { reason: why.into(), skipped: true, ..Self::default() }
    }

    pub fn blocks(&self) -> bool {
        self.findings.iter().any(Finding::blocks)
    }
}
