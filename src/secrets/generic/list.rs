//! The items of a list or map that a name such as `tokens` heads.

use std::ops::Range;

use super::assignment::LONGEST_VALUE;
use super::name;
use crate::secrets::bytes::{after, before, is_blank, is_name, is_quote, leading, line_end};
use crate::secrets::decode::has_run;

/// An item, and the name that a map gives it.
pub struct Item {
    pub label: Option<Range<usize>>,
    pub span: Range<usize>,
}

/// The items after `name`, up to the first line that holds no long word. That is as far as a scan of changed
/// lines looks back for a name.
pub fn items(text: &[u8], name: &Range<usize>) -> impl Iterator<Item = Item> {
    let is_link = |byte: u8| is_blank(byte) || is_quote(byte) || b"]:=>".contains(&byte);
    let link = &text[name.end..][..leading(after(text, name.end, 24), is_link)];
    let operator = link.iter().rposition(|byte| b":=>".contains(byte));
    let mut next = operator.map(|at| past_opening(text, name.end + at + 1));
    let (indent, mut is_first) = (leading(before(text, name.start, 200), is_blank), true);
    std::iter::from_fn(move || {
        let start = start_of_item(text, next?, indent)?;
        // Words with only blanks between them are prose.
        let is_separate =
            std::mem::take(&mut is_first) || text[next?..start].iter().any(|byte| b",\n".contains(byte));
        let item = item(text, start).filter(|_| is_separate)?;
        next = Some(item.span.end + leading(after(text, item.span.end, 1), is_quote));
        // A list inside it has its own turn, and a long line is read only near the name.
        let is_nested = item
            .label
            .clone()
            .is_some_and(|label| name::is_plural(&text[label.clone()]) && name::kind(&text[label]).is_some());
        let is_far = item.span.start - name.end > LONGEST_VALUE
            && before(text, item.span.start, LONGEST_VALUE).len() == LONGEST_VALUE;
        (!is_nested && !is_far).then_some(item)
    })
}

/// Past `[`, `[]string{`, `Arrays.asList(` and their like.
fn past_opening(text: &[u8], at: usize) -> usize {
    let code = after(text, at, 48);
    let code = &code[..leading(code, |byte| is_name(byte) || b" []{(<>!:%".contains(&byte))];
    at + code.iter().rposition(|byte| b"[{(".contains(byte)).map_or(0, |opening| opening + 1)
}

/// Past a comma, a comment, the line's end and YAML's dash.
fn start_of_item(text: &[u8], mut at: usize, indent: usize) -> Option<usize> {
    at += leading(after(text, at, 80), |byte| is_blank(byte) || byte == b',');
    if !matches!(text.get(at..)?, [b'\r' | b'\n' | b'#', ..] | [b'/', b'/', ..]) {
        return Some(at);
    }
    let start = at + memchr::memchr(b'\n', after(text, at, 200))? + 1;
    let line = after(text, start, 200);
    let blanks = leading(line, is_blank);
    let dash = if line[blanks..].starts_with(b"- ") { 2 } else { 0 };
    (blanks + dash > indent && has_run(&line[..line_end(line, 0)])).then_some(start + blanks + dash)
}

fn item(text: &[u8], at: usize) -> Option<Item> {
    let (first, end) = word(text, at)?;
    let is_operator = |byte: u8| is_blank(byte) || b":=>".contains(&byte);
    let operator = &text[end..][..leading(after(text, end, 24), is_operator)];
    Some(match operator.trim_ascii() {
        b"" => Item { label: None, span: first },
        _ => Item { label: Some(first), span: word(text, end + operator.len())?.0 },
    })
}

/// A string or a plain word, and where it ends with its quotes.
fn word(text: &[u8], at: usize) -> Option<(Range<usize>, usize)> {
    let rest = after(text, at, LONGEST_VALUE);
    match *rest {
        [quote, ref inner @ ..] if is_quote(quote) => {
            let end = at + 1 + memchr::memchr2(quote, b'\n', inner)?;
            (text[end] == quote).then_some((at + 1..end, end + 1))
        }
        _ => {
            let length = leading(rest, |byte| is_name(byte) || b"+/".contains(&byte));
            let padding = leading(&rest[length..], |byte| byte == b'=');
            let is_padded = !rest.get(length + padding).is_some_and(|&byte| is_name(byte) || is_quote(byte));
            let end = at + length + if is_padded { padding } else { 0 };
            (length > 0).then_some((at..end, end))
        }
    }
}
