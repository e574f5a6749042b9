//! CI on a branch, where the latest run decides whether the branch can be merged.

use crate::support::sprint::*;
use crate::support::*;

fn pipeline(repo: &Repo, before: &str, variables: &str) -> Run {
    job(repo, before, &format!("{variables} xp-hooks ci"))
}

/// Pushes past the hooks, and runs a job of the branch's pipeline as GitLab would.
fn job(repo: &Repo, before: &str, script: &str) -> Run {
    repo.sh("git push -q --no-verify origin HEAD").ok();
    let (branch, commit) =
        (repo.sh("git branch --show-current").ok().stdout.trim().to_owned(), repo.rev("HEAD"));
    repo.fresh_clone().sh(&format!(
        "CI_DEFAULT_BRANCH=main CI_COMMIT_BRANCH={branch} CI_COMMIT_SHA={commit} CI_COMMIT_BEFORE_SHA={} \
         {script}",
        repo.rev(before)
    ))
}

#[test]
fn a_branch_stays_red_until_the_secret_is_out_of_its_history() {
    let repo = Repo::gated("presets = [\"secrets\"]\n", &[]);
    pipeline(repo.write("leak.txt", token()).slip_in(), "HEAD~", "").blocked("secret/");
    pipeline(repo.edit("a.py").slip_in(), "HEAD~", "").blocked("secret/");
    pipeline(repo.write("leak.txt", "").slip_in(), "HEAD~", "").blocked("secret/");
    repo.sh("git reset -q --soft main && git commit -qm Work && git push -qf origin HEAD").ok();
    pipeline(&repo, "HEAD@{2}", "").ok();
}

#[test]
fn a_protected_branch_answers_only_for_its_latest_push() {
    let repo = Repo::published(&[(POLICY, "presets = [\"secrets\"]\n")]);
    pipeline(repo.write("leak.txt", token()).slip_in(), "HEAD~", "").blocked("secret/");
    pipeline(repo.edit("a.py").slip_in(), "HEAD~", "CI_OPEN_MERGE_REQUESTS='team/shop!1'").ok();
}

#[test]
fn a_branch_with_an_open_merge_request_owes_what_is_due_at_ship() {
    let repo = Repo::gated("", &[]);
    let proposed = "CI_OPEN_MERGE_REQUESTS='team/shop!1'";
    repo.specify().at_phase("s1", BUILD).approve().edit("a.py").commit().ok();
    pipeline(&repo, "HEAD~", "").ok();
    pipeline(&repo, "HEAD~", proposed).blocked("feedback/missing");
    repo.at_phase("s1", SHIP).give_feedback().commit().ok();
    pipeline(&repo, "HEAD~", proposed).ok();
}

#[test]
fn a_green_that_a_later_merge_request_takes_over_was_judged_at_ship() {
    let repo = Repo::gated("", &[]);
    let script = "xp-hooks ci --as-merge-request";
    repo.specify().at_phase("s1", BUILD).approve().edit("a.py").commit().ok();
    job(&repo, "HEAD~", script).blocked("feedback/missing");
    repo.at_phase("s1", SHIP).give_feedback().commit().ok();
    job(&repo, "HEAD~", script).ok().says("ci passed");
}

#[test]
fn a_branch_with_no_commit_of_its_own_does_not_answer_for_main() {
    let repo = Repo::gated("", &[("old.py", "print(1)\n")]);
    pipeline(&repo, "HEAD", "CI_OPEN_MERGE_REQUESTS='team/shop!1'").ok();
    job(&repo, "HEAD", "xp-hooks ci --as-merge-request").ok();
}
