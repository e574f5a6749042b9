//! The scripts that a check's command runs, and whether a change edits them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::likeness::words;
use super::rule::file_name;
use super::{Weakening, WeakeningKind};
use crate::text;

/// Programs that run the file or program named by their first argument, and words that may come before one.
const LAUNCHERS: [&str; 31] = [
    "sh", "bash", "zsh", "dash", "source", ".", "exec", "env", "time", "nice", "xargs", "if", "then", "else",
    "do", "!", "python", "python3", "node", "tsx", "ts-node", "deno", "ruby", "perl", "pwsh", "npx", "uv",
    "poetry", "bundle", "go", "run",
];
/// Programs whose whole job is set by one file.
const TASK_FILES: [(&str, &str); 4] =
    [("tox", "tox.ini"), ("nox", "noxfile.py"), ("rake", "Rakefile"), ("task", "Taskfile.yml")];

/// The files on both sides of a change.
pub trait BothSides {
    fn before(&self, path: &str) -> Result<Option<Vec<u8>>>;
    fn after(&self, path: &str) -> Result<Option<Vec<u8>>>;
    fn is_changed(&self, path: &str) -> bool;
}

/// A file, or one named task in it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Script {
    path: String,
    task: Option<String>,
}

/// The edits to what `command` runs, directly or through the tasks of `make`, `just` and `package.json`.
pub fn edited(check: &str, command: &str, tree: &impl BothSides) -> Result<Vec<Weakening>> {
    let (mut pending, mut seen, mut found) = (called_by(command, ""), BTreeSet::new(), Vec::new());
    let mut task_lists: BTreeMap<String, [TaskBodies; 2]> = BTreeMap::new();
    while let Some(script) = pending.pop() {
        if !seen.insert(script.clone()) {
            continue;
        }
        let Script { path, task } = &script;
        let Some(task) = task else {
            if tree.is_changed(path) && tree.before(path)?.is_some() {
                found.push(report(
                    check,
                    &script,
                    if tree.after(path)?.is_some() { "edits" } else { "removes" },
                ));
            }
            continue;
        };
        if !task_lists.contains_key(path) {
            task_lists.insert(
                path.clone(),
                [tree.before(path)?, tree.after(path)?].map(|bytes| tasks(path, bytes)),
            );
        }
        let [before, after] = &task_lists[path];
        let Some(body) = before.get(task) else { continue };
        if after.get(task) != Some(body) {
            found.push(report(check, &script, if after.contains_key(task) { "edits" } else { "removes" }));
        }
        pending.extend(called_by(body, path.rsplit_once('/').map_or("", |(folder, _)| folder)));
        if file_name(path) != "package.json" {
            let named = body.split(|letter| !is_in_name(letter)).filter(|word| before.contains_key(*word));
            pending.extend(named.map(|name| Script { path: path.clone(), task: Some(name.to_owned()) }));
        }
    }
    Ok(found)
}

/// For a changed file that the policy lists as a script.
pub fn listed(path: &str) -> Weakening {
    let message = "The change edits this script, which the policy says that checks depend on.".to_owned();
    Weakening {
        kind: WeakeningKind::ScriptEdited,
        path: path.to_owned(),
        line: None,
        subjects: vec![path.to_owned()],
        message,
    }
}

fn report(check: &str, Script { path, task }: &Script, verb: &str) -> Weakening {
    let what = task.as_ref().map_or_else(|| "this script".to_owned(), |task| format!("`{task}`"));
    Weakening {
        kind: WeakeningKind::ScriptEdited,
        path: path.clone(),
        line: None,
        subjects: vec![task.as_ref().map_or_else(|| path.clone(), |task| format!("{path}: {task}"))],
        message: format!("The change {verb} {what}, which the check `{check}` runs."),
    }
}

/// What a line of shell, started in `folder`, may run. Paths that do not exist do no harm.
fn called_by(command: &str, folder: &str) -> Vec<Script> {
    let (mut folder, mut scripts) = (folder.to_owned(), Vec::new());
    for simple in command.split(['\n', ';', '&', '|', '(', ')', '`']) {
        let mut words = (simple.split_whitespace().map(|word| word.trim_matches(['"', '\'', '@'])))
            .skip_while(|word| {
                LAUNCHERS.contains(&file_name(word)) || word.starts_with('-') || word.contains('=')
            });
        let Some(program) = words.next() else { continue };
        let (mut within, mut arguments) = (folder.clone(), Vec::new());
        while let Some(word) = words.next() {
            match word {
                "-C" | "--prefix" | "--dir" | "--cwd" => {
                    within = joined(&folder, words.next().unwrap_or_default())
                }
                "run" | "run-script" => {}
                _ => arguments.extend((!word.starts_with('-') && !word.contains('=')).then_some(word)),
            }
        }
        let mut add =
            |file: &str, task: Option<String>| scripts.push(Script { path: joined(&within, file), task });
        let mut add_targets = |files: &[&str]| {
            for target in if arguments.is_empty() { &[FIRST_TASK] } else { &arguments[..] } {
                files.iter().for_each(|file| add(file, Some((*target).to_owned())));
            }
        };
        match (program, arguments.first()) {
            ("cd", Some(target)) => folder = joined(&folder, target),
            ("make" | "gmake", _) => add_targets(&["Makefile", "makefile", "GNUmakefile"]),
            ("just", _) => add_targets(&["justfile", "Justfile", ".justfile"]),
            ("npm" | "pnpm" | "yarn" | "bun", Some(name)) => {
                ["pre", "", "post"]
                    .iter()
                    .for_each(|when| add("package.json", Some(format!("{when}{name}"))));
            }
            _ => add(
                TASK_FILES.iter().find(|(runner, _)| *runner == program).map_or(program, |(_, file)| file),
                None,
            ),
        }
    }
    scripts
}

fn joined(folder: &str, path: &str) -> String {
    text::normal_path(&format!("{folder}/{path}"))
}

/// The text of each script, target or variable, by name.
type TaskBodies = BTreeMap<String, String>;

/// Stands for the target that runs when none is named.
const FIRST_TASK: &str = "the first target";

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || "_-./".contains(letter)
}

fn tasks(path: &str, bytes: Option<Vec<u8>>) -> TaskBodies {
    let text = text::decode(&bytes.unwrap_or_default());
    if file_name(path) == "package.json" {
        // A manifest that does not parse runs no script.
        let manifest: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
        let scripts = manifest["scripts"].as_object().into_iter().flatten();
        return scripts.filter_map(|(name, line)| Some((name.clone(), line.as_str()?.to_owned()))).collect();
    }
    let (mut tasks, mut current) = (TaskBodies::new(), Vec::new());
    for line in text
        .lines()
        .filter(|line| words(line.as_bytes()).next().is_some() && !line.trim_start().starts_with('#'))
    {
        let mut own = line;
        if !line.starts_with([' ', '\t']) {
            let (names, rest) = line.split_at(line.find([':', '=']).unwrap_or(0));
            current = names.split(|letter| !is_in_name(letter)).filter(|name| !name.is_empty()).collect();
            if let (Some(first), false) = (current.first(), line.starts_with('.') || rest.contains('=')) {
                tasks.entry(FIRST_TASK.to_owned()).or_insert_with(|| (*first).to_owned());
            }
            own = rest;
        }
        for name in &current {
            tasks.entry((*name).to_owned()).or_default().extend([own.trim(), "\n"]);
        }
    }
    tasks
}
