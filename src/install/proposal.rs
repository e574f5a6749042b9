//! The first policy of a project, from what is found there and on PATH, and what to tell its user.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use crate::policy::{AgentProgram, presets};
use crate::{files, text};

/// The test script that `npm init` writes only fails.
const NO_TESTS: &str = r#""test": "echo \"Error: no test specified"#;
const EXAMPLE_REVIEWERS: &str = "\
# [reviewers.first]            # who sits on the panel of `xp-hooks review`
# agent = \"claude\"             # or codex, gemini, opencode, copilot; or `run` with any command
";
const EXAMPLE_CHECKS: &str = "# [command.checks.test]\n# run = \"make test\"\n";

pub struct FirstPolicy<'a> {
    presets: &'a [&'a str],
    /// `None` where the workflow has no use for a review.
    agents: Option<Vec<AgentProgram>>,
    checks: Vec<FoundCheck>,
}

struct FoundCheck {
    name: &'static str,
    run: String,
    /// Otherwise it would block every push, so it is left as a comment.
    is_active: bool,
}

#[derive(Deserialize)]
struct UsualChecks {
    test: Vec<Usual>,
    lint: Vec<Usual>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Usual {
    run: String,
    file: String,
    has: Option<String>,
    with: Option<String>,
}

impl Usual {
    fn fits(&self, project: &Path) -> bool {
        let Ok(bytes) = std::fs::read(project.join(&self.file)) else { return false };
        let content = text::decode(&bytes).replace(NO_TESTS, "");
        let matches =
            |pattern: &String| regex::Regex::new(pattern).is_ok_and(|found| found.is_match(&content));
        self.has.as_ref().is_none_or(matches)
            && self.with.as_ref().is_none_or(|file| project.join(file).exists())
    }

    fn can_run(&self) -> bool {
        self.run.starts_with("./") || self.run.split(' ').next().and_then(files::on_path).is_some()
    }
}

impl<'a> FirstPolicy<'a> {
    pub fn new(project: &Path, presets: &'a [&'a str]) -> Result<Self> {
        let usual: UsualChecks = toml::from_str(include_str!("usual_checks.toml"))?;
        let wants_only_secrets = presets.iter().all(|name| *name == "secrets");
        let found =
            [("lint", usual.lint), ("test", usual.test)].into_iter().filter_map(|(name, candidates)| {
                let usual = candidates.into_iter().find(|usual| usual.fits(project))?;
                Some(FoundCheck { name, is_active: !wants_only_secrets && usual.can_run(), run: usual.run })
            });
        let agents =
            tables(presets).any(|preset| preset.contains_key("review")).then(AgentProgram::installed);
        Ok(Self { presets, agents, checks: found.collect() })
    }

    pub fn policy(&self) -> String {
        let mut policy = presets::template(self.presets);
        match self.agents.as_deref() {
            None => {}
            Some([]) => policy += &format!("\n{EXAMPLE_REVIEWERS}"),
            Some(agents) => {
                policy += "\n# The panel of `xp-hooks review`, which sends the change to each one's model provider.";
                for name in agents.iter().map(|agent| agent.name()) {
                    let _ = write!(policy, "\n[reviewers.{name}]\nagent = \"{name}\"\n");
                }
            }
        }
        for FoundCheck { name, run, is_active } in &self.checks {
            let hash = if *is_active { "" } else { "# " };
            let _ = write!(
                policy,
                "\n{hash}[command.checks.{name}]\n{hash}run = \"{run}\"\n{hash}on = [\"push\"]\n"
            );
        }
        if self.checks.is_empty() { format!("{policy}\n{EXAMPLE_CHECKS}") } else { policy }
    }

    /// What will now be required, and which command supplies it.
    pub fn summary(&self) -> Vec<String> {
        let mut needs = vec!["No commit may hold a secret.".to_owned()];
        for flag in review_flags(self.presets) {
            let what = if flag.is_empty() { "a review" } else { "an approved design" };
            needs.push(format!("Code needs {what}: stage it and run `xp-hooks review{flag}`, or have a person run `xp-hooks approve{flag}`."));
        }
        let names =
            |agents: &[AgentProgram]| Vec::from_iter(agents.iter().map(|agent| agent.name())).join(", ");
        needs.extend(self.agents.as_deref().map(|agents| match agents {
            [] => format!(
                "There is no agent program on PATH to review with. Use `xp-hooks approve`, or install one of {} and add `--agent NAME`.",
                names(&AgentProgram::ALL)
            ),
            found => format!("The reviewers are {}, found on PATH.", names(found)),
        }));
        if tables(self.presets).any(|preset| preset.contains_key("feedback")) {
            needs.push(
                "Pushing code needs a line on what the work taught: `xp-hooks feedback TEXT`.".to_owned(),
            );
        }
        let (active, idle): (Vec<&FoundCheck>, Vec<&FoundCheck>) =
            self.checks.iter().partition(|check| check.is_active);
        let commands = |checks: &[&FoundCheck]| {
            Vec::from_iter(checks.iter().map(|check| format!("`{}`", check.run))).join(" and ")
        };
        if !active.is_empty() {
            needs.push(format!("A push must pass {}, here and in CI.", commands(&active)));
        }
        if !idle.is_empty() {
            needs.push(format!("To require {} too, remove the # in the policy.", commands(&idle)));
        }
        if self.presets.iter().any(|name| !["secrets", presets::DEFAULT].contains(name)) {
            needs.push(
                "Code needs the workflow's own files; `xp-hooks status` lists what is missing.".to_owned(),
            );
        }
        let listed = needs.into_iter().map(|need| format!("  {need}"));
        std::iter::once("From now on:".to_owned()).chain(listed).collect()
    }
}

fn tables(names: &[&str]) -> impl Iterator<Item = toml::Table> {
    names.iter().filter_map(|name| presets::text(name).ok()?.parse().ok())
}

/// What follows `review` for each kind of review that these presets require, and that it can give.
fn review_flags(names: &[&str]) -> BTreeSet<&'static str> {
    let verdicts =
        tables(names).filter_map(|preset| preset.get("review")?.get("verdicts")?.as_table().cloned());
    let flag = |(_, rule): (String, toml::Value)| {
        let is_on = |key: &str| rule.get(key).and_then(toml::Value::as_bool);
        let is_served =
            is_on("records").unwrap_or(rule.get("fix").is_none()) && is_on("required") != Some(false);
        is_served.then(|| {
            if rule.get("of").and_then(toml::Value::as_str) == Some("design") { " --design" } else { "" }
        })
    };
    verdicts.flatten().filter_map(flag).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proposed(files: &[(&str, &str)]) -> Vec<String> {
        let project = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, content)| std::fs::write(project.path().join(name), content).unwrap());
        FirstPolicy::new(project.path(), &["sprint-flow"])
            .unwrap()
            .checks
            .into_iter()
            .map(|check| check.run)
            .collect()
    }

    #[test]
    fn a_projects_own_entry_points_come_first() {
        assert_eq!(
            proposed(&[("Cargo.toml", ""), ("Makefile", "lint := 1\r\ntest:\r\n")]),
            ["cargo clippy", "make test"]
        );
        let scripts = r#"{"scripts": {"lint": "eslint .", "test": "vitest run"}}"#;
        assert_eq!(proposed(&[("package.json", scripts), ("yarn.lock", "")]), ["yarn run lint", "yarn test"]);
    }

    #[test]
    fn a_test_script_that_only_fails_is_not_proposed() {
        let scripts = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
        assert!(proposed(&[("package.json", scripts)]).is_empty());
    }

    #[test]
    fn every_pattern_compiles() {
        let usual: UsualChecks = toml::from_str(include_str!("usual_checks.toml")).unwrap();
        for pattern in usual.test.iter().chain(&usual.lint).filter_map(|usual| usual.has.as_ref()) {
            assert!(regex::Regex::new(pattern).is_ok(), "{pattern}");
        }
    }
}
