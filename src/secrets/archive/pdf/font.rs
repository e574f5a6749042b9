//! What a font's codes stand for, and how wide they are drawn.

use std::collections::{BTreeMap, HashMap};
use std::ptr;
use std::rc::Rc;

use lopdf::{Dictionary, Document, Encoding, Object};

use super::{Budget, has_name};

/// A map of all 65,536 glyphs is smaller.
const LONGEST_MAP: usize = 2 << 20;
/// What a font takes from the budget, and each byte of its map and each width, for the room that they take parsed.
const FONT_COST: usize = 4096;
const ENTRY_COST: usize = 16;
/// In the tree of pages, from which a page inherits its fonts.
const DEEPEST_PAGE: usize = 32;
/// For a font that states no widths, in thousandths of its size.
const USUAL_WIDTH: f32 = 600.0;

/// The fonts of one document, each read once.
pub struct Fonts<'a> {
    document: &'a Document,
    budget: &'a Budget,
    known: HashMap<*const Dictionary, Rc<Font<'a>>>,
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
    pub fn new(document: &'a Document, budget: &'a Budget) -> Self {
        Self { document, budget, known: HashMap::new() }
    }

    /// The font that `page` calls `name`. `None` too once the budget is spent.
    pub fn get(&mut self, page: &'a Dictionary, name: &[u8]) -> Option<Rc<Font<'a>>> {
        let entry = |of: &'a Dictionary, key: &[u8]| self.document.get_dict_in_dict(of, key).ok();
        let ancestors = std::iter::successors(Some(page), |&page| entry(page, b"Parent"));
        let resources = ancestors.take(DEEPEST_PAGE).find_map(|page| entry(page, b"Resources"))?;
        let dictionary = entry(entry(resources, b"Font")?, name)?;
        if let Some(font) = self.known.get(&ptr::from_ref(dictionary)) {
            return Some(font.clone());
        }
        self.budget.spend(FONT_COST).ok()?;
        let map = dictionary.get_deref(b"ToUnicode", self.document).and_then(Object::as_stream);
        let map_length = map.map_or(0, |map| {
            map.get_plain_content_with_limit(LONGEST_MAP).map_or(LONGEST_MAP, |it| it.len())
        });
        let font = Rc::new(Font::new(self.document, dictionary));
        self.budget.spend(ENTRY_COST * (map_length + font.widths.len())).ok()?;
        self.known.insert(dictionary, font.clone());
        Some(font)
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
