//! `[reviewers.NAME]`: the programs that `review` seats on its panel.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const DEFAULT_TIMEOUT: u64 = 900;

/// A coding agent that has a profile in `src/review/profiles.toml`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum AgentProgram {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Copilot,
}

impl AgentProgram {
    pub const ALL: [Self; 5] = [Self::Claude, Self::Codex, Self::Gemini, Self::Opencode, Self::Copilot];

    /// Those that are on PATH.
    pub fn installed() -> Vec<Self> {
        Self::ALL.into_iter().filter(|agent| crate::files::on_path(agent.name()).is_some()).collect()
    }

    /// Its name in the policy, which is also its name on PATH.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Copilot => "copilot",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Table", into = "Table")]
#[schemars(with = "Table")]
pub struct Reviewer {
    pub program: Program,
    /// In seconds.
    pub timeout: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Program {
    Agent { agent: AgentProgram, model: Option<String> },
    Shell(String),
}

impl From<AgentProgram> for Reviewer {
    fn from(agent: AgentProgram) -> Self {
        Self { program: Program::Agent { agent, model: None }, timeout: DEFAULT_TIMEOUT }
    }
}

/// A program that `xp-hooks review` may seat on its panel. It takes `agent` or `run`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Table {
    /// A coding agent: `claude`, `codex`, `gemini`, `opencode` or `copilot`.
    agent: Option<AgentProgram>,
    /// The agent's model, if not its default one.
    model: Option<String>,
    /// A line for `sh`, which gets the prompt on standard input and prints the answer.
    run: Option<String>,
    /// Seconds for one answer, after which the reviewer and all that it started are ended.
    timeout: u64,
}

impl Default for Table {
    fn default() -> Self {
        Self { agent: None, model: None, run: None, timeout: DEFAULT_TIMEOUT }
    }
}

impl TryFrom<Table> for Reviewer {
    type Error = &'static str;

    fn try_from(Table { agent, model, run, timeout }: Table) -> Result<Self, Self::Error> {
        let program = match (agent, run.filter(|line| !line.trim().is_empty())) {
            (Some(_), Some(_)) => return Err("a reviewer takes `agent` or `run`, not both"),
            (None, None) => return Err("a reviewer needs `agent` or `run`"),
            (None, Some(_)) if model.is_some() => return Err("`model` goes with `agent`, not with `run`"),
            (None, Some(line)) => Program::Shell(line),
            (Some(agent), None) => Program::Agent { agent, model },
        };
        if timeout == 0 { Err("`timeout` must be at least 1 second") } else { Ok(Self { program, timeout }) }
    }
}

impl From<Reviewer> for Table {
    fn from(Reviewer { program, timeout }: Reviewer) -> Self {
        match program {
            Program::Agent { agent, model } => Self { agent: Some(agent), model, run: None, timeout },
            Program::Shell(line) => Self { agent: None, model: None, run: Some(line), timeout },
        }
    }
}
