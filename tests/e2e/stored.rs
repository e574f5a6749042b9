//! The policy, seals, board and memory that release 0.1.0 stored mean what they meant then.

use crate::support::*;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/evidence-0.1");

/// The clone as that release left it, on the branch `remembered`. Origin has every branch.
fn stored() -> Repo {
    let repo = Repo::empty("");
    repo.sh(&format!(
        "git fast-import --quiet < '{FIXTURE}/history.txt' && git checkout -q remembered \
         && git init -q --bare ../origin.git && git remote add origin ../origin.git && git push -q --all origin \
         && xp-hooks install && mkdir -p .git/xp-hooks \
         && cp -r '{FIXTURE}/disk/.' . && cp -r '{FIXTURE}/memory' .git/xp-hooks/approvals-v1"
    ))
    .ok();
    repo
}

#[test]
fn seals_of_every_kind_and_a_board_still_pass() {
    let repo = stored();
    repo.pull_request("plain", "main").ok();
    repo.pull_request("board", "main").ok().says("frozen");
    repo.pull_request("continued", "main").ok().says("policy/continued");
    repo.pull_request("override", "main").ok().says("Outage");
}

#[test]
fn a_signed_seal_still_verifies_and_binds_its_code() {
    let repo = stored();
    let policy = repo
        .read(POLICY)
        .replace("[signing.signers]", "[signing]\nreview = 1\nacceptance = 1\n[signing.signers]");
    repo.advance("main", POLICY, &policy);
    repo.pull_request("signed", "main").ok();
    repo.pull_request("plain", "main").blocked("review/unsigned").says("policy/unaccepted");
    repo.advance("signed", "signed.py", "name = 'other'\n");
    repo.pull_request("signed", "main").blocked("review/code-changed").says("signed other content");
}

#[test]
fn what_a_shipped_seal_holds_is_still_spent() {
    let repo = stored();
    repo.start("next").specify().approve().at_phase("next", 5).edit("a.py");
    repo.write(".flow/risk.yaml", "verdict: \"APPROVED\"\nabout: shipped\n")
        .commit()
        .blocked("review/reused");
    repo.write(".flow/risk.yaml", "verdict: APPROVED\nabout: next\n").commit().ok();
    repo.write(
        ".sprint-state/feedback-log.md",
        "---\nsprint: shipped\n---\n# Feedback\n\n- Lesson of shipped\n",
    );
    repo.seal("").push().blocked("feedback/reused");
}

#[test]
fn the_clone_still_knows_which_work_an_unsealed_approval_was_for() {
    let repo = stored();
    repo.edit("remembered.py").commit().ok();
    repo.specify().edit("remembered.py").commit().blocked("review/specification-changed");
    repo.sh("git reset -q --hard").ok();
    repo.start("unrelated")
        .approve()
        .edit("a.py")
        .commit()
        .blocked(".flow/risk.yaml was accepted for remembered");
}
