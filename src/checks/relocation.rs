//! Turning whatever points into the working tree toward the private checkout.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

/// Folders of the user's, each with the private copy that stands for it.
#[derive(Default)]
pub(super) struct Relocation(Vec<(PathBuf, PathBuf)>);

impl Relocation {
    pub fn add(&mut self, original: &Path, copy: &Path) {
        self.0.push((original.to_owned(), copy.to_owned()));
        self.0.sort_by_key(|(original, _)| std::cmp::Reverse(original.as_os_str().len()));
    }

    /// What stands for `path`, if it is in one of the folders, under that name or through a link.
    pub fn path(&self, path: &Path) -> Option<PathBuf> {
        let moved = |path: &Path| {
            let (below, copy) =
                self.0.iter().find_map(|(original, copy)| Some((path.strip_prefix(original).ok()?, copy)))?;
            Some(copy.components().chain(below.components()).collect())
        };
        moved(path).or_else(|| moved(&path.canonicalize().ok().filter(|_| path.is_absolute())?))
    }

    /// A variable's value, which may be a list of paths, if it names any that has moved and is `wanted`.
    pub fn value(&self, value: &OsString, wanted: impl Fn(&Path, &Path) -> bool) -> Option<OsString> {
        let paths: Vec<PathBuf> = std::env::split_paths(value).collect();
        let moved = |path: &PathBuf| self.path(path).filter(|copy| wanted(path, copy));
        let relocated: Vec<PathBuf> =
            paths.iter().map(|path| moved(path).unwrap_or_else(|| path.clone())).collect();
        (relocated != paths).then(|| std::env::join_paths(relocated).ok())?
    }

    /// A file's text, if it names any of the folders.
    pub fn text(&self, text: &[u8]) -> Option<Vec<u8>> {
        let is_in_name = |byte: Option<&u8>| {
            byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(byte) || !byte.is_ascii())
        };
        let mut found = Vec::new();
        for (original, copy) in &self.0 {
            let original = original.as_os_str().as_encoded_bytes();
            let places = text.find_iter(original).map(|start| start..start + original.len());
            let whole =
                places.filter(|at| !is_in_name(text[..at.start].last()) && !is_in_name(text.get(at.end)));
            found.extend(whole.map(|at| (at, copy)));
        }
        found.sort_by_key(|(at, _)| at.start);
        let (mut relocated, mut done) = (Vec::new(), 0);
        for (at, copy) in found {
            if at.start >= done {
                relocated.extend([&text[done..at.start], copy.as_os_str().as_encoded_bytes()].concat());
                done = at.end;
            }
        }
        (done > 0).then(|| [&relocated, &text[done..]].concat())
    }
}

#[cfg(test)]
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
        assert_eq!(moved("./app /apple /srv/app /app-2"), None);
    }
}
