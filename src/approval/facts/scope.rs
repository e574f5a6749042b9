//! What an approval was given for, and what the change has now. Seals and the clone tell; failing both, history does.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;

use super::{Evidence, View};
use crate::approval::Reliance;
use crate::approval::model::{Binds, Facts, Lapse, OtherWork, Requirement, Scope, Version};
use crate::approval::seal::Seal;
use crate::change::{Change, Edit, EditDigest, Stage};
use crate::document::{Document, Excerpt, find};
use crate::git::{Oid, Snapshot};
use crate::text;

impl Evidence<'_> {
    /// The scope of an approval that is given now, of exactly what is judged.
    pub fn scope_now(&self, requirement: &Requirement) -> Result<Scope> {
        let code = (requirement.code != Binds::AnyCode).then(|| self.change.code_patch()).transpose()?;
        Ok(Scope { code, ..self.present(requirement, &[], &mut Reliance::default())? })
    }

    /// Every record of the approval's scope but the clone's. History stands in only where no seal has one.
    pub(super) fn recorded_scopes(
        &self,
        requirement: &Requirement,
        approval: &Document,
        facts: &Facts,
    ) -> Result<Vec<Scope>> {
        let scope_in = |seal: &Seal| seal.record.scope_of(approval).cloned();
        let mut scopes = Vec::new();
        if facts.used_by == Some(OtherWork::Shipped) {
            for files in self.change.shipped_trees()? {
                scopes.extend(self.seals_holding(&files, approval)?.iter().filter_map(scope_in));
            }
            if scopes.is_empty() {
                scopes.extend(self.scope_along(&self.change.history_with_base()?, requirement, approval)?);
            }
        }
        Ok(scopes.into_iter().chain(self.own_seals()?.iter().filter_map(scope_in)).collect())
    }

    /// The work and the specification now, with any other file that one of `scopes` names.
    pub(super) fn present(
        &self,
        requirement: &Requirement,
        scopes: &[Scope],
        reliance: &mut Reliance,
    ) -> Result<Scope> {
        let (mut present, fork) = (self.present_work(requirement, reliance)?, &self.change.fork_files);
        let recorded =
            BTreeSet::from_iter(scopes.iter().flat_map(|scope| scope.specification.keys().cloned()));
        for key in
            Excerpt::expand(&requirement.specification, |patterns| self.paths(patterns))?.union(&recorded)
        {
            let path = Excerpt::of(key).file;
            let versions = match self.get(path)? {
                Some(file) => self.versions_of(key, &file, fork, reliance)?,
                None if !recorded.contains(key) => continue,
                None if self.change.repo.entry(fork, path)?.is_some() => {
                    Version::absent(EditDigest::whole(""))
                }
                // The base has removed it, so this change's edit to it is still none.
                None => Version::absent(Edit::between(b"", b"").digest),
            };
            present.specification.insert(key.clone(), versions);
        }
        Ok(present)
    }

    /// What is known of the scope, filled in with what is seen now for the first time.
    pub(super) fn scope_to_record(&self, facts: &Facts) -> Result<Scope> {
        let (mut scope, mut now) = (Scope::default(), facts.present.clone());
        facts.scopes.iter().for_each(|known| scope.fill_from(known));
        now.specification.retain(|key, _| !scope.specification.contains_key(key));
        // Reviewers read the working tree, so a specification that is yet to be staged is the approved one too.
        for (key, versions) in now.specification.iter_mut().filter(|_| self.change.stage == Stage::Commit) {
            if let Some(copy) = self.working_copy(Excerpt::of(key).file)? {
                let unstaged =
                    self.versions_of(key, &copy, &self.change.fork_files, &mut Reliance::default())?;
                versions.extend(if *versions == unstaged { Vec::new() } else { unstaged });
            }
        }
        scope.fill_from(&now);
        Ok(scope)
    }

    /// Binds `scope` to the reviewed code if it is not yet, and says why the code is not that.
    pub(super) fn code_lapse(
        &self,
        code: &Binds,
        scope: &mut Scope,
        facts: &Facts,
        reliance: &mut Reliance,
    ) -> Result<Option<Lapse>> {
        let Change { repo, subject, .. } = self.change;
        match code {
            Binds::AnyCode => return Ok(None),
            _ if scope.code.is_some() => {}
            Binds::CodeFirstSeen => scope.code = Some(self.change.code_patch()?),
            Binds::CodeAt(_) if self.change.stage == Stage::Commit => {}
            Binds::CodeAt(named) => {
                let commit = repo.commit_with_id(named);
                // One that was rebased away is here, but will not travel with the push.
                let travels = commit.map_or(Ok(false), |commit| self.change.has_commit(commit))?;
                reliance.rests_on_clone |= !travels;
                match commit.filter(|_| travels || self.view != View::Commits || !subject.is_local()) {
                    Some(commit) => scope.code = Some(self.change.code_patch_at(commit)?),
                    None => return Ok(Some(Lapse::UnknownCommit(named.clone()))),
                }
            }
        }
        for patch in facts.scopes.iter().chain([&*scope]).filter_map(|scope| scope.code.as_ref()) {
            let differing = patch.differences(self.change, |delta| self.change.is_code(delta))?;
            if !differing.is_empty() {
                return Ok(Some(Lapse::CodeChanged(differing)));
            }
        }
        Ok(None)
    }

    fn versions_of(
        &self,
        key: &str,
        file: &Rc<Document>,
        fork: &Snapshot,
        reliance: &mut Reliance,
    ) -> Result<Vec<Version>> {
        let excerpt = Excerpt::of(key);
        let original =
            Document::in_tree(self.change.repo, fork, &file.path)?.map(|old| excerpt.forms(&old.text));
        let version = |(index, (name, form)): (usize, (String, String))| {
            let content = reliance.reading(file, &name, || text::sha256(&form))?;
            let edit =
                original.as_ref().map(|old| Edit::between(old[index].1.as_bytes(), form.as_bytes()).digest);
            Some(Version { edit: edit.unwrap_or_else(|| EditDigest::whole(&content)), content })
        };
        let mut versions =
            Vec::from_iter(excerpt.forms(&file.text).into_iter().enumerate().filter_map(version));
        versions.dedup();
        Ok(versions)
    }

    /// The scope that `commits` show: as of the first that holds `approval`, filled in by later ones.
    pub(super) fn scope_along(
        &self,
        commits: &[Oid],
        requirement: &Requirement,
        approval: &Document,
    ) -> Result<Option<Scope>> {
        let (change, repo) = (self.change, self.change.repo);
        let holding = approval.commits_holding(repo, commits)?;
        let Some(first) = holding.first().copied() else { return Ok(None) };
        let (mut scope, files) = (self.work_along(&holding, requirement)?, repo.snapshot(first)?);
        let then_and_now = |patterns: &[String]| {
            Ok([find::in_tree(repo, &files, patterns)?, self.paths(patterns)?].concat())
        };
        for key in Excerpt::expand(&requirement.specification, then_and_now)? {
            if let Some((commit, file)) = Document::versions(repo, &holding, Excerpt::of(&key).file)?.first()
            {
                let versions =
                    self.versions_of(&key, file, &change.fork_of(*commit)?, &mut Reliance::default())?;
                scope.specification.insert(key, versions);
            }
        }
        scope.code =
            (requirement.code == Binds::CodeFirstSeen).then(|| change.code_patch_at(first)).transpose()?;
        Ok(Some(scope))
    }
}
