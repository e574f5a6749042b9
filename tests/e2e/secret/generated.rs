//! On generated histories, `scan` finds exactly what scanning every version of every file whole does.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use base64::Engine;
use fastrand::Rng;
use xp_hooks::secrets::{Match, Scanner};

use super::*;
use crate::support::random;

/// Names that sort differently as files and as folders, and one that the policy excludes.
const NAMES: [&str; 7] = ["a", "a.py", "a-b", "a0", "lib", "notes.yml", "fixtures"];

type Files = BTreeMap<String, Vec<String>>;
/// Commit, path, line and fingerprint.
type Place = (String, String, u64, String);

struct Commit {
    parents: Vec<usize>,
    files: Files,
}

fn random_lines(rng: &mut Rng) -> Vec<String> {
    // Few enough values that the same one turns up in several places.
    let token = format!("{}_{}", "ghp", random(rng.u64(..40), 36));
    let encoded = base64::prelude::BASE64_STANDARD.encode(format!("the key in use is {token} today"));
    match rng.u8(..14) {
        0 => vec![line_with(&token)],
        1 => vec![format!("{}\n", &encoded[..64]), format!("{}\n", &encoded[64..])],
        2 => vec![format!("{}: {}\n", "password", random(rng.u64(..40), 64))],
        // Halves of a token, which later edits may join or part.
        3 => vec![token[..20].to_owned(), format!("{}\n", &token[20..])],
        _ => (0..rng.usize(1..30)).map(|_| format!("count{} = {}\n", rng.u16(..), rng.u16(..))).collect(),
    }
}

fn edit(rng: &mut Rng, files: &mut Files) {
    let old = rng.choice(files.keys().cloned().collect::<Vec<_>>());
    let new = (0..rng.usize(1..4)).map(|_| NAMES[rng.usize(..NAMES.len())]).collect::<Vec<_>>().join("/");
    let (path, mut lines) = match (old, rng.u8(..10)) {
        (None, _) | (_, 0) => (new, Vec::new()),
        (Some(old), 1) => return drop(files.remove(&old)),
        (Some(old), 2) => (new, files[&old].clone()),
        (Some(old), 3) => (new, files.remove(&old).unwrap()),
        (Some(old), _) => (old.clone(), files[&old].clone()),
    };
    for _ in 0..rng.usize(..4) {
        let at = rng.usize(..=lines.len());
        let end = (at + rng.usize(..3)).min(lines.len());
        lines.splice(at..end, random_lines(rng));
    }
    files.retain(|other, _| {
        !other.starts_with(&format!("{path}/")) && !path.starts_with(&format!("{other}/"))
    });
    files.insert(path, lines);
}

fn generate(rng: &mut Rng, length: usize) -> Vec<Commit> {
    let mut commits: Vec<Commit> = Vec::new();
    for number in 0..length {
        let count = if number == 0 { 0 } else { [1, 1, 1, 1, 1, 1, 2, 2, 3][rng.usize(..9)] };
        let parents: BTreeSet<_> = (0..count).map(|_| rng.usize(number.saturating_sub(4)..number)).collect();
        let mut files = parents.first().map(|first| commits[*first].files.clone()).unwrap_or_default();
        for (path, lines) in parents.iter().skip(1).flat_map(|other| &commits[*other].files) {
            match files.get_mut(path) {
                Some(ours) if rng.bool() => ours.clone_from(lines),
                Some(ours) if ours != lines => ours.extend(lines.iter().rev().take(5).cloned()),
                _ => {}
            }
        }
        (0..rng.usize(..5)).for_each(|_| edit(rng, &mut files));
        commits.push(Commit { parents: parents.into_iter().collect(), files });
    }
    commits
}

/// Each commit gets the branch `c<number>`. Returns their ids.
fn import(rng: &mut Rng, repo: &Repo, commits: &[Commit]) -> Vec<String> {
    let mut stream = String::new();
    for (number, commit) in commits.iter().enumerate() {
        let time = 1_700_000_000 + number * 60 + rng.usize(..200);
        let head = format!("commit refs/heads/c{number:03}\nmark :{}", number + 1);
        writeln!(stream, "{head}\ncommitter Dev <dev@example.com> {time} +0000\ndata 4\n{number:04}")
            .unwrap();
        for (position, parent) in commit.parents.iter().enumerate() {
            writeln!(stream, "{} :{}", if position == 0 { "from" } else { "merge" }, parent + 1).unwrap();
        }
        stream.push_str("deleteall\n");
        for (path, text) in commit.files.iter().map(|(path, lines)| (path, lines.concat())) {
            let mode = if rng.u8(..20) == 0 { 755 } else { 644 };
            writeln!(stream, "M {mode} inline {path}\ndata {}\n{text}", text.len()).unwrap();
        }
    }
    let ids = repo.feed("git fast-import --quiet && git for-each-ref --format='%(objectname)'", stream).ok();
    ids.stdout.lines().map(str::to_owned).collect()
}

fn plain_scan(commits: &[Commit], ids: &[String]) -> BTreeSet<Place> {
    let (scanner, mut scanned) = (Scanner::default(), BTreeMap::new());
    let mut matches = |path: &String, lines: &Vec<String>| -> Vec<Match> {
        if path.split('/').any(|name| name == "fixtures") {
            return Vec::new();
        }
        let whole = || scanner.scan(path.as_bytes(), lines.concat().as_bytes()).matches;
        scanned.entry((path.clone(), lines.clone())).or_insert_with(whole).clone()
    };
    let mut places = BTreeSet::new();
    for (commit, id) in commits.iter().zip(ids) {
        let parents = || commit.parents.iter().flat_map(|parent| &commits[*parent].files);
        for (path, lines) in &commit.files {
            let is_new_path = parents().all(|(old, _)| old != path);
            let is_source =
                |old: &String| if is_new_path { !commit.files.contains_key(old) } else { old == path };
            let known: Vec<_> = parents()
                .filter(|(old, _)| is_source(old))
                .flat_map(|(old, text)| matches(old, text))
                .collect();
            for found in matches(path, lines) {
                if known.iter().all(|old| old.digest != found.digest) {
                    places.insert((
                        id.clone(),
                        path.clone(),
                        found.line.unwrap_or(0) as u64,
                        found.digest[..16].into(),
                    ));
                }
            }
        }
    }
    places
}

fn fast_scan(repo: &Repo, revisions: &str) -> BTreeSet<Place> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let place = |it: &Value| {
        (text(&it["commit"]), text(&it["path"]), it["line"].as_u64().unwrap_or(0), text(&it["fingerprint"]))
    };
    findings(repo, &format!("scan {revisions}")).iter().map(place).collect()
}

#[test]
fn the_fast_path_equals_a_plain_scan_of_whole_files() {
    let mut compared = 0;
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        // The short histories stay on one thread.
        let commits = generate(&mut rng, if seed < 4 { 20 } else { 120 });
        let repo = Repo::empty(if seed % 4 == 3 { "--object-format=sha256" } else { "" });
        let ids = import(&mut rng, &repo, &commits);
        repo.write(crate::support::POLICY, format!("{SECRETS_ONLY}[secret]\nexclude = [\"fixtures\"]\n"));
        let mut expected = plain_scan(&commits, &ids);
        compared += expected.len();
        for layout in ["true", "git repack -qadf --depth=200"] {
            repo.sh(layout).ok();
            let found = fast_scan(&repo, "");
            let differing: Vec<_> = found.symmetric_difference(&expected).collect();
            assert!(differing.is_empty(), "seed {seed}, after `{layout}`: {differing:#?}");
        }
        let range = format!("{}..{}", ids[ids.len() / 2], ids[ids.len() - 1]);
        let listed = repo.sh(&format!("git rev-list {range}")).ok();
        expected.retain(|(commit, ..)| listed.stdout.contains(commit));
        assert_eq!(fast_scan(&repo, &range), expected, "seed {seed}, {range}");
    }
    assert!(compared > 100, "only {compared} findings were compared");
}
