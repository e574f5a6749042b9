//! `install --global`.

use super::*;

fn cloned_after_global_install(policy: &str) -> Repo {
    let repo = Repo::published(&[(POLICY, policy)]);
    repo.sibling("home").sh("xp-hooks install --global").ok().says("never run until");
    repo.fresh_clone()
}

#[test]
fn old_and_new_clones_with_a_policy_are_gated_until_it_is_undone() {
    let repo = repo();
    logging(&repo, ".git/hooks/pre-commit", "own");
    let before = state(&repo);
    repo.sh("xp-hooks install --global && xp-hooks install --global").ok();
    repo.sh("xp-hooks verify").ok().says("do not run");
    assert_gated(&repo);
    assert_eq!(log(&repo), "own\n");
    let clone = repo.fresh_clone();
    clone.sh("git worktree add -q ../linked").ok();
    assert_gated(&clone.sibling("linked"));
    clone.sh(&format!("git checkout -qb bare && git rm -q {POLICY} && git commit -qnm Gone")).ok();
    assert_gated(&clone);
    clone.write("leak.txt", token()).slip_in().push().blocked("secret/");
    repo.sh("xp-hooks uninstall --global && xp-hooks uninstall --global").ok();
    assert_eq!(state(&repo), before);
    assert!(!clone.read(".git/config").contains("xp-hooks"));
    clone.push().ok();
}

#[test]
fn a_new_clone_stays_gated_when_husky_arrives() {
    let clone = cloned_after_global_install("presets = [\"secrets\"]\n");
    logging(&clone, ".husky/_/pre-commit", "husky");
    clone.sh("git config core.hooksPath .husky/_ && xp-hooks verify").ok();
    assert_gated(&clone);
    clone.sh("xp-hooks install && xp-hooks verify").ok();
    assert_gated(&clone);
    assert_eq!(log(&clone), "husky\nhusky\n");
}

#[test]
fn a_tool_that_installs_itself_among_the_global_shims_displaces_nothing() {
    let clone = cloned_after_global_install("presets = [\"secrets\"]\n");
    // The file system's clock may tick only now and then.
    let install = "cd \"$(git rev-parse --git-path hooks)\" && { touch -c -t 202001010000 ../config; \
                   mv pre-commit pre-commit.old; echo true > pre-commit; chmod +x pre-commit; }";
    clone.sh(install).ok();
    assert_gated(&clone);
    clone.sh("xp-hooks verify && git commit --allow-empty -qm Work").ok().never_says("Every repository");
}

#[test]
fn commands_wait_for_an_install_in_the_clone() {
    let clone = cloned_after_global_install(
        "presets = [\"secrets\"]\n[command.checks.test]\nrun = \"echo ran >> ~/log\"\n",
    );
    clone.edit("src/app.py").commit().ok().says("xp-hooks install");
    clone.push().ok().says("xp-hooks install");
    assert_eq!(log(&clone), "");
    clone.sh("xp-hooks install && xp-hooks verify").ok().never_says("warning");
    assert_eq!(clone.edit("src/app.py").commit().ok().output().matches("commit passed").count(), 1);
    clone.push().ok();
    assert!(log(&clone).contains("ran"));
    clone.sh("xp-hooks uninstall").ok().says("still gates");
    assert_gated(&clone);
}

#[test]
fn other_repositories_run_the_same_hooks_as_before() {
    for folder in [".git/hooks", "../home/my hooks"] {
        let repo = Repo::published(&[]);
        for name in ["pre-commit", "commit-msg", "post-commit", "post-checkout", "reference-transaction"] {
            logging(&repo, &format!("{folder}/{name}"), "${0##*/} $#");
        }
        logging(&repo, &format!("{folder}/pre-push"), "$1 $(cut -d' ' -f1)");
        if folder != ".git/hooks" {
            repo.sh("git config --global core.hooksPath '~/my hooks'").ok();
        }
        let work = |branch: &str| {
            repo.write("leak.txt", token());
            let done =
                repo.sh(&format!("git checkout -qb {branch} && git add leak.txt && git commit -qm Work"));
            assert_eq!(done.ok().output() + &repo.push().ok().output(), "");
            log(&repo)
        };
        let before = work("one");
        repo.sh(&format!("mkdir ../bin && cp '{BINARY}' ../bin && ../bin/xp-hooks install --global")).ok();
        assert_eq!(work("two"), before);
        repo.sh("rm -r ../bin && ln -s \"$(command -v git)\" ../git").ok();
        let without_the_program = "PATH=$PWD/.. git commit --allow-empty -qm Work";
        repo.sh(without_the_program).ok();
        repo.write(POLICY, "").sh(without_the_program).exits(1).says("program is missing");
    }
}

#[test]
fn a_push_still_updates_a_checkout_unless_it_has_changes() {
    let repo = Repo::published(&[]);
    repo.sh("xp-hooks install --global && git config receive.denyCurrentBranch updateInstead").ok();
    let clone = repo.fresh_clone();
    clone.write("new.txt", "one\n").slip_in().sh("git push -q ../work main").ok();
    assert_eq!(repo.read("new.txt"), "one\n");
    repo.write("README.md", "mine\n");
    clone.write("new.txt", "two\n").slip_in().sh("git push -q ../work main").exits(1);
    assert_eq!(repo.read("new.txt"), "one\n");
}

#[test]
fn a_home_with_no_settings_is_left_with_none() {
    let home = Repo::empty("").sibling("home");
    home.sh("rm .gitconfig && xp-hooks install --global && xp-hooks uninstall --global").ok();
    assert_eq!(home.sh("ls -A").ok().stdout, "");
}
