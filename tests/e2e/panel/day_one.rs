//! A new user's first install, and the help that follows it.

use crate::support::panel::*;
use crate::support::*;

#[test]
fn install_proposes_the_agents_and_commands_that_it_finds() {
    let repo = Repo::published(&[("Makefile", "test:\n"), ("ruff.toml", "")]);
    repo.tool("codex", &says(YES)).tool("make", "echo \"$@\" >> ~/made");
    repo.sh_with_tools("xp-hooks install").ok().says("The reviewers are codex").says("must pass `make test`");
    assert!(repo.read(POLICY).contains("\n# run = \"ruff check\""), "a missing tool would block every push");
    repo.edit("src/app.py").sh_with_tools("git add -A && xp-hooks review").ok().says("codex, codex (2)");
    assert_eq!(repo.sibling("home").read("made"), "test\n");
}

#[test]
fn with_no_agent_it_says_what_to_do_instead() {
    let repo = Repo::published(&[]);
    repo.sh_with_tools("xp-hooks install").ok().says("no agent program").says("xp-hooks approve");
    repo.edit("src/app.py")
        .sh_with_tools("git add -A && xp-hooks review")
        .exits(2)
        .says("--agent")
        .says("approve");
    repo.sh_with_tools("xp-hooks review --agent gemini").exits(2).says("`gemini` is not on PATH");
    repo.tool("gemini", &says(YES)).sh_with_tools("xp-hooks review --agent gemini").ok();
}

#[test]
fn install_names_the_commands_that_its_workflow_needs() {
    let install = |preset: &str| {
        Repo::published(&[]).sh_with_tools(&format!("xp-hooks install --preset {preset}")).ok()
    };
    install("sprint-flow").says("`xp-hooks review`").says("`xp-hooks feedback TEXT`").never_says("--design");
    install("juanjuan").says("`xp-hooks review --design`").never_says("feedback");
    install("secrets").never_says("review");
}

#[test]
fn an_agent_gets_its_profile_and_the_policys_model() {
    let repo = Repo::gated("[reviewers.first]\nagent = 'claude'\nmodel = 'opus'", &[]);
    repo.tool("claude", &format!("echo \"$@\" > ~/arguments; {}", says(YES)));
    repo.edit("src/app.py").sh_with_tools("git add -A && xp-hooks review").ok();
    let arguments = repo.sibling("home").read("arguments");
    assert!(
        arguments.contains("--tools Read,Grep,Glob") && arguments.ends_with("--model opus\n"),
        "{arguments}"
    );
}

#[test]
fn a_mistaken_reviewer_is_named_with_its_line() {
    let repo = Repo::empty("");
    for (table, complaint) in
        [("agent = 'cloud'", "claude"), ("agent = 'codex'\nrun = 'x'", "not both"), ("", "needs")]
    {
        repo.write("p.toml", format!("[reviewers.a]\n{table}\n"));
        repo.sh("xp-hooks check --policy p.toml").exits(2).says("p.toml, line").says(complaint);
    }
}

#[test]
fn the_samples_that_explain_shows_pass_their_gates() {
    for (preset, gates) in [
        ("sprint-flow", &["level", "feedback", "sprint"][..]),
        ("juanjuan", &["review", "audit", "artifact"]),
        ("expert-panel", &["frozen"]),
        ("jj-flow", &["ledger"]),
        ("autospec", &["artifact"]),
        ("spec-kit", &["plan"]),
        ("openspec", &["plan"]),
        ("kiro", &["artifact"]),
        ("superpowers", &["plan"]),
        ("gsd", &["artifact"]),
        ("bmad", &["plan"]),
    ] {
        let policy = format!("presets = ['{preset}']\nexempt.small = {{ files = 0, lines = 0 }}");
        let repo = Repo::gated(&policy, &[]);
        let blocked = repo
            .edit("src/app.py")
            .slip_in()
            .sh("xp-hooks ci --base origin/main --target main --format json");
        for finding in blocked.exits(1).json()["findings"].as_array().unwrap() {
            let names = |command: &&str| finding["fix"].as_str().unwrap().contains(command);
            assert!(
                finding["severity"] != "error" || ["`xp-hooks ", "`/", "`superpowers:"].iter().any(names),
                "{finding}"
            );
        }
        for gate in gates {
            for sample in
                repo.sh(&format!("xp-hooks explain {gate}")).ok().stdout.split("\nA sample of ").skip(1)
            {
                let lines = sample
                    .lines()
                    .skip(1)
                    .map(|line| format!("{}\n", line.strip_prefix("    ").unwrap_or(line)));
                repo.write(sample.split(',').next().unwrap(), lines.collect::<String>());
            }
        }
        repo.slip_in().sh("xp-hooks ci --base origin/main --target main").ok();
    }
}

#[test]
fn explain_shows_the_samples_of_the_workflow_in_force() {
    let repo = Repo::gated("presets = ['kiro']", &[]);
    repo.sh("xp-hooks explain plan/missing").ok().says(".kiro/specs/").never_says("openspec");
    repo.sh("xp-hooks -C / explain plan/missing").ok().says(".kiro/specs/").says("openspec");
}

#[test]
fn an_option_after_the_feedback_is_no_part_of_it() {
    let repo = Repo::gated("", &[]);
    repo.sh("here=$PWD; cd / && xp-hooks feedback '--force is' risky -C \"$here\"").ok();
    assert!(repo.read(".sprint-state/phase-outputs/feedback-log.md").ends_with(": --force is risky\n"));
}

#[test]
fn uninstall_keeps_the_verdict_that_a_review_replaced() {
    let repo = Repo::published(&[(".gitignore", ".sprint-state/\n")]);
    repo.tool("codex", &says(YES)).sh_with_tools("xp-hooks install").ok();
    repo.write(".sprint-state/delphi-reviewed.json", r#"{"verdict": "REJECTED", "notes": "the only copy"}"#);
    repo.edit("src/app.py").sh_with_tools("git add -A && xp-hooks review").ok().says("is kept as");
    repo.sh("xp-hooks uninstall && test ! -e .git/xp-hooks && grep -rl 'the only copy' .git").ok();
}
