//! The line by which an agent starts the guard.
//!
//! Teams share it, so it holds no path, and it must run under whichever shell each teammate's agent uses.

use super::Dialect;

const NOT_RUNNABLE: &str = "xp-hooks cannot be run. Ask the user to install or upgrade it.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    /// A failure to ask the guard must deny the tool call.
    Gate,
    /// A failure must not keep the agent from stopping.
    Remind,
}

pub struct GuardCommand {
    pub sh: String,
    /// Absent in what release 0.1 wrote.
    pub powershell: Option<String>,
}

impl GuardCommand {
    /// The clone's own settings supply the program's folder, if PATH does not.
    pub fn new(dialect: &Dialect, duty: Duty) -> Self {
        // PowerShell turns a program's exit 2 into 1, which lets the call through. So there the answer is JSON.
        let ask = format!(
            "$env:PATH += [IO.Path]::PathSeparator + (git config xp-hooks.folder); \
             try {{ xp-hooks guard --agent {} --json; if ($?) {{ exit 0 }} }} catch {{}}",
            dialect.name
        );
        let powershell = match duty {
            Duty::Gate => format!("{ask}; '{}'", (dialect.answers.denial)(NOT_RUNNABLE)),
            Duty::Remind => ask,
        };
        Self { powershell: Some(powershell), ..Self::for_sh_alone(dialect, duty) }
    }

    pub fn for_sh_alone(dialect: &Dialect, duty: Duty) -> Self {
        let find = r#"command -v xp-hooks >/dev/null || PATH="$PATH:$(git config xp-hooks.folder)/""#;
        let or_deny = if duty == Duty::Gate && dialect.answers.reads_exit_2 { " || exit 2" } else { "" };
        Self { sh: format!("{find}; xp-hooks guard --agent {}{or_deny}", dialect.name), powershell: None }
    }

    /// PowerShell takes all from `<#` to `#>` as a comment. For sh, the first is inside an empty substitution,
    /// and the second starts a comment.
    pub fn for_any_shell(&self) -> String {
        match &self.powershell {
            Some(powershell) => format!("echo `# <#` >/dev/null; {} #> >$null; {powershell}", self.sh),
            None => self.sh.clone(),
        }
    }
}
