//! `level`: the bigger or riskier the whole change, the stronger its review must be.

use std::collections::BTreeSet;

use anyhow::Result;
use bstr::ByteSlice;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{coverage, why_not_due};
use crate::approval::{Reliance, Requirement};
use crate::change::{Change, Edit};
use crate::document::{Document, Place, word};
use crate::finding::{Code, Finding, Severity};
use crate::gates::review::{self, Verdict};
use crate::gates::{Context, Gate, Judgement, Kind};
use crate::git::Delta;
use crate::policy::Paths;
use crate::text;

/// Review strength by the whole change's size and paths. It only warns while the work is in progress.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Level {
    /// The verdict whose level, experts and rounds are held against the change.
    verdict: Option<String>,
    /// The most files of code in a light change.
    light_files: usize,
    /// The most lines of code, added and removed, in a light change.
    light_lines: usize,
    /// How many modules make a change complex.
    complex_modules: usize,
    /// Folders whose subfolders are the modules. Any other folder at the top is one itself.
    source_roots: Vec<String>,
    /// A change that touches none of these is at least standard.
    test_paths: Paths,
    /// Paths that make a change at least standard.
    public_paths: Paths,
    /// Paths that make a change complex.
    core_paths: Paths,
    /// For light, standard and complex: the experts needed.
    approvals: [usize; 3],
    /// For light, standard and complex: the most rounds. A review that took more moves up a level.
    rounds: [usize; 3],
    /// For light, standard and complex: the line coverage needed to ship, in percent.
    coverage: [f64; 3],
    /// lcov or Cobertura reports. The first one found is used, else the sprint's metrics.
    coverage_reports: Vec<String>,
}

impl Default for Level {
    fn default() -> Self {
        let paths = |patterns: &[&str]| Paths::new(patterns.iter().copied()).expect("valid patterns");
        let strings = |items: &[&str]| items.iter().map(|item| (*item).to_owned()).collect();
        Self {
            verdict: None,
            light_files: 5,
            light_lines: 200,
            complex_modules: 3,
            source_roots: strings(&[
                "src", "lib", "app", "apps", "packages", "crates", "services", "modules", "internal", "pkg",
            ]),
            test_paths: paths(&[
                "test",
                "tests",
                "__tests__",
                "spec",
                "e2e",
                "test_*",
                "*_test.*",
                "*.test.*",
                "*_spec.*",
                "*.spec.*",
                "*Test.*",
                "*Tests.*",
                "*.bats",
            ]),
            public_paths: paths(&[
                "api",
                "*.proto",
                "*.graphql",
                "openapi.yaml",
                "openapi.yml",
                "openapi.json",
            ]),
            core_paths: paths(&["core", "handlers"]),
            approvals: [2, 2, 3],
            rounds: [1, 2, 3],
            coverage: [75.0, 80.0, 85.0],
            coverage_reports: strings(&[
                "coverage/lcov.info",
                "lcov.info",
                "coverage.xml",
                "coverage/cobertura-coverage.xml",
            ]),
        }
    }
}

const LIGHT: usize = 0;
const STANDARD: usize = 1;
const COMPLEX: usize = 2;
const NAMES: [&[&str]; 3] = [&["light", "lite", "轻量"], &["standard", "标准"], &["complex", "复杂"]];

impl Gate for Level {
    const NAME: &'static str = "level";
    const KIND: Kind = Kind::Evidence;
    const LOOSER_WHEN_MORE: &'static [&'static str] =
        &["light_files", "light_lines", "complex_modules", "test_paths", "rounds"];
    const CODES: &'static [Code] = &[
        Code {
            id: "level/upgrade",
            meaning: "The whole change needs a higher level than its review names, or more experts than the review had. A complex change needs their votes stated. The finding gives the trigger.",
            remedy: "Run `xp-hooks review`, which sits at the level that the change needs, or split the change.",
        },
        Code {
            id: "level/coverage",
            meaning: "Line coverage, from a report or the sprint's metrics, is below the level's threshold.",
            remedy: "Add tests, and measure again.",
        },
    ];

    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        if let Some(why) = cx.exemption()? {
            return Ok(Judgement::skipped(why));
        }
        let mut reliance = Reliance::default();
        let is_due = why_not_due(cx, &mut reliance)?.is_none();
        let state = cx.evidence.state()?.inspect(|state| reliance.cite(state));
        let estimate = state.as_ref().map(|state| state.fields()).transpose()?;
        let estimate = estimate.and_then(|state| state.text("auto_estimate.estimated_level"));
        let coverage =
            if is_due { coverage::measured(cx, &self.coverage_reports, &mut reliance)? } else { None };

        // Of several reviews one is enough, and the newest says most about what is lacking.
        let mut reviews = review::approving_records(cx)?;
        if reviews.is_empty() {
            reviews = cx.evidence.candidates(self.verdict.as_slice())?;
            reviews.retain(|file| !Verdict::read(file).is_ok_and(Verdict::copies_a_record));
        }
        if reviews.is_empty() && coverage.is_none() {
            return Ok(Judgement::skipped("there is no review or coverage to judge"));
        }
        let mut shortfalls = Vec::new();
        for review in reviews.iter().filter(|_| !cx.change.is_trunk_release()) {
            let shortfall = self.shortfall(cx.change, review, estimate.as_deref())?;
            if shortfall.is_none() {
                // A verdict on disk that other work has used must not get into a seal by this way.
                if review.place != Place::Disk
                    || cx.evidence.ask(&Requirement::default(), review)?.ruling.is_ok()
                {
                    reliance.cite(review);
                }
                shortfalls.clear();
                break;
            }
            shortfalls.extend(shortfall);
        }
        let severity = if is_due || cx.is_landing() { Severity::Error } else { Severity::Warning };
        let mut findings =
            Vec::from_iter(shortfalls.into_iter().take(1).map(|finding| Finding { severity, ..finding }));

        let verdict = reviews.first().map(|review| Verdict::read(review)).transpose()?;
        if let Some((percent, path)) = coverage
            && let floor = self.coverage.iter().take_while(|least| percent >= **least).count()
            && let Some((level, trigger)) = self.needed(cx.change, verdict, floor)?
        {
            let message = format!(
                "Coverage is {percent:.1}%, and level {} takes {}%: {trigger}.",
                NAMES[level][0], self.coverage[level]
            );
            findings
                .push(Finding::error("level/coverage", message, "Add tests, and measure again.").at(path));
        }
        Ok(Judgement::owing(findings, "the review is strong enough for this change", reliance))
    }
}

/// How strong a review must be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Strength {
    pub name: &'static str,
    pub experts: usize,
    pub most_rounds: usize,
}

impl Level {
    /// Every level from the one that the change needs upward. A review that outgrows one moves to the next.
    pub fn strengths(&self, change: &Change<'_>) -> Result<Vec<Strength>> {
        let needed = self.needed(change, None, LIGHT)?.map_or(LIGHT, |(level, _)| level);
        let strength = |level: usize| Strength {
            name: NAMES[level][0],
            experts: self.approvals[level],
            most_rounds: self.rounds[level],
        };
        Ok((needed..=COMPLEX).map(strength).collect())
    }

    /// `estimate` stands in for a level that the review does not name.
    fn shortfall(
        &self,
        change: &Change<'_>,
        review: &Document,
        estimate: Option<&str>,
    ) -> Result<Option<Finding>> {
        let verdict = Verdict::read(review)?;
        if review.place == Place::Record && verdict.0.field("person").is_some() {
            return Ok(None);
        }
        let named = verdict.0.text("level").as_deref().or(estimate).and_then(|name| {
            NAMES.iter().position(|spellings| spellings.iter().any(|known| word(name).starts_with(known)))
        });
        let lack = |level: usize| {
            let (name, needed) = (NAMES[level][0], self.approvals[level]);
            let lower = named.filter(|named| *named < level);
            let rise = lower.map(|named| format!("The level rises from {} to {name}", NAMES[named][0]));
            let fewer = |had: usize, noun| {
                format!("The review states {}, but level {name} takes {needed}", text::count(had, noun))
            };
            let experts = || verdict.experts().filter(|had| *had < needed).map(|had| fewer(had, "expert"));
            let votes = || {
                (level == COMPLEX)
                    .then(|| verdict.stated_votes())
                    .filter(|had| *had < needed)
                    .map(|had| fewer(had, "vote"))
            };
            rise.or_else(experts).or_else(votes)
        };
        // Measuring the change reads its files; a review that meets several levels need not be told apart among them.
        let floor = (LIGHT..=COMPLEX).take_while(|level| lack(*level).is_none()).count();
        let Some((level, trigger)) = self.needed(change, Some(verdict), floor)? else { return Ok(None) };
        let fix = format!(
            "Run `xp-hooks review`, which sits at level {} with {} experts, or split the change.",
            NAMES[level][0], self.approvals[level]
        );
        Ok(lack(level)
            .map(|lack| Finding::error("level/upgrade", format!("{lack}: {trigger}."), fix).at(&review.path)))
    }

    /// The level that the change needs and its trigger, unless that is below `floor`.
    fn needed(
        &self,
        change: &Change<'_>,
        verdict: Option<Verdict<'_>>,
        floor: usize,
    ) -> Result<Option<(usize, String)>> {
        if floor > COMPLEX {
            return Ok(None);
        }
        let code = change.measured_code()?;
        let votes = verdict.map(|verdict| verdict.round_votes()).unwrap_or_default();
        let last_objection =
            votes.iter().filter(|(_, vote)| !vote.assents(&[])).map(|(round, _)| *round).max();
        let rounds = verdict.and_then(|verdict| verdict.rounds()).unwrap_or_default();
        let outgrew =
            |level: usize| (rounds > self.rounds[level]).then(|| format!("the review took {rounds} rounds"));
        Ok(match self.complex_trigger(&code, last_objection).or_else(|| outgrew(STANDARD)) {
            Some(trigger) => Some((COMPLEX, trigger)),
            None if floor > STANDARD => None,
            None => match self.standard_trigger(change, &code, last_objection)?.or_else(|| outgrew(LIGHT)) {
                Some(trigger) => Some((STANDARD, trigger)),
                None => (floor == LIGHT).then(|| (LIGHT, "every change needs that much".to_owned())),
            },
        })
    }

    fn complex_trigger(&self, code: &[&Delta], last_objection: Option<usize>) -> Option<String> {
        let modules = |deltas: &mut dyn Iterator<Item = &&Delta>| {
            deltas.filter_map(|delta| self.module(&delta.path)).collect::<BTreeSet<_>>()
        };
        let product = || code.iter().filter(|delta| !self.test_paths.matches(&delta.path));
        // The test patterns take time to compile, so they are left until they could change the answer.
        let mut in_core = code.iter().filter(|delta| self.core_paths.matches(&delta.path));
        if let Some(delta) = in_core.find(|delta| !self.test_paths.matches(&delta.path)) {
            return Some(format!("{} is a core path", delta.path));
        }
        if modules(&mut code.iter()).len() >= self.complex_modules
            && let touched = modules(&mut product())
            && touched.len() >= self.complex_modules
        {
            return Some(format!("the change spans {} modules ({})", touched.len(), text::list(touched)));
        }
        last_objection
            .filter(|round| *round >= 2)
            .map(|round| format!("the experts were still split in round {round}"))
    }

    fn standard_trigger(
        &self,
        change: &Change<'_>,
        code: &[&Delta],
        last_objection: Option<usize>,
    ) -> Result<Option<String>> {
        if code.len() > self.light_files {
            return Ok(Some(format!(
                "the change has {} files of code, over {}",
                code.len(),
                self.light_files
            )));
        }
        let lines = code
            .iter()
            .map(|delta| Ok(Edit::of(change.repo, delta.old, delta.new)?.lines.unwrap_or_default()))
            .sum::<Result<usize>>()?;
        Ok(if lines > self.light_lines {
            Some(format!("the change has {lines} lines of code, over {}", self.light_lines))
        } else if let Some(delta) = code.iter().find(|delta| self.public_paths.matches(&delta.path)) {
            Some(format!("{} is a public API path", delta.path))
        } else if last_objection.is_some() {
            Some("an expert objected in round 1".to_owned())
        } else {
            let has_test =
                code.iter().any(|delta| delta.new.is_some() && self.test_paths.matches(&delta.path));
            (!has_test && !code.is_empty()).then(|| "the change touches no test".to_owned())
        })
    }

    fn module(&self, path: &[u8]) -> Option<String> {
        let folders: Vec<&[u8]> = path.rsplit_once_str("/")?.0.split_str("/").collect();
        let depth = folders
            .iter()
            .position(|folder| !self.source_roots.iter().any(|root| root.as_bytes() == *folder))?;
        (!folders[0].starts_with(b".")).then(|| folders[..=depth].join(&b'/').to_str_lossy().into_owned())
    }
}
