//! Finds the literal that follows a name, in the syntax of any common language or config format.

mod structured;

use std::ops::Range;

use crate::secrets::bytes::{
    after, before, contains, is_base64, is_blank, is_name, is_one_of, is_quote, leading, starts_with,
    trailing,
};
use crate::secrets::looks::{is_clearly_random, is_random};
use crate::secrets::place::FilePlace;

pub const LONGEST_VALUE: usize = 2048;
const LONGEST_CHOSEN: usize = 100;

/// Calls that only convert their argument, which may then be a password that a person chose.
const CONVERSIONS: &[&str] =
    &["[]byte(", "Some(", "String::from(", "String(", "SecretStr(", "Secret::new(", "str("];
/// Commands whose next two words are a name and its value.
const SETTERS: &[&str] =
    &["env", "arg", "define", "set", "setx", "setenv", "-x", "-gx", "fastcgi_param", "proxy_set_header"];

pub struct Literal {
    pub span: Range<usize>,
    /// The syntax leaves no doubt that this is the name's literal value.
    pub is_certain: bool,
}

#[derive(Clone, Copy)]
struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
}

pub fn literal(text: &[u8], name: &Range<usize>, place: &FilePlace) -> Option<Literal> {
    let mut cursor = Cursor { text, at: name.end };
    let is_quoted = cursor.peek().is_some_and(is_quote);
    cursor.at += usize::from(is_quoted);
    let _ = cursor.eat("]") || cursor.eat("[]");
    let gap = cursor.blanks();
    let is_spaced = gap > 0;
    match *cursor.rest() {
        [b'=', b'=', ..]
        | [b'!', b'=', ..]
        | [b'|', b'|', ..]
        | [b'?', b'?' | b'=' | b':', ..]
        | [b':', b'=', ..]
        | [b'=', b'>', ..]
        | [b'<', b'-', ..] => {
            let is_make =
                cursor.rest()[1] == b'=' && matches!(cursor.rest()[0], b':' | b'?') && !place.is_source;
            cursor.skip(3, |byte| b"=!|?:><-".contains(&byte));
            cursor.blanks();
            cursor.expression().or_else(|| cursor.bare(name, place).filter(|_| is_make))
        }
        [b':', b':', ..] | [b':', b'/', b'/', ..] => None,
        [b':', ..] if text[..name.start].ends_with(b"${") => cursor.default_in_braces(),
        [b'=' | b':', ..] | [0xEF, 0xBC, 0x9A, ..] => cursor.assigned(name, place),
        [b',', ..] if is_quoted => cursor.argument(name),
        [b',', b' ', b'"' | b'\'', ..] if text[..name.start].ends_with(b" :") => {
            Cursor { at: cursor.at + 2, ..cursor }.quoted()
        }
        [b')', ..] if is_quoted || text[..name.start].ends_with(b"(:") => cursor.fallback(),
        [b'(', ..] if !is_quoted => cursor.sole_argument(name),
        [b'>', ..] if !is_spaced => cursor.element_text(),
        [b'|', b' ', ..] if before(text, name.start, 200).starts_with(b"|") => cursor.next_cell(),
        [b'<', b'/', ..] => cursor.property_list_string(),
        [b'{', ..] if is_quoted => cursor.variable_default(name, place),
        [b'{', ..] if place.is_source => cursor.initializer(),
        [b'\r' | b'\n' | b',', ..] => cursor.paired_value(name, place),
        _ if is_spaced && is_quoted => cursor.value_attribute().or_else(|| cursor.quoted()),
        _ if is_spaced => cursor.after_space(name, place),
        _ => None,
    }
    .or_else(|| Cursor { text, at: name.end + 1 }.paired_value(name, place).filter(|_| is_quoted))
}

impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a [u8] {
        after(self.text, self.at, LONGEST_VALUE)
    }

    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    fn eat(&mut self, word: &str) -> bool {
        let is_next = starts_with(self.rest(), word);
        self.at += if is_next { word.len() } else { 0 };
        is_next
    }

    fn skip(&mut self, most: usize, test: impl Fn(u8) -> bool) -> usize {
        let length = leading(after(self.text, self.at, most), test);
        self.at += length;
        length
    }

    fn blanks(&mut self) -> usize {
        self.skip(120, is_blank)
    }

    /// Moves to the first word of the next line, if this one has no more.
    fn next_line(&mut self) -> bool {
        self.blanks();
        let moved = self.eat("\r\n") || self.eat("\n");
        self.blanks();
        moved
    }

    fn take(mut self, test: impl Fn(u8) -> bool) -> Literal {
        let start = self.at;
        self.skip(LONGEST_VALUE, test);
        Literal { span: start..self.at, is_certain: true }
    }

    /// After `=` or `:`.
    fn assigned(mut self, name: &Range<usize>, place: &FilePlace) -> Option<Literal> {
        let is_colon = self.eat(":") || self.eat("：");
        self.at += usize::from(!is_colon);
        self.blanks();
        let mut below = self;
        let is_block = below.skip(2, |byte| b"|>-\\(".contains(&byte)) > 0;
        if below.next_line() {
            let bare = || below.bare(name, place).filter(|_| is_block);
            let quoted = below.quoted().filter(|it| !self.text[it.span.end + 1..].starts_with(b":"));
            return quoted.or_else(bare).or_else(|| below.first_item(name, place));
        }
        if !is_colon && place.is_source {
            self.skip_earlier_values(name);
        }
        let typed = || self.after_type().filter(|_| is_colon && place.is_source);
        self.expression().or_else(typed).or_else(|| self.long_string()).or_else(|| self.bare(name, place))
    }

    /// A string that runs past [`LONGEST_VALUE`], as only a token does.
    fn long_string(mut self) -> Option<Literal> {
        let quote = self.peek().filter(|&byte| is_quote(byte))?;
        self.at += 1;
        let run = leading(&self.text[self.at..], |byte| is_base64(byte) || byte == b'.');
        let end = self.at + run + leading(after(self.text, self.at + run, 2), |byte| byte == b'=');
        (end - self.at >= LONGEST_VALUE && self.text.get(end) == Some(&quote))
            .then_some(Literal { span: self.at..end, is_certain: true })
    }

    /// YAML's plain value on a line of its own, or the first item of a list.
    fn first_item(mut self, name: &Range<usize>, place: &FilePlace) -> Option<Literal> {
        place.is_yaml.then_some(())?;
        self.eat("- ");
        let literal = self.quoted().or_else(|| self.bare(name, place))?;
        let is_pair = self.text[literal.span.clone()].iter().any(|byte| b":#".contains(byte));
        (!is_pair).then_some(Literal { is_certain: false, ..literal })
    }

    /// In `user, password = "...", "..."`, the second name takes the second value.
    fn skip_earlier_values(&mut self, name: &Range<usize>) {
        if before(self.text, name.start, 2) == b", "
            && let Some(first) = self.quoted()
            && let second = (Cursor { at: first.span.end + ", ".len() + 1, ..*self })
            && self.text[first.span.end + 1..].starts_with(b", ")
            && second.quoted().is_some()
            && !before(self.text, name.start, 200).iter().any(|byte| b"(={".contains(byte))
        {
            *self = second;
        }
    }

    /// A cell of a Markdown table, after the cell that names it.
    fn next_cell(mut self) -> Option<Literal> {
        self.eat("|");
        self.blanks();
        self.eat("`");
        Some(Literal {
            is_certain: false,
            ..self.take(|byte| byte.is_ascii_graphic() && !b"`|".contains(&byte))
        })
    }

    /// `: &'static str = "..."`, or Go's `string = "..."`.
    fn after_type(mut self) -> Option<Literal> {
        self.skip(40, |byte| is_name(byte) || b"&'[]<>?| ".contains(&byte));
        self.eat("= ").then(|| self.expression())?
    }

    /// A string, perhaps as the first argument of nested calls or the first item of a list.
    fn expression(mut self) -> Option<Literal> {
        let mut is_certain = true;
        for _ in 0..4 {
            if let Some(literal) = self.quoted() {
                return Some(Literal { is_certain, ..literal });
            }
            self.eat("new ");
            if !CONVERSIONS.iter().any(|conversion| self.eat(conversion)) {
                let start = self.at;
                self.skip(60, |byte| is_name(byte) || byte == b':');
                let callee = &self.text[start..self.at];
                let opens = self.eat("(") || callee.is_empty() && self.eat("[");
                (opens && !["crypt", "public", "hash"].iter().any(|word| contains(callee, word)))
                    .then_some(())?;
                is_certain = false;
            }
        }
        None
    }

    fn quoted(mut self) -> Option<Literal> {
        self.skip(1, |byte| b"bfruLN@$".contains(&byte));
        let quote = self.peek().filter(|&byte| is_quote(byte))?;
        self.at += if self.rest().starts_with(&[quote; 3]) { 3 } else { 1 };
        let length = memchr::memchr2(quote, b'\n', self.rest())?;
        let end = self.at + length;
        // `"password=" + value + "&"` closes one string and opens another.
        let is_between_strings =
            matches!(self.rest()[..length].trim_ascii(), [b'+' | b'.' | b',', .., b'+' | b'.' | b','])
                || self.text.get(end + 1).is_some_and(u8::is_ascii_alphanumeric);
        (self.text[end] == quote && !is_between_strings)
            .then_some(Literal { span: self.at..end, is_certain: true })
    }

    /// A value without quotes, which ends where the string, query or list around it says.
    fn bare(self, name: &Range<usize>, place: &FilePlace) -> Option<Literal> {
        let lead = before(self.text, name.start, 200);
        let is_tight = self.at == name.end + 1 && self.text[name.end] == b'=';
        let in_query = matches!(lead.last(), Some(b'?' | b'&'));
        let in_list = lead.trim_ascii_end().ends_with(b";");
        let is_name_quoted = self.text.get(name.end).is_some_and(|&byte| is_quote(byte));
        let is_open = |quote: &u8| lead.iter().filter(|byte| *byte == quote).count() % 2 == 1;
        let in_string = !is_name_quoted && b"\"'`".iter().any(is_open);
        let is_inline = in_query || in_list || in_string || place.is_source;
        let ends = |byte: u8| {
            is_inline && (is_quote(byte) || b";\\<".contains(&byte))
                || in_query && b"&#)>".contains(&byte)
                || (place.is_source || in_string) && !in_list && b",&)".contains(&byte)
        };
        let belongs = |byte: u8| byte.is_ascii_graphic() && !ends(byte);
        // Minified text has no blanks; only a generated value is followed far into it.
        let head = after(self.text, self.at, LONGEST_CHOSEN);
        if leading(head, belongs) == LONGEST_CHOSEN && !is_random(head) {
            return None;
        }
        let mut literal = self.take(belongs);
        let following = after(self.text, literal.span.end, 3);
        let is_sentence = matches!(following, [b' ', next, ..] if next.is_ascii_alphabetic()) && !is_tight;
        literal.span.end -= trailing(&self.text[literal.span.clone()], |byte| b",;".contains(&byte));
        literal.is_certain = match place.is_source {
            true => is_tight && (in_query || in_list && in_string),
            false => !is_sentence || self.text[name.clone()].starts_with(b"-") || contains(lead, "login "),
        };
        let value = &self.text[literal.span.clone()];
        // A string of several lines can hold any format, and no identifier is random.
        let is_data =
            || value.len() >= 16 && !value.starts_with(b"0x") && value[0] != b'_' && is_clearly_random(value);
        let is_code = place.is_source && !in_string && !literal.is_certain && !is_comment(lead) && !is_data();
        (!value.is_empty() && !is_code && !is_expression(value)).then_some(literal)
    }

    /// `${NAME:-default}` in a shell, `${name:default}` in Spring.
    fn default_in_braces(mut self) -> Option<Literal> {
        self.at += 1;
        self.skip(1, |byte| b"-=".contains(&byte));
        let literal =
            self.quoted().unwrap_or_else(|| self.take(|byte| byte.is_ascii_graphic() && byte != b'}'));
        (self.peek() != Some(b'?')).then_some(literal)
    }

    /// `define("NAME", "...")`, `getenv("NAME", "...")` and `["--name", "..."]`, but not a list of names.
    fn argument(mut self, name: &Range<usize>) -> Option<Literal> {
        let is_first = before(self.text, name.start.saturating_sub(1), 8).trim_ascii_end().ends_with(b"(");
        self.at += 1;
        self.next_line();
        let _ = self.eat("default=") || self.eat("default: ");
        let literal = self.quoted()?;
        let is_last = after(self.text, literal.span.end + 1, 4).trim_ascii_start().starts_with(b")");
        let is_definition = contains(before(self.text, name.start, 10), "define");
        let is_value = match self.text[name.clone()].starts_with(b"--") {
            true => self.text[literal.span.start] != b'-',
            false => is_first && is_last || is_definition,
        };
        is_value.then_some(literal)
    }

    /// `getenv("NAME") or "..."`, and RSpec's `let(:name) { "..." }`.
    fn fallback(mut self) -> Option<Literal> {
        self.at += 1;
        self.blanks();
        ["or ", "|| ", "?? ", "?: ", ".unwrap_or(", "{ "]
            .iter()
            .any(|operator| self.eat(operator))
            .then(|| self.quoted())?
    }

    /// `setPassword("...")`, but not `getPassword("name")`.
    fn sole_argument(mut self, name: &Range<usize>) -> Option<Literal> {
        self.at += 1;
        let literal = self.quoted().filter(|it| self.text[it.span.end + 1..].starts_with(b")"))?;
        let method = self.text[name.clone()].rsplit(|&byte| byte == b'.').next()?;
        let is_certain = ["set", "with", "pass"].iter().any(|verb| starts_with(method, verb));
        Some(Literal { is_certain, ..literal })
    }

    /// C++'s `name{"..."}`, and C#'s `Name { get; set; } = "..."`.
    fn initializer(mut self) -> Option<Literal> {
        self.eat("{");
        if self.eat(" get;") {
            self.skip(20, |byte| byte != b'}' && byte != b'\n');
            self.eat("} = ").then_some(())?;
        }
        self.quoted()
    }

    /// Only blanks follow the name: a flag, a directive, SQL or a declaration.
    fn after_space(mut self, name: &Range<usize>, place: &FilePlace) -> Option<Literal> {
        let word = &self.text[name.clone()];
        if is_one_of(word, &["bearer", "basic"]) {
            if ["\" + ", "' + ", "\" . ", "' . ", "${"].iter().any(|joint| self.eat(joint)) {
                return self.expression();
            }
            return Some(self.take(|byte| is_name(byte) || b"+/=~|".contains(&byte)));
        }
        let lead = before(self.text, name.start, 60).trim_ascii_end();
        let previous = &lead[lead.len() - trailing(lead, is_name)..];
        if word == b"KEY" && self.peek() == Some(b'`') {
            // SQL names an index.
            return None;
        }
        if let Some(literal) = self.quoted() {
            let is_verb = is_one_of(word, &["pass"])
                && !is_one_of(previous, SETTERS)
                && (!previous.is_empty() || place.file_rules.is_empty());

            return Some(Literal { is_certain: self.peek() != Some(b'`') && !is_verb, ..literal });
        }
        if starts_with(self.rest(), "string ") || starts_with(self.rest(), "as string ") {
            return self.after_type();
        }
        if self.eat("is ") || self.eat("is: ") {
            return self
                .quoted()
                .or_else(|| self.bare(name, place))
                .map(|it| Literal { is_certain: false, ..it });
        }
        if place.is_source {
            return None;
        }
        let is_flag = word.starts_with(b"--") || word.starts_with(b"-") && word.len() > "-pass".len();
        let is_directive = lead.is_empty() || is_flag || is_one_of(previous, SETTERS);
        let is_netrc = contains(lead, "login ") && contains(before(self.text, name.start, 200), "machine ");
        (is_directive || is_netrc)
            .then(|| self.bare(name, place))?
            .filter(|it| self.text[it.span.start] != b'-')
    }
}

fn is_comment(lead: &[u8]) -> bool {
    let lead = lead.trim_ascii_start();
    [&b"//"[..], b"#", b"* ", b"-- "].iter().any(|mark| lead.starts_with(mark))
}

/// A call, an index, a collection or a YAML tag or alias.
fn is_expression(value: &[u8]) -> bool {
    let head = leading(value, |byte| is_name(byte) || b"$@:>!*&".contains(&byte));
    let is_call = matches!(value.get(head), Some(b'(' | b'[' | b'{' | b'<' | b'"' | b'\'' | b'`'))
        && (!is_random(value)
            || matches!(value.last(), Some(b')' | b']' | b'}' | b'(')) && !is_random(&value[..head]));
    is_call
        || matches!(value[0], b'*' | b'&' | b'!' | b'@' | b'$')
            && !is_random(value)
            && !value.iter().any(u8::is_ascii_digit)
}
