//! Turning whatever points into the working tree toward the private checkout.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;

/// Folders of the user's, each with the private copy that stands for it.
#[derive(Default)]
pub(super) struct Relocation(Vec<(PathBuf, PathBuf)>);

impl Relocation {
    pub fn add(&mut self, original: &Path, copy: &Path) {
        self.0.push((original.to_owned(), copy.to_owned()));
        self.0.sort_by_key(|(original, _)| std::cmp::Reverse(original.as_os_str().len()));
    }

    /// What stands for `path`, if it leads into one of the folders: directly, through a link or through `..`.
    pub fn path(&self, path: &Path) -> Option<PathBuf> {
        let (mut reached, mut rest) = (PathBuf::new(), path.is_absolute().then(|| path.components())?);
        loop {
            let whole = reached.join(rest.as_path());
            if !whole.components().any(|part| part == Component::ParentDir)
                && let Some((below, copy)) = self
                    .0
                    .iter()
                    .find_map(|(original, copy)| Some((whole.strip_prefix(original).ok()?, copy)))
            {
                return Some(copy.components().chain(below.components()).collect());
            }
            reached = reached.join(rest.next()?).canonicalize().ok()?;
        }
    }

    /// A variable's value, which may be a list of paths, if it names any that has moved and is `wanted`.
    pub fn value(
        &self,
        value: &OsString,
        wanted: impl Fn(&Path, &Path) -> Result<bool>,
    ) -> Result<Option<OsString>> {
        let paths: Vec<PathBuf> = std::env::split_paths(value).collect();
        let mut relocated = Vec::new();
        for path in &paths {
            relocated.push(match self.path(path) {
                Some(copy) if wanted(path, &copy)? => copy,
                _ => path.clone(),
            });
        }
        // Left as it is, the variable would lead a check to files that are not being judged.
        let joined = (relocated != paths).then(|| std::env::join_paths(relocated)).transpose();
        joined.context("the cache's path cannot go in a list of paths; set XDG_CACHE_HOME")
    }

    /// A file's text, if it holds any absolute path that has moved.
    pub fn text(&self, text: &[u8]) -> Option<Vec<u8>> {
        let (mut relocated, mut done, mut at) = (Vec::new(), 0, 0);
        while at < text.len() {
            let Some(length) = self.length_of_path(text, at) else {
                at += 1;
                continue;
            };
            if let Some(moved) = self.path(&text[at..at + length].to_path_lossy()) {
                relocated.extend([&text[done..at], moved.as_os_str().as_encoded_bytes()].concat());
                done = at + length;
            }
            at += length;
        }
        (done > 0).then(|| [&relocated, &text[done..]].concat())
    }

    /// Of the absolute path that starts at `at`, if one does. A space ends it, except within a known folder's name.
    fn length_of_path(&self, text: &[u8], at: usize) -> Option<usize> {
        let is_in_name =
            |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte) || !byte.is_ascii();
        let (before, rest) = text.split_at(at);
        let is_root =
            matches!(rest, [b'/', next, ..] if *next != b'/') || matches!(rest, [_, b':', b'\\', ..]);
        if !is_root || before.last().is_some_and(is_in_name) {
            return None;
        }
        let originals = self.0.iter().map(|(original, _)| original.as_os_str().as_encoded_bytes());
        let known =
            originals.filter(|original| rest.starts_with(original)).map(<[u8]>::len).max().unwrap_or(1);
        let end = rest[known..].find_byteset(b" \t\r\n\"'`:;,)}").map_or(rest.len(), |more| known + more);
        Some(rest[..end].iter().rposition(|byte| *byte != b'/')? + 1)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_move_and_the_nearest_folder_wins() {
        let mut relocation = Relocation::default();
        relocation.add("/app".as_ref(), "/app/cache/checkout".as_ref());
        relocation.add("/app/env".as_ref(), "/copy".as_ref());
        let moved = |text: &str| relocation.text(text.as_bytes()).map(|text| text.as_bstr().to_string());
        assert_eq!(
            moved("#!/app/env/bin/python\n'file:///app'").unwrap(),
            "#!/copy/bin/python\n'file:///app/cache/checkout'"
        );
        assert_eq!(moved("./app /apple /srv/app /app-2 // / "), None);
    }

    #[test]
    fn a_folder_is_known_under_any_spelling() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        std::fs::create_dir(top.join("my work")).unwrap();
        std::os::unix::fs::symlink("my work", top.join("alias")).unwrap();
        let mut relocation = Relocation::default();
        relocation.add(&top.join("my work"), "/copy".as_ref());
        let moved = |path: &str| relocation.text(format!("'{}/{path}'", top.display()).as_bytes());
        for spelling in ["my work/src/", "alias/src/", "my work/../alias/src/"] {
            assert_eq!(moved(spelling).unwrap().as_bstr(), "'/copy/src/'");
        }
        assert_eq!(moved("my work/../other"), None);
    }
}
