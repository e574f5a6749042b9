//! Reviewers as processes, side by side, each with a time limit.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::ExitStatus;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use super::profile;
use crate::checks::{Ending, GIT_VARIABLES, Interrupts, ProgressLine, Running, nap};
use crate::policy::Reviewer;
use crate::text;

/// Set for every reviewer, so that none can start a panel of its own.
pub const REVIEWING: &str = "XP_HOOKS_REVIEWING";
/// The signer's agent, and what would lead a reviewer back to the author's session or folder.
const WITHHELD_VARIABLES: [&str; 4] = ["SSH_AUTH_SOCK", "OLDPWD", "CLAUDECODE", "CLAUDE_PROJECT_DIR"];
const ANSWER_LIMIT: u64 = 8 << 20;
const COMPLAINT_LINES: usize = 5;
const COMPLAINT_WIDTH: usize = 300;

pub struct Question<'a> {
    /// For progress.
    pub label: String,
    pub reviewer: &'a Reviewer,
    pub prompt: &'a str,
    pub folder: &'a Path,
}

/// What each reviewer printed, or why that is no answer. One's failure does not stop the others.
pub fn ask(questions: &[Question<'_>], interrupts: &Interrupts) -> Vec<Result<String>> {
    let (started, mut progress) = (Instant::now(), ProgressLine::start());
    let mut tasks: Vec<Result<Sitting>> = questions.iter().map(Sitting::start).collect();
    loop {
        let mut running = Vec::new();
        for (task, question) in tasks.iter_mut().zip(questions) {
            let Ok(sitting) = task else { continue };
            let timeout = question.reviewer.timeout;
            if interrupts.any_caught() {
                sitting.stop("it was interrupted".to_owned());
            } else if started.elapsed().as_secs() >= timeout {
                sitting.stop(format!("it timed out after {}", text::count(timeout as usize, "second")));
            }
            match sitting.is_running() {
                Ok(is_running) => running.extend(is_running.then_some(question.label.as_str())),
                Err(error) => *task = Err(error),
            }
        }
        if running.is_empty() {
            return tasks.into_iter().map(|task| task?.output()).collect();
        }
        progress.show(|| format!("waiting for {}", text::list(running)));
        nap(started);
    }
}

/// Its streams are files, since a pipe would be held open by whatever the reviewer leaves running.
struct Sitting {
    running: Option<Running>,
    status: Option<ExitStatus>,
    stopped_because: Option<String>,
    stdout: File,
    stderr: File,
    _scratch: tempfile::TempDir,
}

impl Sitting {
    fn start(question: &Question<'_>) -> Result<Self> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let (mut command, prompt) =
            profile::command(&question.reviewer.program, question.prompt, scratch.path())?;
        let (mut stdin, stdout, stderr) =
            (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(prompt.as_bytes()).and_then(|()| stdin.rewind())?;
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        for name in GIT_VARIABLES.iter().chain(&WITHHELD_VARIABLES) {
            command.env_remove(name);
        }
        // A relative entry would find programs among the change's files.
        let path = std::env::var_os("PATH").unwrap_or_default();
        command
            .env("PATH", std::env::join_paths(std::env::split_paths(&path).filter(|dir| dir.is_absolute()))?);
        command.env("GIT_CEILING_DIRECTORIES", question.folder.parent().unwrap_or(question.folder));
        command.current_dir(question.folder).env("PWD", question.folder).env(REVIEWING, "1");
        let running = Some(Running::start(&mut command).context("it could not be started")?);
        Ok(Self { running, status: None, stopped_because: None, stdout, stderr, _scratch: scratch })
    }

    fn stop(&mut self, why: String) {
        if let Some(running) = &mut self.running {
            running.stop();
            self.stopped_because.get_or_insert(why);
        }
    }

    fn is_running(&mut self) -> Result<bool> {
        if let Err(error) = ensure_within_limit(&self.stdout) {
            self.stop(error.to_string());
        }
        let Some(running) = &mut self.running else { return Ok(false) };
        match running.poll().context("it could not be watched over")? {
            None => return Ok(true),
            Some(Ending::Exited(status)) => self.status = Some(status),
            Some(Ending::Stopped) => {}
        }
        self.running = None;
        Ok(false)
    }

    fn output(mut self) -> Result<String> {
        if let Some(why) = self.stopped_because {
            bail!(why);
        }
        let printed = contents(&mut self.stdout)?;
        if let Some(status) = self.status.filter(|status| !status.success()) {
            let stderr = contents(&mut self.stderr).unwrap_or_default();
            let complaint = if stderr.trim().is_empty() { printed } else { stderr };
            bail!("it failed ({status})\n{}", ending(&crate::secrets::redact(&complaint)));
        }
        Ok(printed)
    }
}

/// The last few lines, each cut short. Mask `output` first, since a secret that is cut is not recognised.
pub fn ending(output: &str) -> String {
    let lines = Vec::from_iter(output.trim().lines());
    let last = lines[lines.len().saturating_sub(COMPLAINT_LINES)..].iter();
    last.map(|line| format!("  {line:.COMPLAINT_WIDTH$}\n")).collect()
}

fn ensure_within_limit(file: &File) -> Result<()> {
    ensure!(file.metadata()?.len() <= ANSWER_LIMIT, "it printed more than {} MiB", ANSWER_LIMIT >> 20);
    Ok(())
}

fn contents(file: &mut File) -> Result<String> {
    ensure_within_limit(file)?;
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
    Ok(anstream::adapter::strip_str(&text::decode(&bytes)).to_string())
}
