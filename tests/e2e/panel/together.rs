//! A review's record beside other branches, other verdicts and a base that moves.

use crate::support::sprint::*;
use crate::support::*;

fn numbered() -> String {
    (1..=20).map(|line| format!("line {line}\n")).collect()
}

fn ship_ready(repo: &Repo, edit: &str) {
    repo.sh(&format!("{edit} && git add -A")).ok();
    repo.review("").ok();
    repo.sh("xp-hooks feedback \"Learned on $(git branch --show-current)\" && git commit -qm Work").ok();
    repo.push().ok();
}

fn rewrite(line: usize) -> String {
    format!("sed 's/^line {line}$/edited {line}/' src/base.py > .git/edited && cp .git/edited src/base.py")
}

#[test]
fn a_design_review_serves_its_stack_and_no_other_branch() {
    for how in ["--no-ff", "--squash"] {
        let repo = Repo::with_panel("", &[("specification.yaml", "goal: x\n")]);
        repo.review("--design").ok();
        repo.edit("test_a.py").sh("xp-hooks feedback Lower && git add -A && git commit -qm Lower").ok();
        repo.push().ok();
        repo.start("other").edit("c.py").commit().blocked("review/missing");
        repo.sh("git reset -q --hard && git checkout -qb upper feature").ok();
        repo.edit("test_b.py").sh("xp-hooks feedback Upper && git add -A && git commit -qm Upper").ok();
        repo.push().ok();
        repo.merge("feature", "main", how);
        repo.sh("git checkout -q upper && git fetch -q && git merge -q -X ours --no-edit origin/main").ok();
        repo.push().ok();
        repo.merge("upper", "main", how);
    }
}

#[test]
fn a_later_rejection_in_the_workflows_own_file_outranks_a_record() {
    let old = approval().to_string();
    for files in [&[IGNORED][..], &[(VERDICT, &old)]] {
        let repo = Repo::with_panel("", files);
        ship_ready(&repo, "echo a > a.py");
        repo.write(VERDICT, r#"{"verdict": "REQUEST_CHANGES"}"#);
        repo.sh("git commit -qnam Rejected --allow-empty").ok();
        repo.push().blocked("review/not-approved");
        ship_ready(&repo, "echo b > a.py");
        repo.pull_request("feature", "main").ok();
    }
}

#[test]
fn main_stays_green_when_the_lower_branch_is_fixed_later() {
    let repo = Repo::with_panel("", &[]);
    ship_ready(&repo, "echo a > lower.py");
    ship_ready(&repo, "git checkout -qb upper && echo b > upper.py");
    repo.sh("git checkout -q feature && echo fix >> lower.py && git add -A").ok();
    repo.review("").ok();
    repo.commit().ok();
    repo.push().ok();
    repo.merge("feature", "main", "--no-ff");
    repo.merge("upper", "main", "--no-ff");
}

#[test]
fn a_stack_may_share_a_file_with_the_base_but_not_drop_a_reviewed_hunk() {
    let repo = Repo::with_panel("", &[("src/base.py", &numbered())]);
    ship_ready(&repo, &rewrite(5));
    ship_ready(&repo, &format!("git checkout -qb upper && {}", rewrite(12)));
    ship_ready(repo.start("other"), &rewrite(18));
    repo.merge("other", "main", "--squash");
    repo.sh("git checkout -qb dropped upper && git merge -q --no-verify --no-edit origin/main").ok();
    repo.write("src/base.py", repo.read("src/base.py").replace("edited 5", "line 5"));
    repo.slip_in().push().blocked("review/code-changed");
    repo.merge("feature", "main", "--no-ff");
    repo.merge("upper", "main", "--no-ff");
}

#[test]
fn a_rename_and_an_edit_of_one_file_merge_in_either_order() {
    for order in [["feature", "other"], ["other", "feature"]] {
        let repo = Repo::with_panel("", &[("src/base.py", &numbered())]);
        ship_ready(&repo, "git mv src/base.py src/moved.py");
        ship_ready(repo.start("other"), &rewrite(5));
        for branch in order {
            repo.merge(branch, "main", "--squash");
        }
    }
}

#[test]
fn one_review_clears_a_promotion_that_lacks_evidence() {
    let repo = Repo::with_panel("", &[]);
    repo.sh("git checkout -qb develop").ok();
    repo.edit("a.py").slip_in().sh("git push -q --no-verify origin develop").ok();
    repo.pull_request("develop", "main").blocked("review/missing").says("review --base origin/main");
    repo.review("--base HEAD~0^{tree}").exits(2);
    repo.review("--base origin/main").ok();
    repo.sh("xp-hooks feedback Promoted && git commit -qm Review && git push -q origin develop").ok();
    repo.pull_request("develop", "main").ok();
}

#[test]
fn a_secret_that_was_removed_again_does_not_reach_main_through_develop() {
    let repo = Repo::with_panel("", &[]);
    repo.write("a.py", format!("t = '{}'\n", token())).slip_in();
    repo.sh("git rm -q a.py && git commit -qnm Remove && git push -q --no-verify origin HEAD HEAD:develop")
        .ok();
    repo.pull_request("feature", "main").blocked("secret/");
}

#[test]
fn a_trunk_of_small_changes_can_be_tagged() {
    let repo = Repo::with_panel("mode = 'trunk'\n[exempt]\nsmall = { files = 3, lines = 20 }\n", &[]);
    repo.sh("git checkout -q main && git tag v0 && git push -q --no-verify origin v0").ok();
    for name in ["a.py", "b.py"] {
        repo.write(name, numbered()).sh("git add -A && git commit -qm Small && git push -q origin main").ok();
    }
    repo.sh("git tag v1 && git push -q origin v1").ok();
}

#[test]
fn a_rule_for_work_folders_never_passes_for_want_of_one() {
    let (kind, rule) =
        ("[work.spec]\nfolders = ['specs/{id}/']\n", "[review.verdicts.own]\npaths = ['{work}/v.json']\n");
    let repo = Repo::with_panel(&format!("{kind}{rule}"), &[]);
    repo.edit("a.py").commit().blocked("plan/missing");
    for policy in [rule.to_owned(), format!("{kind}{rule}work = 'specs'\n")] {
        repo.write("trial.toml", &policy).sh("xp-hooks check --policy trial.toml").exits(2).says("[work.");
    }
}

#[test]
fn feedback_clears_a_sealed_branch_while_the_disk_holds_another_branchs_verdict() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.approve().edit("a.py").seal("").start("other").approve().edit("b.py").commit().ok();
    repo.sh("git checkout -q feature").ok();
    repo.push().blocked("feedback/missing");
    repo.sh("xp-hooks feedback Learned && git commit -qm Feedback").ok();
    repo.push().ok();
}

#[test]
fn a_review_clears_a_lower_branch_whose_record_the_upper_one_has_shipped() {
    let repo = Repo::with_panel("", &[IGNORED]);
    ship_ready(&repo, "echo a > lower.py");
    ship_ready(&repo, "git checkout -qb upper && echo b > upper.py");
    repo.merge("upper", "main", "--squash");
    ship_ready(&repo, "git checkout -q feature");
}

#[test]
fn a_lapsed_review_lends_no_strength_to_a_weaker_one() {
    let repo = Repo::with_panel("", &[("specification.yaml", "goal: x\n")]);
    repo.edit("test_a.py").review("--design").ok();
    repo.edit("src/core/a.py").sh("git add -A").ok();
    repo.review("").ok();
    repo.sh("xp-hooks feedback Learned && git commit -qm Work").ok();
    repo.edit("src/core/a.py").commit().ok();
    repo.push().blocked("level/upgrade");
}

#[test]
fn a_rejection_of_a_record_counts_in_its_own_commit_and_after_a_checkout() {
    let old = approval().to_string();
    for files in [&[IGNORED][..], &[(VERDICT, &old)]] {
        let repo = Repo::with_panel("", files);
        repo.edit("a.py").review("").ok();
        repo.sh("xp-hooks feedback Learned").ok();
        repo.write(VERDICT, r#"{"verdict": "REQUEST_CHANGES"}"#).slip_in();
        repo.push().blocked("review/not-approved").says(&format!("A newer verdict at {VERDICT}"));
        repo.sh("git checkout -q main && git checkout -q feature").ok();
        repo.push().blocked("review/not-approved");
    }
}

#[test]
fn a_record_supersedes_the_rejection_that_came_before_it() {
    let repo = Repo::with_panel("presets = []\n[review.verdicts.x]\npaths = ['v.yaml']\n", &[]);
    repo.write("v.yaml", "verdict: REJECTED\n").edit("a.py").review("").ok();
    repo.commit().ok();
    repo.push().ok();
    repo.merge("feature", "main", "--squash");
}

#[test]
fn a_staged_rejection_stops_a_push_that_a_design_review_would_let_through() {
    let repo = Repo::with_panel("", &[("specification.yaml", "goal: x\n")]);
    repo.review("--design").ok();
    repo.edit("test_a.py").sh("xp-hooks feedback Learned && git add -A && git commit -qm Work").ok();
    repo.all_say(panel::objection("It leaks")).review("").exits(1);
    repo.push().blocked("review/not-approved");
}

#[test]
fn the_sprints_design_may_be_reviewed_again_under_a_stack() {
    let repo = Repo::with_panel("", &[IGNORED]);
    repo.specify().at_phase("s1", SHIP).review("--design").ok();
    repo.edit("test_a.py").sh("xp-hooks feedback Lower && git add -A && git commit -qm Lower").ok();
    repo.sh("git checkout -qb upper").ok();
    repo.edit("test_b.py").commit().ok();
    repo.sh("git push -q origin HEAD && git checkout -q feature").ok();
    repo.specify().review("--design").ok();
    repo.commit().ok();
    repo.push().ok();
    repo.pull_request("upper", "main").ok();
    repo.merge("feature", "main", "--no-ff");
    repo.merge("upper", "main", "--no-ff");
}

#[test]
fn one_design_review_serves_a_rule_for_a_folder_and_a_plain_one() {
    let rules = "presets = []\n[work.spec]\nfolders = ['specs/{id}/']\n\
        [review.verdicts.a]\nof = 'design'\nspecification = ['goal.md']\n\
        [review.verdicts.b]\nof = 'design'\nspecification = ['{work}/spec.md']\n";
    let repo = Repo::with_panel(rules, &[("goal.md", "Goal\n")]);
    repo.write("specs/one/spec.md", "Spec\n").edit("a.py").review("--design").ok();
    repo.commit().ok();
}
