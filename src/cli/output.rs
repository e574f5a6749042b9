//! Getting a report to people and machines. Output that cannot be written is a failure.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::event::Event;
use crate::finding::{Outcome, Report};
use crate::git::Repo;
use crate::report::{self, Format};
use crate::{evaluate, gates};

// The options of every command that judges. Clap would print a doc comment in place of each command's summary.
#[derive(Debug, clap::Args)]
pub struct Output {
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Also write the result to a file, such as sarif=out.sarif; may be repeated
    #[arg(long = "report", value_name = "FORMAT=FILE", value_parser = format_and_file)]
    files: Vec<(Format, PathBuf)>,
}

fn format_and_file(argument: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) = argument.split_once('=').ok_or("expected FORMAT=FILE, such as sarif=out.sarif")?;
    Ok((Format::from_str(format, true)?, file.into()))
}

impl Output {
    /// Prints the report; a failure to make one is reported in the same format.
    pub fn emit(&self, action: &'static str, report: Result<Report>) -> Result<Outcome> {
        let report = report.unwrap_or_else(|error| failed(action, &error));
        self.write_files(&report)?;
        match self.format {
            Format::Human => print(&report::human::render(&report, width(std::io::stdout())))?,
            format => std::io::stdout()
                .write_all(report::render(&report, format, None, gates::code)?.as_bytes())
                .context(UNWRITABLE)?,
        }
        Ok(report.outcome())
    }

    pub fn write_files(&self, report: &Report) -> Result<()> {
        for (format, file) in &self.files {
            let text = report::render(report, *format, None, gates::code)?;
            let text =
                if *format == Format::Human { anstream::adapter::strip_str(&text).to_string() } else { text };
            std::fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(())
    }
}

const UNWRITABLE: &str = "cannot write the result";

pub fn failed(action: &'static str, error: &anyhow::Error) -> Report {
    evaluate::finish(Report { action, errors: vec![format!("{error:#}")], ..Report::default() })
}

/// Writes styled text to standard output, in colour where that is wanted.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).context(UNWRITABLE)
}

#[cfg(unix)]
pub fn width(stream: impl std::os::fd::AsFd) -> Option<usize> {
    terminal_size::terminal_size_of(stream).map(|(width, _)| width.0.into())
}

#[cfg(not(unix))]
pub fn width(stream: impl std::os::windows::io::AsHandle) -> Option<usize> {
    terminal_size::terminal_size_of(stream).map(|(width, _)| width.0.into())
}

/// Judges a hook's event, and tells the user on standard error.
pub fn judge(event: &Event) -> Result<Outcome> {
    let repo = Repo::open()?;
    let mut report = evaluate::judge(&repo, event, &evaluate::Occasion::Real);
    if repo.workdir().is_some() {
        evaluate::escalate(&repo, &mut report);
    }
    // A commit has had its one line from the hook before this one.
    let is_silent = matches!(event, Event::Message { .. })
        && report.findings.is_empty()
        && report.waived.is_empty()
        && report.errors.is_empty();
    if !is_silent {
        let text = report::human::render(&report, width(std::io::stderr()));
        anstream::stderr().lock().write_all(text.as_bytes()).context(UNWRITABLE)?;
    }
    // The process ends here; freeing libgit2's caches first would only take time.
    std::mem::forget(repo);
    Ok(report.outcome())
}
