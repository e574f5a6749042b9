//! A panel's files: its drafts' names, their fingerprints, and what a board says of them.

use crate::text;

pub const FOLDER: &str = "tasks";
pub const PREFIX: &str = "expert-panel-";
pub const BOARD: &str = "board.md";
const DRAFT_PREFIX: &str = "expert-panel-frozen-v";
const FINGERPRINT_LENGTH: usize = 16;

pub fn draft_name(version: u64) -> String {
    format!("{DRAFT_PREFIX}{version}.md")
}

/// The version of the frozen draft at `path`, if it is one.
pub fn draft_version(path: &str) -> Option<u64> {
    let name = path.rsplit('/').next()?.to_ascii_lowercase();
    let digits = name.strip_prefix(DRAFT_PREFIX)?.strip_suffix(".md")?;
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

/// The folder of the panel that `path` is in.
pub fn panel_of(path: &str) -> Option<&str> {
    let mut ends = path.match_indices('/').map(|(end, _)| end);
    ends.find(|end| path[..*end].rsplit('/').next().is_some_and(|name| name.starts_with(PREFIX)))
        .map(|end| &path[..end])
}

pub fn fingerprint(bytes: &[u8]) -> String {
    text::sha256(bytes)[..FINGERPRINT_LENGTH].to_owned()
}

/// The digests that a board may give for a draft: it may have been hashed with either line end.
pub fn digests(bytes: &[u8]) -> String {
    use bstr::ByteSlice;
    let lf = bytes.replace("\r\n", "\n");
    [bytes, &lf, &lf.replace("\n", "\r\n")].map(text::sha256).join(" ")
}

/// Each word of hex digits that is long enough to be a fingerprint, in lower case.
pub(super) fn fingerprints(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    words
        .filter(|word| word.len() >= FINGERPRINT_LENGTH && word.bytes().all(|b| b.is_ascii_hexdigit()))
        .map(str::to_ascii_lowercase)
}

pub fn quotes(text: &str, digests: &str) -> bool {
    fingerprints(text).any(|quoted| digests.split(' ').any(|digest| digest.starts_with(&quoted)))
}

/// The versions of `panel`'s drafts that `text` names, each with its line. Another panel's path does not count.
pub fn named_versions<'t>(text: &'t str, panel: &'t str) -> impl Iterator<Item = (usize, u64)> + 't {
    let own_name = panel.rsplit('/').next();
    (1..).zip(text.lines()).flat_map(move |(number, line)| {
        let words = line
            .split(|c: char| !(c.is_ascii_alphanumeric() || "-_./".contains(c)))
            .map(|word| word.trim_matches(['.', '_']));
        let own =
            words.filter(move |word| panel_of(word).is_none_or(|named| named.rsplit('/').next() == own_name));
        own.filter_map(draft_version).map(move |version| (number, version))
    })
}

/// Whether a re-check's last word on the matter is a pass. `不通过` and `未通过` hold `通过`, and are not.
pub fn concludes_with_pass(text: &str) -> bool {
    const NEGATIONS: [&str; 12] =
        ["不", "未", "没", "无法", "难以", "暂缓", "待", "否", "才", "后", "再", "拒绝"];
    let says = |line: &str| {
        let lower = line.to_lowercase();
        let words: Vec<&str> = lower.split(|c: char| !c.is_ascii_alphabetic()).collect();
        let has = |any: &[&str]| words.iter().any(|word| any.contains(word));
        let clauses =
            || lower.split(['，', ',', '。', '；', ';', '：', ':']).filter(|clause| clause.contains("通过"));
        let is_negated = clauses().any(|clause| {
            NEGATIONS.iter().any(|no| clause[..clause.rfind("通过").unwrap_or(0)].contains(no))
        });
        let (passes, fails) = (
            clauses().next().is_some() || has(&["pass", "passed"]),
            has(&["fail", "failed", "rejected"]) || lower.contains("驳回"),
        );
        (passes || fails).then_some(!fails && !is_negated && !has(&["not", "cannot"]))
    };
    let lines: Vec<&str> = text.lines().collect();
    let is_heading =
        |line: &&str| ["结论", "conclusion", "verdict"].iter().any(|word| line.to_lowercase().contains(word));
    match lines.iter().rposition(is_heading) {
        Some(at) => lines[at..].iter().find_map(|line| says(line)),
        None => lines.iter().rev().find(|line| !line.trim().is_empty()).and_then(|line| says(line)),
    }
    .unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unqualified_pass_concludes_a_recheck() {
        for text in ["结论：通过", "第一轮不通过\n\n## 结论\n\n**通过**，无遗留", "Conclusion: PASS"]
        {
            assert!(concludes_with_pass(text), "{text}");
        }
        for text in [
            "结论：不通过",
            "结论: 未通过",
            "单测通过\n结论：不予通过",
            "结论：修改后通过",
            "结论：通过 / 不通过",
            "Verdict: does not pass",
            "通过\n待定",
            "",
        ] {
            assert!(!concludes_with_pass(text), "{text}");
        }
    }

    #[test]
    fn a_board_gives_a_fingerprint_in_any_case_length_and_line_end() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let draft: String = (0..rng.usize(1..6)).map(|_| format!("{}\n", rng.u64(..))).collect();
            let hashed = if rng.bool() { draft.replace('\n', "\r\n") } else { draft.clone() };
            let quoted = text::sha256(&hashed)[..rng.usize(16..=64)].to_owned();
            let quoted = if rng.bool() { quoted.to_uppercase() } else { quoted };
            let board = |quoted: &str| format!("指纹：`{quoted}`|");
            assert!(quotes(&board(&quoted), &digests(draft.as_bytes())));
            assert!(!quotes(&board(&quoted[..15]), &digests(draft.as_bytes())));
            assert!(!quotes(&board(&quoted), &digests(format!("{draft} ").as_bytes())));
        }
    }
}
