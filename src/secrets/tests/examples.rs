//! Holds each rule to the examples that it carries.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use toml::{Table, Value};

use super::{expand, ids, rounds, scan};
use crate::secrets::{builtin, rules};

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))
        .unwrap()
        .map(|it| it.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// Each rule's id with each of its examples under `key`.
pub fn examples(key: &str) -> Vec<(String, String)> {
    let mut examples = Vec::new();
    for file in files_under("rules".as_ref()).iter().filter(|file| file.extension() == Some("toml".as_ref()))
    {
        for (id, rule) in fs::read_to_string(file).unwrap().parse::<Table>().unwrap() {
            let list = rule.get(key).and_then(Value::as_array).filter(|list| !list.is_empty());
            let list = list.unwrap_or_else(|| panic!("{id} has no `{key}` example"));
            examples.extend(list.iter().map(|example| (id.clone(), example.as_str().unwrap().to_owned())));
        }
    }
    examples.sort();
    examples
}

/// The examples for which `holds` fails more often than chance explains: a random value now and
/// then spells a word or a count.
fn failures(key: &str, holds: impl Fn(&str, &[&str]) -> bool) -> Vec<String> {
    let mut failures = Vec::new();
    for (id, example) in examples(key) {
        let (path, template) = example.split_once(" => ").unwrap_or(("notes", &example));
        let found = (0..rounds(20)).map(|seed| scan(path, expand(template, &mut Rng::with_seed(seed))));
        let wrong: Vec<_> = found.filter(|matches| !holds(&id, &ids(matches))).collect();
        if wrong.len() as u64 > rounds(1) {
            failures.push(format!("{id}: {example:?} gave {:?} {} times", ids(&wrong[0]), wrong.len()));
        }
    }
    failures
}

#[test]
fn each_rule_alone_matches_its_examples() {
    let failures = failures("yes", |id, found| found == [id]);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn no_rule_matches_a_counterexample() {
    let failures = failures("no", |_, found| found.is_empty());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn ids_are_unique_and_patterns_compile() {
    let mut ids: Vec<_> = rules().map(|(id, _)| id).collect();
    ids.sort_unstable();
    ids.dedup();
    assert_eq!(ids.len(), builtin::COUNT);
    assert!(ids.len() >= 200);
    assert!((0..builtin::COUNT).all(|index| builtin::regex(index).as_str() == builtin::RULES[index].pattern));
}

#[test]
fn the_rules_and_the_engine_do_not_flag_themselves() {
    let mut flagged = Vec::new();
    for file in ["rules", "src/secrets"].into_iter().flat_map(|folder| files_under(folder.as_ref())) {
        let path = file.strip_prefix(env!("CARGO_MANIFEST_DIR")).unwrap().to_str().unwrap();
        let found = scan(path, fs::read(&file).unwrap());
        flagged.extend(found.iter().map(|found| format!("{path}:{:?} {}", found.line, found.rule)));
    }
    assert!(flagged.is_empty(), "{}", flagged.join("\n"));
}
