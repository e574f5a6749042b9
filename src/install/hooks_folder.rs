//! Shims in `.git/hooks`, and the hooks that made way for them.
//!
//! Those move to a folder beside it, under their own names and among links to their old neighbours.
//! So `$0`, `dirname "$0"/lib.sh` and relative links mean what they did.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::wrappers::{self, same_job};
use super::{Hook, Notes, disk, shim};
use crate::{files, text};

/// Among the displaced hooks: copies of those that a wrapper calls, in case its tool renames a shim over one again.
const SPARES: &str = ".xp-hooks-spares";

pub struct HooksFolder {
    pub hooks: PathBuf,
    pub displaced: PathBuf,
    retired: PathBuf,
}

impl HooksFolder {
    pub fn of(common_dir: &Path) -> Self {
        Self {
            hooks: common_dir.join("hooks"),
            displaced: common_dir.join("hooks-before-xp-hooks"),
            retired: common_dir.join("hooks-retired-by-xp-hooks"),
        }
    }

    /// Sets aside the hooks that are in the way, then writes the shims.
    pub fn install(&self, hooks: &[Hook], binary: &str, notes: &mut Notes) -> Result<()> {
        disk::sweep(&self.hooks)?;
        for &hook in hooks {
            self.settle(hook, notes)?;
            for name in companions(hook).iter().filter(|name| disk::exists(&self.hooks.join(name))) {
                if !shim::is_shim(&self.hooks.join(name))? {
                    disk::duplicate(&self.hooks.join(name), &self.displaced.join(name))?;
                }
            }
        }
        self.mirror()?;
        for &hook in hooks {
            let path = self.hooks.join(hook.name());
            self.retire_if_edited(&path, notes)?;
            disk::write_script(&path, &shim::render(hook, binary, None))?;
            // pre-commit would overwrite this file with the shim when it next installs itself.
            files::remove(&self.hooks.join(legacy(hook)))?;
            if disk::is_executable(&self.displaced.join(hook.name())) {
                notes.push(format!("The earlier {} hook keeps running.", hook.name()));
            }
        }
        Ok(())
    }

    /// Takes the shims out and puts back what they replaced.
    pub fn restore(&self, notes: &mut Notes) -> Result<()> {
        if self.hooks.is_symlink() {
            return Ok(());
        }
        for hook in Hook::ALL {
            self.settle(hook, notes)?;
            self.retire_if_edited(&self.hooks.join(hook.name()), notes)?;
            for name in companions(hook).iter().rev() {
                let (path, earlier) = (self.hooks.join(name), self.displaced.join(name));
                match (disk::exists(&earlier) && !self.is_mirror(name), shim::is_shim(&path)?) {
                    (true, is_shim) if is_shim || !disk::exists(&path) => disk::duplicate(&earlier, &path)?,
                    (false, true) => files::remove(&path)?,
                    _ => {}
                }
            }
        }
        // What remains are links to neighbours, and files that hooks wrote beside themselves.
        for name in disk::names(&self.displaced)? {
            let (from, to) = (self.displaced.join(&name), self.hooks.join(&name));
            if from.is_symlink() || name == SPARES || disk::is_temporary(&name) {
                continue;
            } else if !disk::exists(&to) {
                fs::rename(&from, &to).with_context(|| format!("cannot move {}", from.display()))?;
            } else if from.is_dir() {
                self.retire_folder(&from, notes)?;
            } else if !to.is_file() || !same_job(&from, &to)? {
                self.retire(&from, notes)?;
            }
        }
        files::remove(&self.displaced)?;
        disk::sweep(&self.hooks)
    }

    /// Where another tool has renamed a shim and put its own hook in its place, leaves what it would have made of
    /// the earlier hook.
    fn settle(&self, hook: Hook, notes: &mut Notes) -> Result<()> {
        let (path, earlier) = (self.hooks.join(hook.name()), self.displaced.join(hook.name()));
        if self.is_mirror(hook.name()) {
            files::remove(&earlier)?;
        }
        let taken = disk::exists(&path) && !shim::is_shim(&path)?;
        let mut superseded = taken && disk::exists(&earlier) && !same_job(&earlier, &path)?;
        let is_called = wrappers::needs_what_it_renamed(if taken { &path } else { &earlier })?;
        for name in wrappers::renamed_shims(&self.hooks, hook.name())? {
            let renamed = self.hooks.join(&name);
            self.retire_if_edited(&renamed, notes)?;
            if std::mem::take(&mut superseded) {
                disk::duplicate(&earlier, &self.displaced.join(SPARES).join(&name))?;
                disk::duplicate(&earlier, &renamed)?;
                files::remove(&earlier)?;
            } else if let Some(kept) = self.kept_as(&name) {
                disk::duplicate(&kept, &renamed)?;
            } else if is_called {
                disk::write_script(&renamed, wrappers::PLACEHOLDER)?;
            } else {
                files::remove(&renamed)?;
            }
        }
        if superseded {
            self.retire(&earlier, notes)?;
            files::remove(&earlier)?;
        }
        Ok(())
    }

    /// The hook that had this name before a shim was renamed over it.
    fn kept_as(&self, name: &str) -> Option<PathBuf> {
        let is_displaced = !self.is_mirror(name.split('/').next().unwrap_or(name));
        let places = is_displaced.then(|| self.displaced.join(name)).into_iter();
        places.chain([self.displaced.join(SPARES).join(name)]).find(|path| disk::exists(path))
    }

    /// Links the hooks folder's other files into the folder of earlier hooks, if there is one.
    pub fn mirror(&self) -> Result<()> {
        if !self.displaced.is_dir() {
            return Ok(());
        }
        let moved = |name: &str| Hook::named(name.strip_suffix(".legacy").unwrap_or(name)).is_some();
        for name in disk::names(&self.hooks)? {
            let at = self.displaced.join(&name);
            if moved(&name) || name.ends_with(".sample") || disk::is_temporary(&name) || disk::exists(&at) {
                continue;
            }
            // A link to a hook that moved, as in `post-merge -> pre-commit`, must follow it.
            let alias = fs::read_link(self.hooks.join(&name)).ok();
            let alias =
                alias.filter(|target| target.file_name().is_some_and(|to| moved(&to.to_string_lossy())));
            let linked = disk::link(&alias.unwrap_or_else(|| mirrored(&name)), &at);
            if cfg!(unix) && !disk::exists(&at) {
                linked.with_context(|| format!("cannot link {}", at.display()))?;
            }
        }
        Ok(())
    }

    fn is_mirror(&self, name: &str) -> bool {
        fs::read_link(self.displaced.join(name)).is_ok_and(|target| target == mirrored(name))
    }

    /// Removes a folder of our scripts.
    pub fn clear_out(&self, folder: &Path, notes: &mut Notes) -> Result<()> {
        disk::sweep(folder)?;
        disk::names(folder)?.iter().try_for_each(|name| self.retire_if_theirs(&folder.join(name), notes))?;
        files::remove(folder)
    }

    /// People and tools such as git-lfs write hooks wherever git looks for them.
    pub fn retire_if_theirs(&self, path: &Path, notes: &mut Notes) -> Result<()> {
        if path.is_file() && !shim::is_shim(path)? {
            self.retire(path, notes)
        } else {
            self.retire_if_edited(path, notes)
        }
    }

    /// Lines that someone added to a shim are theirs.
    fn retire_if_edited(&self, path: &Path, notes: &mut Notes) -> Result<()> {
        let edited = shim::read(path)?.is_some_and(|text| shim::is_edited(&text));
        if edited { self.retire(path, notes) } else { Ok(()) }
    }

    /// Keeps a copy of someone's script that is about to be replaced.
    fn retire(&self, path: &Path, notes: &mut Notes) -> Result<()> {
        let Some(bytes) = files::read(path)? else { return Ok(()) };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let copy = self.retired.join(format!("{name}-{}", &text::sha256(&bytes)[..8]));
        files::write_executable(&copy, bytes)?;
        notes.push(format!("A {name} script that no longer runs is kept as {}.", copy.display()));
        Ok(())
    }

    /// Keeps a folder that a hook made beside itself, whose name is taken in the hooks folder.
    fn retire_folder(&self, folder: &Path, notes: &mut Notes) -> Result<()> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let mut places = (1..).map(|number| self.retired.join(format!("{name}-{number}")));
        let place = places.find(|place| !disk::exists(place)).expect("some number is free");
        let moved = fs::create_dir_all(&self.retired).and_then(|()| fs::rename(folder, &place));
        moved.with_context(|| format!("cannot move {}", folder.display()))?;
        notes.push(format!("An earlier hook's folder {name} is kept as {}.", place.display()));
        Ok(())
    }

    /// The earlier hook that a shim must run when another tool has renamed the shim and calls it.
    /// That tool's own older script is left out, or it would run twice.
    pub fn earlier_of_renamed(&self, hook: Hook, name: &str) -> Result<Option<PathBuf>> {
        let earlier = self.displaced.join(hook.name());
        let current = self.hooks.join(hook.name());
        // Once a shim has the name again, the earlier hook is the wrapper itself.
        let is_wrapper = same_job(&earlier, &current)? || shim::is_shim(&current)?;
        Ok(if is_wrapper { self.kept_as(name) } else { Some(earlier) })
    }
}

fn mirrored(name: &str) -> PathBuf {
    Path::new("../hooks").join(name)
}

/// Where pre-commit and prek keep, and look for, the hook that was there before them.
fn legacy(hook: Hook) -> String {
    format!("{}.legacy", hook.name())
}

fn companions(hook: Hook) -> [String; 2] {
    [hook.name().to_owned(), legacy(hook)]
}
