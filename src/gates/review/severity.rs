//! How grave an issue is, from the free way in which reviewers write that.

use crate::document::word;

/// Each usual word, with others that mean as much.
const SCALE: [(&str, &[&str]); 3] = [
    ("critical", &["blocker", "blocking", "fatal", "severe", "p0", "严重", "致命", "阻塞"]),
    ("major", &["high", "important", "p1", "主要", "重要", "高"]),
    (
        "minor",
        &[
            "medium",
            "moderate",
            "low",
            "trivial",
            "nit",
            "nitpick",
            "info",
            "note",
            "suggestion",
            "warning",
            "none",
            "noncritical",
            "nonblocking",
            "p2",
            "p3",
            "轻微",
            "次要",
            "一般",
            "建议",
            "中",
            "低",
        ],
    ),
];

#[derive(Debug, PartialEq)]
pub enum Weight {
    Blocks,
    Passes,
    Unknown,
}

/// The first word of `written` that names a severity decides: `🔴 Critical (security)`, `minor, not critical`.
pub fn gravity(written: &str, blocking: &[String]) -> Weight {
    let blocks = |name: &str| blocking.iter().any(|known| word(known) == name);
    let words = written.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).map(word);
    let judge = |name: String| {
        let usual = SCALE.iter().find(|(usual, others)| *usual == name || others.contains(&name.as_str()));
        let is_blocking = blocks(&name) || usual.is_some_and(|(usual, _)| blocks(usual));
        (is_blocking || usual.is_some()).then_some(if is_blocking { Weight::Blocks } else { Weight::Passes })
    };
    std::iter::once(word(written)).chain(words).find_map(judge).unwrap_or(Weight::Unknown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_severity_is_read_through_its_decoration() {
        let of = |written| gravity(written, &["critical".to_owned(), "Must fix".to_owned()]);
        for written in
            ["Critical.", "**critical**", "🔴 Critical (security)", "security: CRITICAL", "严重", "must-fix"]
        {
            assert_eq!(of(written), Weight::Blocks, "{written}");
        }
        for written in ["minor, not critical", "non-critical", "_Major_", "nit"] {
            assert_eq!(of(written), Weight::Passes, "{written}");
        }
        for written in ["spicy", "", "7"] {
            assert_eq!(of(written), Weight::Unknown, "{written}");
        }
    }
}
