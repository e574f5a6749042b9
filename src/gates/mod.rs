//! A file per gate: its configuration, its codes, and one function from a read-only context to findings.
//!
//! Gates do not print, read the environment or open files.

pub mod artifact;
pub mod command;
mod context;
mod loosening;
pub mod message;
pub mod plan;
pub mod policy;
pub mod review;
mod rules;
pub mod secret;
pub mod weakening;
pub mod work;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use context::Context;
pub use rules::{Configured, Registration, Rules, code, codes, schema};

use crate::approval::Reliance;
use crate::document::Data;
use crate::finding::{Code, Finding};
use crate::policy::Settings;
use crate::registry::REGISTRY;

/// A gate is its section of the policy, with the check that the section configures.
pub trait Gate: DeserializeOwned + Serialize + JsonSchema + 'static {
    /// Its table in the policy, and the first part of its codes.
    const NAME: &'static str;
    const KIND: Kind;
    const CODES: &'static [Code];
    /// The keys that allow more as they grow or turn true. All others allow more as they shrink or turn false.
    const LOOSER_WHEN_MORE: &'static [&'static str] = &[];

    /// Refuses values that parse but make no sense.
    fn validate(&self, _: &Settings) -> Result<()> {
        Ok(())
    }

    /// Patterns of the files that it reads and that are therefore not code.
    fn artifacts(&self) -> Vec<String> {
        Vec::new()
    }

    /// How far the piece of work in a state file has come, if this gate knows the file's shape.
    fn progress(&self, _state: &Data) -> Option<WorkStatus> {
        None
    }

    fn check(&self, cx: &Context<'_>) -> Result<Judgement>;
}

pub struct WorkStatus {
    pub is_closed: bool,
    /// Such as `sprint s-12, phase 3 BUILD`.
    pub description: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Judges every event and every ref; nothing overrides it.
    Secret,
    /// Judges the rules themselves; nothing overrides it.
    Policy,
    /// Judges messages.
    Message,
    /// Reads documents, which `seal` records.
    Evidence,
    /// Reads what the change does to the code.
    Content,
    /// Runs the project's own checks.
    Command,
}

#[derive(Debug, Default)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    /// Findings about evidence that new code needs. They are dropped if the same code has passed before.
    pub owed: Vec<Finding>,
    pub reliance: Reliance,
    /// Findings that a waiver excused; `fix` holds the reason given.
    pub waived: Vec<Finding>,
    /// Why the gate could not decide everything. Its findings hold all the same.
    pub error: Option<String>,
    /// What was checked, or why nothing was.
    pub reason: String,
    pub skipped: bool,
}

impl Judgement {
    /// `checked` says what holds if there are no findings.
    pub fn of(findings: Vec<Finding>, checked: impl Into<String>) -> Self {
        Self { findings, reason: checked.into(), ..Self::default() }
    }

    /// As [`Judgement::of`], for a gate whose findings are all about evidence.
    pub fn owing(owed: Vec<Finding>, checked: impl Into<String>, reliance: Reliance) -> Self {
        Self { owed, reliance, ..Self::of(Vec::new(), checked) }
    }

    pub fn skipped(why: impl Into<String>) -> Self {
        Self { reason: why.into(), skipped: true, ..Self::default() }
    }

    pub fn blocks(&self) -> bool {
        self.findings.iter().chain(&self.owed).any(Finding::blocks)
    }
}
