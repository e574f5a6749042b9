//! The `juanjuan` preset.

use serde_json::json;

use crate::support::sprint::*;
use crate::support::*;

const PRESET: &str = "presets = [\"juanjuan\"]\n";
const IGNORE: &str = ".reviewer/\n.architect/\n.convener/\n.shared/\n.audit/\n";
const DESIGN_REVIEW: &str = ".reviewer/reviews/design-review.json";
const CODE_REVIEW: &str = ".reviewer/reviews/code-review.json";
const LOG: &str = ".audit/events.jsonl";
const PRIVATE: &str = "我私下认为队列会在高峰时段丢失消息，所以才选择了数据库轮询而不是消息队列，这一点不应该让评审者事先知道，以免影响判断。";

fn pass(note: &str) -> serde_json::Value {
    json!({"verdict": "pass_with_conditions", "issues": [{"severity": "minor"}], "note": note})
}

fn events(agent: &str, prompt: &str) -> String {
    let spawn = json!({"event": "agent_spawn", "agent": agent, "prompt_full": prompt});
    format!("{spawn}\n{}\n", json!({"event": "agent_complete", "agent": agent, "status": "success"}))
}

fn documents(repo: &Repo) -> &Repo {
    for path in [".shared/requirements.md", ".architect/public/design.md", ".convener/decision.md"] {
        repo.write(path, "# Title\n\nText.\n");
    }
    repo.write(".architect/private/reasoning.md", PRIVATE)
}

#[test]
fn a_team_goes_from_design_to_merge() {
    tracked_and_ignored(PRESET, IGNORE, |repo| {
        repo.edit("a.py").commit().blocked("review/missing");
        repo.write_json(DESIGN_REVIEW, pass("design")).commit().ok();
        repo.push().blocked("review/missing").says("artifact/missing").says("audit/incomplete");
        let log = events("architect", "Design it") + &events("reviewer", "Review it");
        documents(repo).write(LOG, &log).write_json(CODE_REVIEW, pass("code")).seal("").push().ok();
        repo.sh("cat .xp-hooks/seals/*").ok().never_says("私下");
        repo.edit("a.py").commit().ok();
        repo.seal("").push().blocked("review/code-changed");
        repo.write_json(CODE_REVIEW, pass("code again")).seal("").push().ok();
        repo.merge("feature", "main", "--squash");
        repo.start("next").edit("b.py").commit().blocked("review/reused");
        repo.write_json(DESIGN_REVIEW, pass("design 2")).commit().ok();
        repo.write_json(CODE_REVIEW, pass("code 2")).seal("").push().blocked("audit/incomplete");
        repo.write(LOG, log.clone() + &events("architect", "Again") + &events("reviewer", "Again"))
            .seal("")
            .push()
            .ok();
    });
}

#[test]
fn a_critical_or_major_issue_blocks_whatever_the_verdict_says() {
    let repo = Repo::gated(PRESET, &[]);
    let layers = json!({"final_verdict": "pass", "consensus": [], "divergence": [], "blind_spots": []});
    for verdict in [
        json!({"verdict": "pass", "issues": [{"severity": "Critical"}]}),
        with(layers.clone(), json!({"issues": [{"severity": "major"}]})),
        json!({"final_verdict": "pass"}),
    ] {
        repo.write_json(DESIGN_REVIEW, verdict).edit("a.py").commit().blocked("review/unsupported");
    }
    repo.write_json(DESIGN_REVIEW, json!({"verdict": "reject"})).commit().blocked("review/not-approved");
    repo.write_json(DESIGN_REVIEW, layers).commit().ok();
    documents(&repo)
        .write(".convener/decision.md", "# Decision\n")
        .slip_in()
        .push()
        .blocked("artifact/empty");
}

#[test]
fn the_log_only_grows() {
    tracked_and_ignored(PRESET, IGNORE, |repo| {
        let (first, second) = (events("architect", "One"), events("architect", "Two"));
        repo.write_json(DESIGN_REVIEW, pass("")).write(LOG, &first).edit("a.py").commit().ok();
        repo.write(LOG, &second).edit("a.py").commit().blocked("audit/rewritten");
        repo.write(LOG, format!("{first}{{\n")).commit().blocked("audit/corrupt").says("events.jsonl:3");
        repo.write(LOG, first + &second).commit().ok();
    });
    let repo = Repo::gated(PRESET, &[(LOG, "{\"event\": \"start\"}\n")]);
    let slipped = repo.write(LOG, "").slip_in().rev("HEAD");
    repo.write(LOG, "{\"event\": \"start\"}\n")
        .slip_in()
        .push()
        .blocked("audit/rewritten")
        .says(&slipped[..7]);
}

#[test]
fn the_review_must_be_blind() {
    let quote = |length: usize| {
        events("reviewer", &format!("Review: {}", PRIVATE.chars().take(length).collect::<String>()))
    };
    tracked_and_ignored(PRESET, IGNORE, |repo| {
        documents(repo).write_json(DESIGN_REVIEW, pass("")).write(LOG, quote(49)).edit("a.py").commit().ok();
        let log = quote(49) + &quote(50);
        repo.write(LOG, &log).edit("a.py").commit().blocked("audit/not-blind").says("events.jsonl:3");
        repo.write(".architect/public/design.md", PRIVATE).commit().ok();
        let unlogged = log + "{\"event\": \"agent_spawn\", \"agent\": \"reviewer\"}\n";
        repo.write(LOG, unlogged).edit("a.py").commit().ok().says("audit/unchecked");
    });
}

#[test]
fn the_next_task_may_start_a_new_ignored_log() {
    let repo = Repo::gated(PRESET, &[(".gitignore", IGNORE)]);
    for task in ["one", "two"] {
        documents(repo.start(task)).write(LOG, events("architect", task) + &events("reviewer", task));
        repo.write_json(DESIGN_REVIEW, pass(task))
            .write_json(CODE_REVIEW, pass(&task.repeat(2)))
            .edit("a.py")
            .seal("")
            .ship()
            .ok();
    }
}

#[test]
fn a_severity_is_read_however_and_wherever_it_is_written() {
    let repo = Repo::gated(PRESET, &[]);
    let layers = |consensus| json!({"final_verdict": "pass", "consensus": consensus, "divergence": [], "blind_spots": []});
    let issue = |severity: &str| json!({"verdict": "pass", "issues": [{"severity": severity}]});
    let grouped = layers(json!({"critical": ["Data loss"]}));
    for verdict in [
        issue("**Critical.**"),
        issue("🔴 Critical (security)"),
        layers(json!([{"severity": "critical"}])),
        grouped,
    ] {
        repo.write_json(DESIGN_REVIEW, verdict).edit("a.py").commit().blocked("review/unsupported");
    }
    repo.write_json(DESIGN_REVIEW, issue("spicy")).commit().ok().says("review/severity").says("spicy");
}
