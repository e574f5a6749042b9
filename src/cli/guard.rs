//! `guard`: answers a coding agent's hook, in the form that the agent expects.

use std::io::{Read, Write};

use anyhow::{Result, bail};
use serde_json::json;

use crate::finding::Outcome;
use crate::guard::{self, Decision, Request};
use crate::install::agent::Agent;

/// Room for the largest file that an agent writes in one call.
const LONGEST_INPUT: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The agent that is asking
    #[arg(long, value_name = "NAME")]
    agent: Agent,
}

impl Args {
    /// Exit 2 is the one failure that every agent takes as a refusal, so errors refuse too.
    pub fn run(self) -> Result<Outcome> {
        let decision = read().and_then(|request| guard::judge(&request)).unwrap_or_else(|error| {
            Decision::Deny(format!("it could not be checked: {error:#}. Tell the user if this goes on."))
        });
        let answer = match (decision, self.agent) {
            (Decision::Allow, Agent::Cursor) => json!({"permission": "allow"}),
            // An explicit allow would skip the user's own permission prompt.
            (Decision::Allow, _) => return Ok(Outcome::Pass),
            (Decision::Deny(reason), agent) => {
                let message = shown(&format!("xp-hooks: denied: {reason}"));
                if agent != Agent::Cursor {
                    writeln!(std::io::stderr(), "{message}")?;
                    return Ok(Outcome::Error);
                }
                json!({"permission": "deny", "agent_message": message, "user_message": message})
            }
            (Decision::Stop(None), Agent::Cursor) => json!({}),
            (Decision::Stop(None), _) => return Ok(Outcome::Pass),
            (Decision::Stop(Some(missing)), Agent::Cursor) => json!({"followup_message": shown(&missing)}),
            (Decision::Stop(Some(missing)), _) => json!({"decision": "block", "reason": shown(&missing)}),
        };
        writeln!(std::io::stdout(), "{answer}")?;
        Ok(Outcome::Pass)
    }
}

fn shown(message: &str) -> String {
    crate::secrets::redact(message).lines().map(crate::report::inert).collect::<Vec<_>>().join("\n")
}

fn read() -> Result<Request> {
    let mut input = Vec::new();
    if std::io::stdin().take(LONGEST_INPUT).read_to_end(&mut input)? as u64 == LONGEST_INPUT {
        bail!("the hook's input is 64 MiB or more");
    }
    Request::parse(&input)
}
