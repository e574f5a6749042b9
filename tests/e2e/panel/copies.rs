//! What a reviewer finds in its folder.

use crate::support::panel::*;
use crate::support::*;

#[test]
fn the_copy_is_the_staged_content_and_is_thrown_away() {
    let repo = Repo::with_panel("", &[]);
    repo.script("ann", &format!("pwd > ~/folder; rm -r src; git log; {}", says(YES)));
    repo.write("src/app.py", "staged = 1\n").sh("git add -A").ok();
    repo.write("src/app.py", "unstaged = 1\n").edit("untracked.py").sh("xp-hooks review").ok();
    assert_eq!(repo.copy("bob.1").read("src/app.py"), "staged = 1\n");
    assert!(!repo.copy("bob.1").path("untracked.py").exists() && !repo.copy("bob.1").path(".git").exists());
    assert_eq!(repo.read("src/app.py"), "unstaged = 1\n");
    repo.sh("test -e \"$(cat ~/folder)\"").exits(1);
}

#[test]
fn nothing_that_the_change_brings_steers_a_reviewer() {
    let base = [
        ("CLAUDE.md", "See @docs/style.md\n"),
        ("docs/style.md", "base\n"),
        ("tools/review.sh", "cat > /dev/null; exit 9\n"),
    ];
    let repo = Repo::with_panel("[reviewers.zed]\nrun = 'sh tools/review.sh'", &base);
    let planted = [
        "CLAUDE.md",
        "docs/style.md",
        "src/AGENTS.md",
        "src/deep/.claude/settings.json",
        ".claude/skills/a/SKILL.md",
        ".github/hooks/a.json",
        ".mcp.json",
        "opencode.json",
        "tools/review.sh",
        "tools/json.py",
    ];
    planted.iter().for_each(|path| _ = repo.write(path, "planted\n"));
    repo.sh("ln -s ~/.gitconfig src/link").ok();
    repo.review("").ok();
    repo.copy("ann.1")
        .sh("! grep -r planted . && test -z \"$(find . -type l)\" && grep base docs/style.md")
        .ok();
    assert_eq!(repo.prompt("ann.1").matches("\n+planted\n").count(), planted.len());
}

#[test]
fn private_reasoning_is_in_neither_the_copy_nor_the_prompt() {
    let repo = Repo::with_panel("presets = ['juanjuan']", &[(".architect/private/notes.md", "hunch one\n")]);
    repo.write(".architect/private/reasoning.md", "hunch two\n")
        .write(".architect/public/design.md", "Use a queue.\n");
    repo.edit("src/app.py").review("").ok();
    repo.review("--design").ok();
    repo.sibling("home/panel").sh("grep -r hunch .").exits(1);
    assert!(repo.prompt("ann.1").contains("Use a queue.") && repo.prompt("ann.2").contains("Use a queue."));
}

#[test]
fn a_large_projects_kept_copy_follows_the_change_and_is_put_right() {
    let names: Vec<String> = (0..250).map(|number| format!("lib/{}/{number}.txt", number % 10)).collect();
    let files: Vec<(&str, &str)> = names.iter().map(|name| (name.as_str(), "text\n")).collect();
    let repo = Repo::with_panel("[level]\ncomplex_modules = 9", &files);
    let vandal =
        "echo x > notes; echo x > lib/1/1.txt; echo x > lib/2/CLAUDE.md; rm -r lib/3 README.md; sleep 0.1\n";
    repo.script("ann.1", &format!("{vandal}{}", says(YES)))
        .edit("src/app.py")
        .edit("src/old/gone.py")
        .review("")
        .ok();
    repo.sh("git rm -qrf src/old lib/4 && echo file > lib/4").ok();
    repo.edit("src/app.py").review("").ok();
    let last = repo.copy(&format!("bob.{}", repo.calls()[1]));
    repo.sh(&format!("diff -r -x .git -x .xp-hooks -x .sprint-state . '{}'", last.dir.display())).ok();
}

#[test]
fn an_interrupt_ends_the_reviewers_and_removes_their_copies() {
    let repo = Repo::with_panel("", &[]);
    repo.script("bob.1", "pwd > ~/folder; kill -TERM $(cat ~/pid); sleep 600");
    repo.edit("src/app.py").sh("git add -A; sh -c 'echo $$ > ~/pid; exec xp-hooks review'").exits(143);
    repo.sh("test -e \"$(cat ~/folder)\"").exits(1);
}
