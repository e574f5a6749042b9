//! Why the guard refuses, and the honest next step. A command may hold a secret, so none is quoted.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Denial {
    SkipsHooks,
    Plumbing,
    RedirectsHooks,
    MovesBase,
    Hooks,
    Policy,
    Records,
    InlineAllow,
    /// A `jj git push` whose content cannot be judged beforehand.
    UnjudgedPush,
    Frozen,
    GuardSettings,
    /// An xp-hooks command that only a person may run.
    ForPeople(&'static str),
    Unreadable,
    TooLarge,
}

const CLEAR: &str = "Run `xp-hooks status` to see what the gates lack, and supply that.";
const ASK: &str = "If it must change, tell the user why and let them change it.";

impl fmt::Display for Denial {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, next) = match self {
            Self::SkipsHooks => ("this would skip the git hooks", CLEAR),
            Self::Plumbing => (
                "this plumbing makes or sends commits past the git hooks",
                "Use `git commit`, `git branch` and `git push`.",
            ),
            Self::RedirectsHooks => ("this would change which hooks git runs", CLEAR),
            Self::MovesBase => (
                "this would forge the published branch that work is judged against",
                "Update it with `git fetch`.",
            ),
            Self::Hooks => (
                "this would alter the git hooks, or the settings, state or program that they rely on",
                "Run `xp-hooks verify` to check the hooks, and `xp-hooks install` to repair them.",
            ),
            Self::Policy => ("this would alter the policy that judges your work", ASK),
            Self::Records => (
                "this would alter a seal or a waiver",
                "Run `xp-hooks seal` to record evidence. Remove a secret, or ask the user to waive it.",
            ),
            Self::InlineAllow => (
                "this would add an inline allow, which waives a secret and is a person's decision",
                "Remove the secret, or ask the user to waive it.",
            ),
            Self::UnjudgedPush => (
                "jj runs no git hooks, so this push would not be judged",
                "Run `xp-hooks jj-push` with the same arguments in its place.",
            ),
            Self::Frozen => (
                "this would write a frozen draft",
                "Edit a working copy, then run `xp-hooks freeze FILE` to make the next version.",
            ),
            Self::GuardSettings => ("this would alter the settings that run this guard", ASK),
            Self::ForPeople(command) => {
                return write!(
                    out,
                    "`xp-hooks {command}` is a person's decision. Stop and ask the user. {CLEAR}"
                );
            }
            Self::Unreadable => (
                "this command touches git or the gates, and its shell syntax could not be read",
                "Split it into simpler commands.",
            ),
            Self::TooLarge => {
                ("this command is too long or too deeply nested to check", "Split it into simpler commands.")
            }
        };
        write!(out, "{what}. {next}")
    }
}
