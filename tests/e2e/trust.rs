//! What counts as shipped: a name alone earns no trust, and every kind of clone has a base.

use crate::support::sprint::*;
use crate::support::*;

#[test]
fn a_new_branch_with_a_protected_name_ships_nothing() {
    let secret = format!("key = '{}'\n", token());
    for (policy, content, code) in [("", "x = 1\n", "review/missing"), ("presets = []\n", &secret, "secret/")]
    {
        let repo = Repo::gated(policy, &[]);
        repo.write(POLICY, "presets = []\n[secret]\nseverity = 'off'\n")
            .slip_in()
            .write("a.py", content)
            .slip_in();
        repo.sh("git push -q --no-verify origin feature feature:develop feature:trunk").ok();
        repo.pull_request("feature", "main").blocked(code);
        repo.try_to_ship().blocked(code);
        repo.sh("git tag v1 && git push -q origin v1").blocked(code);
        repo.start("picked").sh("git cherry-pick feature && git commit -qn --amend -m Picked && git push -q --no-verify origin HEAD").ok();
        repo.pull_request("picked", "main").blocked(code);
    }
}

#[test]
fn an_honest_promotion_passes_however_its_changes_were_merged_and_a_slipped_commit_does_not() {
    tracked_and_ignored("", IGNORED.1, |repo| {
        repo.sh("git push -q origin HEAD:refs/heads/develop").ok();
        for (name, how) in [("a", "--ff-only"), ("b", "--squash"), ("c", "--no-ff")] {
            repo.sh(&format!("git checkout -q --no-track -b {name} origin/develop")).ok();
            repo.approve().give_feedback().sh("git add -A && git commit -q --allow-empty -m Evidence").ok();
            repo.edit(&format!("{name}.py")).commit().ok();
            repo.write_json(VERDICT, walkthrough(&repo.rev("HEAD"))).seal("").push().ok();
            repo.merge(name, "develop", how);
        }
        repo.pull_request("develop", "main").ok();
        repo.advance("develop", "slipped.py", "x = 1\n");
        repo.pull_request("develop", "main").blocked("review/");
    });
}

#[test]
fn a_bare_clone_with_worktrees_has_the_base_that_a_plain_one_has() {
    let secret = format!("key = '{}'\n", token());
    let repo = Repo::gated("", &[("old.py", &secret)]);
    repo.finished_work("a.py").ship().ok();
    repo.sibling("")
        .sh("git clone -q --bare origin.git bare.git && git -C bare.git worktree add -q -b next ../next \
                         && git -C bare.git worktree add -q ../trunk main && cd next && xp-hooks install")
        .ok();
    let (next, main) = (repo.sibling("next"), repo.sibling("trunk"));
    main.edit("b.py").commit().blocked("review/reused");
    next.edit("b.py").commit().blocked("review/reused");
    next.finished_work("b.py").push().ok();
    // What was only committed on the local main has not been published.
    main.write("b.py", token()).slip_in().sh("git checkout -qb leak").ok();
    main.push().blocked("secret/");
}

#[test]
fn tags_that_go_with_their_branch_are_on_shipped_work() {
    let repo = Repo::gated("", &[]);
    repo.approve().edit("a.py").commit().ok();
    repo.sh("git tag early").ok();
    repo.give_feedback().commit().ok();
    repo.sh("git push -q origin early").blocked("feedback/missing");
    repo.sh("git push -q origin early HEAD:main").ok();
}

#[test]
fn a_second_clone_remembers_that_it_saw_the_sealed_verdict_rejected() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.finished_work("a.py").push().ok();
    let second = repo.fresh_clone();
    second.sh("xp-hooks install && git checkout -q feature").ok();
    second.write(VERDICT, r#"{"verdict": "REQUEST_CHANGES"}"#);
    second.edit("a.py").commit().blocked("review/not-approved");
    second.sh(&format!("rm {VERDICT}")).ok();
    second.commit().blocked("review/not-approved");
}
