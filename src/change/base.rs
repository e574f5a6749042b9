//! The base: the trusted commit whose policy judges, and what already counts as published.

use anyhow::{Context, Result, bail};

use super::CLOCK_SLACK;
use super::protected::{Branch, Protected};
use super::subject::{Push, Subject, branch_name};
use crate::event::{OldTip, Via};
use crate::git::{Oid, Repo};
use crate::policy::Branches;

const OWN_REMOTES: [&str; 2] = ["origin", "upstream"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Base {
    pub name: String,
    pub commit: Oid,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Destination {
    Protected(String),
    Branch(String),
    Tag(String),
    /// Notes and the like, which only the secret gate judges.
    Other(String),
}

impl Destination {
    pub fn name(&self) -> &str {
        let (Self::Protected(name) | Self::Branch(name) | Self::Tag(name) | Self::Other(name)) = self;
        name
    }
}

/// Where a subject stands among the protected branches.
#[derive(Debug, Clone)]
pub struct Baseline {
    pub base: Option<Base>,
    pub destination: Destination,
    /// Tips whose commits have already passed the gates.
    pub published: Vec<Oid>,
    /// Tips whose commits the receiving repository already has.
    pub received: Vec<Oid>,
    /// Other protected branches, when work ships. Anyone who can push may create one, so its name earns no trust.
    pub unproven: Vec<Oid>,
}

impl Baseline {
    /// `patterns` are the policy's additions to the protected branches.
    pub fn find(repo: &Repo, subject: &Subject, patterns: &Branches) -> Result<Self> {
        let protected = Protected::find(repo, subject, patterns)?;
        protected.branches.iter().try_for_each(|branch| repo.learn_ancestry(branch.tip))?;
        match &subject.push {
            Some(push) => of_push(repo, subject, push, protected),
            None => {
                let name = subject.branch.clone().unwrap_or_else(|| "HEAD".to_owned());
                let destination = classify(&format!("refs/heads/{name}"), &protected);
                let mut branches = protected.branches;
                // A branch is not its own base, except as far as it came from a remote.
                if let Some(own) =
                    branches.iter().position(|branch| branch.remote.is_none() && branch.name == name)
                {
                    match repo.last_fetched(&name)?.filter(|_| !protected.remotes.is_empty()) {
                        Some(tip) => branches[own].tip = tip,
                        None => _ = branches.remove(own),
                    }
                }
                let published: Vec<Oid> = branches.iter().map(|branch| branch.tip).collect();
                let base = nearest(repo, subject, branches, &name)?;
                Ok(Self { base, destination, received: published.clone(), published, unproven: Vec::new() })
            }
        }
    }

    /// The project's own branch, whose policy judges where the base is on a remote that may be anyone's fork.
    pub fn stand_in(&self, repo: &Repo, subject: &Subject) -> Result<Option<Base>> {
        let is_target = subject.push.is_some() && matches!(self.destination, Destination::Protected(_));
        let label = self.base.as_ref().filter(|_| subject.is_local() && !is_target).map(|base| &base.name);
        let Some((remote, name)) = label.and_then(|label| label.split_once('/')) else { return Ok(None) };
        if OWN_REMOTES.contains(&remote)
            || !repo.remotes()?.iter().any(|known| known == remote)
            || repo.setting(&format!("branch.{name}.remote"))?.is_some_and(|tracked| tracked == remote)
        {
            return Ok(None);
        }
        let own = Protected::find(repo, subject, &Branches::default())?.branches.into_iter();
        let own = own.filter(|branch| branch.remote.as_deref().is_some_and(|it| OWN_REMOTES.contains(&it)));
        let chosen = own.min_by_key(|branch| branch.name != name);
        Ok(chosen.map(|branch| Base { name: branch.label(), commit: branch.tip }))
    }
}

fn of_push(repo: &Repo, subject: &Subject, push: &Push, protected: Protected<'_>) -> Result<Baseline> {
    let mut old = match &push.old {
        OldTip::None => None,
        OldTip::Reported(id) => repo.find_commit(id),
        OldTip::Required(revision) | OldTip::Proposed(revision) => {
            let (_, commit) = repo.peel(repo.resolve(revision)?)?;
            Some(commit.with_context(|| format!("`{revision}` is not a commit"))?)
        }
    };
    let has_tip = |branch: &Branch| subject.tip().map_or(Ok(false), |tip| repo.contains(branch.tip, tip));
    let destination = match &push.target {
        Some(target) => classify(target, &protected),
        None => Destination::Protected(likely_target(repo, push, old, &protected.branches, has_tip)?),
    };
    let remote = receiving_remote(repo, push, &protected.remotes)?;
    let is_receiver = |branch: &Branch| match push.via {
        Via::Hook { .. } => branch.remote.is_some() && branch.remote == remote,
        _ => true,
    };

    // Work does not vouch for itself: not as a local branch, nor as the "default" of a clone made from a checkout.
    let mut branches = Vec::new();
    for branch in &protected.branches {
        let is_own = match (&push.via, &branch.remote) {
            (Via::Server, _) | (Via::Hook { .. }, Some(_)) => false,
            (Via::Hook { .. }, None) if remote.is_some() && was_fetched(repo, branch, subject)? => false,
            (_, None) => has_tip(branch)?,
            (Via::Ci { .. }, Some(_)) => protected.is_only_a_default(&branch.name) && has_tip(branch)?,
        };
        branches.extend((!is_own || destination.name() == branch.name).then(|| branch.clone()));
    }
    // A branch's latest check stands for the whole branch, so it covers what earlier pushes brought too.
    if let (Via::Ci { .. }, Destination::Branch(_), OldTip::Reported(_)) =
        (&push.via, &destination, &push.old)
    {
        old = None;
    }
    let mut base = None;
    let mut name = subject.branch.clone().unwrap_or_default();
    if let Destination::Protected(target) = &destination {
        name.clone_from(target);
        // The target's own ref may already hold what is being judged, so only its old tip vouches for it.
        let is_target = |b: &mut Branch| b.name == name && (is_receiver(b) || b.remote.is_none());
        let own: Vec<Branch> = branches.extract_if(.., is_target).collect();
        for tracked in &own {
            let stands_in = match (&push.via, &push.old, old) {
                (Via::Ci { .. }, OldTip::Proposed(_), Some(old)) => {
                    repo.contains(tracked.tip, old)? && !has_tip(tracked)?
                }
                (Via::Ci { .. }, _, None) => !has_tip(tracked)?,
                (_, OldTip::Reported(_), None) => tracked.remote.is_some(),
                _ => false,
            };
            if stands_in {
                old = Some(tracked.tip);
            }
        }
        base =
            old.map(|commit| Base { name: own.first().map_or_else(|| name.clone(), Branch::label), commit });
    } else if let (OldTip::Required(typed), Some(commit), []) = (&push.old, old, &branches[..]) {
        base = Some(Base { name: typed.clone(), commit });
    } else if let Via::Ci { default_branch: Some(default) } = &push.via
        && branches.is_empty()
    {
        bail!(
            "this checkout lacks {default}, whose policy judges; run `git fetch origin {default}:refs/remotes/origin/{default}`"
        );
    }

    let is_target = |name: &str| matches!(&destination, Destination::Protected(target) if target == name);
    let default = protected.default_among(&branches, base.as_ref().map(|_| destination.name()));
    let ships = matches!(destination, Destination::Protected(_) | Destination::Tag(_));
    let is_unproven =
        |branch: &mut Branch| ships && !is_target(&branch.name) && Some(&branch.name) != default.as_ref();
    let unproven = branches.extract_if(.., is_unproven).map(|branch| branch.tip).collect();

    let mut received = Vec::from_iter(
        branches.iter().filter(|branch| is_receiver(branch)).map(|branch| branch.tip).chain(old),
    );
    for branch in
        branches.iter().filter(|branch| branch.remote.is_none() && !is_receiver(branch) && remote.is_some())
    {
        received.extend(repo.last_fetched(&branch.name)?);
    }
    let published =
        branches.iter().map(|branch| branch.tip).chain(base.as_ref().map(|base| base.commit)).collect();
    let base = if base.is_some() { base } else { nearest(repo, subject, branches, &name)? };
    Ok(Baseline { base, destination, published, received, unproven })
}

/// Whether the local `branch` had the judged commit when it came from a remote.
fn was_fetched(repo: &Repo, branch: &Branch, subject: &Subject) -> Result<bool> {
    repo.last_fetched(&branch.name)?
        .zip(subject.tip())
        .map_or(Ok(false), |(fetched, tip)| repo.contains(fetched, tip))
}

fn classify(target: &str, protected: &Protected<'_>) -> Destination {
    match (branch_name(target), target.strip_prefix("refs/tags/")) {
        (Some(name), _) if protected.includes(name) => Destination::Protected(name.to_owned()),
        (Some(name), _) => Destination::Branch(name.to_owned()),
        (_, Some(name)) => Destination::Tag(name.to_owned()),
        _ => Destination::Other(target.to_owned()),
    }
}

/// Git hands the hook a URL where the user typed one.
fn receiving_remote(repo: &Repo, push: &Push, remotes: &[String]) -> Result<Option<String>> {
    let Via::Hook { remote: typed } = &push.via else { return Ok(None) };
    if remotes.contains(typed) {
        return Ok(Some(typed.clone()));
    }
    for remote in remotes {
        if repo.setting(&format!("remote.{remote}.url"))?.as_ref() == Some(typed) {
            return Ok(Some(remote.clone()));
        }
    }
    Ok(None)
}

/// For `ci` with no target: the protected branch that the base names, that took the push, or that stands at the base.
fn likely_target(
    repo: &Repo,
    push: &Push,
    old: Option<Oid>,
    branches: &[Branch],
    has_tip: impl Fn(&Branch) -> Result<bool>,
) -> Result<String> {
    let named = match &push.old {
        OldTip::Required(revision) => repo.full_name(revision),
        _ => None,
    };
    let is_named = |branch: &&Branch| {
        let spellings = [format!("refs/heads/{}", branch.name), format!("refs/remotes/{}", branch.label())];
        named.as_ref().is_some_and(|named| spellings.contains(named))
    };
    if let Some(branch) = branches.iter().find(is_named) {
        return Ok(branch.name.clone());
    }
    for branch in branches {
        if has_tip(branch)? {
            return Ok(branch.name.clone());
        }
    }
    let at_base = branches.iter().find(|branch| Some(branch.tip) == old);
    let chosen = match (at_base, old, repo.peel(push.object)?.1) {
        (None, None, Some(tip)) => closest(repo, tip, branches)?,
        _ => at_base.or(branches.first()),
    };
    Ok(chosen.map_or_else(|| "main".to_owned(), |branch| branch.name.clone()))
}

/// `preferred` wins a tie.
fn nearest(
    repo: &Repo,
    subject: &Subject,
    mut branches: Vec<Branch>,
    preferred: &str,
) -> Result<Option<Base>> {
    branches.sort_by_key(|branch| branch.name != preferred);
    let chosen = match subject.tip() {
        Some(tip) => closest(repo, tip, &branches)?,
        None => branches.first(),
    };
    Ok(chosen.map(|branch| Base { name: branch.label(), commit: branch.tip }))
}

/// The branch that lacks the fewest of `tip`'s commits; of namesakes on several remotes, the fresher.
fn closest<'a>(repo: &Repo, tip: Oid, branches: &'a [Branch]) -> Result<Option<&'a Branch>> {
    if branches.iter().all(|branch| branch.tip == branches[0].tip) {
        return Ok(branches.first());
    }
    if let Some(holder) = branches.iter().find(|branch| repo.is_known_below(tip, &[branch.tip])) {
        return Ok(Some(holder));
    }
    let mut dated = Vec::new();
    for (rank, branch) in branches.iter().enumerate() {
        dated.push((repo.commit(branch.tip)?.committed, rank, branch));
    }
    dated.sort_by_key(|(time, rank, _)| (-time, *rank));
    let mut measured = Vec::new();
    let mut newest_fork = i64::MIN;
    for (time, rank, branch) in dated {
        // Measuring against a long-stale branch would walk all the history since.
        if time < newest_fork.saturating_sub(CLOCK_SLACK) {
            break;
        }
        let distance = match repo.merge_base(tip, &[branch.tip])? {
            Some(fork) => {
                newest_fork = newest_fork.max(repo.commit(fork)?.committed);
                repo.ahead(tip, branch.tip)?
            }
            None => usize::MAX,
        };
        measured.push((distance, rank, branch));
    }
    measured.sort_by_key(|(distance, rank, _)| (*distance, *rank));
    let (least, _, mut best) = measured[0];
    for (distance, _, branch) in measured {
        if distance == least
            && branch.name == best.name
            && repo.contains(branch.tip, best.tip)?
            && branch.tip != best.tip
        {
            best = branch;
        }
    }
    Ok(Some(best))
}
