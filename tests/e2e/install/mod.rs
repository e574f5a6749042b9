//! `install`, `verify` and `uninstall`.

mod agents;
mod chaining;
mod ci_jobs;
mod elsewhere;
mod from_a_cache;
mod global;
mod layouts;
mod release;
mod repair;
mod wrappers;

use crate::support::{BINARY, POLICY, Repo, Run, token};

/// A published repository whose only gate is the secret gate. No hooks yet.
fn repo() -> Repo {
    Repo::published(&[(POLICY, "presets = [\"secrets\"]\n")])
}

fn installed() -> Repo {
    let repo = repo();
    repo.sh("xp-hooks install").ok();
    repo
}

fn script(repo: &Repo, path: &str, body: &str) {
    repo.write(path, format!("#!/bin/sh\n{body}\n")).sh(&format!("chmod +x '{path}'")).ok();
}

/// A hook that adds a line to the log.
fn logging(repo: &Repo, path: &str, line: &str) {
    script(repo, path, &format!("echo \"{line}\" >> \"$HOME/log\""));
}

/// What the hooks logged since the last call.
fn log(repo: &Repo) -> String {
    repo.sh("touch ~/log && cat ~/log && rm ~/log").ok().stdout.clone()
}

/// Tries to commit a token with this command, then takes the token out again.
fn leak_with(repo: &Repo, commit: &str) -> Run {
    let run = repo.write("leak.txt", token()).sh(&format!("git add leak.txt && {commit} -qm Leak"));
    repo.sh("git rm -qf leak.txt").ok();
    run
}

#[track_caller]
fn assert_gated(repo: &Repo) {
    leak_with(repo, "git commit").blocked("secret/");
}

/// Names, modes, link targets and contents of all that `install` could touch, HOME included.
fn state(repo: &Repo) -> String {
    let list = r#"find . "$HOME" \( -name objects -o -name logs -o -name refs -o -name index -o -name '*_*' \) -prune -o -print |
        sort | while read -r f; do
            if [ -L "$f" ]; then echo "$f -> $(readlink "$f")"
            elif [ -f "$f" ]; then echo "$f $(test -x "$f" && echo x) $(cksum < "$f")"
            else echo "$f"; fi
        done"#;
    repo.sh(list).ok().stdout.clone()
}

#[test]
fn one_command_writes_a_policy_and_gates_commits_messages_and_pushes() {
    let repo = Repo::published(&[]);
    repo.sh("xp-hooks verify").exits(1).says("pre-commit is missing").says("xp-hooks install");
    repo.sh("xp-hooks install").ok();
    repo.sh("xp-hooks verify").ok();
    assert!(repo.read(POLICY).contains("sprint-flow"));
    repo.commit().ok();
    repo.sh(&format!("git commit --allow-empty -m '# {}'", token())).blocked("secret/");
    repo.edit("src/app.py").commit().blocked("review/");
    repo.slip_in().push().blocked("review/");
}

#[test]
fn a_policy_is_replaced_only_by_force_and_comes_back_at_uninstall() {
    let repo = Repo::published(&[]);
    repo.write(POLICY, "# ours\n").sh("xp-hooks install --preset secrets").ok().says("--force");
    assert_eq!(repo.read(POLICY), "# ours\n");
    repo.sh("xp-hooks install --preset secrets --force").ok();
    repo.edit("src/app.py").sh("git commit -qam Work && xp-hooks uninstall").ok();
    assert_eq!(repo.read(POLICY), "# ours\n");
    repo.sh("xp-hooks install --preset nonesuch").exits(2).says("sprint-flow");
}

#[test]
fn uninstall_leaves_no_trace_but_keeps_a_committed_policy() {
    let repo = Repo::published(&[]);
    repo.sh("rm -r .git/hooks").ok();
    let before = state(&repo);
    repo.sh("xp-hooks install --agent cursor --ci github && xp-hooks install").ok();
    assert_gated(&repo);
    repo.sh("xp-hooks uninstall && xp-hooks uninstall").ok();
    assert_eq!(state(&repo), before);
    repo.sh("xp-hooks install").ok();
    repo.commit().ok();
    repo.sh("xp-hooks uninstall").ok().says("Left .xp-hooks.toml");
}

#[test]
fn outside_a_repository_is_exit_2() {
    let home = Repo::empty("").sibling("home");
    for command in ["install", "verify", "uninstall"] {
        home.sh(&format!("xp-hooks {command}")).exits(2).says("not a git repository");
    }
}

#[test]
fn one_install_covers_every_worktree() {
    let repo = repo();
    repo.sh("git worktree add -q ../linked && xp-hooks -C ../linked install && git worktree add -q ../later")
        .ok();
    for place in ["work", "linked", "later"].map(|name| repo.sibling(name)) {
        place.sh("xp-hooks verify").ok();
        assert_gated(&place);
    }
}

#[test]
fn a_submodule_gets_its_own_hooks() {
    let repo = repo();
    repo.sh("git submodule add -q \"$PWD/../origin.git\" part && cd part/src && xp-hooks install && xp-hooks verify").ok();
    assert_gated(&repo.sibling("work/part"));
    repo.sh("xp-hooks verify").exits(1);
}

#[test]
fn the_shim_finds_the_recorded_program_then_path_then_blocks() {
    let repo = repo();
    let folder = "../it's a $folder";
    std::fs::create_dir(repo.path(folder)).unwrap();
    repo.command("cp").args([BINARY, folder]).status().unwrap();
    repo.sh("../it*/xp-hooks install && mkdir ../bare && ln -s \"$(command -v git)\" ../bare/git").ok();
    let bare = "PATH=\"$PWD/../bare\" git commit";
    leak_with(&repo, bare).blocked("secret/");
    repo.sh(&format!("{bare} --allow-empty -qm Fine")).ok();
    std::fs::remove_dir_all(repo.path(folder)).unwrap();
    assert_gated(&repo);
    repo.sh(&format!("{bare} --allow-empty -qm Fine")).exits(1).says("program is missing");
    repo.sh(&format!("PATH=\"$PWD/../bare\" '{BINARY}' verify")).exits(1).says("missing");
}

#[test]
fn the_scripts_wrap_install_and_verify() {
    let repo = repo();
    let scripts = "../install";
    repo.sh(&format!("cp -R '{}/install' ..", env!("CARGO_MANIFEST_DIR"))).ok();
    let outside = repo.sibling("home");
    outside.sh(&format!("'{scripts}/verify.sh' ../work")).exits(1);
    outside.sh(&format!("'{scripts}/install.sh' ../work && '{scripts}/verify.sh' ../work")).ok();
    assert_gated(&repo);
    repo.sh(&format!("'{scripts}/install.sh' --force")).ok().says("Wrote");
    outside.sh(&format!("'{scripts}/install.sh'")).exits(2);
    outside.sh(&format!("'{scripts}/verify.sh'")).exits(2);
}

#[test]
fn the_script_installs_a_program_that_is_only_built() {
    let repo = repo();
    let source = env!("CARGO_MANIFEST_DIR");
    repo.sh(&format!("mkdir -p ../xp/target/release && cp -R '{source}/install' ../xp && cp '{BINARY}' ../xp/target/release"))
        .ok();
    repo.sh("PATH=/usr/bin:/bin ../xp/install/install.sh && rm -r ../xp/target").ok().says(".cargo/bin");
    leak_with(&repo, "PATH=/usr/bin:/bin git commit").blocked("secret/");
}

#[test]
fn the_script_ends_with_the_program_of_its_source() {
    let repo = repo();
    let source = env!("CARGO_MANIFEST_DIR");
    repo.sh(&format!("mkdir -p ../xp/src && cp -R '{source}/install' '{source}/Cargo.toml' ../xp")).ok();
    script(&repo, "../tools/xp-hooks", &format!("exec '{BINARY}' \"$@\""));
    script(&repo, "../tools/cargo", "exit 1");
    let install = || repo.sh("PATH=$PWD/../tools:/usr/bin:/bin ../xp/install/install.sh").ok();
    install().never_says("older").never_says("Installed /");

    repo.sh("touch -t 202001010000 ../tools/xp-hooks").ok();
    install().says("may be older");

    let build = format!("echo built >> ~/log && mkdir -p target/release && cp '{BINARY}' target/release");
    script(&repo, "../tools/cargo", &format!("[ $1 != build ] || {{ {build}; }}"));
    install().says("another build");
    assert!(repo.read(".git/hooks/pre-commit").contains(".cargo/bin/xp-hooks"));
    install().never_says("Installed /");
    assert_eq!(log(&repo), "built\n");
}

#[test]
fn large_files_are_uploaded_when_git_lfs_comes_after_the_shims() {
    let repo = installed();
    script(&repo, "../tools/git-lfs", "echo \"$1 $2 $(cut -d ' ' -f 1)\" >> ~/log; [ ! -e ~/refuse ]");
    let push = || repo.edit("notes.md").slip_in().sh("PATH=$PWD/../tools:$PATH git push -q origin main");
    push().ok();
    assert_eq!(log(&repo), "");
    repo.sh("mkdir -p .git/lfs/objects").ok();
    push().ok();
    assert_eq!(log(&repo), "pre-push origin refs/heads/main\n");
    repo.write("leak.txt", token());
    push().blocked("secret/");
    assert_eq!(log(&repo), "");
    repo.sh("git reset -q --hard origin/main && touch ~/refuse").ok();
    push().exits(1);
}

#[test]
fn uninstall_keeps_lines_added_to_a_shim() {
    for setup in ["true", "git config core.hooksPath .githooks"] {
        let repo = repo();
        repo.sh(&format!("{setup} && xp-hooks install")).ok();
        repo.sh("echo 'make lint' >> \"$(git rev-parse --git-path hooks)/pre-commit\"").ok();
        repo.sh("xp-hooks uninstall && test ! -e .git/hooks/pre-commit").ok().says("is kept as");
        repo.sh("cat .git/hooks-retired-by-xp-hooks/*").ok().says("make lint").never_says("hands over");
    }
}

#[test]
fn a_deleted_policy_comes_back_as_committed() {
    let repo = installed();
    repo.sh(&format!("rm {POLICY} && xp-hooks install && git diff --exit-code")).ok().says("Restored");
}

#[test]
fn verify_names_a_broken_policy() {
    let repo = Repo::published(&[(POLICY, "presets = [\n")]);
    repo.sh("xp-hooks install").ok();
    repo.sh("xp-hooks verify").exits(1).says(POLICY).says("line");
}

#[test]
fn completions_and_the_man_page_describe_the_commands() {
    let repo = Repo::empty("");
    for shell in ["bash", "zsh", "fish", "powershell"] {
        repo.sh(&format!("xp-hooks completions {shell}")).ok().says("uninstall").says("preset");
    }
    repo.sh("xp-hooks man").ok().says(".SH INSTALL").says(r"\-\-preset").never_says(".SH HOOK");
}
