//! Which files an agent may not touch.

use std::path::{Component, Path, PathBuf};

use super::Denial;
use crate::git::settings::SETUP_FOLDER;
use crate::install::agent::Agent;
use crate::install::relay::Relay;
use crate::{install, policy, workflows};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Alteration {
    Write,
    /// Changes what is below it, as `chmod -R` does. Harmless on a whole checkout.
    Spread,
    /// Takes away all that is below it.
    Remove,
}

const IN_CHECKOUT: [(&str, Denial); 6] = [
    (policy::FILE, Denial::Policy),
    (policy::GITLEAKS_FILE, Denial::Policy),
    (".github/workflows/xp-hooks.yml", Denial::Policy),
    (".gitlab/xp-hooks.yml", Denial::Policy),
    (".xp-hooks", Denial::Records),
    (".gitleaksignore", Denial::Records),
];
const IN_GIT_FOLDER: [(&str, Denial); 9] = [
    ("hooks", Denial::Hooks),
    ("hooks-before-xp-hooks", Denial::Hooks),
    ("xp-hooks", Denial::Hooks),
    (SETUP_FOLDER, Denial::Hooks),
    ("xp-hooks-setup-worktree", Denial::Hooks),
    ("config", Denial::RedirectsHooks),
    ("config.worktree", Denial::RedirectsHooks),
    ("refs/remotes", Denial::MovesBase),
    ("packed-refs", Denial::MovesBase),
];
const IN_HOME: [(&str, Denial); 2] =
    [(".gitconfig", Denial::RedirectsHooks), (".config/git/config", Denial::RedirectsHooks)];

/// A checkout, found without opening the repository.
#[derive(Clone)]
pub struct Checkout {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
}

impl Checkout {
    pub fn around(path: &Path) -> Option<Self> {
        path.ancestors().find(|folder| folder.join(".git").exists()).map(Self::at)
    }

    pub fn at(root: &Path) -> Self {
        let pointer =
            |file: PathBuf| Some(small_file(&file)?.trim().trim_start_matches("gitdir: ").to_owned());
        let git_dir = real(&root.join(pointer(root.join(".git")).as_deref().unwrap_or(".git")));
        let common_dir =
            pointer(git_dir.join("commondir")).map_or(git_dir.clone(), |to| real(&git_dir.join(to)));
        Self { root: root.to_owned(), git_dir, common_dir }
    }

    /// A path of this checkout, as git spells it.
    pub fn name_of(&self, path: &Path) -> Result<String, std::path::StripPrefixError> {
        Ok(path.strip_prefix(&self.root)?.to_string_lossy().replace('\\', "/"))
    }

    pub fn is_installed(&self) -> bool {
        self.common_dir.join(SETUP_FOLDER).exists()
    }

    pub fn uses_xp_hooks(&self) -> bool {
        self.is_installed() || self.root.join(policy::FILE).exists()
    }

    fn protected(&self) -> Vec<(PathBuf, Denial)> {
        let mut all: Vec<_> = below(&self.root, &IN_CHECKOUT).collect();
        let settings = Agent::ALL.iter().flat_map(|agent| agent.dialect().settings_files());
        all.extend(settings.map(|file| (self.root.join(file), Denial::GuardSettings)));
        all.extend(below(&self.common_dir, &IN_GIT_FOLDER));
        if self.git_dir != self.common_dir {
            all.extend(below(&self.git_dir, &IN_GIT_FOLDER));
        }
        if self.git_dir != self.root.join(".git") {
            all.push((self.root.join(".git"), Denial::Hooks));
            let relay = Relay::find(&self.common_dir.join(SETUP_FOLDER)).ok().flatten();
            all.extend(relay.map(|relay| (self.root.join(relay.name), Denial::Hooks)));
        }
        all
    }
}

fn below<'a>(folder: &'a Path, names: &'a [(&str, Denial)]) -> impl Iterator<Item = (PathBuf, Denial)> + 'a {
    names.iter().map(move |(name, denial)| (folder.join(name), *denial))
}

/// What is protected from an agent that works in `checkout`.
pub struct OffLimits {
    pub checkout: Checkout,
    paths: Vec<(PathBuf, Denial)>,
}

impl OffLimits {
    pub fn new(cwd: &Path) -> Self {
        let checkout = Checkout::around(cwd).unwrap_or_else(|| Checkout::at(cwd));
        let mut paths = checkout.protected();
        if let Some(home) = std::env::home_dir().map(|home| real(&home)) {
            let settings = Agent::ALL.iter().flat_map(|agent| agent.dialect().in_home);
            paths.extend(settings.map(|file| (home.join(file), Denial::GuardSettings)));
            paths.extend(below(&home, &IN_HOME));
        }
        paths.extend(install::own_folder().map(|folder| (real(&folder), Denial::Hooks)));
        paths.extend(std::env::current_exe().ok().map(|program| (program, Denial::Hooks)));
        Self { checkout, paths }
    }

    /// `path` is absolute. It is judged as spelled, and as the links in it resolve.
    pub fn check(&self, path: &Path, touch: Alteration) -> Result<(), Denial> {
        let name = path.file_name().map(Path::new);
        let itself =
            path.parent().zip(name).map_or_else(|| real(path), |(folder, name)| real(folder).join(name));
        // Removing a link leaves what it leads to.
        let followed = (touch != Alteration::Remove && itself.is_symlink()).then(|| real(path));
        let mut readings: Vec<_> = [lexical(path), itself].into_iter().chain(followed).collect();
        readings.dedup();
        readings.iter().try_for_each(|path| self.check_as_is(path, touch))
    }

    fn check_as_is(&self, path: &Path, touch: Alteration) -> Result<(), Denial> {
        if is_frozen(path) {
            return Err(Denial::Frozen);
        }
        if path.ends_with("config.worktree") && within(path, &self.checkout.common_dir) {
            return Err(Denial::RedirectsHooks);
        }
        let whole_checkout = within(&self.checkout.root, path);
        let other = path.parent().and_then(Checkout::around);
        let other = other.filter(|other| other.root != self.checkout.root && other.is_installed());
        for (protected, denial) in
            self.paths.iter().chain(&other.map(|other| other.protected()).unwrap_or_default())
        {
            let reaches_down =
                touch == Alteration::Remove || (touch == Alteration::Spread && !whole_checkout);
            let holds_it =
                reaches_down && within(protected, path) && (protected.exists() || path.ends_with(".git"));
            if holds_it || within(path, protected) {
                return Err(*denial);
            }
        }
        Ok(())
    }

    /// The protected files that exist, for commands that search.
    pub fn existing(&self) -> Vec<PathBuf> {
        let mut found = expand(&self.checkout.root, &workflows::frozen_candidates());
        found.retain(|path| is_frozen(path));
        for (path, _) in &self.paths {
            found.extend(["", "*", "*/*"].iter().flat_map(|depth| expand(path, depth)));
        }
        found.retain(|path| path.exists() && path.extension().is_none_or(|extension| extension != "sample"));
        found
    }
}

/// Letter case is ignored, as macOS and Windows ignore it.
fn within(path: &Path, folder: &Path) -> bool {
    let [path, folder] = [path, folder].map(|path| path.as_os_str().as_encoded_bytes());
    let is_separator = |byte: &u8| std::path::is_separator(char::from(*byte));
    let alike = |(own, other): (&u8, &u8)| {
        own.eq_ignore_ascii_case(other) || (is_separator(own) && is_separator(other))
    };
    let ends_there =
        path.get(folder.len()).is_none_or(is_separator) || folder.last().is_some_and(is_separator);
    path.len() >= folder.len() && ends_there && path.iter().zip(folder).all(alike)
}

fn is_frozen(path: &Path) -> bool {
    path.file_name().is_some_and(|name| workflows::is_frozen(&name.to_string_lossy()))
}

fn lexical(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(clean.pop()),
            Component::CurDir => {}
            _ => clean.push(part),
        }
    }
    clean
}

/// With links resolved, as far as the path exists.
pub fn real(path: &Path) -> PathBuf {
    // Writing through a dangling link creates its target.
    let dangling = path.read_link().ok().filter(|_| !path.exists()).map(|target| path.with_file_name(target));
    let path = dangling.as_deref().unwrap_or(path);
    let resolve = |part: &Path| Some(part.canonicalize().ok()?.join(path.strip_prefix(part).ok()?));
    lexical(&path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned()))
}

/// What a shell pattern names in `cwd`: its matches, and itself.
pub fn expand(cwd: &Path, pattern: &str) -> Vec<PathBuf> {
    const MOST: usize = 20_000;
    let shell = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let mut found = vec![cwd.to_owned()];
    for part in Path::new(pattern).components() {
        let text = part.as_os_str().to_string_lossy().replace("**", "*").replace("[^", "[!");
        let pattern = text.contains(['*', '?', '[']).then(|| glob::Pattern::new(&text).ok()).flatten();
        let entries = pattern.iter().flat_map(|pattern| {
            let listed = found.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
            listed.filter(|entry| pattern.matches_with(&entry.file_name().to_string_lossy(), shell))
        });
        let literal = found.iter().map(|folder| folder.join(part));
        found = literal.chain(entries.map(|entry| entry.path())).take(MOST).collect();
    }
    found
}

pub fn small_file(path: &Path) -> Option<String> {
    text_of(path, 256 << 10)
}

/// A regular file of at most `largest` bytes, as text.
pub fn text_of(path: &Path, largest: u64) -> Option<String> {
    path.metadata().ok().filter(|found| found.is_file() && found.len() <= largest)?;
    Some(crate::text::decode(&std::fs::read(path).ok()?))
}
