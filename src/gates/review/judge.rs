//! Whether a rule is met: some verdict approves, counts for this change, and is signed if need be.

use std::rc::Rc;

use anyhow::Result;

use super::{ASK_TO_SIGN, Review, Reviewed, Rule, Verdict};
use crate::approval::{Assessment, Binds, Folder, Lapse, Reliance, Requirement, Standing, seal};
use crate::document::{Document, Place, find, time};
use crate::finding::Finding;
use crate::gates::{Context, Gate};

impl Rule {
    /// What the rule finds wrong. `reliance` gains the verdict that approves or, failing one, what falls short.
    pub(super) fn judge(
        &self,
        cx: &Context<'_>,
        folder: Option<&Folder>,
        reliance: &mut Reliance,
    ) -> Result<Vec<Finding>> {
        let paths = self.paths_of(folder);
        let mut failure: Option<(Vec<Finding>, Reliance)> = None;
        for document in self.candidates(cx, folder, &paths)? {
            document.fields().inspect_err(|_| reliance.cite(&document))?;
            let mut relied = Reliance::default();
            let Some(findings) = self.judge_one(cx, folder, &document, &mut relied)? else { continue };
            if !findings.iter().any(Finding::blocks) {
                reliance.absorb(relied);
                return Ok(findings);
            }
            // No file outranks the panel. After a rejection of code, though, an approved design lets fixes be committed.
            let is_final = findings[0].code == "review/not-approved"
                && seal::is_seal(&document.path)
                && (self.of == Reviewed::Code || !cx.at_commit() || !Verdict::read(&document)?.is_of_code());
            // What is wrong with this work's verdict says more than that another one is old.
            if failure.as_ref().is_none_or(|(first, _)| first[0].code == "review/reused") {
                failure = Some((findings, relied));
            } else {
                reliance.rejections.append(&mut relied.rejections);
            }
            if is_final {
                break;
            }
        }
        let findings = match failure {
            Some((findings, relied)) => {
                reliance.absorb(relied.unused());
                findings
            }
            None => Vec::from_iter(self.required.then(|| self.missing(folder, &paths))),
        };
        findings.into_iter().map(|finding| cx.unless_unstaged(finding, &paths)).collect()
    }

    fn missing(&self, folder: Option<&Folder>, paths: &[String]) -> Finding {
        let message = match (paths, folder) {
            ([], Some(folder)) => format!("Code needs an approval of {}, and none is recorded.", folder.path),
            ([], None) => "Code needs a review, and none is recorded.".to_owned(),
            _ => format!("Code needs a review, and there is no verdict at {}.", paths.join(" or ")),
        };
        let path = paths.first().or(folder.map(|folder| &folder.path)).cloned();
        Finding { path, ..Finding::error("review/missing", message, self.fix()) }
    }

    /// The latest record of each kind that the rule takes, newest first, and then the files that no record wrote.
    fn candidates(
        &self,
        cx: &Context<'_>,
        folder: Option<&Folder>,
        paths: &[String],
    ) -> Result<Vec<Rc<Document>>> {
        let mut found =
            if self.takes_records() { super::latest_records(cx, folder, self.of)? } else { Vec::new() };
        for file in cx.evidence.candidates(paths)? {
            let is_a_records = Verdict::read(&file).is_ok_and(Verdict::copies_a_record);
            found.extend(
                (!is_a_records && (self.required || !cx.change.inherits(&file.path)?)).then_some(file),
            );
        }
        Ok(found)
    }

    /// `None` for an optional verdict that is about other work.
    fn judge_one(
        &self,
        cx: &Context<'_>,
        folder: Option<&Folder>,
        document: &Rc<Document>,
        reliance: &mut Reliance,
    ) -> Result<Option<Vec<Finding>>> {
        let verdict = Verdict::read(document)?;
        if !self.required && is_about_other_code(cx, document, verdict)? {
            return Ok(None);
        }
        let rejects = |later: &Document| self.rejection_in(later, verdict);
        let paths = self.paths_of(folder);
        let requirement = Requirement {
            rejects: Some(&rejects),
            verdict_paths: &paths,
            ..self.requirement(cx, folder, verdict)
        };
        let Assessment { ruling, reliance: relied } = cx.evidence.ask(&requirement, document)?;
        let mut findings = self.objections(document, verdict);
        let standing = match ruling {
            Err(Lapse::Used(_)) if !self.required => return Ok(None),
            Err(lapse @ Lapse::Used(_)) => {
                return Ok(Some(vec![self.lapsed(cx, document, &requirement, &lapse)?]));
            }
            _ if findings.iter().any(Finding::blocks) => {
                reliance.cite(document);
                if verdict.rejects(self.approving(document)) && cx.evidence.is_about_this_work(document)? {
                    reliance.rejections.push(document.clone());
                }
                return Ok(Some(findings));
            }
            ruling => {
                reliance.absorb(relied);
                match ruling {
                    Ok(standing) => standing,
                    Err(lapse) => return Ok(Some(vec![self.lapsed(cx, document, &requirement, &lapse)?])),
                }
            }
        };
        findings.splice(..0, self.expiry(cx, document, verdict, standing)?);
        if cx.is_landing()
            && let signed = cx.evidence.signatures_on(document, standing)?
            && !signed.suffice()
        {
            let message = format!("{} {}.", document.path, signed.shortfall());
            findings.push(Finding::error("review/unsigned", message, ASK_TO_SIGN).at(&document.path));
        }
        if matches!(requirement.code, Binds::CodeAt(_)) {
            findings.extend(cx.advice_to_seal(Review::NAME, document)?);
        }
        Ok(Some(findings))
    }

    fn requirement<'a>(
        &self,
        cx: &Context<'_>,
        folder: Option<&'a Folder>,
        verdict: Verdict<'_>,
    ) -> Requirement<'a> {
        let mut specification = self.specification_of(folder);
        // A verdict may name one file. A folder would bring all its ignored files into a seal.
        let named = verdict.specification_path().filter(|path| !matches!(cx.evidence.get(path), Ok(None)));
        specification.extend(named.map(|path| find::literally(&path)));
        let code = match verdict.commit() {
            _ if !(self.of == Reviewed::Code || verdict.is_of_code()) || cx.change.is_trunk_release() => {
                Binds::AnyCode
            }
            Some(commit) => Binds::CodeAt(commit),
            None => Binds::CodeFirstSeen,
        };
        Requirement {
            folder,
            stated_work: verdict.0.text("sprint_id"),
            specification,
            code,
            ..Requirement::default()
        }
    }

    /// What `later` says, if it is a later word on the same work and does not approve.
    fn rejection_in(&self, later: &Document, earlier: Verdict<'_>) -> Result<Option<String>> {
        // A commit may hold a review that was still under way.
        let is_committed = later.place == Place::Tree;
        let newer = match Verdict::read(later) {
            Err(_) if is_committed => return Ok(None),
            read => read?,
        };
        let objects = self.objections(later, newer).iter().any(Finding::blocks)
            && !(is_committed && newer.is_pending());
        Ok((objects && !newer.copies_a_record() && newer.follows(earlier))
            .then(|| newer.decision().unwrap_or_else(|| "nothing".to_owned())))
    }

    fn expiry(
        &self,
        cx: &Context<'_>,
        document: &Document,
        verdict: Verdict<'_>,
        standing: Standing,
    ) -> Result<Option<Finding>> {
        let Some(expires) = verdict.0.text("expires").filter(|_| standing == Standing::Own) else {
            return Ok(None);
        };
        let unclear =
            || format!("has `expires` of `{expires}`, which is not a time such as 2027-01-31T09:00:00Z");
        let is_late = cx.evidence.recorded_at(document)?
            > time(&expires).ok_or_else(|| document.corrupt(None, unclear()))?;
        let message = format!("{} expired at {expires}, before it was committed or sealed.", document.path);
        Ok(is_late.then(|| Finding::error("review/expired", message, self.fix()).at(&document.path)))
    }

    fn lapsed(
        &self,
        cx: &Context<'_>,
        document: &Document,
        requirement: &Requirement<'_>,
        lapse: &Lapse,
    ) -> Result<Finding> {
        let fix = self.fix();
        let code_again = if self.takes_records() {
            super::REVIEW_CODE
        } else {
            "Commit the code, then have it reviewed as it is now."
        };
        let (what, fix) = match lapse {
            Lapse::Used(_) if requirement.code == Binds::AnyCode && cx.evidence.has_open_sprint()? => (
                "reused",
                format!("{fix} If this is more of the same sprint, run `xp-hooks seal --continue`."),
            ),
            Lapse::Used(_) => ("reused", fix.to_owned()),
            Lapse::Rejected(_) => ("not-approved", self.again()),
            Lapse::NoWork | Lapse::Closed | Lapse::WorkChanged { .. } => ("sprint-changed", fix.to_owned()),
            Lapse::SpecificationChanged(_) => {
                ("specification-changed", format!("{fix} Or put the approved specification back."))
            }
            Lapse::CodeChanged(_) => ("code-changed", code_again.to_owned()),
            Lapse::UnknownCommit(_) => (
                "code-changed",
                format!(
                    "In the clone that has that commit, run `xp-hooks seal` and commit the seal. Otherwise: {code_again}"
                ),
            ),
        };
        Ok(Finding::error(format!("review/{what}"), lapse.describe(&document.path), fix).at(&document.path))
    }
}

/// A file left on disk may be from any branch; what it says of itself tells.
fn is_about_other_code(cx: &Context<'_>, document: &Document, verdict: Verdict<'_>) -> Result<bool> {
    let change = cx.change;
    let commit = verdict.commit().and_then(|named| change.repo.find_commit(&named));
    if document.place != Place::Disk || commit.map_or(Ok(false), |commit| change.is_own(commit))? {
        return Ok(false);
    }
    match (verdict.0.text("branch"), commit) {
        (Some(branch), _) => Ok(change.subject.branch.is_some() && !change.is_branch(&branch)),
        (None, Some(commit)) => change.is_published(commit),
        (None, None) => Ok(false),
    }
}
