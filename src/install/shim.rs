//! The scripts that git runs, and the hooks that they stand for.

use std::path::Path;

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::{disk, global, relay};
use crate::files;
use crate::text::shell_word;

const SHIM: &str = include_str!("../../hooks/shim.sh");
const FORWARD: &str = include_str!("../../hooks/forward.sh");
const MARK: &str = "# xp-hooks shim.";

/// A hook at which xp-hooks judges.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Hook {
    PreCommit,
    PreMergeCommit,
    CommitMsg,
    PrePush,
    PreReceive,
}

impl Hook {
    pub const CLIENT: [Self; 4] = [Self::PreCommit, Self::PreMergeCommit, Self::CommitMsg, Self::PrePush];
    pub const SERVER: [Self; 1] = [Self::PreReceive];
    pub const ALL: [Self; 5] =
        [Self::PreCommit, Self::PreMergeCommit, Self::CommitMsg, Self::PrePush, Self::PreReceive];

    pub fn name(self) -> &'static str {
        match self {
            Self::PreCommit => "pre-commit",
            Self::PreMergeCommit => "pre-merge-commit",
            Self::CommitMsg => "commit-msg",
            Self::PrePush => "pre-push",
            Self::PreReceive => "pre-receive",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|hook| hook.name() == name)
    }
}

/// Git's other hooks. One that is missing does the same as one that exits 0.
pub const OTHER_HOOKS: [&str; 18] = [
    "applypatch-msg",
    "pre-applypatch",
    "post-applypatch",
    "prepare-commit-msg",
    "post-commit",
    "pre-rebase",
    "post-checkout",
    "post-merge",
    "update",
    "post-receive",
    "post-update",
    "pre-auto-gc",
    "post-rewrite",
    "sendemail-validate",
    "p4-changelist",
    "p4-prepare-changelist",
    "p4-post-changelist",
    "p4-pre-submit",
];

/// Hooks whose mere presence changes what git does, or slows most of its commands.
pub const WEIGHTY_HOOKS: [&str; 4] =
    ["push-to-checkout", "proc-receive", "reference-transaction", "post-index-change"];

pub fn is_git_hook(name: &str) -> bool {
    Hook::named(name).is_some() || OTHER_HOOKS.contains(&name) || WEIGHTY_HOOKS.contains(&name)
}

/// The path of the running program.
pub fn this_binary() -> Result<String> {
    disk::spelled(&std::env::current_exe().context("cannot find the xp-hooks program's own path")?)
}

/// `earlier` is the folder that `core.hooksPath` named, if the shim lives elsewhere than `.git/hooks`.
pub fn render(hook: Hook, binary: &str, earlier: Option<&str>) -> String {
    let earlier = earlier.map(|folder| format!("--earlier={} ", shell_word(folder))).unwrap_or_default();
    fill(SHIM, &[("@BINARY@", &shell_word(binary)), ("@EARLIER@", &earlier), ("@NAME@", hook.name())])
}

/// The shim's own lines, as a command for git's configuration. Git appends the hook's arguments.
pub fn render_backstop(hook: Hook, binary: &str) -> String {
    let shim = render(hook, binary, None);
    let finding = shim.lines().filter(|line| !line.starts_with('#') && !line.starts_with("exec "));
    format!("{}\nexec \"$binary\" hook --backstop {} --", finding.collect::<Vec<_>>().join("\n"), hook.name())
}

pub fn render_forwarder(name: &str, earlier: &str) -> String {
    let copying = if name == "post-checkout" { format!("\n{}", relay::COPYING) } else { String::new() };
    fill(FORWARD, &[("@HOOK@", &(shell_word(&format!("{earlier}/{name}")).into_owned() + &copying))])
}

/// Whether a shim or a forwarder was written for the hook `name`, whatever it is called now.
pub fn stands_for(text: &str, name: &str) -> bool {
    let forwards =
        |line: &str| line.strip_prefix("hook=").is_some_and(|to| unquoted(to).ends_with(&format!("/{name}")));
    text.contains(&format!(" {name} -- \"$@\"")) || text.lines().any(forwards)
}

/// Fills the blanks in order, so that a value is never taken for a blank.
pub fn fill(template: &str, blanks: &[(&str, &str)]) -> String {
    let template = template.replace('\r', "");
    let (mut text, mut rest) = (String::new(), template.as_str());
    for (blank, value) in blanks {
        let (before, after) = rest.split_once(blank).expect("the embedded script has this blank");
        text.extend([before, value]);
        rest = after;
    }
    text + rest
}

/// The text of a shim, intact or not; `None` for any other file, a link to a shim included.
pub fn read(path: &Path) -> Result<Option<String>> {
    if !path.symlink_metadata().is_ok_and(|found| found.is_file()) {
        return Ok(None);
    }
    let ours = |bytes: &Vec<u8>| bytes.contains_str(MARK) || bytes.contains_str("\" hook --shim=");
    Ok(files::read(path)?.filter(ours).map(|bytes| bytes.to_str_lossy().into_owned()))
}

pub fn is_shim(path: &Path) -> Result<bool> {
    Ok(read(path)?.is_some())
}

/// The program that a shim tries first.
pub fn recorded_binary(text: &str) -> Option<String> {
    text.lines().find_map(|line| line.strip_prefix("binary=")).map(unquoted)
}

/// The folder that a shim hands over to.
pub fn recorded_earlier(text: &str) -> Option<String> {
    let (_, rest) = text.split_once(" --earlier=")?;
    Some(unquoted(rest.rsplit_once(" -- ")?.0.rsplit_once(' ')?.0))
}

fn unquoted(word: &str) -> String {
    let inside = word.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    inside.map_or(word.to_owned(), |inside| inside.replace(r"'\''", "'"))
}

/// Whether `text` is what `install` wrote, whichever copy of the program ran it.
pub fn is_intact(text: &str, hook: Hook) -> bool {
    let earlier = recorded_earlier(text);
    recorded_binary(text).is_some_and(|binary| render(hook, &binary, earlier.as_deref()) == text)
}

/// Whether a shim or a forwarder holds more than `install` wrote, line ends aside.
pub fn is_edited(text: &str) -> bool {
    let text = text.replace('\r', "");
    let is_fixed = |line: &&str| !line.starts_with("hook=") && *line != relay::COPYING;
    let forwards = text.lines().filter(is_fixed).eq(FORWARD.lines().filter(is_fixed));
    let is_global = text
        .lines()
        .find_map(|line| line.strip_prefix("name="))
        .is_some_and(|name| global::is_intact(&text, name));
    !forwards && !is_global && !Hook::ALL.into_iter().any(|hook| is_intact(&text, hook))
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn any_paths_are_read_back(binary in "/[a-c '\"$`@\\\\-]{1,12}", earlier in "[a-c '\"$`@\\\\-]{0,12}") {
            let text = render(Hook::PrePush, &binary, Some(&earlier));
            assert_eq!((recorded_binary(&text), recorded_earlier(&text)), (Some(binary), Some(earlier)));
            assert!(is_intact(&text, Hook::PrePush) && !is_intact(&text, Hook::PreCommit));
        }
    }
}
