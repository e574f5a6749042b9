//! Which paths the common file tools write or remove.

use std::path::Path;

use super::inline_allows::{self, TextChange};
use super::options::{OptionSpec, among};
use super::paths::Alteration;
use super::session::{Checked, Session};
use super::words::UNKNOWN_TEXT;

pub const NAMES: &str = "rm rmdir unlink shred trash trash-put rimraf remove-item ri del erase rd \
    mv move move-item rename-item cp copy copy-item install ln rsync mkdir \
    tee sponge touch truncate gzip bzip2 xz dos2unix unix2dos vi vim nvim nano ed ex \
    set-content add-content clear-content out-file new-item \
    chmod chown chgrp chattr chflags setfacl sed gsed awk gawk yq sd dd curl wget sort tar unzip \
    patch apply_patch applypatch";

const SED: OptionSpec = OptionSpec::new("ef", "expression file").attached("i");

/// The part of a program's arguments that it may write out.
pub fn text_given(name: &str, args: &[String]) -> String {
    match name {
        "sed" | "gsed" => {
            let options = SED.parse(args);
            let first = options.operands.iter().copied().find(|word| !word.is_empty());
            let scripts = options.values("e", "expression").into_iter();
            let scripts = scripts.chain(first.filter(|_| !options.has("ef", "expression file")));
            scripts.map(inline_allows::inserted_by_sed).collect()
        }
        "sd" => OptionSpec::new("f", "flags").parse(args).after(1).join(" "),
        _ => args.join(" "),
    }
}

impl Session {
    /// `files` are rewritten by a program that may put `text` anywhere in them.
    pub fn rewrite_all(&mut self, files: &[&str], text: String) -> Checked {
        let edit = [TextChange::Scatter(text)];
        self.touch_all(files, Alteration::Write)?;
        files.iter().try_for_each(|file| self.edit(file, &edit))
    }

    pub fn file_command(&mut self, name: &str, args: &[String], input: &str) -> Checked {
        let parse = |letters, names| OptionSpec::new(letters, names).parse(args);
        match name {
            _ if among(name, "rm rmdir unlink shred trash trash-put rimraf remove-item ri del erase rd") => {
                self.touch_all(&parse("", "").operands, Alteration::Remove)
            }
            _ if among(name, "mv move move-item rename-item cp copy copy-item install ln rsync") => {
                self.copy(name, args)
            }
            "mkdir" => {
                for folder in parse("m", "mode").operands {
                    self.made.insert(self.place(folder), String::new());
                }
                Ok(())
            }
            "chmod" | "chown" | "chgrp" | "chattr" | "chflags" | "setfacl" => parse("", "")
                .operands
                .iter()
                .try_for_each(|path| self.touch_lightly(path, Alteration::Spread)),
            "sed" | "gsed" | "awk" | "gawk" | "yq" => {
                let syntax = if name.ends_with("sed") { SED } else { OptionSpec::new("fvFi", "") };
                let options = if name == "yq" { parse("", "") } else { syntax.parse(args) };
                // BSD's `sed -i ''` has an empty word before the script.
                let files = options.operands.iter().filter(|word| !word.is_empty());
                let files: Vec<_> =
                    files.skip(usize::from(!options.has("ef", "expression file"))).copied().collect();
                if options.has("i", "in-place inplace") {
                    self.rewrite_all(&files, text_given(name, args))
                } else {
                    Ok(())
                }
            }
            "sd" => self.rewrite_all(parse("f", "flags").after(2), text_given(name, args)),
            "dd" => self.rewrite_all(
                &args.iter().filter_map(|arg| arg.strip_prefix("of=")).collect::<Vec<_>>(),
                input.to_owned(),
            ),
            "curl" | "sort" => {
                self.touch_all(&parse("oHdXukt", "output").values("o", "output"), Alteration::Write)
            }
            "wget" => self
                .touch_all(&parse("O", "output-document").values("O", "output-document"), Alteration::Write),
            "tar" | "unzip" => {
                let options = parse("Cdf", "directory file");
                let extracts = name == "unzip"
                    || options.has("x", "extract")
                    || args.first().is_some_and(|mode| mode.starts_with('x'));
                self.touch_all(
                    &if extracts { options.values("Cd", "directory") } else { Vec::new() },
                    Alteration::Spread,
                )
            }
            "patch" => {
                let options = parse("ipdo", "input strip directory output");
                self.touch_all(options.operands.get(..1).unwrap_or_default(), Alteration::Write)?;
                self.patch_files(&[&options.values("i", "input"), options.after(1)].concat(), input)
            }
            "apply_patch" | "applypatch" => {
                args.iter().map(String::as_str).chain([input]).try_for_each(|text| self.patch(text))
            }
            "touch" | "truncate" => {
                self.touch_all(&parse("srdt", "size reference date").operands, Alteration::Write)
            }
            "gzip" | "bzip2" | "xz" if parse("", "").has("ckl", "stdout keep list") => Ok(()),
            "tee" | "sponge" => {
                let options = parse("", "");
                let edit = [if options.has("a", "append") { TextChange::Insert } else { TextChange::Whole }(
                    input.to_owned(),
                )];
                for file in options.operands.iter().filter(|word| **word != "-") {
                    self.spend(input.len())?;
                    self.made.insert(self.place(file), input.to_owned());
                    self.touch(file, Alteration::Write)?;
                    self.edit(file, &edit)?;
                }
                Ok(())
            }
            _ => {
                let files =
                    parse("", "").operands.into_iter().filter(|word| *word != "-").collect::<Vec<_>>();
                self.rewrite_all(&files, format!("{} {input}", text_given(name, args)))
            }
        }
    }

    pub fn patch_files(&mut self, files: &[&str], input: &str) -> Checked {
        self.patch(input)?;
        files.iter().try_for_each(|file| self.patch(&self.read(file).unwrap_or_default()))
    }

    pub fn copy(&mut self, name: &str, args: &[String]) -> Checked {
        let options = match name {
            "install" => OptionSpec::new("tSmog", "target-directory suffix mode owner group"),
            "rsync" => OptionSpec::new("ef", "exclude include filter rsh"),
            "mv" | "cp" | "ln" => OptionSpec::new("tS", "target-directory suffix"),
            _ => OptionSpec::new("", ""),
        }
        .parse(args);
        let named = options.values("t", "target-directory").pop();
        let (target, sources) = match (named, options.operands.split_last()) {
            (Some(folder), _) => (folder, &options.operands[..]),
            (None, Some((_, []))) if name == "ln" => (".", &options.operands[..]),
            (None, Some((target, sources))) => (*target, sources),
            (None, None) => return Ok(()),
        };
        let into = target.ends_with('/')
            || self.place(target).is_dir()
            || self.made.get(&self.place(target)).is_some_and(String::is_empty);
        for source in sources {
            if among(name, "mv move move-item rename-item") {
                self.touch(source, Alteration::Remove)?;
            } else if name == "ln" {
                // A second name for a protected file would be a way to write it.
                self.touch_lightly(source, Alteration::Spread)?;
            }
            let contents =
                source.ends_with("/.") || (name == "rsync" && source.ends_with('/')) || options.has("T", "");
            let file = Path::new(source)
                .file_name()
                .filter(|_| into && !contents)
                .map(|name| name.to_string_lossy());
            let written = file.map_or(target.to_owned(), |file| format!("{target}/{file}"));
            self.touch(&written, Alteration::Spread)?;
            self.touch(&written, Alteration::Write)?;
            // What the checkout holds already has been allowed, by the guard or by a person.
            if !self.place(source).starts_with(&self.protected.checkout.root)
                && let Some(text) = self.read(source)
            {
                self.edit(&written, &[TextChange::Whole(text)])?;
            }
        }
        Ok(())
    }

    /// Holds `find`'s tests against the protected files, and judges what it would do to those that pass.
    pub fn find(&mut self, args: &[String]) -> Checked<String> {
        let args = &args[args.iter().take_while(|arg| among(arg, "-L -H -P")).count()..];
        let (starts, rest) =
            args.split_at(args.iter().take_while(|arg| !arg.starts_with(['-', '!', '('])).count());
        let action =
            rest.iter().position(|arg| among(arg, "-exec -execdir -ok -okdir")).unwrap_or(rest.len());
        let existing = self.protected.existing();
        let mut found = vec![UNKNOWN_TEXT.to_owned()];
        for start in starts.iter().map(String::as_str).chain(starts.is_empty().then_some(".")) {
            let folder = self.place(start);
            self.spend(existing.len() * rest.len())?;
            for path in &existing {
                let Ok(below) = path.strip_prefix(&folder) else { continue };
                let printed = Path::new(start).join(below);
                if passes(&rest[..action], &printed, path.is_dir()) {
                    found.push(printed.to_string_lossy().into_owned());
                }
            }
            found.push(format!("{start}/{UNKNOWN_TEXT}"));
        }
        for item in &found {
            if rest.iter().any(|arg| arg == "-delete") {
                self.touch(item, Alteration::Remove)?;
            }
            for command in rest.split(|arg| among(arg, "-exec -execdir -ok -okdir")).skip(1) {
                let end = command.iter().position(|arg| among(arg, "; +")).unwrap_or(command.len());
                self.command_for(&command[..end], "{}", item)?;
            }
        }
        Ok(found.join("\n"))
    }
}

/// Tests of age, size and the like are taken to spare the protected files.
fn passes(tests: &[String], path: &Path, is_folder: bool) -> bool {
    let alternative = |tests: &[String]| {
        let passed = |at: usize| {
            let value = tests.get(at + 1).map_or("", String::as_str);
            let options = glob::MatchOptions { case_sensitive: false, ..glob::MatchOptions::new() };
            let like = |text: &str| {
                glob::Pattern::new(&value.replace("**", "*"))
                    .is_ok_and(|like| like.matches_with(text, options))
            };
            let holds = match tests[at].as_str() {
                "-name" | "-iname" => like(&path.file_name().unwrap_or_default().to_string_lossy()),
                "-path" | "-ipath" | "-wholename" => like(&path.to_string_lossy()),
                "-type" => value == if is_folder { "d" } else { "f" },
                test if among(test, "-empty -size -mtime -mmin -atime -newer -regex -iregex -prune") => false,
                _ => return true,
            };
            holds != at.checked_sub(1).is_some_and(|before| among(&tests[before], "! -not"))
        };
        (0..tests.len()).all(passed)
    };
    tests.split(|test| among(test, "-o -or")).any(alternative)
}
