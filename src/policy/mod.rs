//! The rules that judge: `.xp-hooks.toml` laid over its presets.
//!
//! This layer knows the general settings. Each gate reads its own section through [`Policy::section`].

mod exempt;
pub mod presets;
mod reviewers;
mod settings;
mod source;
mod tables;
mod work;

use anyhow::{Result, anyhow, bail};
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub use reviewers::{AgentProgram, Program, Reviewer};
pub use settings::{Enforcement, Guard, Mode, Purpose, Settings, Signing, Stage, Storage};
pub use source::{Origin, Source};
pub use work::{Piece, Requirements, Tasks, WorkKind};

pub use crate::document::{Branches, Paths};
use exempt::{is_document, is_own_file, is_prose};
use tables::{Lists, in_lower_case, merge, read, read_value};

pub const FILE: &str = ".xp-hooks.toml";
pub const GITLEAKS_FILE: &str = ".gitleaks.toml";
const FORMAT_VERSION: u32 = 2;

pub struct Policy {
    pub source: Source,
    pub settings: Settings,
    sections: DeTable<'static>,
    gate_artifacts: Paths,
}

impl Policy {
    /// Reads the general settings, and keeps the tables named in `gates` for those gates.
    pub fn parse(source: Source, gates: &[&str]) -> Result<Self> {
        // The parsed tables borrow their text. A run reads few policies, so keeping each is cheap.
        let kept: &'static str = source.text.clone().leak();
        let own =
            in_lower_case(DeTable::parse(kept).map_err(|error| source.explain(&error, &[]))?.into_inner());

        let mut merged = DeTable::new();
        for name in std::iter::once(presets::COMMON.to_owned()).chain(chosen_presets(&own, &source)?) {
            merge(&mut merged, DeTable::parse(presets::text(&name)?)?.into_inner(), Lists::Join);
        }
        merged.remove(presets::SIGNS);
        merge(&mut merged, own, Lists::Replace);
        // Rules for work folders have nothing to judge where a change touches none, so `plan` must ask for one.
        if merged.contains_key("work") {
            merge(&mut merged, DeTable::parse("[plan]")?.into_inner(), Lists::Replace);
        }

        let sections = gates.iter().filter_map(|name| merged.remove_entry(*name)).collect();
        let settings: Settings = read(merged).map_err(|error| source.explain(&error, gates))?;
        for (kind, places) in &settings.work {
            places.validate().map_err(|error| anyhow!("{}, [work.{kind}]: {error}", source.label))?;
        }
        Ok(Self { source, settings, sections, gate_artifacts: Paths::default() })
    }

    /// A gate's configuration and how it is enforced; `None` if the policy has no such section.
    pub fn section<T: DeserializeOwned>(&self, name: &str) -> Result<Option<(T, Enforcement)>> {
        let Some(section) = self.sections.get(name) else { return Ok(None) };
        let mut section = section.clone();
        let severity = match section.get_mut() {
            DeValue::Table(table) => table.remove("severity"),
            _ => None,
        };
        let explain = |error| self.source.explain(&error, &["severity"]);
        let enforcement = severity.map(read_value).transpose().map_err(explain)?.unwrap_or_default();
        Ok(Some((read_value(section).map_err(explain)?, enforcement)))
    }

    /// The names of the workflows that it enforces.
    pub fn presets(&self) -> Vec<String> {
        self.settings.presets.clone().unwrap_or_else(|| vec![presets::DEFAULT.to_owned()])
    }

    /// Files that gates read as verdicts or specifications are not code either.
    pub fn exempt_artifacts(&mut self, patterns: Vec<String>) -> Result<()> {
        self.gate_artifacts = Paths::from_the_top(&patterns)?;
        Ok(())
    }

    /// Whether a change to `path` makes the project's checks due, as code that is excused from evidence still does.
    pub fn calls_for_checks(&self, path: &[u8]) -> bool {
        !self.is_workflow_file(path) && (!is_prose(path) || self.settings.exempt.code.matches(path))
    }

    /// Code is every path that is not exempt.
    pub fn is_code(&self, path: &[u8]) -> bool {
        let exempt = &self.settings.exempt;
        if self.is_workflow_file(path) {
            return false;
        }
        exempt.code.matches(path) || !(is_prose(path) || exempt.paths.matches(path))
    }

    /// Whether it is one of xp-hooks' own files, or the workflow's.
    pub fn is_workflow_file(&self, path: &[u8]) -> bool {
        let exempt = &self.settings.exempt;
        is_own_file(path)
            || exempt.artifacts.matches(path)
            || ((self.gate_artifacts.matches(path) || exempt.documents.matches(path)) && is_document(path))
            || self.gate_artifacts.names(path)
    }

    /// Whether only its lack of an extension makes it a document. If it is executable, it is code after all.
    pub fn may_be_program(&self, path: &[u8]) -> bool {
        exempt::extension(path).is_none()
            && (path.starts_with(exempt::OWN_FOLDER) || self.settings.exempt.documents.matches(path))
    }
}

/// Also refuses a format from the future, before its keys are misread as mistakes.
fn chosen_presets(own: &DeTable<'static>, source: &Source) -> Result<Vec<String>> {
    #[derive(serde::Deserialize)]
    struct Preamble {
        version: Option<Spanned<u32>>,
        presets: Option<Vec<Spanned<String>>>,
    }
    let header: Preamble = read(own.clone()).map_err(|error| source.explain(&error, &[]))?;
    if let Some(version) = header.version.filter(|version| !(1..=FORMAT_VERSION).contains(version.get_ref()))
    {
        let place = source.place(Some(version.span()));
        bail!(
            "{place}: this xp-hooks reads policy versions up to {FORMAT_VERSION}, not {version}; upgrade xp-hooks"
        );
    }
    let Some(names) = header.presets else { return Ok(vec![presets::DEFAULT.to_owned()]) };
    let known = |name: Spanned<String>| match presets::text(name.get_ref()) {
        Ok(_) => Ok(name.into_inner()),
        Err(error) => Err(anyhow!("{}: {error}", source.place(Some(name.span())))),
    };
    names.into_iter().map(known).collect()
}
