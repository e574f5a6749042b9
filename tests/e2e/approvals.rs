//! An approval is for one piece of work, whether its file is tracked or ignored.

use serde_json::json;

use crate::support::sprint::*;
use crate::support::*;

fn both(play: impl Fn(&Repo)) {
    tracked_and_ignored("", IGNORED.1, play);
}

#[test]
fn last_sprints_approval_does_not_approve_new_work() {
    both(|repo| {
        repo.finished_work("a.py").push().ok();
        repo.merge("feature", "main", "--squash");
        repo.start("next").edit("b.py").commit().blocked("review/reused");
        let reformatted = repo.read(VERDICT).replace('\n', "\r\n").replace("  ", "\t");
        repo.write(VERDICT, reformatted).commit().blocked("review/reused");
        repo.approve().commit().ok();
        repo.seal("").push().blocked("feedback/reused");
        repo.give_feedback().seal("").push().ok();
    });
}

#[test]
fn an_approval_that_shipped_long_ago_cannot_be_put_back() {
    let repo = Repo::gated("", &[]);
    repo.approve().give_feedback().edit("a.py").slip_in().ship().ok();
    let old = repo.read(VERDICT);
    repo.approve().give_feedback().edit("b.py").slip_in().ship().ok();
    repo.write(VERDICT, old)
        .give_feedback()
        .edit("c.py")
        .slip_in()
        .sh("git push -q --no-verify origin HEAD")
        .ok();
    repo.pull_request("feature", "main").blocked("review/reused");
}

#[test]
fn a_verdict_that_could_be_staged_and_is_not_does_not_count() {
    let repo = Repo::gated("", &[]);
    repo.approve()
        .edit("a.py")
        .sh("git add a.py && git commit -qm Work")
        .blocked("review/missing")
        .says("not staged")
        .says("git add");
}

#[test]
fn a_corrupt_or_deleted_sprint_state_opens_nothing() {
    both(|repo| {
        repo.write(STATE, "{").edit("a.py").commit().blocked("review/missing");
        repo.approve().commit().blocked("corrupt").says("sprint-state.json");
        repo.at_phase("s1", BUILD).commit().ok();
        repo.at_phase("s2", BUILD).edit("a.py").commit().blocked("review/sprint-changed");
        repo.sh(&format!("rm {STATE}")).ok();
        repo.commit().blocked("review/sprint-changed");
    });
}

#[test]
fn a_verdict_for_another_sprint_does_not_count() {
    let repo = Repo::gated("", &[]);
    repo.at_phase("s2", BUILD).write_json(VERDICT, with(approval(), json!({"sprint_id": "s1"})));
    repo.edit("a.py").commit().blocked("review/sprint-changed");
}

#[test]
fn editing_the_specification_voids_the_approval_until_it_is_put_back() {
    both(|repo| {
        repo.specify().approve().give_feedback().edit("a.py").commit().ok();
        let approved = repo.seal("").read(SPEC);
        repo.specify().commit().ok();
        repo.edit("a.py").commit().blocked("review/specification-changed");
        repo.sh("xp-hooks seal").blocked("review/specification-changed");
        repo.slip_in().push().blocked("review/specification-changed");
        repo.sh("git push -q --no-verify origin HEAD").ok();
        repo.pull_request("feature", "main").blocked("review/specification-changed");
        repo.write(SPEC, approved).edit("a.py").commit().ok();
        repo.specify().approve().edit("a.py").commit().ok();
        repo.seal("").push().ok();
        repo.pull_request("feature", "main").ok();
    });
}

#[test]
fn without_a_seal_ci_reads_the_binding_from_history() {
    let repo = Repo::gated("", &[]);
    repo.approve().give_feedback().slip_in().specify().edit("a.py").slip_in().push().ok();
    repo.pull_request("feature", "main").ok();
    repo.specify().slip_in().sh("git push -q --no-verify origin HEAD").ok();
    repo.pull_request("feature", "main").blocked("review/specification-changed");
}

#[test]
fn an_ignored_specification_is_bound_too() {
    let repo = Repo::gated("", &[IGNORED]);
    let path = ".sprint-state/phase-outputs/specification.yaml";
    repo.approve().edit("a.py").commit().ok();
    repo.write(path, "requirements: [one]\n").edit("a.py").commit().ok();
    repo.seal("")
        .write(path, "requirements: [two]\n")
        .edit("a.py")
        .commit()
        .blocked("review/specification-changed");
}

#[test]
fn a_specification_that_was_reviewed_before_it_was_staged_is_the_approved_one() {
    both(|repo| {
        repo.advance("main", SPEC, "requirements: [old]\n");
        repo.start("next")
            .specify()
            .approve()
            .sh(&format!("git add {VERDICT}; git commit -q --allow-empty -m Verdict"))
            .ok();
        repo.give_feedback().edit("a.py").commit().ok();
        repo.seal("").push().ok();
        repo.pull_request("next", "main").ok();
    });
}

#[test]
fn a_rebase_merge_or_squash_keeps_the_approval_and_the_bases_edits_do_not_void_it() {
    let spec = |top: &str, bottom: &str| {
        format!("title: {top}\n{}requirements: [{bottom}]\n", "# spacer\n".repeat(5))
    };
    for update in ["git rebase -q origin/main", "git merge -q --no-edit origin/main"] {
        both(|repo| {
            repo.advance("main", SPEC, &spec("a", "x"));
            repo.start("work").write(SPEC, spec("a", "y")).finished_work("a.py");
            repo.advance("main", SPEC, &spec("b", "x"));
            repo.advance("main", "other.py", "x = 1\n");
            repo.sh(update).ok();
            repo.edit("a.py").commit().ok();
            repo.sh("git reset -q --soft origin/main && git commit -qm Squashed").ok();
            repo.push().ok();
            repo.merge("work", "main", "--squash");
        });
    }
}

#[test]
fn an_ignored_verdict_follows_its_branch_and_no_other() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.approve().edit("a.py").commit().ok();
    repo.sh("git branch -m renamed").ok();
    repo.edit("a.py").commit().ok();
    repo.sh("git checkout -qb stacked").ok();
    repo.edit("b.py").commit().ok();
    repo.start("merged").sh("git merge -q --no-ff --no-edit stacked && git branch -qD stacked renamed").ok();
    repo.edit("c.py").commit().ok();
    repo.start("unrelated").edit("d.py").commit().blocked("review/reused").says("accepted for feature");
    repo.sh("xp-hooks seal").blocked("review/reused");
}

#[test]
fn an_approval_given_before_branching_goes_with_the_work() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.approve().write("design.md", "Design\n").commit().ok();
    repo.start("work").edit("a.py").commit().ok();
}

#[test]
fn a_later_rejection_outranks_the_approval_for_good() {
    both(|repo| {
        let approved = repo.finished_work("a.py").read(VERDICT);
        repo.write_json(VERDICT, json!({"verdict": "REJECTED"}))
            .sh("git commit -qam Rejected --allow-empty")
            .ok();
        repo.push().blocked("review/not-approved");
        repo.edit("a.py").commit().blocked("review/not-approved");
        repo.write(VERDICT, approved).commit().blocked("review/not-approved");
        repo.approve().commit().ok();
        repo.seal("").push().ok();
    });
}

#[test]
fn one_checkout_can_go_back_to_a_sealed_branch() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.at_phase("s1", BUILD).finished_work("a.py");
    repo.start("second").at_phase("s2", BUILD).write_json(VERDICT, json!({"verdict": "REQUEST_CHANGES"}));
    repo.sh("git checkout -q feature").ok();
    repo.edit("a.py").commit().ok();
    repo.push().ok();
}

#[test]
fn evidence_on_disk_must_be_sealed_to_be_pushed() {
    let repo = Repo::gated("", &[IGNORED]);
    let home = repo.sibling("home").dir.display().to_string();
    let paths =
        json!({"isolation": [format!("{home}/w"), "/home/alice/w", "C:\\Users\\alice\\w", "/Users/alice"]});
    repo.write_json(STATE, with(state("s1", BUILD), paths)).approve().edit("a.py").commit().ok();
    repo.push().blocked("review/unsealed").says("xp-hooks seal");
    repo.seal("").sh("cat .xp-hooks/seals/*").ok().says("APPROVED").never_says("alice").never_says(&home);
    repo.sh("xp-hooks seal").ok().says("already sealed");
    repo.push().ok();
    repo.specify().approve().at_phase("s1", SHIP).give_feedback().commit().ok();
    repo.ship().blocked("unsealed");
    repo.seal("").ship().ok();
}

#[test]
fn a_team_without_ci_can_keep_evidence_local() {
    let repo = Repo::gated("evidence = \"local\"\n", &[IGNORED]);
    repo.approve().give_feedback().edit("a.py").commit().ok();
    repo.ship().ok();
    repo.edit("a.py").commit().blocked("review/reused");
    repo.approve().commit().ok();
    repo.ship().blocked("feedback/reused");
}

#[test]
fn with_no_remote_the_local_main_is_the_base() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.sh("git remote remove origin").ok();
    repo.approve().edit("a.py").commit().ok();
    repo.sh("git checkout -q main && git merge -q feature && git checkout -qb next").ok();
    repo.edit("b.py").commit().blocked("review/reused").says("base main");
}

#[test]
fn parallel_branches_seals_merge_without_conflict() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.finished_work("a.py").push().ok();
    repo.start("second").finished_work("b.py").push().ok();
    repo.merge("feature", "main", "--no-ff");
    repo.merge("second", "main", "--squash");
}

#[test]
fn a_branch_from_develop_needs_its_own_approval() {
    both(|repo| {
        repo.finished_work("a.py").sh("git push -q origin HEAD:develop && git checkout -qb mine").ok();
        repo.edit("b.py").commit().blocked("review/reused").says("origin/develop");
        repo.slip_in().ship().blocked("review/");
    });
}

#[test]
fn a_merge_is_judged_on_what_differs_from_the_automatic_result() {
    let repo = Repo::gated("", &[]);
    repo.write("notes.md", "mine\n").commit().ok();
    repo.advance("main", "a.py", "x = 1\n");
    repo.sh("git merge -q --no-edit origin/main").ok();
    repo.write("notes.md", "mine again\n").commit().ok();
    repo.advance("main", "a.py", "x = 2\n");
    repo.advance("main", "notes.md", "theirs\n");
    repo.sh("git merge origin/main").exits(1).says("CONFLICT");
    repo.write("notes.md", "both\n").edit("a.py").commit().blocked("review/missing");
    repo.write("a.py", "x = 2\n").commit().ok();
    repo.push().ok();
}

#[test]
fn a_damaged_seal_or_memory_never_passes() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.finished_work("a.py");
    repo.sh("cp -r .git/xp-hooks ../kept; for f in .git/xp-hooks/approvals-v1/*; do echo '{' > $f; done")
        .ok();
    repo.edit("a.py").commit().exits(1).says("is damaged");
    repo.sh("cp -r ../kept/. .git/xp-hooks; for f in .xp-hooks/seals/*; do echo '{' > $f; done").ok();
    repo.slip_in().push().blocked("review/corrupt").says(".xp-hooks/seals/");
}

#[test]
fn eight_worktrees_commit_at_once() {
    let repo = Repo::gated("", &[IGNORED]);
    for index in 0..8 {
        repo.sh(&format!("git worktree add -q -b w{index} ../w{index}")).ok();
        repo.sibling(&format!("w{index}")).approve().edit("a.py");
    }
    let work = "(cd ../w$i && git add -A && git commit -qm Work && xp-hooks seal && git commit -qm Seal || echo FAILED) &";
    repo.sh(&format!("for i in 0 1 2 3 4 5 6 7; do {work} done; wait")).ok().never_says("FAILED");
}

#[test]
fn an_abandoned_commit_does_not_use_the_approval_up() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.approve().edit("a.py").sh("git add -A && git commit -qm ''").exits(1);
    repo.start("other").edit("a.py").commit().ok();
}

#[test]
fn bad_news_on_disk_outranks_a_seal_of_the_same_work() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.approve().at_phase("s1", BUILD).edit("a.py").seal("").push().ok();
    repo.at_phase("s1", SHIP).edit("a.py").commit().ok();
    repo.push().blocked("feedback/missing");
}

#[test]
fn a_corrupt_artifact_cannot_be_committed_even_without_code() {
    for path in [VERDICT, STATE] {
        Repo::gated("", &[]).write(path, "{").commit().blocked("review/corrupt").says(path);
    }
}

#[test]
fn a_change_without_code_can_seal_its_other_evidence() {
    let repo = Repo::gated(
        "[artifact.files.links]\npaths = [\"links.json\"]\nwhen_changed = [\"docs\"]\n",
        &[(".gitignore", "links.json\n")],
    );
    repo.sh("xp-hooks seal").blocked("review/missing");
    repo.write("links.json", "{}").write("docs/a.md", "Text").commit().ok();
    repo.push().blocked("artifact/unsealed");
    repo.seal("").push().ok();
}

#[test]
fn seal_says_what_staged_code_will_need_to_ship() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.approve()
        .edit("a.py")
        .sh("git add -A && xp-hooks seal")
        .ok()
        .says("before shipping")
        .says("feedback/missing");
}

#[test]
fn a_pattern_binds_every_specification_that_it_finds_and_a_ticked_box_is_no_edit() {
    let policy = "[review.verdicts.delphi]\nspecification = [\"specs/*/spec.md\"]\n";
    for path in ["specs/old/spec.md", "specs/new/spec.md"] {
        let repo =
            Repo::gated(policy, &[("specs/old/spec.md", "- [ ] Old\n"), ("specs/gone/spec.md", "Gone\n")]);
        repo.write("specs/new/spec.md", "- [ ] New\n").approve().give_feedback().edit("a.py").commit().ok();
        repo.fresh_clone().sh("git rm -qr specs/gone && git commit -qm Tidy && git push -q origin HEAD").ok();
        repo.sh("git pull -q --rebase origin main").ok();
        repo.write(path, repo.read(path).replace("[ ]", "[x]")).edit("a.py").commit().ok();
        repo.write(path, "- [x] More\n")
            .edit("a.py")
            .commit()
            .blocked("review/specification-changed")
            .says(path);
        repo.slip_in().sh("xp-hooks ci --base origin/main").blocked("review/specification-changed");
    }
}

#[test]
fn a_fresh_file_is_carried_on_only_within_a_sprint() {
    for mode in ["branches", "trunk"] {
        let policy = format!(
            "presets = []\nmode = '{mode}'\n[artifact.files.plan]\npaths = ['plan.md']\nfresh = true\n"
        );
        tracked_and_ignored(&policy, "plan.md\n", |repo| {
            repo.write("plan.md", "The plan\n").edit("a.py").seal("").ship().ok();
            repo.start("next").edit("b.py").commit().blocked("artifact/reused");
            repo.sh("xp-hooks seal --continue").blocked("artifact/reused");
        });
    }
}

#[test]
fn a_verdict_in_any_format_is_read_and_stays_spent_when_it_is_reformatted() {
    for (path, first, again) in [
        ("v.yaml", "verdict: 'APPROVED'\n", "verdict: \"APPROVED\" # again\n"),
        ("v.toml", "verdict = 'APPROVED'\n", "verdict=\"APPROVED\"\n"),
        (
            "v.md",
            "---\nverdict: APPROVED\n---\nFine.\n",
            "---\r\nverdict: 'APPROVED'\r\n---\r\n\r\n**Fine.**\r\n",
        ),
        ("v.md", "# Review\n\n**Verdict**: APPROVED\n", "Verdict: APPROVED"),
    ] {
        tracked_and_ignored(
            &format!("presets = []\n[review.verdicts.x]\npaths = ['{path}']\n"),
            path,
            |repo| {
                repo.write(path, first.replace("APPROVED", "REJECTED"))
                    .edit("a.py")
                    .commit()
                    .blocked("review/not-approved");
                repo.write(path, first).seal("").ship().ok();
                repo.start("next").write(path, again).edit("b.py").commit().blocked("review/reused");
            },
        );
    }
}

#[test]
fn an_ignored_feedback_log_serves_one_branch() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.finished_work("a.py")
        .start("other")
        .approve()
        .edit("b.py")
        .seal("")
        .push()
        .blocked("feedback/reused")
        .says("feature");
    repo.sh("git push -q --no-verify origin HEAD && git push -q origin feature").ok();
    repo.pull_request("other", "main").blocked("feedback/missing");
}

#[test]
fn a_sealed_branch_keeps_its_verdict_and_leaves_the_one_on_disk_to_its_own_branch() {
    for sprints in [false, true] {
        let repo = Repo::gated("", &[IGNORED]);
        let begin = |id: &str| if sprints { repo.specify().at_phase(id, SHIP) } else { &repo };
        begin("s1").finished_work("a.py").start("second");
        begin("s2").approve().give_feedback().sh("git stash -qu && git checkout -q feature").ok();
        repo.edit("a.py").commit().ok();
        repo.push().ok();
        repo.sh("git checkout -q second; git stash pop -q || true").ok();
        repo.edit("b.py").commit().ok();
        repo.seal("").push().ok();
    }
}

#[test]
fn a_corrupt_verdict_that_only_the_level_reads_is_a_finding() {
    let repo = Repo::gated("[review]\nseverity = 'off'\n", &[]);
    repo.write(VERDICT, "{").give_feedback().edit("a.py").slip_in().push().blocked("level/corrupt");
}
