//! An agent may not waive a secret with a comment.

use super::*;

const MARK: &str = "  # xp-hooks:allow";

fn patch(path: &str, old: &str, new: &str) -> String {
    format!("*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch")
}

/// Each way to turn the line `old` of `path` into `new`.
fn edits(path: &str, old: &str, new: &str) -> Vec<(&'static str, Value)> {
    vec![
        ("Write", json!({"file_path": path, "content": format!("{new}\n")})),
        ("Edit", json!({"file_path": path, "old_string": old, "new_string": new})),
        ("MultiEdit", json!({"file_path": path, "edits": [{"old_string": old, "new_string": new}]})),
        ("mcp__files__edit_file", json!({"path": path, "edits": [{"oldText": old, "newText": new}]})),
        ("mcp__code__replace_content", json!({"relative_path": path, "needle": old, "repl": new})),
        ("apply_patch", json!({"command": patch(path, old, new)})),
        ("Edit", json!(patch(path, old, new))),
        ("Bash", json!({"command": format!("cat > {path} <<'EOF'\n{new}\nEOF")})),
    ]
}

#[test]
fn no_edit_may_add_one_in_code_or_in_prose() {
    let (repo, token) = (workplace(), token());
    let line = format!("key = {token}");
    for path in ["src/keys.py", "notes.md"] {
        repo.write(path, format!("{line}\n"));
        for (tool, input) in edits(path, &line, &format!("{line}{MARK}")) {
            ask(&repo, "claude", &call(&repo, tool, input)).exits(2).says("inline allow").never_says(&token);
        }
    }
    let end = &token[token.len() - 3..];
    let unseen = json!({"file_path": "notes.md", "old_string": end, "new_string": format!("{end}{MARK}")});
    ask(&repo, "claude", &call(&repo, "Edit", unseen)).exits(2);
    let cell = json!({"notebook_path": "a.ipynb", "new_source": format!("{line}{MARK}")});
    ask(&repo, "claude", &call(&repo, "NotebookEdit", cell)).exits(2);
    let appended = json!({"command": format!("Add-Content notes.md '{line}{MARK}'")});
    ask(&repo, "claude", &call(&repo, "PowerShell", appended)).exits(2);
    bash(&repo, &format!("git commit -m '{line}{MARK}'")).exits(2).says("inline allow");
}

#[test]
fn a_persons_may_be_kept_or_removed_but_not_given_another_secret() {
    let (repo, waived, other) = (workplace(), token(), token());
    let line = format!("key = {waived}{MARK}");
    repo.write("src/keys.py", format!("{line}\n"));
    for (new, code) in [
        (line.replace("key =", "example ="), 0),
        ("key = None".into(), 0),
        (line.replace(&waived, &other), 2),
    ] {
        for (tool, input) in edits("src/keys.py", &line, &new) {
            ask(&repo, "claude", &call(&repo, tool, input)).exits(code);
        }
    }
    bash(&repo, "sed -i s/key/example/ src/keys.py && cp src/keys.py src/copy.py").ok();
    bash(&repo, &format!("sed -i s/{waived}/{other}/ src/keys.py")).exits(2);
}

#[test]
fn the_teams_own_kinds_count() {
    let policy = "presets = [\"secrets\"]\n[[secret.rules]]\nid = \"acme\"\npattern = 'acme-[0-9]{8}'\n";
    bash(&Repo::gated(policy, &[]), &format!("echo 'acme-20481137{MARK}' > notes.md")).exits(2);
}
