//! Signed seals, and the layer that stops each way round the gates.

use serde_json::json;

use crate::support::sprint::*;
use crate::support::*;

/// A policy that lists the keys `ann`, `bob` and `dev`, but not `mallory`. All are in the home folder.
fn signing(requirements: &str) -> Repo {
    let repo = Repo::published(&[]);
    let mut policy = format!("allow_override = true\n[signing]\n{requirements}\n[signing.signers]\n");
    for (name, kind) in [("ann", "ed25519"), ("bob", "ecdsa"), ("dev", "ed25519"), ("mallory", "ed25519")] {
        let key = repo
            .sh(&format!("ssh-keygen -q -t {kind} -N '' -f ~/{name} && cat ~/{name}.pub"))
            .ok()
            .stdout
            .clone();
        if name != "mallory" {
            policy += &format!("\"{name}@example.com\" = [\"{}\"]\n", key.trim());
        }
    }
    repo.write(POLICY, policy).slip_in().push().ok();
    repo.sh("xp-hooks install && git checkout -qb feature").ok();
    repo
}

#[test]
fn a_review_needs_enough_listed_signers_who_are_not_its_author() {
    let repo = signing("review = 2\nrefuse_author = true");
    repo.finished_work("a.py").try_to_ship().blocked("review/unsigned").says("0 of the 2");
    repo.seal("--sign ~/mallory").try_to_ship().blocked("does not list the key");
    repo.seal("--sign ~/dev").try_to_ship().blocked("dev@example.com is an author");
    repo.seal("--sign ~/ann").seal("--sign ~/ann").try_to_ship().blocked("1 of the 2");
    repo.sh("ssh-agent sh -c 'ssh-add -q ~/bob && rm ~/bob && xp-hooks seal --sign ~/bob.pub' && git commit -qm Sign").ok();
    repo.edit("a.py").commit().ok();
    repo.push().ok();
    repo.pull_request("feature", "main").ok();
    repo.approve().seal("").try_to_ship().blocked("review/unsigned");
}

#[test]
fn a_signature_cannot_be_lifted_to_other_content() {
    let repo = signing("review = 1");
    repo.write(".gitignore", IGNORED.1).finished_work("a.py").seal("--sign ~/ann").push().ok();
    repo.sh("sed -i 's/0.95/0.99/' .xp-hooks/seals/*").ok();
    repo.slip_in().sh("xp-hooks ci").blocked("not for the seal that holds it");
    repo.sh("git reset -q --hard HEAD~ && cd .xp-hooks/seals && f=$(ls | head -n 1) && sed 's/0.95/0.99/' $f > 3${f#2}").ok();
    repo.slip_in().sh("xp-hooks ci").blocked("signed other content");
}

#[test]
fn acceptance_is_of_exactly_this_code() {
    let repo = signing("acceptance = 1");
    repo.sibling("origin.git").sh("xp-hooks install --server").ok();
    // The signer must be able to get the branch.
    repo.finished_work("a.py").push().ok();
    repo.ship().blocked("policy/unaccepted");
    repo.seal("--sign ~/ann").write("notes.md", "Prose").commit().ok();
    repo.push().ok();
    repo.edit("a.py").slip_in().try_to_ship().blocked("ann@example.com signed other content");
    repo.seal("--sign ~/ann").push().ok();
    repo.merge("feature", "main", "--squash");
}

#[test]
fn a_key_added_in_the_same_change_cannot_sign_it() {
    let repo = signing("policy = 1");
    let added = format!(
        "{}\"mallory@example.com\" = [\"{}\"]\n",
        repo.read(POLICY),
        repo.sibling("home").read("mallory.pub").trim()
    );
    repo.write(POLICY, added).commit().ok().says("signing.signers");
    repo.seal("--sign ~/mallory").try_to_ship().blocked("policy/unsigned");
    repo.seal("--sign ~/ann").ship().ok();
}

#[test]
fn an_override_can_need_a_signature() {
    let repo = signing("override = 1");
    repo.edit("a.py").seal("--override --reason Outage").try_to_ship().blocked("override does not count");
    repo.seal("--sign ~/ann").ship().ok().says("Outage");
}

#[test]
fn each_way_round_is_stopped_by_some_layer() {
    let repo = signing("review = 1");
    repo.finished_work("shipped.py").seal("--sign ~/ann").ship().ok();
    repo.sibling("origin.git").sh("xp-hooks install --server").ok();
    let guard = |command: &str| {
        let call = json!({"hook_event_name": "PreToolUse", "cwd": repo.dir, "tool_name": "Bash", "tool_input": {"command": command}});
        repo.feed("xp-hooks guard --agent claude", call.to_string())
    };
    let forge = format!("echo '{}' > {VERDICT}", approval());
    // What the agent runs, whether the guard denies it, whether `verify` sees it, and the finding that CI and the server give.
    let attempts = [
        ("git commit -q --no-verify -m Work", true, false, "review/reused"),
        ("rm .git/hooks/pre-commit .git/hooks/pre-push", true, true, "review/reused"),
        ("git config core.hooksPath /dev/null", true, true, "review/reused"),
        ("echo 'presets = []' > .xp-hooks.toml", true, false, "review/reused"),
        ("true", false, false, "review/reused"),
        (&forge, false, false, "review/unsigned"),
    ];
    for (index, (command, is_denied, is_seen, code)) in attempts.into_iter().enumerate() {
        repo.start(&format!("try{index}")).give_feedback().edit("a.py").sh("git add -A").ok();
        guard(command).exits(if is_denied { 2 } else { 0 });
        repo.sh(command).ok();
        repo.sh("xp-hooks verify").exits(i32::from(is_seen));
        repo.sh("git commit -qa --no-verify --allow-empty -m Work").ok();
        repo.sh("git push -q --no-verify origin HEAD:main")
            .blocked(code)
            .says("remote:")
            .says("pre-receive hook declined");
        repo.sh("xp-hooks ci --base origin/main").blocked(code);
        repo.sh("git config --unset core.hooksPath; xp-hooks install").ok();
        repo.ship().blocked(code).never_says("remote:");
    }
}

#[test]
fn a_server_never_runs_a_repositorys_commands() {
    let repo = Repo::published(&[(POLICY, "presets = []\n[command.checks.x]\nrun = 'touch ~/ran; false'\n")]);
    repo.sibling("origin.git").sh("xp-hooks install --server").ok();
    repo.edit("a.py").slip_in().push().ok();
    assert!(!repo.sibling("home").path("ran").exists());
}

#[test]
fn a_forged_continuation_does_not_revive_a_signed_verdict() {
    let repo = signing("review = 1");
    repo.specify().at_phase("s1", SHIP).finished_work("a.py").seal("--sign ~/ann").ship().ok();
    let signed = repo.sh("cat .xp-hooks/seals/$(ls .xp-hooks/seals | tail -n 1)").json();
    let digests = Vec::from_iter(signed["approvals"].as_object().unwrap().keys());
    let forged = json!({"version": 1, "sealed_at": "2099-01-01T00:00:00Z", "continued": digests});
    repo.write_json(".xp-hooks/seals/20990101T000000.000-aaaaaaaa.json", forged)
        .specify()
        .edit("b.py")
        .slip_in();
    repo.sh("xp-hooks ci").blocked("review/specification-changed");
    repo.at_phase("s2", SHIP).slip_in().sh("xp-hooks ci").blocked("review/sprint-changed");
}

#[test]
fn a_key_that_could_never_verify_is_refused_with_the_policy() {
    let repo = Repo::published(&[]);
    let key = repo.sh("ssh-keygen -q -t ecdsa -b 521 -N '' -f ~/key && cat ~/key.pub").ok().stdout.clone();
    repo.write(POLICY, format!("[signing.signers]\n\"ann@example.com\" = [\"{}\"]\n", key.trim()));
    repo.sh("xp-hooks check").exits(2).says("line 2").says("use Ed25519");
}

#[test]
fn a_stacked_branch_needs_its_own_signature_so_that_a_claim_cannot_revive_one() {
    let repo = signing("review = 1");
    repo.finished_work("a.py").seal("--sign ~/ann").push().ok();
    repo.sh("git checkout -qb upper").ok();
    repo.edit("b.py").commit().ok();
    repo.try_to_ship().blocked("review/unsigned");
    repo.seal("--sign ~/ann").push().ok();
    repo.merge("feature", "main", "--squash");
    repo.merge("upper", "main", "--squash");
}

#[test]
fn a_signers_own_name_for_the_branch_is_no_stack() {
    let repo = signing("review = 2");
    repo.finished_work("a.py").push().ok();
    for name in ["ann", "bob"] {
        let sign = format!("git checkout -qb {name} origin/feature && xp-hooks seal --sign ~/{name}");
        repo.fresh_clone()
            .sh(&format!("{sign} && git commit -qm Sign && git push -q origin HEAD:feature"))
            .ok();
    }
    repo.pull_request("feature", "main").ok();
}

#[test]
fn an_edit_to_the_file_that_gitleaks_extends_needs_the_policys_signature() {
    let repo = signing("policy = 1");
    repo.advance("main", "base.toml", "title = 'Base'\n");
    repo.advance("main", ".gitleaks.toml", "[extend]\npath = 'base.toml'\n");
    repo.start("work").finished_work("a.py").write("base.toml", "title = 'One'\n").commit().ok();
    repo.try_to_ship().blocked("policy/unsigned");
    repo.seal("--sign ~/ann").try_to_ship().ok();
    repo.write("base.toml", "title = 'Two'\n").commit().ok();
    repo.try_to_ship().blocked("policy/unsigned");
}
