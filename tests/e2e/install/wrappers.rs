//! Another tool renames a shim, and calls it from a wrapper of its own.

use super::*;

fn wrap(repo: &Repo, hook: &str, renamed: &str) {
    let folder = repo.sh("git rev-parse --git-path hooks").ok().stdout.trim().to_owned();
    repo.sh(&format!("cd '{folder}' && mkdir -p \"$(dirname {renamed})\" && mv {hook} {renamed}")).ok();
    let body = format!("\"$(dirname \"$0\")/{renamed}\" \"$@\" || exit\necho wrapper >> ~/log");
    script(repo, &format!("{folder}/{hook}"), &body);
}

#[track_caller]
fn assert_commit_logs(repo: &Repo, step: &str, expected: &str) {
    log(repo);
    let judged = repo.sh(&format!("{step} && git commit --allow-empty -qm Work")).ok();
    assert_eq!(log(repo), expected, "after {step}");
    // Recent git judges from its configuration too while a wrapper hides the shim.
    assert!(step == "true" || judged.output().matches("commit passed").count() <= 1, "{}", judged.output());
}

#[test]
fn the_wrapper_and_the_earlier_hook_each_run_once() {
    for (renamed, own) in [("pre-commit-user", "own\n"), ("pre-commit-user", ""), ("old/pre-commit", "own\n")]
    {
        let repo = repo();
        if !own.is_empty() {
            logging(&repo, ".git/hooks/pre-commit", "own");
        }
        repo.sh("xp-hooks install").ok();
        let expected = format!("{own}wrapper\n");
        for _each_time_the_tool_installs in 0..2 {
            wrap(&repo, "pre-commit", renamed);
            for step in ["true", "xp-hooks install && xp-hooks verify", "xp-hooks install"] {
                assert_commit_logs(&repo, step, &expected);
                assert_gated(&repo);
            }
        }
        assert_commit_logs(&repo, "xp-hooks uninstall && ! grep -r xp-hooks .git/hooks", &expected);
    }
}

#[test]
fn likewise_where_a_hooks_path_is_set() {
    let repo = repo();
    logging(&repo, "mine/pre-commit", "own");
    logging(&repo, "mine/post-commit", "after");
    repo.sh("git config core.hooksPath mine && xp-hooks install").ok();
    wrap(&repo, "pre-commit", "pre-commit-user");
    wrap(&repo, "post-commit", "post-commit-user");
    for step in ["true", "xp-hooks install && xp-hooks verify", "xp-hooks install"] {
        assert_commit_logs(&repo, step, "own\nwrapper\nafter\nwrapper\n");
        assert_gated(&repo);
    }
    repo.sh("xp-hooks uninstall").ok().says("is kept as");
}
