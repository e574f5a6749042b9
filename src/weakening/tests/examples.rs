//! Every built-in rule matches its own examples.

use std::path::Path;

use toml::Table;

use super::super::rule::{Language, RULES, Reach, Rulebook};
use super::super::{FileVersions, file};

fn read(name: &str) -> Table {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("src/weakening/rules/{name}.toml"));
    std::fs::read_to_string(path).unwrap().parse().unwrap()
}

#[test]
fn every_rule_matches_its_examples_and_not_its_counterexamples() {
    let (rulebook, languages, mut wrong) = (Rulebook::new(&[]), read("languages"), Vec::new());
    for rule in RULES {
        let (language, id) = rule.id.split_once('.').unwrap();
        let first = |key: &str| languages[language][key][0].as_str().unwrap();
        let path = match rule.scope {
            Reach::Named(names) => names[0].replace(".*", ".js").replace('*', ""),
            Reach::Collected | Reach::Tests => {
                first("collected").replace(".*", &first("files")[1..]).replace('*', "a")
            }
            _ => first("files").replace('*', "a"),
        };
        assert!(Language::of(&path).is_some(), "{path} has no syntax");
        let written = &read(language)[id];
        assert!(
            written.get("yes").is_some() && !rule.keywords.is_empty(),
            "{} lacks `yes` or `keywords`",
            rule.id
        );
        for (key, should_match) in [("yes", true), ("no", false)] {
            for example in written.get(key).and_then(|all| all.as_array()).into_iter().flatten() {
                let new = Some(format!("{}\n", example.as_str().unwrap()).into_bytes());
                let files =
                    file::compare(&rulebook, vec![FileVersions { path: path.clone(), old: None, new }]);
                if files[0].new.marks(|other| other.id == rule.id).unwrap().is_empty() == should_match {
                    wrong.push(format!("{}, {key}: {example}", rule.id));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
