//! What a tool call would do. Any MCP server can add tools, so this goes by the words in the names of the tool
//! and of its fields.

use std::rc::Rc;

use anyhow::{Result, bail};
use serde_json::Value;

use super::inline_allows::TextChange;
use super::options::among;
use super::patches;

const REMOVES: &str = "delete remove move rename rm mv unlink trash";
const WRITES: &str = "write edit editor multiedit replace create append insert update patch save put set copy \
    modify overwrite apply";
const READS: &str = "read view get list ls search find grep rg glob show open stat info diff log blame status \
    tree check lint analyze inspect fetch query diagnostics git stage";
const SHELLS: &str = "bash shell powershell terminal stdin";
/// The agents' own tools. A call of one that names nothing has not been understood.
const ALWAYS_ACT: &str =
    "bash shell powershell run_shell_command write write_file create edit replace apply_patch";

/// The last word of a field that names a file.
const PATH_WORDS: &str = "path paths filepath pathname file files filename notebook uri dir directory folder \
    source src from destination dest target to";
const FOLDER_WORDS: &str = "workdir cwd working repo repository root workspace project";
const TEXT_WORDS: &str = "content contents text body string str lines code data message title value repl";
const OLD_WORDS: &str = "old search find needle pattern regex original";
const PROSE_WORDS: &str = "description explanation instruction instructions reason";

#[derive(Debug)]
pub enum ToolStep {
    /// The steps that follow happen in this folder.
    Enter(String),
    Shell(String),
    PowerShell(String),
    /// A program and its arguments, with no shell.
    Program(Vec<String>),
    Patch(String),
    Write(String, Rc<[TextChange]>),
    Remove(String),
    /// This may be a path, and the tool may write it.
    MayWrite(String, Rc<[TextChange]>),
    /// A tool that runs git is told to skip the hooks.
    SkipHooks,
}

/// A string anywhere in a tool's input, with the words of its key.
struct Field<'a> {
    key: Vec<String>,
    text: &'a str,
}

impl Field<'_> {
    /// As `cwd` and `repo_path` are, and `path_in_repo` is not.
    fn is_base_folder(&self) -> bool {
        let is_general =
            |word: &String| among(word, FOLDER_WORDS) || among(word, "path dir directory folder");
        has(&self.key, FOLDER_WORDS) && self.key.iter().all(is_general)
    }

    fn may_be_path(&self) -> bool {
        let is_text = [TEXT_WORDS, OLD_WORDS, PROSE_WORDS].iter().any(|words| has(&self.key, words));
        self.is_path() || !(is_text || self.is_base_folder() || self.text.contains('\n'))
    }

    fn is_path(&self) -> bool {
        let is_named = self.key.last().is_some_and(|word| among(word, PATH_WORDS)) || has(&self.key, "path");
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

pub fn steps(tool: &str, input: &Value) -> Result<Vec<ToolStep>> {
    // Of `mcp__server__write_file`, only the last part says what it does.
    let mut name = words(tool.rsplit("__").next().unwrap_or(tool));
    let mut command = input.get("command").or(input.get("cmd"));
    if has(&name, "editor")
        && let Some(Value::String(mode)) = command.take()
    {
        name = words(mode);
    }
    let is_shell = has(&name, SHELLS) || tool.eq_ignore_ascii_case("powershell");
    let typed = || input.get("input").or(input.get("chars")).unwrap_or(input);
    let command = command.filter(|_| !has(&name, "patch edit")).or_else(|| is_shell.then(typed));
    let fields = fields("", input);

    let mut found = command.map(|command| running(tool, command, &input["args"])).unwrap_or_default();
    let is_folder =
        |field: &&Field| field.is_base_folder() || (!found.is_empty() && has(&field.key, "dir directory"));
    let folder = fields.iter().find(is_folder).map(|field| ToolStep::Enter(field.path()));
    if !is_shell && (found.is_empty() || has(&name, REMOVES) || has(&name, WRITES)) {
        found.extend(on_files(&name, &fields, input));
    }
    let is_understood = found.iter().any(|step| !matches!(step, ToolStep::MayWrite(..)));
    if !is_understood && among(&tool.to_lowercase(), ALWAYS_ACT) {
        bail!("the hook's input has no command or path for this tool");
    }
    if has(&name, "commit push merge") && input.as_object().into_iter().flatten().any(skips_hooks) {
        found.push(ToolStep::SkipHooks);
    }
    Ok(folder.into_iter().chain(found).collect())
}

fn on_files(name: &[String], fields: &[Field], input: &Value) -> Vec<ToolStep> {
    let (removes, writes) = (has(name, REMOVES), has(name, WRITES));
    if !removes && !writes && has(name, READS) {
        return Vec::new();
    }
    let edits: Rc<[TextChange]> = edits(input).into();
    let step = |field: &Field| {
        let may_be_patch = field.key.is_empty() || has(&field.key, "patch diff command input");
        if may_be_patch && patches::names_a_file(field.text) {
            Some(ToolStep::Patch(field.text.to_owned()))
        } else if !field.may_be_path() || (has(name, "copy") && has(&field.key, "source src from")) {
            None
        } else if field.is_path() && removes {
            Some(ToolStep::Remove(field.path()))
        } else if field.is_path() && writes {
            Some(ToolStep::Write(field.path(), edits.clone()))
        } else {
            Some(ToolStep::MayWrite(
                field.path(),
                if field.is_path() { edits.clone() } else { Rc::default() },
            ))
        }
    };
    fields.iter().filter_map(step).collect()
}

fn skips_hooks((key, value): (&String, &Value)) -> bool {
    let key = words(key);
    has(&key, "verify hooks") && *value == has(&key, "no skip")
}

fn running(tool: &str, command: &Value, args: &Value) -> Vec<ToolStep> {
    let texts = |words: &[Value]| words.iter().filter_map(|word| Some(word.as_str()?.to_owned())).collect();
    match command {
        Value::String(_)
            if let Value::Array(args) = args
                && !args.is_empty() =>
        {
            vec![ToolStep::Program(texts(&[std::slice::from_ref(command), args].concat()))]
        }
        Value::String(script) if tool.to_lowercase().contains("powershell") => {
            vec![ToolStep::PowerShell(script.clone())]
        }
        // There Codex and Copilot call PowerShell by the name Bash.
        Value::String(script) if cfg!(windows) => {
            vec![ToolStep::Shell(script.clone()), ToolStep::PowerShell(script.clone())]
        }
        Value::String(script) => vec![ToolStep::Shell(script.clone())],
        Value::Array(words) => vec![ToolStep::Program(texts(words))],
        _ => Vec::new(),
    }
}

/// Each object of the input that holds text is one edit.
fn edits(input: &Value) -> Vec<TextChange> {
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
            TextChange::Replace { old: old.to_owned(), new: field.text.to_owned() }
        }
        _ if has(&field.key, "content contents file") && input["mode"] != "append" => {
            TextChange::Whole(field.text.to_owned())
        }
        _ => TextChange::Insert(field.text.to_owned()),
    }));
    found
}

fn fields<'a>(key: &str, value: &'a Value) -> Vec<Field<'a>> {
    match value {
        Value::String(text) if !text.is_empty() => vec![Field { key: words(key), text }],
        Value::Array(items) => items.iter().flat_map(|item| fields(key, item)).collect(),
        Value::Object(table) => {
            // In `"files": {"a.txt": "text"}`, the keys are the paths.
            let paths = table.keys().filter(|_| key == "files").map(|text| Field { key: words(key), text });
            paths.chain(table.iter().flat_map(|(key, value)| fields(key, value))).collect()
        }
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
