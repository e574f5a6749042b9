//! Finding paths by pattern. Only the folders that a pattern leads into are listed; a tree is never walked.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::git::{Repo, Snapshot};

const WILDCARDS: [char; 4] = ['*', '?', '[', '\\'];
/// How deep `**` goes, which also ends a loop of symbolic links.
const DEPTH_LIMIT: usize = 24;

/// Gives the names directly in a folder; none for a file, or for what is not there.
pub type Lister<'a> = &'a dyn Fn(&str) -> Result<Vec<String>>;

/// The paths that `patterns` may name, each pattern's in path order. A folder covers all below it.
/// Patterns start at the top of the repository.
pub fn paths(patterns: &[String], names: Lister<'_>) -> Result<Vec<String>> {
    let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
    for pattern in patterns {
        let paths = with_descendants(matches(pattern, names)?, names)?;
        found.extend(paths.into_iter().filter(|path| seen.insert(path.clone())));
    }
    Ok(found)
}

/// As [`paths`], among tracked files.
pub fn in_tree(repo: &Repo, files: &Snapshot, patterns: &[String]) -> Result<Vec<String>> {
    paths(patterns, &|folder| tracked_names(repo, files, folder))
}

pub fn tracked_names(repo: &Repo, files: &Snapshot, folder: &str) -> Result<Vec<String>> {
    Ok(repo.names(files, folder)?.iter().map(ToString::to_string).collect())
}

/// The files and folders that `pattern` itself may name.
pub fn matches(pattern: &str, names: Lister<'_>) -> Result<BTreeSet<String>> {
    if let Some((before, rest)) = pattern.split_once('{').filter(|(before, _)| !before.ends_with('\\'))
        && let Some((choices, after)) = rest.split_once('}')
    {
        let each = choices.split(',').map(|choice| matches(&format!("{before}{choice}{after}"), names));
        return Ok(each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect());
    }
    let mut paths = BTreeSet::from([String::new()]);
    for segment in pattern.split('/').filter(|segment| !matches!(*segment, "" | ".")) {
        paths = match segment {
            "**" => with_descendants(paths, names)?,
            _ if segment.contains(WILDCARDS) => named_like(segment, children(&paths, names)?)?,
            _ => paths.iter().map(|folder| join(folder, segment)).collect(),
        };
    }
    Ok(paths)
}

/// A lone `*` is the usual case, and needs no regex to be built.
fn named_like(segment: &str, mut paths: BTreeSet<String>) -> Result<BTreeSet<String>> {
    fn name(path: &str) -> &str {
        path.rsplit('/').next().unwrap_or_default()
    }
    match segment
        .split_once('*')
        .filter(|(start, end)| !start.contains(WILDCARDS) && !end.contains(WILDCARDS))
    {
        Some((start, end)) => {
            paths.retain(|path| name(path).strip_prefix(start).is_some_and(|rest| rest.ends_with(end)))
        }
        None if paths.is_empty() => {}
        None => {
            let glob = globset::GlobBuilder::new(segment).backslash_escape(true).build()?.compile_matcher();
            paths.retain(|path| glob.is_match(name(path)));
        }
    }
    Ok(paths)
}

fn with_descendants(mut paths: BTreeSet<String>, names: Lister<'_>) -> Result<BTreeSet<String>> {
    let mut level = paths.clone();
    for _ in 0..DEPTH_LIMIT {
        level = children(&level, names)?;
        level.retain(|path| paths.insert(path.clone()));
    }
    Ok(paths)
}

fn children(folders: &BTreeSet<String>, names: Lister<'_>) -> Result<BTreeSet<String>> {
    let mut children = BTreeSet::new();
    for folder in folders {
        children.extend(names(folder)?.iter().filter(|name| *name != ".git").map(|name| join(folder, name)));
    }
    Ok(children)
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// The name directly in `folder` that leads to `path`, if `path` is below it.
pub fn name_in<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    path.strip_prefix(&join(folder, ""))?.split('/').next()
}

/// A pattern that names only this path.
pub fn literally(path: &str) -> String {
    path.chars().flat_map(|c| "*?[]{}\\".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Paths;

    #[test]
    fn finding_and_matching_speak_one_language() {
        let files = ["a/b.md", "a/bc/a.md", "a/bc/b", "bc/a/b.md", "b.md", "[a]/b"];
        let names = |folder: &str| {
            Ok(Vec::from_iter(files.iter().filter_map(|f| Some(name_in(folder, f)?.to_owned()))))
        };
        let parts =
            ["a", "bc", "*", "**", "b*", "*.md", "?", "[ab]*", "{a,bc}", "{a/bc,bc/a}", &literally("[a]")];
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let pattern =
                Vec::from_iter((0..rng.usize(1..4)).map(|_| parts[rng.usize(..parts.len())])).join("/");
            let pattern = [if pattern.ends_with("**") { pattern + "/*" } else { pattern }];
            let (found, matcher) = (paths(&pattern, &names).unwrap(), Paths::from_the_top(&pattern).unwrap());
            for file in files {
                assert_eq!(
                    found.iter().any(|path| path == file),
                    matcher.matches(file),
                    "{pattern:?} on {file}"
                );
            }
        }
    }
}
