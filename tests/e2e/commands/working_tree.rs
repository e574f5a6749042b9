//! Checks in the working tree, and telling when that holds the judged content.

use super::*;

const FIXER: &str = "sed -i s/bad/good/ *.py";

#[test]
fn a_clean_tree_is_where_checks_run() {
    let repo = with_check("tools/lint && pwd > ~/place", &[(".gitignore", "tools/\n")]);
    repo.write("tools/lint", "#!/bin/sh\n").sh("chmod +x tools/lint && mkdir empty").ok();
    let steps = [
        "git add -A && git commit -qm Work",
        "git commit -qam Work",
        "git commit -qanm Work && git push -q origin HEAD",
        "git commit -qanm Work && xp-hooks ci",
        "git update-index --index-version 4 && git commit -qam Work",
        "git update-index --split-index && git commit -qam Work",
    ];
    for step in steps {
        repo.edit("a.py").sh(&format!("rm -f ~/place && {step}")).ok();
        assert_eq!(repo.sibling("home").read("place").trim_end(), repo.dir.to_str().unwrap(), "{step}");
    }
    assert!(!repo.sibling("home").path(".cache").exists());
}

#[test]
fn no_difference_from_the_staged_content_goes_unseen() {
    let files = [("lib/deep/b.py", "one\n"), (".gitignore", "*.gen\n"), ("lib/.gitignore", "!kept.gen\n")];
    let repo = with_check("test -d .git && pwd > ~/place", &files);
    let differences = [
        "cp -p lib/deep/b.py ~/b && echo two > lib/deep/b.py && touch -r ~/b lib/deep/b.py",
        "chmod +x lib/deep/b.py",
        "rm lib/deep/b.py",
        "mv lib/deep/b.py lib/deep/c.py",
        "touch lib/deep/new.py",
        "touch lib/kept.gen",
        "mkdir -p new/er && touch new/er/file",
        "touch new.py && git add -N new.py",
        "mv lib/deep ~/deep && ln -s ~/deep lib/deep",
        "git update-index --assume-unchanged lib/deep/b.py && echo two > lib/deep/b.py",
        "git update-index --skip-worktree lib/deep/b.py && echo two > lib/deep/b.py",
        "git config status.showUntrackedFiles no && touch new.py && git update-index --index-version 4",
        "git sparse-checkout set src",
    ];
    for difference in differences {
        repo.edit("a.py").sh(&format!("git add a.py && {difference} && xp-hooks check")).ok();
        assert!(repo.sibling("home").read("place").contains(".cache"), "{difference}");
        repo.sh("rm .git/index && git clean -qfdx -e nothing && git reset -q --hard").ok();
    }
}

#[test]
fn a_check_that_changes_tracked_files_fails_and_shows_the_change() {
    let repo = with_check(FIXER, &[]);
    repo.write("a.py", "bad\n")
        .commit()
        .blocked("command/modified")
        .says("| -bad | +good")
        .says("git add -u");
    repo.sh("git add -u && git commit -qm Work").ok();

    repo.write("a.py", "bad 2\n").write("notes", "untracked\n").sh("git add a.py").ok();
    repo.sh("git commit -qm Work").blocked("command/modified").says("| +good 2").says("private checkout");
    assert_eq!(repo.read("a.py"), "bad 2\n");
    repo.slip_in().sh("xp-hooks ci").blocked("command/modified").says("| +good 2");
}

#[test]
fn a_later_check_sees_the_judged_content_and_not_an_earlier_ones_repair() {
    let repo = with_checks(
        &format!(
            "[command.checks.a]\nrun = '{FIXER}'\nseverity = 'warn'\n[command.checks.b]\nrun = '! grep bad a.py'\n"
        ),
        &[],
    );
    repo.write("a.py", "bad\n").commit().blocked("command/failed").says("warning command/modified");
}

#[test]
fn what_a_check_stages_or_discards_blocks_and_can_be_undone() {
    for script in [&format!("{FIXER} && git add -u"), "git reset -q --hard"] {
        let repo = with_checks(&format!("[command.checks.a]\nrun = '{script}'\nseverity = 'warn'\n"), &[]);
        let told = repo.write("a.py", "bad\n").commit().blocked("error command/modified").output();
        repo.sh(told.split('`').find(|part| part.starts_with("git restore")).unwrap()).ok();
        assert_eq!(repo.sh("git show :a.py && cat a.py").ok().stdout, "bad\nbad\n");
    }
}

#[test]
fn part_of_a_private_key_is_not_shown_in_a_change() {
    let lines: Vec<String> = (0..6).map(|seed| random(seed, 64)).collect();
    let repo = with_check("sed -i '3s/$/ /' key.txt", &[("key.txt", &lines.join("\n"))]);
    let told = repo.edit("a.py").commit().blocked("command/modified").output();
    assert!(lines.iter().all(|line| !told.contains(line)), "{told}");
}

#[test]
fn git_works_and_a_tests_own_repository_leaves_the_commit_alone() {
    let lint = r#"git ls-files "*.sh" | xargs -r -n1 sh -n && git -C src -c a.b=c diff --cached --check"#;
    let repo = with_check("sh lint", &[("lint", lint), ("run.sh", "true\n")]);
    for before in ["true", "touch untracked"] {
        for commit in
            ["git add run.sh && git commit -qm Work", "git commit -qam Work", "git commit -qm Work run.sh"]
        {
            for (content, complaint) in [("if\n", "run.sh"), ("true \n", "trailing whitespace")] {
                repo.write("run.sh", content)
                    .sh(&format!("git reset -q && {before} && {commit}"))
                    .blocked(complaint);
            }
        }
    }
    let nested = "git clone -q . ~/clone && cd ~/clone && touch x && git add x && git commit -qm x && git ls-files --error-unmatch x && cd - && ! git ls-files | grep -x x";
    let repo = with_check("sh test.sh", &[("test.sh", nested)]);
    repo.edit("src/app.py")
        .sh("git commit -qam Work && git show --stat")
        .ok()
        .says("1 file changed")
        .says("app.py");
}

#[test]
fn the_tree_that_checks_see_is_the_one_that_git_commits() {
    let repo = with_check("git write-tree > ~/tree", &[]);
    repo.write(".git/info/exclude", "").write("untracked", "");
    let (mut rng, names) =
        (fastrand::Rng::with_seed(3), ["a", "a/b", "a/b/c", "a.b", "a-b/c", "a0", "a/b.c", "d/e/f"]);
    for _ in 0..12 {
        for name in (0..3).map(|_| names[rng.usize(..names.len())]).collect::<Vec<_>>() {
            let edit = if rng.bool() {
                format!(
                    "--add --replace --cacheinfo 100755,$(echo {} | git hash-object -w --stdin),{name}",
                    rng.u32(..)
                )
            } else {
                format!("--force-remove {name}")
            };
            repo.sh(&format!("git update-index {edit}")).ok();
        }
        repo.edit("z.py").sh("git add z.py && git commit -qm Work").ok();
        assert_eq!(repo.sibling("home").read("tree").trim_end(), repo.rev("HEAD^{tree}"));
    }
}
