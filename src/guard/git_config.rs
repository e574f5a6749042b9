//! Settings that decide which hooks run, however they are given: `git config`, `git -c`, or variables.

use super::Denial;
use super::front_ends::turns_hooks_off;
use super::options::{OptionSpec, among};
use super::paths::Alteration;
use super::session::{Checked, Session};
use super::words::{UNKNOWN, UNKNOWN_TEXT};

fn decides_hooks(key: &str) -> bool {
    let key = key.to_lowercase();
    let section = key.split('.').next().unwrap_or_default();
    key == "core.hookspath" || among(section, "hook include includeif xp-hooks")
}

impl Session {
    pub fn assign(&mut self, name: &str, value: String) -> Checked {
        let names_one = || {
            value
                .split(['\'', '=', ' '])
                .any(|key| decides_hooks(key) || turns_hooks_off(key, "") || key.starts_with("alias."))
        };
        if (name == "GIT_CONFIG_PARAMETERS" || name.starts_with("GIT_CONFIG_KEY_")) && names_one() {
            return Err(Denial::RedirectsHooks);
        }
        // The first two pose as git or a shim; with the others, pre-commit and prek skip a hook.
        let skips_ours = among(name, "SKIP PREK_SKIP") && value.contains("xp-hooks");
        if name.starts_with("GITHEAD_")
            || name == "XP_HOOKS_CALLER"
            || skips_ours
            || turns_hooks_off(name, &value)
        {
            return Err(Denial::SkipsHooks);
        }
        self.spend(value.len())?;
        self.scope.variables.insert(name.to_owned(), value);
        Ok(())
    }

    /// Takes git's `-c KEY=VALUE` or `--config-env KEY=VARIABLE`. Says whether it decides which hooks run.
    pub fn passing_setting(&mut self, option: &str, setting: &str) -> Checked<bool> {
        let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
        let value = if option == "-c" { value.to_owned() } else { self.variable(value).unwrap_or_default() };
        self.define_alias(key, &value)?;
        Ok(decides_hooks(key) || turns_hooks_off(key, &value))
    }

    pub fn git_config(&mut self, args: &[String]) -> Checked {
        let options = OptionSpec::new("ft", "file blob type default comment value url").parse(args);
        let verb = options
            .operands
            .first()
            .copied()
            .filter(|word| among(word, "get list set unset edit remove-section rename-section"));
        let does = |letter: &str, verbs: &str| {
            verb.is_some_and(|verb| among(verb, verbs)) || options.has(letter, verbs)
        };
        let operands = options.after(usize::from(verb.is_some()));
        let on_section = does("", "remove-section rename-section");
        let writes = operands.len() > 1 || on_section || does("e", "edit unset unset-all");
        if !writes || does("l", "get list get-all get-regexp get-urlmatch get-color") {
            return Ok(());
        }
        let risky = match operands {
            _ if on_section => {
                operands.iter().any(|section| decides_hooks(section) || section.eq_ignore_ascii_case("core"))
            }
            [key, value, ..] if turns_hooks_off(key, value) => return Err(Denial::SkipsHooks),
            [key, ..] => decides_hooks(key) || key.to_lowercase().contains("hookspath"),
            [] => true,
        };
        if risky {
            return Err(Denial::RedirectsHooks);
        }
        for file in options.values("f", "file") {
            match self.touch(file, Alteration::Write) {
                // It is one of git's own files, and the key is harmless.
                Err(Denial::RedirectsHooks) => {}
                other => other?,
            }
        }
        if let [key, value, ..] = operands { self.define_alias(key, value) } else { Ok(()) }
    }

    fn define_alias(&mut self, key: &str, body: &str) -> Checked {
        let key = key.to_lowercase();
        let Some(name) = key.strip_prefix("alias.").filter(|_| !body.contains(UNKNOWN)) else {
            return Ok(());
        };
        self.run_alias(body, &[], UNKNOWN_TEXT)?;
        self.git_aliases.insert(name.to_owned(), body.to_owned());
        Ok(())
    }
}
