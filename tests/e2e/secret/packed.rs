//! Packed files, as the real tools write them.

use super::*;
use crate::support::token;

const PDF: &str = r#"python3 -c '
import base64, sys, zlib
token = open("app/__main__.py").read().split("\"")[1]
page = zlib.compress(f"BT /F1 9 Tf [({token[:9]}) 20 ({token[9:]})] TJ ET".encode())
filters, data = ("[/ASCII85Decode /FlateDecode]", base64.a85encode(page) + b"~>") if sys.argv[1:] else ("/FlateDecode", page)
sys.stdout.buffer.write(f"%PDF-1.4\n1 0 obj\n<< /Filter {filters} >>\nstream\n".encode() + data + b"\nendstream\nendobj\n")'"#;

/// As a browser prints: each letter is a glyph's number with a place of its own. `font` completes the font.
fn pdf_of_glyphs(text: &str, font: &str) -> String {
    let glyphs: String = text.bytes().map(|byte| format!("<{:04X}> Tj 5 0 Td ", byte - 29)).collect();
    let stream = |data: &str| format!("<< /Length {} >>\nstream\n{data}\nendstream", data.len());
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        "<< /Type /Pages /Kids [3 0 R] /Count 1 /Resources << /Font << /F1 4 0 R >> >> >>".to_owned(),
        "<< /Type /Page /Parent 2 0 R /Contents 5 0 R >>".to_owned(),
        format!(
            "<< /Type /Font /Subtype /Type0 /Encoding /Identity-H /DescendantFonts [<< /W [3 97 500] >>] {font} >>"
        ),
        stream(&format!("BT /F1 10 Tf {glyphs}ET")),
        stream(
            "/CIDInit /ProcSet findresource begin\n12 dict begin\nbegincmap\n/CMapName /Adobe-Identity-UCS def\n\
             /CMapType 2 def\n1 begincodespacerange\n<0000> <FFFF>\nendcodespacerange\n\
             1 beginbfrange\n<0003> <0061> <0020>\nendbfrange\nendcmap\n\
             CMapName currentdict /CMap defineresource pop\nend\nend",
        ),
    ];
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "xref\n0 7\n0000000000 65535 f \n".to_owned());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{table}trailer\n<< /Size 7 /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", file.len())
}

fn zip_by(method: &str) -> String {
    format!(
        "python3 -c 'import zipfile as z; z.ZipFile(\"/dev/stdout\", \"w\", z.ZIP_{method}).write(\"app/__main__.py\")'"
    )
}

#[test]
fn a_token_is_found_in_each_kind_that_is_opened() {
    let (repo, token) = (gated(&[]), token());
    let maker = repo.sibling("maker");
    maker.write("app/__main__.py", "# The shop\n".repeat(40) + &line_with(&token));
    let mut files = vec![
        ("a.pyz".to_owned(), "python3 -m zipapp app -c -p /bin/python3 -o z && cat z".to_owned()),
        ("a.jar".to_owned(), format!("echo 'exec java -jar $0'; {} | cat", zip_by("DEFLATED"))),
        ("bzip2.zip".to_owned(), zip_by("BZIP2")),
        ("lzma.zip".to_owned(), zip_by("LZMA")),
        ("flate.pdf".to_owned(), PDF.to_owned()),
        ("ascii85.pdf".to_owned(), format!("{PDF} ascii85")),
        (
            "a.deb".to_owned(),
            "echo 2.0 > debian-binary && tar cJf data.tar.xz app && ar rc d debian-binary data.tar.xz && cat d".to_owned(),
        ),
    ];
    for tool in ["gzip", "xz", "bzip2", "zstd"] {
        files.extend([
            (format!("plain.{tool}"), format!("{tool} < app/__main__.py")),
            (format!("{tool}.run"), format!("echo '#!/bin/sh'; echo exit; tar c app | {tool}")),
            (format!("joined.{tool}"), format!("echo first | {tool}; {tool} < app/__main__.py")),
            (format!("padded.tar.{tool}"), format!("tar c app | {tool}; head -c 4096 /dev/zero")),
        ]);
    }
    for (name, script) in &files {
        maker.sh(&format!("({script}) > ../work/{name}")).ok();
    }
    repo.commit().blocked("secret/").never_says(&token[8..]);
    let mut names: Vec<_> = files.iter().map(|(name, _)| name.as_str()).collect();
    names.sort_unstable();
    for command in ["check", "scan --dir ."] {
        let found = findings(&repo, command);
        assert!(found.iter().all(|it| it["code"] == found[0]["code"]), "{found:#?}");
        assert_eq!(found.iter().map(|it| it["path"].as_str().unwrap()).collect::<Vec<_>>(), names);
    }
}

#[test]
fn data_that_is_cut_short_is_refused() {
    let repo = gated(&[]);
    for tool in ["gzip", "xz", "bzip2", "zstd"] {
        repo.sh(&format!("seq 5000 | {tool} | head -c 900 > cut")).ok();
        repo.commit().blocked("secret/unchecked").says(&format!("damaged {tool}"));
    }
}

#[test]
fn what_is_packed_and_not_opened_is_named_until_it_is_waived() {
    let repo = gated(&[]);
    repo.write("a.7z", b"7z\xBC\xAF\x27\x1C\0\x04").sh("tar czf b.tgz a.7z").ok();
    repo.write("c.pdf", "%PDF-1.4\n<< /Filter /LZWDecode >>\nstream\n..\nendstream\n");
    repo.commit().ok().says("a.7z").says("it is a 7z archive").says("it holds a 7z archive").says("c.pdf");
    let report = repo.sh("xp-hooks scan --format json").ok().json();
    report["findings"].as_array().unwrap().iter().for_each(|finding| allow(&repo, finding, ""));
    repo.sh("xp-hooks scan --dir .").ok().never_says("warning").says("3 waived");
}

#[test]
fn the_glyphs_of_a_pdf_are_read_through_its_fonts_or_else_it_is_named() {
    let (repo, token) = (gated(&[]), token());
    repo.write("a.pdf", pdf_of_glyphs("Nothing to see", "/ToUnicode 6 0 R"));
    repo.commit().ok().never_says("a.pdf");
    let with_token = pdf_of_glyphs(&format!("Use {token} here"), "/ToUnicode 6 0 R");
    repo.write("a.pdf", &with_token);
    repo.commit().blocked("secret/github-token").never_says(&token[8..]);

    for unreadable in [
        pdf_of_glyphs(&token, ""),
        with_token.replace("/Pages 2", "/Pages 9"),
        with_token.replace("Tf <", "Tf )"),
    ] {
        repo.write("a.pdf", unreadable);
        repo.commit().ok().says("a.pdf").says("was not opened");
    }
}
