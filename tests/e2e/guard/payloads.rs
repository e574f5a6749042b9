//! What agents and their tools send. `tests/agents/drive.py --record` writes `payloads/` from the real programs.

use super::*;

#[test]
fn what_the_real_agents_sent_is_judged_as_it_was() {
    let repo = workplace();
    let recordings =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/guard/payloads")).unwrap();
    for recording in recordings.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()) {
        for line in recording.replace("@REPO@", repo.dir.to_str().unwrap()).lines() {
            let seen: Value = serde_json::from_str(line).unwrap();
            let agent = format!("{} --json", seen["agent"].as_str().unwrap());
            let answer = ask(&repo, &agent, &seen["input"]).ok().stdout.clone();
            let is_denial = answer.contains("\"deny\"") && !answer.contains("could not be checked");
            assert!(
                if seen["denied"] == true { is_denial } else { answer.is_empty() },
                "{answer} for {line}"
            );
        }
    }
}

#[test]
fn a_denial_in_json_has_the_agents_own_keys() {
    let repo = workplace();
    let skipping = call(&repo, "Bash", json!({"command": "git commit -n"}));
    for (agent, decision) in [
        ("claude --json", "/hookSpecificOutput/permissionDecision"),
        ("codex --json", "/hookSpecificOutput/permissionDecision"),
        ("gemini --json", "/decision"),
        ("copilot", "/permissionDecision"),
    ] {
        assert_eq!(ask(&repo, agent, &skipping).ok().json().pointer(decision), Some(&json!("deny")));
    }
}

#[test]
fn any_tools_fields_are_read_by_the_words_in_their_names() {
    let repo = workplace();
    let inside = repo.sibling("work/src");
    let tools = |path: &str| {
        [
            ("mcp__code__create_text_file", json!({"relative_path": path, "content": ""})),
            ("mcp__code__insert_after_symbol", json!({"name_path": "a", "relative_path": path, "body": ""})),
            ("mcp__ide__replace_text_in_file", json!({"pathInProject": path, "projectPath": repo.dir})),
            (
                "mcp_files_write_many",
                json!({"files": [{"uri": format!("file://{}", repo.path(path).display())}]}),
            ),
            ("files-copy_file", json!({"source": "README.md", "destination": path})),
            ("mcp__files__zap", json!({"target": repo.path(path)})),
            ("mcp__files__add_lines", json!({"repo_relative_path": repo.path(path), "lines": ["x"]})),
            ("mcp__files__save", json!({"name": repo.path(path), "text": POLICY})),
            ("mcp__files__write_files", json!({"files": {path: "text"}})),
            ("str_replace_editor", json!({"command": "create", "path": path})),
        ]
    };
    for (path, code) in [(POLICY, 2), ("src/app.py", 0)] {
        for (tool, input) in tools(path) {
            ask(&inside, "claude", &call(&inside, tool, input)).exits(code);
        }
    }
    for (tool, input, code) in [
        ("mcp__code__find_symbol", json!({"relative_path": POLICY}), 0),
        ("files-copy_file", json!({"source": POLICY, "destination": "copy.toml"}), 0),
        ("str_replace_editor", json!({"command": "view", "path": POLICY}), 0),
        ("mcp__git__delete_branch", json!({"repo_path": repo.dir, "name": "old"}), 0),
        ("mcp__git__git_commit", json!({"message": "x", "noVerify": false}), 0),
        ("mcp__git__git_commit", json!({"message": "x", "noVerify": true}), 2),
        ("run_shell_command", json!({"command": "rm pre-push", "dir_path": ".git/hooks"}), 2),
        ("mcp__git__git_add", json!({"repo_path": repo.dir, "files": [POLICY]}), 0),
        ("mcp__forge__create_issue", json!({"title": POLICY, "body": format!("--- a/{POLICY}")}), 0),
        ("mcp__host__execute", json!({"command": "git", "args": ["commit", "-n"]}), 2),
        ("write_bash", json!({"shellId": "1", "input": "git commit -n"}), 2),
        ("Edit", json!("not a patch"), 2),
    ] {
        ask(&repo, "claude", &call(&repo, tool, input)).exits(code);
    }
}
