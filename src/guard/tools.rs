//! What a tool call would do. Any MCP server can add tools, so this goes by the words in the names of the tool
//! and of its fields.

use std::rc::Rc;

use anyhow::{Result, bail};
use serde_json::Value;

use super::inline_allows::Edit;
use super::options::among;
use super::patches;

const REMOVES: &str = "delete remove move rename rm mv unlink trash";
const WRITES: &str = "write edit editor multiedit replace create append insert update patch save put set copy \
    modify overwrite apply";
const READS: &str = "read view get list ls search find grep rg glob show open stat info diff log blame status \
    add stage tree check lint analyze inspect fetch query diagnostics";
const SHELLS: &str = "bash shell powershell terminal stdin";
/// The agents' own tools. A call of one that names nothing has not been understood.
const ALWAYS_ACT: &str =
    "bash shell powershell run_shell_command write write_file create edit replace apply_patch";

/// The last word of a field that names a file.
const PATH_WORDS: &str = "path paths filepath pathname file files filename notebook uri dir directory folder \
    source src from destination dest target to";
const FOLDER_WORDS: &str = "workdir cwd working repo repository root workspace";
const OLD_WORDS: &str = "old search find needle pattern regex original";
const PROSE_WORDS: &str = "description explanation instruction instructions reason";

#[derive(Debug)]
pub enum Action {
    /// The steps that follow happen in this folder.
    Enter(String),
    Shell(String),
    PowerShell(String),
    /// A program and its arguments, with no shell.
    Program(Vec<String>),
    Patch(String),
    Write(String, Rc<[Edit]>),
    Remove(String),
    /// A tool whose name does not say what it does is given this path.
    Handle(String),
    /// A tool that runs git is told to skip the hooks.
    SkipHooks,
}

/// A string anywhere in a tool's input, with the words of its key.
struct Field<'a> {
    key: Vec<String>,
    text: &'a str,
}

impl Field<'_> {
    fn is_base_folder(&self) -> bool {
        has(&self.key, FOLDER_WORDS) || self.key == ["project", "path"]
    }

    fn is_path(&self) -> bool {
        let is_named = among(self.key.last().map_or("", String::as_str), PATH_WORDS)
            || self.key.starts_with(&["path".into()]);
        // A notebook cell's text is its `new_source`.
        is_named && !self.is_base_folder() && self.key != ["new", "source"] && !self.text.contains('\n')
    }

    fn path(&self) -> String {
        match self.text.strip_prefix("file://") {
            Some(path) => percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned(),
            None => self.text.to_owned(),
        }
    }
}

pub fn actions(tool: &str, input: &Value) -> Result<Vec<Action>> {
    // Of `mcp__server__write_file`, only the last part says what it does.
    let mut name = words(tool.rsplit("__").next().unwrap_or(tool));
    let command = input.get("command").or(input.get("cmd")).unwrap_or(input);
    if let Some(mode) = command.as_str().filter(|mode| has(&name, "editor") && !mode.contains(' ')) {
        name = words(mode);
    }
    let fields = fields("", input);
    let paths = || fields.iter().filter(|field| field.is_path());
    let mut found: Vec<Action> = if has(&name, SHELLS) || tool.eq_ignore_ascii_case("powershell") {
        let typed = ["input", "chars"].iter().find_map(|key| input.get(key)).filter(|_| command.is_object());
        running(tool, typed.unwrap_or(command))
    } else if has(&name, REMOVES) {
        paths().map(|field| Action::Remove(field.path())).collect()
    } else if has(&name, WRITES) {
        let is_read = |field: &&Field| has(&name, "copy") && has(&field.key, "source src from");
        let written = paths().filter(|field| !is_read(field));
        let has_no_path = paths().next().is_none();
        let is_patch = |field: &&Field| {
            (has_no_path || has(&field.key, "patch diff")) && patches::names_a_file(field.text)
        };
        let patches = fields.iter().filter(is_patch).map(|field| Action::Patch(field.text.to_owned()));
        let edits: Rc<[Edit]> = edits(input).into();
        written.map(|field| Action::Write(field.path(), edits.clone())).chain(patches).collect()
    } else if command.is_string() || command.is_array() {
        running(tool, command)
    } else if has(&name, READS) {
        Vec::new()
    } else {
        paths().map(|field| Action::Handle(field.path())).collect()
    };
    if found.is_empty() && among(&tool.to_lowercase(), ALWAYS_ACT) {
        bail!("the hook's input has no command or path for this tool");
    }
    if has(&name, "commit push merge") && input.as_object().into_iter().flatten().any(skips_hooks) {
        found.push(Action::SkipHooks);
    }
    let runs = matches!(found.first(), Some(Action::Shell(_) | Action::PowerShell(_) | Action::Program(_)));
    let is_folder = |field: &&Field| field.is_base_folder() || (runs && has(&field.key, "dir directory"));
    let folder = fields.iter().find(is_folder).map(|field| Action::Enter(field.path()));
    Ok(folder.into_iter().chain(found).collect())
}

fn skips_hooks((key, value): (&String, &Value)) -> bool {
    let key = words(key);
    has(&key, "verify hooks") && *value == has(&key, "no skip")
}

fn running(tool: &str, command: &Value) -> Vec<Action> {
    match command {
        Value::String(script) if tool.to_lowercase().contains("powershell") => {
            vec![Action::PowerShell(script.clone())]
        }
        // There Codex and Copilot call PowerShell by the name Bash.
        Value::String(script) if cfg!(windows) => {
            vec![Action::Shell(script.clone()), Action::PowerShell(script.clone())]
        }
        Value::String(script) => vec![Action::Shell(script.clone())],
        Value::Array(words) => {
            vec![Action::Program(words.iter().filter_map(|word| Some(word.as_str()?.to_owned())).collect())]
        }
        _ => Vec::new(),
    }
}

/// Each object of the input that holds text is one edit.
fn edits(input: &Value) -> Vec<Edit> {
    let (mut old, mut found, mut new) = (None, Vec::new(), Vec::new());
    for (key, value) in input.as_object().into_iter().flatten() {
        for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            match item.as_str().map(|text| Field { key: words(key), text }) {
                Some(field) if field.is_path() || has(&field.key, PROSE_WORDS) => {}
                Some(field) if has(&field.key, OLD_WORDS) => old = Some(field.text),
                Some(field) => new.push(field),
                None => found.extend(edits(item)),
            }
        }
    }
    found.extend(new.into_iter().map(|field| match old {
        Some(old) if has(&field.key, "new repl replace replacement") => {
            Edit::Replace { old: old.to_owned(), new: field.text.to_owned() }
        }
        _ if has(&field.key, "content contents file") && input["mode"] != "append" => {
            Edit::Whole(field.text.to_owned())
        }
        _ => Edit::Insert(field.text.to_owned()),
    }));
    found
}

fn fields<'a>(key: &str, value: &'a Value) -> Vec<Field<'a>> {
    match value {
        Value::String(text) if !text.is_empty() => vec![Field { key: words(key), text }],
        Value::Array(items) => items.iter().flat_map(|item| fields(key, item)).collect(),
        Value::Object(table) => table.iter().flat_map(|(key, value)| fields(key, value)).collect(),
        _ => Vec::new(),
    }
}

/// `relative_path` and `relativePath` are both `relative` and `path`.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for c in name.chars() {
        spaced.extend((c.is_uppercase() && previous.is_lowercase()).then_some(' '));
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

fn has(words: &[String], any: &str) -> bool {
    words.iter().any(|word| among(word, any))
}
