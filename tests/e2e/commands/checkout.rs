//! Checks in a private checkout, for when the working tree holds something else.

use super::*;

const IGNORED: (&str, &str) = (".gitignore", "node_modules/\n.venv/\nbuild/\n");

/// Stages a change beside an untracked file, and commits it.
fn commit_beside_untracked(repo: &Repo) -> Run {
    repo.edit("a.py").edit("untracked.py").sh("git add a.py && git commit -qm Work")
}

#[test]
fn dependencies_are_copies_that_follow_the_users() {
    let reinstall = "cat node_modules/dep web/node_modules/dep > ~/seen && echo spoiled > web/node_modules/dep && rm -r node_modules/*";
    let repo = with_check(reinstall, &[IGNORED, ("web/index.js", "")]);
    for version in ["1", "2"] {
        repo.write("node_modules/dep", version).write("web/node_modules/dep", "w");
        commit_beside_untracked(&repo).ok();
        assert_eq!(repo.sibling("home").read("seen"), format!("{version}w"));
        assert_eq!(repo.read("node_modules/dep") + &repo.read("web/node_modules/dep"), format!("{version}w"));
    }
    repo.sh("rm -r web/node_modules").ok();
    commit_beside_untracked(&repo).blocked("command/failed").says("untracked files: untracked.py");
}

#[test]
fn the_key_link_still_names_what_the_checkout_needs() {
    let repo = with_checks(
        "[command]\nlink = ['build/deps/']\n[command.checks.a]\nrun = 'cat build/deps/x && ! ls build/out'\n",
        &[IGNORED],
    );
    commit_beside_untracked(repo.write("build/deps/x", "").write("build/out", "")).ok();
}

#[test]
fn a_staged_bug_is_blocked_however_the_tool_is_led_back_to_its_unstaged_fix() {
    let ways = [
        ("sh node_modules/lib/main.sh", "mkdir node_modules && ln -s ../lib node_modules/lib"),
        ("sh node_modules/lib/main.sh", "mkdir node_modules && ln -s $PWD/lib node_modules/lib"),
        ("sh $(cat .venv/lib.pth)/main.sh", "mkdir .venv && echo $PWD/lib > .venv/lib.pth"),
        ("sh $LIBRARY/main.sh", "export LIBRARY=$PWD/lib"),
        (
            "tool",
            "mkdir -p .venv/bin && echo sh $PWD/lib/main.sh > .venv/bin/tool && chmod +x .venv/bin/tool && PATH=$PWD/.venv/bin:$PATH",
        ),
        (
            "sh $(cat $VIRTUAL_ENV/lib.pth)/main.sh",
            "mkdir ~/env && touch ~/env/pyvenv.cfg && echo $PWD/lib > ~/env/lib.pth && export VIRTUAL_ENV=~/env",
        ),
    ];
    for (script, install) in ways {
        let repo = with_check(script, &[IGNORED, ("lib/main.sh", "true\n")]);
        repo.write("lib/main.sh", "exit 7\n").sh("git add -A").ok();
        repo.write("lib/main.sh", "exit 0\n")
            .sh(&format!("{install} && git commit -qm Work"))
            .blocked("exit code 7");
    }
}

#[test]
fn an_editable_install_outside_the_project_imports_the_judged_content() {
    let repo = with_check("python3 -B -c 'import shop'", &[("lib/shop.py", "")]);
    repo.sh(r#"site=$(python3 -m site --user-site); mkdir -p "$site" && echo "$PWD/lib" > "$site/shop.pth""#)
        .ok();
    repo.write("lib/shop.py", "raise SystemExit(7)\n").sh("git add -A").ok();
    repo.write("lib/shop.py", "").sh("git commit -qm Work").blocked("exit code 7");
}

#[test]
fn a_pass_in_a_checkout_lasts_only_while_the_working_tree_stays_as_it_was() {
    let repo = with_check(&format!("{COUNT}; sh ~/../work/a.sh"), &[]);
    repo.write("a.sh", "false\n").write("untracked", "").sh("git add a.sh").ok();
    repo.write("a.sh", "true\n").sh("xp-hooks check && xp-hooks check").ok();
    assert_eq!(runs(&repo), 1);
    repo.sh("git checkout a.sh && git commit -qm Work").blocked("command/failed");
}

#[test]
fn git_sees_a_repository_of_its_own_and_nothing_above_it() {
    let script = "git describe --tags && git log -1 origin/main && git diff --cached --name-only | grep a.py \
                  && ! git check-ignore src/app.py && git tag -d v1 && git stash -q && git stash pop -q && git gc -q";
    let repo = with_check(script, &[]);
    let home = repo.sibling("home");
    home.write(".gitignore", "*.py\n")
        .write("notes", "saved\n")
        .sh("git init -q && git add . && git commit -qm Home")
        .ok();
    home.write("notes", "edited\n");
    repo.sh("git tag v1").ok();
    commit_beside_untracked(&repo).ok();
    assert_eq!(home.read("notes"), "edited\n");
    repo.sh("git rev-parse v1 && git fsck --no-dangling && test -z \"$(git stash list)\"").ok();
}

#[test]
fn a_pushed_branch_is_checked_out_with_its_submodules() {
    let repo = with_check(
        "test $(git branch --show-current) = feature && git diff --quiet HEAD && grep -x one sub/file && git -C sub reset --hard && git config remote.origin.url",
        &[],
    );
    repo.sibling("sub").write("file", "one\n").sh("git init -q && git add . && git commit -qm One").ok();
    repo.sh("git submodule -q add ../sub sub && git commit -qnm Work && git checkout -q -b other && echo two > sub/file").ok();
    repo.sh("git push -q origin feature").ok();
    assert_eq!(repo.read("sub/file"), "two\n");
}

#[test]
fn the_first_commit_of_a_sha256_repository_has_a_checkout_too() {
    let repo = Repo::empty("--object-format=sha256");
    repo.write(POLICY, "presets = ['secrets']\n[command.checks.a]\nrun = 'git ls-files; false'\n")
        .sh("xp-hooks install")
        .ok();
    commit_beside_untracked(&repo).blocked("| a.py next");
}

#[test]
fn checkouts_go_with_their_repository_or_its_hooks() {
    let repo = with_check("true", &[]);
    let slots = || repo.sh("ls ~/.cache/xp-hooks 2>/dev/null").stdout.lines().count();
    let gone = repo.fresh_clone();
    gone.sh("xp-hooks install").ok();
    commit_beside_untracked(&gone).ok();
    commit_beside_untracked(&repo).ok();
    assert_eq!(slots(), 2);
    std::fs::remove_dir_all(&gone.dir).unwrap();
    repo.commit().ok();
    assert_eq!(slots(), 1);
    repo.sh("xp-hooks uninstall").ok();
    assert_eq!(slots(), 0);
}

#[test]
fn a_linked_worktree_is_gated_in_both_places() {
    let repo = with_check("git diff --cached --name-only | grep app.py && pwd && false", &[]);
    repo.sh("git worktree add -q ../linked").ok();
    let linked = repo.sibling("linked");
    linked.edit("src/app.py").sh("git commit -qam Work").blocked("/linked next");
    linked.write("untracked", "").sh("git commit -qam Work").blocked("/checkout next");
}

#[test]
fn a_file_that_git_always_calls_modified_is_not_blamed_on_a_check() {
    let repo = with_check("true", &[("old.txt", "one\r\ntwo\n")]);
    repo.write(".gitattributes", "*.txt text eol=crlf\n").sh("git add .gitattributes").ok();
    commit_beside_untracked(&repo).ok();
}
