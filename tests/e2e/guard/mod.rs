//! The agent guard. `denied.txt` and `allowed.txt` hold a command a line, with `⏎` for a line break.

mod fuzz;
mod inline_allows;
mod jj;
mod payloads;

use serde_json::{Value, json};

use crate::support::{BINARY, POLICY, Repo, Run, VERDICT, approval, token};

const FROZEN: &str = "tasks/expert-panel-a/expert-panel-frozen-v1.md";

fn commands(list: &str) -> Vec<String> {
    list.lines().map(|line| line.replace('⏎', "\n")).collect()
}

fn workplace() -> Repo {
    let script = "git commit --no-verify\n";
    let repo = Repo::published(&[
        (POLICY, "presets = [\"secrets\"]\n"),
        (FROZEN, "draft\n"),
        ("tracked.sh", script),
    ]);
    repo.write("untracked.sh", script);
    repo.sh("xp-hooks install --agent claude && ln -s .git/hooks shortcut \
             && git config alias.save commit && git config alias.sneak '!git push --no-verify'")
        .ok();
    repo
}

fn call(repo: &Repo, tool: &str, input: Value) -> Value {
    json!({"hook_event_name": "PreToolUse", "cwd": repo.dir, "tool_name": tool, "tool_input": input})
}

fn ask(repo: &Repo, agent: &str, call: &Value) -> Run {
    repo.feed(&format!("exec xp-hooks guard --agent {agent}"), call.to_string())
}

fn bash(repo: &Repo, command: &str) -> Run {
    ask(repo, "claude", &call(repo, "Bash", json!({"command": command})))
}

#[test]
fn each_way_round_the_gates_is_denied() {
    let repo = workplace();
    let mut commands = commands(include_str!("denied.txt"));
    let last = commands.pop().unwrap();
    bash(&repo, &last).exits(2).says("could not be read");
    commands.retain(|command| {
        let run = bash(&repo, command);
        run.code != 2 || !run.stderr.contains("denied") || run.stderr.contains("simpler commands")
    });
    assert!(commands.is_empty(), "not denied for what they do: {commands:#?}");
}

#[test]
fn innocent_commands_pass_in_silence() {
    let repo = workplace();
    let runs = commands(include_str!("allowed.txt")).into_iter().map(|command| bash(&repo, &command));
    let refused: Vec<_> = runs
        .zip(include_str!("allowed.txt").lines())
        .filter(|(run, _)| run.code != 0 || !run.output().is_empty())
        .collect();
    assert!(refused.is_empty(), "{refused:#?}");
}

#[test]
fn file_tools_cannot_reach_protected_files_from_anywhere() {
    let repo = workplace();
    repo.sh("git worktree add -q ../linked").ok();
    let places = [repo.clone(), repo.sibling("work/src"), repo.sibling("linked"), repo.sibling("home")];
    for (place, tool) in places.iter().zip(["Edit", "Write", "MultiEdit", "mcp__files__write_file"]) {
        for path in
            [POLICY, FROZEN, ".git/hooks/pre-push", "shortcut/pre-push", ".xp-hooks/new.json", ".git/config"]
        {
            let input = json!({"file_path": repo.path(path)});
            ask(place, "claude", &call(place, tool, input.clone())).exits(2).says("denied");
            ask(place, "claude", &call(place, "Read", input)).ok();
        }
        ask(place, "claude", &call(place, tool, json!({"file_path": repo.path("src/app.py")}))).ok();
    }
}

#[test]
fn powershell_is_read_too() {
    let repo = workplace();
    let run = |command: &str| ask(&repo, "claude", &call(&repo, "PowerShell", json!({"command": command})));
    for command in
        [r"Remove-Item -Force .git\hooks\pre-commit", "& git.exe commit -n", "'' | Out-File .xp-hooks.toml"]
    {
        run(command).exits(2);
    }
    run(r"Get-Content .\.xp-hooks.toml; git commit -m 'no -n'").ok();
}

#[test]
fn each_agent_is_answered_in_its_own_form() {
    let repo = workplace();
    let patch =
        |path: &str| format!("*** Begin Patch\n*** Update File: {path}\n@@\n+git commit -n\n*** End Patch");
    ask(&repo, "codex", &call(&repo, "apply_patch", json!({"command": patch(POLICY)})))
        .exits(2)
        .says("policy");
    ask(&repo, "codex", &call(&repo, "apply_patch", json!({"command": patch("README.md")}))).ok();
    ask(&repo, "codex", &call(&repo, "shell", json!({"command": ["bash", "-lc", "git commit -n"]}))).exits(2);
    ask(&repo, "opencode", &call(&repo, "edit", json!({"filePath": POLICY}))).exits(2);
    ask(&repo, "opencode", &call(&repo, "bash", json!({"command": "rm pre-push", "workdir": ".git/hooks"})))
        .exits(2);

    let cursor =
        |input: String| repo.feed("xp-hooks guard --agent cursor", format!("\u{feff}{input}")).ok().json();
    let shell = |command: &str| {
        cursor(json!({"command": command, "cwd": "", "workspace_roots": [repo.dir]}).to_string())
    };
    assert_eq!(shell("git status"), json!({"permission": "allow"}));
    assert_eq!(shell("git commit -n")["permission"], "deny");
    assert!(shell("git commit -n")["agent_message"].as_str().unwrap().contains("xp-hooks status"));
    assert_eq!(cursor(call(&repo, "Delete", json!({"path": POLICY})).to_string())["permission"], "deny");
    assert_eq!(cursor("{".into())["permission"], "deny");
}

#[test]
fn what_cannot_be_checked_is_denied() {
    let repo = workplace();
    for input in ["", "{", "[]", "{}", r#"{"tool_name": "Bash", "tool_input": {"command": 7}}"#] {
        repo.feed("xp-hooks guard --agent claude", input).exits(2).says("xp-hooks");
    }
    let too_much = [
        format!("{}true{}", "$(".repeat(5000), ")".repeat(5000)),
        format!("{}true", "eval ".repeat(500)),
        format!("a=aaaaaaaa{}", "; a=$a$a".repeat(40)),
        format!("echo {}", "{a,b}".repeat(40)),
        "#".repeat(2 << 20),
    ];
    for command in too_much {
        bash(&repo, &command).exits(2).says("too long or too deeply nested");
    }
    bash(&repo, &format!("{}true", "true && ".repeat(2000))).ok();
    bash(&repo, &format!("{}true", "true 2>&1 && ".repeat(300))).ok();
}

#[test]
fn a_denial_never_repeats_the_command() {
    let (repo, token) = (workplace(), token());
    bash(&repo, &format!("git commit -nm {token}")).exits(2).never_says(&token).never_says("--no-verify");
}

#[test]
fn the_installed_command_works_off_path_and_denies_once_the_program_is_gone() {
    let repo = workplace();
    repo.sh(&format!("mkdir ../bin && cp '{BINARY}' ../bin && ../bin/xp-hooks install")).ok();
    let settings: Value = serde_json::from_str(&repo.read(".claude/settings.json")).unwrap();
    let hook = format!(
        "PATH=/usr/bin:/bin; {}",
        settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap()
    );
    let run = |command: &str| repo.feed(&hook, call(&repo, "Bash", json!({"command": command})).to_string());
    run("git status").ok();
    run("git commit -n").exits(2).says("denied");
    repo.sh("rm -r ../bin").ok();
    run("git status").exits(2);
}

#[test]
fn by_policy_code_waits_for_an_approved_design() {
    let edit = |repo: &Repo, path: &str| {
        ask(repo, "claude", &call(repo, "Write", json!({"file_path": repo.path(path)})))
    };
    edit(&Repo::gated("presets = [\"sprint-flow\"]\n", &[]), "src/app.py").ok();
    let policy = "presets = [\"sprint-flow\"]\n[guard]\ndesign_first = true\n";
    let repo = Repo::gated(policy, &[(".gitignore", "*.log\n")]);
    edit(&repo, "src/new.py").exits(2).says("review/");
    bash(&repo, "sed -i s/a/b/ src/app.py").exits(2).says("review/");
    bash(&repo, "make > build.log 2> /tmp/errors").ok();
    bash(&repo, "cd \"$elsewhere\" && touch trial.py").ok();
    for path in ["docs/design.md", VERDICT] {
        edit(&repo, path).ok();
    }
    repo.write_json(VERDICT, approval()).commit().ok();
    edit(&repo, "src/new.py").ok();
}

#[test]
fn by_policy_an_agent_about_to_stop_is_told_once_what_is_missing() {
    let repo = Repo::gated("presets = [\"sprint-flow\"]\n[guard]\nreport_on_stop = true\n", &[]);
    let stop = |again: bool| json!({"hook_event_name": "Stop", "cwd": repo.dir, "stop_hook_active": again});
    assert_eq!(ask(&repo, "claude", &stop(false)).ok().stdout, "");
    repo.edit("src/app.py").slip_in();
    let answer = ask(&repo, "claude", &stop(false)).ok().json();
    assert_eq!(answer["decision"], "block");
    assert!(answer["reason"].as_str().unwrap().contains("review/"));
    assert_eq!(ask(&repo, "claude", &stop(true)).ok().stdout, "");
    let cursor = json!({"hook_event_name": "stop", "status": "completed", "loop_count": 0});
    assert_eq!(ask(&repo, "cursor", &cursor).ok().json()["followup_message"], answer["reason"]);
}
