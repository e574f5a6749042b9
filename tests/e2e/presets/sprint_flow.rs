//! The `sprint-flow` preset: feedback, the sprint's state, and levels.

use serde_json::json;

use crate::support::sprint::*;
use crate::support::*;

#[test]
fn a_sprint_goes_from_design_to_merge() {
    tracked_and_ignored("", IGNORED.1, |repo| {
        repo.at_phase("s1", 2).specify().write("docs/design.md", "Design\n").commit().ok();
        repo.edit("src/app.py").commit().blocked("review/missing");
        repo.approve().at_phase("s1", BUILD).commit().ok();
        repo.seal("").push().ok();
        repo.pull_request("feature", "main").blocked("feedback/missing").says("sprint/not-shipping");
        repo.at_phase("s1", SHIP).seal("").push().blocked("feedback/missing");
        repo.write(FEEDBACK, "# Feedback\n\n## Lessons\n<!-- fill in -->\n-\n")
            .seal("")
            .push()
            .blocked("feedback/empty");
        repo.give_feedback().seal("").push().ok();
        repo.merge("feature", "main", "--no-ff");
        repo.start("next").at_phase("s2", BUILD).edit("src/app.py").commit().blocked("review/reused");
    });
}

#[test]
fn feedback_is_due_unless_the_state_says_that_shipping_has_not_begun() {
    let history = |name: &str| json!([{"phase": 1, "name": name, "status": "completed"}]);
    let states = [
        (json!({"phase": 2}), true),
        (json!({"phase": -0.5}), true),
        (json!({"phase": 5, "phase_history": history("PLAN")}), true),
        (json!({"phase": 5, "pause_reason": "none"}), true),
        (json!({"phase": 5, "phase_history": history("PREP")}), false),
        (json!({"phase": 5}), false),
        (json!({"phase": 6, "pause_reason": "none"}), false),
        (json!({"status": "running"}), false),
    ];
    let repo = Repo::gated("", &[]);
    repo.specify().approve().edit("a.py").commit().ok();
    repo.push().blocked("feedback/missing");
    for (state, is_in_progress) in states {
        let pushed = repo.write_json(STATE, state).slip_in().push();
        _ = if is_in_progress { pushed.ok() } else { pushed.blocked("feedback/missing") };
    }
    repo.write(".sprint-state/feedback-log.md", "Learned.\n").slip_in().push().ok();
}

#[test]
fn only_a_finished_sprint_ships() {
    let repo = Repo::gated("", &[]);
    repo.specify().approve().give_feedback().edit("a.py");
    let skipped = |phase: u32, name: &str| json!({"phase_history": [{"phase": phase, "phase_name": name, "status": "skipped"}]});
    let faults = [
        (json!({"phase": 4, "status": "completed"}), "sprint/not-shipping"),
        (json!({"_schema_version": null}), "stricter"),
        (json!({"pause_reason": "wait_uat"}), "sprint/waiting"),
        (json!({"metrics": {"tests_failed": 2}}), "sprint/tests-failed"),
        (skipped(4, "USER ACCEPTANCE"), "sprint/phase-skipped"),
        (skipped(5, "FEEDBACK"), "sprint/phase-skipped"),
        (json!({"metrics": {"tests_failed": ["test_cart"]}}), "sprint/tests-failed"),
        (skipped(6, "用户验收"), "sprint/phase-skipped"),
    ];
    for (fault, code) in faults {
        repo.write_json(STATE, with(state("s1", SHIP), fault)).slip_in().ship().blocked(code);
    }
    repo.write_json(STATE, with(state("s1", SHIP), skipped(1, "PREP")));
    repo.write(SPEC, "requirements: []\n").approve().slip_in().ship().blocked("sprint/specification");
    for spec in ["requirements:\n  - id: R1\n", "requirements:\n  - text: Note: a colon\n"] {
        repo.write(SPEC, spec).approve().slip_in().try_to_ship().ok().says("warning sprint/specification");
    }
    repo.write(SPEC, "reqs:\n  - acs: [A1]\n").approve().slip_in().try_to_ship().ok().never_says("sprint/");
    for (failed, code) in [("3/40", "sprint/tests-failed"), ("a few", "sprint/corrupt")] {
        let metrics = json!({"metrics": {"tests_failed": failed}});
        repo.write_json(STATE, with(state("s1", SHIP), metrics)).slip_in().ship().blocked(code);
    }
    repo.at_phase("s1", SHIP);
    let issues = ".sprint-state/phase-outputs/emergent-issues.md";
    repo.write(SPEC, "requirements: [R1]\nacceptance_criteria: [A1]\n").approve();
    repo.write(issues, "## Critical\n\nNone.\n- [x] Leak\n\n## Major\n- Slow\n")
        .slip_in()
        .push()
        .ok()
        .never_says("sprint/");
    repo.write(issues, "## Critical\n- Data loss\n## Major\n")
        .slip_in()
        .ship()
        .ok()
        .says("sprint/critical-issue")
        .says("Data loss");
}

#[test]
fn the_whole_change_sets_the_level() {
    let light = json!({"level": "轻量", "rounds": 1, "experts": ["A", "B"]});
    let standard = json!({"level": "standard", "rounds": 2, "experts": ["A", "B"]});
    let objection = |round: u32| json!({format!("round{round}_verdicts"): {"A": "REQUEST_CHANGES"}});
    let cases: [(_, &[&str], _); 16] = [
        (light.clone(), &["a.py", "tests/test_a.py"], None),
        (light.clone(), &["a.py"], Some("from light to standard: the change touches no test")),
        (light.clone(), &["a.py", "b.py", "c.py", "d.py", "e.py", "a_test.py"], Some("6 files")),
        (light.clone(), &["big.py", "a_test.py"], Some("202 lines")),
        (light.clone(), &["src/api/a.py", "a_test.py"], Some("public API")),
        (with(light.clone(), objection(1)), &["a.py", "a_test.py"], Some("objected")),
        (standard.clone(), &["src/a/x.py", "src/b/x.py", "tests/x.py"], None),
        (with(standard.clone(), json!({"rounds": 1})), &["a.py"], None),
        (with(light.clone(), json!({"rounds": 2})), &["a.py", "a_test.py"], Some("took 2 rounds")),
        (json!({"experts": null}), &["src/core/a.py"], Some("states 0 votes")),
        (json!({"experts": ["A", "B", "C"]}), &["src/core/a.py"], Some("states 0 votes")),
        (json!({"experts": null}), &["a.py"], None),
        (standard.clone(), &["src/core/a.py"], Some("from standard to complex: src/core/a.py")),
        (with(standard, objection(2)), &["a.py"], Some("split in round 2")),
        (json!({"experts": ["A", "B"]}), &["src/a/x.py", "src/b/x.py", "web/x.js"], Some("3 modules")),
        (json!({"level": "复杂", "rounds": [{}, {}, {}]}), &["handlers/a.py"], None),
    ];
    let repo = Repo::gated("", &[]);
    for (index, (stated, paths, trigger)) in cases.into_iter().enumerate() {
        repo.start(&format!("case{index}")).write_json(VERDICT, with(approval(), stated)).give_feedback();
        for path in paths {
            repo.write(path, "x = 1\n".repeat(if *path == "big.py" { 201 } else { 1 })).commit().ok();
        }
        _ = trigger
            .map_or_else(|| repo.push().ok(), |trigger| repo.push().blocked("level/upgrade").says(trigger));
    }
}

#[test]
fn the_level_sets_the_coverage() {
    let repo = Repo::gated("", &[(".gitignore", "coverage*\n")]);
    let measured = |percent: u32| {
        with(
            state("s1", SHIP),
            json!({"metrics": {"coverage_pct": percent}, "auto_estimate": {"estimated_level": "标准"}}),
        )
    };
    repo.specify().approve().give_feedback().edit("a.py").write_json(STATE, measured(79)).commit().ok();
    repo.push().blocked("level/coverage").says("80%");
    for (stated, code) in [("~40%", "level/coverage"), ("most", "level/corrupt")] {
        let metrics = json!({"metrics": {"coverage_pct": stated}});
        repo.write_json(STATE, with(state("s1", SHIP), metrics)).slip_in().push().blocked(code);
    }
    repo.write_json(STATE, measured(80))
        .slip_in()
        .write("coverage.xml", "<?xml version=\"1.0\"?>\n<coverage line-rate=\"0.5\"/>");
    repo.push().blocked("level/coverage").says("50.0%");
    repo.write("coverage/lcov.info", "SF:a.py\nLF:10\nLH:9\nend_of_record\n").seal("").push().ok();
    repo.sh("cat .xp-hooks/seals/*").ok().never_says("SF:a.py");
}

#[test]
fn the_specification_may_be_where_the_verdict_says() {
    let repo = Repo::gated("", &[]);
    repo.write_json(VERDICT, with(approval(), json!({"specification_path": "docs/spec.yaml"})));
    repo.specify()
        .at_phase("s1", SHIP)
        .give_feedback()
        .edit("a.py")
        .sh("mkdir docs && mv specification.yaml docs/spec.yaml")
        .ok();
    repo.commit().ok();
    repo.push().ok();
    repo.write("docs/spec.yaml", "requirements: [other]\n").commit().blocked("review/specification-changed");
}

#[test]
fn a_verdict_that_names_a_folder_as_its_specification_seals_nothing_from_it() {
    let repo = Repo::gated("", &[(".gitignore", "private/\n")]);
    repo.write("private/notes.txt", "Not for the history")
        .write_json(VERDICT, with(approval(), json!({"specification_path": "private"})));
    repo.edit("a.py").seal("").sh("cat .xp-hooks/seals/*").ok().never_says("Not for the history");
}
