//! All that differs between coding agents: where the guard goes, in what form, and how it answers.

use serde_json::{Value, json};

use super::command::{Duty, GuardCommand};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Agent {
    Claude,
    Codex,
    Copilot,
    Cursor,
    Gemini,
    Opencode,
}

impl Agent {
    pub const ALL: [Self; 6] =
        [Self::Claude, Self::Codex, Self::Copilot, Self::Cursor, Self::Gemini, Self::Opencode];

    pub fn dialect(self) -> &'static Dialect {
        match self {
            Self::Claude => &CLAUDE,
            Self::Codex => &CODEX,
            Self::Copilot => &COPILOT,
            Self::Cursor => &CURSOR,
            Self::Gemini => &GEMINI,
            Self::Opencode => &OPENCODE,
        }
    }
}

pub struct Dialect {
    pub name: &'static str,
    /// The file that holds the guard, from the top of the checkout.
    pub file: &'static str,
    pub(super) form: Form,
    /// The settings in a checkout that can turn the guard off.
    pub(super) switches: &'static [Switch],
    /// The user's own settings, from their home folder.
    pub in_home: &'static [&'static str],
    /// What is left for the user to do.
    pub(super) advice: Option<&'static str>,
    pub answers: Answers,
}

pub(super) enum Form {
    /// Entries under `hooks` in a JSON file, which may have to state a `version`.
    Entries { version: Option<u32>, events: &'static [Listener] },
    /// A file of the guard's own.
    Plugin(&'static str),
}

/// An event, with the entry that the guard adds to its list.
pub(super) struct Listener {
    pub event: &'static str,
    pub duty: Duty,
    pub entry: fn(&GuardCommand) -> Value,
}

pub(super) struct Switch {
    pub file: &'static str,
    /// A dotted key.
    pub key: &'static str,
    pub off: bool,
}

/// The JSON that the agent reads from a hook that exits 0.
pub struct Answers {
    pub denial: fn(&str) -> Value,
    /// Keeps an agent that is about to stop at work.
    pub reminder: fn(&str) -> Value,
    /// Most agents get silence, since an explicit allow would skip the user's own permission prompt.
    pub consent: Option<fn() -> Value>,
    /// Whether the agent also takes exit 2 as a denial, and passes on the reason from standard error.
    pub reads_exit_2: bool,
}

impl Dialect {
    /// Every file of a checkout that decides whether the guard runs.
    pub fn settings_files(&self) -> impl Iterator<Item = &'static str> {
        self.switches.iter().map(|switch| switch.file).filter(|file| *file != self.file).chain([self.file])
    }
}

const CLAUDE: Dialect = Dialect {
    name: "claude",
    file: ".claude/settings.json",
    form: Form::Entries {
        version: None,
        events: &[
            Listener {
                event: "PreToolUse",
                duty: Duty::Gate,
                entry: |command| {
                    for_tools("Bash|PowerShell|Monitor|Edit|MultiEdit|Write|NotebookEdit|mcp__.*", command)
                },
            },
            Listener { event: "Stop", duty: Duty::Remind, entry: group },
        ],
    },
    switches: &[
        Switch { file: ".claude/settings.json", key: "disableAllHooks", off: true },
        Switch { file: ".claude/settings.local.json", key: "disableAllHooks", off: true },
    ],
    in_home: &[".claude/settings.json"],
    advice: None,
    answers: CLAUDE_ANSWERS,
};

const CLAUDE_ANSWERS: Answers = Answers {
    denial: |reason| {
        json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
        }})
    },
    reminder: |reason| json!({"decision": "block", "reason": reason}),
    consent: None,
    reads_exit_2: true,
};

const CODEX: Dialect = Dialect {
    name: "codex",
    file: ".codex/hooks.json",
    form: Form::Entries {
        version: None,
        events: &[
            Listener {
                event: "PreToolUse",
                duty: Duty::Gate,
                entry: |command| for_tools("Bash|apply_patch|Edit|Write|mcp__.*", command),
            },
            Listener { event: "Stop", duty: Duty::Remind, entry: group },
        ],
    },
    switches: &[
        Switch { file: ".codex/config.toml", key: "features.hooks", off: false },
        Switch { file: ".codex/config.toml", key: "features.codex_hooks", off: false },
    ],
    in_home: &[".codex/config.toml"],
    advice: Some("Codex runs a new hook only after you trust it: open /hooks in Codex."),
    answers: CLAUDE_ANSWERS,
};

const COPILOT: Dialect = Dialect {
    name: "copilot",
    file: ".github/hooks/xp-hooks.json",
    form: Form::Entries {
        version: Some(1),
        events: &[
            Listener { event: "preToolUse", duty: Duty::Gate, entry: for_each_shell },
            Listener { event: "agentStop", duty: Duty::Remind, entry: for_each_shell },
        ],
    },
    switches: &[
        Switch { file: ".github/hooks/xp-hooks.json", key: "disableAllHooks", off: true },
        Switch { file: ".github/copilot/settings.json", key: "disableAllHooks", off: true },
        Switch { file: ".github/copilot/settings.local.json", key: "disableAllHooks", off: true },
    ],
    in_home: &[".copilot/settings.json", ".copilot/config.json"],
    advice: Some(
        "Copilot CLI runs it once you trust this folder. The cloud agent needs xp-hooks in its setup steps.",
    ),
    answers: Answers {
        denial: |reason| json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
        reads_exit_2: false,
        ..CLAUDE_ANSWERS
    },
};

/// Copilot also runs the entries in Claude Code's settings, and tells its model no reason for an exit 2.
pub fn is_under_copilot() -> bool {
    std::env::var_os("COPILOT_CLI").is_some()
}

const CURSOR: Dialect = Dialect {
    name: "cursor",
    file: ".cursor/hooks.json",
    form: Form::Entries {
        version: Some(1),
        events: &[
            Listener { event: "beforeShellExecution", duty: Duty::Gate, entry: failing_closed },
            Listener { event: "preToolUse", duty: Duty::Gate, entry: failing_closed },
            Listener {
                event: "stop",
                duty: Duty::Remind,
                entry: |command| json!({"command": command.for_any_shell(), "loop_limit": 1}),
            },
        ],
    },
    switches: &[],
    in_home: &[],
    advice: None,
    answers: Answers {
        denial: |reason| json!({"permission": "deny", "agent_message": reason, "user_message": reason}),
        reminder: |reason| json!({"followup_message": reason}),
        consent: Some(|| json!({"permission": "allow"})),
        reads_exit_2: false,
    },
};

const GEMINI: Dialect = Dialect {
    name: "gemini",
    file: ".gemini/settings.json",
    form: Form::Entries {
        version: None,
        events: &[
            // The names of MCP tools have no fixed prefix.
            Listener { event: "BeforeTool", duty: Duty::Gate, entry: |command| for_tools(".*", command) },
            Listener { event: "AfterAgent", duty: Duty::Remind, entry: group },
        ],
    },
    switches: &[Switch { file: ".gemini/settings.json", key: "hooksConfig.enabled", off: false }],
    in_home: &[".gemini/settings.json"],
    advice: Some("Gemini CLI runs it once you trust this folder."),
    answers: Answers { denial: |reason| json!({"decision": "deny", "reason": reason}), ..CLAUDE_ANSWERS },
};

const OPENCODE: Dialect = Dialect {
    name: "opencode",
    file: ".opencode/plugins/xp-hooks.js",
    form: Form::Plugin(include_str!("../../../hooks/opencode.js")),
    switches: &[],
    in_home: &[],
    advice: None,
    answers: CLAUDE_ANSWERS,
};

fn group(command: &GuardCommand) -> Value {
    json!({"hooks": [{"type": "command", "command": command.for_any_shell()}]})
}

fn for_tools(matcher: &str, command: &GuardCommand) -> Value {
    json!({"matcher": matcher, "hooks": group(command)["hooks"]})
}

fn for_each_shell(command: &GuardCommand) -> Value {
    json!({"type": "command", "bash": command.sh, "powershell": command.powershell})
}

fn failing_closed(command: &GuardCommand) -> Value {
    json!({"command": command.for_any_shell(), "failClosed": true})
}
