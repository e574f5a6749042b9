//! A document's data, read as models write it by hand: keys and words in any letter case, numbers in quotes.
//!
//! `serde_json::Value` takes about five times the memory for a file of small objects.

use std::fmt;

use jiff::Timestamp;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Number;

#[derive(Debug, Clone, PartialEq)]
pub enum Data {
    Null,
    Bool(bool),
    Number(Number),
    Text(Box<str>),
    List(Box<[Data]>),
    /// Sorted by key, so that equal data prints the same.
    Map(Box<[(Box<str>, Data)]>),
}

/// A word without its letter case or separators: `Request-Changes` is `requestchanges`.
pub fn word(text: &str) -> String {
    letters(text).collect()
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| !matches!(c, '_' | '-') && !c.is_whitespace()).map(|c| c.to_ascii_lowercase())
}

impl Data {
    /// Of entries with the same key, the last counts.
    pub fn map(mut entries: Vec<(Box<str>, Self)>) -> Self {
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Self::Map(exactly(entries))
    }

    /// The value of `name`; null counts as absent. Dots lead into objects.
    pub fn field(&self, name: &str) -> Option<&Self> {
        let found = name.split('.').try_fold(self, |value, name| {
            let entries = value.entries();
            let exact = entries.binary_search_by(|(key, _)| (**key).cmp(name)).ok().map(|at| &entries[at]);
            Some(&exact.or_else(|| entries.iter().find(|(key, _)| letters(key).eq(letters(name))))?.1)
        });
        found.filter(|value| **value != Self::Null)
    }

    /// A string that is not blank, or a number written out.
    pub fn text(&self, name: &str) -> Option<String> {
        match self.field(name)? {
            Self::Text(text) if !text.trim().is_empty() => Some(text.trim().to_owned()),
            Self::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    /// As `text`, through [`word`]; empty if absent.
    pub fn word(&self, name: &str) -> String {
        self.text(name).map(|text| word(&text)).unwrap_or_default()
    }

    /// As `text`, through [`number`].
    pub fn number(&self, name: &str) -> Option<f64> {
        number(&self.text(name)?)
    }

    /// Whether it only says that there is no value, as `N/A` does.
    pub fn says_nothing(&self) -> bool {
        self.as_str()
            .is_some_and(|text| ["", "n/a", "na", "none", "null", "无"].contains(&word(text).as_str()))
    }

    /// Whether its `status` says that nothing more will happen.
    pub fn is_finished(&self) -> bool {
        const FINISHED: [&str; 8] =
            ["completed", "complete", "closed", "done", "merged", "archived", "aborted", "cancelled"];
        FINISHED.contains(&self.word("status").as_str())
    }

    /// The items of the list, or the values of the object, at `name`.
    pub fn items(&self, name: &str) -> Vec<&Self> {
        self.field(name).into_iter().flat_map(Self::children).collect()
    }

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.as_list().unwrap_or_default().iter().chain(self.entries().iter().map(|(_, value)| value))
    }

    /// An object's keys and values; none for anything else.
    pub fn entries(&self) -> &[(Box<str>, Self)] {
        if let Self::Map(entries) = self { entries } else { &[] }
    }

    pub fn as_list(&self) -> Option<&[Self]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Self::List(_) | Self::Map(_))
    }

    /// Text as it is, and anything else as JSON.
    pub fn shown(&self) -> String {
        self.as_str().map_or_else(|| self.to_string(), str::to_owned)
    }

    /// How many values it holds, at any depth.
    pub fn size(&self) -> usize {
        1 + self.children().map(Self::size).sum::<usize>()
    }

    pub fn digest(&self) -> String {
        crate::text::sha256(self.to_string())
    }
}

/// Shrinking in place would leave a gap beside each small object that the next is too large to use.
fn exactly<T>(items: Vec<T>) -> Box<[T]> {
    if items.len() > 16 {
        return items.into();
    }
    let mut exact = Vec::with_capacity(items.len());
    exact.extend(items);
    exact.into()
}

impl From<&str> for Data {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => flag.serialize(serializer),
            Self::Number(number) => number.serialize(serializer),
            Self::Text(text) => text.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Map(entries) => serializer.collect_map(entries.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyData)
    }
}

struct AnyData;

impl<'de> Visitor<'de> for AnyData {
    type Value = Data;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Data, E> {
        Ok(Data::Null)
    }

    fn visit_none<E>(self) -> Result<Data, E> {
        Ok(Data::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Data, E> {
        Ok(Data::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Data, E> {
        Ok(Data::Number(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Data, E> {
        Ok(Data::Number(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Data, E> {
        Ok(Number::from_f64(number).map_or(Data::Null, Data::Number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Data, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Data, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>()?;
        Ok(Data::List(exactly(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Data, A::Error> {
        let entries: Vec<(Box<str>, Data)> =
            std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>()?;
        Ok(match &entries[..] {
            // How the TOML parser hands over a date.
            [(key, date)] if **key == *"$__toml_private_datetime" => date.clone(),
            _ => Data::map(entries),
        })
    }
}

/// ISO 8601, RFC 2822, or seconds or milliseconds since the epoch. With no offset it is UTC, so that all machines agree.
pub fn time(text: &str) -> Option<Timestamp> {
    if let Some(number) = text.parse::<i64>().ok().filter(|number| *number > 99_999_999) {
        return Timestamp::from_millisecond(if number > 99_999_999_999 { number } else { number * 1000 })
            .ok();
    }
    let iso = text.trim_end_matches(" UTC").replace('/', "-").replace(" +", "+").replace(" -", "-");
    let in_utc = || jiff::tz::Offset::UTC.to_timestamp(iso.parse().ok()?).ok();
    iso.parse()
        .ok()
        .or_else(in_utc)
        .or_else(|| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok())
}

/// The number that text gives, where that is clear: `~40%`, `3/40`, `0 (2 skipped)`.
pub fn number(text: &str) -> Option<f64> {
    let text = text.to_lowercase();
    let text =
        ["about", "approx.", "approx", "约"].iter().fold(&text[..], |text, w| text.trim_start_matches(w));
    let text = text.trim_start_matches(['~', '≈', '=', ' ']);
    let end = text.find(|c: char| !c.is_ascii_digit() && !".-+e".contains(c)).unwrap_or(text.len());
    let rest = text[end..].trim_start_matches([' ', '%']);
    let is_clear =
        rest.starts_with(['/', '(', '（']) || rest.starts_with("of ") || !rest.contains(char::is_numeric);
    text[..end].parse().ok().filter(|number: &f64| is_clear && number.is_finite())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn any_value(rng: &mut fastrand::Rng, depth: usize) -> String {
        let several = |rng: &mut fastrand::Rng, key: fn(&mut fastrand::Rng) -> String| {
            Vec::from_iter((0..rng.usize(..4)).map(|_| key(rng) + &any_value(rng, depth - 1))).join(", ")
        };
        match rng.u8(..if depth == 0 { 4 } else { 6 }) {
            0 => ["null", "true", "-0.0", "1e3", "18446744073709551616"][rng.usize(..5)].to_owned(),
            1 => rng.i64(..).to_string(),
            2 => rng.f64().to_string(),
            3 => json!(rng.char(..).to_string()).to_string(),
            4 => format!("[{}]", several(rng, |_| String::new())),
            _ => format!("{{{}}}", several(rng, |rng| format!("\"{}\": ", rng.char('a'..'d')))),
        }
    }

    /// Stored digests were made this way.
    #[test]
    fn it_prints_as_sorted_compact_json() {
        let mut rng = fastrand::Rng::with_seed(5);
        for text in (0..500).map(|_| any_value(&mut rng, 3)) {
            let mut value: Value = serde_json::from_str(&text).unwrap();
            value.sort_all_objects();
            assert_eq!(serde_json::from_str::<Data>(&text).unwrap().to_string(), value.to_string());
        }
    }

    #[test]
    fn a_number_is_read_from_text_only_where_that_is_clear() {
        let read = |text: &str| Data::map(vec![("n".into(), text.into())]).number("n");
        let clear =
            [("~40%", 40.0), ("3/40", 3.0), ("0 of 9", 0.0), ("0 (2 skipped)", 0.0), ("约85.5 %", 85.5)];
        for (text, number) in clear.into_iter().chain([("-0.5", -0.5), ("2 tests", 2.0), ("about 7", 7.0)]) {
            assert_eq!(read(text), Some(number), "{text}");
        }
        for text in ["some", "<80%", ">0", "0 errors, 3 failed", "inf", "1.2.3"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
