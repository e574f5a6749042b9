//! `secret`: no credential in content, file names, messages or tags, in any commit.

mod excuses;
mod findings;
mod fingerprint;
mod folder;
mod masking;
mod outgoing;
mod renames;
mod scan;
mod search;
mod searcher;
pub mod waivers;

use std::collections::HashSet;

use anyhow::{Context as _, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Gate, Judgement, Kind};
use crate::change::{Action, Change, novel};
use crate::finding::{Code, Finding};
use crate::git::history::{self, Faults, Selection, StagedFile, Visitor};
use crate::git::{Oid, Repo};
use crate::policy::{GITLEAKS_FILE, Origin, Paths, Purpose, Settings};
use crate::secrets::{EnvFiles, Gitleaks, Options, OwnRule, Scanner};
use crate::text;
use excuses::Excuses;
use findings::Wording;
pub use scan::{ScanRequest, Target};
pub use search::Progress;
use search::{Hit, Search};
use searcher::Searchers;

/// Looks for credentials. The built-in rules always apply, unless `disabled` names them.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Secret {
    /// Paths that are not searched, as `.gitignore` writes them.
    exclude: Paths,
    /// Rules to switch off, each by the part of its code after `secret/`.
    disabled: Vec<String>,
    /// The team's own kinds of secret.
    rules: Vec<OwnRule>,
    /// Which `.env` files block by name: `local` for `.env.local` and `.env.*.local`, or `all`. In the others, the values decide.
    env_files: EnvFiles,
    /// `base`: a waiver or an inline allow counts only once it is on the base.
    waivers: WaiversFrom,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum WaiversFrom {
    #[default]
    Change,
    Base,
}

/// Where waivers are read.
struct Sources {
    base: Option<Oid>,
    own: Vec<Origin>,
    /// What the change's own waivers and inline allows wait for, if they do not count yet.
    awaited: Option<String>,
}

impl Gate for Secret {
    const NAME: &'static str = "secret";
    const KIND: Kind = Kind::Secret;
    const CODES: &'static [Code] = findings::CODES;
    const LOOSER_WHEN_MORE: &'static [&'static str] = &["exclude", "disabled"];

    fn validate(&self, _: &Settings) -> Result<()> {
        self.scanner_with(None).map(drop)
    }

    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        let (change, repo) = (cx.change, cx.change.repo);
        let (searcher, mut warnings) = cx.shared.get::<Searchers>().for_change(self, change)?;
        let search = Search::new(&searcher.scanner, &self.exclude, &|_, _| {});
        let (mut faults, mut outgoing) = (Faults::default(), searcher.outgoing.borrow_mut());
        let (mut hits, checked) = match &change.subject.action {
            Action::Message(message) => {
                search.message(history::Provenance::Index, message);
                warnings.clear();
                (Vec::new(), "the message".to_owned())
            }
            Action::Commit => {
                search.read(repo, staged_files(change)?, &mut faults)?;
                (Vec::new(), "the staged changes".to_owned())
            }
            Action::Push => {
                let (in_commits, commits) = outgoing.hits(change, &search, &mut faults)?;
                if let Some(push) = &change.subject.push {
                    search.pushed_ref(repo, push, change.subject.tip(), &mut faults)?;
                }
                (in_commits, text::count(commits, "commit"))
            }
        };
        let outside_commits =
            search.take_traced(repo, Some((&change.subject.tips, change.files())), &mut faults)?;
        hits.extend(&outside_commits);
        let mut judgement = Judgement::of(warnings, format!("no secret in {checked}"));
        if !hits.is_empty() {
            let wording = Wording { repo, scanner: &searcher.scanner, is_unpublished: true };
            sort_out(hits, &self.sources_for(cx)?, &wording, &mut judgement, &mut faults)?;
        }
        Ok(Judgement { error: faults.messages().into_iter().next(), ..judgement })
    }
}

impl Secret {
    /// With the `.gitleaks.toml` at `place`, if there is one.
    pub fn scanner(&self, repo: &Repo, place: &Origin) -> Result<Scanner> {
        let text = place.read(repo, GITLEAKS_FILE)?;
        let read = |path: &str| extended_file(repo, place, path);
        self.scanner_with(text.as_deref().map(|text| Gitleaks { text, read: &read }))
    }

    fn scanner_with(&self, gitleaks: Option<Gitleaks>) -> Result<Scanner> {
        Scanner::new(Options {
            rules: &self.rules,
            disabled: &self.disabled,
            gitleaks,
            env_files: self.env_files,
        })
    }

    fn sources_for(&self, cx: &Context) -> Result<Sources> {
        let change = cx.change;
        let base = change.base.as_ref().map(|base| base.commit);
        let files = match change.subject.action {
            Action::Message(_) => change.repo.staged()?,
            _ => change.files().clone(),
        };
        let mut awaited = self.awaits_base(base);
        // Signatures go on a finished change, which must be shared first.
        if awaited.is_none() && cx.is_landing() && change.policy.settings.signing.waiver > 0 {
            let signed = cx.evidence.signatures_for(Purpose::Waiver)?;
            awaited = (!signed.suffice()).then(|| {
                format!(
                    "a listed signer has run `xp-hooks seal --sign KEY`; the change {}",
                    signed.shortfall()
                )
            });
        }
        Ok(Sources { base, own: vec![Origin::Tree(files)], awaited })
    }

    fn awaits_base(&self, base: Option<Oid>) -> Option<String> {
        let is_restricted = self.waivers == WaiversFrom::Base && base.is_some();
        is_restricted.then(|| "it is on the base, so have a waiver merged there first".to_owned())
    }
}

fn extended_file(repo: &Repo, place: &Origin, path: &str) -> Result<String> {
    let path = path.trim_start_matches("./");
    place.read(repo, path)?.with_context(|| format!("{path} is not in the repository"))
}

fn staged_files(change: &Change) -> Result<Selection> {
    let (repo, parents) = (change.repo, &change.subject.tips);
    let others = parents.iter().skip(1).map(|parent| repo.snapshot(*parent)).collect::<Result<Vec<_>>>()?;
    let mut files = Vec::new();
    for delta in novel(repo, parents, change.files(), "")? {
        let Some(entry) = delta.new else { continue };
        let mut earlier = Vec::from_iter(delta.old);
        for other in &others {
            earlier.extend(repo.entry(other, &delta.path)?);
        }
        files.push(StagedFile { path: delta.path, entry, earlier });
    }
    Ok(Selection::Staged(files))
}

/// Turns each hit into a finding that blocks or one that is waived. Returns the excuses that counted.
fn sort_out(
    mut hits: Vec<&Hit>,
    sources: &Sources,
    wording: &Wording,
    judgement: &mut Judgement,
    faults: &mut Faults,
) -> Result<Excuses> {
    let repo = wording.repo;
    let base = Vec::from_iter(sources.base.map(|base| repo.snapshot(base)).transpose()?.map(Origin::Tree));
    let mut offered = Excuses::read(repo, &[base.as_slice(), &sources.own].concat())?;
    judgement.findings.append(&mut offered.problems);
    judgement.findings.extend(offered.shared_waivers(&hits));
    // A moved value is not new, unless it has left its excuse behind.
    hits.retain(|hit| hit.moved_from.iter().all(|old| offered.is_tied_to_its_place(old)));

    let mut restricted = None;
    if let Some(awaited) = &sources.awaited {
        let commits: Vec<Oid> = hits.iter().filter_map(|hit| hit.commit()).collect();
        // Where the history has a gap, no commit is known to have shipped.
        let unshipped = faults.note(repo.range(&commits, sources.base.as_slice())).unwrap_or(commits);
        let unshipped = HashSet::<Oid>::from_iter(unshipped);
        restricted = Some((awaited, Excuses::read(repo, &base)?, unshipped));
    }
    for hit in hits {
        let finding = wording.finding(hit, offered.waiver(hit))?;
        let (reason, pending) = match (&restricted, offered.reason(hit, true)) {
            (Some((awaited, on_base, unshipped)), Some(_)) => {
                let has_shipped = hit.commit().is_some_and(|commit| !unshipped.contains(&commit));
                (on_base.reason(hit, has_shipped), Some(awaited))
            }
            (_, reason) => (reason, None),
        };
        match (reason, pending) {
            (Some(reason), _) => judgement
                .waived
                .push(Finding { fix: wording.scanner.redact(&reason).into_owned(), ..finding }),
            (None, Some(awaited)) => {
                let message =
                    format!("{} Its waiver or inline allow counts only once {awaited}.", finding.message);
                judgement.findings.push(Finding { message, ..finding });
            }
            (None, None) => judgement.findings.push(finding),
        }
    }
    Ok(restricted.map_or(offered, |(_, on_base, _)| on_base))
}
