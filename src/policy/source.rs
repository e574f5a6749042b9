//! Where a policy comes from, and how its mistakes are pointed out.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::{FILE, presets};
use crate::git::{Repo, Snapshot};
use crate::{files, text};

const SIZE_LIMIT: u64 = 16 << 20;
pub(super) const NEWER: &str = "If the policy was written for a later release, upgrade xp-hooks.";

/// The place that holds a policy, and the files beside it.
#[derive(Debug, Clone)]
pub enum Origin {
    Tree(Snapshot),
    Folder(PathBuf),
}

impl Origin {
    /// A configuration file at this place, as text.
    pub fn read(&self, repo: &Repo, path: &str) -> Result<Option<String>> {
        let within_limit = |size: u64| {
            ensure!(size <= SIZE_LIMIT, "{path} is over the limit of 16 MiB for a configuration file");
            Ok(())
        };
        let bytes = match self {
            Self::Tree(files) => match repo.entry(files, path)? {
                Some(entry) => Some(within_limit(repo.size(entry.id)?).and_then(|()| repo.blob(entry.id))?),
                None => None,
            },
            Self::Folder(folder) => {
                within_limit(folder.join(path).metadata().map_or(0, |file| file.len()))?;
                files::read(&folder.join(path))?
            }
        };
        Ok(bytes.map(|bytes| text::decode(&bytes)))
    }
}

#[derive(Debug, Clone)]
pub struct Source {
    /// For people: `.xp-hooks.toml on origin/main`.
    pub label: String,
    pub text: String,
    pub origin: Origin,
}

impl Source {
    /// The policy at `origin`, if it has one; `place` completes its label.
    pub fn at(repo: &Repo, origin: Origin, place: &str) -> Result<Option<Self>> {
        Ok(origin.read(repo, FILE)?.map(|text| Self { label: format!("{FILE} {place}"), text, origin }))
    }

    /// A file that the user named, to try it out.
    pub fn from_file(path: &Path) -> Result<Self> {
        let bytes =
            std::fs::read(path).with_context(|| format!("cannot read the policy {}", path.display()))?;
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        Ok(Self {
            label: path.display().to_string(),
            text: text::decode(&bytes),
            origin: Origin::Folder(folder),
        })
    }

    /// With no policy file anywhere: the presets recorded at install, else the default.
    pub fn fallback(repo: &Repo, files: Snapshot) -> Result<Self> {
        let (names, why) = match presets::recorded(repo)? {
            names if names.is_empty() => (vec![presets::DEFAULT.to_owned()], "the default"),
            names => (names, "chosen at install"),
        };
        let label = format!("preset {} ({why})", names.join(" + "));
        Ok(Self {
            label,
            text: format!("presets = {}\n", toml::Value::from(names)),
            origin: Origin::Tree(files),
        })
    }

    pub(super) fn place(&self, span: Option<std::ops::Range<usize>>) -> String {
        let line = span.map(|span| format!(", line {}", text::line_at(self.text.as_bytes(), span.start)));
        format!("{}{}", self.label, line.unwrap_or_default())
    }

    /// Serde quotes the unknown name and then the known ones; `also` are names that it cannot know.
    pub(super) fn explain(&self, error: &toml::de::Error, also: &[&str]) -> anyhow::Error {
        let (place, message) = (self.place(error.span()), error.message().trim_end());
        let mut quoted = message.split('`').skip(1).step_by(2);
        let Some(typed) = quoted.next().filter(|_| message.starts_with("unknown ")) else {
            return anyhow!("{place}: {message}");
        };
        let kind = if message.starts_with("unknown field") { "key" } else { "value" };
        let known: Vec<&str> = quoted.chain(also.iter().copied().filter(|_| kind == "key")).collect();
        match text::closest(typed, known.iter().copied()) {
            Some(likely) => anyhow!("{place}: unknown {kind} `{typed}`; did you mean `{likely}`? {NEWER}"),
            None => {
                anyhow!("{place}: unknown {kind} `{typed}`; expected one of {}. {NEWER}", known.join(", "))
            }
        }
    }
}
