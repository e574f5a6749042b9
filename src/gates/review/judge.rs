//! Whether a rule is met: some verdict approves, counts for this change, and is signed if need be.

use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;

use super::records::{latest_records, written_since};
use super::{ASK_TO_SIGN, Review, Reviewed, Verdict, VerdictRule};
use crate::approval::{Assessment, Binds, Lapse, Reliance, Requirement, Standing};
use crate::document::{Document, Place, find, time};
use crate::finding::Finding;
use crate::gates::work::Folder;
use crate::gates::{Context, Gate};

/// What came of one verdict.
#[derive(Default)]
struct Attempt {
    findings: Vec<Finding>,
    reliance: Reliance,
    is_other_works: bool,
    /// No other verdict may be tried in its place.
    is_final: bool,
}

impl VerdictRule {
    /// What the rule finds wrong. `reliance` gains the verdict that approves or, failing one, what falls short.
    pub(super) fn judge(
        &self,
        cx: &Context<'_>,
        folder: Option<&Folder>,
        reliance: &mut Reliance,
    ) -> Result<Vec<Finding>> {
        let (paths, mut failures) = (self.paths_of(folder), Vec::<Attempt>::new());
        for document in self.candidates(cx, folder)? {
            document.fields().inspect_err(|_| reliance.cite(&document))?;
            let Some(mut attempt) = self.attempt(cx, folder, &document)? else { continue };
            if !attempt.findings.iter().any(Finding::blocks) {
                reliance.absorb(attempt.reliance);
                return Ok(attempt.findings);
            }
            reliance.rejections.append(&mut attempt.reliance.rejections);
            if failures.push_mut(attempt).is_final {
                break;
            }
        }
        // What is wrong with this work's verdict says more than that another one is old.
        let Attempt { findings, reliance: relied, .. } =
            (failures.into_iter().min_by_key(|it| it.is_other_works)).unwrap_or_else(|| Attempt {
                findings: self.missing(folder).into_iter().collect(),
                ..Attempt::default()
            });
        reliance.absorb(relied.unused());
        findings.into_iter().map(|finding| cx.unless_unstaged(finding, &paths)).collect()
    }

    /// The latest record of each kind that the rule takes, newest first, and then the files that no record wrote.
    fn candidates(&self, cx: &Context<'_>, folder: Option<&Folder>) -> Result<Vec<Rc<Document>>> {
        let mut found = if self.takes_records() { latest_records(cx, folder, self.of)? } else { Vec::new() };
        for file in cx.evidence.candidates(&self.paths_of(folder))? {
            let is_a_records = Verdict::read(&file).is_ok_and(Verdict::copies_a_record);
            let is_wanted =
                self.required || !(cx.change.inherits(&file.path)? || names_other_code(cx, &file)?);
            found.extend((is_wanted && !is_a_records).then_some(file));
        }
        Ok(found)
    }

    /// `None` for an optional verdict that other work has used.
    fn attempt(
        &self,
        cx: &Context<'_>,
        folder: Option<&Folder>,
        document: &Rc<Document>,
    ) -> Result<Option<Attempt>> {
        let verdict = Verdict::read(document)?;
        let requirement = self.requirement(cx, folder, document)?;
        let Assessment { ruling, mut reliance } = cx.evidence.ask(&requirement, document)?;
        let is_other_works = matches!(ruling, Err(Lapse::Used(_)));
        if is_other_works && !self.required {
            return Ok(None);
        }
        let mut findings = if is_other_works { Vec::new() } else { self.objections(document, verdict) };
        let is_sound = !findings.iter().any(Finding::blocks);
        let later =
            if is_sound && !is_other_works { self.later_rejection(cx, folder, document)? } else { None };
        // No file outranks the panel. After a rejection of code, though, an approved design lets fixes be committed.
        let is_final = (document.place == Place::Record && !is_other_works)
            && (later.is_some() || !verdict.approves(self.approving(document)))
            && (self.of == Reviewed::Code || !cx.at_commit() || !verdict.is_of_code());
        match (ruling, later) {
            _ if !is_sound => {
                reliance = self.rejection(cx, document, None)?;
                reliance.cite(document);
            }
            (_, Some(later)) => {
                reliance = self.rejection(cx, &later, Some(document))?;
                let (path, says) =
                    (&later.path, Verdict::read(&later)?.decision().unwrap_or("nothing".into()));
                let message =
                    format!("A newer verdict at {path} does not approve this work: it says {says}.");
                findings = vec![Finding::error("review/not-approved", message, self.again()).at(path)];
            }
            (Err(lapse), _) => findings = vec![self.lapsed(cx, document, &requirement, &lapse)?],
            (Ok(standing), _) => {
                findings.splice(..0, self.expiry(cx, document)?.filter(|_| standing == Standing::Own));
                let signed = cx.is_landing().then(|| cx.evidence.signatures_on(document, standing));
                if let Some(signed) = signed.transpose()?.filter(|signed| !signed.suffice()) {
                    let message = format!("{} {}.", document.path, signed.shortfall());
                    findings.push(Finding::error("review/unsigned", message, ASK_TO_SIGN).at(&document.path));
                }
                if matches!(requirement.code, Binds::CodeAt(_)) {
                    findings.extend(cx.advice_to_seal(Review::NAME, document)?);
                }
            }
        }
        Ok(Some(Attempt { findings, reliance, is_other_works, is_final }))
    }

    fn requirement(
        &self,
        cx: &Context<'_>,
        folder: Option<&Folder>,
        document: &Document,
    ) -> Result<Requirement<'_>> {
        let (verdict, mut specification) = (Verdict::read(document)?, self.specification_of(folder));
        // A verdict may name one file. A folder would bring all its ignored files into a seal.
        let named = verdict.specification_path().filter(|path| !matches!(cx.evidence.get(path), Ok(None)));
        specification.extend(named.map(|path| find::literally(&path)));
        let code = match (self.of == Reviewed::Code || verdict.is_of_code()) && !cx.change.is_trunk_release()
        {
            true => verdict.commit().map_or(Binds::CodeFirstSeen, Binds::CodeAt),
            false => Binds::AnyCode,
        };
        let (folder, stated_work) = (folder.map(Folder::name), verdict.0.text("sprint_id"));
        Ok(Requirement { folder, stated_work, specification, code, other_paths: &[] })
    }

    /// A later word on the same work that does not approve.
    fn later_rejection(
        &self,
        cx: &Context<'_>,
        folder: Option<&Folder>,
        approval: &Document,
    ) -> Result<Option<Rc<Document>>> {
        let written = written_since(cx, approval, &self.paths_of(folder))?;
        for later in cx.evidence.later_versions(approval)?.into_iter().chain(written) {
            let newer = Verdict::read(&later);
            // A commit may hold a review that was still under way.
            if later.place == Place::Tree && newer.as_ref().map_or(true, |newer| newer.is_pending()) {
                continue;
            }
            let newer = newer?;
            let objects = self.objections(&later, newer).iter().any(Finding::blocks);
            if objects && !newer.copies_a_record() && newer.follows(Verdict::read(approval)?) {
                return Ok(Some(later));
            }
        }
        Ok(None)
    }

    /// What the clone is to remember of a verdict that does not approve.
    fn rejection(
        &self,
        cx: &Context<'_>,
        verdict: &Rc<Document>,
        of: Option<&Rc<Document>>,
    ) -> Result<Reliance> {
        let mut reliance = Reliance::default();
        if Verdict::read(verdict)?.rejects(self.approving(verdict)) && cx.evidence.is_news(verdict)? {
            reliance.rejections.push((verdict.clone(), of.cloned()));
        }
        Ok(reliance)
    }

    /// It must have been first committed or sealed before it expired.
    fn expiry(&self, cx: &Context<'_>, document: &Document) -> Result<Option<Finding>> {
        let Some(expires) = document.fields()?.text("expires") else { return Ok(None) };
        let unclear =
            format!("has `expires` of `{expires}`, which is not a time such as 2027-01-31T09:00:00Z");
        let sealed = cx.evidence.own_seals()?.iter().filter(|seal| seal.scope_of(document).is_some());
        let mut times = Vec::from_iter(sealed.map(|seal| seal.sealed_at));
        if let Some(commit) = document.commits_holding(cx.change.repo, &cx.change.history()?)?.first() {
            times.push(Timestamp::from_second(cx.change.repo.commit(*commit)?.authored)?);
        }
        let recorded_at = times.into_iter().min().unwrap_or_else(Timestamp::now);
        let is_late = recorded_at > time(&expires).ok_or_else(|| document.corrupt(None, unclear))?;
        let message = format!("{} expired at {expires}, before it was committed or sealed.", document.path);
        Ok(is_late.then(|| Finding::error("review/expired", message, self.fix()).at(&document.path)))
    }

    fn missing(&self, folder: Option<&Folder>) -> Option<Finding> {
        let paths = self.paths_of(folder);
        let message = match (&paths[..], folder) {
            ([], Some(folder)) => format!("Code needs an approval of {}, and none is recorded.", folder.path),
            ([], None) => "Code needs a review, and none is recorded.".to_owned(),
            _ => format!("Code needs a review, and there is no verdict at {}.", paths.join(" or ")),
        };
        let path = paths.first().or(folder.map(|folder| &folder.path)).cloned();
        self.required.then(|| Finding { path, ..Finding::error("review/missing", message, self.fix()) })
    }

    fn lapsed(
        &self,
        cx: &Context<'_>,
        document: &Document,
        asked: &Requirement,
        lapse: &Lapse,
    ) -> Result<Finding> {
        const CONTINUE: &str = "If this is more of the same sprint, run `xp-hooks seal --continue`.";
        const SEAL: &str = "In the clone that has that commit, run `xp-hooks seal` and commit the seal.";
        const COMMIT: &str = "Commit the code, then have it reviewed as it is now.";
        let is_open = |state: Rc<Document>| state.work_id().is_some() && !cx.evidence.shows_closed(&state);
        let (fix, again) = (self.fix(), if self.takes_records() { super::REVIEW_CODE } else { COMMIT });
        let (what, fix) = match lapse {
            Lapse::Used(_) if asked.code == Binds::AnyCode && cx.evidence.state()?.is_some_and(is_open) => {
                ("reused", format!("{fix} {CONTINUE}"))
            }
            Lapse::Used(_) => ("reused", fix.to_owned()),
            Lapse::NoWork | Lapse::Closed | Lapse::WorkChanged { .. } => ("sprint-changed", fix.to_owned()),
            Lapse::SpecificationChanged(_) => {
                ("specification-changed", format!("{fix} Or put the approved specification back."))
            }
            Lapse::CodeChanged(_) => ("code-changed", again.to_owned()),
            Lapse::UnknownCommit(_) => ("code-changed", format!("{SEAL} Otherwise: {again}")),
        };
        Ok(Finding::error(format!("review/{what}"), lapse.describe(&document.path), fix).at(&document.path))
    }
}

/// A file left on disk may be from any branch; what it says of itself tells.
fn names_other_code(cx: &Context<'_>, document: &Document) -> Result<bool> {
    let change = cx.change;
    let (Ok(verdict), Place::Disk) = (Verdict::read(document), document.place) else { return Ok(false) };
    match (verdict.0.text("branch"), verdict.commit().and_then(|named| change.repo.find_commit(&named))) {
        (_, Some(commit)) if change.is_own(commit)? => Ok(false),
        (Some(branch), _) => Ok(change.subject.branch.is_some() && !change.is_branch(&branch)),
        (None, commit) => commit.map_or(Ok(false), |commit| change.is_published(commit)),
    }
}
