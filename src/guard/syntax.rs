//! Parsing shell. Where the grammar reads a script differently from bash, the script is respelled and read again.

use std::ops::{ControlFlow, Range};
use std::time::Instant;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::Denial;
use super::session::{Checked, Session};

const LONGEST_SCRIPT: usize = 1 << 20;
/// With a number after it, the file name that stands for a here-document.
pub const DOCUMENT: char = '\u{e005}';

#[derive(Clone)]
pub struct HereDocument {
    pub body: String,
    /// Its delimiter was not quoted.
    pub expands: bool,
}

type Respelling = (Range<usize>, String);

pub fn text<'a>(node: Node, source: &'a str) -> &'a str {
    source.get(node.byte_range()).unwrap_or_default()
}

pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

impl Session {
    /// The tree, and the text that it describes.
    pub fn parse(&mut self, source: &str) -> Checked<(Tree, String)> {
        if source.len() > LONGEST_SCRIPT {
            return Err(Denial::TooLarge);
        }
        let mut source = source.to_owned();
        loop {
            self.spend(source.len())?;
            let tree = parse_by(self.deadline, &source)?;
            let mut respellings = self.respellings(tree.root_node(), &source);
            if respellings.is_empty() {
                return Ok((tree, source));
            }
            respellings.sort_by_key(|(range, _)| range.start);
            let (mut mended, mut at) = (String::new(), 0);
            for (range, replacement) in respellings {
                mended.extend([source.get(at..range.start).ok_or(Denial::Unreadable)?, &replacement]);
                at = range.end;
            }
            source = mended + source.get(at..).ok_or(Denial::Unreadable)?;
        }
    }

    fn respellings(&mut self, root: Node, source: &str) -> Vec<Respelling> {
        let (mut pending, mut found) = (vec![root], Vec::new());
        while let Some(node) = pending.pop() {
            let parts: Vec<Node> =
                node.children(&mut node.walk()).filter(|part| part.kind() != "comment").collect();
            // Nothing after a here-document's start can be trusted until the document is out of the way.
            if node.kind() == "heredoc_start" {
                if let Some(lifted) = self.lift_document(node.start_byte(), source) {
                    return lifted.into();
                }
            } else if matches!(
                node.kind(),
                "command" | "file_redirect" | "redirected_statement" | "declaration_command"
            ) {
                found.extend(parts.windows(2).filter_map(|pair| between(pair[0], pair[1], source)));
            }
            if node.kind() == "$" && is_plain_dollar(node.end_byte(), source) {
                found.push((node.end_byte() - 1..node.end_byte(), r"\$".into()));
            }
            // Outside a test, these are plain words.
            if matches!(node.kind(), "command" | "ERROR") {
                let operators =
                    parts.iter().filter(|part| matches!(part.kind(), "==" | "=~") && !part.is_missing());
                found.extend(operators.map(|part| (part.byte_range(), format!("'{}'", part.kind()))));
            }
            pending.extend(parts.into_iter().rev());
        }
        found
    }

    /// Takes out the here-document whose delimiter is at `start`, leaving a plain `<` from a made-up name.
    fn lift_document(&mut self, start: usize, source: &str) -> Option<[Respelling; 2]> {
        let operator = source.get(..start)?.rfind("<<")?;
        let strips_tabs = source[operator..].starts_with("<<-");
        let rest = &source[start..];
        let word = &rest[..unquoted_position(rest, |c| c.is_whitespace() || ";|&<>()".contains(c))];
        let delimiter = word.replace(['\'', '"', '\\'], "");
        let from = source.len().min(start + unquoted_position(rest, |c| c == '\n') + 1);
        let (mut end, mut after) = (from, from);
        for line in source[from..].split_inclusive('\n') {
            let bare = if strips_tabs { line.trim_start_matches('\t') } else { line };
            match bare.strip_prefix(&delimiter) {
                Some(tail) if ["", "\n", "\r\n"].contains(&tail) => after += line.len(),
                // Bash also ends it at `EOF)`, inside a substitution.
                Some(tail) if tail.starts_with(')') && source[..operator].contains("$(") => {
                    after += line.len() - tail.len()
                }
                _ => {
                    (end, after) = (end + line.len(), end + line.len());
                    continue;
                }
            }
            break;
        }
        self.documents.push(HereDocument { body: source[from..end].to_owned(), expands: delimiter == word });
        let name = format!("<{DOCUMENT}{}", self.documents.len() - 1);
        Some([(operator..start + word.len(), name), (from..after, String::new())])
    }
}

fn parse_by(deadline: Instant, source: &str) -> Checked<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).map_err(|_| Denial::Unreadable)?;
    let mut in_time = |_: &ParseState| {
        if Instant::now() > deadline { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut read = |at: usize, _| source.as_bytes().get(at..).unwrap_or_default();
    let options = ParseOptions::new().progress_callback(&mut in_time);
    parser.parse_with_options(&mut read, None, Some(options)).ok_or(Denial::TooLarge)
}

/// The grammar can run a command on past the end of its line, and it drops an escaped space that starts a word.
fn between(left: Node, right: Node, source: &str) -> Option<Respelling> {
    let (at, gap) = (left.end_byte(), source.get(left.end_byte()..right.start_byte())?);
    if left.is_missing() || right.is_missing() || source.get(..at)?.ends_with(';') {
        None
    } else if gap.replace("\\\r\n", "").replace("\\\n", "").contains('\n')
        || text(right, source).starts_with('\n')
    {
        Some((at..at, ";".into()))
    } else {
        gap.find("\\ ").map(|offset| (at + offset..at + offset + 2, "' '".into()))
    }
}

/// As at the end of a pattern: `grep a$;`.
fn is_plain_dollar(end: usize, source: &str) -> bool {
    let Some((before, after)) = source.split_at_checked(end) else { return false };
    before.strip_suffix('$').is_some_and(|rest| !rest.ends_with(['$', '\\']))
        && after.starts_with([';', '|', '&', ')', '<', '>', ' ', '\n'])
}

/// Where the first such character stands outside quotes, or the end.
fn unquoted_position(text: &str, wanted: impl Fn(char) -> bool) -> usize {
    let (mut quote, mut chars, mut previous) = (None, text.char_indices(), ' ');
    while let Some((at, c)) = chars.next() {
        match (quote, c) {
            (None | Some('"'), '\\') => drop(chars.next()),
            (None, '\'' | '"') => quote = Some(c),
            (None, _) if wanted(c) => return at,
            (None, '#') if previous == ' ' => {
                return text[at..].find('\n').map_or(text.len(), |end| at + end);
            }
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
        previous = c;
    }
    text.len()
}
