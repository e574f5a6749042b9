//! `frozen`: a frozen draft is what its board says, and stays so.

pub mod panel;
mod unchanged;

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::approval::{Reliance, Requirement};
use crate::change::novel;
use crate::document::{Corrupt, Document, Place, find};
use crate::finding::{Code, Finding};
use crate::gates::{Context, Gate, Judgement, Kind};
use crate::text;

/// The drafts of expert panels, in `tasks/expert-panel-<id>/`.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Frozen {
    /// With M or L, code needs a frozen draft that belongs to its change.
    tier: Option<Tier>,
    /// Whether a push needs the tier's passing re-checks (M: 1, L: 2): files with `recheck`, `re-check` or `复查` in their names.
    rechecks: bool,
    /// Whether a push needs the tier's final report (S: 4 fields, else 8): a file with `report` or `报告` in its name.
    report: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
enum Tier {
    #[serde(alias = "s")]
    S,
    #[serde(alias = "m")]
    M,
    #[serde(alias = "l")]
    L,
}

const REPORT_FIELDS: [&str; 8] =
    ["结论", "现实校验", "分歧残留", "失败记录", "复查", "成本账", "偏差", "路径"];
const FREEZE: &str = "Let the panel settle the draft, then run `xp-hooks freeze FILE` and stage the panel.";

impl Gate for Frozen {
    const NAME: &'static str = "frozen";
    const KIND: Kind = Kind::Evidence;
    const CODES: &'static [Code] = &[
        Code {
            id: "frozen/changed",
            meaning: "A commit edits a frozen draft, or removes it while its panel stays. Moving or removing a whole panel is fine.",
            remedy: "Put the draft back, and freeze the revision as a new version.",
        },
        Code {
            id: "frozen/fingerprint",
            meaning: "No other file of the panel holds the first 16 hex digits of the draft's SHA-256.",
            remedy: "Stage the board too, or restore the draft that the board describes. `xp-hooks freeze` writes both.",
        },
        Code {
            id: "frozen/missing",
            meaning: "The board names a draft that is not there, or the tier needs a draft that belongs to this change.",
            remedy: FREEZE,
        },
        Code {
            id: "frozen/recheck",
            meaning: "Too few re-checks quote the newest draft's fingerprint and conclude with a pass.",
            remedy: "Have the newest draft re-checked by someone who did not write it.",
        },
        Code {
            id: "frozen/report",
            meaning: "The panel has no final report with the tier's fields.",
            remedy: "Have the panel write its final report.",
        },
    ];

    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        let change = cx.change;
        let mut findings = unchanged::check(change)?;
        let needs_panel = self.tier.is_some_and(|tier| tier != Tier::S || (self.report && !cx.at_commit()))
            && cx.exemption()?.is_none();
        let touched = match cx.at_commit() && !needs_panel {
            true => novel(change.repo, &change.subject.tips, change.files(), panel::FOLDER)?,
            false => change.repo.diff_in(&change.fork_files, change.files(), panel::FOLDER)?,
        };
        let mut folders: BTreeSet<String> =
            touched.iter().filter_map(|d| panel::panel_of(&d.path.to_string()).map(str::to_owned)).collect();
        if needs_panel {
            let listed = cx.evidence.matches(&format!("{}/{}*", panel::FOLDER, panel::PREFIX))?;
            let shipped = change.repo.names(&change.fork_files, panel::FOLDER)?;
            folders.extend(
                listed.into_iter().filter(|folder| {
                    shipped.binary_search(&folder[panel::FOLDER.len() + 1..].into()).is_err()
                }),
            );
        }

        let (mut lacks, mut reliance): (Option<Vec<Finding>>, _) = (None, Reliance::default());
        for folder in &folders {
            let panel = PanelFolder::read(cx, folder, needs_panel)?;
            let is_own = needs_panel && self.belongs(cx, &panel, &mut reliance)?;
            if !is_own && panel.files.iter().all(|file| file.place != Place::Tree) {
                continue;
            }
            panel.files.iter().for_each(|file| reliance.cite(file));
            findings.extend(panel.integrity(cx, &mut reliance)?);
            if is_own && lacks.as_ref().is_none_or(|lacks| !lacks.is_empty()) {
                lacks =
                    Some(if cx.at_commit() { Vec::new() } else { self.unfinished(&panel, &mut reliance) });
            }
        }
        let owed = match lacks {
            Some(lacks) => lacks,
            None if !needs_panel => Vec::new(),
            None if self.tier == Some(Tier::S) => vec![no_report(panel::FOLDER, 4)],
            None => {
                let message =
                    "Code needs a frozen draft of an expert panel, and none belongs to this change.";
                let drafts = [format!("{0}/{1}*/{1}frozen-*", panel::FOLDER, panel::PREFIX)];
                vec![cx.unless_unstaged(
                    Finding::error("frozen/missing", message, FREEZE).at(panel::FOLDER),
                    &drafts,
                )?]
            }
        };
        if folders.is_empty() && findings.is_empty() && owed.is_empty() {
            return Ok(Judgement::skipped("no panel is touched"));
        }
        Ok(Judgement { findings, ..Judgement::owing(owed, "frozen drafts are intact", reliance) })
    }
}

fn no_report(folder: &str, fields: usize) -> Finding {
    let message = format!(
        "The panel has no final report with {fields} of the fields {}, 结论 among them.",
        REPORT_FIELDS.join(", ")
    );
    Finding::error("frozen/report", message, "Have the panel write its final report.").at(folder)
}

impl Frozen {
    fn belongs(&self, cx: &Context<'_>, panel: &PanelFolder<'_>, reliance: &mut Reliance) -> Result<bool> {
        let token = if self.tier == Some(Tier::S) {
            panel.called(&["report", "报告"]).next()
        } else {
            panel.newest()
        };
        let Some(token) = token else { return Ok(false) };
        // Archiving an old panel moves its drafts without making them new.
        let moved = cx.change.repo.diff_in(&cx.change.fork_files, cx.change.files(), panel::FOLDER)?;
        let former: Vec<String> =
            moved.iter().filter(|delta| delta.new.is_none()).map(|delta| delta.path.to_string()).collect();
        let answer =
            cx.evidence.ask(&Requirement { other_paths: &former, ..Requirement::default() }, token)?;
        Ok(answer.ruling.map(|_| reliance.absorb(answer.reliance)).is_ok())
    }

    fn unfinished(&self, panel: &PanelFolder<'_>, reliance: &mut Reliance) -> Vec<Finding> {
        let mut findings = Vec::new();
        let (rechecks, fields) = match self.tier {
            Some(Tier::L) => (2, 8),
            Some(Tier::M) => (1, 8),
            _ => (0, 4),
        };
        if let Some(newest) = panel.newest().filter(|_| self.rechecks) {
            let digests = digests(reliance, newest);
            let passing = panel
                .called(&["recheck", "re-check", "复查"])
                .filter(|file| panel::quotes(&file.text, &digests) && panel::concludes_with_pass(&file.text));
            // A copy of one re-check is not a second opinion.
            let found = passing.map(|file| file.digest()).collect::<BTreeSet<_>>().len();
            if found < rechecks {
                let message = format!(
                    "{} has {found} of the {} that quote its fingerprint and conclude with a pass.",
                    newest.path,
                    text::count(rechecks, "re-check")
                );
                findings.push(
                    Finding::error(
                        "frozen/recheck",
                        message,
                        "Have the newest draft re-checked by someone who did not write it.",
                    )
                    .at(&newest.path),
                );
            }
        }
        let is_complete = |report: &&Rc<Document>| {
            let labels: Vec<&str> = report
                .text
                .lines()
                .map(|line| line.trim_start_matches(|c: char| !c.is_alphabetic()))
                .collect();
            let has = |field: &&&str| labels.iter().any(|label| label.starts_with(**field));
            has(&&REPORT_FIELDS[0]) && REPORT_FIELDS.iter().filter(has).count() >= fields
        };
        if self.report && !panel.called(&["report", "报告"]).any(|report| is_complete(&report)) {
            findings.push(no_report(panel.folder, fields));
        }
        findings
    }
}

fn digests(reliance: &mut Reliance, draft: &Rc<Document>) -> String {
    reliance.reading(draft, "sha256", || panel::digests(&draft.bytes)).unwrap_or_default()
}

struct PanelFolder<'f> {
    folder: &'f str,
    files: Vec<Rc<Document>>,
}

impl<'f> PanelFolder<'f> {
    /// Without `beyond_tree` only tracked files are read, as a panel that is not evidence needs no seal.
    fn read(cx: &Context<'_>, folder: &'f str, beyond_tree: bool) -> Result<Self> {
        let tracked =
            cx.change.repo.files(cx.change.files(), folder)?.into_iter().map(|(path, _)| path.to_string());
        let mut paths: BTreeSet<String> = tracked.collect();
        if beyond_tree && paths.is_empty() {
            paths.extend(cx.evidence.paths(&[find::literally(folder)])?);
        }
        let mut files = Vec::new();
        for path in paths {
            match cx.evidence.get(&path) {
                Ok(Some(file)) if file.text.contains('\0') && panel::draft_version(&path).is_none() => {}
                // An attachment over the limit is no board.
                Err(error) if error.is::<Corrupt>() && panel::draft_version(&path).is_none() => {}
                file => files.extend(file?),
            }
        }
        Ok(Self { folder, files })
    }

    fn drafts(&self) -> impl Iterator<Item = (u64, &Rc<Document>)> {
        self.files.iter().filter_map(|file| Some((panel::draft_version(&file.path)?, file)))
    }

    fn newest(&self) -> Option<&Rc<Document>> {
        self.drafts().max_by_key(|(version, _)| *version).map(|(_, draft)| draft)
    }

    fn others(&self) -> impl Iterator<Item = &Rc<Document>> {
        self.files.iter().filter(|file| panel::draft_version(&file.path).is_none())
    }

    fn called(&self, words: &'static [&str]) -> impl Iterator<Item = &Rc<Document>> {
        self.others().filter(|file| {
            words.iter().any(|word| file.path[self.folder.len()..].to_lowercase().contains(word))
        })
    }

    fn integrity(&self, cx: &Context<'_>, reliance: &mut Reliance) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for (_, draft) in self.drafts() {
            let digests = digests(reliance, draft);
            let earlier = if draft.place == Place::Tree {
                Vec::new()
            } else {
                cx.evidence.earlier_versions(&draft.path)?
            };
            let is_same = |sealed: &String| sealed.split(' ').any(|digest| digests.contains(digest));
            if !earlier.iter().filter_map(|version| version.readings.get("sha256")).all(is_same) {
                let fix = "Put the sealed text back. A revision is a new version: `xp-hooks freeze FILE`.";
                findings.push(
                    Finding::error(
                        "frozen/changed",
                        format!("{} has changed since it was sealed.", draft.path),
                        fix,
                    )
                    .at(&draft.path),
                );
            } else if !self.others().any(|board| panel::quotes(&board.text, &digests)) {
                let message = format!(
                    "The fingerprint of {}, {:.16}, is not on its panel's board.",
                    draft.path, digests
                );
                let fix = "Restore the draft that the board describes, or freeze this text with `xp-hooks freeze FILE`.";
                findings.push(cx.unless_unstaged(
                    Finding::error("frozen/fingerprint", message, fix).at(&draft.path),
                    &[find::literally(&format!("{}/{}", self.folder, panel::BOARD))],
                )?);
            }
        }
        // Notes may speak of drafts to come; a board is a file that holds fingerprints, or is called one.
        let is_board = |file: &&Rc<Document>| {
            panel::fingerprints(&file.text).next().is_some()
                || file.path[self.folder.len()..].to_lowercase().contains("board")
        };
        for board in self.others().filter(is_board) {
            let mut reported = BTreeSet::new();
            for (line, version) in panel::named_versions(&board.text, self.folder) {
                if !self.drafts().any(|(present, _)| present == version) && reported.insert(version) {
                    let draft = format!("{}/{}", self.folder, panel::draft_name(version));
                    let finding = Finding::error(
                        "frozen/missing",
                        format!("{} names {draft}, which is not there.", board.path),
                        "Restore that draft, or freeze it with `xp-hooks freeze FILE`.",
                    );
                    findings.push(cx.unless_unstaged(
                        finding.at(&board.path).on_line(line),
                        &[find::literally(&draft)],
                    )?);
                }
            }
        }
        Ok(findings)
    }
}
