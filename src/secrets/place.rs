//! What a file's path says about how to read it.

use std::sync::LazyLock;

use super::builtin::{RULES, Trigger};
use super::bytes::{contains, ends_with, is_one_of, starts_with};
use super::file_names;
use super::looks::words;
use super::word_set::WordSet;

static SOURCE: WordSet = WordSet::new(&[
    "c", "cc", "cjs", "clj", "cpp", "cs", "cxx", "dart", "erl", "ex", "exs", "fs", "go", "gradle", "groovy",
    "h", "hcl", "hpp", "hs", "java", "jl", "js", "jsx", "kt", "kts", "lua", "m", "mjs", "ml", "mm", "php",
    "pl", "pm", "py", "pyi", "r", "rb", "rs", "scala", "svelte", "swift", "tcl", "tf", "ts", "tsx", "vb",
    "vim", "vue", "zig",
]);
static PROSE: WordSet =
    WordSet::new(&["adoc", "htm", "html", "markdown", "md", "mdx", "po", "pod", "rdoc", "rst", "tex"]);
static MANUALS: WordSet = WordSet::new(&[
    "search_index.json",
    "searchindex.js",
    "llms.txt",
    "llms-full.txt",
    "METADATA",
    "PKG-INFO",
    "README",
]);
static TEMPLATES: WordSet =
    WordSet::new(&["example", "examples", "sample", "samples", "template", "tmpl", "tpl", "dist", "schema"]);
static SAMPLES: WordSet = WordSet::new(&[
    "test",
    "tests",
    "testing",
    "testdata",
    "spec",
    "specs",
    "fixture",
    "fixtures",
    "mock",
    "mocks",
    "doc",
    "docs",
    "demo",
    "demos",
    "tutorial",
    "locale",
    "locales",
    "translations",
    "lang",
    "documentation",
]);
/// Folders of other people's code, whose passwords are defaults and examples.
static LIBRARY_FOLDERS: WordSet =
    WordSet::new(&["node_modules", "bower_components", "site-packages", "dist-packages", ".yarn", "Pods"]);
const PACKAGES: &[&str] = &["whl", "egg", "gem", "nupkg", "crate"];
const LANGUAGES: &[&str] = &[
    "ar", "bg", "ca", "cs", "da", "de", "el", "en", "es", "et", "fa", "fi", "fr", "he", "hi", "hr", "hu",
    "it", "ja", "ko", "lt", "nb", "nl", "no", "pl", "pt", "ro", "ru", "sk", "sl", "sr", "sv", "th", "tr",
    "uk", "vi", "zh",
];

/// Each ending of a credential file's path and its rule, sorted by the ending's last two bytes.
static ENDINGS: LazyLock<Vec<([u8; 2], &str, usize)>> = LazyLock::new(|| {
    let endings = RULES.iter().enumerate().flat_map(|(index, rule)| {
        let endings = if let Trigger::Files(endings) = rule.trigger { endings } else { &[] };
        endings.iter().map(move |&ending| (last_two(ending.as_bytes()), ending, index))
    });
    let mut endings: Vec<_> = endings.collect();
    endings.sort_unstable_by_key(|&(last, _, rule)| (last, rule));
    endings
});

#[derive(Clone, Debug, Default)]
pub struct FilePlace {
    /// Program text, where a value without quotes is an expression.
    pub is_source: bool,
    /// Tests, examples, manuals, translations and libraries, where made-up passwords are the norm.
    pub is_sample: bool,
    is_prose: bool,
    /// A library's examples, or what a run of the tests logged: what a name announces here guards nothing.
    pub is_throwaway: bool,
    pub is_change_log: bool,
    pub is_lock_file: bool,
    pub is_env: bool,
    pub is_yaml: bool,
    is_terraform: bool,
    /// The rules for kinds of credential file that this path is one of.
    pub file_rules: Vec<usize>,
}

impl FilePlace {
    pub fn of(path: &[u8]) -> Self {
        Self::inside(b"", path)
    }

    /// For the member `path` of the last of `archives`, whose names are joined by `!`.
    pub fn inside(archives: &[u8], path: &[u8]) -> Self {
        let (name, extension) = (file_name(path), extension(path));
        // `com/example` is a Java package, not a folder of examples.
        let is_template_word = |word: &[u8]| TEMPLATES.has(word) && !contains(path, "com/example");
        let is_prose = PROSE.has(extension) || MANUALS.has(name) || ends_with(name, ".d.ts");
        let is_example = is_prose || words(path).any(|word| SAMPLES.has(word) || is_template_word(word));
        let is_library = is_library(archives, path);
        let is_sample =
            is_example || is_library || is_one_of(extension, &["properties"]) && is_translation(path);
        let mut file_rules: Vec<usize> = credential_files(path)
            .filter(|&rule| RULES[rule].weak || !is_sample && !is_template(path))
            .collect();

        file_rules.dedup();
        Self {
            is_source: SOURCE.has(extension),
            is_sample,
            is_prose,
            is_throwaway: is_library && is_example || is_one_of(name, &["test.log"]),
            is_change_log: starts_with(name, "change"),
            is_lock_file: is_one_of(extension, &["lock"])
                || ends_with(name, "-lock.json")
                || ends_with(name, "-lock.yaml"),
            is_env: file_names::is_env(path),
            is_yaml: is_one_of(extension, &["yaml", "yml"]),
            is_terraform: is_one_of(extension, &["tf", "hcl"]),
            file_rules,
        }
    }

    /// The same file, at a point where it documents its code.
    pub fn as_manual(&self) -> Self {
        let file_rules = self.file_rules.iter().copied().filter(|&rule| RULES[rule].weak).collect();
        Self { is_sample: true, file_rules, ..*self }
    }

    /// A test or a manual, and not the data that one has recorded.
    pub fn is_written_example(&self) -> bool {
        self.is_sample && (self.is_source || self.is_prose)
    }

    /// The most lines from a name to its value.
    pub fn reach(&self) -> usize {
        if self.is_terraform { 4 } else { 1 }
    }
}

fn last_two(text: &[u8]) -> [u8; 2] {
    text.last_chunk().unwrap_or(&[0; 2]).map(|byte| byte.to_ascii_lowercase())
}

/// The rules that have an ending of `path`.
fn credential_files(path: &[u8]) -> impl Iterator<Item = usize> {
    let last = last_two(path);
    let alike =
        ENDINGS[ENDINGS.partition_point(|it| it.0 < last)..].iter().take_while(move |it| it.0 == last);
    let is_whole = |ending: &str| ending.strip_prefix('/').is_some_and(|whole| is_one_of(path, &[whole]));
    alike.filter(move |(_, ending, _)| ends_with(path, ending) || is_whole(ending)).map(|&(_, _, rule)| rule)
}

/// A Java resource bundle: `messages.properties`, `Login_zh_CN.properties`.
fn is_translation(path: &[u8]) -> bool {
    let name = file_name(path);
    contains(path, "i18n/")
        || words(name).any(|word| is_one_of(word, &["messages", "labels", "strings", "bundle"]))
        || name.split(|byte| b"_.".contains(byte)).skip(1).any(|part| is_one_of(part, LANGUAGES))
}

/// Installed, or in a package as it is published: a wheel, or a tarball with a version in its name.
fn is_library(archives: &[u8], path: &[u8]) -> bool {
    let is_package = |archive: &[u8]| {
        let is_versioned =
            file_name(archive).windows(4).any(|it| matches!(it, [b'-', b'0'..=b'9', b'.', b'0'..=b'9']));
        is_one_of(extension(archive), PACKAGES)
            || is_versioned && (ends_with(archive, ".tgz") || contains(archive, ".tar."))
    };
    let is_installed =
        |path: &[u8]| path.split(|&byte| byte == b'/').any(|folder| LIBRARY_FOLDERS.has(folder));

    is_installed(path)
        || !archives.is_empty()
            && archives.split(|&byte| byte == b'!').any(|it| is_package(it) || is_installed(it))
}

pub fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

pub fn extension(path: &[u8]) -> &[u8] {
    let name = file_name(path);
    memchr::memrchr(b'.', name).map_or(&[], |dot| &name[dot + 1..])
}

/// Named as a pattern to copy and fill in, like `.env.example`.
pub fn is_template(path: &[u8]) -> bool {
    words(file_name(path)).any(|word| TEMPLATES.has(word) || is_one_of(word, &["default", "defaults"]))
}
