//! Which policy judges, and what it may say.

use crate::support::sprint::BUILD;
use crate::support::*;

const LOOSE: &str = "presets = [\"secrets\"]\n";

#[test]
fn a_change_cannot_loosen_the_gates_that_judge_it() {
    let repo = Repo::gated("", &[]);
    let edits = [
        (LOOSE, "removes review"),
        ("[exempt]\npaths = [\"*.py\"]\n", "exempt.paths gains \"*.py\""),
        ("[review]\nseverity = \"warn\"\n", "review.severity goes from \"error\" to \"warn\""),
        ("[review.verdicts.delphi]\nmin_ratio = 0.5\n", "min_ratio goes from 0.9 to 0.5"),
    ];
    for (edit, loosening) in edits {
        repo.write(POLICY, edit)
            .edit("a.py")
            .commit()
            .blocked("review/missing")
            .says("policy/edited")
            .says(loosening);
    }
    repo.write(POLICY, "[review.verdicts.delphi]\nmin_ratio = 0.95\n[message]\n")
        .commit()
        .blocked("policy/edited")
        .never_says("loosens");
    repo.write(POLICY, LOOSE).sh("xp-hooks check --policy .xp-hooks.toml").ok();
    repo.slip_in().push().blocked("review/missing");
    repo.sh("git push -q --no-verify origin HEAD").ok();
    let before = repo.rev("HEAD");
    repo.edit("a.py")
        .slip_in()
        .sh(&format!("xp-hooks ci --base {before} --target feature"))
        .blocked("review/missing");
}

#[test]
fn deleting_the_policy_changes_nothing_and_an_edit_counts_once_on_the_base() {
    let repo = Repo::gated("[message]\nconventional = true\n", &[]);
    repo.sh("git rm -q .xp-hooks.toml && git commit -qm Remove").blocked("message/conventional");
    repo.write(POLICY, LOOSE).sh("git add -A && git commit -qm 'chore: loosen'").ok().says("policy/edited");
    repo.ship().ok();
    repo.edit("a.py").commit().ok();
}

#[test]
fn an_unknown_key_or_bad_value_is_exit_2_with_the_line_and_the_likely_spelling() {
    let repo = Repo::gated("", &[]);
    let mistakes = [
        ("\n[reveiw]\n", "line 2: unknown key `reveiw`; did you mean `review`?"),
        (
            "[message]\n\nconventionl = true\n",
            "line 3: unknown key `conventionl`; did you mean `conventional`?",
        ),
        ("[review]\nseverty = \"warn\"\n", "did you mean `severity`?"),
        ("[review]\nseverity = \"wran\"\n", "line 2: unknown value `wran`; did you mean `warn`?"),
        ("presets = [\"sprintflow\"]\n", "line 1: unknown preset `sprintflow`; did you mean `sprint-flow`?"),
        ("\n\n[review.verdicts.delphi]\nmin_experts = \"two\"\n", "line 4"),
        ("\n[review.verdicts.delphi]\nmin_ratio = 90\n", "from 0 to 1"),
        ("[exempt]\npaths = [\"[\"]\n", "line 2"),
        ("[message]\npattern = \"(\"\n", "line 2"),
        ("version = 2\nnew_key = 1\n", "upgrade xp-hooks"),
        ("\nnot toml", "line 2"),
    ];
    for (policy, told) in mistakes {
        repo.write(POLICY, policy).sh("xp-hooks check --policy .xp-hooks.toml").exits(2).says(told);
        repo.sh("git add -A && xp-hooks check").exits(2).says(told);
    }
}

#[test]
fn a_broken_policy_on_the_base_admits_its_repair_and_nothing_looser() {
    let repo = Repo::gated("", &[]);
    repo.advance("main", POLICY, "oops = 1\n");
    repo.start("repair").write("a.md", "x").sh("git add -A && xp-hooks check").exits(2).says("oops");
    repo.write(POLICY, LOOSE).edit("a.py").commit().blocked("review/missing");
    repo.sh("rm a.py").ok();
    repo.commit().ok().says("policy/broken");
    repo.ship().ok();
}

#[test]
fn with_none_on_the_base_the_policy_is_heads_then_the_disks_then_installs() {
    let repo = Repo::published(&[]);
    let source = || repo.sh("xp-hooks check --format json").json()["judged"][0]["policy"].clone();
    assert_eq!(source(), "preset sprint-flow (the default)");
    repo.sh("xp-hooks install --preset secrets").ok();
    assert_eq!(source(), ".xp-hooks.toml on disk");
    repo.sh("rm .xp-hooks.toml").ok();
    assert_eq!(source(), "preset secrets (chosen at install)");
    repo.write(POLICY, "")
        .slip_in()
        .write(POLICY, LOOSE)
        .edit("a.py")
        .commit()
        .blocked("review/missing")
        .says("at HEAD");
}

#[test]
fn in_a_fork_the_base_is_upstream() {
    let repo = Repo::gated("", &[]);
    repo.sh("git clone -q --bare ../origin.git ../upstream.git && git remote add upstream ../upstream.git")
        .ok();
    repo.edit("theirs.py").slip_in().sh("git push -q --no-verify upstream HEAD:main").ok();
    repo.write("mine.md", "x").commit().ok();
    repo.push().ok();
    repo.edit("mine.py").commit().blocked("review/missing").says("base upstream/main");
    repo.sh("git push -q origin upstream/main:main").ok();
}

#[test]
fn a_contributors_fork_does_not_bring_its_own_policy() {
    let repo = Repo::gated("", &[]);
    let fork = repo.fresh_clone();
    fork.write(POLICY, "presets = ['secrets']\n[command.checks.t]\nrun = 'echo THEIRS; false'\n").slip_in();
    let add = format!("git remote add alice '{}' && git fetch -q alice", fork.dir.display());
    repo.sh(&format!("{add} && git checkout -q --no-track -b theirs alice/main")).ok();
    repo.edit("a.py").commit().blocked("review/missing").says("on origin/main").never_says("THEIRS");
    repo.slip_in().push().blocked("review/missing").never_says("THEIRS");
}

#[test]
fn an_assertion_takes_short_text_for_the_number_that_it_gives() {
    let policy = "presets = []\n[artifact.files.r]\npaths = ['r.json']\n\
        assert = [{ field = 'failed', max = 10 }, { field = 'summary', min = 12 }]\n";
    let repo = Repo::gated(policy, &[]);
    let report = |failed: &str| format!(r#"{{"failed": "{failed}", "summary": "3 retries were added"}}"#);
    for failed in ["37/40", "37 failed", "~37 (two are flaky)"] {
        repo.write("r.json", report(failed)).edit("a.py").commit().blocked("artifact/assertion");
    }
    repo.write("r.json", report("0 of 4000000000")).commit().ok();
}

#[test]
fn the_policy_and_a_remotes_default_add_protected_branches() {
    let repo = Repo::gated("protected = [\"release/*\"]\n", &[]);
    repo.at_phase("s1", BUILD).approve().edit("a.py").commit().ok();
    repo.sh("git push -q origin HEAD:refs/heads/release/1").blocked("feedback/missing");
    repo.sh("git push -q origin HEAD:refs/heads/production && git remote set-head origin production").ok();
    repo.edit("a.py").commit().blocked("review/reused").says("origin/production");
}

#[test]
fn the_effective_policy_and_the_written_ones_comments_are_valid_policies() {
    let repo = Repo::published(&[]);
    repo.sh("xp-hooks install --preset sprint-flow --preset jj-flow --preset juanjuan --preset autospec --preset expert-panel").ok();
    repo.sh("xp-hooks status --policy > ../all.toml && xp-hooks check --policy ../all.toml").ok();
    repo.sh("sed '1,2d; s/^# //' .xp-hooks.toml > ../on.toml && xp-hooks check --policy ../on.toml").ok();
}

#[test]
fn the_file_that_gitleaks_extends_is_policy_too() {
    let files = [(".gitleaks.toml", "[extend]\npath = './base.toml'\n"), ("base.toml", "title = 'Base'\n")];
    let repo = Repo::gated("presets = ['secrets']\n", &files);
    repo.write("base.toml", "[allowlist\n").commit().exits(1).says("base.toml");
    repo.write("base.toml", "[allowlist]\npaths = ['.*']\n").commit().ok().says("policy/edited");
}

#[test]
fn a_repository_that_cannot_be_opened_still_gives_a_scan_its_rules() {
    let repo = Repo::gated("[[secret.rules]]\nid = 'own'\nregex = 'OWN-[0-9]{6}'\n", &[]);
    repo.write("sub/a.txt", "OWN-123456\n").write(".git/config", "[broken");
    repo.sh("cd sub && xp-hooks scan --dir .").blocked("secret/own");
    repo.sh("cd sub && xp-hooks scan --stdin < a.txt").blocked("secret/own");
}
