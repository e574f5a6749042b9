//! Working on TOML tables without losing the places that errors point at.

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// Keys, and values that are words of the policy's own, may be typed in any letter case.
pub(super) fn in_lower_case(table: DeTable<'_>) -> DeTable<'_> {
    const WORDS: [&str; 10] =
        ["allow", "role", "presets", "severity", "mode", "evidence", "on", "of", "format", "waivers"];
    const DATA: [&str; 3] = ["equals", "one_of", "none_of"];
    fn lower(value: &mut DeValue<'_>, is_word: bool) {
        match value {
            DeValue::String(word) if is_word => word.to_mut().make_ascii_lowercase(),
            DeValue::Array(items) => items.iter_mut().for_each(|item| lower(item.get_mut(), is_word)),
            DeValue::Table(table) => *table = in_lower_case(std::mem::take(table)),
            _ => {}
        }
    }
    let mut lowered = DeTable::new();
    for (mut key, mut value) in table {
        key.get_mut().to_mut().make_ascii_lowercase();
        if !DATA.contains(&key.get_ref().as_ref()) {
            lower(value.get_mut(), WORDS.contains(&key.get_ref().as_ref()));
        }
        merge(&mut lowered, DeTable::from_iter([(key, value)]), Lists::Join);
    }
    lowered
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lists {
    Join,
    Replace,
}

/// Tables merge key by key. Any other value but a joined list replaces the one beneath.
pub(super) fn merge<'a>(into: &mut DeTable<'a>, from: DeTable<'a>, lists: Lists) {
    for (key, mut value) in from {
        // Errors point at the upper layer's text, so its key and span are the ones kept.
        match (into.remove(key.get_ref().as_ref()).map(Spanned::into_inner), value.get_mut()) {
            (Some(DeValue::Table(mut lower)), DeValue::Table(upper)) => {
                merge(&mut lower, std::mem::take(upper), lists);
                *upper = lower;
            }
            (Some(DeValue::Array(lower)), DeValue::Array(upper)) if lists == Lists::Join => {
                lower.into_iter().for_each(|item| upper.push(item));
            }
            _ => {}
        }
        into.insert(key, value);
    }
}

pub(super) fn read<T: DeserializeOwned>(table: DeTable<'_>) -> Result<T, toml::de::Error> {
    read_value(Spanned::new(0..0, DeValue::Table(table)))
}

pub(super) fn read_value<T: DeserializeOwned>(value: Spanned<DeValue<'_>>) -> Result<T, toml::de::Error> {
    T::deserialize(toml::de::ValueDeserializer::from(value))
}
