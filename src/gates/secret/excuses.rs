//! What can excuse a hit: waivers, `.gitleaksignore`, inline allows and gitleaks' commit allowlists.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use bstr::BString;

use super::findings::{self, BAD_WAIVER};
use super::fingerprint;
use super::search::Hit;
use super::waivers::{self, Waiver};
use crate::finding::Finding;
use crate::git::Repo;
use crate::policy::{GITLEAKS_FILE, Origin};
use crate::secrets::Match;

const IGNORE_FILE: &str = ".gitleaksignore";

/// A waiver, with the file and line that hold it.
pub struct Listed {
    pub waiver: Waiver,
    pub path: String,
    pub line: usize,
}

/// A line of `.gitleaksignore`. Its rule is left out, since ours have other names.
struct Ignored {
    commit: Option<String>,
    line: usize,
}

/// Each fingerprint that names a hit, with the one to store in its place if it can be guessed from.
pub struct Usage(HashMap<String, Option<String>>);

impl Usage {
    pub fn of(hits: &[Hit]) -> Self {
        let mut usage = HashMap::new();
        for hit in hits {
            let former = hit.secret().and_then(|found| found.former.as_ref());
            usage.extend(former.map(|former| (fingerprint::plain(&former.digest).to_owned(), None)));
            usage.extend(hit.stretched.clone().map(|stretched| (stretched, None)));
            usage.insert(hit.plain_fingerprint().to_owned(), hit.stretched.clone());
        }
        Self(usage)
    }
}

#[derive(Default)]
pub struct Excuses {
    waivers: BTreeMap<String, Listed>,
    ignored: HashMap<BString, Vec<Ignored>>,
    /// Warnings about lines that could not be read, and so excuse nothing.
    pub problems: Vec<Finding>,
}

impl Excuses {
    /// Where two places waive one finding, the later place's waiver holds.
    pub fn read(repo: &Repo, places: &[Origin]) -> Result<Self> {
        let mut excuses = Self::default();
        for place in places {
            let earlier = std::mem::take(&mut excuses.waivers);
            excuses.problems.clear();
            for (path, text) in waivers::read_files(repo, place)? {
                waivers::entries(&text).for_each(|(line, entry)| excuses.add_waiver(&path, line, entry));
            }
            for (fingerprint, listed) in earlier {
                excuses.waivers.entry(fingerprint).or_insert(listed);
            }
            let text = place.read(repo, IGNORE_FILE)?.unwrap_or_default();
            waivers::entries(&text).for_each(|(line, entry)| excuses.add_ignored(line, entry));
        }
        Ok(excuses)
    }

    /// Why `hit` does not block, if anything says so.
    pub fn reason(&self, hit: &Hit, inline_counts: bool) -> Option<String> {
        let is_allowlisted =
            |found: &Match| hit.commit().is_some_and(|id| found.is_allowed_in(&id.to_string()));
        Some(match (self.waiver(hit).filter(|waiver| !waiver.has_expired()), hit.secret()) {
            (Some(Waiver { reason, until: Some(day), .. }), _) => format!("{reason} (until {day})"),
            (Some(Waiver { reason, .. }), _) => reason.clone(),
            (_, Some(found)) if found.inline_allowed && inline_counts => {
                "allowed by a comment on its line".into()
            }
            (_, Some(found)) if is_allowlisted(found) => format!("its commit is allowed in {GITLEAKS_FILE}"),
            _ if self.is_ignored(hit) => format!("listed in {IGNORE_FILE}"),
            _ => return None,
        })
    }

    /// Whether `hit` has an excuse that its value would not take along to another file.
    pub fn is_tied_to_its_place(&self, hit: &Hit) -> bool {
        hit.secret().is_some_and(|found| found.inline_allowed) || self.is_ignored(hit)
    }

    /// Its waiver, even if that has expired.
    pub fn waiver(&self, hit: &Hit) -> Option<&Waiver> {
        let former = hit.secret().and_then(|found| found.former.as_ref()).filter(|former| !former.is_shared);
        [hit.fingerprint(), hit.plain_fingerprint()]
            .into_iter()
            .chain(former.map(|former| fingerprint::plain(&former.digest)))
            .find_map(|fingerprint| Some(&self.waivers.get(fingerprint)?.waiver))
    }

    fn is_ignored(&self, hit: &Hit) -> bool {
        let (Some(found), Some(entries)) = (hit.secret(), self.ignored.get(&hit.path)) else { return false };
        let commit = hit.commit().map(|id| id.to_string());
        // Where the whole file is our finding, gitleaks may have named a line of it.
        entries.iter().any(|entry| {
            (entry.commit.is_none() || entry.commit == commit)
                && found.line.is_none_or(|line| line == entry.line)
        })
    }

    /// A warning for each waiver that names a part which the key of one of `hits` shares with other keys.
    pub fn shared_waivers(&self, hits: &[&Hit]) -> Vec<Finding> {
        let formers = hits.iter().filter_map(|hit| hit.secret()?.former.as_ref());
        let shared: BTreeSet<&str> = formers
            .filter(|former| former.is_shared)
            .map(|former| fingerprint::plain(&former.digest))
            .collect();
        shared
            .into_iter()
            .filter_map(|shared| self.waivers.get(shared))
            .map(findings::shared_waiver)
            .collect()
    }

    /// A warning for each waiver that nothing uses, or that gives a password away.
    pub fn stale_waivers(&self, usage: &Usage) -> impl Iterator<Item = Finding> {
        self.waivers.iter().filter_map(|(fingerprint, listed)| match usage.0.get(fingerprint) {
            None => Some(findings::unused_waiver(listed)),
            Some(better) => better.as_deref().map(|better| findings::guessable_waiver(listed, better)),
        })
    }

    /// Of two waivers that a merge brought together, the longer one holds.
    fn add_waiver(&mut self, path: &str, line: usize, entry: &str) {
        let end = |waiver: &Waiver| waiver.until.unwrap_or(jiff::civil::Date::MAX);
        match entry.parse::<Waiver>() {
            Ok(waiver)
                if self
                    .waivers
                    .get(&waiver.fingerprint)
                    .is_some_and(|other| end(&other.waiver) >= end(&waiver)) => {}
            Ok(waiver) => {
                self.waivers
                    .insert(waiver.fingerprint.clone(), Listed { waiver, path: path.to_owned(), line });
            }
            Err(error) => self.problem(path, line, &error.to_string()),
        }
    }

    fn add_ignored(&mut self, number: usize, entry: &str) {
        let mut fields = entry.rsplitn(3, ':');
        let (Some(Ok(line)), Some(place)) = (fields.next().map(str::parse), fields.nth(1)) else {
            return self.problem(IGNORE_FILE, number, "an entry is FILE:RULE:LINE or COMMIT:FILE:RULE:LINE");
        };
        let is_id =
            |text: &str| matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let (commit, path) = match place.split_once(':') {
            Some((commit, path)) if is_id(commit) => (Some(commit.to_ascii_lowercase()), path),
            _ => (None, place),
        };
        let path = path.replace('\\', "/");
        self.ignored.entry(path.trim_start_matches("./").into()).or_default().push(Ignored { commit, line });
    }

    fn problem(&mut self, path: &str, line: usize, why: &str) {
        let message = format!("This line excuses nothing: {why}.");
        self.problems
            .push(Finding::warning(BAD_WAIVER.id, message, BAD_WAIVER.remedy).at(path).on_line(line));
    }
}
