//! All that a gate may see.

use anyhow::Result;

use super::command::Runner;
use super::work::{Folder, KnownFolders};
use super::{Judgement, Rules};
use crate::approval::Evidence;
use crate::change::{Change, Destination, Stage};
use crate::document::{Corrupt, Document, Format, Paths, Place};
use crate::finding::{Finding, Severity};
use crate::policy::Enforcement;
use crate::shared::Shared;

pub struct Context<'a> {
    pub change: &'a Change<'a>,
    pub rules: &'a Rules,
    pub evidence: Evidence<'a>,
    pub known_folders: &'a KnownFolders,
    pub runner: &'a dyn Runner,
    pub shared: &'a Shared,
    /// For `seal` and `status`: judge as if the change had code, whatever is staged.
    pub is_rehearsal: bool,
}

impl Context<'_> {
    pub fn at_commit(&self) -> bool {
        self.change.stage == Stage::Commit
    }

    pub fn is_at(&self, stages: &[Stage]) -> bool {
        self.change.stage.is_among(stages)
    }

    /// Whether the work is reaching a protected branch or a tag. In trunk mode the first comes before it ships.
    pub fn is_landing(&self) -> bool {
        self.change.stage == Stage::Ship
            || (self.change.stage == Stage::Push
                && matches!(self.change.destination, Destination::Protected(_)))
    }

    /// Why this event needs no evidence, if it needs none.
    pub fn exemption(&self) -> Result<Option<String>> {
        if !self.is_rehearsal && !self.change.brings_code()? {
            return Ok(Some("no code is changed".to_owned()));
        }
        self.exemption_by_policy()
    }

    /// Why this event needs no evidence, whatever its paths are.
    pub fn exemption_by_policy(&self) -> Result<Option<String>> {
        Ok(match self.exempt_branch() {
            Some(name) => Some(format!("the policy exempts the branch {name}")),
            _ if self.change.is_small()? && self.change.has_code()? => Some("the change is small".to_owned()),
            _ if self.rebase_brings_evidence()? => {
                Some("its evidence is in a later commit of this rebase".to_owned())
            }
            _ => None,
        })
    }

    pub fn exempt_branch(&self) -> Option<&str> {
        let (Destination::Branch(name) | Destination::Protected(name)) = &self.change.destination else {
            return None;
        };
        self.change.policy.settings.exempt.branches.matches(name).then_some(name)
    }

    /// An early commit that is being amended cannot have what later ones bring. The push judges them together.
    fn rebase_brings_evidence(&self) -> Result<bool> {
        let change = self.change;
        let Some(tip) = change.repo.rebased_tip().filter(|_| self.at_commit() && !self.is_rehearsal) else {
            return Ok(false);
        };
        let own = change.repo.diff(&change.fork_of(tip)?, &change.repo.snapshot(tip)?)?;
        for delta in
            own.iter().filter(|delta| delta.new.is_some() && change.policy.is_workflow_file(&delta.path))
        {
            if change.repo.entry(change.files(), &delta.path)? != delta.new {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What a rule is judged for: each implemented work folder of this kind if its patterns name one, and else just the change.
    pub fn folders_named_in<'p>(
        &self,
        patterns: impl IntoIterator<Item = &'p String>,
        kind: Option<&str>,
    ) -> Result<Vec<Option<Folder>>> {
        if !patterns.into_iter().any(|pattern| Folder::is_named_in(pattern)) {
            return Ok(vec![None]);
        }
        let folders = super::plan::implemented(self)?.iter();
        Ok(folders.filter(|folder| folder.is_of(kind)).cloned().map(Some).collect())
    }

    /// Skips a gate for this reason, unless the event brings in one of `documents` that does not parse.
    pub fn skip_unless_corrupt(&self, why: String, documents: &[String]) -> Result<Judgement> {
        let (change, documents) = (self.change, Paths::from_the_top(documents)?);
        for delta in change.brought()?.iter().filter(|delta| documents.names(&delta.path)) {
            if let Some(file) = Document::in_tree(change.repo, change.files(), &delta.path.to_string())? {
                file.parse(Format::of(&file.path))?;
            }
        }
        Ok(Judgement::skipped(why))
    }

    /// A code review that holds only by its commit would be lost to a squash or rebase at the merge.
    pub fn advice_to_seal(&self, gate: &str, review: &Document) -> Result<Option<Finding>> {
        let is_at_risk =
            self.change.stage == Stage::Push && !self.is_landing() && review.place == Place::Tree;
        let message =
            format!("{} names a commit that a squash or rebase at the merge would remove.", review.path);
        let fix = "Run `xp-hooks seal` and commit the record, so that CI accepts the merged code too.";
        let finding = Finding::warning(format!("{gate}/unsealed"), message, fix).at(&review.path);
        Ok((is_at_risk && !self.evidence.is_sealed(review)?).then_some(finding))
    }

    /// Of the paths that `patterns` name, one whose copy on disk is not what was judged, and whether git ignores it.
    pub fn unjudged_copy(&self, patterns: &[String]) -> Result<Option<(String, bool)>> {
        for path in self.evidence.paths(patterns)?.into_iter().filter(|_| self.change.is_checked_out()) {
            let Some(copy) = self.evidence.working_copy(&path)? else { continue };
            match self.evidence.get(&path)? {
                Some(judged) if judged.place == Place::Tree && judged.text != copy.text => {
                    return Ok(Some((path, false)));
                }
                Some(judged) if judged.says_the_same_as(&copy) => {}
                _ => return Ok(Some((path.clone(), self.change.repo.is_ignored(&path)?))),
            }
        }
        Ok(None)
    }

    /// `finding`, with the step to take where the disk has another version of one of `paths` than was judged.
    pub fn unless_unstaged(&self, finding: Finding, paths: &[String]) -> Result<Finding> {
        let Some((path, is_ignored)) = self.unjudged_copy(paths)? else { return Ok(finding) };
        if is_ignored {
            let fix =
                format!("{} If the {path} on disk is this work's, run `xp-hooks seal` instead.", finding.fix);
            return Ok(Finding { fix, ..finding });
        }
        let (state, step) = if self.at_commit() { ("staged", "") } else { ("committed", " and commit it") };
        Ok(Finding {
            message: format!("{} The {path} on disk is not {state}, so it does not count.", finding.message),
            fix: format!("Run `git add {}`{step}.", crate::text::shell_word(&path)),
            ..finding
        })
    }
}

impl Corrupt {
    pub fn finding(&self, gate: &str) -> Finding {
        let fix = "Run the step that writes this file again, or restore it with git.";
        Finding::error(format!("{gate}/corrupt"), format!("{self}."), fix).at(&self.path).on_line(self.line)
    }
}

/// The findings of one named rule of a gate, at that rule's own severity. A corrupt file fails only that rule.
pub(super) fn at_severity(
    gate: &str,
    enforcement: Enforcement,
    found: Result<Vec<Finding>>,
) -> Result<Vec<Finding>> {
    let mut findings =
        found.or_else(|error| error.downcast::<Corrupt>().map(|corrupt| vec![corrupt.finding(gate)]))?;
    if enforcement == Enforcement::Warn {
        findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
    }
    Ok(findings)
}
