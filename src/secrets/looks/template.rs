//! Values that describe other text: templates and regular expressions.

use bstr::ByteSlice;

use super::{is_random, judged};
use crate::secrets::bytes::{contains, ends_with, leading, starts_with};

/// Filled in by a shell, a template engine or a format call, or cut short for show.
pub fn is_template(value: &[u8]) -> bool {
    const PAIRS: [(&str, &str); 9] = [
        ("${", "}"),
        ("{{", "}}"),
        ("#{", "}"),
        ("$(", ")"),
        ("%(", ")"),
        ("%{", "}"),
        ("<%", "%>"),
        ("{%", "%}"),
        ("{$", "}"),
    ];
    let value = judged(value);
    let wrapped = match value {
        [b'<', inner @ .., b'>']
        | [b'{', inner @ .., b'}']
        | [b'[', inner @ .., b']']
        | [b'%', inner @ .., b'%']
        | [b'@', inner @ .., b'@']
        | [b'#', b'#', inner @ .., b'#', b'#']
        | [b'_', b'_', inner @ .., b'_', b'_']
        | [b'(', inner @ .., b')'] => inner.len() < 8 || !is_random(inner) || is_constant(inner),
        [b'$', b'{', .., b'}'] | [b'$', b'(', .., b')'] | [b'$', b'(', b'(', ..] => true,
        [b'$', name @ ..] => is_variable(name),
        [b'%', verb] => verb.is_ascii_alphabetic(),
        _ => false,
    };
    let closes = |rest: &[u8], close: &str| {
        let is_code = |byte: &u8| byte.is_ascii_alphanumeric() || b" _.:-/|$'\"[]=".contains(byte);
        rest.find(close).is_some_and(|end| end > 0 && rest[..end].iter().all(is_code) || !is_random(value))
    };
    let opens = |(open, close): &(&str, &str)| {
        starts_with(value, open) && !is_random(value)
            || value.find_iter(open).any(|at| closes(&value[at + open.len()..], close))
    };
    wrapped
        || has_format_field(value)
        || PAIRS.iter().any(opens)
        || contains(value, "...")
        || contains(value, "***")
        || ends_with(value, "%s") && !is_random(value)
}

/// Between more of the same marks, as in `###DB_PWD###`.
fn is_constant(name: &[u8]) -> bool {
    name.iter().all(|byte| byte.is_ascii_uppercase() || b"_#@%".contains(byte))
}

/// `{name}` or `{name:8}`, as format strings have.
fn has_format_field(value: &[u8]) -> bool {
    value.split(|&byte| byte == b'{').skip(1).any(|rest| {
        let length = leading(rest, |byte| byte.is_ascii_alphanumeric() || b"_.:".contains(&byte));
        // `{SHA}` labels a password hash.
        length >= 3
            && !rest[..length].ends_with(b"SHA")
            && rest.get(length) == Some(&b'}')
            && is_variable(&rest[..length])
    })
}

fn is_variable(name: &[u8]) -> bool {
    let plain = name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.:->[]'{}".contains(byte));
    let one_case = !name.iter().any(u8::is_ascii_lowercase) || !name.iter().any(u8::is_ascii_uppercase);
    plain && (one_case || !is_random(name))
}

/// A regular expression, by constructs that a generator of passwords hardly ever hits on.
pub fn is_pattern(value: &[u8]) -> bool {
    const GROUPS: [&str; 5] = ["(?=", "(?:", "(?i", "(?P<", "(?<"];
    const IN_CLASSES: [&str; 9] = ["a-z", "a-f", "0-9", "1-9", "-\\x", "-\\u", "\\d", "\\w", "\\s"];
    let value = judged(value);
    let has_class = |after_bracket: &[u8]| {
        let class = &after_bracket[..leading(after_bracket, |byte| byte != b']')];
        IN_CLASSES.iter().any(|range| contains(class, range))
    };
    let repeats = |three: &[u8]| {
        matches!(
            three,
            [b'\\', b'd' | b'w' | b's' | b'S', b'+' | b'*' | b'{' | b')']
                | [b']' | b')', b'{', b'0'..=b'9']
                | [b'.' | b']', b'*' | b'+', b')' | b'?']
        )
    };
    matches!(value, [b'^', .., b'$'])
        || GROUPS.iter().any(|group| value.contains_str(group))
        || value.split(|&byte| byte == b'[').skip(1).any(has_class)
        || value.windows(3).any(repeats)
}
