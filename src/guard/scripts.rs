//! Code that a command hands to a shell or an interpreter.

use super::Denial;
use super::inline_allows;
use super::options::{OptionSpec, among};
use super::paths::Alteration;
use super::session::{Checked, Session};
use super::words::UNKNOWN_TEXT;
use crate::git::Repo;

pub const SHELLS: &str = "sh bash zsh dash ksh ash fish";
/// A script file is read only if it holds one of these.
const AT_STAKE: [&str; 9] =
    ["no-verify", "no-hooks", "hookspath", "git commit", "jj git", ".git/", "xp-hooks", "gitleaks", "frozen"];
const STARTS_PROGRAMS: [&str; 5] = ["system", "exec", "spawn", "subprocess", "popen"];
const ALTERS_FILES: [&str; 8] =
    ["unlink", "remove(", "rmtree", "rmsync", "rm_", "chmod", "rename", "truncate"];
const WRITES_FILES: [&str; 4] = ["writefile", "appendfile", "file.write", "file_put_contents"];

pub fn is_interpreter(name: &str) -> bool {
    among(
        name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
        "python py node bun deno ruby perl php",
    )
}

impl Session {
    pub fn script_with(&mut self, script: &str, args: &[String], input: &str) -> Checked<String> {
        let outer = self.scope.arguments.replace(args.to_vec());
        let output = self.nested(|this| this.script(script, input));
        self.scope.arguments = outer;
        output
    }

    /// Judges the code that this program would run; false if it is not such a program.
    pub fn runs_code(&mut self, path: &str, name: &str, args: &[String], input: &str) -> Checked<bool> {
        if among(name, SHELLS) {
            self.in_subshell(|this| this.shell(args, input))?;
        } else if let ("source" | ".", Some((file, args))) = (name, args.split_first()) {
            self.script_file(file, args, input)?;
        } else if among(name, "pwsh powershell cmd") {
            let start = args.iter().position(|arg| among(&arg.to_lowercase(), "-c -command /c"));
            let script = start.map_or(input.to_owned(), |at| args[at + 1..].join(" "));
            self.in_subshell(|this| this.powershell(&script))?;
        } else if is_interpreter(name) {
            self.interpreter(name, args, input)?;
        } else if path.contains('/') {
            return self.in_subshell(|this| this.script_file(path, args, input));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn shell(&mut self, args: &[String], input: &str) -> Checked {
        let (mut at, mut letters) = (0, String::new());
        while let Some(option) = args.get(at).filter(|arg| arg.starts_with(['-', '+'])) {
            let bundle = if option.starts_with("--") { "" } else { option };
            at += 1 + usize::from(bundle.ends_with(['o', 'O']) || among(option, "--rcfile --init-file"));
            letters += bundle;
        }
        match args.get(at..).and_then(<[String]>::split_first) {
            _ if letters.contains('n') => Ok(()),
            Some((script, rest)) if letters.contains('c') => {
                self.script_with(script, rest.get(1..).unwrap_or_default(), input).map(drop)
            }
            Some((file, rest)) if !letters.contains('s') => self.script_file(file, rest, input).map(drop),
            _ => self.script_with(input, args.get(at..).unwrap_or_default(), UNKNOWN_TEXT).map(drop),
        }
    }

    /// A script that the agent may have written is read. One that is committed is the project's own business.
    fn script_file(&mut self, file: &str, args: &[String], input: &str) -> Checked<bool> {
        let Some(text) = (if file == "/dev/stdin" { Some(input.to_owned()) } else { self.read(file) }) else {
            return Ok(false);
        };
        if file.ends_with("install.sh") && text.contains("xp-hooks") {
            let forced = args.iter().any(|arg| arg == "--force");
            return if forced { Err(Denial::ForPeople("install --force")) } else { Ok(true) };
        }
        let first_line = text.lines().next().filter(|line| line.starts_with("#!"));
        let is_shell = first_line.is_none_or(|line| line.split([' ', '/']).any(|word| among(word, SHELLS)));
        let lowercase = text.to_lowercase();
        if !is_shell
            || !AT_STAKE.iter().any(|word| lowercase.contains(word))
            || self.is_the_projects(file, &text)
        {
            return Ok(false);
        }
        self.script_with(&text, args, input).map(|_| true)
    }

    fn is_the_projects(&self, file: &str, text: &str) -> bool {
        let (path, checkout) = (self.place(file), &self.protected.checkout);
        let committed = || {
            let inside = path.strip_prefix(&checkout.root).ok()?.to_str()?.replace('\\', "/");
            let repo = Repo::open_at(&checkout.root).ok()?;
            Some(crate::text::decode(&repo.blob(repo.find(&format!("HEAD:{inside}"))?).ok()?))
        };
        path.starts_with(&checkout.common_dir) || committed().is_some_and(|committed| committed == text)
    }

    /// Other languages are not parsed: only their string literals are looked at, as commands and as paths.
    fn interpreter(&mut self, name: &str, args: &[String], input: &str) -> Checked {
        let edits_in_place = among(name, "perl ruby");
        let syntax = if edits_in_place {
            OptionSpec::new("eE", "").attached("iIMm")
        } else {
            OptionSpec::new("cepr", "eval print")
        };
        let options = syntax.parse(args);
        let inline = options.values("ceEpr", "eval print").join("\n");
        let code = if inline.is_empty() { input } else { &inline };
        if edits_in_place && options.has("i", "") {
            let code = code.trim();
            let text =
                if code.starts_with("s/") { inline_allows::inserted_by_sed(code) } else { code.to_owned() };
            self.rewrite_all(&options.operands, text)?;
        }
        let lowercase = code.to_lowercase();
        let uses = |words: &[&str]| words.iter().any(|word| lowercase.contains(word));
        let (starts, alters, writes) = (uses(&STARTS_PROGRAMS), uses(&ALTERS_FILES), uses(&WRITES_FILES));
        if inline_allows::holds_one(code) && (writes || uses(&[".write", "file=", "inplace", "\">", "'>"])) {
            return Err(Denial::InlineAllow);
        }
        let pieces: Vec<&str> = code.split(['"', '\'']).collect();
        for (at, piece) in pieces.iter().enumerate().filter(|(_, piece)| !piece.contains('\n')) {
            let after = &pieces[at + 1..];
            if starts && among(piece, "git xp-hooks") {
                let listed = after
                    .as_chunks::<2>()
                    .0
                    .iter()
                    .take_while(|[gap, _]| gap.trim_matches([' ', '\n', '[']) == ",");
                let words = [*piece].into_iter().chain(listed.map(|[_, word]| *word)).map(str::to_owned);
                self.command(&words.collect::<Vec<_>>(), UNKNOWN_TEXT)?;
            } else if starts && ["git ", "xp-hooks ", "rm "].iter().any(|start| piece.starts_with(start)) {
                self.in_subshell(|this| this.script(piece, UNKNOWN_TEXT))?;
            } else if piece.contains('.')
                && piece.len() > 2
                && (alters || writes || is_opened_to_write(after))
            {
                self.touch_lightly(piece, Alteration::Spread)?;
            }
        }
        Ok(())
    }
}

/// As in `open(PATH, "w")` and `Path(PATH).write_text(…)`.
fn is_opened_to_write(after: &[&str]) -> bool {
    match after {
        [next, ..] if next.starts_with(").write") => true,
        [gap, mode, ..] => {
            among(&gap.replace(' ', ""), ", ,mode=")
                && among(mode.trim_end_matches(['b', 't']), "w a x w+ a+ r+")
        }
        _ => false,
    }
}
