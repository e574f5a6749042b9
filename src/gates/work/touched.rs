//! The work folders that a change touches, and where each of them came from.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::time::UNIX_EPOCH;

use anyhow::Result;

use super::{Folder, Touch};
use crate::approval::View;
use crate::approval::seal::Seal;
use crate::change::{Change, cached_list};
use crate::document::{Format, find};
use crate::gates::Context;
use crate::git::{Commit, Delta, Snapshot};
use crate::policy::{Mode, Piece, WorkKind};

/// The folders of one change in one view, as seals and the disk may show other folders than the commits do.
#[derive(Default)]
pub struct KnownFolders {
    touched: OnceCell<Vec<Folder>>,
    implemented: OnceCell<Vec<Folder>>,
}

impl<'a> Context<'a> {
    /// The work folders whose documents the change touches.
    /// Where git ignores them, that is the sealed one, or else the one last written to.
    pub fn folders(&self) -> Result<&'a [Folder]> {
        cached_list(&self.known_folders.touched, || {
            let (kinds, mut found) = (&self.change.policy.settings.work, Vec::new());
            for (name, kind) in kinds {
                found.extend(self.tracked_folders(name, kind)?);
                found.extend(self.sealed_folders(name, kind)?);
            }
            if found.is_empty() {
                for (name, kind) in kinds {
                    found.extend(self.with_written_companion(name, kind)?);
                    found.extend(self.last_written(name, kind)?);
                }
            }
            found.sort_by(|a, b| (&a.kind, &a.path).cmp(&(&b.kind, &b.path)));
            found.dedup_by(|a, b| (&a.kind, &a.path) == (&b.kind, &b.path));
            Ok(found)
        })
    }

    /// Keeps the choice of the folders that the change implements, which every rule asks for.
    pub fn implemented(&self, choose: impl FnOnce() -> Result<Vec<Folder>>) -> Result<&'a [Folder]> {
        cached_list(&self.known_folders.implemented, choose)
    }

    /// The open work folders that a shipped commit touched, and that are still there.
    pub fn folders_of(&self, commit: &Commit) -> Result<Vec<Folder>> {
        let Change { repo, policy, .. } = self.change;
        let deltas =
            repo.diff(&repo.snapshot(commit.parents.first().copied())?, &repo.snapshot(commit.id)?)?;
        let mut found = Vec::new();
        for (name, kind) in &policy.settings.work {
            let paths = Vec::from_iter(deltas.iter().map(|delta| delta.path.to_string()));
            let pieces = paths.iter().filter_map(|path| kind.holding(path)).map(|piece| (piece.path, piece));
            for piece in BTreeMap::from_iter(pieces).into_values() {
                if !piece.is_archived && self.holds(self.change.files(), piece.path)? {
                    found.push(self.folder(name, kind, piece, Touch::Edited(piece.path.to_owned()))?);
                }
            }
        }
        Ok(found)
    }

    fn tracked_folders(&self, name: &str, kind: &WorkKind) -> Result<Vec<Folder>> {
        let mut pieces: BTreeMap<&str, (Piece<'_>, Vec<&Delta>)> = BTreeMap::new();
        // Where each removed page was, by its content, and each folder that lost a file, by its id.
        let (mut removed_pages, mut removed_ids) = (HashMap::new(), HashMap::new());
        for delta in self.change.deltas()? {
            let Ok(path) = str::from_utf8(&delta.path) else { continue };
            // A placeholder only keeps a folder for later.
            if path.ends_with("/.gitkeep") {
                continue;
            }
            let Some(piece) = kind.holding(path).filter(|_| !self.change.is_code(delta)) else { continue };
            pieces.entry(piece.path).or_insert((piece, Vec::new())).1.push(delta);
            if let (Some(old), None) = (delta.old, delta.new) {
                removed_ids.insert(piece.id, piece.path);
                removed_pages.extend((Format::of(path) == Format::Markdown).then_some((old.id, piece.path)));
            }
        }
        let mut found = Vec::new();
        for (piece, deltas) in pieces.values() {
            let is_page = |delta: &&&Delta| delta.path.ends_with(b".md");
            let sources =
                Vec::from_iter(deltas.iter().filter(is_page).map(|delta| removed_pages.get(&delta.new?.id)));
            let touch = if self.holds(&self.change.fork_files, piece.path)? {
                let is_left = deltas.iter().any(|delta| delta.new.is_some());
                if !(is_left || self.holds(self.change.files(), piece.path)?) {
                    continue;
                }
                (if piece.is_archived { Touch::InArchive } else { Touch::Edited })(piece.path.to_owned())
            } else {
                match removed_ids.get(piece.id).or(sources.iter().copied().flatten().next()) {
                    Some(origin) if sources.iter().all(Option::is_some) => Touch::Moved((*origin).to_owned()),
                    Some(origin) => Touch::Edited((*origin).to_owned()),
                    None => Touch::New,
                }
            };
            found.push(self.folder(name, kind, *piece, touch)?);
        }
        Ok(found)
    }

    /// The pieces of work whose id is in the name of a companion that the change writes.
    fn with_written_companion(&self, name: &str, kind: &WorkKind) -> Result<Vec<Folder>> {
        let (written, mut found) = (self.written_companions(kind)?, Vec::new());
        for pattern in kind.patterns().iter().filter(|_| !written.is_empty()) {
            for piece in self.evidence.matches(pattern)?.iter().filter_map(|path| kind.holding(path)) {
                if written.iter().any(|path| has_id(path, piece.id)) && self.change.inherits(piece.path)? {
                    found.push(self.folder(name, kind, piece, Touch::Edited(piece.path.to_owned()))?);
                }
            }
        }
        Ok(found)
    }

    fn written_companions(&self, kind: &WorkKind) -> Result<Vec<String>> {
        let written = self.change.deltas()?.iter().filter(|delta| delta.new.is_some());
        let paths = written.filter_map(|delta| str::from_utf8(&delta.path).ok());
        Ok(paths.filter(|path| kind.is_companion(path)).map(str::to_owned).collect())
    }

    fn sealed_folders(&self, name: &str, kind: &WorkKind) -> Result<Vec<Folder>> {
        let seal = if self.evidence.view == View::Disk { None } else { self.evidence.current_seal()? };
        let paths = seal.into_iter().flat_map(|seal| seal.documents.keys());
        paths.filter_map(|path| self.ignored_folder(name, kind, path).transpose()).collect()
    }

    /// The folder with the newest ignored file, unless the folder has shipped since that was written.
    fn last_written(&self, name: &str, kind: &WorkKind) -> Result<Option<Folder>> {
        let (Some(top), repo) = (self.evidence.workdir(), self.change.repo) else { return Ok(None) };
        let mut patterns = Vec::new();
        for pattern in kind.patterns() {
            patterns.extend(repo.is_ignored(&pattern.replace(['*', '?'], "0"))?.then_some(pattern));
        }
        let written = |path: &String| top.join(path).metadata().ok().filter(|f| f.is_file())?.modified().ok();
        let paths = self.evidence.paths(&patterns)?.into_iter().filter(|path| kind.holding(path).is_some());
        let Some(path) = paths.max_by_key(written) else { return Ok(None) };
        let Some(copy) = self.evidence.ignored_copy(&path)? else { return Ok(None) };
        let id_of = |path: &str| kind.holding(path).map(|piece| piece.id.to_owned());
        let is_in = |seal: Seal| match seal.document(&path) {
            Some(shipped) => shipped.text == copy.text,
            None => {
                seal.documents.keys().any(|sealed| id_of(sealed) == id_of(&path))
                    && written(&path) <= UNIX_EPOCH.checked_add(seal.sealed_at.as_duration().unsigned_abs())
            }
        };
        let has_shipped = self.change.policy.settings.mode != Mode::Trunk
            && Seal::latest(repo, &self.change.fork_files)?.is_some_and(is_in);
        if has_shipped { Ok(None) } else { self.ignored_folder(name, kind, &path) }
    }

    fn ignored_folder(&self, name: &str, kind: &WorkKind, path: &str) -> Result<Option<Folder>> {
        let Some(piece) = kind.holding(path) else { return Ok(None) };
        let touch =
            self.evidence.shipped_version(path)?.map_or(Touch::New, |_| Touch::Edited(piece.path.to_owned()));
        self.folder(name, kind, piece, touch).map(Some)
    }

    fn folder(&self, name: &str, kind: &WorkKind, piece: Piece<'_>, touch: Touch) -> Result<Folder> {
        let companions = if kind.companions.is_empty() { Vec::new() } else { self.companions(kind, piece)? };
        let (id, path) = (piece.id.to_owned(), piece.path.to_owned());
        Ok(Folder { kind: name.to_owned(), id, path, touch, companions })
    }

    fn companions(&self, kind: &WorkKind, piece: Piece<'_>) -> Result<Vec<String>> {
        let mut named = Vec::new();
        if let Some(page) = self.evidence.get(piece.path)? {
            for pattern in &kind.companions {
                let (folder, _) = pattern.rsplit_once('/').unwrap_or_default();
                // A link may be relative, so only the folder's own name is looked for.
                let lead = format!("{}/", folder.rsplit('/').next().unwrap_or_default());
                for (at, _) in page.text.match_indices(&lead) {
                    let mut name = page.text[at + lead.len()..]
                        .split(|c: char| c.is_whitespace() || "`'\"()[]<>,;#*/".contains(c));
                    let path = find::join(folder, name.next().unwrap_or_default().trim_end_matches('.'));
                    if kind.is_companion(&path)
                        && !named.contains(&path)
                        && self.evidence.get(&path)?.is_some()
                    {
                        named.push(path);
                    }
                }
            }
        }
        let written = self.written_companions(kind)?;
        if named.is_empty() {
            named.extend(written.iter().filter(|path| has_id(path, piece.id)).cloned());
        }
        for pattern in if named.is_empty() { &kind.companions[..] } else { &[] } {
            named.extend(self.evidence.matches(pattern)?.into_iter().filter(|path| has_id(path, piece.id)));
        }
        Ok(if named.is_empty() { written } else { named })
    }

    fn holds(&self, files: &Snapshot, path: &str) -> Result<bool> {
        Ok(self.change.repo.entry(files, path)?.is_some() || self.change.repo.has_folder(files, path)?)
    }
}

/// Whether the file's name is `id`, with no more than a date before it and a word after it.
fn has_id(path: &str, id: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let mut places = name.match_indices(id).map(|(at, _)| (&name[..at], &name[at + id.len()..]));
    places.any(|(before, after)| {
        !before.contains(char::is_alphabetic)
            && after.starts_with(['-', '.'])
            && after.matches('-').count() <= 1
    })
}
