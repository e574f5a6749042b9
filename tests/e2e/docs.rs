//! The manual stays true: generated pages are current, and examples are run.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::*;

const MARKER: &str = "<!-- generated -->\n";

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap_or_default()
}

/// The files below `folder`, relative to the project.
fn files(folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(project(folder))
        .unwrap()
        .map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display()));
    entries.flat_map(|path| if project(&path).is_dir() { files(&path) } else { vec![path] }).collect()
}

fn pages() -> Vec<String> {
    files("docs").into_iter().filter(|path| path.ends_with(".md")).chain(["README.md".to_owned()]).collect()
}

fn blocks(page: &str, language: &str) -> Vec<String> {
    read(page)
        .split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().to_owned())
        .collect()
}

/// Compares what follows the marker, or the whole file if it has none.
fn assert_current(path: &str, generated: &str) {
    let text = read(path);
    let expected = text
        .split_once(MARKER)
        .map_or(generated.to_owned(), |(intro, _)| format!("{intro}{MARKER}{generated}"));
    if std::env::var_os("XP_HOOKS_UPDATE_DOCS").is_some() {
        std::fs::write(project(path), &expected).unwrap();
    }
    assert!(read(path) == expected, "{path} is out of date; run XP_HOOKS_UPDATE_DOCS=1 cargo test docs::");
}

fn cell(text: &str) -> String {
    text.replace('\n', " ").replace('|', "\\|")
}

#[test]
fn the_gitleaks_page_lists_every_id() {
    use xp_hooks::secrets::gitleaks_ids::{self, Meaning};
    let mut table = "\n| gitleaks | xp-hooks | Only where |\n|---|---|---|\n".to_owned();
    for known in gitleaks_ids::all() {
        let (ours, only) = match &known.meaning {
            Meaning::Findings { rules, only } => (format!("`{}`", rules.replace(',', "`, `")), only.as_ref()),
            Meaning::Nothing(reason) => (format!("None. {reason}"), None),
        };
        let only = only.map(|only| format!("the {} matches `{}`", only.part, cell(only.pattern)));
        writeln!(table, "| `{}` | {ours} | {} |", known.id, only.unwrap_or_default()).unwrap();
    }
    assert_current("docs/gitleaks-rules.md", &table);
}

#[test]
fn the_codes_page_lists_the_registry() {
    let mut table = "\n| Code | Meaning | To clear it |\n|---|---|---|\n".to_owned();
    for code in xp_hooks::gates::codes() {
        writeln!(table, "| `{}` | {} | {} |", code.id, cell(code.meaning), cell(code.remedy)).unwrap();
    }
    assert_current("docs/codes.md", &table);
}

fn describe(table: &str, schema: &Value, page: &mut String) {
    let (mut rows, mut nested) = (String::new(), Vec::new());
    for (key, field) in schema["properties"].as_object().unwrap().iter().filter(|(key, _)| *key != "severity")
    {
        let name = format!("{table}.{key}").trim_start_matches('.').to_owned();
        let inner = [
            (field, name.clone()),
            (&field["additionalProperties"], format!("{name}.NAME")),
            (&field["items"], format!("[{name}]")),
        ];
        if let Some((inner, name)) = inner.into_iter().find(|(inner, _)| inner["properties"].is_object()) {
            nested.push((name, inner, field["description"].as_str().or(inner["description"].as_str())));
            continue;
        }
        let default = Some(&field["default"])
            .filter(|value| ![json!(null), json!([]), json!({}), json!("")].contains(value));
        let default = default
            .map(|value| format!("`{}`", value.to_string().replace("\",\"", "\", \"")))
            .unwrap_or_default();
        writeln!(
            rows,
            "| `{key}` | {} | {} |",
            cell(field["description"].as_str().unwrap_or_default()),
            cell(&default)
        )
        .unwrap();
    }
    if !rows.is_empty() {
        write!(page, "\n| Key | Meaning | Default |\n|---|---|---|\n{rows}").unwrap();
    }
    for (name, inner, description) in nested {
        write!(page, "\n{} `[{name}]`\n", if table.is_empty() { "##" } else { "###" }).unwrap();
        description.inspect(|text| write!(page, "\n{text}\n").unwrap());
        describe(name.trim_matches(['[', ']']), inner, page);
    }
}

#[test]
fn the_policy_page_and_the_schema_list_every_key() {
    let printed = Repo::empty("").sh("xp-hooks schema").ok();
    assert_current("docs/policy.schema.json", &printed.stdout);
    let mut page = "\n## General\n".to_owned();
    describe("", &printed.json(), &mut page);
    assert_current("docs/policy.md", &page);
}

#[test]
fn the_readmes_transcript_is_real() {
    let transcript = blocks("README.md", "console").remove(0);
    for files in [&[][..], &[sprint::IGNORED]] {
        let repo = Repo::published(files);
        repo.tool("claude", &panel::says(panel::YES)).tool("codex", &panel::says(panel::YES));
        repo.sh_with_tools("xp-hooks install").ok();
        repo.commit().ok();
        repo.sh("git push -q && git checkout -qb fix").ok();
        repo.edit("src/app.py");
        let commands = transcript.lines().filter_map(|line| line.strip_prefix("$ "));
        let play =
            |command| format!("$ {command}\n{}", repo.sh_with_tools(&format!("{command} 2>&1")).ok().stdout);
        let played: String = commands.map(play).collect();
        assert!(played == transcript || !files.is_empty(), "{played}");
        repo.merge("fix", "main", "--squash");
    }
}

#[test]
fn the_tutorials_transcript_is_real() {
    let sandbox = Repo::empty("").sibling("");
    sandbox.sh(&blocks("docs/tutorial.md", "sh").concat()).ok();
    let shop = sandbox.sibling("shop");
    // These lines hold commit ids and times, which differ in each run.
    let varies = |line: &&str| line.starts_with("base ") || line.starts_with("evidence ");
    let steady = |text: &str| text.lines().filter(|line| !varies(line)).collect::<Vec<_>>().join("\n");
    let transcript = format!("\n{}", blocks("docs/tutorial.md", "console").concat());
    for step in transcript.trim_end().split("\n$ ").skip(1) {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let code = i32::from(shown.contains(" blocked ("));
        let run = shop.sh_with_tools(&format!("{command} 2>&1")).exits(code);
        assert_eq!(steady(&run.stdout), steady(shown), "{command}");
    }
}

#[test]
fn the_signing_job_works_as_the_manual_shows() {
    let (policy, job) =
        (blocks("docs/review.md", "toml").remove(1), blocks("docs/review.md", "sh").remove(0));
    let keys = Repo::empty("");
    keys.sh("ssh-keygen -q -t ed25519 -N '' -f key").ok();
    let shown_key = policy.split('"').find(|text| text.starts_with("ssh-")).unwrap();
    let repo = Repo::with_panel(&policy.replace(shown_key, keys.read("key.pub").trim()), &[]);
    repo.edit("src/app.py").review("").ok();
    repo.sh("xp-hooks feedback 'Nothing new' && git commit -qm Fix && git push -q origin HEAD").ok();
    repo.pull_request("feature", "main").blocked("review/unsigned");
    let job = format!("set -e; BRANCH=feature KEY='{}'\n{job}", keys.path("key").display());
    for _ in 0..2 {
        repo.fresh_clone().sh(&job).ok();
    }
    assert_eq!(repo.calls(), [2, 2, 0], "the job's own push starts no third review");
    repo.merge("feature", "main", "--squash");
}

#[test]
fn every_policy_shown_is_valid() {
    let repo = Repo::empty("");
    for policy in pages().iter().flat_map(|page| blocks(page, "toml")) {
        repo.write("shown.toml", policy).sh("xp-hooks check --policy shown.toml").ok();
    }
}

#[test]
fn every_link_leads_somewhere() {
    for page in pages() {
        for link in read(&page)
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
            .filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { project(&page) } else { project(&page).with_file_name(file) };
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(['`', '.', ',', '[', ']'], "")
            };
            let has_anchor = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(target.exists() && (anchor.is_empty() || has_anchor()), "{page} links to {link}");
        }
    }
}

#[test]
fn a_sixth_workflow_works_as_the_manual_shows() {
    sprint::tracked_and_ignored(&blocks("docs/workflows.md", "toml")[0], ".flow/\n", |repo| {
        repo.write("test.sh", "test -f migrations/1.sql\n")
            .commit()
            .blocked("artifact/missing")
            .says("Run /design-review.");
        repo.write(".flow/design.yaml", "verdict: ship-it\nissues:\n  - severity: high\n")
            .write("plans/a.md", "# Goal\nFaster.\n# Risks\n");
        repo.commit().blocked("no section `Risks`").says("review/unsupported");
        repo.write(".flow/design.yaml", "verdict: ship-it\n")
            .write("plans/a.md", "# Goal\nFaster.\n## 2. risks\nFew.\n")
            .commit()
            .ok();
        repo.seal("").push().blocked("command/failed");
        repo.edit("migrations/1.sql").commit().ok();
        repo.push().blocked("Run /rehearse-rollback.");
        repo.write_json(".flow/rollback.json", json!({"steps": []}))
            .seal("")
            .push()
            .blocked("nothing at $.tested")
            .says("at least 1");
        repo.write_json(".flow/rollback.json", json!({"tested": true, "steps": ["undo"]}))
            .seal("")
            .push()
            .ok();
        repo.merge("feature", "main", "--squash");
        repo.start("next").edit("a.py").commit().blocked("artifact/reused").says("review/reused");
    });
}

#[test]
fn autospecs_stage_assertions_work_as_the_manual_shows() {
    let files = [(".autospec/runtime/config.json", "{}"), ("Makefile", "")];
    let repo =
        Repo::gated(&blocks("docs/workflows/autospec.md", "toml")[0].replace("make test", "true"), &files);
    let stages = |last: Value| json!([{"name": "explore"}, {"name": "propose"}, last]);
    let push = |stages: Value, rounds: u32| {
        repo.write_json(".autospec/runtime/state.json", json!({"stages": stages, "fix_rounds": rounds}))
            .edit("a.py")
            .slip_in()
            .push()
    };
    push(stages(json!({"name": "archive"})), 0).blocked("must be \"apply\"");
    push(stages(json!({"name": "apply", "status": "PASS"})), 4).blocked("is not allowed").says("at most 3");
    push(stages(json!({"name": "apply", "status": "PASS", "evidence": "log"})), 3).ok();
}

#[test]
fn imports_point_one_way() {
    let below_gates = ["approval", "document", "change", "policy", "secrets", "weakening", "git"];
    let layers: [(&str, &[&str]); 16] = [
        ("guard", &["install", "evaluate", "workflows", "gates", "event", "policy", "secrets", "git"]),
        ("review", &[&below_gates[..], &["evaluate", "workflows", "checks", "gates"]].concat()),
        (
            "evaluate",
            &[&below_gates[..], &["gates", "workflows", "registry", "event", "checks", "install"]].concat(),
        ),
        ("install", &["event", "policy", "git"]),
        ("checks", &["gates", "change", "policy", "secrets", "git"]),
        ("workflows", &[&below_gates[..], &["gates"]].concat()),
        ("gates", &[&below_gates[..], &["registry"]].concat()),
        ("approval", &["document", "change", "policy", "git"]),
        ("change", &["event", "policy", "git"]),
        ("policy", &["document", "git"]),
        ("document", &["git"]),
        ("event", &[]),
        ("git", &[]),
        ("secrets", &[]),
        ("weakening", &["policy"]),
        ("report", &[]),
    ];
    for (layer, allowed) in layers {
        for file in files(&format!("src/{layer}")) {
            let source = read(&file);
            for used in source
                .split("crate::")
                .skip(1)
                .map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next().unwrap())
            {
                assert!(
                    [layer, "finding", "text", "files", "shared", ""].contains(&used)
                        || allowed.contains(&used),
                    "{file} uses {used}"
                );
            }
            assert!(layer == "git" || !source.contains("git2::"), "{file} uses git2");
        }
    }
}
