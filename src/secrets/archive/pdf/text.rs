//! The text that a page's commands draw.
//!
//! A PDF holds no words or lines, only pieces of text and their places, often one piece for each letter.
//! So a piece goes on a word if it starts where the last one ended.

use std::rc::Rc;

use bstr::ByteSlice;
use lopdf::Object;
use lopdf::content::{Content, Operation};

use super::MOST_PARSED;
use super::font::Font;

/// Gaps as shares of the font's size: one that parts words, and one that parts lines.
const WORD_GAP: f32 = 0.15;
const LINE_GAP: f32 = 0.5;
/// The standard's own limit on saved states is 28.
const MOST_SAVED: usize = 256;
/// Bytes that are decoded at once. A font may turn each code into a long text.
const MOST_CODES: usize = 4096;
/// No command has this name.
const END: &str = "finished";

/// Gives the font that a page has under a name.
pub type Lookup<'l, 'a> = &'l mut dyn FnMut(&[u8]) -> Option<Rc<Font<'a>>>;

pub struct Drawn {
    pub text: String,
    /// False if some commands are damaged, or some glyphs are of a font that does not say which letters they are.
    pub is_whole: bool,
}

/// `[a b c d e f]`, as PDF writes a transformation.
#[derive(Clone, Copy)]
struct Matrix([f32; 6]);

impl Matrix {
    const IDENTITY: Self = Self::shift(0.0, 0.0);

    const fn shift(x: f32, y: f32) -> Self {
        Self([1.0, 0.0, 0.0, 1.0, x, y])
    }

    fn then(self, Self([a, b, c, d, e, f]): Self) -> Self {
        let [p, q, r, s, x, y] = self.0;
        Self([
            p * a + q * c,
            p * b + q * d,
            r * a + s * c,
            r * b + s * d,
            x * a + y * c + e,
            x * b + y * d + f,
        ])
    }
}

/// What `q` saves and `Q` restores.
#[derive(Clone)]
struct State<'a> {
    page: Matrix,
    font: Rc<Font<'a>>,
    size: f32,
    letter_spacing: f32,
    leading: f32,
}

struct Pen<'a> {
    state: State<'a>,
    saved: Vec<State<'a>>,
    line: Matrix,
    /// How far along the line it is.
    advance: f32,
    /// Where on the page the last piece ended.
    end: Option<(f32, f32)>,
    drawn: Drawn,
}

pub fn drawn<'a>(commands: &[u8], fonts: Lookup<'_, 'a>) -> Drawn {
    let state = State {
        page: Matrix::IDENTITY,
        font: Rc::new(Font::plain()),
        size: 1.0,
        letter_spacing: 0.0,
        leading: 0.0,
    };
    let drawn = Drawn { text: String::new(), is_whole: true };
    let mut pen = Pen { state, saved: Vec::new(), line: Matrix::IDENTITY, advance: 0.0, end: None, drawn };
    if commands.contains_str("BT") {
        // The parser stops without a word at what it cannot read, so it must show that it reached the end.
        let (commands, mut is_finished) = ([commands, b"\n", END.as_bytes()].concat(), false);
        for operation in Content::decode_iter(&commands).map_while(Result::ok) {
            pen.obey(&operation, fonts);
            is_finished = operation.operator == END;
        }
        pen.drawn.is_whole &= is_finished;
        pen.drawn.text.push('\n');
    }
    pen.drawn
}

impl<'a> Pen<'a> {
    fn obey(&mut self, Operation { operator, operands }: &Operation, fonts: Lookup<'_, 'a>) {
        let numbers: Vec<f32> = operands.iter().filter_map(|operand| operand.as_float().ok()).collect();
        match (operator.as_str(), &numbers[..]) {
            ("q", _) if self.saved.len() < MOST_SAVED => self.saved.push(self.state.clone()),
            ("Q", _) if let Some(state) = self.saved.pop() => self.state = state,
            ("cm", &[a, b, c, d, e, f]) => self.state.page = Matrix([a, b, c, d, e, f]).then(self.state.page),
            ("BT", _) => self.start_line(Matrix::IDENTITY),
            ("Tm", &[a, b, c, d, e, f]) => self.start_line(Matrix([a, b, c, d, e, f])),
            ("Td" | "TD", &[x, y]) => {
                self.state.leading = if operator == "TD" { -y } else { self.state.leading };
                self.start_line(Matrix::shift(x, y).then(self.line));
            }
            ("TL", &[leading]) => self.state.leading = leading,
            ("Tc", &[spacing]) => self.state.letter_spacing = spacing,
            ("Tf", &[size]) => {
                let font = operands[0].as_name().ok().and_then(&mut *fonts);
                (self.state.font, self.state.size) = (font.unwrap_or_else(|| Rc::new(Font::plain())), size);
            }
            ("T*" | "'" | "\"", _) => {
                self.start_line(Matrix::shift(0.0, -self.state.leading).then(self.line));
                operands.last().into_iter().for_each(|piece| self.show(piece));
            }
            ("Tj", _) => operands.iter().for_each(|piece| self.show(piece)),
            ("TJ", _) => {
                operands.iter().flat_map(Object::as_array).flatten().for_each(|piece| self.show(piece))
            }
            _ => {}
        }
    }

    fn start_line(&mut self, line: Matrix) {
        (self.line, self.advance) = (line, 0.0);
    }

    /// Draws a string, or moves back by a number.
    fn show(&mut self, piece: &Object) {
        match piece {
            Object::String(codes, _) => codes.chunks(MOST_CODES).for_each(|codes| self.draw(codes)),
            _ => self.advance -= piece.as_float().unwrap_or(0.0) / 1000.0 * self.state.size,
        }
    }

    fn draw(&mut self, codes: &[u8]) {
        let gap = self.gap();
        let State { font, size, letter_spacing, .. } = &self.state;
        let letters = (self.drawn.text.len() <= MOST_PARSED).then(|| font.letters(codes)).flatten();
        self.drawn.is_whole &= letters.is_some();
        let letters = letters.unwrap_or_default();
        let is_parted = self.drawn.text.ends_with(' ') || letters.starts_with(' ');
        // A line may break after any hyphen, and many tokens have one.
        let is_wrapped =
            matches!(self.drawn.text.as_bytes(), [.., last, b'-'] if last.is_ascii_alphanumeric());
        self.drawn.text.extend(gap.filter(|&gap| if gap == '\n' { !is_wrapped } else { !is_parted }));
        letters.chars().for_each(|letter| push_typed(&mut self.drawn.text, letter));
        self.advance += font.widths(codes).map(|width| width * size + letter_spacing).sum::<f32>();
        let [.., x, y] = self.place().0;
        self.end = Some((x, y));
    }

    fn place(&self) -> Matrix {
        Matrix::shift(self.advance, 0.0).then(self.line).then(self.state.page)
    }

    /// What parts the last piece from one that starts here.
    fn gap(&self) -> Option<char> {
        let ((last_x, last_y), [a, b, .., x, y]) = (self.end?, self.place().0);
        let (right, up, unit) = (x - last_x, y - last_y, (a * a + b * b) * self.state.size);
        let (along, across) = ((right * a + up * b) / unit, (up * a - right * b) / unit);
        match across.abs() < LINE_GAP {
            true => (!(-LINE_GAP..WORD_GAP).contains(&along)).then_some(' '),
            false => Some('\n'),
        }
    }
}

/// Undoes what typesetting does to typed text.
fn push_typed(text: &mut String, letter: char) {
    match letter {
        '\u{FB00}'..='\u{FB04}' => text.push_str(["ff", "fi", "fl", "ffi", "ffl"][letter as usize - 0xFB00]),
        '\u{AD}' | '\u{2010}' | '\u{2011}' | '\u{2212}' => text.push('-'),
        '\u{A0}' => text.push(' '),
        '‘' | '’' => text.push('\''),
        '“' | '”' => text.push('"'),
        _ => text.push(letter),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(commands: &str) -> String {
        drawn(commands.as_bytes(), &mut |_| None).text
    }

    #[test]
    fn kerned_words_are_joined_and_wide_gaps_are_spaces() {
        let page = r"BT /F1 9 Tf [(ke) 20 (y) -333 (\(a\137) -12.5 <6263> (\))] TJ 0 -9 Td (x(y)) Tj ET";
        assert_eq!(text(page), "key (a_bc)\nx(y)\n");
    }

    #[test]
    fn a_word_that_wraps_at_a_hyphen_is_whole() {
        assert_eq!(text("BT /F1 9 Tf (a-) Tj 0 -9 Td (b --) Tj 0 -9 Td (c) Tj ET"), "a-b --\nc\n");
    }

    #[test]
    fn pieces_are_joined_by_their_places_on_the_page() {
        let piece = |x: u32, letters: &str| format!("q 0 2 -2 0 50 {x} cm BT /F1 5 Tf ({letters}) Tj ET Q ");
        assert_eq!(text(&(piece(0, "ab") + &piece(12, "c") + &piece(24, "d"))), "abc d\n");
    }
}
