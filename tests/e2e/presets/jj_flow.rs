//! The `jj-flow` preset.

use serde_json::json;

use crate::support::sprint::*;
use crate::support::*;

const PRESET: &str = "presets = [\"jj-flow\"]\n";
const RUN: &str = ".workflow/ralph/tasks/task-a/.state/run.json";
const REVIEW: &str = ".workflow/ralph/tasks/task-a/.state/reviews/REV-1.json";

fn run(phase: &str, gates: [&str; 4]) -> serde_json::Value {
    let gates = json!({"analyze": gates[0], "plan": gates[1], "deliver": gates[2], "accept": gates[3], "archive": "PENDING"});
    json!({"run_id": "task-a", "phase": phase, "status": "IN_PROGRESS", "gates": gates, "scope": {"in": ["cart"]}})
}

fn planned() -> serde_json::Value {
    run("DELIVER", ["PASS", "N/A", "PENDING", "PENDING"])
}

fn accepted() -> serde_json::Value {
    run("ACCEPT", ["PASS"; 4])
}

fn review(repo: &Repo) -> serde_json::Value {
    json!({"run_id": "task-a", "outcome": "PASS", "review_scope": "commit", "reviewed_commit": repo.rev("HEAD"), "findings": [{"status": "RESOLVED"}]})
}

#[test]
fn a_run_goes_from_analysis_to_merge_and_then_approves_nothing() {
    tracked_and_ignored(PRESET, ".workflow/\n", |repo| {
        repo.edit("a.py").commit().blocked("ledger/missing");
        repo.write_json(RUN, run("PLAN", ["PASS", "PENDING", "PENDING", "PENDING"]))
            .commit()
            .blocked("ledger/not-planned");
        repo.write_json(RUN, planned()).commit().ok();
        repo.push().blocked("ledger/not-accepted");
        repo.write_json(RUN, accepted()).write_json(REVIEW, review(repo)).seal("").push().ok();
        repo.merge("feature", "main", "--squash");
        repo.start("next").edit("b.py").commit().blocked("ledger/missing");
        repo.write_json(RUN, with(accepted(), json!({"status": "COMPLETED", "phase": "ARCHIVE"})));
        repo.sh("mv .workflow/ralph/tasks .workflow/ralph/completed").ok();
        repo.commit().blocked("ledger/missing");
        repo.write_json(
            ".workflow/ralph/task-b/.state/run.json",
            with(accepted(), json!({"run_id": "task-b"})),
        )
        .commit()
        .ok();
        repo.seal("").push().ok();
        repo.pull_request("next", "main").ok();
    });
}

#[test]
fn a_run_archived_before_its_push_still_counts() {
    tracked_and_ignored(PRESET, ".workflow/\n", |repo| {
        repo.write_json(".workflow/ralph/completed/task-old/.state/run.json", json!({"status": "ABANDONED"}));
        repo.write_json(RUN, planned()).edit("a.py").commit().ok();
        repo.write_json(RUN, with(accepted(), json!({"status": "COMPLETED"})));
        repo.sh("mv .workflow/ralph/tasks/task-a .workflow/ralph/completed/").ok();
        repo.seal("").push().ok();
        repo.pull_request("feature", "main").ok();
    });
}

#[test]
fn acceptance_must_be_whole_and_current() {
    let repo = Repo::gated(PRESET, &[]);
    repo.write_json(RUN, planned()).edit("a.py").commit().ok();
    let faults = [
        run("ACCEPT", ["PASS", "PASS", "PENDING", "PASS"]),
        run("DELIVER", ["PASS"; 4]),
        with(accepted(), json!({"gate_issues": [{"class": "error", "waived": false}]})),
        with(accepted(), json!({"intensity": "strict", "accept_layers": {"judgment": "PENDING"}})),
        with(accepted(), json!({"status": "BLOCKED"})),
        with(accepted(), json!({"status": "ABANDONED"})),
    ];
    for fault in faults {
        repo.write_json(RUN, fault).slip_in().push().blocked("ledger/not-accepted");
    }
    let issues = json!({"gate_issues": [{"class": "error", "waived": true}, {"class": "warning"}]});
    repo.write_json(RUN, with(accepted(), issues)).slip_in().push().ok();
}

#[test]
fn the_latest_review_must_pass_for_this_run_and_this_code() {
    let repo = Repo::gated(PRESET, &[]);
    repo.write_json(RUN, with(accepted(), json!({"review": {"latest_review_id": "REV-1"}})))
        .edit("a.py")
        .commit()
        .ok();
    repo.push().blocked("ledger/review").says("missing");
    let passing = review(&repo);
    let faults = [
        json!({"outcome": "NEEDS_CHANGES"}),
        json!({"findings": [{"status": "OPEN"}]}),
        json!({"run_id": ""}),
        json!({"reviewed_commit": null}),
    ];
    for fault in faults {
        repo.write_json(REVIEW, with(passing.clone(), fault)).commit().ok();
        repo.push().blocked("ledger/review");
    }
    repo.write_json(REVIEW, passing.clone()).edit("a.py").commit().ok();
    repo.push().blocked("ledger/review").says("a.py changed");
    repo.write_json(REVIEW, with(passing, json!({"fix_commit": repo.rev("HEAD")}))).slip_in().push().ok();
}

#[test]
fn a_lite_run_must_become_full_when_it_outgrows_itself() {
    tracked_and_ignored(PRESET, ".workflow/\n", |repo| {
        let lite = with(planned(), json!({"gate_set": "lite"}));
        repo.write_json(RUN, lite.clone()).edit("a.py").commit().ok();
        let failed = json!({"gates": run("", ["PASS", "PASS", "FAIL", "PENDING"])["gates"]});
        for growth in [
            json!({"scope": {"in": ["cart", "billing"]}}),
            json!({"budget": {"max_deliver_loops": 4}}),
            failed,
        ] {
            repo.write_json(RUN, with(lite.clone(), growth)).edit("a.py").commit().blocked("ledger/promote");
        }
        repo.write_json(
            RUN,
            with(planned(), json!({"intensity": "tiny", "budget": {"max_deliver_loops": 9}})),
        )
        .commit()
        .ok();
    });
}

#[test]
fn a_used_run_counts_again_only_once_it_is_resumed() {
    tracked_and_ignored(PRESET, ".workflow/\n", |repo| {
        repo.write_json(RUN, accepted()).edit("a.py").commit().ok();
        let touched = with(accepted(), json!({"status": "READY_FOR_USER_TEST"}));
        repo.seal("").push().ok();
        repo.start("unrelated")
            .write_json(RUN, touched.clone())
            .edit("b.py")
            .commit()
            .blocked("ledger/missing");
        repo.sh("git reset -q --hard").ok();
        repo.merge("feature", "main", "--squash");
        repo.start("next").write_json(RUN, touched.clone()).edit("b.py").commit().blocked("ledger/missing");
        repo.write_json(RUN, run("DELIVER", ["PASS"; 4])).commit().ok();
        repo.write_json(RUN, touched).seal("").push().ok();
        repo.merge("next", "main", "--squash");
    });
}

#[test]
fn a_completed_run_counts_unless_it_shows_that_it_is_old() {
    let repo = Repo::gated(PRESET, &[(".gitignore", ".workflow/\n")]);
    let completed = with(accepted(), json!({"status": "COMPLETED", "phase": "ARCHIVE"}));
    repo.write_json(RUN, with(completed.clone(), json!({"updated_at": "2020-01-01T00:00:00Z"})));
    repo.edit("a.py").commit().blocked("ledger/missing");
    repo.write_json(RUN, completed).write_json(REVIEW, review(&repo)).commit().blocked("ledger/missing");
    repo.sh(&format!("rm {REVIEW}")).ok();
    repo.commit().ok();
    repo.seal("").ship().ok();
}

#[test]
fn the_earlier_layout_is_read() {
    tracked_and_ignored(PRESET, ".workflow/\n", |repo| {
        repo.write_json(".workflow/ralph/RALPH-7/run.json", accepted()).edit("a.py").commit().ok();
        let review_at = ".workflow/ralph/RALPH-7/reviews/REV-1.json";
        repo.write_json(review_at, with(review(repo), json!({"outcome": "BLOCKED"})))
            .seal("")
            .push()
            .blocked("ledger/review");
        repo.write_json(review_at, review(repo)).seal("").ship().ok();
    });
}
