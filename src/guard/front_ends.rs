//! Programs that commit or push in git's place, each with its own way past the hooks.

use std::path::{Path, PathBuf};

use super::Denial;
use super::options::{OptionSpec, among};
use super::paths::Checkout;
use super::session::{Checked, Session};
use super::words::UNKNOWN;
use crate::event::jj;

/// Elsewhere `--no-verify` means other things, as in `cargo publish`.
pub const NAMES: &str = "gt graphite but gs git-spice av stg spr ghstack git-town git-machete git-branchless \
    cz git-cz commitizen standard-version commit-and-tag-version lerna aider";
const SKIPPING_OPTIONS: &str = "--no-verify --no-hooks --skip-hooks --no-commit-hooks --no-push-hook \
    --no-git-commit-verify --verify=false --commit-hooks=false";
/// The settings, in git's configuration, in their own or as variables, that must not be turned off.
const HOOK_SWITCHES: &str =
    "push-hook git-town.push-hook git_town_push_hook commit-hooks npm_config_commit_hooks";
const SETTINGS_FILES: &str = "git-town.toml .git-town.toml .git-branches.toml .npmrc";

/// No alias can take these names, so none is looked up.
const JJ_COMMANDS: &str = "git status log diff show new describe commit edit squash split rebase bookmark \
    abandon restore file op operation undo config workspace resolve util";
const JJ_OPTIONS_WITH_VALUES: &str = "-R --repository --at-op --at-operation --color --config --config-file";

/// A `jj git push`, which runs no hook and so must be judged here.
pub struct JjPush {
    pub folder: PathBuf,
    pub args: Vec<String>,
}

pub fn check_options(name: &str, args: &[String]) -> Checked {
    let messages = OptionSpec::new("m", "message").parse(args);
    let messages = messages.values("m", "message");
    let skips = |arg: &String| {
        let skips = among(arg.trim_end_matches("=true"), SKIPPING_OPTIONS)
            || (name == "but" && arg == "-n" && args.iter().any(|arg| arg == "commit"));
        skips && !messages.iter().any(|message| std::ptr::eq(*message, arg.as_str()))
    };
    let sets = |pair: &[String]| turns_hooks_off(&pair[0], &pair[1]);
    if args.iter().any(skips) || (args.iter().any(|arg| arg == "config") && args.windows(2).any(sets)) {
        Err(Denial::SkipsHooks)
    } else {
        Ok(())
    }
}

/// Refuses an edit that turns the hooks off in such a program's settings file.
pub fn check_settings(path: &Path, before: &str, after: &str) -> Checked {
    let is_off = |text: &str| {
        let mut settings = text.lines().filter_map(|line| line.split('#').next()?.split_once('='));
        settings
            .any(|(key, value)| turns_hooks_off(key.rsplit('.').next().unwrap_or(key).trim(), value.trim()))
    };
    let is_settings = path.file_name().is_some_and(|name| among(&name.to_string_lossy(), SETTINGS_FILES));
    if is_settings && is_off(after) && !is_off(before) { Err(Denial::SkipsHooks) } else { Ok(()) }
}

pub fn turns_hooks_off(setting: &str, value: &str) -> bool {
    among(&setting.to_lowercase(), HOOK_SWITCHES) && !among(&value.to_lowercase(), "true yes on 1")
}

impl Session {
    pub fn jj(&mut self, args: &[String], input: &str) -> Checked {
        let (mut words, mut passed_on, mut folder) = (Vec::new(), Vec::new(), self.cwd().to_owned());
        let mut rest = args.iter();
        while words.len() < 2
            && let Some(arg) = rest.next()
        {
            if among(arg, "-R --repository") {
                folder = self.place(rest.next().map_or("", String::as_str));
            } else if arg.starts_with('-') {
                passed_on.push(arg.clone());
                passed_on.extend(among(arg, JJ_OPTIONS_WITH_VALUES).then(|| rest.next().cloned()).flatten());
            } else {
                words.push(arg.as_str());
            }
        }
        passed_on.extend(rest.cloned());
        match words[..] {
            ["git", "push"] if passed_on.iter().any(|arg| among(arg, "--dry-run --help -h")) => Ok(()),
            ["git", "push"] => {
                // What would be pushed can be known only if nothing happens first.
                let is_known = !self.has_acted && self.edited.is_empty() && !self.scope.lost;
                if !is_known || passed_on.iter().any(|arg| arg.contains(UNKNOWN)) || !only_selects(&passed_on)
                {
                    return if self.is_gated(&folder) { Err(Denial::UnjudgedPush) } else { Ok(()) };
                }
                self.jj_pushes.push(JjPush { folder, args: passed_on });
                Ok(())
            }
            ["util", "exec"] => self
                .command(passed_on.strip_prefix(&["--".to_owned()]).unwrap_or(&passed_on), input)
                .map(drop),
            [name, ..]
                if !among(name, JJ_COMMANDS)
                    && let Some(body) = jj::alias(&folder, name) =>
            {
                let expanded =
                    args.iter().flat_map(|arg| if arg == name { body.clone() } else { vec![arg.clone()] });
                self.nested(|this| this.jj(&expanded.collect::<Vec<_>>(), input))
            }
            _ => Ok(()),
        }
    }

    fn is_gated(&self, folder: &Path) -> bool {
        self.scope.lost || Checkout::around(folder).is_some_and(|checkout| checkout.uses_xp_hooks())
    }
}

/// The guard hands these to jj before the user has allowed the call. Others, such as `--config`, can start programs.
fn only_selects(args: &[String]) -> bool {
    let known = "--remote --bookmark --all --tracked --deleted --allow-new --allow-empty-description --allow-private \
        --revision --revisions --change --named --quiet --no-pager --ignore-working-copy -N";
    let selects = |option: &str| {
        among(option, known) || ["-b", "-r", "-c"].iter().any(|short| option.starts_with(short))
    };
    args.iter().filter(|arg| arg.starts_with('-')).all(|arg| selects(arg.split('=').next().unwrap_or(arg)))
}
