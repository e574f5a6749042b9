//! Shell words, expanded as far as that can be done without running anything.

use tree_sitter::Node;

use super::Denial;
use super::session::{Checked, Session};
use super::syntax::{children, text};

/// Stands for text that only running the command would give.
pub const UNKNOWN: char = '\u{e000}';
pub const UNKNOWN_TEXT: &str = "\u{e000}";
/// These stand for unquoted blanks, braces and commas, which the shell acts on.
const BREAK: char = '\u{e001}';
const OPEN: char = '\u{e002}';
const COMMA: char = '\u{e003}';
const CLOSE: char = '\u{e004}';
const MOST_FIELDS: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Bare,
    Double,
}

impl Session {
    /// The arguments that these words become.
    pub fn fields(&mut self, nodes: &[Node], source: &str) -> Checked<Vec<String>> {
        let mut words: Vec<String> = Vec::new();
        let mut end = None;
        for &node in nodes {
            let word = self.expand(node, source, Quoting::Bare)?;
            // The grammar ends a word at a line continuation; the shell does not.
            let gap = end.replace(node.end_byte()).and_then(|end| source.get(end..node.start_byte()));
            match words.last_mut().filter(|_| gap.is_some_and(|gap| gap.split("\\\n").all(str::is_empty))) {
                Some(last) => last.push_str(&word),
                None => words.push(word),
            }
        }
        let mut fields = Vec::new();
        for word in words {
            for choice in self.braces(word)? {
                let split = choice.contains(BREAK);
                fields.extend(choice.split(BREAK).filter(|field| !split || !field.is_empty()).map(plain));
            }
        }
        Ok(fields)
    }

    /// A word that is not split, as on the right of `=`.
    pub fn value(&mut self, node: Node, source: &str) -> Checked<String> {
        Ok(plain(&self.expand(node, source, Quoting::Double)?))
    }

    fn expand(&mut self, node: Node, source: &str, quoting: Quoting) -> Checked<String> {
        let raw = text(node, source);
        let inside = |start: usize| raw.get(start..raw.len().saturating_sub(1)).unwrap_or_default();
        let split = |value: String| match quoting {
            Quoting::Double => value,
            Quoting::Bare => value.replace([' ', '\t', '\n'], &BREAK.to_string()),
        };
        let expanded = self.nested(|this| match node.kind() {
            "raw_string" => Ok(inside(1).to_owned()),
            "ansi_c_string" => Ok(unescape(inside(2))),
            "string" => this.pieces(
                node,
                source,
                node.start_byte() + 1..node.end_byte().saturating_sub(1),
                Quoting::Double,
            ),
            "simple_expansion" | "expansion" => this.parameter(node, source).map(split),
            "command_substitution" | "process_substitution" => {
                let output = this.in_subshell(|this| this.substitution(node, source))?;
                if node.kind() == "command_substitution" {
                    return Ok(split(output.trim_end_matches('\n').to_owned()));
                }
                let name = format!("/dev/fd/{}", this.made.len() + 100);
                this.made.insert(this.place(&name), output);
                Ok(name)
            }
            "array" => Ok(this.fields(&children(node), source)?.join(&BREAK.to_string())),
            "translated_string" => children(node)
                .first()
                .map_or(Ok(String::new()), |&inner| this.expand(inner, source, Quoting::Double)),
            "concatenation" | "command_name" => this.pieces(node, source, node.byte_range(), Quoting::Bare),
            _ if node.named_child_count() == 0 => Ok(this.literal(node, source)),
            _ => this.pieces(node, source, node.byte_range(), Quoting::Bare).map(|_| UNKNOWN_TEXT.into()),
        })?;
        self.spend(expanded.len())?;
        Ok(expanded)
    }

    fn pieces(
        &mut self,
        node: Node,
        source: &str,
        range: std::ops::Range<usize>,
        quoting: Quoting,
    ) -> Checked<String> {
        let between = |from: usize, to: usize| unquote(source.get(from..to).unwrap_or_default(), quoting);
        let (mut joined, mut at) = (String::new(), range.start);
        for child in children(node).into_iter().filter(|child| child.kind() != "string_content") {
            // In a string, the grammar counts blanks before an expansion as part of it.
            let raw = text(child, source);
            let blanks = if quoting == Quoting::Double { raw.len() - raw.trim_start().len() } else { 0 };
            joined += &between(at, child.start_byte() + blanks);
            joined += &self.expand(child, source, quoting)?;
            at = child.end_byte();
        }
        Ok(joined + &between(at, range.end))
    }

    fn literal(&self, node: Node, source: &str) -> String {
        let raw = text(node, source).trim_start_matches('\n');
        let starts_word = source.get(..node.start_byte()).is_some_and(|before| {
            before.chars().next_back().is_none_or(|c| c.is_whitespace() || "=<>(;|&".contains(c))
        });
        match raw.strip_prefix('~').filter(|rest| starts_word && (rest.is_empty() || rest.starts_with('/'))) {
            Some(rest) => self.variable("HOME").unwrap_or_default() + &unquote(rest, Quoting::Bare),
            None => unquote(raw, Quoting::Bare),
        }
    }

    fn parameter(&mut self, node: Node, source: &str) -> Checked<String> {
        let raw = text(node, source).trim_start().trim_start_matches(['$', '{']).trim_end_matches('}');
        let end = raw.find(|c: char| !c.is_alphanumeric() && !"_@*".contains(c)).unwrap_or(raw.len());
        let (name, operator) = raw.split_at(end);
        let mut operand = String::new();
        for child in children(node).into_iter().skip(1) {
            operand += &self.expand(child, source, Quoting::Double)?;
        }
        let value = self.variable(name);
        let known = match operator.trim_start_matches(':').chars().next() {
            None | Some('?') => value,
            Some('[') if operator == "[@]" || operator == "[*]" => value,
            Some('-' | '=') => value.filter(|value| !value.is_empty()).or(Some(operand)),
            Some('+') => Some(operand),
            Some(_) => None,
        };
        Ok(known.unwrap_or_else(|| UNKNOWN_TEXT.into()))
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        let arguments = self.scope.arguments.as_ref();
        let shown = |path: &std::path::Path| Some(path.to_string_lossy().into_owned());
        match (self.scope.variables.get(name), name.parse::<usize>()) {
            (_, Ok(place)) => arguments?.get(place.checked_sub(1)?).cloned(),
            (Some(value), _) => Some(value.clone()),
            _ => match name {
                "@" | "*" => Some(arguments?.join(&BREAK.to_string())),
                "IFS" => Some(" ".into()),
                "PWD" => shown(self.cwd()),
                "HOME" => shown(&std::env::home_dir()?),
                "CLAUDE_PROJECT_DIR" | "CURSOR_PROJECT_DIR" => shown(&self.protected.checkout.root),
                _ => None,
            },
        }
    }

    /// `x{a,b}` is `xa` and `xb`.
    fn braces(&mut self, word: String) -> Checked<Vec<String>> {
        let (mut pending, mut done) = (vec![word], Vec::new());
        while let Some(word) = pending.pop() {
            let pair = word.find(CLOSE).and_then(|close| Some((word[..close].rfind(OPEN)?, close)));
            let Some((open, close)) = pair else {
                done.push(word);
                continue;
            };
            let (head, tail) = (&word[..open], &word[close + CLOSE.len_utf8()..]);
            let inside = &word[open + OPEN.len_utf8()..close];
            let kept = format!("{{{inside}}}");
            for choice in if inside.contains(COMMA) { inside } else { &kept }.rsplit(COMMA) {
                self.spend(word.len())?;
                pending.push(format!("{head}{choice}{tail}"));
            }
            if pending.len() + done.len() > MOST_FIELDS {
                return Err(Denial::TooLarge);
            }
        }
        Ok(done)
    }
}

/// An array's elements keep their breaks, so that `"${list[@]}"` splits again.
fn plain(word: &str) -> String {
    word.replace(OPEN, "{").replace(COMMA, ",").replace(CLOSE, "}")
}

/// Takes out backslashes, of which fewer count inside double quotes.
fn unquote(raw: &str, quoting: Quoting) -> String {
    let (mut word, mut chars) = (String::new(), raw.chars());
    while let Some(c) = chars.next() {
        match (c, quoting) {
            ('\\', _) => match chars.next() {
                Some('\n') | None => {}
                Some(next) if quoting == Quoting::Double && !"$`\"\\".contains(next) => {
                    word.extend([c, next])
                }
                Some(next) => word.push(next),
            },
            ('{', Quoting::Bare) => word.push(OPEN),
            (',', Quoting::Bare) => word.push(COMMA),
            ('}', Quoting::Bare) => word.push(CLOSE),
            _ => word.push(c),
        }
    }
    word
}

/// The escapes of `$'…'` and printf.
pub fn unescape(raw: &str) -> String {
    let (mut word, mut rest) = (String::new(), raw);
    while let Some((before, after)) = rest.split_once('\\') {
        word += before;
        let Some(letter) = after.chars().next() else { return word };
        let (skip, radix, most) = match letter {
            'x' => (1, 16, 2),
            'u' => (1, 16, 4),
            'U' => (1, 16, 8),
            _ => (0, 8, 3),
        };
        let end = skip + after[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let coded = u32::from_str_radix(&after[skip..end], radix).ok().and_then(char::from_u32);
        word.push(coded.unwrap_or(match letter {
            'n' => '\n',
            't' => '\t',
            other => other,
        }));
        rest = &after[if coded.is_some() { end } else { letter.len_utf8() }..];
    }
    word + rest
}
