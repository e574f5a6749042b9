//! `weakening`: a change does not quietly weaken the tests and checks that judge it.

mod codes;
mod comparison;
mod trailers;

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context as _, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Gate, Judgement, Kind, Rules};
use crate::change::Change;
use crate::finding::{Code, Finding, Severity};
use crate::policy::{Paths, Settings};
use crate::weakening::{self, Role, WeakeningRule};
use comparison::Comparer;

/// Reports tests and checks that a change weakens. With `severity = "error"` it blocks a push until a `Weakens: REASON` trailer says why.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Weakening {
    /// Paths that it does not read.
    ignore: Paths,
    /// The kinds that it does not report, each named as in its code, such as `suppression`.
    allow: Vec<weakening::WeakeningKind>,
    /// Paths of scripts that checks depend on, besides those that their `run` lines lead to.
    scripts: Paths,
    /// Your own rules, each under a name of your choice.
    rules: BTreeMap<String, CustomRule>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CustomRule {
    /// What a match is: `test`, `skip`, `focus`, `expected-failure`, `assertion`, `trivial`, `definition`, `suppression`, `floor`, `ceiling`, `strict` or `lax`.
    role: Role,
    /// The files that it reads.
    paths: Paths,
    /// A regular expression, in which `^` and `$` are the ends of a line.
    pattern: String,
}

impl Gate for Weakening {
    const NAME: &'static str = "weakening";
    const KIND: Kind = Kind::Content;
    const LOOSER_WHEN_MORE: &'static [&'static str] = &["ignore", "allow"];
    const CODES: &'static [Code] = &codes::ALL;

    fn validate(&self, _: &Settings) -> Result<()> {
        for (name, CustomRule { role, paths, pattern }) in &self.rules {
            ensure!(!paths.is_empty(), "rules.{name} needs `paths`");
            let parsed = regex_syntax::parse(pattern).with_context(|| format!("rules.{name}"))?;
            ensure!(
                parsed.properties().minimum_len() != Some(0),
                "rules.{name}: `pattern` matches empty text"
            );
            if let Some(group) = role.required_group() {
                ensure!(
                    pattern.contains(&format!("<{group}>")),
                    "rules.{name} needs a group `(?<{group}>...)`"
                );
            }
        }
        Ok(())
    }

    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        if cx.change.is_trunk_release() {
            return Ok(Judgement::skipped("each change was judged when it was pushed"));
        }
        if !cx.at_commit() {
            return self.judge(cx.change, cx.rules);
        }
        // No message exists yet that could give a reason.
        let warn = |found| Finding { severity: Severity::Warning, ..codes::finding(found, codes::AT_COMMIT) };
        let found = self.added_by_commit(cx.change, cx.rules)?;
        Ok(Judgement::of(found.iter().map(warn).collect(), NOTHING_WEAKENED))
    }
}

const NOTHING_WEAKENED: &str = "no test or check is weakened";

impl Weakening {
    /// The whole change, staged or committed, with what its trailers clear.
    pub fn judge(&self, change: &Change<'_>, rules: &Rules) -> Result<Judgement> {
        let deltas = change.deltas()?;
        if change.fork.is_none() {
            return Ok(Judgement::skipped("there is no earlier version to compare with"));
        }
        let custom = self.custom_rules();
        let comparer = Comparer::new(self, &custom, change.repo, rules);
        let mut found = comparer.find(deltas, change.files())?;
        let mut judgement = Judgement::of(Vec::new(), NOTHING_WEAKENED);
        for declaration in trailers::in_change(change)? {
            for cleared in declaration.clear(&mut found, change, &comparer)? {
                judgement
                    .waived
                    .push(codes::finding(&cleared, &declaration.reason).in_commit(declaration.commit));
            }
            judgement.findings.push(declaration.notice());
        }
        judgement.findings.splice(0..0, found.iter().map(|found| codes::finding(found, codes::AT_PUSH)));
        Ok(judgement)
    }

    /// What the commit being made weakens, and the whole change does too. Most commits end after the first, small step.
    fn added_by_commit(&self, change: &Change<'_>, rules: &Rules) -> Result<Vec<weakening::Weakening>> {
        let Some(parent) = change.subject.tip() else { return Ok(Vec::new()) };
        let custom = self.custom_rules();
        let comparer = Comparer::new(self, &custom, change.repo, rules);
        let by_commit = comparer.find(change.touched()?, change.files())?;
        if by_commit.is_empty() || change.fork.is_none_or(|fork| fork == parent) {
            return Ok(by_commit);
        }
        let fresh: HashSet<_> = by_commit.iter().map(|found| (found.kind, &found.path)).collect();
        let mut by_change = comparer.find(change.deltas()?, change.files())?;
        by_change.retain(|found| fresh.contains(&(found.kind, &found.path)));
        Ok(by_change)
    }

    fn custom_rules(&self) -> Vec<WeakeningRule<'_>> {
        self.rules
            .iter()
            .map(|(name, rule)| WeakeningRule::custom(name, rule.role, &rule.paths, &rule.pattern))
            .collect()
    }
}
