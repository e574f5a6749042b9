//! Comparing an ordinary index with a tree, which takes a fraction of the time that starting git does.

use std::fs::File;
use std::path::Path;

use super::index_file::{self, CachedTree, DEEPEST, IndexFile};
use super::snapshot::Overlay;
use super::tree_id::first_part;
use super::{Entry, Oid, Repo, Snapshot};

/// A file, a program, a link and a submodule. Git rewrites any other mode.
const MODES: [u32; 4] = [0o100_644, 0o100_755, 0o120_000, 0o160_000];

/// Where the index at `path` differs from `tree`. `None` in any doubt, so that git is asked.
pub(super) fn against(repo: &Repo, path: &Path, tree: Option<Oid>) -> Option<Overlay> {
    let bytes = index_file::map(&File::open(path).ok()?)?;
    let index = IndexFile::parse(&bytes, repo.id_length())?;
    let mut comparison = Comparison { repo, index: &index, found: Overlay::new() };
    comparison.folder(b"", &index.entries, tree, index.cached_tree().as_ref())?;
    Some(comparison.found)
}

struct Comparison<'a> {
    repo: &'a Repo,
    index: &'a IndexFile<'a>,
    found: Overlay,
}

impl Comparison<'_> {
    /// `staged` are the index's entries below `prefix`, and `tree` is what the commit has there.
    fn folder(
        &mut self,
        prefix: &[u8],
        mut staged: &[u32],
        tree: Option<Oid>,
        cached: Option<&CachedTree<'_>>,
    ) -> Option<()> {
        // Git relies on this id too, and commits it without looking at the entries.
        if tree
            .is_some_and(|id| cached.and_then(|cached| cached.known) == Some((staged.len(), id.as_bytes())))
        {
            return Some(());
        }
        let mut committed = self.repo.entries(tree).ok()?;
        let repeats_a_name =
            tree.is_some_and(|id| !self.repo.tree(id).is_ok_and(|tree| tree.len() == committed.len()));
        if repeats_a_name || memchr::memchr_iter(b'/', prefix).count() > DEEPEST {
            return None;
        }
        let mut previous: &[u8] = b"";
        while let Some(file) = staged.first().map(|start| self.index.entry(*start)) {
            let name = Some(first_part(file.name.strip_prefix(prefix)?)).filter(|name| *name > previous)?;
            let (path, old) = (&file.name[..prefix.len() + name.len()], committed.remove(name));
            previous = name;
            if let Some(subfolder) = name.strip_suffix(b"/") {
                let after =
                    staged[1..].partition_point(|start| self.index.entry(*start).name.starts_with(path));
                let cached = cached.and_then(|cached| cached.subfolder(subfolder));
                self.folder(path, staged.split_off(..=after)?, old.map(|old| old.id), cached)?;
            } else {
                let mode = Some(file.mode()).filter(|mode| MODES.contains(mode))?;
                let new =
                    Some(Entry { id: Oid::from_bytes(file.id()).ok().filter(|id| !id.is_zero())?, mode });
                if new != old {
                    self.found.insert(path.into(), new);
                }
                staged = &staged[1..];
            }
        }
        committed.into_iter().try_for_each(|(name, old)| self.deleted(&[prefix, &name].concat(), old))
    }

    fn deleted(&mut self, path: &[u8], old: Entry) -> Option<()> {
        if path.ends_with(b"/") {
            let files = self.repo.files(&Snapshot::of_tree(old.id), "").ok()?;
            self.found.extend(files.into_iter().map(|(below, _)| ([path, &below].concat().into(), None)));
        } else {
            self.found.insert(path.into(), None);
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::Stdio;

    use super::*;

    fn scratch(format: &str) -> (tempfile::TempDir, Repo) {
        let folder = tempfile::tempdir().unwrap();
        let mut init = crate::git::program::git();
        init.env_remove("GIT_DIR").args(["init", "-q", "--object-format", format]).arg(folder.path());
        assert!(init.status().unwrap().success());
        crate::git::configure_libgit2();
        let repo = Repo { any_owner: true, ..Repo::of(git2::Repository::open(folder.path()).unwrap()) };
        (folder, repo)
    }

    fn stage_at_random(repo: &Repo, rng: &mut fastrand::Rng) {
        let (mut lines, objects) = (String::new(), repo.inner.odb().unwrap());
        for _ in 0..rng.usize(..7) {
            let parts = (0..rng.usize(1..4)).map(|_| ["a", "a-b", "a0", "é"][rng.usize(..4)]);
            let path = Vec::from_iter(parts).join("/");
            let mode = MODES.get(rng.usize(..6)).unwrap_or(&0);
            let id = objects.write(git2::ObjectType::Blob, &[rng.u8(..2)]).unwrap();
            lines += &format!("{mode:o} {id}\t{path}\n");
        }
        let mut git =
            repo.git().args(["update-index", "--index-info"]).stdin(Stdio::piped()).spawn().unwrap();
        git.stdin.take().unwrap().write_all(lines.as_bytes()).unwrap();
        assert!(git.wait().unwrap().success());
    }

    #[test]
    fn git_lists_the_same_and_damage_never_panics() {
        let mut rng = fastrand::Rng::with_seed(7);
        for format in ["sha1", "sha256"] {
            let (folder, repo) = scratch(format);
            let (index, damaged) = (repo.git_dir().join("index"), folder.path().join("damaged"));
            let mut trees = vec![None];
            repo.run(["read-tree", "--empty"]).unwrap();
            for round in 0..60 {
                stage_at_random(&repo, &mut rng);
                if rng.u8(..3) == 0 {
                    trees.push(Some(repo.parse_id(repo.run(["write-tree"]).unwrap().trim_ascii()).unwrap()));
                }
                let tree = if rng.bool() { trees[trees.len() - 1] } else { trees[rng.usize(..trees.len())] };
                assert_eq!(
                    against(&repo, &index, tree),
                    Some(repo.staged_by_git(tree).unwrap()),
                    "{format} {round}"
                );

                let mut bytes = std::fs::read(&index).unwrap();
                std::fs::write(&damaged, &bytes[..bytes.len() - 1]).unwrap();
                assert_eq!(against(&repo, &damaged, tree), None);
                let place = rng.usize(..bytes.len());
                bytes[place] = rng.u8(..);
                std::fs::write(&damaged, bytes).unwrap();
                against(&repo, &damaged, tree);
            }
        }
    }

    #[test]
    fn an_unusual_index_is_left_to_git() {
        for unusual in [
            &["update-index", "--index-version=4"][..],
            &["update-index", "--split-index"],
            &["add", "-N", "new"],
        ] {
            let (folder, repo) = scratch("sha1");
            std::fs::write(folder.path().join("new"), "").unwrap();
            stage_at_random(&repo, &mut fastrand::Rng::with_seed(1));
            repo.run(["-C", folder.path().to_str().unwrap()].iter().chain(unusual)).unwrap();
            assert_eq!(against(&repo, &repo.git_dir().join("index"), None), None, "{unusual:?}");
        }
    }
}
