//! Reading and rewriting an agent's JSON settings, so that all but the guard stays as it was.

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde_json::{Map, Value};

pub fn mentions_guard(text: &str) -> bool {
    text.contains("xp-hooks guard --agent") || text.contains("xp-hooks install --agent opencode")
}

/// Takes out the guard's handlers, and groups that held nothing else. Returns the events left with none.
pub fn remove_guard(settings: &mut Map<String, Value>) -> Vec<String> {
    let is_guard = |handler: &Value| {
        ["command", "bash", "powershell"].iter().any(|key| handler[key].as_str().is_some_and(mentions_guard))
    };
    let mut emptied = Vec::new();
    for (event, list) in settings.get_mut("hooks").and_then(Value::as_object_mut).into_iter().flatten() {
        let Some(list) = list.as_array_mut().filter(|list| !list.is_empty()) else { continue };
        list.retain_mut(|entry| match entry.get_mut("hooks").and_then(Value::as_array_mut) {
            Some(handlers) if handlers.iter().any(is_guard) => {
                handlers.retain(|handler| !is_guard(handler));
                !handlers.is_empty()
            }
            _ => !is_guard(entry),
        });
        emptied.extend(list.is_empty().then(|| event.clone()));
    }
    emptied
}

pub fn parse(bytes: &[u8]) -> Result<Map<String, Value>> {
    let (text, _, damaged) = encoding_rs::UTF_8.decode(bytes);
    if damaged {
        bail!("it is not UTF-8; save it as UTF-8");
    }
    if text.trim().is_empty() {
        return Ok(Map::new());
    }
    serde_json::from_str(&text).context("it is not a plain JSON object, with no comments or trailing commas")
}

/// UTF-8 JSON with the indentation and line ends of `model`.
pub fn print_like(settings: &Map<String, Value>, model: &[u8]) -> Result<Vec<u8>> {
    let model = encoding_rs::UTF_8.decode(model).0;
    let indents = model.lines().map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
    let indent = indents.into_iter().find(|indent| !indent.is_empty()).unwrap_or("  ");
    let mut bytes = Vec::new();
    let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
    settings.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter))?;
    bytes.push(b'\n');
    Ok(if model.contains("\r\n") { bstr::ByteSlice::replace(&bytes[..], "\n", "\r\n") } else { bytes })
}
