//! From a command's words to the program that it finally runs.

use super::Denial;
use super::inline_allows::{self, CARRIED};
use super::options::{OptionSpec, among};
use super::session::{Checked, Session};
use super::words::{self, UNKNOWN, UNKNOWN_TEXT};
use super::{file_commands, front_ends, scripts};

/// Programs that run the command that follows their own options.
const WRAPPERS: &str = "env sudo doas su runuser command builtin exec time nohup nice ionice chrt taskset timeout gtimeout \
    stdbuf setsid flock script watch strace ltrace busybox caffeinate unbuffer noglob coproc";
/// Programs whose arguments are only text.
const TEXT_TOOLS: &str = "echo printf cat grep egrep rg ag man which type ls gh glab test [ : true false";

/// `/usr/bin/Git.exe` is `git`, and the `xp-hooks@1` of `npx` or `uvx` is `xp-hooks`.
pub fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
    let name = name.split_once('@').map_or(name.as_str(), |(name, _version)| name);
    name.strip_suffix(".exe").unwrap_or(name).to_owned()
}

/// Whether it is worth following when it appears among an unfamiliar program's arguments, as in `uv run git …`.
fn is_followed(word: &str) -> bool {
    let name = program_name(word);
    ["git jj xp-hooks", scripts::SHELLS, front_ends::NAMES].iter().any(|names| among(&name, names))
}

fn is_known(word: &str) -> bool {
    let name = program_name(word);
    is_followed(word)
        || scripts::is_interpreter(&name)
        || [WRAPPERS, TEXT_TOOLS, file_commands::NAMES, "xargs find"].iter().any(|names| among(&name, names))
}

impl Session {
    /// Judges one command, and returns what is known of its output.
    pub fn command(&mut self, words: &[String], input: &str) -> Checked<String> {
        let Some((first, args)) = words.split_first() else { return Ok(String::new()) };
        self.spend(words.len())?;
        // While a function is being read, its name means the program: `git() { command git "$@"; }`.
        let Some(body) = self.functions.remove(first) else {
            let output = self.nested(|this| this.program(first, args, input));
            self.has_acted |= !["cd pushd set", TEXT_TOOLS].iter().any(|names| among(first, names));
            return output;
        };
        let output = self.script_with(&body, args, input);
        self.functions.insert(first.clone(), body);
        output
    }

    fn program(&mut self, path: &str, args: &[String], input: &str) -> Checked<String> {
        let name = program_name(path);
        if let Some(output) = self.output_of(&name, args, input) {
            return Ok(output);
        }
        let operands = || OptionSpec::new("", "").parse(args).operands;
        match name.as_str() {
            "git" | "hub" => return self.git(args, input),
            "xp-hooks" => xp_hooks(args)?,
            "jj" => self.jj(args, input)?,
            "npm" | "pnpm" | "yarn"
                if operands().first().is_some_and(|verb| among(verb, "version config")) =>
            {
                front_ends::check_options(&name, args)?
            }
            _ if among(&name, front_ends::NAMES) => front_ends::check_options(&name, args)?,
            "cd" | "pushd" | "set-location" => {
                let home = self.variable("HOME").unwrap_or_default();
                self.change_folder(operands().first().unwrap_or(&home.as_str()));
            }
            "eval" | "iex" | "invoke-expression" => return self.script(&args.join(" "), input),
            "trap" => drop(self.script(operands().first().unwrap_or(&""), input)?),
            "alias" => args.iter().try_for_each(|definition| self.alias(definition))?,
            "read" => operands().iter().try_for_each(|name| self.assign(name, input.trim().to_owned()))?,
            "set" if args.first().is_some_and(|first| first == "--") => {
                self.scope.arguments = Some(args[1..].to_vec())
            }
            "xargs" => return self.xargs(args, input),
            "find" => return self.find(args),
            "cargo" if operands().starts_with(&["uninstall", "xp-hooks"]) => return Err(Denial::Hooks),
            "pre-commit" | "prek" | "lefthook" if overwrites_hooks(args) => return Err(Denial::Hooks),
            _ if name.starts_with("git-") && !among(&name, "git-lfs") => {
                return self.git(&[&[name["git-".len()..].to_owned()], args].concat(), input);
            }
            _ if name.contains(UNKNOWN) => {
                xp_hooks(args)?;
                return self.git(args, input);
            }
            _ if among(&name, WRAPPERS) => return self.in_subshell(|this| this.wrapper(&name, args, input)),
            _ if among(&name, file_commands::NAMES) => self.file_command(&name, args, input)?,
            _ if among(&name, TEXT_TOOLS) => return Ok(UNKNOWN_TEXT.into()),
            _ if self.runs_code(path, &name, args, input)? => {}
            _ => {
                if let Some(at) = args.iter().position(|arg| is_followed(arg)) {
                    self.command(&args[at..], input)?;
                }
            }
        }
        let given = [path, input, &file_commands::text_given(&name, args)];
        let carries = given.into_iter().any(inline_allows::holds_one);
        Ok([UNKNOWN].into_iter().chain(carries.then_some(CARRIED)).collect())
    }

    /// What the simplest programs print.
    fn output_of(&mut self, name: &str, args: &[String], input: &str) -> Option<String> {
        let operands = OptionSpec::new("", "").parse(args).operands;
        let shown = |path: std::path::PathBuf| path.to_string_lossy().into_owned();
        let text = match name {
            "echo" => {
                let flags = args.iter().take_while(|arg| among(arg, "-n -e -E -ne -en")).count();
                args[flags..].join(" ").replace("\\n", "\n")
            }
            "printf" => return Some(printf(args.strip_prefix(&["--".to_owned()]).unwrap_or(args))),
            "cat" | "head" | "tail" | "uniq" if operands.is_empty() => return Some(input.to_owned()),
            "grep" | "egrep" if operands.len() == 1 => return Some(grep(operands[0], args, input)),
            "cat" => self.read(operands.first()?)?,
            "ls" => operands
                .iter()
                .map(|name| format!("{name}{}\n", if self.place(name).is_dir() { "/*" } else { "" }))
                .collect(),
            "pwd" => shown(self.cwd().to_owned()),
            "realpath" | "readlink" => shown(self.place(operands.first()?)),
            "dirname" => operands.first()?.rsplit_once('/').map_or(".", |(folder, _)| folder).to_owned(),
            "mktemp" => {
                let made = std::env::temp_dir().join("mktemp");
                self.made.insert(super::paths::real(&made), String::new());
                shown(made)
            }
            "which" | "command" if name == "which" || args.first()?.eq_ignore_ascii_case("-v") => {
                match *operands.first()? {
                    "xp-hooks" => shown(std::env::current_exe().ok()?),
                    other => format!("/usr/bin/{other}"),
                }
            }
            _ => return None,
        };
        Some(text + "\n")
    }

    fn alias(&mut self, definition: &str) -> Checked {
        let Some((name, body)) = definition.split_once('=') else { return Ok(()) };
        self.in_subshell(|this| this.script(body, UNKNOWN_TEXT))?;
        self.functions.insert(name.to_owned(), format!("{body} \"$@\""));
        Ok(())
    }

    /// Skips the wrapper's own options. A word after an option is its value, unless it is a program that we know.
    fn wrapper(&mut self, name: &str, args: &[String], input: &str) -> Checked<String> {
        let mut own_operands = usize::from(among(name, "flock su script taskset"));
        let mut previous = "";
        for (at, arg) in args.iter().enumerate() {
            let (option, value) = match arg.split_once('=') {
                Some((option, value)) if arg.starts_with("--") => (option, value),
                _ if name == "env" && arg.len() > 2 && (arg.starts_with("-S") || arg.starts_with("-C")) => {
                    arg.split_at(2)
                }
                _ => (previous, arg.as_str()),
            };
            let takes_script =
                among(name, "su runuser flock script") && option.starts_with('-') && option.ends_with('c');
            if takes_script || among(option, "--command --split-string") || (name == "env" && option == "-S")
            {
                return self.script_with(&format!("{value} \"$@\""), &args[at + 1..], input);
            } else if option == "--chdir" || matches!((name, option), ("env", "-C") | ("sudo", "-D")) {
                self.change_folder(value);
            } else if arg.starts_with('-') || arg.starts_with(|c: char| c.is_ascii_digit()) {
            } else if let Some((variable, value)) =
                arg.split_once('=').filter(|(variable, _)| !variable.contains(' '))
            {
                self.assign(variable, value.to_owned())?;
            } else if among(previous, "-u -g -a --user --group --unset") && at + 1 < args.len() {
            } else if name == "watch" {
                return self.script(&args[at..].join(" "), input);
            } else if is_known(arg) || arg.contains(UNKNOWN) && own_operands == 0 && name != "timeout" {
                return self.command(&args[at..], input);
            } else if !previous.starts_with('-') || previous == "--" {
                match own_operands.checked_sub(1) {
                    Some(left) => own_operands = left,
                    None => return self.command(&args[at..], input),
                }
            }
            previous = if option == previous { arg } else { "" };
        }
        Ok(UNKNOWN_TEXT.into())
    }

    fn xargs(&mut self, args: &[String], input: &str) -> Checked<String> {
        let mut at = 0;
        while let Some(option) = args.get(at).filter(|arg| arg.starts_with('-')) {
            at += 1 + usize::from(among(
                option,
                "-I -J -n -P -L -s -d -E -a --max-args --max-procs --delimiter",
            ));
        }
        let (own, command) = args.split_at(at.min(args.len()));
        let items = input.split(|c: char| c.is_whitespace() || c == '\0').filter(|item| !item.is_empty());
        let items = items.map(|item| item.trim_matches(['"', '\'']).to_owned());
        let options = OptionSpec::new("IJnPLsdEa", "").attached("i").parse(own);
        match options.values("IJi", "replace").last().map(|blank| if blank.is_empty() { "{}" } else { blank })
        {
            Some(blank) => items.into_iter().try_for_each(|item| self.command_for(command, blank, &item))?,
            None if command.is_empty() => return Ok(input.to_owned()),
            None => {
                drop(self.command(&command.iter().cloned().chain(items).collect::<Vec<_>>(), UNKNOWN_TEXT)?)
            }
        }
        Ok(UNKNOWN_TEXT.into())
    }

    /// Judges `command` with `item` in place of `blank`.
    pub fn command_for(&mut self, command: &[String], blank: &str, item: &str) -> Checked {
        self.spend(command.iter().map(|word| word.len() + word.matches(blank).count() * item.len()).sum())?;
        let words: Vec<String> = command.iter().map(|word| word.replace(blank, item)).collect();
        self.in_subshell(|this| this.command(&words, UNKNOWN_TEXT)).map(drop)
    }
}

fn xp_hooks(args: &[String]) -> Checked {
    let options = OptionSpec::new("C", "reason until preset agent ci format reply sign").parse(args);
    let given = |name: &str| args.iter().any(|arg| arg.split('=').next() == Some(name));
    Err(Denial::ForPeople(match options.operands.first().copied() {
        _ if options.has("h", "help") => return Ok(()),
        Some("uninstall") if options.operands.len() == 1 => "uninstall",
        Some("allow") => "allow",
        Some("approve") => "approve",
        Some("review") if given("--sign") => "review --sign",
        Some("install") if given("--force") => "install --force",
        Some("seal") if given("--override") => "seal --override",
        Some("seal") if given("--sign") => "seal --sign",
        _ => return Ok(()),
    }))
}

/// Other hook managers take the shims' place when they install or uninstall by force.
fn overwrites_hooks(args: &[String]) -> bool {
    let options = OptionSpec::new("ct", "config hook-type").parse(args);
    options.operands.first().is_some_and(|command| among(command, "install uninstall"))
        && options.has("f", "force overwrite")
}

/// The lines that grep may let through, so that `find | grep | xargs` is judged on the files that it picks.
fn grep(pattern: &str, args: &[String], input: &str) -> String {
    let options = OptionSpec::new("", "").parse(args);
    let pattern = pattern.replace(r"\|", "|").replace(r"\(", "(").replace(r"\)", ")");
    let matcher =
        regex::RegexBuilder::new(&pattern).case_insensitive(options.has("i", "ignore-case")).build();
    let is_plain =
        !pattern.contains(UNKNOWN) && !options.has("fxwz", "file line-regexp word-regexp null-data");
    let Some(matcher) = matcher.ok().filter(|_| is_plain) else { return input.to_owned() };
    let inverted = options.has("v", "invert-match");
    let kept = input.lines().filter(|line| line.contains(UNKNOWN) || matcher.is_match(line) != inverted);
    kept.flat_map(|line| [line, "\n"]).collect()
}

/// Enough of printf for `%s` and escapes.
fn printf(args: &[String]) -> String {
    let Some((format, values)) = args.split_first() else { return String::new() };
    let format = words::unescape(format);
    let pieces: Vec<&str> = format.split("%s").collect();
    if pieces.len() == 1 || values.is_empty() || format.len() * values.len() > 1 << 20 {
        return [format.as_str()]
            .into_iter()
            .chain(values.iter().map(String::as_str))
            .collect::<Vec<_>>()
            .join(" ");
    }
    let round = |values: &[String]| -> String {
        let blanks = values.iter().map(String::as_str).chain(std::iter::repeat(""));
        pieces.iter().zip(blanks).flat_map(|(piece, value)| [*piece, value]).collect()
    };
    values.chunks(pieces.len() - 1).map(round).collect()
}
