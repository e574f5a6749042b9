//! A trunk's releases, which are its tags.

use std::cell::OnceCell;
use std::collections::HashMap;

use anyhow::Result;

use super::{Base, cached};
use crate::git::{Oid, Repo};

/// Each tagged commit, with a name of its tag.
#[derive(Default)]
pub(super) struct Releases(OnceCell<HashMap<Oid, String>>);

impl Releases {
    /// The latest one on `tip`'s line, not counting `tip`.
    pub(super) fn before(&self, repo: &Repo, tip: Oid) -> Result<Option<Base>> {
        let tagged = cached(&self.0, || {
            let mut tagged = HashMap::new();
            for (name, id) in repo.references("refs/tags/*")? {
                tagged.extend(repo.peel(id)?.1.map(|commit| (commit, name["refs/tags/".len()..].to_owned())));
            }
            Ok(tagged)
        })?;
        for commit in repo.first_parents(Some(tip)).skip(1).take_while(|_| !tagged.is_empty()) {
            let commit = commit?.id;
            if let Some(name) = tagged.get(&commit) {
                return Ok(Some(Base { name: name.clone(), commit }));
            }
        }
        Ok(None)
    }
}
