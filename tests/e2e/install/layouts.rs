//! Repositories that are laid out, or set up, in less usual ways.

use super::*;

#[test]
fn linked_worktrees_stay_gated_when_a_repository_with_a_hooks_path_moves() {
    let repo = repo();
    logging(&repo, ".husky/pre-commit", "own");
    repo.slip_in()
        .sh("git config core.hooksPath .husky && git worktree add -q ../before && xp-hooks install")
        .ok();
    repo.sh("git worktree add -q ../after && mv ../work ../mounted").ok();
    let mounted = repo.sibling("mounted");
    mounted.sh("git worktree repair && git worktree add -q ../there").ok();
    for name in ["before", "after", "there"] {
        let linked = repo.sibling(name);
        assert_gated(&linked);
        linked.sh("git commit --allow-empty -qm Work && test -z \"$(git status --porcelain)\"").ok();
        assert_eq!(log(&linked), "own\nown\n");
    }
    mounted
        .sh("git worktree remove ../after && xp-hooks install && xp-hooks verify && xp-hooks uninstall")
        .ok();
    assert_eq!(repo.sibling("there").sh("git status --porcelain --ignored").ok().stdout, "");
}

#[test]
fn so_does_a_submodule() {
    let repo = repo();
    repo.sh(
        "git submodule add -q \"$PWD/../origin.git\" part && cd part && git config core.hooksPath .husky",
    )
    .ok();
    repo.sh("xp-hooks -C part install && mv ../work ../mounted").ok();
    assert_gated(&repo.sibling("mounted/part"));
}

#[test]
fn dotfiles_in_a_bare_repository_are_gated() {
    let home = Repo::empty("").sibling("home");
    let git = "git --git-dir=$HOME/.dotfiles --work-tree=$HOME";
    let xp_hooks = "GIT_DIR=$HOME/.dotfiles GIT_WORK_TREE=$HOME xp-hooks";
    home.sh("git init -q --bare .dotfiles && git init -q --bare ../origin.git").ok();
    home.sh("xp-hooks -C .dotfiles install").exits(2).says("GIT_WORK_TREE");
    home.sh(&format!(
        "{xp_hooks} install --preset secrets && {xp_hooks} verify && xp-hooks -C .dotfiles verify"
    ))
    .ok();
    home.write("sub/.profile", "fine\n")
        .sh(&format!("{git} add {POLICY} sub && {git} commit -qm Start"))
        .ok();
    home.sh(&format!("{git} push -q ../origin.git main")).ok();
    home.write("sub/.profile", token()).sh(&format!("cd sub && {git} commit -qam Leak")).blocked("secret/");
    home.sh(&format!("{git} commit -qnam Leak && cd / && {git} push -q ~/../origin.git main"))
        .blocked("secret/");
    home.sh(&format!("{xp_hooks} uninstall")).ok().says("Left .xp-hooks.toml");
}

#[test]
fn extensions_that_change_nothing_for_the_gates_are_accepted() {
    for extension in ["submodulePathConfig", "relativeWorktrees", "preciousObjects"] {
        let repo = installed();
        repo.sh(&format!(
            "git config core.repositoryFormatVersion 1 && git config extensions.{extension} true"
        ))
        .ok();
        let is_known_to_git = repo.sh("git status").code == 0;
        if is_known_to_git {
            assert_gated(&repo);
            repo.edit("src/app.py").commit().ok();
        } else {
            repo.sh("xp-hooks verify").ok();
        }
    }
}

#[test]
fn a_bare_repository_works_where_git_wants_it_named() {
    let repo = repo();
    repo.write("leak.txt", token()).slip_in().push().ok();
    repo.sh("git config --global safe.bareRepository explicit").ok();
    let server = repo.sibling("origin.git");
    server.sh("xp-hooks scan").blocked("secret/");
    server.sh("xp-hooks install --server && xp-hooks verify").ok();
    repo.write("leak.txt", token()).slip_in().push().blocked("secret/");
    server.sh("xp-hooks uninstall").ok();
}
