//! From what a person names to a [`Selection`].

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use bstr::{BString, ByteSlice};

use super::{Faults, Oid, Repo, Selection, program};

impl Repo {
    /// Every ref, each worktree's HEAD and each stash entry, with all that they reach; and the refs' names.
    pub fn select_everything(&self, faults: &mut Faults) -> Result<(Selection, Vec<(Oid, BString)>)> {
        let mut command = self.git();
        command.env("LC_ALL", "C").args(["for-each-ref", "--format=%(objectname) %(refname)"]);
        let output = command.output().context(program::NOT_RUNNABLE)?;
        // Git only warns of a ref that it cannot read.
        if !output.status.success() || output.stderr.contains_str("broken") {
            faults.add(anyhow!(
                "cannot read every ref ({}); run `git fsck`, then repair or delete it",
                output.stderr.trim_ascii().as_bstr()
            ));
        }
        let listed = output.stdout.lines().filter_map(|line| line.split_once_str(" "));
        let refs =
            listed.map(|(id, name)| Ok((self.parse_id(id)?, name.into()))).collect::<Result<Vec<_>>>()?;
        let mut tips: Vec<Oid> = refs.iter().map(|(id, _)| *id).collect();
        let linked = crate::files::names(&self.common_dir().join("worktrees"))?;
        let linked = linked.iter().map(|name| self.common_dir().join("worktrees").join(name));
        for git_dir in linked.chain([self.common_dir().to_owned()]) {
            tips.extend(faults.note(self.head_in(&git_dir)).flatten());
        }
        tips.extend(faults.note(self.stash_entries()).into_iter().flatten());
        Ok((Selection::Reachable(tips), refs))
    }

    /// The HEAD of the worktree whose git folder this is, unless its branch has no commit yet.
    fn head_in(&self, git_dir: &Path) -> Result<Option<Oid>> {
        if git_dir == self.git_dir() {
            return self.head();
        }
        let head = git2::Repository::open_bare(git_dir).and_then(|worktree| {
            let head = worktree.find_reference("HEAD")?;
            match head.resolve() {
                Err(error) if error.code() == git2::ErrorCode::NotFound => Ok(None),
                resolved => Ok(resolved?.target()),
            }
        });
        head.map_err(|error| {
            anyhow!(
                "cannot read {} ({}); repair it, or remove that worktree and run `git worktree prune`",
                git_dir.join("HEAD").display(),
                error.message()
            )
        })
    }

    fn stash_entries(&self) -> Result<Vec<Oid>> {
        Ok(match self.reference("refs/stash")? {
            Some(_) => self.inner.reflog("refs/stash")?.iter().map(|entry| entry.id_new()).collect(),
            None => Vec::new(),
        })
    }

    /// Revisions and ranges as `git log` takes them: `A`, `^A`, `A..B`, `A...B`, `A^!`.
    pub fn select(&self, revisions: &[String]) -> Result<Selection> {
        let (tips, hidden) = self.tips_and_hidden(revisions)?;
        self.between(&tips, &hidden)
    }

    /// As [`Repo::select`]. A range with a gap is left to the reading, which names the gap and goes on.
    pub fn select_despite_gaps(&self, revisions: &[String]) -> Result<Selection> {
        let (tips, hidden) = self.tips_and_hidden(revisions)?;
        Ok(self.between(&tips, &hidden).unwrap_or(Selection::Broken { tips, hidden }))
    }

    fn tips_and_hidden(&self, revisions: &[String]) -> Result<(Vec<Oid>, Vec<Oid>)> {
        let (mut tips, mut hidden) = (Vec::new(), Vec::new());
        for revision in revisions {
            let listed = (!revision.starts_with('-')).then(|| self.run(["rev-parse", revision, "--"]).ok());
            let Some(listed) = listed.flatten() else {
                tips.push(self.resolve(revision)?);
                continue;
            };
            for line in listed.lines().filter(|line| line != b"--") {
                match line.strip_prefix(b"^") {
                    Some(id) => hidden.push(self.parse_id(id)?),
                    None => tips.push(self.parse_id(line)?),
                }
            }
        }
        if tips.is_empty() {
            bail!("the revisions only exclude commits; name one to scan too, such as HEAD");
        }
        Ok((tips, hidden))
    }

    fn between(&self, tips: &[Oid], hidden: &[Oid]) -> Result<Selection> {
        if hidden.is_empty() {
            return Ok(Selection::Reachable(tips.to_vec()));
        }
        let (mut commits, mut others): (Vec<Oid>, Vec<Oid>) = Default::default();
        for &tip in tips {
            let commit = self.peel(tip)?.1;
            commits.extend(commit);
            others.extend((commit != Some(tip)).then_some(tip));
        }
        Ok(Selection::Listed([self.range(&commits, hidden)?, others].concat()))
    }
}
