//! The agent guard: refuses, before they run, commands and edits that would skip, disable or loosen the gates.
//!
//! It reads a command and never runs it. What only running would reveal is left to the hooks and to CI.

mod by_policy;
mod denial;
mod file_commands;
mod front_ends;
mod git;
mod git_config;
mod inline_allows;
mod options;
mod patches;
mod paths;
mod programs;
mod request;
mod scripts;
mod session;
mod shell;
mod syntax;
mod tools;
mod words;

use anyhow::Result;

pub use denial::Denial;
pub use request::AgentCall;

use paths::Alteration;
use request::Intent;
use session::{Checked, Session};
use tools::ToolStep;

pub enum Decision {
    Allow,
    /// With the reason and the next step.
    Deny(String),
    /// The agent is about to stop; with what it should hear first, if anything.
    Stop(Option<String>),
}

pub fn judge(request: &AgentCall) -> Result<Decision> {
    Ok(match &request.intent {
        Intent::Act(_) => match follow(request) {
            Ok(session) => by_policy::objection(&session)?.map_or(Decision::Allow, Decision::Deny),
            Err(denial) => Decision::Deny(denial.to_string()),
        },
        // An agent is sent back to work once at most, and a fault must not trap it either.
        Intent::Finish => Decision::Stop(by_policy::unfinished(&request.cwd).unwrap_or_else(|error| {
            Some(format!("xp-hooks cannot tell what this work lacks: {error:#}. Tell the user."))
        })),
        Intent::Leave => Decision::Stop(None),
    })
}

/// The part of `judge` that needs no policy.
pub fn inspect(request: &AgentCall) -> Checked {
    follow(request).map(drop)
}

fn follow(request: &AgentCall) -> Checked<Session> {
    let mut session = Session::new(&request.cwd);
    if let Intent::Act(steps) = &request.intent {
        steps.iter().try_for_each(|step| session.act(step))?;
    }
    Ok(session)
}

impl Session {
    fn act(&mut self, step: &ToolStep) -> Checked {
        match step {
            ToolStep::Enter(folder) => self.change_folder(folder),
            ToolStep::Shell(script) => drop(self.script(script, words::UNKNOWN_TEXT)?),
            ToolStep::PowerShell(script) => drop(self.powershell(script)?),
            ToolStep::Program(words) => drop(self.command(words, words::UNKNOWN_TEXT)?),
            ToolStep::Patch(patch) => self.patch(patch)?,
            ToolStep::Write(path, edits) => {
                self.check_elsewhere(path)?;
                self.touch(path, Alteration::Write)?;
                self.edit(path, edits)?;
            }
            ToolStep::Remove(path) => {
                self.check_elsewhere(path).and_then(|()| self.touch(path, Alteration::Remove))?
            }
            ToolStep::MayWrite(path, edits) => {
                self.check_elsewhere(path)?;
                self.touch_lightly(path, Alteration::Write)?;
                self.edit(path, edits)?;
            }
            ToolStep::SkipHooks => return Err(Denial::SkipsHooks),
        }
        Ok(())
    }

    /// A tool may take a path from the top of the project or from the home folder, wherever the agent works.
    fn check_elsewhere(&self, path: &str) -> Checked {
        let elsewhere = match (path.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => self.protected.checkout.root.join(path),
        };
        self.protected.check(&elsewhere, Alteration::Write)
    }
}
