//! What an approval was given for, and what the change has now. Seals and the clone tell; failing both, history does.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;

use super::{Evidence, View};
use crate::approval::Reliance;
use crate::approval::model::{Code, Facts, Lapse, OtherWork, Requirement, Scope, Version};
use crate::approval::store::memory::Memory;
use crate::change::{Change, Edit, EditDigest, Stage};
use crate::document::{Document, Format, Markdown, find, markdown};
use crate::git::{Oid, Snapshot};
use crate::text;

impl Evidence<'_> {
    /// The scope of an approval that is given now, of exactly what is judged.
    pub fn scope_now(&self, requirement: &Requirement<'_>) -> Result<Scope> {
        let mut scope = self.present(requirement, &[], &mut Reliance::default())?;
        scope.code = (requirement.code != Code::Any).then(|| self.change.code_patch()).transpose()?;
        Ok(scope)
    }

    /// The files that a requirement's `specification` names.
    pub fn specification(&self, patterns: &[String]) -> Result<Vec<Rc<Document>>> {
        self.find(&Vec::from_iter(patterns.iter().map(|pattern| split(pattern).0.to_owned())))
    }

    /// Returns the scope to record: what is known of it, and what is seen now for the first time.
    pub(super) fn add_scopes(
        &self,
        facts: &mut Facts,
        requirement: &Requirement<'_>,
        approval: &Document,
        memory: &Memory,
        reliance: &mut Reliance,
    ) -> Result<Scope> {
        let change = self.change;
        let has_shipped = facts.used_by == Some(OtherWork::Shipped);
        for files in change.shipped_trees()?.iter().filter(|_| has_shipped) {
            facts.scopes.extend(
                self.seals_holding(files, approval)?
                    .iter()
                    .filter_map(|seal| seal.record.scope_of(approval).cloned()),
            );
        }
        if has_shipped && facts.scopes.is_empty() {
            facts.scopes.extend(self.scope_along(&change.history_with_base()?, requirement, approval)?);
        }
        facts
            .scopes
            .extend(self.own_seals()?.iter().filter_map(|seal| seal.record.scope_of(approval).cloned()));
        reliance.rests_on_clone |= facts.scopes.is_empty() && memory.scope.is_some();
        facts.scopes.extend(memory.scope.clone());
        if facts.scopes.is_empty() {
            facts.scopes.extend(self.scope_along(&change.history()?, requirement, approval)?);
        }

        facts.present = self.present(requirement, &facts.scopes, reliance)?;
        facts.specification_may_grow = requirement.folder.is_none();
        for key in facts.present.specification.keys() {
            facts.inherited.extend(self.is_inherited(split(key).0)?.then(|| key.clone()));
        }
        let mut scope = Scope::default();
        facts.scopes.iter().for_each(|known| scope.fill_from(known));
        scope.fill_from(&self.with_working_copies(facts.present.clone(), &scope)?);
        if let Some(stated) = requirement
            .stated_work
            .clone()
            .filter(|_| facts.present.work.is_some() && requirement.folder.is_none())
        {
            facts.scopes.push(Scope { work: Some(stated), ..Scope::default() });
        }

        // Fixes after a review may be committed, but a review is not committed with other code than it saw.
        let is_compared = change.stage != Stage::Commit
            || (self.is_review(approval) && change.files().stages(&approval.path));
        match &requirement.code {
            Code::Any => return Ok(scope),
            _ if scope.code.is_some() => {}
            Code::AsFirstSeen => scope.code = Some(change.code_patch()?),
            Code::AtCommit(_) if !is_compared => {}
            Code::AtCommit(named) => match self.reviewed_commit(named, reliance)? {
                Some(commit) => scope.code = Some(change.code_patch_at(commit)?),
                None => facts.code_lapse = Some(Lapse::UnknownCommit(named.clone())),
            },
        }
        let mut patches =
            Vec::from_iter(facts.scopes.iter().chain([&scope]).filter_map(|scope| scope.code.as_ref()));
        patches.dedup();
        for patch in patches.into_iter().filter(|_| is_compared) {
            let differing = patch.differences(change, |delta| change.is_code(delta))?;
            facts.code_lapse =
                facts.code_lapse.take().or((!differing.is_empty()).then_some(Lapse::CodeChanged(differing)));
        }
        Ok(scope)
    }

    /// The work and the specification now, with any other file that one of `scopes` names.
    fn present(
        &self,
        requirement: &Requirement<'_>,
        scopes: &[Scope],
        reliance: &mut Reliance,
    ) -> Result<Scope> {
        let mut present = self.present_work(requirement, reliance)?;
        let recorded =
            BTreeSet::from_iter(scopes.iter().flat_map(|scope| scope.specification.keys().cloned()));
        let fork = &self.change.fork_files;
        for key in keys(requirement, |patterns| self.paths(patterns))?.union(&recorded) {
            let versions = match self.get(split(key).0)? {
                Some(file) => self.versions_of(key, &file, fork, reliance)?,
                None if !recorded.contains(key) => continue,
                None => {
                    // Where the base has removed it, this change's edit to it is still none.
                    let is_removed = self.change.repo.entry(fork, split(key).0)?.is_some();
                    let edit =
                        if is_removed { EditDigest::whole("") } else { Edit::between(b"", b"").digest };
                    vec![Version { content: String::new(), edit }]
                }
            };
            present.specification.insert(key.clone(), versions);
        }
        Ok(present)
    }

    /// Reviewers read the working tree, so a specification that is yet to be staged is the approved one too.
    fn with_working_copies(&self, mut now: Scope, known: &Scope) -> Result<Scope> {
        now.specification.retain(|key, _| !known.specification.contains_key(key));
        for (key, versions) in now.specification.iter_mut().filter(|_| self.change.stage == Stage::Commit) {
            if let Some(copy) = self.working_copy(split(key).0)? {
                let unstaged =
                    self.versions_of(key, &copy, &self.change.fork_files, &mut Reliance::default())?;
                versions.extend(
                    unstaged.into_iter().filter(|version| !versions.contains(version)).collect::<Vec<_>>(),
                );
            }
        }
        Ok(now)
    }

    /// Its exact text and, of Markdown, its wording, which ticking a box leaves alone.
    fn versions_of(
        &self,
        key: &str,
        file: &Rc<Document>,
        fork: &Snapshot,
        reliance: &mut Reliance,
    ) -> Result<Vec<Version>> {
        let (original, section) = (Document::in_tree(self.change.repo, fork, &file.path)?, split(key).1);
        let wording = |text: &str| match (Markdown::parse(text), section) {
            (page, Some(name)) => {
                page.sections_called(name).map(|found| found.body.replace(markdown::TICK, "")).collect()
            }
            (page, None) => page.unticked(),
        };
        let mut version = |name: &str, read: &dyn Fn(&str) -> String| {
            let content = reliance.reading(file, name, || text::sha256(read(&file.text)))?;
            let edit = original
                .as_ref()
                .map(|old| Edit::between(read(&old.text).as_bytes(), read(&file.text).as_bytes()));
            Some(Version {
                edit: edit.map_or_else(|| EditDigest::whole(&content), |edit| edit.digest),
                content,
            })
        };
        let is_markdown = Format::of(&file.path) == Format::Markdown;
        let mut versions =
            Vec::from_iter(section.is_none().then(|| version("sha256", &str::to_owned)).flatten());
        versions.extend(
            is_markdown
                .then(|| version(&format!("wording {}", section.unwrap_or_default()), &wording))
                .flatten(),
        );
        versions.dedup();
        Ok(versions)
    }

    /// The scope that `commits` show: as of the first that holds `approval`, filled in by later ones.
    fn scope_along(
        &self,
        commits: &[Oid],
        requirement: &Requirement<'_>,
        approval: &Document,
    ) -> Result<Option<Scope>> {
        let (change, holding) = (self.change, self.commits_holding(commits, approval)?);
        let Some(first) = holding.first().copied() else { return Ok(None) };
        let mut scope = self.work_along(&holding, requirement)?;
        let files = change.repo.snapshot(first)?;
        let names =
            |folder: &str| Ok(change.repo.names(&files, folder)?.iter().map(ToString::to_string).collect());
        for key in
            keys(
                requirement,
                |patterns| Ok([self.paths(patterns)?, find::paths(patterns, &names)?].concat()),
            )?
        {
            if let Some((commit, file)) = self.versions(&holding, split(&key).0)?.first() {
                let versions =
                    self.versions_of(&key, file, &change.fork_of(*commit)?, &mut Reliance::default())?;
                scope.specification.insert(key, versions);
            }
        }
        scope.code =
            (requirement.code == Code::AsFirstSeen).then(|| change.code_patch_at(first)).transpose()?;
        Ok(Some(scope))
    }

    /// The commit that a review names. A name such as `HEAD` moves with the code, so only ids count.
    fn reviewed_commit(&self, named: &str, reliance: &mut Reliance) -> Result<Option<Oid>> {
        let Change { repo, subject, .. } = self.change;
        let is_id = |id: &Oid| named.len() >= 4 && id.to_string().starts_with(&named.to_ascii_lowercase());
        let Some(commit) = repo.find_commit(named).filter(is_id) else { return Ok(None) };
        // One that was rebased away is here, but will not travel with the push.
        let travels = repo.merge_base(commit, &subject.tips)? == Some(commit);
        reliance.rests_on_clone |= !travels;
        Ok(Some(commit).filter(|_| travels || self.view != View::Commits || !subject.is_local()))
    }
}

/// A scope's keys for the files that `expand` finds: each a path, with `#Heading` if only that section counts.
fn keys(
    requirement: &Requirement<'_>,
    expand: impl Fn(&[String]) -> Result<Vec<String>>,
) -> Result<BTreeSet<String>> {
    let mut keys = BTreeSet::new();
    for written in &requirement.specification {
        let pattern = split(written).0;
        keys.extend(expand(&[pattern.to_owned()])?.into_iter().map(|path| path + &written[pattern.len()..]));
    }
    Ok(keys)
}

fn split(key: &str) -> (&str, Option<&str>) {
    key.find(".md#").map_or((key, None), |at| (&key[..at + 3], Some(&key[at + 4..])))
}
