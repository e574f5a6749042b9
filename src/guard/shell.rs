//! Follows a shell script through every branch, handing each command on with what is known of its input.

use tree_sitter::Node;

use super::Denial;
use super::inline_allows::TextChange;
use super::options::among;
use super::paths::Alteration;
use super::session::{Checked, Session};
use super::syntax::{DOCUMENT, HereDocument, children, text};
use super::words::UNKNOWN_TEXT;

/// A script that does not parse is refused only if it holds one of these words.
const AT_STAKE: &str = "git gitleaks gitleaksignore xp frozen jj claude codex copilot cursor gemini opencode";

/// What reaches a statement from outside it.
#[derive(Clone, Copy)]
struct Feed<'a> {
    input: &'a str,
    /// Arguments that stood after a redirection; they belong to the last command.
    late: &'a [String],
}

/// What a statement's redirections come to.
#[derive(Default)]
struct Redirections {
    input: Option<String>,
    outputs: Vec<(String, bool)>,
    late: Vec<String>,
}

impl Session {
    /// Returns what is known of the script's output.
    pub fn script(&mut self, source: &str, input: &str) -> Checked<String> {
        let (output, is_sound) = self.best_reading(source, input)?;
        let at_stake =
            |source: String| source.split(|c: char| !c.is_alphabetic()).any(|word| among(word, AT_STAKE));
        if !is_sound && at_stake(source.to_lowercase()) { Err(Denial::Unreadable) } else { Ok(output) }
    }

    /// Follows as much as parses, and says whether that was all.
    fn best_reading(&mut self, source: &str, input: &str) -> Checked<(String, bool)> {
        let (tree, source) = self.parse(source)?;
        let output = self.statement(tree.root_node(), &source, Feed { input, late: &[] })?;
        Ok((output, !tree.root_node().has_error()))
    }

    /// Simple PowerShell reads as shell does, once its paths have forward slashes.
    pub fn powershell(&mut self, source: &str) -> Checked<String> {
        let source = source.replace('\\', "/").replace("`\r\n", " ").replace("`\n", " ").replace('`', "\\");
        let source = source.replace("@'", "'").replace("'@", "'").replace("$env:", "");
        Ok(self.best_reading(source.trim_start_matches(['&', ' ']), UNKNOWN_TEXT)?.0)
    }

    pub fn substitution(&mut self, node: Node, source: &str) -> Checked<String> {
        let raw = text(node, source).trim_start();
        if !raw.starts_with('`') {
            return self.sequence(&children(node), source, Feed { input: UNKNOWN_TEXT, late: &[] });
        }
        // The grammar joins neighbouring backquoted commands, and does not look into nested ones.
        let scripts: Vec<_> =
            raw.replace("\\`", "\0").split('`').map(|script| script.replace('\0', "`")).collect();
        scripts.iter().skip(1).step_by(2).map(|script| self.script(script, UNKNOWN_TEXT)).collect()
    }

    fn statement(&mut self, node: Node, source: &str, feed: Feed) -> Checked<String> {
        let nothing = |()| String::new();
        let output = self.nested(|this| match node.kind() {
            "command" => this.redirected(node, &[], source, feed),
            "file_redirect" => {
                this.redirections(&[node], source).and_then(|found| this.write(&found, "")).map(nothing)
            }
            "pipeline" => this.pipeline(&children(node), source, feed),
            "list" | "redirected_statement" => this.chain(node, source, feed),
            "subshell" => this.in_subshell(|this| this.sequence(&children(node), source, feed)),
            "variable_assignment" => this.assignment(node, source).map(nothing),
            "declaration_command" => this.declaration(node, source).map(nothing),
            "for_statement" => this.for_loop(node, source, feed),
            "function_definition" => this.function(node, source).map(nothing),
            "command_substitution" | "process_substitution" | "string" => {
                this.value(node, source).map(drop).map(nothing)
            }
            _ => this.sequence(&children(node), source, feed),
        })?;
        self.spend(output.len())?;
        Ok(output)
    }

    fn sequence(&mut self, nodes: &[Node], source: &str, feed: Feed) -> Checked<String> {
        let mut output = String::new();
        for (index, &node) in nodes.iter().enumerate() {
            let late = if index + 1 == nodes.len() { feed.late } else { &[] };
            output += &self.statement(node, source, Feed { late, ..feed })?;
        }
        Ok(output)
    }

    fn pipeline(&mut self, nodes: &[Node], source: &str, feed: Feed) -> Checked<String> {
        let mut flowing = feed.input.to_owned();
        for (index, &node) in nodes.iter().enumerate().filter(|(_, node)| node.kind() != "comment") {
            let late = if index + 1 == nodes.len() { feed.late } else { &[] };
            flowing = self.statement(node, source, Feed { input: &flowing, late })?;
        }
        Ok(flowing)
    }

    fn chain(&mut self, node: Node, source: &str, feed: Feed) -> Checked<String> {
        let (links, mut output) = (links(node), String::new());
        for (index, (link, redirects)) in links.iter().enumerate() {
            let late = if index + 1 == links.len() { feed.late } else { &[] };
            output += &self.redirected(*link, redirects, source, Feed { late, ..feed })?;
        }
        Ok(output)
    }

    fn redirected(&mut self, node: Node, outer: &[Node], source: &str, feed: Feed) -> Checked<String> {
        let own = if node.kind() == "command" { children(node) } else { Vec::new() };
        let (redirects, parts): (Vec<_>, Vec<_>) = own.into_iter().partition(is_redirect);
        let mut found = self.redirections(&[&redirects, outer].concat(), source)?;
        found.late.extend_from_slice(feed.late);
        let inner = Feed { input: found.input.as_deref().unwrap_or(feed.input), late: &found.late };
        let output = match node.kind() {
            "command" => self.simple(&parts, source, inner)?,
            _ => self.statement(node, source, inner)?,
        };
        self.write(&found, &output)?;
        Ok(output)
    }

    fn simple(&mut self, parts: &[Node], source: &str, feed: Feed) -> Checked<String> {
        let (before, words): (Vec<_>, Vec<_>) = parts
            .iter()
            .partition(|part| matches!(part.kind(), "variable_assignment" | "subshell" | "comment"));
        let mut words = self.fields(&words, source)?;
        words.extend_from_slice(feed.late);
        if before.is_empty() {
            return self.command(&words, feed.input);
        }
        self.in_subshell(|this| {
            this.sequence(&before, source, feed)?;
            this.command(&words, feed.input)
        })
    }

    fn redirections(&mut self, nodes: &[Node], source: &str) -> Checked<Redirections> {
        let mut found = Redirections::default();
        for &node in nodes {
            let operator =
                node.children(&mut node.walk()).find(|part| !part.is_named()).map_or("", |part| part.kind());
            let words: Vec<_> =
                children(node).into_iter().filter(|word| word.kind() != "file_descriptor").collect();
            let mut words = self.fields(&words, source)?.into_iter();
            let target =
                if operator.ends_with('-') { String::new() } else { words.next().unwrap_or_default() };
            match operator {
                "<<<" => {
                    found.input = Some([target].into_iter().chain(&mut words).collect::<Vec<_>>().join(" "))
                }
                "<" => found.input = Some(self.input_from(&target)?),
                ">&" | "<&" if target.bytes().all(|c| c.is_ascii_digit() || c == b'-') => {}
                _ => found.outputs.push((target, operator.ends_with(">>"))),
            }
            found.late.extend(words);
        }
        Ok(found)
    }

    fn write(&mut self, found: &Redirections, output: &str) -> Checked {
        for (target, appends) in &found.outputs {
            self.touch(target, Alteration::Write)?;
            self.edit(
                target,
                &[if *appends { TextChange::Insert } else { TextChange::Whole }(output.to_owned())],
            )?;
            let before = self.made.remove(&self.place(target)).filter(|_| *appends).unwrap_or_default();
            self.spend(output.len())?;
            self.made.insert(self.place(target), before + output);
        }
        Ok(())
    }

    fn input_from(&mut self, name: &str) -> Checked<String> {
        let number = name.strip_prefix(DOCUMENT).and_then(|number| number.parse::<usize>().ok());
        match number.and_then(|number| self.documents.get(number)).cloned() {
            // It expands as a double-quoted string does.
            Some(HereDocument { body, expands: true }) if body.contains(['$', '`']) => {
                let quoted = format!("_=\"{}\"", body.replace("\\\"", "\"").replace('"', "\\\""));
                self.best_reading(&quoted, UNKNOWN_TEXT)?;
                Ok(self.scope.variables.remove("_").unwrap_or(body))
            }
            Some(document) => Ok(document.body),
            None => Ok(self.read(name).unwrap_or_else(|| UNKNOWN_TEXT.into())),
        }
    }

    fn assignment(&mut self, node: Node, source: &str) -> Checked {
        let name = node.child_by_field_name("name").map_or("", |name| text(name, source));
        let mut value = match node.child_by_field_name("value") {
            Some(value) => self.value(value, source)?,
            None => String::new(),
        };
        if text(node, source).get(name.len()..).is_some_and(|rest| rest.starts_with("+=")) {
            value.insert_str(0, &self.variable(name).unwrap_or_default());
        }
        self.assign(name, value)
    }

    fn declaration(&mut self, node: Node, source: &str) -> Checked {
        for child in children(node) {
            if child.kind() == "variable_assignment" {
                self.assignment(child, source)?;
            } else if let Some((name, value)) = self.value(child, source)?.split_once('=') {
                self.assign(name, value.to_owned())?;
            }
        }
        Ok(())
    }

    fn for_loop(&mut self, node: Node, source: &str, feed: Feed) -> Checked<String> {
        let name = node.child_by_field_name("variable").map_or("", |name| text(name, source));
        let listed: Vec<_> = node.children_by_field_name("value", &mut node.walk()).collect();
        let mut values = self.fields(&listed, source)?;
        if values.is_empty() {
            values = self.scope.arguments.clone().unwrap_or_else(|| vec![UNKNOWN_TEXT.into()]);
        }
        let mut output = String::new();
        for value in values {
            self.assign(name, value)?;
            output += &self.sequence(node.child_by_field_name("body").as_slice(), source, feed)?;
        }
        Ok(output)
    }

    /// An agent's shell may outlive the call, so the body is judged even if nothing calls it now.
    fn function(&mut self, node: Node, source: &str) -> Checked {
        let [name, body] = ["name", "body"].map(|field| node.child_by_field_name(field));
        self.in_subshell(|this| {
            this.scope.arguments = None;
            this.sequence(&children(node), source, Feed { input: UNKNOWN_TEXT, late: &[] })
        })?;
        self.functions.extend(
            name.zip(body).map(|(name, body)| (text(name, source).into(), text(body, source).into())),
        );
        Ok(())
    }
}

fn is_redirect(node: &Node) -> bool {
    node.kind().ends_with("_redirect")
}

/// The statements of `a && b > f || c` in order, each with its redirections.
/// The grammar nests them to the left and hangs a redirection on all that precedes it.
fn links(chain: Node) -> Vec<(Node, Vec<Node>)> {
    let (mut pending, mut found) = (vec![(chain, Vec::new())], Vec::new());
    while let Some((node, outer)) = pending.pop() {
        if !matches!(node.kind(), "list" | "redirected_statement") {
            found.push((node, outer));
            continue;
        }
        let statements = children(node).into_iter().filter(|child| child.kind() != "comment");
        let (mut redirects, parts): (Vec<_>, Vec<_>) = statements.partition(is_redirect);
        redirects.extend(outer);
        if parts.is_empty() {
            found.extend(redirects.drain(..).map(|alone| (alone, Vec::new())));
        }
        pending.extend(parts.into_iter().rev().map(|part| (part, std::mem::take(&mut redirects))));
    }
    found
}
