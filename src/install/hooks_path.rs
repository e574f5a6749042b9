//! `core.hooksPath`: the user's values, and ours.

use std::path::Path;

use anyhow::Result;

use super::relay;
use super::setup::ConfigScope;
use crate::git::settings::{SETUP_FOLDER, Setting, ValueType, Worktree};

/// The values that a worktree sees, weakest first.
pub struct HooksPaths(Vec<Setting>);

impl HooksPaths {
    pub fn of(worktree: &Worktree) -> Result<Self> {
        worktree.settings(r"^core\.hookspath$", ValueType::Path).map(Self)
    }

    /// The one that git uses.
    pub fn effective(&self) -> Option<&Setting> {
        self.0.last()
    }

    /// The strongest lasting one that is not ours: the worktree's own, or one that all worktrees share.
    pub fn users(&self, scope: ConfigScope) -> Option<&str> {
        let counts = |setting: &&Setting| {
            setting.scope != "command"
                && (setting.scope == "worktree") == (scope == ConfigScope::Worktree)
                && !is_ours(&setting.value)
        };
        self.0.iter().rfind(counts).map(|setting| setting.value.as_str())
    }

    /// Whether the user's value comes after ours.
    pub fn is_overridden(&self, scope: ConfigScope) -> bool {
        let last = self.0.iter().rfind(|setting| setting.scope == scope.git_name());
        last.is_some_and(|last| !is_ours(&last.value))
    }
}

pub fn is_ours(hooks_path: &str) -> bool {
    setup_name(hooks_path).is_some_and(|name| name.starts_with(SETUP_FOLDER)) || relay::is_relay(hooks_path)
}

pub fn is_global(hooks_path: &str) -> bool {
    setup_name(hooks_path) == Some(ConfigScope::Global.folder_name())
}

fn setup_name(hooks_path: &str) -> Option<&str> {
    Path::new(hooks_path).parent()?.file_name()?.to_str()
}
