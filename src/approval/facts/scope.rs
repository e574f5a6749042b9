//! What an approval was given for, and what the change has now. Seals and the clone tell; failing both, history does.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;

use super::{Evidence, Inquiry, View};
use crate::approval::Reliance;
use crate::approval::model::{Binds, Lapse, OtherWork, Requirement, Scope, Version};
use crate::approval::seal::Seal;
use crate::change::{Change, Edit, EditDigest, Stage};
use crate::document::{Document, Excerpt, Place, find};
use crate::git::{Oid, Snapshot};
use crate::text;

impl Evidence<'_> {
    /// The scope of an approval that is given now, of exactly what is judged.
    pub fn scope_now(&self, requirement: &Requirement) -> Result<Scope> {
        let code = (requirement.code != Binds::AnyCode).then(|| self.change.code_patch()).transpose()?;
        Ok(Scope { code, ..self.inquiry(requirement, &Document::of_name("").into())?.present()? })
    }
}

impl Inquiry<'_> {
    /// Returns the scope to record: what is known of it, filled in with what is seen now for the first time.
    pub(super) fn add_scopes(&mut self) -> Result<Scope> {
        let Self { change, document, requirement, .. } = *self;
        self.add_recorded_scopes()?;
        self.facts.present = self.present()?;
        self.facts.specification_may_grow = requirement.folder.is_none();
        let mut scope = Scope::default();
        self.facts.scopes.iter().for_each(|known| scope.fill_from(known));
        let mut first_seen = self.facts.present.clone();
        for (key, staged) in &mut first_seen.specification {
            let path = Excerpt::of(key).file;
            self.facts.inherited.extend(change.inherits(path)?.then(|| key.clone()));
            // Reviewers read the working tree, so a specification that is yet to be staged is the approved one too.
            if change.stage == Stage::Commit
                && !scope.specification.contains_key(key)
                && let Some(copy) = self.evidence.working_copy(path)?
            {
                let unstaged = versions(change, key, &copy, &change.fork_files, &mut Reliance::default())?;
                staged.extend(if *staged == unstaged { Vec::new() } else { unstaged });
            }
        }
        scope.fill_from(&first_seen);
        // Fixes after a review may be committed, but a review is not committed with other code than it saw.
        let is_being_committed = document.place == Place::Record && change.files().stages(&document.path);
        if change.stage != Stage::Commit || is_being_committed || scope.code.is_none() {
            self.facts.code_lapse = self.code_lapse(&mut scope)?;
        }
        if requirement.folder.is_none() && self.facts.present.work.is_some() {
            self.facts.scopes.push(Scope { work: requirement.stated_work.clone(), ..Scope::default() });
        }
        Ok(scope)
    }

    fn add_recorded_scopes(&mut self) -> Result<()> {
        let Self { change, document, .. } = *self;
        let (scope_in, mut scopes) = (|seal: &Seal| seal.scope_of(document).cloned(), Vec::new());
        if self.facts.used_by == Some(OtherWork::Shipped) {
            for files in change.shipped_trees()? {
                scopes.extend(Seal::holding(change.repo, &files, document)?.iter().filter_map(scope_in));
            }
            if scopes.is_empty() {
                scopes.extend(self.scope_along(&change.history_with_base()?)?);
            }
        }
        scopes.extend(self.evidence.own_seals()?.iter().filter_map(scope_in));
        self.reliance.rests_on_clone = scopes.is_empty() && self.memory.scope.is_some();
        scopes.extend(self.memory.scope.clone());
        if scopes.is_empty() {
            scopes.extend(self.scope_along(&change.history()?)?);
        }
        self.facts.scopes = scopes;
        Ok(())
    }

    /// The work and the specification now, with any other file that a recorded scope names.
    fn present(&mut self) -> Result<Scope> {
        let Self { evidence, change, requirement, .. } = *self;
        let mut present = Scope { work: requirement.folder.clone(), ..Scope::default() };
        if let Some(state) = evidence.state()?.filter(|_| present.work.is_none()) {
            state.fields()?;
            self.reliance.cite(&state);
            (present.work, present.work_is_inherited) = (state.work_id(), change.inherits(&state.path)?);
        }
        let recorded = self.facts.scopes.iter().flat_map(|scope| scope.specification.keys().cloned());
        let recorded = BTreeSet::from_iter(recorded);
        for key in Excerpt::expand(&requirement.specification, |all| evidence.paths(all))?.union(&recorded) {
            let path = Excerpt::of(key).file;
            let now = match evidence.get(path)? {
                Some(file) => versions(change, key, &file, &change.fork_files, &mut self.reliance)?,
                None if !recorded.contains(key) => continue,
                None if change.repo.entry(&change.fork_files, path)?.is_some() => {
                    Version::absent(EditDigest::whole(""))
                }
                // The base has removed it, so this change's edit to it is still none.
                None => Version::absent(Edit::between(b"", b"").digest),
            };
            present.specification.insert(key.clone(), now);
        }
        Ok(present)
    }

    /// The scope that `commits` show: as of the first that holds the approval, filled in by later ones.
    fn scope_along(&self, commits: &[Oid]) -> Result<Option<Scope>> {
        let Self { evidence, change, requirement, .. } = *self;
        let repo = change.repo;
        let holding = self.document.commits_holding(repo, commits)?;
        let Some(first) = holding.first().copied() else { return Ok(None) };
        let mut scope = Scope { work: requirement.folder.clone(), ..Scope::default() };
        for path in change.policy.settings.sprint_state.iter().filter(|_| requirement.folder.is_none()) {
            let states = Document::versions(repo, &holding, path)?;
            if let Some((commit, state)) = states.iter().find(|(_, state)| state.work_id().is_some()) {
                scope.work = state.work_id();
                scope.work_is_inherited = repo.entry(&repo.snapshot(*commit)?, path)?
                    == repo.entry(&change.fork_of(*commit)?, path)?;
            }
        }
        let files = repo.snapshot(first)?;
        let then_and_now =
            |all: &[String]| Ok([find::in_tree(repo, &files, all)?, evidence.paths(all)?].concat());
        for key in Excerpt::expand(&requirement.specification, then_and_now)? {
            if let Some((at, file)) = Document::versions(repo, &holding, Excerpt::of(&key).file)?.first() {
                let then = versions(change, &key, file, &change.fork_of(*at)?, &mut Reliance::default())?;
                scope.specification.insert(key, then);
            }
        }
        if requirement.code == Binds::CodeFirstSeen {
            scope.code = Some(change.code_patch_at(first)?);
        }
        Ok(Some(scope))
    }

    /// Binds `scope` to the reviewed code if it is not yet, and says why the code is not that.
    fn code_lapse(&mut self, scope: &mut Scope) -> Result<Option<Lapse>> {
        let change = self.change;
        match &self.requirement.code {
            Binds::AnyCode => return Ok(None),
            _ if scope.code.is_some() => {}
            Binds::CodeFirstSeen => scope.code = Some(change.code_patch()?),
            Binds::CodeAt(_) if change.stage == Stage::Commit => {}
            Binds::CodeAt(named) => {
                let commit = change.repo.commit_with_id(named);
                // One that was rebased away is here, but will not travel with the push.
                let travels = commit.map_or(Ok(false), |commit| change.has_commit(commit))?;
                let is_asked_for_ci = self.evidence.view == View::Commits && change.subject.is_local();
                self.reliance.rests_on_clone |= !travels;
                match commit.filter(|_| travels || !is_asked_for_ci) {
                    Some(commit) => scope.code = Some(change.code_patch_at(commit)?),
                    None => return Ok(Some(Lapse::UnknownCommit(named.clone()))),
                }
            }
        }
        for patch in self.facts.scopes.iter().chain([&*scope]).filter_map(|scope| scope.code.as_ref()) {
            let differing = patch.differences(change, |delta| change.is_code(delta))?;
            if !differing.is_empty() {
                return Ok(Some(Lapse::CodeChanged(differing)));
            }
        }
        Ok(None)
    }
}

/// A version for each form in which the part of `file` that `key` names may have been recorded.
fn versions(
    change: &Change<'_>,
    key: &str,
    file: &Rc<Document>,
    fork: &Snapshot,
    reliance: &mut Reliance,
) -> Result<Vec<Version>> {
    let excerpt = Excerpt::of(key);
    let old = Document::in_tree(change.repo, fork, &file.path)?.map(|old| excerpt.forms(&old.text));
    let version = |(index, (name, form)): (usize, (String, String))| {
        let content = reliance.reading(file, &name, || text::sha256(&form))?;
        let edit = old.as_ref().map(|old| Edit::between(old[index].1.as_bytes(), form.as_bytes()).digest);
        Some(Version { edit: edit.unwrap_or_else(|| EditDigest::whole(&content)), content })
    };
    let mut found = Vec::from_iter(excerpt.forms(&file.text).into_iter().enumerate().filter_map(version));
    found.dedup();
    Ok(found)
}
