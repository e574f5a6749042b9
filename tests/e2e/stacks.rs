//! A branch on top of another shares its approvals, and main stays green however the two are merged.

use crate::support::sprint::*;
use crate::support::*;

const STYLES: [&str; 3] = ["--no-ff", "--squash", "--rebase"];

#[test]
fn both_merge_in_any_style_and_then_the_approval_is_spent() {
    for how in STYLES {
        tracked_and_ignored("", IGNORED.1, |repo| {
            repo.finished_work("a.py").push().ok();
            repo.sh("git checkout -qb upper").ok();
            repo.edit("b.py").sh("git add -A && git commit -qam Upper").ok().says("policy/continued");
            repo.edit("b.py").commit().ok().never_says("warning");
            assert_eq!(repo.sh("git status --porcelain").ok().stdout, "");
            repo.push().ok().never_says("warning");
            repo.pull_request("upper", "main").ok();
            repo.merge("feature", "main", how);
            repo.merge("upper", "main", how);
            repo.start("next").edit("c.py").commit().blocked("review/reused");
        });
    }
}

#[test]
fn history_shows_a_stack_that_was_made_without_the_hooks() {
    for how in STYLES {
        tracked_and_ignored("", IGNORED.1, |repo| {
            repo.finished_work("a.py").push().ok();
            repo.sh("git checkout -qb upper").ok();
            repo.edit("b.py").slip_in().push().ok().says("warning review/unsealed");
            repo.merge("feature", "main", how);
            let before = repo.rev("origin/main");
            repo.fresh_clone().merge_as_forge("upper", "main", how);
            repo.fresh_clone()
                .sh(&format!("xp-hooks ci --base {before} --head origin/main --target main"))
                .ok()
                .says("stacked");
        });
    }
}

#[test]
fn more_work_on_a_branch_that_has_merged_is_no_stack_and_nor_is_a_copied_verdict() {
    for how in STYLES {
        let repo = Repo::gated("", &[]);
        repo.finished_work("a.py").push().ok();
        repo.start("copy").sh("git checkout -q feature -- .sprint-state").ok();
        repo.edit("b.py").slip_in().sh("git push -q --no-verify origin HEAD && git checkout -q feature").ok();
        repo.merge("feature", "main", how);
        repo.pull_request("copy", "main").blocked("review/reused");
        repo.edit("c.py").commit().blocked("review/reused");
        repo.sh("GIT_COMMITTER_DATE=\"$(($(date +%s) + 60)) +0000\" git commit -qnm Late && git push -q --no-verify origin HEAD").ok();
        repo.pull_request("feature", "main").blocked("review/reused");
    }
}

/// A second clone, with the hooks, on the pushed `branch`.
fn taken_over(repo: &Repo, branch: &str) -> Repo {
    let other = repo.fresh_clone();
    other.sh(&format!("xp-hooks install && git checkout -q {branch}")).ok();
    other
}

#[test]
fn another_clone_can_stack_twice_on_one_branch() {
    tracked_and_ignored("", IGNORED.1, |repo| {
        repo.finished_work("a.py").push().ok();
        let other = taken_over(repo, "feature");
        for name in ["left", "right"] {
            other.sh(&format!("git checkout -qb {name} feature")).ok();
            other.edit(&format!("{name}.py")).commit().ok();
            other.push().ok().never_says("warning");
        }
        ["feature", "left", "right"].iter().for_each(|name| repo.merge(name, "main", "--squash"));
    });
}

#[test]
fn a_seal_made_after_the_push_still_records_all_that_the_stack_shares() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.finished_work("a.py").push().ok();
    let other = taken_over(&repo, "feature");
    other.sh("git checkout -qb upper").ok();
    other.edit("b.py").slip_in().push().ok().says("warning review/unsealed");
    other.seal("").push().ok().never_says("warning");
    repo.merge("feature", "main", "--squash");
    repo.merge("upper", "main", "--squash");
}

#[test]
fn a_rejection_that_this_clone_has_dealt_with_does_not_block_a_later_seal() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.write(VERDICT, r#"{"verdict": "REJECTED"}"#).write("notes.md", "Draft\n").commit().ok();
    repo.push().ok();
    taken_over(&repo, "feature").finished_work("a.py").push().ok();
    repo.sh("git checkout -q main && git fetch -q && git checkout -q -B feature origin/feature").ok();
    repo.edit("a.py").commit().ok();
    repo.write(VERDICT, r#"{"verdict": "REJECTED"}"#).edit("a.py").commit().blocked("review/not-approved");
}

#[test]
fn the_lower_branch_may_replace_a_tracked_approval_that_the_upper_one_shares() {
    for how in STYLES {
        let repo = Repo::gated("", &[]);
        repo.finished_work("a.py").sh("git checkout -qb upper").ok();
        repo.edit("b.py").commit().ok();
        repo.sh("git push -q origin HEAD && git checkout -q feature").ok();
        repo.finished_work("a.py").push().ok();
        repo.pull_request("upper", "main").ok();
        repo.merge("feature", "main", how);
        repo.sh("git checkout -q upper && git merge -q -X theirs --no-edit origin/main").ok();
        repo.push().ok();
        repo.merge("upper", "main", "--squash");
    }
}

#[test]
fn a_rejection_of_the_upper_branch_leaves_the_lower_one_alone() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.finished_work("a.py").sh("git checkout -qb upper").ok();
    repo.edit("b.py").commit().ok();
    repo.write(VERDICT, r#"{"verdict": "REJECTED"}"#).edit("b.py").commit().blocked("review/not-approved");
    repo.sh(&format!("git reset -q --hard && rm {VERDICT}")).ok();
    repo.edit("b.py").commit().blocked("review/not-approved");
    repo.sh("git reset -q --hard && git checkout -q feature").ok();
    repo.edit("a.py").commit().ok();
}
