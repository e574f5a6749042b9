//! The guard's entries in coding agents' settings.

mod command;
mod dialect;
mod settings;

use anyhow::{Context, Result};
use serde_json::{Value, json};

pub use dialect::{Agent, Dialect, is_under_copilot};

use super::Notes;
use super::journal::Journal;
use super::verify::{Health, InstallFault};
use crate::{files, text};
use command::{Duty, GuardCommand};
use dialect::{Form, Switch};

impl Dialect {
    /// Merges the guard into the agent's settings, keeping all else in them.
    pub fn install(&self, journal: &mut Journal, notes: &mut Notes) -> Result<()> {
        let old = journal.read(self.file)?.unwrap_or_default();
        if !self.is_in(&old, GuardCommand::new) {
            let new =
                self.added_to(&old).with_context(|| format!("cannot add the guard to {}", self.file))?;
            journal.write(self.file, &new)?;
        }
        notes.push(format!("The agent guard is in {}.", self.file));
        notes.extend(self.advice.map(str::to_owned));
        Ok(())
    }

    /// What `install` makes of the file's bytes.
    pub fn added_to(&self, old: &[u8]) -> Result<Vec<u8>> {
        let (version, listeners) = match self.form {
            Form::Plugin(source) => return Ok(source.into()),
            Form::Entries { version, events } => (version, events),
        };
        let mut settings = settings::parse(old)?;
        settings::remove_guard(&mut settings);
        if let Some(version) = version {
            settings.entry("version").or_insert(json!(version));
        }
        let events = settings.entry("hooks").or_insert(json!({}));
        let events = events.as_object_mut().context("its `hooks` is not an object")?;
        for listener in listeners {
            let list = events.entry(listener.event).or_insert(json!([])).as_array_mut();
            let list = list.with_context(|| format!("its `hooks.{}` is not a list", listener.event))?;
            list.push((listener.entry)(&GuardCommand::new(self, listener.duty)));
        }
        settings::print_like(&settings, old)
    }

    /// Whether the file's bytes hold every entry, each with this kind of command.
    fn is_in(&self, bytes: &[u8], command: fn(&Self, Duty) -> GuardCommand) -> bool {
        match self.form {
            Form::Plugin(source) => text::decode(bytes) == source.replace('\r', ""),
            Form::Entries { events, .. } => settings::parse(bytes).map(Value::Object).is_ok_and(|settings| {
                events.iter().all(|listener| {
                    let entry = (listener.entry)(&command(self, listener.duty));
                    settings["hooks"][listener.event].as_array().is_some_and(|list| list.contains(&entry))
                })
            }),
        }
    }

    /// Says why the agent would not ask the guard, if the guard was ever installed for it.
    pub fn verify(&self, journal: &Journal, health: &mut Health) -> Result<()> {
        let (file, bytes) = (self.file, journal.read(self.file)?.unwrap_or_default());
        if !journal.knows(file) && !settings::mentions_guard(&text::decode(&bytes)) {
            return Ok(());
        }
        let fix = format!("run `xp-hooks install --agent {}`", self.name);
        if self.is_in(&bytes, GuardCommand::new) {
        } else if self.is_in(&bytes, GuardCommand::for_sh_alone) {
            let what = format!("the agent guard in {file} does not run under PowerShell, as on Windows");
            if cfg!(windows) { &mut health.faults } else { &mut health.warnings }
                .push(InstallFault::new(what, fix));
        } else {
            let what = format!("the agent guard in {file} is missing, out of date or edited");
            health.faults.push(InstallFault::new(what, fix));
        }
        for switch in self.switches {
            if switch.is_off(journal)? {
                let what = format!("{} switches the agent guard off", switch.file);
                health.faults.push(InstallFault::new(what, format!("remove `{}`", switch.key)));
            }
        }
        Ok(())
    }

    /// Restores the file as it was, or takes out only the guard if it has changed since.
    pub fn uninstall(&self, journal: &Journal) -> Result<()> {
        journal.undo(self.file)?;
        let old = journal.read(self.file)?.unwrap_or_default();
        if !settings::mentions_guard(&text::decode(&old)) {
            return Ok(());
        }
        let path = journal.inside(self.file)?;
        let Form::Entries { version, .. } = self.form else { return files::remove(&path) };
        let mut settings =
            settings::parse(&old).with_context(|| format!("cannot take the guard out of {}", self.file))?;
        let emptied = settings::remove_guard(&mut settings);
        if let Some(Value::Object(events)) = settings.get_mut("hooks") {
            events.retain(|event, _| !emptied.contains(event));
            // A file with a version is for hooks alone, and must have the key.
            if events.is_empty() && version.is_none() {
                settings.shift_remove("hooks");
            }
        }
        files::write(&path, settings::print_like(&settings, &old)?)
    }
}

impl Switch {
    /// The agent itself reports a file that cannot be read.
    fn is_off(&self, journal: &Journal) -> Result<bool> {
        let bytes = journal.read(self.file)?.unwrap_or_default();
        let settings = match self.file.ends_with(".toml") {
            true => toml::from_str(&text::decode(&bytes)).unwrap_or_default(),
            false => Value::Object(settings::parse(&bytes).unwrap_or_default()),
        };
        Ok(self.key.split('.').fold(&settings, |table, key| &table[key]) == self.off)
    }
}
