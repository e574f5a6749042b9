//! Formats that put a value in an element, an attribute or a field of its own, apart from its name.

use std::ops::Range;

use super::{Cursor, Literal};
use crate::secrets::bytes::{after, ends_with, is_quote, leading, trailing};
use crate::secrets::place::FilePlace;

impl Cursor<'_> {
    /// `<password>...</password>`.
    pub(super) fn element_text(mut self) -> Option<Literal> {
        self.eat(">").then_some(())?;
        let mut below = self;
        if below.next_line() && below.peek() != Some(b'<') {
            let literal = below.take(|byte| byte.is_ascii_graphic() && byte != b'<');
            return Some(Literal { is_certain: false, ..literal });
        }
        let in_cdata = self.eat("<![CDATA[");
        let literal = self.take(|byte| byte != b'\n' && byte != if in_cdata { b']' } else { b'<' });
        (in_cdata || after(self.text, literal.span.end, 2) == b"</").then_some(literal)
    }

    /// `<key>Password</key> <string>...</string>`, and Hadoop's `<name>` and `<value>`.
    pub(super) fn property_list_string(mut self) -> Option<Literal> {
        (self.eat("</key>") || self.eat("</name>")).then_some(())?;
        self.next_line();
        (self.eat("<string") || self.eat("<value")).then(|| self.element_text())?
    }

    /// `key="Password" value="..."`.
    pub(super) fn value_attribute(mut self) -> Option<Literal> {
        self.eat("android:");
        (self.eat("value=") || self.eat("content=")).then(|| self.quoted())?
    }

    /// `name: PASSWORD` and then `value: ...`, as Kubernetes and many APIs list variables.
    pub(super) fn paired_value(mut self, name: &Range<usize>, place: &FilePlace) -> Option<Literal> {
        let lead = &self.text[name.start.saturating_sub(12)..name.start];
        let label = &lead[..lead.len() - trailing(lead, |byte| is_quote(byte) || b":= ".contains(&byte))];
        (ends_with(label, "name") || ends_with(label, "key")).then_some(())?;
        self.eat(",");
        self.next_line();
        self.eat("android:");
        self.field("value", name, place)
    }

    /// Terraform's `variable "password" { default = "..." }`.
    pub(super) fn variable_default(mut self, name: &Range<usize>, place: &FilePlace) -> Option<Literal> {
        (0..place.reach()).find_map(|_| {
            self.at += leading(after(self.text, self.at, 200), |byte| byte != b'\n');
            let closes = !self.next_line() || self.peek() == Some(b'}');
            if closes { Some(None) } else { self.field("default", name, place).map(Some) }
        })?
    }

    fn field(mut self, field: &str, name: &Range<usize>, place: &FilePlace) -> Option<Literal> {
        self.skip(1, is_quote);
        self.eat(field).then_some(())?;
        self.skip(1, is_quote);
        self.blanks();
        (self.eat(":") || self.eat("=")).then_some(())?;
        self.blanks();
        self.quoted().or_else(|| self.bare(name, place))
    }
}
