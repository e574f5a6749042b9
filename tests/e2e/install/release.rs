//! What release 0.1 installed. Each file in `release-0.1/` maps the paths that it wrote to their text.

use std::collections::BTreeMap;
use std::path::Path;

use super::*;

const AGENTS: &str = "--agent claude --agent codex --agent cursor --agent opencode";

fn installed_by_release(written: &str) -> Repo {
    let (repo, folder) = (Repo::published(&[]), Path::new(BINARY).parent().unwrap());
    let written =
        written.replace("@REPO@", repo.dir.to_str().unwrap()).replace("@BIN@", folder.to_str().unwrap());
    for (path, text) in serde_json::from_str::<BTreeMap<String, String>>(&written).unwrap() {
        repo.write(&path, &text);
        if text.starts_with("#!") {
            repo.sh(&format!("chmod +x {path}")).ok();
        }
    }
    repo
}

fn both_layouts() -> [Repo; 2] {
    let with_hooks_path = installed_by_release(include_str!("release-0.1/hooks-path.json"));
    logging(&with_hooks_path, ".githooks/pre-commit", "own");
    [installed_by_release(include_str!("release-0.1/plain.json")), with_hooks_path]
}

#[test]
fn its_shims_gate_verify_and_are_repaired() {
    for repo in both_layouts() {
        repo.sh("xp-hooks verify").ok();
        assert_gated(&repo);
        repo.sh("rm \"$(git rev-parse --git-path hooks)/pre-commit\" && xp-hooks verify").exits(1);
        repo.sh("xp-hooks install && xp-hooks verify").ok().never_says("kept as");
        assert_gated(&repo);
        assert_eq!(log(&repo), "own\nown\n");
    }
}

#[test]
fn uninstall_puts_back_what_it_replaced() {
    for repo in both_layouts() {
        repo.sh("xp-hooks uninstall").ok().never_says("kept as");
        repo.sh("! grep -rl xp-hooks . && git commit --allow-empty -qm Work").ok();
        assert_eq!(log(&repo), "own\n");
    }
}

#[test]
fn its_guards_deny_and_are_brought_up_to_date() {
    let [repo, _] = both_layouts();
    let settings: serde_json::Value = serde_json::from_str(&repo.read(".claude/settings.json")).unwrap();
    let entry = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    repo.feed(entry, r#"{"tool_name": "Bash", "tool_input": {"command": "git commit -n"}}"#)
        .exits(2)
        .says("denied");
    repo.sh("xp-hooks verify").ok().says("does not run under PowerShell").says("install --agent codex");
    repo.sh(&format!("xp-hooks install {AGENTS} && xp-hooks verify")).ok().never_says("warning");
    assert_eq!(repo.read(".claude/settings.json").matches("PreToolUse\": [").count(), 1);
    repo.sh("xp-hooks uninstall && test ! -e .codex && test ! -e .opencode").ok();
    assert_eq!(repo.read(".claude/settings.json"), "{\"model\": \"opus\"}\n");
}
