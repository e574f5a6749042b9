//! Checks as processes: their arguments, their time limit and their output.

use std::ffi::OsString;
use std::fs::File;
use std::io::Seek;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use bstr::{BString, ByteSlice};

use super::excerpt;
use super::group::{Ending, Interrupts, Running, nap};
use super::progress::ProgressLine;
use crate::gates::command::{Exit, Job};
use crate::text;

/// Well within every system's limit on a command line, also where a tool joins the names into one argument.
const ARGUMENT_BYTES: usize = if cfg!(windows) { 24_000 } else { 120_000 };
/// A hook's own. With these, git would act on the user's repository and index in whatever folder a check ran it.
pub(crate) const GIT_VARIABLES: [&str; 10] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_CONFIG_PARAMETERS",
    "GIT_AUTHOR_NAME",
    "GIT_AUTHOR_EMAIL",
    "GIT_AUTHOR_DATE",
];
const NO_SHELL: &str = "cannot start `sh`, which runs the checks";
/// Some shells run no `EXIT` trap when a signal ends them.
const EXIT_ON_SIGNALS: &str = "trap 'exit 129' HUP; trap 'exit 130' INT; trap 'exit 143' TERM; ";

/// A name in the environment with its value; `None` unsets it.
pub(super) type Variable = (OsString, Option<OsString>);

#[derive(Clone)]
pub(super) struct Launch {
    pub folder: PathBuf,
    pub variables: Vec<Variable>,
}

/// Runs `jobs` side by side, and returns how each ended and what it printed.
pub(super) fn run_together(jobs: &[&Job<'_>], launch: &Launch) -> Result<Vec<(Exit, String)>> {
    // First, so that it is dropped last: an interrupt takes effect once the commands are gone.
    let interrupts = Interrupts::catch();
    let (started, mut progress) = (Instant::now(), ProgressLine::start());
    let mut tasks = jobs.iter().map(|job| Batch::new(job)).collect::<Result<Vec<_>>>()?;
    loop {
        for task in &mut tasks {
            if interrupts.any_caught() || started.elapsed() >= task.job.timeout {
                task.stop();
            }
            task.advance(launch)?;
        }
        if tasks.iter().all(Batch::is_over) {
            ensure!(!interrupts.any_caught(), "the checks were interrupted");
            return tasks.into_iter().map(Batch::ending).collect();
        }
        // After Ctrl-C the terminal is the shell's again.
        if !interrupts.any_caught() {
            let running = tasks.iter().filter(|task| !task.is_over()).map(|task| task.job.name);
            progress.show(|| format!("running {}", text::list(running)));
        }
        nap(started);
    }
}

/// One job, as a process for each command line that its file names need.
struct Batch<'a> {
    job: &'a Job<'a>,
    command_lines: std::vec::IntoIter<&'a [BString]>,
    running: Option<Running>,
    is_stopped: bool,
    first_failure: Option<ExitStatus>,
    /// A file, since a pipe would be held open by whatever the command leaves running.
    log: File,
}

impl<'a> Batch<'a> {
    fn new(job: &'a Job<'a>) -> Result<Self> {
        let log = tempfile::tempfile().context("cannot make a temporary file for a check's output")?;
        let command_lines = command_lines(&job.arguments).into_iter();
        Ok(Self { job, command_lines, running: None, is_stopped: false, first_failure: None, log })
    }

    fn is_over(&self) -> bool {
        self.running.is_none() && (self.is_stopped || self.command_lines.len() == 0)
    }

    fn stop(&mut self) {
        self.is_stopped |= !self.is_over();
        self.running.iter_mut().for_each(Running::stop);
    }

    fn advance(&mut self, launch: &Launch) -> Result<()> {
        if let Some(running) = &mut self.running {
            let Some(ending) = running.poll().context("cannot watch over a check")? else { return Ok(()) };
            self.running = None;
            match (ending, self.first_failure) {
                (Ending::Exited(status), None) if status.success() => self.discard_output()?,
                (Ending::Exited(status), None) => self.first_failure = Some(status),
                _ => {}
            }
        }
        if !self.is_stopped
            && let Some(arguments) = self.command_lines.next()
        {
            let mut command = self.command(arguments, launch)?;
            self.running = Some(Running::start(&mut command).context(NO_SHELL)?);
        }
        Ok(())
    }

    /// What a command line that passed has printed would only hide a later one's failure.
    fn discard_output(&mut self) -> std::io::Result<()> {
        if self.command_lines.len() > 0 {
            self.log.set_len(0).and_then(|()| self.log.rewind())
        } else {
            Ok(())
        }
    }

    fn command(&self, arguments: &[BString], launch: &Launch) -> Result<Command> {
        let script = self.job.script;
        let prelude = if script.contains("trap") { EXIT_ON_SIGNALS } else { "" };
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{prelude}{script}"), "sh"]);
        command.args(arguments.iter().map(|path| path.to_os_str_lossy())).current_dir(&launch.folder);
        command.stdin(Stdio::null()).stdout(self.log.try_clone()?).stderr(self.log.try_clone()?);
        GIT_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
        for (name, value) in &launch.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        Ok(command)
    }

    fn ending(mut self) -> Result<(Exit, String)> {
        let output = excerpt::of_output(&mut self.log)?;
        let exit = match self.first_failure.map(|status| status.code()) {
            _ if self.is_stopped => Exit::TimedOut,
            None => Exit::Success,
            Some(Some(126)) => Exit::NotExecutable,
            Some(Some(127)) => Exit::MissingTool(missing_tool(&output)),
            Some(Some(code)) => Exit::Code(code),
            Some(None) => Exit::Signal,
        };
        Ok((exit, output))
    }
}

fn command_lines(arguments: &[BString]) -> Vec<&[BString]> {
    // Each also takes a final zero and a pointer.
    const OVERHEAD: usize = 1 + size_of::<usize>();
    let (mut lines, mut start, mut size) = (Vec::new(), 0, 0);
    for (index, argument) in arguments.iter().enumerate() {
        if size + argument.len() > ARGUMENT_BYTES {
            lines.push(&arguments[start..index]);
            (start, size) = (index, 0);
        }
        size += argument.len() + OVERHEAD;
    }
    lines.push(&arguments[start..]);
    lines
}

/// The program that a shell, `env` or `xargs` says it could not find.
fn missing_tool(output: &str) -> Option<String> {
    let endings = [": not found", ": command not found", ": No such file or directory"];
    let complaint =
        output.lines().rev().find_map(|line| endings.iter().find_map(|end| line.strip_suffix(end)))?;
    Some(complaint.rsplit(": ").next()?.trim_matches(['\'', '‘', '’']).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_missing_tool_is_read_from_each_shells_words() {
        for complaint in [
            "sh: 1: ruff: not found",
            "sh: line 1: ruff: command not found",
            "xargs: ruff: No such file or directory",
            "/usr/bin/env: ‘ruff’: No such file or directory",
        ] {
            assert_eq!(missing_tool(&format!("> lint\n{complaint}\ndone\n")).as_deref(), Some("ruff"));
        }
        assert_eq!(missing_tool("3 tests failed\n"), None);
    }
}
