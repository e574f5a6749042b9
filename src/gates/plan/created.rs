//! The files that a task clearly says to create, and whether they are there. In doubt, a task names none.

use std::cell::OnceCell;
use std::collections::HashMap;

use anyhow::Result;

use super::tasks::TaskList;
use crate::change::cached;
use crate::document::markdown::has_words;
use crate::gates::Context;

const EXTENSIONS: &str = "astro bash c cc cfg cjs clj conf cpp cs css csv dart erb ex exs feature go gradle graphql h \
    hpp hs html ini ipynb java js json jsx kt kts lua md mdx mjs php prisma proto ps1 py rb rs scala scss sh sql svelte \
    swift tf toml ts tsx txt vue xml yaml yml zig";
/// With one of these, a task may be done and have no file.
const HEDGES: [&str; 16] = [
    "if",
    "optional",
    "optionally",
    "skipped",
    "skip",
    "n/a",
    "deferred",
    "instead",
    "or",
    "not",
    "superseded",
    "removed",
    "temporary",
    "moved",
    "merged",
    "cancelled",
];
/// After one of these, a path is something to read or to serve.
const ASIDES: [&str; 14] = [
    "from",
    "like",
    "using",
    "per",
    "see",
    "based",
    "following",
    "that",
    "which",
    "when",
    "writes",
    "reads",
    "e.g.",
    "against",
];
/// A path after one of these is where the thing goes.
const PLACES: [&str; 5] = ["in", "at", "as", "file", "and"];

/// The paths that `text`, a task with the lines under it, says to create.
pub fn named_in(text: &str, verbs: &[String]) -> Vec<String> {
    let is_hedged = |line: &str| {
        let line = line.to_lowercase();
        line.contains("~~") || HEDGES.iter().any(|hedge| has_words(&line, hedge))
    };
    if text.lines().take(1).any(is_hedged) {
        return Vec::new();
    }
    let named = text.lines().filter_map(|line| Some((line, in_line(line, verbs)?)));
    named.filter(|(line, _)| !is_hedged(line)).map(|(_, path)| path).collect()
}

fn in_line(line: &str, verbs: &[String]) -> Option<String> {
    let plain = |word: &str| word.trim_matches(['*', '_', ':', '(', ')']).to_lowercase();
    // Bullets, numbers and tags such as `T004`, `[P]` and `Task 2:` come before the verb.
    let is_lead = |word: &&str| {
        path(word).is_none()
            && (word.starts_with('[')
                || word.contains(|c: char| c.is_ascii_digit())
                || !word.contains(char::is_alphabetic)
                || ["task", "subtask", "step", "p"].contains(&plain(word).as_str()))
    };
    let words = Vec::from_iter(line.split_whitespace().skip_while(is_lead));
    let is_verb = |word: &str| {
        let word = plain(word);
        verbs.iter().any(|verb| word == *verb || (!verb.is_ascii() && word.contains(verb)))
    };
    let (first, rest) = words.split_first()?;
    if let Some(file) = path(first) {
        return rest.iter().find(|word| !is_lead(word)).filter(|word| is_verb(word)).map(|_| file);
    }
    is_verb(first).then_some(())?;
    let (before, file) = rest.iter().enumerate().find_map(|(at, word)| Some((&rest[..at], path(word)?)))?;
    // `Add a.py to the list` makes no file.
    if before.is_empty() && plain(first) == "add" && rest.get(1) == Some(&"to") {
        return None;
    }
    let before = Vec::from_iter(before.iter().map(|word| plain(word)));
    let is_its_place = before.last().is_none_or(|last| PLACES.contains(&last.as_str()) || is_verb(last));
    (is_its_place && !before.iter().any(|word| ASIDES.contains(&word.as_str()))).then_some(file)
}

/// The path that `text` starts with, unless the rest of it casts doubt on that.
pub fn leading_path(text: &str) -> Option<String> {
    let (lower, first) = (text.to_lowercase(), text.split_whitespace().find(|word| *word != "**")?);
    let is_hedged = lower.split_whitespace().any(|word| HEDGES.contains(&word.trim_matches(['(', ')', ','])));
    path(first).or_else(|| path(&format!("`{first}`"))).filter(|_| !is_hedged)
}

/// A word is a path if it has a source file's extension, and a folder or backticks: `Node.js` has neither.
fn path(word: &str) -> Option<String> {
    let quoted = word.split('`').nth(1).filter(|_| word.trim_start_matches(['*', '(']).starts_with('`'));
    let bare = word.trim_start_matches(['*', '(']).trim_end_matches(['*', ')', ',', '.', ':', ';']);
    let path = quoted.unwrap_or(bare).trim_start_matches("./");
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "/._-+@[]()".contains(c))
        && !path.starts_with('/')
        && !["..", "//", "XXX", "NNN", "YYYY", "[timestamp]"].iter().any(|gap| path.contains(gap));
    let (stem, extension) = path.rsplit_once('.')?;
    let is_file = !stem.is_empty() && EXTENSIONS.split(' ').any(|known| known == extension);
    (is_plain && is_file && (quoted.is_some() || path.contains('/'))).then(|| path.to_owned())
}

/// A path as files are compared: in any letter case, and with one extension for each family that a task may mix up.
fn loosely(path: &str) -> String {
    const FAMILIES: [&[&str]; 3] =
        [&["js", "mjs", "cjs", "jsx", "ts", "mts", "tsx"], &["yml", "yaml"], &["md", "mdx"]];
    let path = format!("/{}", path.to_lowercase());
    let Some((stem, extension)) = path.rsplit_once('.') else { return path };
    let family = FAMILIES.iter().find(|family| family.contains(&extension));
    format!("{stem}.{}", family.map_or(extension, |family| family[0]))
}

fn name(path: &str) -> String {
    loosely(path.rsplit('/').next().unwrap_or(path))
}

/// The judged files, as a task's loose way of naming one finds them.
pub struct Tree<'a> {
    cx: &'a Context<'a>,
    by_name: OnceCell<HashMap<String, Vec<String>>>,
}

impl<'a> Tree<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { cx, by_name: OnceCell::new() }
    }

    /// Whether `file` is there: at that path, below some folder, or where the change has put a file of its name.
    pub fn has(&self, file: &str, list: &TaskList) -> Result<bool> {
        let (change, repo) = (self.cx.change, self.cx.change.repo);
        let folders = file.match_indices('/').map(|(slash, _)| &file[..slash]);
        // A file above it is a submodule or a link, which may hold anything.
        for path in [file].into_iter().chain(folders) {
            if repo.entry(change.files(), path)?.is_some() {
                return Ok(true);
            }
        }
        let by_name = cached(&self.by_name, || {
            let mut by_name: HashMap<String, Vec<String>> = HashMap::new();
            for path in repo.files(change.files(), "")?.iter().map(|(path, _)| path.to_string()) {
                by_name.entry(name(&path)).or_default().push(path);
            }
            Ok(by_name)
        })?;
        for other in by_name.get(&name(file)).into_iter().flatten() {
            let is_below = loosely(other).ends_with(&loosely(file));
            let is_another_tasks = || list.tasks.iter().any(|task| task.text.contains(other.as_str()));
            if is_below || (!change.inherits(other)? && !is_another_tasks()) {
                return Ok(true);
            }
        }
        Ok(repo.is_ignored(file).unwrap_or(false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(text: &str) -> Vec<String> {
        named_in(text, &super::super::Plan::default().create)
    }

    #[test]
    fn a_task_names_a_file_where_it_says_to_create_it() {
        for text in [
            "T004 [P] [US1] Create the Cart model in src/cart.py",
            "1.2 Create `src/cart.py` with totals",
            "**Task 2:** write ./src/cart.py.",
            "`src/cart.py` -- create the model -- it is needed",
            "2. Build the cart\n  - Create src/cart.py\n  - _Requirements: 1.1_",
            "T5 カートを作成する in src/cart.py",
        ] {
            assert_eq!(named(text), ["src/cart.py"], "{text}");
        }
    }

    #[test]
    fn in_doubt_a_task_names_no_file() {
        for text in [
            "Remove src/cart.py",
            "Add `cart.py` to the list",
            "Create a Node.js service",
            "Create a cart like the one in src/old.py",
            "Create tests for src/cart.py",
            "Create src/cart.py if it is missing",
            "Create a model in src/<name>.py",
            "Create src/*.py",
            "Create `cart.total`",
            "Create an endpoint at /api/cart.json",
            "Create a client in https://example.com/cart.js",
            "~~Build the cart~~\n  - Create src/cart.py",
        ] {
            assert_eq!(named(text), [""; 0], "{text}");
        }
    }
}
