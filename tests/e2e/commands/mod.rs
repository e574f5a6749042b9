//! The `command` gate.

mod checkout;
mod ending;
mod working_tree;

use crate::support::*;

fn with_checks(checks: &str, files: &[(&str, &str)]) -> Repo {
    Repo::gated(&format!("presets = [\"secrets\"]\n{checks}"), files)
}

/// A repository whose one check is `script`.
fn with_check(script: &str, files: &[(&str, &str)]) -> Repo {
    with_checks(&format!("[command.checks.test]\nrun = '''{script} '''\n"), files)
}

const COUNT: &str = "echo ran >> ~/runs";

fn runs(repo: &Repo) -> usize {
    repo.sh("cat ~/runs 2>/dev/null").stdout.lines().count()
}

#[test]
fn a_pass_is_about_the_content_being_committed_or_pushed() {
    let repo = with_check("! grep bug *.py", &[]);
    repo.write("a.py", "bug\n").sh("git add a.py").ok();
    repo.write("a.py", "fine\n").sh("git commit -qm Work").blocked("command/failed").says("| bug");
    repo.sh("git add a.py && echo bug > a.py && echo bug > stray.py && git commit -qm Work").ok();
    assert_eq!(repo.read("a.py"), "bug\n");
    repo.sh("git commit -qam Work").blocked("command/failed");
    repo.slip_in().sh("git checkout -q main && git push -q origin feature").blocked("command/failed");
}

#[test]
fn a_pass_is_not_repeated_for_the_same_content_except_by_ci() {
    let repo = with_checks("[command.checks.test]\nrun = 'echo ran >> \"$HOME/runs\"'\n", &[]);
    repo.write("notes.md", "Prose\n").commit().ok();
    repo.edit("a.py").sh("git add -A && xp-hooks status && xp-hooks check && git commit -qm Work && git push -q origin HEAD").ok();
    assert_eq!(repo.sibling("home").read("runs"), "ran\n");
    repo.sh("xp-hooks ci").ok();
    assert_eq!(repo.sibling("home").read("runs"), "ran\nran\n");
}

#[test]
fn file_names_are_arguments_and_never_shell_text() {
    let repo = with_checks(
        "[command.checks.list]\nrun = 'printf \"<%s>\" \"$@\"; false'\nwhen_changed = [\"*.py\"]\n",
        &[],
    );
    repo.edit("a.js").commit().ok();
    repo.edit("$(touch pwned); x.py").edit("-rf.py").sh("rm src/app.py").ok();
    repo.commit().blocked("command/failed").says("| <$(touch pwned); x.py><./-rf.py> next");
}

#[test]
fn a_missing_tool_fails_and_output_is_masked() {
    let secret = token();
    let repo = with_checks(
        "[command.checks.a]\nrun = \"no-such-tool\"\n[command.checks.b]\nrun = 'cat \"$HOME/t\"; exit 3'\nseverity = \"warn\"\n",
        &[],
    );
    repo.sibling("home").write("t", format!("\u{1b}[31musing {secret}\n"));
    repo.edit("a.py")
        .commit()
        .blocked("a tool is missing, `no-such-tool`")
        .says("set up the toolchain")
        .says("warning command/failed")
        .says("exit code 3")
        .never_says(&secret)
        .never_says("\u{1b}");
}

#[test]
fn parallel_checks_run_side_by_side() {
    let meet = |own: &str, other: &str| {
        format!(
            "[command.checks.{own}]\nparallel = true\ntimeout = 60\nrun = 'cat node_modules/dep && touch ~/{own} && until [ -e ~/{other} ]; do sleep 0.05; done'\n"
        )
    };
    let repo = with_checks(&(meet("a", "b") + &meet("b", "a")), &[(".gitignore", "node_modules/\n")]);
    for _ in 0..2 {
        repo.write("node_modules/dep", "x").edit("a.py").commit().ok();
    }
    assert_eq!(repo.read("node_modules/dep"), "x");
}

#[test]
fn a_failure_is_never_retried() {
    let fails_once = format!("{COUNT}; test -e ~/tried || {{ touch ~/tried; false; }}");
    let repo = with_check(&fails_once, &[]);
    repo.edit("a.py").slip_in().sh("git push -q origin feature feature:other").blocked("command/failed");
    assert_eq!(runs(&repo), 1);

    let policy = format!("[command.checks.test]\nrun = '{fails_once}'\n");
    let repo = Repo::gated(&policy, &[(".gitignore", ".sprint-state/\n")]);
    repo.write_json(VERDICT, approval()).edit("a.py").sh("git add -A && xp-hooks seal").ok();
    repo.slip_in().write_json(VERDICT, approval()).push().blocked("command/failed");
    assert_eq!(runs(&repo), 1);
}

#[test]
fn exemptions_never_excuse_a_check() {
    for exemption in
        ["paths = ['requirements.txt']", "branches = ['feature']", "small = { files = 2, lines = 9 }"]
    {
        let repo =
            Repo::gated(&format!("[exempt]\n{exemption}\n[command.checks.test]\nrun = 'false'\n"), &[]);
        repo.write("requirements.txt", "left-pad\n").commit().blocked("command/failed").never_says("review/");
        repo.slip_in().push().blocked("command/failed");
    }
    let repo = with_check("! test -e broken.py", &[("broken.py", "")]);
    repo.sh("git checkout -q main && git rm -q broken.py && git commit -qm Mend && git push -q").ok();
    repo.sh("git checkout -qb undo && git revert --no-edit HEAD && git push -q origin HEAD")
        .blocked("command/failed");
}

#[test]
fn narrowing_or_dropping_a_check_is_listed_as_a_loosening() {
    let check = "[command.checks.fix]\nrun = 'true'\n";
    let repo = with_checks(check, &[]);
    let propose = |checks: &str| repo.write(POLICY, format!("presets = ['secrets']\n{checks}")).commit().ok();
    propose(&format!("{check}when_changed = ['never']")).says("command.checks.fix.when_changed is narrowed");
    propose("[command]").says("removes command.checks.fix");
    propose(&format!("{check}timeout = 5")).never_says("loosens");
}

#[test]
fn check_all_runs_every_check_afresh_on_every_file() {
    let repo = with_checks(
        "[command.checks.lint]\nrun = 'echo ran >> ~/runs; ! grep -Hf ~/banned \"$@\"'\non = ['push']\n",
        &[("old.py", "bug\n")],
    );
    repo.sh("echo nothing > ~/banned && xp-hooks check && xp-hooks check --all && xp-hooks check --all").ok();
    assert_eq!(runs(&repo), 2);
    repo.sh("echo bug > ~/banned && xp-hooks check --all").blocked("old.py:bug");
}

#[test]
fn fifty_thousand_names_all_arrive() {
    let repo = with_check(r#"printf '%s\n' "$@" >> ~/runs; echo "$1"; test "$1" != a.py"#, &[]);
    repo.edit("a.py")
        .sh("git add a.py && seq 49999 | sed \"s|.*|100644 $(git hash-object -w /dev/null)\tgenerated/module-&.py|\" \
             | git update-index --index-info && xp-hooks check")
        .blocked("command/failed")
        .says("| a.py");
    assert_eq!(runs(&repo), 50_000);
}
