//! Opens a PDF twice over: each stream as it lies in the file, and the text of each page through its fonts.

mod font;
mod streams;
mod text;

use std::io::{self, ErrorKind};

use bstr::ByteSlice;
use lopdf::{Dictionary, Document, LoadOptions, Object};

use self::font::Fonts;
use super::{Budget, MEMBER_COST, Metered, Visit, read};

/// The most bytes of objects, or of one page's commands, that are parsed. Parsed, they take many times the room.
const MOST_PARSED: usize = 8 << 20;

pub fn open(content: &[u8], budget: &Budget, visit: Visit) -> io::Result<()> {
    let (mut object_bytes, mut has_glyphs) = (content.len(), names_glyphs(content));
    let streams = each_stream(content, budget, &mut |stream, data| {
        if stream.holds_objects() {
            object_bytes += data.len();
            has_glyphs |= names_glyphs(data);
        }
        visit(b"", data);
    });
    object_bytes -= streams::streams(content).map(|stream| stream.data.len()).sum::<usize>();
    budget.spend(MEMBER_COST)?;

    let load = || {
        Document::load_mem_with_options(content, LoadOptions::with_max_decompressed_size(MOST_PARSED)).ok()
    };
    let document =
        (object_bytes <= MOST_PARSED).then(load).flatten().filter(|it| it.page_iter().next().is_some());
    let pages = match &document {
        Some(document) => pages(document, budget, visit),
        None if has_glyphs => Err(ErrorKind::Unsupported.into()),
        None => Ok(()),
    };
    // No page leads to what a later revision has replaced, so that is read without its fonts.
    if document.is_none_or(|document| document.revision_count() > 1) {
        let again = each_stream(content, budget, &mut |_, data| {
            if data.len() <= MOST_PARSED {
                visit(b"", text::drawn(data, &mut |_| None).text.as_bytes());
            }
        });
        return again.and(pages);
    }
    streams.and(pages)
}

/// Whether some font among these objects numbers its glyphs in a way of its own.
fn names_glyphs(objects: &[u8]) -> bool {
    ["/ToUnicode", "/Identity-"].iter().any(|name| objects.contains_str(name))
}

/// Every stream but pictures, which hold no text.
fn each_stream(
    content: &[u8],
    budget: &Budget,
    visit: &mut dyn FnMut(&streams::Stream, &[u8]),
) -> io::Result<()> {
    let mut outcome = Ok(());
    for stream in streams::streams(content).filter(|stream| !stream.is_picture()) {
        budget.spend(MEMBER_COST)?;
        let reader = stream.reader().ok_or_else(|| ErrorKind::Unsupported.into());
        let whole = |reader| read(b"", Metered(reader, budget), &mut |_, data| visit(&stream, data));
        outcome = outcome.and(reader.and_then(whole));
    }
    outcome
}

/// Visits the text of all pages as one, since a private key may run over a page's end.
fn pages(document: &Document, budget: &Budget, visit: Visit) -> io::Result<()> {
    let pages = document.page_iter().filter_map(|page| {
        Some((document.get_dictionary(page).ok()?, document.get_page_content_with_limit(page, MOST_PARSED)))
    });
    // A form is a piece of a page, or a filled-in field, with commands and fonts of its own.
    let streams = document.objects.values().filter_map(|object| object.as_stream().ok());
    let forms = streams
        .filter(|stream| has_name(&stream.dict, b"Subtype", b"Form"))
        .map(|form| (&form.dict, form.get_plain_content_with_limit(MOST_PARSED)));

    let (mut fonts, mut text, mut is_whole) = (Fonts::new(document, budget), String::new(), true);
    let spent = pages.chain(forms).try_for_each(|(page, commands)| {
        is_whole &= commands.is_ok();
        budget.spend(MEMBER_COST + commands.as_ref().map_or(MOST_PARSED, Vec::len))?;
        let drawn = text::drawn(&commands.unwrap_or_default(), &mut |name| fonts.get(page, name));
        is_whole &= drawn.is_whole;
        text += &drawn.text;
        budget.spend(drawn.text.len())
    });
    visit(b"", text.as_bytes());
    spent.and(is_whole.then_some(()).ok_or_else(|| ErrorKind::Unsupported.into()))
}

fn has_name(dictionary: &Dictionary, key: &[u8], name: &[u8]) -> bool {
    dictionary.get(key).and_then(Object::as_name).is_ok_and(|found| found == name)
}
