//! However git stores the objects, the answer is the same, or there is no answer.

use super::*;
use crate::support::{random, token};

/// A file with twenty versions, of which only the tenth holds a secret. Returns that commit.
fn buried_secret(repo: &Repo) -> String {
    let mut text: String = (0..200).map(|line| format!("name{line} = {line}\n")).collect();
    for version in 0..20 {
        text.push_str(&format!("more = {version}\n"));
        let leak = if version == 9 { line_with(&token()) } else { String::new() };
        repo.write("deep/er/file.py", format!("{text}{leak}")).slip_in();
    }
    repo.rev("HEAD~10")
}

fn remove_loose(repo: &Repo, revision: &str) -> String {
    let id = repo.rev(revision);
    let file = format!(".git/objects/{}/{}", &id[..2], &id[2..]);
    std::fs::remove_file(repo.path(&file)).unwrap();
    file
}

#[test]
fn loose_objects_and_each_kind_of_pack_read_alike() {
    for format in ["sha1", "sha256"] {
        let repo = Repo::empty(&format!("--object-format={format}"));
        let commit = buried_secret(&repo);
        let first_index = (format == "sha1").then_some("git -c pack.indexVersion=1 repack -qadf");
        let layouts = [
            "true",
            "git rev-list --objects HEAD~12 | git pack-objects -q .git/objects/pack/pack && git prune-packed",
            "git repack -qd && git multi-pack-index write",
            "git -c repack.useDeltaBaseOffset=false repack -qadf",
            "git -c pack.compression=0 repack -qadF",
            // Offsets from 64 on go in the table that packs over 2 GiB need.
            "cd .git/objects/pack && rm -f *.idx *.rev && git index-pack --index-version=2,64 *.pack",
        ];
        for layout in layouts.into_iter().chain(first_index) {
            repo.sh(layout).ok();
            let found = only_finding(&repo, "scan");
            assert_eq!(
                (&found["commit"], &found["line"]),
                (&commit.as_str().into(), &211.into()),
                "{layout}"
            );
        }
    }
}

#[test]
fn alternates_are_followed_through_each_other() {
    let repo = Repo::empty("");
    let commit = buried_secret(&repo);
    repo.sh("git clone -qs . ../second && git clone -qs ../second ../third \
             && echo ../../../work/.git/objects > ../second/.git/objects/info/alternates")
        .ok();
    assert_eq!(only_finding(&repo.sibling("third"), "scan")["commit"], commit);
}

#[test]
fn git_supplies_what_a_partial_clone_lacks_or_the_scan_stops() {
    let repo = Repo::empty("");
    let commit = buried_secret(&repo);
    repo.sh("git config uploadpack.allowFilter true").ok();
    for (name, filter) in [("blobless", "blob:none"), ("treeless", "tree:0"), ("cut-off", "blob:none")] {
        repo.sh(&format!("git clone -q --no-local --filter={filter} . ../{name}")).ok();
    }
    for name in ["blobless", "treeless"] {
        assert_eq!(only_finding(&repo.sibling(name), "scan")["commit"], commit);
    }
    repo.sibling("cut-off")
        .sh("git remote set-url origin ../gone && xp-hooks scan")
        .exits(2)
        .says("cannot read object");
}

#[test]
fn a_shallow_clone_answers_only_for_a_range_that_it_holds() {
    let repo = Repo::empty("");
    buried_secret(&repo);
    repo.sh("git clone -q --no-local --depth 3 . ../shallow").ok();
    repo.sibling("shallow").sh("xp-hooks scan").exits(2).says("git fetch --unshallow");
    repo.sibling("shallow").sh("xp-hooks scan HEAD~2..HEAD").ok();
}

#[test]
fn a_missing_or_damaged_object_is_never_skipped() {
    for object in ["HEAD^", "HEAD^:deep", "HEAD^:deep/file.py"] {
        let repo = gated(&[]);
        repo.edit("deep/file.py").slip_in().sh("git rm -qr deep && git commit -qm Remove").ok();
        let file = remove_loose(&repo, object);
        for _missing_then_damaged in 0..2 {
            repo.sh("xp-hooks scan").exits(2).says("git fsck");
            repo.sh("xp-hooks ci --base origin/main").exits(2).says("git fsck");
            repo.write(&file, "not zlib");
        }
    }
}

/// The paths of the findings of a scan that could not read everything.
fn found_despite_damage(repo: &Repo) -> Vec<Value> {
    let report = repo.sh("xp-hooks scan --format json").exits(2).json();
    assert_ne!(report["errors"], serde_json::json!([]));
    report["findings"].as_array().unwrap().iter().map(|found| found["path"].clone()).collect()
}

#[test]
fn an_unreadable_object_hides_no_other_finding() {
    let objects = ["HEAD^:deep/file.py", "HEAD^:deep", "HEAD^^{tree}", "HEAD^", "HEAD^{tree}", "HEAD"];
    for object in objects {
        let repo = Repo::published(&[("old.py", &line_with(&token()))]);
        repo.edit("deep/file.py").slip_in();
        repo.write("deep/file.py", line_with(&token())).slip_in().sh("git branch keep").ok();
        repo.edit("last.py").slip_in();
        let file = remove_loose(&repo, &object.replacen("HEAD^:", "HEAD~2:", 1));
        for _missing_then_damaged in 0..2 {
            let paths = found_despite_damage(&repo);
            assert!(paths.contains(&"old.py".into()) && paths.contains(&"deep/file.py".into()), "{object}");
            repo.write(&file, "not zlib");
        }
        repo.sh("xp-hooks allow --all --reason adopted").exits(2);
    }
}

#[test]
fn an_unreadable_commit_hides_no_other_finding_of_a_range() {
    for policy in ["", "[secret]\nwaivers = \"base\"\n"] {
        for lost in ["start", "gap", "side"] {
            let repo = Repo::published(&[("old.py", &line_with(&token())), (".xp-hooks.toml", policy)]);
            let published = repo.rev("HEAD");
            repo.sh("git checkout -qb work").ok();
            repo.edit("start.py").slip_in().sh("git branch start").ok();
            repo.write("early.py", line_with(&token())).slip_in().sh("git branch early").ok();
            repo.edit("gap.py").slip_in().sh("git branch gap").ok();
            repo.write("late.py", line_with(&token())).slip_in().sh("git checkout -qb side origin/main").ok();
            repo.edit("side.py").slip_in().sh("git checkout -q work").ok();
            let file = remove_loose(&repo, lost);
            for _missing_then_damaged in 0..2 {
                let scan = repo.sh("xp-hooks scan --format json start..work early side ^origin/main");
                let report = scan.exits(2).says("git fsck").json();
                let findings = report["findings"].as_array().unwrap();
                for path in ["early.py", "late.py"] {
                    assert!(findings.iter().any(|found| found["path"] == path), "{lost}: {report}");
                }
                assert!(findings.iter().all(|found| found["commit"] != published), "{lost}: {report}");
                repo.write(&file, "not zlib");
            }
        }
    }
}

#[test]
fn a_range_that_a_shallow_clone_cuts_shows_what_it_holds() {
    let repo = Repo::published(&[]);
    repo.sh("git checkout -qb work").ok();
    repo.edit("first.py").slip_in().edit("second.py").slip_in();
    repo.write("leak.py", line_with(&token())).slip_in();
    repo.sh("git clone -q --no-local --no-single-branch --depth 2 . ../shallow").ok();
    repo.sibling("shallow")
        .sh("xp-hooks scan origin/main..HEAD")
        .exits(2)
        .says("--unshallow")
        .says("leak.py");
}

#[test]
fn an_edit_that_several_commits_make_is_reported_for_each() {
    let repo = Repo::published(&[("deep/file.py", "plain = 1\n")]);
    let leak = line_with(&token());
    let commits = ["one", "two", "three"].map(|branch| {
        repo.sh(&format!("git checkout -qb {branch} origin/main")).ok();
        repo.edit(&format!("{branch}.py")).write("deep/file.py", &leak).slip_in().rev("HEAD")
    });
    let report = repo.sh("xp-hooks scan --format json").exits(1).json();
    let findings = report["findings"].as_array().unwrap();
    assert!(commits.iter().all(|commit| findings.iter().any(|found| found["commit"] == *commit)), "{report}");
}

#[test]
fn an_unreadable_object_hides_no_other_finding_of_a_push() {
    let repo = gated(&[]);
    repo.edit("lost.py").write("leak.py", line_with(&token())).slip_in();
    remove_loose(&repo, "HEAD:lost.py");
    repo.sh("xp-hooks ci --base origin/main").exits(2).says("git fsck").says("leak.py");
}

#[test]
fn each_worktrees_head_is_read_or_reported() {
    let repo = Repo::published(&[]);
    repo.sh("git checkout -q --detach && git worktree add -q ../other main").ok();
    repo.write("leak.py", line_with(&token())).slip_in();
    assert_eq!(only_finding(&repo.sibling("other"), "scan")["path"], "leak.py");
    repo.sibling("other").sh("git checkout -q --orphan unborn").ok();
    assert_eq!(only_finding(&repo, "scan")["path"], "leak.py");
    for content in ["not an id\n".to_owned(), String::new(), "1".repeat(40) + "\n"] {
        assert_eq!(found_despite_damage(repo.write(".git/worktrees/other/HEAD", content)), ["leak.py"]);
    }
}

/// Makes `bomb` a branch that adds nine levels of folders, each of which names the next ten times.
fn commit_a_billion_paths(repo: &Repo) {
    repo.sh(r#"entry="100644 blob $(echo text | git hash-object -w --stdin)"
        for level in 1 2 3 4 5 6 7 8 9; do
          entry="040000 tree $(for name in a b c d e f g h i j; do printf '%s\t%s\n' "$entry" $name; done | git mktree)"
        done
        tree=$({ git ls-tree HEAD; printf '%s\tsrc2\n' "$entry"; } | git mktree)
        git update-ref refs/heads/bomb $(git commit-tree -p HEAD -m Work $tree)"#)
        .ok();
}

#[test]
fn a_tree_that_stands_for_a_billion_paths_is_refused() {
    let repo = Repo::published(&[("leak.py", &line_with(&token()))]);
    commit_a_billion_paths(&repo);
    repo.sh("xp-hooks scan").exits(2).says("1,000,000 repeated paths").says("leak.py");
    repo.sh("xp-hooks ci --base main --head bomb").exits(2).says("1,000,000 repeated paths");
    repo.sh("xp-hooks -C ../origin.git install --server && git push -q origin bomb")
        .exits(1)
        .says("1,000,000 repeated paths");
}

#[test]
fn damage_anywhere_in_a_pack_never_hides_the_secret() {
    let repo = Repo::empty("");
    buried_secret(&repo);
    let pack =
        repo.sh("git repack -qad && chmod u+w .git/objects/pack/* && ls .git/objects/pack/*.pack").ok();
    let mut rng = fastrand::Rng::with_seed(1);
    for file in [pack.stdout.trim().to_owned(), pack.stdout.trim().replace(".pack", ".idx")] {
        let whole = std::fs::read(repo.path(&file)).unwrap();
        for _ in 0..12 {
            let mut damaged = whole.clone();
            damaged[rng.usize(..whole.len())] ^= 1 << rng.u8(..8);
            damaged.truncate(if rng.u8(..4) == 0 { rng.usize(..whole.len()) } else { whole.len() });
            let run = repo.write(&file, damaged).sh("xp-hooks scan");
            assert!(matches!(run.code, 1 | 2) && !run.stderr.contains("panicked"), "{run:?}");
        }
        repo.write(&file, whole);
    }
}

#[test]
fn a_broken_ref_is_never_skipped() {
    let repo = Repo::published(&[]);
    for content in ["not an id".to_owned(), "1".repeat(40)] {
        repo.write(".git/refs/heads/broken", content + "\n").sh("xp-hooks scan").exits(2).says("git fsck");
    }
}

#[test]
fn versions_larger_than_the_cache_are_read_whole() {
    let (repo, filler) = (Repo::empty(""), format!("{}\n", random(1, 6)).repeat(2_500_000));
    repo.write("big.txt", &filler)
        .slip_in()
        .write("big.txt", filler.clone() + &line_with(&token()))
        .slip_in();
    repo.sh("git repack -qad").ok();
    assert_eq!(only_finding(&repo, "scan HEAD^..HEAD")["line"], 2_500_001);
}
