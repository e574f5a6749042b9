//! The guard in agents' settings.

use serde_json::Value;

use super::*;

const CLAUDE: &str = ".claude/settings.json";
const SETTINGS: &str = "{\n\t\"zebra\": 1,\n\t\"hooks\": {\n\t\t\"PreToolUse\": [{\"matcher\": \"Bash\", \"hooks\": \
                        [{\"type\": \"command\", \"command\": \"audit\"}]}]\n\t},\n\t\"apple\": \"\u{e9}\"\n}";

fn settings(repo: &Repo, file: &str) -> Value {
    serde_json::from_str(&repo.read(file)).unwrap()
}

#[test]
fn the_guard_is_merged_once_and_uninstall_restores_each_byte() {
    let utf16: Vec<u8> = format!("\u{feff}{SETTINGS}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}", SETTINGS.replace('\n', "\r\n"));
    for saved in [SETTINGS.as_bytes(), windows.as_bytes(), &utf16] {
        let repo = repo();
        repo.write(CLAUDE, saved)
            .sh("xp-hooks install --agent claude && xp-hooks install --agent claude")
            .ok();
        repo.sh("xp-hooks verify").ok();
        let merged = settings(&repo, CLAUDE);
        assert!(merged.as_object().unwrap().keys().eq(["zebra", "hooks", "apple"]));
        assert_eq!(merged["hooks"]["PreToolUse"].as_array().unwrap().len(), 2);
        assert_eq!(merged["hooks"]["PreToolUse"][0]["hooks"][0]["command"], "audit");
        assert!(repo.read(CLAUDE).contains("\n\t\"apple\": \"\u{e9}\""));
        repo.sh("xp-hooks uninstall").ok();
        assert_eq!(std::fs::read(repo.path(CLAUDE)).unwrap(), saved);
    }
}

#[test]
fn uninstall_keeps_what_was_added_since() {
    let repo = repo();
    repo.write(CLAUDE, SETTINGS).sh("xp-hooks install --agent claude").ok();
    repo.write(CLAUDE, repo.read(CLAUDE).replace("\"zebra\": 1", "\"zebra\": 2"))
        .sh("xp-hooks uninstall")
        .ok();
    assert_eq!(settings(&repo, CLAUDE), serde_json::from_str::<Value>(&SETTINGS.replace('1', "2")).unwrap());
}

#[test]
fn settings_that_cannot_be_read_are_left_alone() {
    for broken in ["{\"a\": 1,}", "[]", "{\"hooks\": []}", "{\"hooks\": {\"Stop\": {}}}"] {
        let repo = repo();
        repo.write(CLAUDE, broken).sh("xp-hooks install --agent claude").exits(2).says(CLAUDE);
        assert_eq!(repo.read(CLAUDE), broken);
    }
}

#[test]
fn a_link_out_of_the_repository_is_not_written_through() {
    let repo = repo();
    repo.sh("mkdir ~/.claude && ln -s ~/.claude .claude && xp-hooks install --agent claude")
        .exits(2)
        .says("link");
    repo.sh("rmdir ~/.claude && xp-hooks uninstall").ok();
}

#[test]
fn verify_notices_a_guard_that_is_gone_or_off() {
    let files = [
        ("claude", CLAUDE),
        ("codex", ".codex/hooks.json"),
        ("copilot", ".github/hooks/xp-hooks.json"),
        ("cursor", ".cursor/hooks.json"),
        ("gemini", ".gemini/settings.json"),
        ("opencode", ".opencode/plugins/xp-hooks.js"),
    ];
    let repo = repo();
    for (agent, file) in files {
        let install = format!("xp-hooks install --agent {agent}");
        repo.sh(&format!("{install} && xp-hooks verify")).ok();
        repo.write(file, "{}").sh("xp-hooks verify").exits(1).says(&install);
        repo.sh(&format!("{install} && xp-hooks verify")).ok();
    }
    repo.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    repo.sh("xp-hooks verify").exits(1).says("disableAllHooks");
    repo.write(".codex/config.toml", "[features]\nhooks = false\n");
    repo.sh("xp-hooks verify").exits(1).says(".codex/config.toml");
}
