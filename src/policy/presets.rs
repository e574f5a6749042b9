//! The built-in workflows: TOML data over the general gates.

use std::path::Path;

use anyhow::{Result, bail};

use super::source::NEWER;
use crate::document::find;
use crate::git::Repo;
use crate::{files, text};

macro_rules! presets {
    ($($name:literal),*) => {
        pub const NAMES: &[&str] = &[$($name),*];
        const TEXTS: &[&str] = &[$(include_str!(concat!("../../presets/", $name, ".toml"))),*];
    };
}
presets!(
    "sprint-flow",
    "secrets",
    "jj-flow",
    "expert-panel",
    "juanjuan",
    "autospec",
    "spec-kit",
    "openspec",
    "kiro",
    "superpowers",
    "gsd",
    "bmad"
);

pub const DEFAULT: &str = NAMES[0];
/// Every policy starts from this one.
pub(super) const COMMON: &str = "secrets";
/// The key under which a preset lists the paths by which `install` knows its workflow. It is no part of the policy.
pub(super) const SIGNS: &str = "detect";

pub fn text(name: &str) -> Result<&'static str> {
    if let Some(index) = NAMES.iter().position(|known| *known == name) {
        return Ok(TEXTS[index]);
    }
    match text::closest(name, NAMES.iter().copied()) {
        Some(likely) => bail!("unknown preset `{name}`; did you mean `{likely}`? {NEWER}"),
        None => bail!("unknown preset `{name}`; expected one of {}. {NEWER}", NAMES.join(", ")),
    }
}

/// The workflows whose files the working tree holds, else the default.
pub fn detect(workdir: &Path) -> Vec<&'static str> {
    let is_there = |sign: &toml::Value| {
        let found =
            find::matches(sign.as_str().unwrap_or_default(), &|folder| files::names(&workdir.join(folder)));
        found.is_ok_and(|paths| paths.iter().any(|path| workdir.join(path).exists()))
    };
    let shows = |text: &str| {
        let preset: toml::Table = text.parse().expect("presets are tested");
        preset.get(SIGNS).and_then(toml::Value::as_array).is_some_and(|signs| signs.iter().any(is_there))
    };
    let found =
        Vec::from_iter(NAMES.iter().zip(TEXTS).filter(|(_, text)| shows(text)).map(|(name, _)| *name));
    if found.is_empty() { vec![DEFAULT] } else { found }
}

/// The `.xp-hooks.toml` that `install` writes.
pub fn template<S: AsRef<str>>(names: &[S]) -> String {
    let names = toml::Value::from(names.iter().map(AsRef::as_ref).collect::<Vec<_>>());
    include_str!("template.toml").replace("[\"PRESETS\"]", &names.to_string())
}

/// Keeps the choice made at install, for branches that have no policy file.
pub fn record<S: AsRef<str>>(repo: &Repo, names: &[S]) -> Result<()> {
    let lines: String = names.iter().flat_map(|name| [name.as_ref(), "\n"]).collect();
    files::write(&repo.state_dir().join("presets"), lines)
}

pub fn recorded(repo: &Repo) -> Result<Vec<String>> {
    let bytes = files::read(&repo.state_dir().join("presets"))?.unwrap_or_default();
    Ok(text::decode(&bytes).split_whitespace().map(str::to_owned).collect())
}
