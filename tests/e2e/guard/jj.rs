//! jj runs no hooks. A script stands in for it here; `tests/agents/drive.py` uses the real one.

use super::*;

const JJ: &str = r#"#!/bin/sh
case "$*" in
"config get aliases.up") echo '["git", "push"]' ;;
*--dry-run*) printf 'Changes to push to origin:\n  Add bookmark feature to %.12s\n' "$(git rev-parse feature)" >&2 ;;
"git push"*) git push -q --no-verify origin feature ;;
esac
"#;

fn colocated() -> Repo {
    let repo = Repo::gated("presets = [\"secrets\"]\n", &[]);
    repo.write(".jj/.gitignore", "/*\n").write("../tools/jj", JJ).sh("chmod +x ../tools/jj").ok();
    repo
}

#[test]
fn verify_names_a_command_that_judges_before_it_pushes() {
    let repo = colocated();
    repo.sh("xp-hooks install").ok().says("xp-hooks jj-push");
    repo.sh("xp-hooks verify").exits(1).says("runs no hooks").says("xp-hooks jj-push");
    let push = || repo.sh("PATH=$PWD/../tools:$PATH xp-hooks jj-push -b feature");
    repo.edit("src/app.py").slip_in();
    push().ok();
    repo.write("leak.txt", token()).slip_in();
    push().blocked("secret/");
    assert_eq!(repo.rev("origin/feature"), repo.rev("HEAD^"));
}

#[test]
fn the_guard_judges_the_push_with_or_without_jj_at_hand() {
    let repo = colocated();
    let guard = |path: &str, command: &str| {
        let input = call(&repo, "Bash", json!({"command": command})).to_string();
        repo.feed(&format!("PATH={path}/usr/bin:/bin '{BINARY}' guard --agent claude"), input)
    };
    for path in ["$PWD/../tools:", ""] {
        repo.sh("git reset -q --hard main").ok();
        repo.edit("src/app.py").slip_in();
        guard(path, "cd src && jj git push -b feature").ok();
        repo.write("leak.txt", token()).slip_in();
        guard(path, "jj --no-pager git push").exits(2).says("secret/");
    }
    guard("$PWD/../tools:", "jj up").exits(2).says("secret/");
}
