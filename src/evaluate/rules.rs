//! Choosing the policy: the base's, so that a change cannot loosen what judges it.

use anyhow::{Context, Result, ensure};

use super::proof;
use crate::change::{Action, Base, Baseline, Change, HISTORY_LIMIT, Stage, Subject};
use crate::gates::Rules;
use crate::git::{Oid, Repo, Snapshot};
use crate::policy::{Branches, FILE, Origin, Source};
use crate::shared::Shared;

/// A subject with its base and the rules that judge it.
pub(super) struct Case {
    pub subject: Subject,
    pub baseline: Baseline,
    pub rules: Rules,
    /// Whether it brings commits from another protected branch that could not be shown to have passed.
    pub has_unproven_commits: bool,
}

impl Case {
    pub fn of(repo: &Repo, subject: Subject, trial: Option<Source>) -> Result<Self> {
        let (baseline, rules) = in_force(repo, &subject, trial)?;
        Ok(Self { subject, baseline, rules, has_unproven_commits: false })
    }

    /// For a subject whose baseline is known.
    pub fn on(repo: &Repo, subject: Subject, baseline: Baseline, trial: Option<Source>) -> Result<Self> {
        let rules = trial.map_or_else(|| load(repo, &subject, &baseline), Rules::parse)?;
        Ok(Self { subject, baseline, rules, has_unproven_commits: false })
    }

    pub fn of_index(repo: &Repo, merged: Option<&[String]>, trial: Option<Source>) -> Result<Self> {
        let head = Subject::next_commit(repo, merged)?;
        Self::of(repo, Subject { files: repo.staged()?, ..head }, trial)
    }

    /// What is staged, measured from `base` where that is not the nearest protected branch.
    pub fn of_staged(repo: &Repo, base: Option<&str>) -> Result<Self> {
        let nearest = Self::of_index(repo, None, None)?;
        let Some(name) = base.map(str::to_owned) else { return Ok(nearest) };
        let Self { subject, baseline, .. } = nearest;
        let commit =
            repo.peel(repo.resolve(&name)?)?.1.with_context(|| format!("`{name}` is not a commit"))?;
        // The base's policy names the reviewers, so it must be one that the project has accepted.
        ensure!(baseline.published.contains(&commit), "`{name}` is not the tip of a protected branch");
        let (base, published) = (Some(Base { name, commit }), vec![commit]);
        Self::on(repo, subject, Baseline { base, published, ..baseline }, None)
    }

    pub fn change<'a>(&'a self, repo: &'a Repo, shared: &Shared) -> Result<Change<'a>> {
        self.change_of(self.subject.clone(), repo, shared)
    }

    /// What is staged, as if it had been committed and were now at `stage`.
    pub fn rehearsal_of<'a>(&'a self, stage: Stage, repo: &'a Repo, shared: &Shared) -> Result<Change<'a>> {
        let mut change =
            self.change_of(Subject { action: Action::Push, ..self.subject.clone() }, repo, shared)?;
        change.stage = stage;
        Ok(change)
    }

    fn change_of<'a>(&'a self, subject: Subject, repo: &'a Repo, shared: &Shared) -> Result<Change<'a>> {
        Change::new(repo, &self.rules.policy, subject, self.baseline.clone(), shared, crate::install::wrote)
    }

    /// Counts as shipped what the change takes from other protected branches, as far as that has passed.
    /// It is still new to the target, and so is searched for secrets.
    pub fn prove(&mut self, repo: &Repo, shared: &Shared) -> Result<()> {
        if self.baseline.unproven.is_empty() {
            return Ok(());
        }
        let change = self.change(repo, shared)?;
        let has_policy = |tip: &Oid| anyhow::Ok(repo.entry(&repo.snapshot(*tip)?, FILE)?.is_some());
        let any_has_policy = |tips: &[Oid]| {
            anyhow::Ok(tips.iter().map(has_policy).collect::<Result<Vec<_>>>()?.contains(&true))
        };
        // Where the gates are only now arriving from another branch, nothing could have judged its past.
        let is_adoption = !any_has_policy(&change.published)? && any_has_policy(&change.unproven)?;
        let merged = proof::merged_in(&change)?;
        let proven =
            if is_adoption { merged.clone() } else { proof::proven(&change, &self.rules, shared, &merged)? };
        self.has_unproven_commits = merged != proven;
        for tip in proven {
            repo.learn_ancestry(tip)?;
            self.baseline.published.push(tip);
        }
        Ok(())
    }
}

/// The subject's base and the rules that judge it. `trial` stands in for the base's policy.
pub(super) fn in_force(repo: &Repo, subject: &Subject, trial: Option<Source>) -> Result<(Baseline, Rules)> {
    let baseline = Baseline::find(repo, subject, &Branches::default())?;
    let load =
        |baseline: &Baseline| trial.clone().map_or_else(|| load(repo, subject, baseline), Rules::parse);
    let rules = load(&baseline)?;
    if rules.policy.settings.protected.is_empty() {
        return Ok((baseline, rules));
    }
    // The policy names more protected branches, one of which may be the nearer base.
    let widened = Baseline::find(repo, subject, &rules.policy.settings.protected)?;
    let rules = if widened.base == baseline.base { rules } else { load(&widened)? };
    Ok((widened, rules))
}

fn load(repo: &Repo, subject: &Subject, baseline: &Baseline) -> Result<Rules> {
    let judged = || Source::at(repo, Origin::Tree(subject.files.clone()), "in this change");
    let bases = baseline.stand_in(repo, subject)?.into_iter().chain(baseline.base.clone());
    let mut committed = Vec::from_iter(bases.map(|base| (base.commit, format!("on {}", base.name))));
    // A protected branch cut from before the policy existed is no way out of it.
    committed.extend(
        baseline
            .published
            .iter()
            .chain(&baseline.unproven)
            .map(|tip| (*tip, format!("on a protected branch, at {tip:.7}"))),
    );
    committed.extend(
        subject.tip().filter(|_| subject.action != Action::Push).map(|head| (head, "at HEAD".to_owned())),
    );
    for (commit, place) in committed {
        let Some(source) = Source::at(repo, Origin::Tree(repo.snapshot(commit)?), &place)? else { continue };
        return Rules::parse(source).or_else(|broken| {
            // The message hook does not read the index; the commit that it belongs to has been judged already.
            let repair =
                if matches!(subject.action, Action::Message(_)) { on_disk(repo)? } else { judged()? };
            let repair = repair.map_or_else(|| Source::fallback(repo, subject.files.clone()), Ok)?;
            let Ok(repair) = Rules::parse(repair) else {
                return Err(
                    broken.context("the policy is broken, and only a change that repairs it can be judged")
                );
            };
            Ok(Rules {
                stands_in_for: Some(format!("{broken:#}")),
                ..last_sound(repo, commit)?.unwrap_or(repair)
            })
        });
    }
    match judged()?.map_or_else(|| on_disk(repo), |source| Ok(Some(source)))? {
        Some(source) => Rules::parse(source),
        None => {
            let base = baseline.base.as_ref().map(|base| repo.snapshot(base.commit)).transpose()?;
            Rules::parse(Source::fallback(repo, base.unwrap_or_else(|| subject.files.clone()))?)
        }
    }
}

fn on_disk(repo: &Repo) -> Result<Option<Source>> {
    repo.workdir().map_or(Ok(None), |workdir| Source::at(repo, Origin::Folder(workdir.to_owned()), "on disk"))
}

/// The latest policy before `tip`'s that parses, so that a repair cannot loosen the gates either.
fn last_sound(repo: &Repo, tip: Oid) -> Result<Option<Rules>> {
    let mut tried = None;
    for commit in repo.first_parents(Some(tip)).take(HISTORY_LIMIT) {
        let commit = commit?;
        let files = Snapshot::of_tree(commit.tree);
        let Some(entry) = repo.entry(&files, FILE)? else { break };
        if tried.replace(entry) != Some(entry)
            && let Some(Ok(rules)) =
                Source::at(repo, Origin::Tree(files), &format!("as of {:.7}", commit.id))?.map(Rules::parse)
        {
            return Ok(Some(rules));
        }
    }
    Ok(None)
}
