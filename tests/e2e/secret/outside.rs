//! `scan --dir` and `scan --stdin`, with and without a repository.

use super::*;
use crate::support::{POLICY, token};

fn plain_folder() -> Repo {
    let folder = Repo::empty("").sibling("plain");
    folder.write("README.md", "# Shop\n");
    folder
}

fn paths(repo: &Repo, command: &str) -> Vec<Value> {
    findings(repo, command).iter().map(|found| found["path"].clone()).collect()
}

#[test]
fn a_folder_or_a_file_needs_no_repository() {
    let (folder, token) = (plain_folder(), token());
    assert_eq!(folder.sh("xp-hooks scan --dir .").ok().output().lines().count(), 1);
    folder.write("src/.hidden/leak.py", format!("\n{}", line_with(&token)));
    let found = only_finding(&folder, "scan --dir .");
    assert_eq!((&found["path"], &found["line"]), (&"src/.hidden/leak.py".into(), &2.into()));
    assert_eq!(paths(&folder, "scan --dir src/.hidden/leak.py"), ["leak.py"]);
    for format in ["human", "json", "sarif", "junit", "github"] {
        let run = folder.sh(&format!("xp-hooks scan --dir . --format {format}"));
        run.blocked("secret/").says("leak.py").never_says(&token[8..]);
    }
    allow(&folder, &found, "");
    folder.sh("xp-hooks scan --dir src").ok().says("1 waived");
    folder.sh("xp-hooks scan --dir nowhere").exits(2).says("nowhere");
}

#[test]
fn ignored_files_are_searched_and_links_pipes_and_history_are_not() {
    let repo = Repo::published(&[(".gitignore", "build/\n")]);
    repo.write("build/out.js", line_with(&token())).write(".git/notes.txt", line_with(&token()));
    repo.write("../elsewhere/leak.py", line_with(&token()));
    repo.sh("ln -s ../elsewhere away && ln -s . loop && ln -s gone dangling && mkfifo pipe").ok();
    assert_eq!(paths(&repo, "scan --dir ."), ["build/out.js"]);
    assert_eq!(paths(&repo, "scan --dir away"), ["leak.py"]);
}

#[test]
fn a_repositorys_rules_and_waivers_hold_wherever_the_scan_starts() {
    let policy = "[secret]\nexclude = [\"/src/fixtures/\"]\n";
    let repo = Repo::published(&[(POLICY, policy), ("src/leak.py", &line_with(&token()))]);
    repo.write("src/fixtures/leak.py", line_with(&token()));
    let outside = repo.sibling("home");
    for (start, command) in
        [(&repo, "scan --dir src"), (&repo, "-C src scan --dir ."), (&outside, "scan --dir ../work")]
    {
        assert_eq!(paths(start, command), ["src/leak.py"]);
    }
    allow(&repo, &only_finding(&repo, "scan"), "");
    outside.sh("xp-hooks scan --dir ../work/src").ok().says("1 waived");
    repo.sh("xp-hooks scan --stdin < src/leak.py").ok().says("1 waived");
}

#[test]
fn a_plain_folders_own_settings_hold() {
    let folder = plain_folder();
    folder.write("fixtures/leak.py", line_with(&token())).write("app.py", "shop_live_4821\n");
    let own_rule = "[[secret.rules]]\nid = \"shop\"\npattern = 'shop_live_[0-9]{4}'\n";
    folder.write(POLICY, format!("[secret]\nexclude = [\"fixtures/\"]\n{own_rule}"));
    assert_eq!(paths(&folder.sibling("home"), "scan --dir ../plain"), ["app.py"]);
    folder.sh("xp-hooks scan --stdin < app.py").blocked("secret/shop");
}

#[test]
fn standard_input_is_searched_like_a_file() {
    let (folder, token) = (plain_folder(), token());
    folder.feed("xp-hooks scan --stdin", "").ok();
    let found = blocking(folder.feed("xp-hooks scan --stdin --format json", format!("\n\n{token}")));
    assert_eq!(found[0]["line"], 3);
    folder.feed("gzip | xp-hooks scan --stdin", &token).blocked("secret/").never_says(&token[8..]);
    folder.sh("xp-hooks scan --stdin HEAD").exits(2);
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let folder = plain_folder();
    std::fs::File::create(folder.path("disk.img")).unwrap().set_len(300 << 20).unwrap();
    folder.sh("xp-hooks scan --dir .").blocked("secret/unchecked").says("disk.img");
}
