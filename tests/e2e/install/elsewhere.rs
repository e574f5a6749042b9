//! The server's hook, and running under pre-commit or prek.

use super::*;

#[test]
fn the_server_refuses_what_skipped_the_hooks_and_then_runs_its_earlier_hook() {
    for hooks in ["hooks", "../home/hooks"] {
        let repo = repo();
        let server = repo.sibling("origin.git");
        logging(&server, &format!("{hooks}/pre-receive"), "$(cut -d' ' -f3)");
        if hooks != "hooks" {
            server.sh(&format!("git config core.hooksPath {hooks}")).ok();
        }
        let before = server.sh("cat config; ls . hooks").ok().stdout.clone();
        server.sh("xp-hooks install --server && xp-hooks verify").ok();
        repo.edit("src/app.py").slip_in().push().ok();
        assert_eq!(log(&repo), "refs/heads/main\n");
        repo.write("leak.txt", token()).slip_in().sh("git push --no-verify").blocked("secret/");
        assert_eq!(log(&repo), "");
        server.sh("xp-hooks uninstall").ok();
        assert_eq!(server.sh("cat config; ls . hooks").ok().stdout, before);
    }
}

#[test]
fn each_kind_of_repository_is_pointed_to_its_own_command() {
    let repo = repo();
    repo.sh("xp-hooks install --server").exits(2).says("bare");
    repo.sh("xp-hooks -C ../origin.git install").exits(2).says("--server");
    repo.sh("xp-hooks -C ../origin.git verify").exits(1).says("--server");
}

#[test]
fn a_server_with_a_hooks_path_stays_gated_when_it_moves() {
    let repo = repo();
    repo.sh("git clone -q --bare . ../old.git && git -C ../old.git config core.hooksPath /nowhere").ok();
    repo.sh("xp-hooks install --server -C ../old.git && mv ../old.git ../new.git").ok();
    repo.edit("notes.md").slip_in().sh("git push -q ../new.git main").ok();
    repo.write("leak.txt", token()).slip_in().sh("git push -q ../new.git main").blocked("secret/");
}

#[test]
fn under_a_hook_manager_the_push_comes_from_variables() {
    let repo = repo();
    let push = |branch: &str| {
        repo.sh(&format!(
            "PRE_COMMIT_REMOTE_NAME=origin PRE_COMMIT_REMOTE_BRANCH=refs/heads/{branch} \
             PRE_COMMIT_LOCAL_BRANCH=refs/heads/{branch} xp-hooks hook --managed pre-push"
        ))
    };
    repo.sh("git checkout -qb bad").ok();
    repo.write("leak.txt", token()).slip_in().sh("git checkout -q main").ok();
    repo.edit("src/app.py").slip_in();
    push("bad").blocked("secret/");
    push("main").ok();
}
