//! `log`: what shipped and how, and what a policy would have blocked.

use serde_json::{Value, json};

use crate::support::sprint::*;
use crate::support::*;

fn changes(repo: &Repo, arguments: &str) -> Vec<Value> {
    repo.sh(&format!("xp-hooks log --format json {arguments}")).ok().json()["changes"]
        .as_array()
        .unwrap()
        .clone()
}

fn outcomes(repo: &Repo, arguments: &str) -> Vec<String> {
    changes(repo, arguments).iter().map(|change| change["outcome"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_change_shows_who_approved_it_and_every_exception_with_its_reason() {
    let keys = Repo::empty("");
    let key = keys.sh("ssh-keygen -q -t ed25519 -N '' -f ann && cat ann.pub").ok().stdout.clone();
    let policy = format!(
        "allow_override = true\n[command.checks.x]\nrun = 'test ! -e ~/logging || touch ~/ran'\n\
         [signing.signers]\n\"ann@example.com\" = [\"{}\"]\n",
        key.trim()
    );
    let repo =
        Repo::gated(&policy, &[IGNORED, ("tests/test_a.py", "def test_a():\n    assert cart() == 1\n")]);
    let secret = token();
    repo.specify()
        .at_phase("s1", SHIP)
        .finished_work("a.py")
        .seal(&format!("--sign '{}'", keys.path("ann").display()));
    repo.push().ok();
    repo.merge("feature", "main", "--no-ff");
    repo.start("fix").write("fixture.py", format!("a = '{secret}'\n")).slip_in();
    repo.sh(
        "xp-hooks allow --all --reason 'Dead key' && git rm -q tests/test_a.py && xp-hooks seal --continue",
    )
    .ok();
    repo.sh("git commit -qm Fix -m 'Weakens: The cart is gone' && git reset -q --soft origin/main && git commit -qC HEAD@{1}").ok();
    repo.ship().ok();
    repo.start("urgent").edit("b.py").seal("--override --reason Outage").ship().ok();
    repo.edit("c.py").slip_in().sh("git push -q --no-verify origin HEAD:main && touch ~/logging").ok();

    let [slipped, urgent, fix, first] = &changes(&repo, "")[..] else { panic!("{:#?}", changes(&repo, "")) };
    assert_eq!(
        (&first["reviewers"], &first["signers"]),
        (&json!(["A", "B", "C"]), &json!(["ann@example.com"]))
    );
    assert_eq!((&slipped["commit"], &slipped["outcome"]), (&json!(repo.rev("HEAD")), &json!("blocked")));
    let reason = |change: &Value, kind: &str| {
        assert_eq!(change["outcome"], "pass");
        let exceptions = change["exceptions"].as_array().unwrap().iter();
        exceptions
            .filter(|found| found["kind"] == kind)
            .map(|found| found["reason"].to_string())
            .collect::<String>()
    };
    assert!(reason(urgent, "override").contains("Outage"));
    for (kind, why) in [("waiver", "Dead key"), ("continued", "within s1"), ("weakening", "The cart is gone")]
    {
        assert!(reason(fix, kind).contains(why), "{fix:#}");
    }
    repo.sh("xp-hooks log")
        .ok()
        .says("4 changes: 3 passed, 1 blocked; 2 with exceptions")
        .says("Outage")
        .never_says(&secret);
    assert!(!repo.sibling("home").path("ran").exists());
}

#[test]
fn a_trial_shows_what_a_policy_would_have_blocked_and_a_revert_passes_however_late() {
    let repo = Repo::published(&[]);
    (0..12).for_each(|_| _ = repo.edit("a.py").slip_in());
    repo.write("notes.md", "Prose").slip_in().write("b.py", "x = 1\n".repeat(9)).slip_in();
    repo.write("b.py", "y = 2\n".repeat(9)).slip_in().sh("git revert --no-edit HEAD").ok();
    repo.sibling("home")
        .write("strict.toml", "")
        .write("easy.toml", "[exempt]\nsmall = { files = 1, lines = 2 }\n");
    let strict = outcomes(&repo, "--policy ~/strict.toml");
    assert_eq!(
        (strict.len(), &strict[..5]),
        (17, &["pass", "blocked", "blocked", "pass", "blocked"].map(String::from)[..])
    );
    assert_eq!(outcomes(&repo, "HEAD~5..HEAD~2 --policy ~/easy.toml"), ["blocked", "pass", "pass"]);
    repo.sh("xp-hooks log -n 2 --policy ~/strict.toml").ok().says("1 passed, 1 would have been blocked");
    repo.sh("xp-hooks log nowhere").exits(2).says("nowhere");
}

#[test]
fn a_promotion_passes_as_it_did_in_ci() {
    let repo = Repo::gated("", &[]);
    repo.sh("git push -q origin HEAD:refs/heads/develop").ok();
    for file in ["a.py", "b.py"] {
        repo.approve().give_feedback().edit(file).commit().ok();
        repo.write_json(VERDICT, walkthrough(&repo.rev("HEAD")))
            .seal("")
            .sh("git push -q origin HEAD:develop")
            .ok();
    }
    repo.merge("develop", "main", "--no-ff");
    assert_eq!(outcomes(&repo, "origin/main~..origin/main"), ["pass"]);
}
