//! One job as a process, with a time limit that ends all that it started.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};

use crate::gates::command::{Ending, Job};

/// How much of the end of a command's output is kept.
const OUTPUT_LIMIT: u64 = 256 << 10;
/// Well within every system's limit on a command line.
const ARGUMENT_BYTES: usize = if cfg!(windows) { 24_000 } else { 120_000 };
/// A hook's own; a command that inherited these would work on the user's repository and index.
const GIT_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_CONFIG_PARAMETERS",
];

pub(super) fn run(job: &Job<'_>, folder: &Path) -> Result<Ending> {
    let started = Instant::now();
    // A file, since a pipe would be held open by whatever the command leaves running.
    let mut log = tempfile::tempfile().context("cannot make a temporary file for a command's output")?;
    for arguments in batches(&job.arguments) {
        let mut command = Command::new("sh");
        command.args(["-c", job.script, "sh"]).args(arguments.iter().map(|path| path.to_os_str_lossy()));
        command.current_dir(folder).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        GIT_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
        let mut group = Group::start(&mut command).context("cannot start `sh`")?;
        let status = loop {
            match group.leader.try_wait()? {
                Some(status) => break status,
                None if started.elapsed() >= job.timeout => return Ok(Ending::TimedOut(tail(&mut log)?)),
                None => std::thread::sleep(
                    (started.elapsed() / 10).clamp(Duration::from_micros(200), Duration::from_millis(50)),
                ),
            }
        };
        let how = match status.code() {
            Some(0) => continue,
            Some(126 | 127) => "could not run: a tool is missing".to_owned(),
            Some(code) => format!("failed with exit code {code}"),
            None => "was ended by a signal".to_owned(),
        };
        return Ok(Ending::Failed(how, tail(&mut log)?));
    }
    Ok(Ending::Passed)
}

fn batches(arguments: &[BString]) -> Vec<&[BString]> {
    let (mut batches, mut start, mut size) = (Vec::new(), 0, 0);
    for (index, argument) in arguments.iter().enumerate() {
        if size + argument.len() > ARGUMENT_BYTES {
            batches.push(&arguments[start..index]);
            (start, size) = (index, 0);
        }
        size += argument.len() + 9;
    }
    batches.push(&arguments[start..]);
    batches
}

fn tail(log: &mut File) -> Result<String> {
    let start = log.metadata()?.len().saturating_sub(OUTPUT_LIMIT);
    log.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    log.take(OUTPUT_LIMIT).read_to_end(&mut bytes)?;
    // The cut may fall inside a secret, which could then not be recognised and masked.
    let whole_lines =
        if start > 0 { bytes.split_once_str("\n").map_or(&[][..], |(_, rest)| rest) } else { &bytes };
    Ok(anstream::adapter::strip_str(&whole_lines.to_str_lossy()).to_string().replace("\r\n", "\n"))
}

/// A command and its descendants, all ended when this is dropped.
struct Group {
    leader: Child,
    #[cfg(unix)]
    watchdog: Child,
}

#[cfg(unix)]
impl Group {
    /// The watchdog kills its process group when our end of its pipe closes, so also if we are killed.
    fn start(command: &mut Command) -> std::io::Result<Self> {
        use std::os::unix::process::CommandExt;
        let mut watch = Command::new("sh");
        watch
            .args(["-c", "read -r _; kill -s KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let watchdog = watch.process_group(0).spawn()?;
        Ok(Self { leader: command.process_group(watchdog.id().cast_signed()).spawn()?, watchdog })
    }

    fn end(&mut self) {
        // Waiting closes its input first.
        let _ = self.watchdog.wait();
    }
}

#[cfg(not(unix))]
impl Group {
    fn start(command: &mut Command) -> std::io::Result<Self> {
        Ok(Self { leader: command.spawn()? })
    }

    fn end(&mut self) {
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &self.leader.id().to_string()]).output();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.end();
        let _ = self.leader.kill();
        let _ = self.leader.wait();
    }
}

pub(super) fn link(source: &Path, link: &Path) -> std::io::Result<()> {
    link.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    #[cfg(unix)]
    return std::os::unix::fs::symlink(source, link);
    #[cfg(not(unix))]
    return std::os::windows::fs::symlink_dir(source, link);
}
