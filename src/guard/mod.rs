//! The agent guard: refuses, before they run, commands and edits that would skip, disable or loosen the gates.
//!
//! It reads a command and never runs it. What only running would reveal is left to the hooks and to CI.

mod by_policy;
mod denial;
mod file_commands;
mod git;
mod git_config;
mod options;
mod paths;
mod programs;
mod request;
mod scripts;
mod session;
mod shell;
mod syntax;
mod words;

use std::path::PathBuf;

pub use denial::Denial;
pub use request::{Action, Request};

use paths::Touch;
use session::Session;

pub enum Decision {
    Allow,
    /// With the reason and the next step.
    Deny(String),
    /// The agent is about to stop; with what it should hear first, if anything.
    Stop(Option<String>),
}

pub fn judge(request: &Request) -> anyhow::Result<Decision> {
    if request.stopping {
        // An agent is sent back to work once at most, and a fault must not trap it either.
        let fault =
            |error| Some(format!("xp-hooks cannot tell what this work lacks: {error:#}. Tell the user."));
        let missing = request.first_stop.then(|| by_policy::unfinished(&request.cwd).unwrap_or_else(fault));
        return Ok(Decision::Stop(missing.flatten()));
    }
    Ok(match inspect(request) {
        Ok(edited) => by_policy::premature_edit(&edited)?.map_or(Decision::Allow, Decision::Deny),
        Err(denial) => Decision::Deny(denial.to_string()),
    })
}

/// Reads a tool call. If nothing is wrong with it, returns the files that it would write or remove.
pub fn inspect(request: &Request) -> Result<Vec<PathBuf>, Denial> {
    let mut session = Session::new(&request.cwd);
    if let Some(folder) = &request.workdir {
        session.change_folder(folder);
    }
    for action in &request.actions {
        match action {
            Action::Shell(script) => session.script(script, words::UNKNOWN_TEXT).map(drop),
            Action::PowerShell(script) => session.powershell(script).map(drop),
            Action::Program(words) => session.command(words, words::UNKNOWN_TEXT).map(drop),
            Action::Patch(patch) => session.patch(patch),
            Action::Write(path) => session.touch(path, Touch::Write),
            Action::Remove(path) => session.touch(path, Touch::Remove),
        }?;
    }
    Ok(session.edited)
}
