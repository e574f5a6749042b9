//! The paths that are not code under any policy.

use super::{FILE, GITLEAKS_FILE};

pub(super) const OWN_FOLDER: &[u8] = b".xp-hooks/";

pub(super) fn is_own_file(path: &[u8]) -> bool {
    (path.starts_with(OWN_FOLDER) && is_document(path))
        || [FILE, GITLEAKS_FILE, ".gitleaksignore"].iter().any(|own| own.as_bytes() == path)
}

/// `.txt` is prose only under a name that says so: `requirements.txt` and `CMakeLists.txt` are code.
pub(super) fn is_prose(path: &[u8]) -> bool {
    const FORMATS: [&str; 8] = ["md", "markdown", "mdown", "mkd", "rst", "adoc", "asciidoc", "textile"];
    const NAMES: [&str; 14] = [
        "readme",
        "license",
        "licence",
        "copying",
        "notice",
        "authors",
        "contributors",
        "contributing",
        "changelog",
        "changes",
        "history",
        "news",
        "notes",
        "todo",
    ];
    let path = String::from_utf8_lossy(path).to_ascii_lowercase();
    let name = path.rsplit('/').next().unwrap_or_default();
    let in_docs = path.starts_with("docs/") || path.starts_with("doc/");
    match name.rsplit_once('.') {
        Some(("", "gitignore")) => true,
        Some((stem, "txt")) => {
            let is_build_input =
                ["requirements", "constraints", "cmakelists"].iter().any(|word| path.contains(word));
            NAMES.contains(&stem) || (in_docs && !is_build_input)
        }
        Some((_, extension)) => FORMATS.contains(&extension),
        // A script may be called `changes`; a document at the top is not one.
        None => NAMES.contains(&path.as_str()) || path.starts_with("license-") && name == path,
    }
}

pub(super) fn extension(path: &[u8]) -> Option<String> {
    let name = String::from_utf8_lossy(path.rsplit(|byte| *byte == b'/').next()?).to_ascii_lowercase();
    Some(name.trim_start_matches('.').rsplit_once('.')?.1.to_owned())
}

/// Text, data and pictures, as a workflow keeps in its folders. Whatever is not known to be one may be a program.
pub(super) fn is_document(path: &[u8]) -> bool {
    const FORMATS: &str = "txt text log json jsonl ndjson json5 jsonc yaml yml toml xml csv tsv ini kiro diff patch \
        bak tmp old lock pid flag sha256 html mmd mermaid puml dot drawio excalidraw png jpg jpeg gif webp svg pdf docx xlsx";
    match extension(path) {
        Some(extension) => is_prose(path) || FORMATS.split(' ').any(|format| format == extension),
        // `Makefile`, `Dockerfile` and their like.
        None => !path.to_ascii_lowercase().ends_with(b"file"),
    }
}
