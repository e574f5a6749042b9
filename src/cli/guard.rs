//! `guard`: answers a coding agent's hook, in the form that the agent expects.

use std::io::{Read, Write};

use anyhow::{Result, bail};
use serde_json::json;

use crate::finding::Outcome;
use crate::guard::{self, AgentCall, Decision};
use crate::install::agent::{self, Agent};

/// Room for the largest file that an agent writes in one call.
const LONGEST_INPUT: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The agent that is asking
    #[arg(long, value_name = "NAME")]
    agent: Agent,
    /// Deny by JSON with exit 0, also where the agent would take exit 2
    #[arg(long)]
    json: bool,
}

impl Args {
    /// What cannot be checked is denied.
    pub fn run(self) -> Result<Outcome> {
        let decision = read().and_then(|request| guard::judge(&request)).unwrap_or_else(|error| {
            Decision::Deny(format!("it could not be checked: {error:#}. Tell the user if this goes on."))
        });
        let answers = &self.agent.dialect().answers;
        let answer = match decision {
            Decision::Allow => answers.consent.map(|consent| consent()),
            Decision::Deny(reason) => {
                let message = shown(&format!("xp-hooks: denied: {reason}"));
                if answers.reads_exit_2 && !self.json && !agent::is_under_copilot() {
                    writeln!(std::io::stderr(), "{message}")?;
                    return Ok(Outcome::Error);
                }
                Some((answers.denial)(&message))
            }
            Decision::Stop(None) => answers.consent.map(|_| json!({})),
            Decision::Stop(Some(missing)) => Some((answers.reminder)(&shown(&missing))),
        };
        answer.map_or(Ok(()), |answer| writeln!(std::io::stdout(), "{answer}"))?;
        Ok(Outcome::Pass)
    }
}

fn shown(message: &str) -> String {
    crate::report::inert_lines(&crate::secrets::redact(message))
}

fn read() -> Result<AgentCall> {
    let mut input = Vec::new();
    if std::io::stdin().take(LONGEST_INPUT).read_to_end(&mut input)? as u64 == LONGEST_INPUT {
        bail!("the hook's input is 64 MiB or more");
    }
    AgentCall::parse(&input)
}
