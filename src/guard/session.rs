//! What is known of the shell while one tool call is read, and the limits on reading it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Denial;
use super::front_ends::JjPush;
use super::inline_allows::Rewrite;
use super::paths::{self, Alteration, OffLimits};
use super::syntax::HereDocument;
use super::words::UNKNOWN;

pub type Checked<T = ()> = Result<T, Denial>;

const MOST_DEPTH: usize = 150;
/// In bytes of script read and of words expanded.
const MOST_WORK: usize = 16 << 20;
const MOST_TIME: Duration = Duration::from_secs(3);
const LONGEST_PATH: usize = 4096;

/// What a subshell's changes do not outlive.
#[derive(Clone, Default)]
pub struct ShellState {
    /// Where the shell may be: a `cd` that might fail leaves more than one place. The last is the likeliest.
    pub folders: Vec<PathBuf>,
    /// It has gone to a folder that is not known, so a relative path may or may not be in `folders`.
    pub lost: bool,
    pub variables: HashMap<String, String>,
    pub arguments: Option<Vec<String>>,
}

pub struct Session {
    pub scope: ShellState,
    pub protected: OffLimits,
    /// Shell functions and aliases, as scripts that take `"$@"`.
    pub functions: HashMap<String, String>,
    pub git_aliases: HashMap<String, String>,
    /// What earlier parts of this call wrote: folders, and files with what is known of their text.
    pub made: HashMap<PathBuf, String>,
    pub documents: Vec<HereDocument>,
    pub edited: Vec<PathBuf>,
    pub rewrites: Vec<Rewrite>,
    pub jj_pushes: Vec<JjPush>,
    /// An earlier part of this call ran a program that may have changed something.
    pub has_acted: bool,
    pub deadline: Instant,
    depth: usize,
    work: usize,
}

impl Session {
    pub fn new(cwd: &Path) -> Self {
        let cwd = paths::real(cwd);
        Self {
            protected: OffLimits::new(&cwd),
            scope: ShellState { folders: vec![cwd], ..ShellState::default() },
            functions: HashMap::new(),
            git_aliases: HashMap::new(),
            made: HashMap::new(),
            documents: Vec::new(),
            edited: Vec::new(),
            rewrites: Vec::new(),
            jj_pushes: Vec::new(),
            has_acted: false,
            deadline: Instant::now() + MOST_TIME,
            depth: 0,
            work: 0,
        }
    }

    pub fn spend(&mut self, bytes: usize) -> Checked {
        self.work += bytes + 1;
        if self.work > MOST_WORK || Instant::now() > self.deadline { Err(Denial::TooLarge) } else { Ok(()) }
    }

    /// Every recursion goes through here.
    pub fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.depth >= MOST_DEPTH {
            return Err(Denial::TooLarge);
        }
        self.spend(0)?;
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    pub fn in_subshell<T>(&mut self, step: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        self.spend(self.scope.variables.values().map(|value| value.len() + 1).sum())?;
        let outer = self.scope.clone();
        let result = self.nested(step);
        self.scope = outer;
        result
    }

    pub fn cwd(&self) -> &Path {
        self.scope.folders.last().unwrap_or(&self.protected.checkout.root)
    }

    pub fn change_folder(&mut self, to: &str) {
        if to.len() > LONGEST_PATH || to.contains(UNKNOWN) {
            self.scope.lost = true;
            return;
        }
        self.scope.lost &= Path::new(to).is_relative();
        let matches = paths::expand(self.cwd(), to);
        let target = paths::real(&matches.last().cloned().unwrap_or_default());
        if target.is_dir() || self.made.contains_key(&target) {
            self.scope.folders.clear();
        }
        self.scope.folders.truncate(7);
        self.scope.folders.push(target);
    }

    /// Refuses if `word` names something protected. Where it starts with what is unknown, that may be this checkout.
    pub fn touch(&mut self, word: &str, touch: Alteration) -> Checked {
        if word.is_empty() || word.len() > LONGEST_PATH || word == "/dev/null" {
            return Ok(());
        }
        if let Some((head, tail)) = word.rsplit_once(UNKNOWN) {
            let head = head.split(UNKNOWN).next().and_then(|head| Some(head.rsplit_once('/')?.0));
            head.map_or(Ok(()), |folder| self.protected.check(&self.cwd().join(folder), Alteration::Write))?;
            let (root, tail) = (&self.protected.checkout.root, tail.trim_start_matches('/'));
            let named = Path::new(tail).file_name().is_some();
            return if named { self.protected.check(&root.join(tail), touch) } else { Ok(()) };
        }
        let found: Vec<_> =
            self.scope.folders.iter().flat_map(|folder| paths::expand(folder, word)).collect();
        let is_sure = !self.scope.lost || Path::new(word).is_absolute();
        for path in found {
            self.spend(path.as_os_str().len())?;
            // With a final slash, a link stands for the folder that it leads to.
            self.protected
                .check(&if word.ends_with('/') { paths::real(&path) } else { path.clone() }, touch)?;
            if is_sure
                && touch != Alteration::Spread
                && !path.is_dir()
                && (touch == Alteration::Write || path.exists())
            {
                self.edited.push(paths::real(&path));
            }
        }
        Ok(())
    }

    /// As `touch`, for a change that is no edit of the file's content.
    pub fn touch_lightly(&mut self, word: &str, touch: Alteration) -> Checked {
        let edits = self.edited.len();
        self.touch(word, touch)?;
        self.edited.truncate(edits);
        Ok(())
    }

    pub fn touch_all(&mut self, words: &[&str], touch: Alteration) -> Checked {
        words.iter().try_for_each(|word| self.touch(word, touch))
    }

    pub fn place(&self, word: &str) -> PathBuf {
        paths::real(&self.cwd().join(if word.len() > LONGEST_PATH { "" } else { word }))
    }

    /// A file's text, as this call would have left it.
    pub fn read(&self, word: &str) -> Option<String> {
        let path = self.place(word);
        self.made.get(&path).cloned().or_else(|| paths::small_file(&path))
    }
}
