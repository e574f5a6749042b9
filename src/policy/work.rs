//! Where a workflow keeps its pieces of work, and which of them a path is in.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const ID: &str = "{id}";

/// Where one workflow keeps its pieces of work. Other keys call the one that a change touches `{work}`.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WorkPlaces {
    /// Each open piece of work, such as `specs/{id}/`. Without the last slash it is one file. `?` is any character.
    pub folders: Vec<String>,
    /// Where a finished one is moved to, such as `specs/archive/????-??-??-{id}/`.
    pub archives: Vec<String>,
}

impl WorkPlaces {
    /// The piece of work that `path` is in: its own path, its id, and whether it is archived.
    pub fn holding<'p>(&self, path: &'p str) -> Option<(&'p str, &'p str, bool)> {
        let among = |patterns: &[String]| patterns.iter().find_map(|pattern| piece(pattern, path));
        let is_in_archive = self.archives.iter().any(|pattern| {
            pattern.split(ID).next().and_then(|start| start.rsplit_once('/')).is_some_and(|(folder, _)| {
                !self.folders.iter().any(|open| open.starts_with(folder))
                    && path.starts_with(&format!("{folder}/"))
            })
        });
        match among(&self.archives) {
            Some((piece, id)) => Some((piece, id, true)),
            None => among(&self.folders).filter(|_| !is_in_archive).map(|(piece, id)| (piece, id, false)),
        }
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

fn piece<'p>(pattern: &str, path: &'p str) -> Option<(&'p str, &'p str)> {
    let (start, end) = pattern.split_once(ID)?;
    let mut rest = path.chars();
    start
        .chars()
        .all(|wanted| rest.next().is_some_and(|c| c == wanted || (wanted == '?' && c != '/')))
        .then_some(())?;
    let name = rest.as_str().split('/').next()?;
    let id = name.strip_suffix(end.trim_end_matches('/')).filter(|id| !id.is_empty())?;
    let whole = &path[..path.len() - rest.as_str().len() + name.len()];
    (end.ends_with('/') == (whole != path)).then_some((whole, id))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_of_work_keeps_its_id_in_the_archive() {
        let folders = vec!["changes/{id}/".to_owned(), "plans/{id}.md".to_owned()];
        let places = WorkPlaces { folders, archives: vec!["changes/archive/????-{id}/".to_owned()] };
        assert_eq!(places.holding("changes/cart/specs/a.md"), Some(("changes/cart", "cart", false)));
        assert_eq!(
            places.holding("changes/archive/2027-cart/a.md"),
            Some(("changes/archive/2027-cart", "cart", true))
        );
        assert_eq!(places.holding("plans/cart.md"), Some(("plans/cart.md", "cart", false)));
        for path in
            ["changes/README.md", "changes/archive/README.md", "plans/cart.md/x", "plans/.md", "other/a/b"]
        {
            assert_eq!(places.holding(path), None, "{path}");
        }
    }
}
