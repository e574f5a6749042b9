//! The search of what already exists: a history, a folder or some bytes.

use std::path::Path;

use anyhow::Result;
use bstr::{BStr, BString};

use super::excuses::Usage;
use super::findings::{self, Wording};
use super::search::{Progress, Search};
use super::{Judgement, Secret, Sources, folder, sort_out};
use crate::git::history::{Faults, Selection};
use crate::git::{Oid, Repo};
use crate::policy::Origin;
use crate::text::count;

pub enum Target<'a> {
    /// Every ref, with its name. Only then can a waiver be known to be unused.
    Everything(Selection, Vec<(Oid, BString)>),
    History(Selection),
    /// A folder or file, and what rules and findings call it.
    Disk(&'a Path, BString),
    Bytes(&'a [u8]),
}

/// What `xp-hooks scan` asks.
pub struct ScanRequest<'a> {
    pub target: Target<'a>,
    /// Where the policy is, and so `.gitleaks.toml`.
    pub configuration: &'a Origin,
    pub base: Option<Oid>,
    /// Where waivers are, besides the base.
    pub places: Vec<Origin>,
    pub progress: Progress<'a>,
}

impl Secret {
    pub fn scan(&self, repo: &Repo, request: ScanRequest, faults: &mut Faults) -> Result<Judgement> {
        let scanner = self.scanner(repo, request.configuration)?;
        let search = Search::new(&scanner, &self.exclude, request.progress);
        let is_everything = matches!(request.target, Target::Everything(..));
        let searched = match request.target {
            Target::Everything(selection, refs) => {
                refs.iter().for_each(|(id, name)| search.ref_name(*id, name));
                count(search.read(repo, selection, faults)?, "commit")
            }
            Target::History(selection) => count(search.read(repo, selection, faults)?, "commit"),
            Target::Disk(root, path) => count(folder::search(&search, root, path, faults)?, "file"),
            Target::Bytes(content) => {
                search.outside(BStr::new(""), Ok(content));
                count(content.len(), "byte")
            }
        };
        let mut judgement =
            Judgement::of(findings::unknown_rules(&scanner), format!("no secret in {searched}"));

        // A scan shows the checkout as it is: a waiver deleted here no longer counts, unless only the base's do.
        let awaited = self.awaits_base(request.base);
        let sources =
            Sources { base: request.base.filter(|_| awaited.is_some()), own: request.places, awaited };
        let hits = search.take_traced(repo, None, faults)?;
        let is_complete = is_everything && faults.is_empty();
        let usage = Usage::of(&hits);
        let wording = Wording { repo, scanner: &scanner, is_unpublished: false };
        let excuses = sort_out(hits.iter().collect(), &sources, &wording, &mut judgement, faults)?;
        if is_complete {
            judgement.findings.extend(excuses.stale_waivers(&usage));
        }
        Ok(judgement)
    }
}
