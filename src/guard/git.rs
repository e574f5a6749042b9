//! Git commands that skip the hooks, forge the base, or alter protected files.

use super::Denial;
use super::front_ends;
use super::inline_allows::TextChange;
use super::options::{OptionSpec, among};
use super::paths::{Alteration, Checkout};
use super::session::{Checked, Session};
use super::words::{UNKNOWN, UNKNOWN_TEXT};
use crate::git::Repo;

/// Commands that run none of our hooks and need no closer look. An alias cannot hide one.
const HARMLESS: &str = "status log diff show add branch tag grep blame ls-files ls-tree ls-remote cat-file rev-list \
    describe reflog shortlog remote stash switch reset worktree init clone help version merge-base for-each-ref";
const COMMIT: OptionSpec = OptionSpec::new(
    "mFCctU",
    "message file reuse-message reedit-message fixup squash author date template cleanup trailer pathspec-from-file",
)
.attached("Su");
const PUSH: OptionSpec = OptionSpec::new("o", "repo receive-pack exec push-option recurse-submodules");
const MERGE: OptionSpec =
    OptionSpec::new("mFsXx", "message file strategy strategy-option into-name cleanup exec onto")
        .attached("Sr");

impl Session {
    pub fn git(&mut self, args: &[String], input: &str) -> Checked<String> {
        self.in_subshell(|this| {
            let (mut rest, mut redirected) = (args, false);
            while let [option, tail @ ..] = rest
                && option.starts_with('-')
            {
                let separate =
                    among(option, "-C -c --config-env --git-dir --work-tree --namespace --attr-source");
                let (name, value) = match tail.first().filter(|_| separate) {
                    Some(value) => (option.as_str(), value.as_str()),
                    None => option.split_once('=').unwrap_or((option, "")),
                };
                match name {
                    "-C" => this.change_folder(value),
                    "-c" | "--config-env" => redirected |= this.passing_setting(name, value)?,
                    _ => {}
                }
                rest = tail.get(usize::from(separate)..).unwrap_or_default();
            }
            let Some((command, args)) = rest.split_first() else { return Ok(String::new()) };
            if redirected && !among(command, HARMLESS) && !among(command, "rev-parse config checkout fetch") {
                return Err(Denial::RedirectsHooks);
            }
            if command == "rev-parse" {
                return Ok(this.rev_parse(args));
            }
            this.git_command(command, args, input).map(|()| UNKNOWN_TEXT.into())
        })
    }

    fn git_command(&mut self, command: &str, args: &[String], input: &str) -> Checked {
        let parse = |letters, names| OptionSpec::new(letters, names).parse(args);
        let deny_if = |condition: bool, denial| if condition { Err(denial) } else { Ok(()) };
        if among(command, "commit merge tag") {
            let message = [&COMMIT.parse(args).values("m", "message")[..], &[input]].concat().join("\n");
            let draft = self.protected.checkout.root.join(".git/COMMIT_EDITMSG");
            self.edit(&draft.to_string_lossy(), &[TextChange::Whole(message)])?;
        }
        match command {
            "commit" => self.hooked(COMMIT, "n", args),
            "am" => {
                self.hooked(MERGE, "n", args).and_then(|()| self.patch_files(&parse("", "").operands, input))
            }
            "merge" | "pull" | "rebase" | "cherry-pick" | "revert" => self.hooked(MERGE, "", args),
            "push" => self.hooked(PUSH, "", args).and(deny_if(fills_remote_refs(args), Denial::MovesBase)),
            "fetch" => deny_if(fills_remote_refs(args), Denial::MovesBase),
            "commit-tree" | "send-pack" | "http-push" | "receive-pack" | "fast-import" => {
                Err(Denial::Plumbing)
            }
            "hash-object" => {
                deny_if(parse("t", "path").values("t", "").contains(&"commit"), Denial::Plumbing)
            }
            "update-ref" | "symbolic-ref" => {
                let options = parse("m", "");
                let writes = options.operands.len() > 1 || options.has("d", "stdin delete");
                let remote = options.operands.first().is_some_and(|name| name.starts_with("refs/remotes/"));
                deny_if(writes && remote, Denial::MovesBase)?;
                deny_if(writes && command == "update-ref" && !options.has("d", ""), Denial::Plumbing)
            }
            "config" => self.git_config(args),
            "rm" | "clean" | "update-index" => {
                let options = parse("e", "exclude");
                let touch = if command == "rm" && !options.has("", "cached") {
                    Alteration::Remove
                } else {
                    Alteration::Spread
                };
                let dry = options.has("n", "dry-run");
                options
                    .operands
                    .iter()
                    .filter(|_| !dry)
                    .try_for_each(|path| self.touch(pathspec(path), touch))
            }
            "mv" => self.copy("mv", args),
            "checkout" | "restore" => self.restore(command, args),
            "apply" if parse("", "").has("", "check stat numstat") => Ok(()),
            "apply" => self.patch_files(&parse("", "").operands, input),
            "diff" | "log" | "show" => {
                self.touch_all(&parse("", "output").values("", "output"), Alteration::Write)
            }
            "submodule" | "bisect" => match args.iter().position(|arg| among(arg, "foreach run")) {
                Some(at) => {
                    let words = args[at + 1..].iter().skip_while(|arg| arg.starts_with('-')).cloned();
                    self.script(&words.collect::<Vec<_>>().join(" "), input).map(drop)
                }
                None => Ok(()),
            },
            "lfs" => deny_if(
                parse("", "").has("f", "force") && args.iter().any(|arg| among(arg, "install update")),
                Denial::Hooks,
            ),
            _ if among(command, HARMLESS) => Ok(()),
            _ if command.contains(UNKNOWN) => {
                deny_if(args.iter().any(|arg| arg == "--no-verify"), Denial::SkipsHooks)
            }
            _ => match self
                .git_aliases
                .get(&command.to_lowercase())
                .cloned()
                .or_else(|| self.stored_alias(command))
            {
                Some(body) => self.run_alias(&body, args, input),
                // Such as git-flow or git-cz, which pass it on.
                None => deny_if(COMMIT.parse(args).has("", "no-verify"), Denial::SkipsHooks)
                    .and(front_ends::check_options(command, args)),
            },
        }
    }

    /// A command that runs hooks; `short` is its letter for `--no-verify`.
    fn hooked(&mut self, syntax: OptionSpec, short: &str, args: &[String]) -> Checked {
        let options = syntax.parse(args);
        if options.last(short, "no-verify")
            > options.last("", "verify").filter(|_| args.iter().any(|arg| arg == "--verify"))
        {
            return Err(Denial::SkipsHooks);
        }
        if ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_COMMON_DIR"]
            .iter()
            .any(|name| self.variable(name).is_some())
        {
            return Err(Denial::RedirectsHooks);
        }
        // With another home folder, git does not read what `install --global` wrote.
        if ["HOME", "XDG_CONFIG_HOME"].iter().any(|name| self.scope.variables.contains_key(*name))
            && Checkout::around(self.cwd())
                .is_some_and(|checkout| checkout.uses_xp_hooks() && !checkout.is_installed())
        {
            return Err(Denial::RedirectsHooks);
        }
        let scripts = options.values("x", "exec receive-pack");
        scripts.iter().try_for_each(|script| self.script(script, UNKNOWN_TEXT).map(drop))
    }

    /// Going back to what is committed is honest, and so is any version of a frozen draft.
    fn restore(&mut self, command: &str, args: &[String]) -> Checked {
        let options = OptionSpec::new("sbB", "source orphan").parse(args);
        let (source, paths) = match (command, options.before_dashes) {
            ("restore", _) => (options.values("s", "source").pop(), options.after(0)),
            (_, Some(0)) => return Ok(()),
            _ => (
                options.operands.first().copied().filter(|first| !self.place(first).exists()),
                options.after(1),
            ),
        };
        for path in paths.iter().filter(|_| source.is_some_and(|source| source != "HEAD")) {
            match self.touch_lightly(pathspec(path), Alteration::Spread) {
                Err(Denial::Frozen) => {}
                other => other?,
            }
        }
        Ok(())
    }

    fn stored_alias(&self, name: &str) -> Option<String> {
        let repo = Repo::open_at(&Checkout::around(self.cwd())?.root).ok()?;
        repo.setting(&format!("alias.{name}")).ok()?
    }

    pub fn run_alias(&mut self, body: &str, args: &[String], input: &str) -> Checked {
        let script = body.strip_prefix('!').map_or_else(|| format!("git {body}"), str::to_owned);
        self.script_with(&format!("{script} \"$@\""), args, input).map(drop)
    }

    fn rev_parse(&self, args: &[String]) -> String {
        let checkout = Checkout::around(self.cwd()).unwrap_or_else(|| self.protected.checkout.clone());
        let found = args.iter().enumerate().find_map(|(at, arg)| match arg.as_str() {
            "--show-toplevel" => Some(checkout.root.clone()),
            "--git-dir" | "--absolute-git-dir" => Some(checkout.git_dir.clone()),
            "--git-common-dir" => Some(checkout.common_dir.clone()),
            "--git-path" => Some(checkout.common_dir.join(args.get(at + 1)?)),
            _ => None,
        });
        found.map_or(UNKNOWN_TEXT.into(), |path| path.to_string_lossy().into_owned())
    }
}

fn pathspec(path: &str) -> &str {
    path.strip_prefix(":/").or(path.strip_prefix(":(top)")).unwrap_or(path)
}

/// Copying one's own commit to a remote-tracking ref would make it look published.
fn fills_remote_refs(args: &[String]) -> bool {
    let local = args.iter().any(|arg| among(arg, ". ./ .git"));
    local && args.iter().any(|arg| arg.contains(":refs/remotes/") || arg.contains(":remotes/"))
}
