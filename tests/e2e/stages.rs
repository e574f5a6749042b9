//! What is due at which stage, and what needs no evidence at all.

use serde_json::json;

use crate::support::sprint::*;
use crate::support::*;

#[test]
fn what_is_owed_at_ship_does_not_stop_a_draft_from_being_shared() {
    let repo = Repo::gated(
        "presets = []\n[artifact.files.notes]\npaths = [\"notes.json\"]\non = [\"ship\"]\n[feedback]\npaths = [\"log.md\"]\n",
        &[],
    );
    repo.edit("a.py").commit().ok();
    repo.push().ok();
    repo.pull_request("feature", "main").blocked("artifact/missing").says("feedback/missing");
    repo.sh("git tag v1 && git push -q origin v1").blocked("artifact/missing");
}

#[test]
fn a_small_whole_change_needs_no_evidence_but_is_still_checked() {
    let policy =
        "[exempt]\nsmall = { files = 2, lines = 3 }\n[command.checks.x]\nrun = '! grep -r bug src'\n";
    let repo = Repo::gated(policy, &[]);
    repo.write("src/a.py", "bug\n").commit().blocked("command/failed").never_says("review/");
    repo.write("src/a.py", token()).commit().blocked("secret/");
    repo.edit("src/a.py").edit("b.py").write("long.md", "Prose\n".repeat(99)).commit().ok();
    repo.try_to_ship().ok();
    for (path, content) in [("c.py", "x = 1\n"), ("b.py", "x = 1\ny = 2\nz = 3\n"), ("b.py", "\0")] {
        repo.write(path, content).commit().blocked("review/missing");
        repo.slip_in().try_to_ship().blocked("review/missing");
        repo.sh("git reset -q --hard HEAD~").ok();
    }
}

#[test]
fn a_workflows_folder_holds_documents_and_a_program_in_it_is_code() {
    let repo = Repo::gated("presets = [\"sprint-flow\", \"juanjuan\"]\n", &[]);
    for path in
        ["tasks/expert-panel-x/notes.txt", ".docs-researcher/memory-entry.json", ".sprint-state/current"]
    {
        repo.write(path, "{}").commit().ok();
    }
    for path in
        ["tasks/expert-panel-x/run.py", ".sprint-state/Makefile", ".audit/hook.sh", ".xp-hooks/conftest.py"]
    {
        repo.edit(path).commit().blocked("review/missing");
        repo.sh("git reset -q --hard").ok();
    }
    repo.sh("chmod +x .sprint-state/current && git commit -qam Mode").blocked("review/missing");
}

#[test]
fn what_install_wrote_is_no_code_and_any_other_edit_to_it_is() {
    let repo = Repo::gated("", &[(".claude/settings.json", "{\"model\": \"large\"}\n")]);
    repo.sh("xp-hooks install --agent claude --agent opencode --ci github && xp-hooks install --ci gitlab")
        .ok();
    repo.commit().ok();
    repo.try_to_ship().ok();
    for (path, from, to) in [
        (".claude/settings.json", "large", "small"),
        (".github/workflows/xp-hooks.yml", "xp-hooks ci", "true"),
    ] {
        repo.write(path, repo.read(path).replace(from, to)).commit().blocked("review/missing");
        repo.sh("git reset -q --hard").ok();
    }
}

#[test]
fn status_on_a_clean_main_has_nothing_to_do_and_says_what_will_be_needed() {
    let repo = Repo::gated("", &[]);
    repo.finished_work("a.py").ship().ok();
    repo.sh("git checkout -q main && git merge -q origin/main").ok();
    repo.sh("xp-hooks status")
        .ok()
        .says("Nothing to do")
        .says("xp-hooks review")
        .says("feedback")
        .never_says("failed");
    assert_eq!(repo.sh("xp-hooks status --format json").ok().json()["outcome"], json!("pass"));
}

#[test]
fn the_number_that_a_forge_adds_to_a_subject_is_not_held_against_it() {
    let repo = Repo::gated("presets = []\n[message]\nmax_subject_length = 10\npattern = 'ten$'\n", &[]);
    for (subject, code) in
        [("Really ten (#123)", 0), ("Really ten (!7)", 0), ("Really, ten (#1)", 1), ("Really ten (x)", 1)]
    {
        repo.sh(&format!("git reset -q --hard origin/main && git commit -qn --allow-empty -m '{subject}' && xp-hooks ci --base origin/main")).exits(code);
    }
}

#[test]
fn a_secret_can_be_amended_out_in_a_clone_whose_seal_comes_later() {
    let repo = Repo::gated("", &[IGNORED]);
    repo.write("a.py", format!("key = '{}'\n", token())).slip_in().approve().give_feedback().seal("");
    repo.sh("git push -q --no-verify origin HEAD").ok();
    let second = repo.fresh_clone();
    second.sh("xp-hooks install && git checkout -q feature && GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi origin/main").ok();
    second
        .edit("a.py")
        .sh("git commit -qa --amend --no-edit && git rebase --continue && git push -qf origin HEAD")
        .ok();
    // A rebase that brings no evidence excuses nothing.
    second
        .start("bare")
        .edit("b.py")
        .slip_in()
        .sh("GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi origin/main")
        .ok();
    second.edit("b.py").sh("git commit -qa --amend --no-edit").blocked("review/missing");
}
