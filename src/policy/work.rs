//! Where a workflow keeps its pieces of work, what is in one, and which of them a path is in.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const ID: &str = "{id}";

/// One kind of piece of work. Other keys call the one that a change implements `{work}`.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WorkKind {
    /// Each open piece of work, such as `specs/{id}/`. Without the last slash it is one file. `?` is any character.
    pub folders: Vec<String>,
    /// Where a finished one is moved to, such as `specs/archive/????-??-??-{id}/`.
    pub archives: Vec<String>,
    /// Whether an id must start with a digit. Other keys call its leading digits and dots `{number}`.
    pub numbered: bool,
    /// Files kept elsewhere, such as `designs/*.md`. `{companion}` stands for those that a one-file piece of work names, else for those with its id in their name, else for those that the change writes.
    pub companions: Vec<String>,
    pub tasks: Tasks,
    pub requirements: Option<Requirements>,
    /// The step that starts a piece of work of this kind.
    pub fix: Option<String>,
}

/// Where its tasks are.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tasks {
    /// The Markdown files that have a box for each task.
    pub paths: Vec<String>,
    /// Makes each file one task, which is done once a report lies beside it: `["PLAN.md", "SUMMARY.md"]` gives how their names end.
    pub done_by: Option<(String, String)>,
    /// The fields of such a report that list the files it has created.
    pub created: Vec<String>,
    /// The step that carries out the tasks.
    pub fix: Option<String>,
}

/// The requirements that its tasks should cite. Without `prefix` they are numbered items: 2.3 is the third under the heading numbered 2.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Requirements {
    /// The Markdown files that state them.
    pub paths: Vec<String>,
    /// What comes before the number of each, such as `FR-`.
    pub prefix: Option<String>,
    /// The one section whose numbered items they are.
    pub section: Option<String>,
    /// The step that adds the missing tasks.
    pub fix: Option<String>,
}

/// The piece of work that a path is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Piece<'p> {
    pub path: &'p str,
    pub id: &'p str,
    pub is_archived: bool,
}

impl WorkKind {
    pub fn holding<'p>(&self, path: &'p str) -> Option<Piece<'p>> {
        let among = |patterns: &[String]| patterns.iter().find_map(|pattern| piece(pattern, path));
        let ((whole, id), is_archived) = match among(&self.archives) {
            Some(found) => (found, true),
            None => (among(&self.folders)?, false),
        };
        let holds_archive =
            |pattern: &String| pattern.strip_prefix(whole).is_some_and(|r| r.starts_with('/'));
        let is_piece = (!self.numbered || id.starts_with(|c: char| c.is_ascii_digit()))
            && !self.archives.iter().any(holds_archive)
            && !self.is_companion(path);
        is_piece.then_some(Piece { path: whole, id, is_archived })
    }

    pub fn is_companion(&self, path: &str) -> bool {
        self.companions.iter().any(|pattern| fits(pattern, path))
    }

    /// The open pieces of work, as document patterns.
    pub fn patterns(&self) -> Vec<String> {
        self.folders.iter().map(|pattern| pattern.replace(ID, "*")).collect()
    }

    pub(super) fn validate(&self) -> anyhow::Result<()> {
        let has_id = |pattern: &&String| {
            pattern.trim_end_matches('/').rsplit('/').next().is_some_and(|name| name.contains(ID))
        };
        match self.folders.iter().chain(&self.archives).find(|pattern| !has_id(pattern)) {
            Some(pattern) => anyhow::bail!("`{pattern}` needs {ID} in its last part"),
            None => Ok(()),
        }
    }
}

/// This runs for each changed path, so it builds no regular expression.
fn fits(pattern: &str, path: &str) -> bool {
    let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    match pattern.find(['*', '?', '[']) {
        None => pattern == path,
        Some(wild) => {
            path.starts_with(&pattern[..wild])
                && glob::Pattern::new(pattern).is_ok_and(|glob| glob.matches_with(path, options))
        }
    }
}

fn piece<'p>(pattern: &str, path: &'p str) -> Option<(&'p str, &'p str)> {
    let (start, end) = pattern.trim_start_matches("./").trim_start_matches('/').split_once(ID)?;
    let (parent, before_id) = start.split_at(start.rfind('/').map_or(0, |slash| slash + 1));
    let depth = parent.matches('/').count();
    let name = path.split('/').nth(depth)?;
    let name_at: usize = path.split_inclusive('/').take(depth).map(str::len).sum();
    let id_at = name_at + name.char_indices().nth(before_id.chars().count())?.0;
    let whole = &path[..name_at + name.len()];
    let id = whole[id_at..].strip_suffix(end.trim_end_matches('/')).filter(|id| !id.is_empty())?;
    (end.ends_with('/') == (whole != path) && fits(start, &path[..id_at])).then_some((whole, id))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(text: &str) -> WorkKind {
        toml::from_str(text).unwrap()
    }

    #[test]
    fn a_piece_of_work_keeps_its_id_in_the_archive() {
        let kind = kind(
            "folders = ['changes/{id}/', 'plans/{id}.md']\ncompanions = ['plans/*-design.md']\n\
             archives = ['changes/archive/????-{id}/', 'old/*-done/{id}/']",
        );
        for (path, whole, is_archived) in [
            ("changes/cart/specs/a.md", "changes/cart", false),
            ("changes/archive/2027-cart/a.md", "changes/archive/2027-cart", true),
            ("old/v1-done/cart/a.md", "old/v1-done/cart", true),
            ("plans/cart.md", "plans/cart.md", false),
        ] {
            assert_eq!(kind.holding(path), Some(Piece { path: whole, id: "cart", is_archived }));
        }
        let others = "changes/README.md changes/archive/README.md changes/archive/x/a.md plans/cart.md/x \
            plans/.md plans/cart-design.md other/a/b old/v1/cart/a.md";
        for path in others.split(' ') {
            assert_eq!(kind.holding(path), None, "{path}");
        }
    }

    #[test]
    fn a_numbered_id_starts_with_a_digit() {
        let kind = kind("folders = ['stories/{id}.md']\nnumbered = true");
        assert_eq!(kind.holding("stories/1-2-车.md").map(|piece| piece.id), Some("1-2-车"));
        assert_eq!(kind.holding("stories/epic-1.md"), None);
    }
}
