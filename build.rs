//! Turns `rules/*.toml` into static data, so that a hook parses nothing when it starts.

#[path = "build/linking.rs"]
mod linking;
#[path = "build/weakening.rs"]
mod weakening;

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use regex_syntax::ParserBuilder;
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Class, Hir, HirKind};
use toml::{Table, Value};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const KEYS: &[&str] = &[
    "what", "pattern", "keywords", "vendor", "files", "glued", "weak", "broad", "needs", "shape", "live",
    "wrapped", "yes", "no",
];

fn main() -> Result<()> {
    linking::arrange()?;
    weakening::generate()?;
    println!("cargo::rerun-if-changed=rules");
    let mut files: Vec<PathBuf> =
        fs::read_dir("rules")?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "toml"));
    files.sort();
    let (mut rules, mut names, mut count) = (String::new(), String::new(), 0);
    for file in files {
        for (id, rule) in fs::read_to_string(&file)?.parse::<Table>()? {
            let source =
                rule_source(&id, &rule).map_err(|error| format!("{}: {id}: {error}", file.display()))?;
            writeln!(rules, "{source},")?;
            if source.contains("Trigger::Code") {
                writeln!(names, "pub const {}: usize = {count};", id.to_uppercase().replace('-', "_"))?;
            }
            count += 1;
        }
    }
    let source =
        format!("{names}pub const COUNT: usize = {count};\npub static RULES: [Rule; COUNT] = [\n{rules}];\n");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("rules.rs"), source)?)
}

fn rule_source(id: &str, rule: &Value) -> Result<String> {
    let table = rule.as_table().ok_or("not a table")?;
    if let Some(key) = table.keys().find(|key| !KEYS.contains(&key.as_str())) {
        return Err(format!("unknown key `{key}`").into());
    }
    let text = |key: &str| table.get(key).and_then(Value::as_str);
    let flag = |key: &str| table.get(key).and_then(Value::as_bool).unwrap_or(false);
    let list = |key: &str| -> Vec<String> {
        let items = table.get(key).and_then(Value::as_array).into_iter().flatten();
        items.filter_map(Value::as_str).map(str::to_ascii_lowercase).collect()
    };
    let written = text("pattern").unwrap_or_default();
    let pattern = if table.contains_key("vendor") { format!("^(?:{written})$") } else { written.to_owned() };
    let hir = ParserBuilder::new().unicode(false).utf8(false).build().parse(&pattern)?;
    let trigger = if table.contains_key("vendor") {
        format!("Vendor(&{:?})", list("vendor"))
    } else if table.contains_key("files") {
        format!("Files(&{:?})", list("files"))
    } else if table.contains_key("keywords") {
        format!("Inner(&{:?})", list("keywords"))
    } else if flag("shape") {
        "Shape".to_owned()
    } else if pattern.is_empty() {
        "Code".to_owned()
    } else {
        format!("Prefix(&{:?})", prefixes(&hir)?)
    };
    let mut alphabet = [0; 4];
    add_alphabet(&hir, &mut alphabet);
    // A match stays on its line, which lets a scan of changed lines skip the rest.
    alphabet[0] &= !(1 << b'\n');
    Ok(format!(
        "Rule {{ id: {id:?}, description: {:?}, pattern: {pattern:?}, trigger: Trigger::{trigger}, \
         alphabet: {alphabet:?}, shortest: {}, needs: {:?}, glued: {}, weak: {}, broad: {}, live: {}, wrapped: {} }}",
        text("what").ok_or("`what` is missing")?,
        hir.properties().minimum_len().unwrap_or(0),
        text("needs").unwrap_or_default(),
        flag("glued"),
        flag("weak"),
        flag("broad"),
        flag("live"),
        flag("wrapped"),
    ))
}

/// The literals that every match starts with, none of them the start of another.
fn prefixes(hir: &Hir) -> Result<Vec<String>> {
    let extracted = Extractor::new().limit_class(8).limit_literal_len(16).extract(hir);
    let literals = extracted.literals().ok_or("no literal prefix: give `keywords`")?;
    let mut prefixes: Vec<String> = literals
        .iter()
        .map(|literal| String::from_utf8_lossy(literal.as_bytes()).to_ascii_lowercase())
        .collect();
    prefixes.sort();
    prefixes.dedup_by(|later, earlier| later.starts_with(earlier.as_str()));
    match prefixes.iter().any(|prefix| prefix.len() < 3) {
        true => Err("a prefix is shorter than three bytes: give `keywords`".into()),
        false => Ok(prefixes),
    }
}

/// Sets the bit of each byte that a match can hold.
fn add_alphabet(hir: &Hir, bits: &mut [u64; 4]) {
    let mut add = |byte: u8| bits[usize::from(byte / 64)] |= 1 << (byte % 64);
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.iter().copied().for_each(add),
        HirKind::Class(Class::Bytes(class)) => {
            class.iter().flat_map(|range| range.start()..=range.end()).for_each(add)
        }
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().flat_map(|range| range.start()..=range.end()).for_each(|letter| add(letter as u8));
        }
        kind => kind.subs().iter().for_each(|sub| add_alphabet(sub, bits)),
    }
}
