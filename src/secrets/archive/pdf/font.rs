//! What a font's codes stand for, and how wide they are drawn.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use lopdf::{Dictionary, Document, Encoding, Object};

use super::has_name;

/// A map of all 65,536 glyphs is smaller.
const LONGEST_MAP: usize = 2 << 20;
/// For a font that states no widths, in thousandths of its size.
const USUAL_WIDTH: f32 = 600.0;

/// The fonts of one document, each read once.
pub struct Fonts<'a> {
    document: &'a Document,
    known: HashMap<*const Dictionary, Rc<Font<'a>>>,
    /// What reading them has cost, in bytes of the budget.
    pub cost: usize,
}

pub struct Font<'a> {
    /// `None` if nothing says which letters its glyphs are.
    encoding: Option<Encoding<'a>>,
    code_length: usize,
    /// By the first of a range of codes: its last one, and their width as a share of the font's size.
    widths: BTreeMap<u32, (u32, f32)>,
    default_width: f32,
}

impl<'a> Fonts<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, known: HashMap::new(), cost: 0 }
    }

    pub fn get(&mut self, dictionary: &'a Dictionary) -> Rc<Font<'a>> {
        let read = || {
            let font = Font::new(self.document, dictionary);
            self.cost += 4096 + 16 * font.widths.len();
            Rc::new(font)
        };
        self.known.entry(dictionary).or_insert_with(read).clone()
    }
}

impl<'a> Font<'a> {
    fn new(document: &'a Document, font: &'a Dictionary) -> Self {
        let is_composite = has_name(font, b"Subtype", b"Type0");
        let is_subset =
            has_name(font, b"Subtype", b"TrueType") && !font.has(b"Encoding") && !font.has(b"ToUnicode");
        let encoding = font.get_font_encoding_with_limit(document, LONGEST_MAP).ok();
        // Where it finds no map, the library falls back on a table for codes of one byte.
        let is_guess =
            |it: &Encoding| is_subset || is_composite && matches!(it, Encoding::OneByteEncoding(_));
        let encoding = encoding.filter(|encoding| !is_guess(encoding));

        let array = |of: &'a Dictionary, key: &[u8]| {
            of.get_deref(key, document).and_then(Object::as_array).map_or(&[][..], Vec::as_slice)
        };
        let number =
            |of: &Dictionary, key: &[u8]| of.get_deref(key, document).and_then(Object::as_float).ok();
        let scale = array(font, b"FontMatrix").first().and_then(|it| it.as_float().ok()).unwrap_or(0.001);
        let descendant = array(font, b"DescendantFonts").first().and_then(|it| document.dereference(it).ok());
        let (widths, default_width) = match descendant.and_then(|(_, it)| it.as_dict().ok()) {
            Some(inner) => (ranges(document, array(inner, b"W")), number(inner, b"DW").unwrap_or(1000.0)),
            None => (
                listed(number(font, b"FirstChar").unwrap_or(0.0), array(font, b"Widths")).collect(),
                USUAL_WIDTH,
            ),
        };
        Self {
            encoding,
            code_length: 1 + usize::from(is_composite),
            widths: widths.into_iter().map(|(first, last, width)| (first, (last, width * scale))).collect(),
            default_width: default_width / 1000.0,
        }
    }

    /// Takes each byte for the letter that it is in ASCII.
    pub fn plain() -> Self {
        let encoding = Some(Encoding::SimpleEncoding(b"WinAnsiEncoding"));
        Self { encoding, code_length: 1, widths: BTreeMap::new(), default_width: USUAL_WIDTH / 1000.0 }
    }

    pub fn letters(&self, codes: &[u8]) -> Option<String> {
        self.encoding.as_ref()?.bytes_to_string(codes).ok()
    }

    /// Of each code, as a share of the font's size.
    pub fn widths(&self, codes: &[u8]) -> impl Iterator<Item = f32> {
        codes.chunks(self.code_length).map(|bytes| {
            let code = bytes.iter().fold(0, |code, &byte| code << 8 | u32::from(byte));
            let range = self.widths.range(..=code).next_back().filter(|(_, (last, _))| code <= *last);
            range.map_or(self.default_width, |(_, (_, width))| *width)
        })
    }
}

/// A first code, a last code and their width.
type Widths = (u32, u32, f32);

fn listed(first: f32, widths: &[Object]) -> impl Iterator<Item = Widths> {
    let codes = first as u32..=u16::MAX.into();
    codes.zip(widths).filter_map(|(code, width)| Some((code, code, width.as_float().ok()?)))
}

/// A composite font's widths: a first code with a list, or two codes with one width.
fn ranges(document: &Document, items: &[Object]) -> Vec<Widths> {
    let mut items = items.iter().filter_map(|item| Some(document.dereference(item).ok()?.1));
    let mut widths = Vec::new();
    while let (Some(Ok(first)), Some(second)) = (items.next().map(Object::as_float), items.next())
        && widths.len() <= u16::MAX.into()
    {
        match (second, second.as_float()) {
            (Object::Array(list), _) => widths.extend(listed(first, list)),
            (_, last) => {
                let width = items.next().and_then(|width| width.as_float().ok());
                widths.extend(last.ok().zip(width).map(|(last, width)| (first as u32, last as u32, width)));
            }
        }
    }
    widths
}
