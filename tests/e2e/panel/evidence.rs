//! What `review`, `approve` and `feedback` leave, and that the gates take it.

use serde_json::Value;

use crate::support::panel::*;
use crate::support::sprint::*;
use crate::support::*;

fn fix(repo: &Repo, path: &str) {
    repo.edit(path).review("").ok();
    repo.sh(&format!("xp-hooks feedback 'Learned from {path}' && git commit -qm Fix")).ok();
    repo.push().ok();
}

fn json(repo: &Repo, path: &str) -> Value {
    serde_json::from_str(&repo.read(path)).unwrap()
}

#[test]
fn parallel_branches_go_green_in_one_commit_and_never_conflict() {
    let old = approval().to_string();
    for files in [&[][..], &[IGNORED], &[(VERDICT, &old), (FEEDBACK, "# Feedback\n\n- An old lesson")]] {
        let repo = Repo::with_panel("", files);
        fix(&repo, "src/a.py");
        assert_eq!(json(&repo, VERDICT)["verdict"], "APPROVED");
        assert_eq!(repo.sh("git status --short; git rev-list --count origin/main..").ok().stdout, "1\n");
        fix(repo.start("other"), "src/b.py");
        repo.merge("feature", "main", "--no-ff");
        repo.merge("other", "main", "--squash");
        repo.start("third").edit("src/c.py").commit().blocked("xp-hooks review");
        repo.review("").ok();
        repo.commit().ok();
        repo.push().blocked("xp-hooks feedback");
    }
}

#[test]
fn feedback_may_come_first_or_last_and_keeps_the_log() {
    for files in [&[][..], &[IGNORED]] {
        let repo = Repo::with_panel("", files);
        repo.write(FEEDBACK, "# Feedback\n\n- By hand").sh("xp-hooks feedback ' '").exits(2);
        repo.sh(&format!("xp-hooks feedback 'key {}'", token())).exits(2).says("secret");
        repo.sh("xp-hooks feedback '# First' && xp-hooks feedback '<!-- second'").ok();
        repo.edit("src/a.py").review("").ok();
        repo.sh("git commit -qm Fix").ok();
        repo.push().ok();
        repo.pull_request("feature", "main").ok();
        assert!(
            repo.read(FEEDBACK).starts_with("# Feedback\n\n- By hand\n")
                && repo.read(FEEDBACK).contains("second")
        );
    }
}

#[test]
fn an_approval_is_for_the_code_that_was_reviewed() {
    let repo = Repo::with_panel("", &[]);
    fix(&repo, "src/a.py");
    repo.edit("src/a.py").slip_in().push().blocked("xp-hooks review");
    repo.review("").ok();
    repo.commit().ok();
    repo.push().ok();
}

#[test]
fn a_design_review_covers_the_code_that_follows_its_specification() {
    let repo = Repo::with_panel("", &[]);
    repo.review("--design").exits(2).says(SPEC);
    repo.specify().review("--design").ok();
    assert_eq!(json(&repo, VERDICT)["mode"], "design");
    repo.edit("src/a.py").commit().ok();
    repo.specify().edit("src/a.py").commit().blocked("review/specification-changed");
}

#[test]
fn juanjuan_gets_verdicts_in_its_own_shape() {
    let repo = Repo::with_panel("presets = ['juanjuan']", &[]);
    repo.write(".architect/public/design.md", "Use a queue.\n").review("--design").ok();
    assert_eq!(json(&repo, ".reviewer/reviews/design-review.json")["verdict"], "pass");
    repo.edit("src/a.py").commit().ok();
    repo.write(".architect/public/design.md", "Use two.\n")
        .edit("src/a.py")
        .commit()
        .blocked("specification-changed");
    repo.all_say(objection("drops jobs")).review("").exits(1);
    let verdict = json(&repo, ".reviewer/reviews/code-review.json");
    assert_eq!((&verdict["verdict"], &verdict["issues"][0]["severity"]), (&"reject".into(), &"major".into()));
}

#[test]
fn a_person_sees_the_change_and_may_say_no() {
    let repo = Repo::gated("", &[]);
    repo.sh("xp-hooks approve").exits(2).says("git add");
    repo.write("src/core/a.py", "total = '\u{1b}[2J'\n").sh("git add -A").ok();
    repo.feed("xp-hooks approve", "n\n").exits(1).says("+total").never_says("\u{1b}");
    repo.commit().blocked("review/missing");
    repo.feed("xp-hooks approve", "y\n").ok().says("dev@example.com");
    repo.sh("xp-hooks feedback 'Nothing new' && git commit -qm Fix").ok();
    repo.push().ok();
}

/// A policy that lists the key `../home/key`.
fn signed_by_one(needs: &str) -> Repo {
    let keys = Repo::empty("");
    keys.sh("ssh-keygen -q -t ed25519 -N '' -f key").ok();
    let signers = format!("[signing.signers]\n'ci@example.com' = ['{}']", keys.read("key.pub").trim());
    let repo = Repo::with_panel(&format!("[signing]\n{needs}\n{signers}"), &[]);
    repo.sh(&format!("cp -p '{}'* ~", keys.path("key").display())).ok();
    repo
}

#[test]
fn a_machine_with_the_key_runs_the_panel_itself() {
    let repo = signed_by_one("review = 1\n[command.checks.test]\nrun = 'touch ~/checked'");
    repo.edit("src/a.py").review("").ok();
    repo.sh("xp-hooks feedback 'Nothing new' && git commit -qm Fix && git push -q --no-verify origin HEAD")
        .ok();
    repo.pull_request("feature", "main").blocked("review/unsigned");

    repo.all_say(objection("no")).sh("rm ~/checked; xp-hooks review --sign ~/key").exits(1);
    repo.sh("git reset -q --hard; test -e ~/checked").exits(1);
    let job = repo.all_say(YES).fresh_clone();
    job.sh("git checkout -q feature && xp-hooks review --sign ~/missing").exits(2);
    assert_eq!(repo.calls(), [2, 2, 0]);
    job.sh("xp-hooks review --sign ~/key && git commit -qm 'Sign the review' && git push -q").ok();
    repo.pull_request("feature", "main").ok();
    job.sh("xp-hooks review --sign ~/key && git diff --cached --quiet").ok();
    assert_eq!(repo.calls(), [3, 3, 0]);

    job.edit("src/a.py").slip_in().push().ok();
    repo.pull_request("feature", "main").blocked("review/");
}

#[test]
fn only_a_persons_signature_is_acceptance() {
    let repo = signed_by_one("acceptance = 1");
    repo.edit("src/a.py").review("--sign ~/key").ok();
    repo.sh("xp-hooks feedback 'Nothing new' && git commit -qm Fix && git push -q --no-verify origin HEAD")
        .ok();
    repo.pull_request("feature", "main").blocked("accept");
    repo.sh("xp-hooks approve --sign ~/key && git commit -qm Accept && git push -q origin HEAD").ok();
    repo.pull_request("feature", "main").ok();
}

#[test]
fn a_signature_does_not_cover_the_tracked_verdict_file() {
    let repo = signed_by_one("review = 1");
    repo.approve().edit("src/a.py").review("--sign ~/key").ok();
    repo.sh("xp-hooks feedback 'Nothing new' && git commit -qm Fix && git push -q origin HEAD").ok();
    repo.pull_request("feature", "main").ok();
    // That file names no code, so a record that passed for it would approve any.
    let signed = repo.sh("grep -l signature .xp-hooks/seals/*").ok().stdout.trim().to_owned();
    let mut forged = with(json(&repo, &signed), serde_json::json!({"review": json(&repo, VERDICT)}));
    forged.as_object_mut().unwrap().remove("signature");
    repo.write_json(&signed.replacen("/2", "/3", 1), forged).edit("src/a.py").slip_in();
    repo.sh("git push -q --no-verify origin HEAD").ok();
    repo.pull_request("feature", "main").blocked("review/");
}
