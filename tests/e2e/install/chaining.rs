//! Hooks that were there before go on running as they did.

use super::*;

#[test]
fn an_earlier_pre_push_gets_its_arguments_and_input_only_after_the_gates_pass() {
    let repo = repo();
    logging(&repo, ".git/hooks/pre-push", "$1 $2 $(cat)");
    repo.sh("xp-hooks install").ok();
    let old = repo.rev("HEAD");
    repo.edit("src/app.py").slip_in().push().ok();
    assert_eq!(log(&repo), format!("origin ../origin.git HEAD {} refs/heads/main {old}\n", repo.rev("HEAD")));
    repo.write("leak.txt", token()).slip_in().push().blocked("secret/");
    assert_eq!(log(&repo), "");
}

#[test]
fn an_earlier_hook_can_still_refuse_and_needs_no_first_line() {
    let repo = repo();
    repo.write(".git/hooks/pre-commit", "echo lint failed; exit 3\n");
    repo.sh("chmod +x .git/hooks/pre-commit && xp-hooks install").ok();
    repo.edit("src/app.py").commit().exits(1).says("lint failed");
}

#[test]
fn a_hook_that_was_switched_off_stays_off() {
    let repo = repo();
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n");
    let before = state(&repo);
    repo.sh("xp-hooks install && git commit --allow-empty -qm Fine && xp-hooks uninstall").ok();
    assert_eq!(state(&repo), before);
}

#[test]
fn what_an_earlier_hook_stages_or_writes_is_judged() {
    let repo = repo();
    script(
        &repo,
        ".git/hooks/pre-commit",
        "[ -z \"$STAGE\" ] || { echo $STAGE > made.txt; git add made.txt; }",
    );
    script(&repo, ".git/hooks/commit-msg", "echo \"$SIGN\" >> \"$1\"");
    repo.sh("xp-hooks install").ok();
    repo.sh(&format!("SIGN={} git commit --allow-empty -qm Work", token())).blocked("secret/");
    repo.edit("src/app.py").sh(&format!("STAGE={} git commit -qam Work", token())).blocked("secret/");
    repo.sh("STAGE=fine git commit -qam Work && git cat-file -e HEAD:made.txt").ok();
}

#[test]
fn a_merge_is_judged_as_git_made_it_whatever_an_earlier_hook_stages() {
    let repo = repo();
    script(&repo, ".git/hooks/pre-merge-commit", &format!("echo {} > made.txt; git add made.txt", token()));
    repo.sh("xp-hooks install && git checkout -qb side").ok();
    repo.edit("side.py").slip_in().sh("git checkout -q main && git merge -q --no-ff --no-edit side").ok();
    repo.sh("git cat-file -e HEAD:made.txt").exits(128);
}

#[test]
fn gits_sample_pre_merge_commit_does_not_make_a_clean_merge_new_work() {
    let repo = Repo::published(&[]);
    script(&repo, ".git/hooks/pre-merge-commit", "exec \"$(git rev-parse --git-dir)/hooks/pre-commit\"");
    logging(&repo, ".git/hooks/pre-commit", "lint");
    repo.sh("git branch docs").ok();
    repo.edit("src/app.py").slip_in().push().ok();
    repo.sh("git checkout -q docs && xp-hooks install && git merge -q --no-ff --no-edit main").ok();
    assert_eq!(log(&repo), "lint\n");
}

#[test]
fn hooks_keep_their_names_their_neighbours_and_their_depth() {
    let repo = repo();
    let body =
        "here=$(dirname \"$0\"); . \"$here/lib.sh\"; [ -f \"$here/../../README.md\" ] && say \"${0##*/}\"";
    script(&repo, ".git/hooks/pre-commit", body);
    script(&repo, "tools/hook", body);
    repo.write(".git/hooks/lib.sh", "say() { echo \"$1\" >> ~/log; }\n");
    repo.sh("cd .git/hooks && ln -s ../../tools/hook commit-msg && ln -s pre-commit post-commit && ln -s pre-commit pre-push")
        .ok();
    let before = state(&repo);
    repo.sh("xp-hooks install && xp-hooks install && git commit --allow-empty -qm Work && git push -q").ok();
    assert_eq!(log(&repo), "pre-commit\ncommit-msg\npost-commit\npre-push\n");
    assert_gated(&repo);
    log(&repo);
    repo.sh("xp-hooks uninstall").ok();
    assert_eq!(state(&repo), before);
}

#[test]
fn a_neighbour_added_later_is_found() {
    let repo = repo();
    script(&repo, ".git/hooks/pre-commit", "for hook in \"$0\".d/*; do \"$hook\" || exit; done");
    repo.sh("xp-hooks install").ok();
    logging(&repo, ".git/hooks/pre-commit.d/lint", "lint");
    repo.edit("src/app.py").commit().ok();
    assert_eq!(log(&repo), "lint\n");
}

#[test]
fn a_global_hooks_path_keeps_all_its_hooks_and_is_not_written_to() {
    let repo = repo();
    for name in ["pre-commit", "post-commit", "post-index-change"] {
        logging(&repo, &format!("../home/my hooks/{name}"), "${0##*/}");
    }
    logging(&repo, ".git/hooks/pre-commit", "never ran");
    repo.sh("git config --global core.hooksPath '~/my hooks' && git worktree add -q ../linked").ok();
    log(&repo);
    let (before, home) = (state(&repo), state(&repo.sibling("home")));
    repo.sh("xp-hooks install && xp-hooks install && xp-hooks verify").ok();
    assert_eq!(state(&repo.sibling("home")), home);
    for place in [repo.clone(), repo.sibling("linked")] {
        place.edit("src/app.py").commit().ok();
        let ran = log(&repo);
        assert!(ran.contains("post-index-change"));
        assert_eq!(ran.replace("post-index-change\n", ""), "pre-commit\npost-commit\n");
        assert_gated(&place);
        log(&repo);
    }
    repo.sh("xp-hooks uninstall && git reset -q --hard origin/main").ok();
    log(&repo);
    assert_eq!(state(&repo), before);
}

#[test]
fn a_tracked_hooks_folder_is_not_edited_and_setting_it_again_changes_nothing() {
    let repo = repo();
    logging(&repo, ".githooks/pre-commit", "$0");
    repo.slip_in().sh("git config core.hooksPath .githooks && xp-hooks install && git diff --exit-code").ok();
    repo.sh("git config core.hooksPath .githooks && git worktree add -q ../linked && xp-hooks verify").ok();
    assert_gated(&repo);
    assert_gated(&repo.sibling("linked"));
    assert_eq!(log(&repo), ".githooks/pre-commit\n".repeat(2));
    repo.sh("xp-hooks uninstall && test \"$(git config core.hooksPath)\" = .githooks").ok();
}

#[test]
fn a_hooks_folder_that_is_a_link_is_not_written_through() {
    let repo = repo();
    logging(&repo, "hooks/pre-commit", "ours");
    repo.slip_in().sh("rm -r .git/hooks && ln -s ../hooks .git/hooks && xp-hooks install").ok();
    assert_eq!(repo.sh("git status --porcelain").ok().stdout, "");
    assert_gated(&repo);
    assert_eq!(log(&repo), "ours\n");
}

#[test]
fn a_hook_that_calls_the_current_hook_does_not_loop() {
    let repo = repo();
    let body = "echo ran >> ~/log; next=$(git rev-parse --git-path hooks)/pre-commit; [ \"$next\" -ef \"$0\" ] || \"$next\"";
    script(&repo, "../home/hooks/pre-commit", body);
    repo.sh(
        "git config --global core.hooksPath ~/hooks && xp-hooks install && git commit --allow-empty -qm Work",
    )
    .ok();
    assert_eq!(log(&repo), "ran\n");
}

/// Installs itself as pre-commit and prek do: what it finds becomes `.legacy`, which it runs first.
fn install_manager(repo: &Repo) {
    repo.sh("cd .git/hooks && { grep -qs hook-impl pre-commit || mv pre-commit pre-commit.legacy; }").ok();
    let body =
        "# hook-impl\n[ -z \"$NESTED\" ] || exit 9\nNESTED=1 \"$0.legacy\" || exit\necho manager >> ~/log";
    script(repo, ".git/hooks/pre-commit", body);
}

#[test]
fn a_manager_that_installs_itself_before_or_after_runs_once_and_loses_nothing() {
    for first in [true, false] {
        let repo = repo();
        logging(&repo, ".git/hooks/pre-commit", "own");
        if first {
            install_manager(&repo);
        }
        repo.sh("xp-hooks install").ok();
        install_manager(&repo);
        repo.sh("xp-hooks verify").exits(1);
        for step in ["true", "xp-hooks install", "xp-hooks uninstall"] {
            repo.sh(&format!("{step} && git commit --allow-empty -qm Work")).ok();
            assert_eq!(log(&repo), "own\nmanager\n", "after {step}");
            if step != "xp-hooks uninstall" {
                assert_gated(&repo);
                log(&repo);
            }
        }
    }
}

#[test]
fn a_manager_that_rewrites_its_hook_while_running_does_not_remove_the_gates() {
    let repo = repo();
    let body = "# call_lefthook\nmv .git/hooks/pre-commit .git/hooks/pre-commit.old; cp \"$0\" .git/hooks/pre-commit";
    script(&repo, ".git/hooks/pre-commit", body);
    repo.sh("xp-hooks install && git commit --allow-empty -qm Work && xp-hooks verify").ok();
    assert_gated(&repo);
}

#[test]
fn uninstall_keeps_a_folder_that_an_earlier_hook_made_beside_itself() {
    let repo = repo();
    script(&repo, ".git/hooks/pre-commit", r#"mkdir -p "${0%/*}/logs" && echo ran > "${0%/*}/logs/last""#);
    repo.sh("xp-hooks install && git commit -q --allow-empty -m Work").ok();
    repo.sh("mkdir .git/hooks/logs && xp-hooks uninstall").ok().says("logs-1");
    assert_eq!(repo.read(".git/hooks-retired-by-xp-hooks/logs-1/last"), "ran\n");
}
