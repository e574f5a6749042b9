//! `install --ci`. The scripts in tests/forges run the jobs themselves.

use super::*;

const GITHUB: &str = ".github/workflows/xp-hooks.yml";
const PIPELINE: &str = ".gitlab-ci.yml";
const INCLUDED: &str = ".gitlab/xp-hooks.yml";

#[test]
fn the_github_job_has_full_history_and_never_replaces_a_users_file() {
    let repo = repo();
    repo.write(GITHUB, "name: mine\n").sh("xp-hooks install --ci github").exits(2).says(GITHUB);
    assert_eq!(repo.read(GITHUB), "name: mine\n");
    repo.sh(&format!("rm {GITHUB} && xp-hooks install --ci github")).ok().says("XP_HOOKS_SOURCE");
    let job = repo.read(GITHUB);
    assert!(job.contains("fetch-depth: 0") && job.ends_with("run: xp-hooks ci\n"));
    repo.write(GITHUB, format!("{job}# tuned\n")).sh("xp-hooks install --ci github").ok();
    assert!(repo.read(GITHUB).ends_with("# tuned\n"));
    repo.sh("xp-hooks install --ci github --force").ok();
    assert_eq!(repo.read(GITHUB), job);
}

#[test]
fn the_gitlab_job_is_the_pipeline_where_there_is_none() {
    let repo = repo();
    repo.sh("xp-hooks install --ci gitlab && xp-hooks install --ci gitlab --force && test ! -e .gitlab").ok();
    let pipeline = repo.read(PIPELINE);
    assert!(pipeline.contains("GIT_DEPTH: \"0\"") && pipeline.contains("xp-hooks ci"));
    repo.write(PIPELINE, pipeline.replace('\n', "\r\n"));
    repo.sh("xp-hooks install --ci gitlab --force && test ! -e .gitlab").ok().says("already runs");
}

#[test]
fn the_gitlab_job_is_a_file_to_include_beside_a_pipeline() {
    let repo = repo();
    let install = |pipeline: &str| {
        let told = repo.write(PIPELINE, pipeline).sh("xp-hooks install --ci gitlab --force").ok();
        assert_eq!(repo.read(PIPELINE), pipeline);
        assert!(repo.read(INCLUDED).contains("\n  stage: .post\n"));
        told
    };
    install("stages: [lint]\nlint: {stage: lint}\n").says("include:");
    install(&format!("include:\n  - local: {INCLUDED}\n")).never_says("include:");
    install("lint: {script: make}\nxp-hooks:\n  script: xp-hooks ci\n").says("Take the earlier job out");
}

#[test]
fn an_earlier_gitlab_job_that_is_the_whole_pipeline_is_replaced_in_place() {
    let repo = repo();
    let earlier = "xp-hooks:\n  script: xp-hooks ci\n";
    repo.write(PIPELINE, earlier).sh("xp-hooks install --ci gitlab").ok();
    assert_eq!(repo.read(PIPELINE), earlier);
    repo.sh("xp-hooks install --ci gitlab --force && test ! -e .gitlab").ok();
    assert!(repo.read(PIPELINE).contains("XP_HOOKS_VERSION"));
}

#[test]
fn a_job_asks_no_index_for_a_wheel_that_no_checksum_pins() {
    let repo = repo();
    script(&repo, "../home/bin/python3", "echo \"$PIP_FIND_LINKS $*\" >> \"$HOME/log\"");
    let take = |settings: &str| {
        let library = concat!(env!("CARGO_MANIFEST_DIR"), "/install/prebuilt.sh");
        repo.sh(&format!(
            "PATH=~/bin:$PATH XP_HOOKS_VERSION=9.9.9 {settings}; . '{library}'; take_prebuilt ~/got"
        ))
    };
    take("PIP_INDEX_URL=file:///mirror").exits(1);
    assert_eq!(log(&repo), "");
    for (settings, place) in [
        ("XP_HOOKS_WHEELS=/wheels", "/wheels "),
        (
            "XP_HOOKS_SOURCE=https://example.com/a/b.git",
            "/a/b/releases/download/v9.9.9/xp_hooks-9.9.9-py3-none-",
        ),
    ] {
        take(settings).ok();
        let asked = log(&repo);
        assert!(asked.contains(place) && asked.contains("--no-index"), "{asked}");
    }
    take("XP_HOOKS_SHA256='aa bb'").ok();
    assert!(!log(&repo).contains("--no-index"));
    assert_eq!(
        repo.read("../home/got/requirements.txt"),
        "xp-hooks==9.9.9 --hash=sha256:aa --hash=sha256:bb\n"
    );
}
