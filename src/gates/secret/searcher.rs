//! One scanner for each configuration that a run meets, however many refs it judges.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;

use super::outgoing::Outgoing;
use super::{Secret, extended_file, findings};
use crate::change::{Action, Change};
use crate::finding::Finding;
use crate::gates::Context;
use crate::git::Repo;
use crate::policy::{GITLEAKS_FILE, Origin};
use crate::secrets::{Gitleaks, Scanner};

/// A scanner, with what it has found in the commits of this push.
pub struct Searcher {
    pub scanner: Scanner,
    pub outgoing: RefCell<Outgoing>,
    /// All that it was built from: the policy's section, `.gitleaks.toml`, and the files that this extends.
    section: serde_json::Value,
    gitleaks: Option<String>,
    extended: Vec<(String, String)>,
}

impl Searcher {
    fn extended_files(&self) -> impl Iterator<Item = &str> {
        self.extended.iter().map(|(path, _)| path.trim_start_matches("./"))
    }
}

impl Secret {
    /// The files that the `.gitleaks.toml` in force extends. One that is broken extends none, and this gate reports it.
    pub fn extended_files(&self, cx: &Context<'_>) -> Vec<String> {
        let searcher = cx.shared.get::<Searchers>().for_change(self, cx.change);
        searcher.iter().flat_map(|(searcher, _)| searcher.extended_files()).map(str::to_owned).collect()
    }
}

#[derive(Default)]
pub struct Searchers(RefCell<Vec<Rc<Searcher>>>);

impl Searchers {
    /// A broken `.gitleaks.toml` cannot get onto the base, and one that is there does not stop its own repair.
    pub fn for_change(&self, secret: &Secret, change: &Change) -> Result<(Rc<Searcher>, Vec<Finding>)> {
        let repo = change.repo;
        let at = |place: &Origin| self.get(secret, repo, place, place.read(repo, GITLEAKS_FILE)?);
        let proposed = || at(&Origin::Tree(change.files().clone()));
        // The message hook does not see the staged files; the commit hook has judged them.
        let is_message = matches!(change.subject.action, Action::Message(_));
        let in_force = &change.policy.source.origin;
        let searcher = at(in_force);
        for path in searcher.iter().flat_map(|it| it.extended_files()).chain([GITLEAKS_FILE]) {
            if !is_message && repo.entry(change.files(), path)? != repo.entry(&change.fork_files, path)? {
                proposed()?;
            }
        }
        match searcher {
            Ok(searcher) => {
                let warnings = findings::unknown_rules(&searcher.scanner);
                Ok((searcher, warnings))
            }
            Err(error) if is_message || proposed().is_ok() => {
                Ok((self.get(secret, repo, in_force, None)?, vec![findings::broken_config(&error)]))
            }
            Err(error) => Err(error),
        }
    }

    fn get(
        &self,
        secret: &Secret,
        repo: &Repo,
        place: &Origin,
        gitleaks: Option<String>,
    ) -> Result<Rc<Searcher>> {
        let section = serde_json::to_value(secret)?;
        let is_alike = |known: &&Rc<Searcher>| {
            let is_unchanged = |(path, text): &(String, String)| {
                extended_file(repo, place, path).is_ok_and(|now| now == *text)
            };
            known.section == section && known.gitleaks == gitleaks && known.extended.iter().all(is_unchanged)
        };
        if let Some(known) = self.0.borrow().iter().find(is_alike) {
            return Ok(known.clone());
        }
        let extended = RefCell::new(Vec::new());
        let read = |path: &str| {
            let text = extended_file(repo, place, path)?;
            extended.borrow_mut().push((path.to_owned(), text.clone()));
            Ok(text)
        };
        let scanner = secret.scanner_with(gitleaks.as_deref().map(|text| Gitleaks { text, read: &read }))?;
        let extended = extended.into_inner();
        let searcher =
            Rc::new(Searcher { scanner, outgoing: RefCell::default(), section, gitleaks, extended });
        self.0.borrow_mut().push(searcher.clone());
        Ok(searcher)
    }
}
