//! Turns `src/weakening/rules/*.toml` into static data, so that a hook parses nothing when it starts.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use toml::{Table, Value};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FOLDER: &str = "src/weakening/rules";
const KEYS: [&str; 10] = [
    "role",
    "files",
    "outside_tests",
    "place",
    "keywords",
    "pattern",
    "only_existing",
    "except",
    "yes",
    "no",
];

pub fn generate() -> Result<()> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let read = |name: &str| -> Result<Table> {
        let path = format!("{FOLDER}/{name}.toml");
        Ok(fs::read_to_string(&path)?.parse().map_err(|error| format!("{path}: {error}"))?)
    };
    let (mut languages, mut rules) = (String::new(), Vec::new());
    for (name, language) in read("languages")? {
        let first = rules.len();
        if language.get("collected").is_some() {
            for (id, rule) in read(&name)? {
                rules.push(rule_source(&format!("{name}.{id}"), &rule)?);
            }
        }
        writeln!(languages, "{},", language_source(&language, first..rules.len()))?;
    }
    let source = format!(
        "static LANGUAGES: &[Language] = &[\n{languages}];\n\
         pub(super) static RULES: &[WeakeningRule<'static>] = &[\n{}];\n",
        rules.join(",\n")
    );
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("weakening.rs"), source)?)
}

fn text<'a>(table: &'a Value, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}

fn flag(table: &Value, key: &str) -> bool {
    table.get(key).and_then(Value::as_bool).unwrap_or(false)
}

fn items<'a>(table: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    table.get(key).and_then(Value::as_array).into_iter().flatten()
}

fn list<'a>(table: &'a Value, key: &str) -> Vec<&'a str> {
    items(table, key).filter_map(Value::as_str).collect()
}

/// `expected-failure` as `ExpectedFailure`.
fn variant(word: &str) -> String {
    word.split('-').map(|part| part[..1].to_uppercase() + &part[1..]).collect()
}

fn delimiters(table: &Value) -> (&str, &str) {
    let open = text(table, "open").unwrap_or_default();
    (open, text(table, "close").unwrap_or(open))
}

fn language_source(language: &Value, rules: std::ops::Range<usize>) -> String {
    let quote = |quote: &Value| {
        let ((open, close), multiline, raw) =
            (delimiters(quote), flag(quote, "multiline"), flag(quote, "raw"));
        format!("Quote {{ open: {open:?}, close: {close:?}, multiline: {multiline}, raw: {raw} }},")
    };
    format!(
        "Language {{ files: &{:?}, collected: &{:?}, test_files: &{:?}, tests_follow: {:?}, rules: {rules:?}, syntax: \
         Syntax {{ line_comments: &{:?}, block_comments: &{:?}, quotes: &[{}], slash_patterns: {}, heredocs: {} }} }}",
        list(language, "files"),
        list(language, "collected"),
        list(language, "test_files"),
        text(language, "tests_follow"),
        list(language, "line_comments"),
        items(language, "block_comments").map(delimiters).collect::<Vec<_>>(),
        items(language, "quotes").map(quote).collect::<String>(),
        flag(language, "slash_patterns"),
        flag(language, "heredocs"),
    )
}

fn rule_source(id: &str, rule: &Value) -> Result<String> {
    if let Some(key) =
        rule.as_table().into_iter().flat_map(Table::keys).find(|key| !KEYS.contains(&key.as_str()))
    {
        return Err(format!("{id}: unknown key `{key}`").into());
    }
    let required = |key| text(rule, key).ok_or_else(|| format!("{id}: `{key}` is missing"));
    let (role, files) = (required("role")?, list(rule, "files"));
    let (scope, usual_place) = match role {
        _ if !files.is_empty() => (format!("Named(&{files:?})"), "code-or-string"),
        _ if flag(rule, "outside_tests") => ("OutsideTests".to_owned(), "code"),
        "test" => ("Collected".to_owned(), "code"),
        "skip" | "focus" | "expected-failure" | "assertion" | "trivial" => ("Tests".to_owned(), "code"),
        _ => ("Language".to_owned(), "code"),
    };
    Ok(format!(
        "WeakeningRule {{ id: {id:?}, role: Role::{}, scope: Reach::{scope}, place: Anchor::{}, keywords: &{:?}, \
         pattern: {:?}, only_existing: {}, except: &{:?} }}",
        variant(role),
        variant(text(rule, "place").unwrap_or(usual_place)),
        list(rule, "keywords"),
        required("pattern")?,
        flag(rule, "only_existing"),
        list(rule, "except"),
    ))
}
