//! Brings a `.gitleaks.toml` into one spelling, since gitleaks takes many.
//!
//! It ignores the letter case of keys, converts between text, numbers and truth values, takes one
//! item for a list of one, and takes an empty setting for none.

use toml::{Table, Value};

/// What cannot be converted stays as it is, for the reader to refuse.
pub fn normalized(table: Table) -> Table {
    let (mut normal, mut allowlists) = (Table::new(), Vec::new());
    for (key, value) in table {
        let key = key.to_lowercase();
        let value = match key.as_str() {
            _ if value.as_str() == Some("") => continue,
            "allowlist" | "allowlists" => {
                allowlists.extend(tables(value));
                continue;
            }
            "rules" | "required" => Value::Array(tables(value)),
            "extend" => merged(tables(value)),
            "keywords" | "disabledrules" | "commits" | "paths" | "regexes" | "stopwords" | "targetrules" => {
                texts(value)
            }
            "usedefault" | "skipreport" => truth(value),
            "entropy" => number(&value).map_or(value, Value::Float),
            "secretgroup" | "withinlines" | "withincolumns" => {
                number(&value).map_or(value, |number| Value::Integer(number as i64))
            }
            _ => text(value),
        };
        normal.insert(key, value);
    }
    normal.insert("allowlists".into(), allowlists.into());
    normal
}

fn items(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        Value::Table(table) if table.is_empty() => Vec::new(),
        one => vec![one],
    }
}

fn tables(value: Value) -> Vec<Value> {
    let normal = |item| if let Value::Table(table) = item { Value::Table(normalized(table)) } else { item };
    items(value).into_iter().map(normal).collect()
}

fn merged(items: Vec<Value>) -> Value {
    let mut all = Table::new();
    for item in items {
        match item {
            Value::Table(table) => all.extend(table),
            other => return other,
        }
    }
    Value::Table(all)
}

fn texts(value: Value) -> Value {
    match value {
        Value::String(list) => Value::Array(list.split(',').map(Value::from).collect()),
        other => Value::Array(items(other).into_iter().map(text).collect()),
    }
}

fn text(value: Value) -> Value {
    match value {
        Value::Integer(number) => number.to_string().into(),
        Value::Float(number) => number.to_string().into(),
        Value::Boolean(truth) => u8::from(truth).to_string().into(),
        other => other,
    }
}

fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Float(number) => Some(*number),
        Value::Integer(number) => Some(*number as f64),
        Value::Boolean(truth) => Some(u8::from(*truth).into()),
        other => other.as_str()?.parse().ok(),
    }
}

fn truth(value: Value) -> Value {
    match value.as_str().map(str::to_lowercase).as_deref() {
        Some("true" | "t") => true.into(),
        Some("false" | "f") => false.into(),
        _ => number(&value).map_or(value, |number| (number != 0.0).into()),
    }
}
