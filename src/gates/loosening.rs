//! What one policy allows that another does not.

use anyhow::Result;
use serde_json::Value;

use super::{REGISTRY, Rules};

/// The general settings' counterpart of [`super::Gate::LOOSER_WHEN_MORE`], each with its table.
const LOOSER_WHEN_MORE: [&str; 7] = [
    "allow_override",
    "exempt.paths",
    "exempt.artifacts",
    "exempt.documents",
    "exempt.small",
    "exempt.branches",
    "signing.signers",
];
/// From strict to loose.
const SCALES: [&[&str]; 7] = [
    &["error", "warn", "off"],
    &["sealed", "local"],
    &["all", "local"],
    &["base", "change"],
    &["branches", "trunk"],
    &["L", "M", "S"],
    &["code", "design", "either"],
];
/// Keys that decide nothing, or only through other keys.
const NEUTRAL: [&str; 6] = ["version", "presets", "fix", "timeout", "parallel", "copy"];
/// Lists that take in everything while they are empty, so that their first item narrows them.
const ALL_IF_EMPTY: [&str; 3] = ["when_changed", "branches", "types"];

/// A line for each way in which `new` is looser than `old`, or is changed in a way that may be.
pub fn between(old: &Rules, new: &Rules) -> Result<Vec<String>> {
    let mut found = Vec::new();
    compare(&mut Vec::new(), &old.effective()?, &new.effective()?, &mut found);
    Ok(found)
}

fn compare<'v>(path: &mut Vec<&'v str>, old: &'v Value, new: &'v Value, found: &mut Vec<String>) {
    let (key, more_is_looser) = (path.join("."), is_looser_when_more(path));
    let is_one_of = |keys: &[&str]| path.last().is_some_and(|last| keys.contains(last));
    // A table's name is the user's choice: a check may be called `fix`.
    if old == new || (is_one_of(&NEUTRAL) && !old.is_object()) {
        return;
    }
    let all_if_empty = is_one_of(&ALL_IF_EMPTY) && path[0] != "exempt";
    let looser = match (old, new) {
        (Value::Object(before), Value::Object(after)) => {
            for name in before.keys().chain(after.keys().filter(|name| !before.contains_key(*name))) {
                path.push(name);
                compare(path, &old[name], &new[name], found);
                path.pop();
            }
            None
        }
        (Value::Null, _) => more_is_looser.then(|| format!("adds {key}")).filter(|_| !new.is_number()),
        (_, Value::Null) => (!more_is_looser || old.is_number()).then(|| format!("removes {key}")),
        (Value::Array(before), Value::Array(after)) if all_if_empty && before.is_empty() => {
            (!more_is_looser).then(|| format!("{key} is narrowed to {}", crate::text::list(after)))
        }
        (Value::Array(_), Value::Array(after)) if all_if_empty && after.is_empty() && more_is_looser => {
            Some(format!("{key} allows any"))
        }
        (Value::Array(before), Value::Array(after)) => {
            let (from, without, verb) =
                if more_is_looser { (after, before, "gains") } else { (before, after, "loses") };
            let items: Vec<&Value> = from.iter().filter(|item| !without.contains(item)).collect();
            (!items.is_empty()).then(|| format!("{key} {verb} {}", crate::text::list(items)))
        }
        _ => grows(old, new)
            .is_none_or(|grows| grows == (more_is_looser || old.is_string()))
            .then(|| format!("{key} goes from {old} to {new}")),
    };
    found.extend(looser);
}

/// Whether the value rises; of words, toward the loose end of their scale. `None` if the two have no order.
fn grows(old: &Value, new: &Value) -> Option<bool> {
    let rank = |value: &Value| match value {
        Value::Bool(flag) => Some(f64::from(u8::from(*flag))),
        Value::String(word) => {
            SCALES.iter().find_map(|scale| scale.iter().position(|step| step == word)).map(|at| at as f64)
        }
        _ => value.as_f64(),
    };
    Some(rank(new)? > rank(old)?)
}

fn is_looser_when_more(path: &[&str]) -> bool {
    match REGISTRY.iter().find(|gate| path.first() == Some(&gate.name)) {
        Some(gate) => path[1..].iter().any(|key| gate.looser_when_more.contains(key)),
        None => LOOSER_WHEN_MORE.iter().any(|key| path.join(".").starts_with(key)),
    }
}
