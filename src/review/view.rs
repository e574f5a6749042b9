//! Which files a reviewer gets: the judged ones, less what is private, and with the base's version of whatever steers it.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use bstr::{BString, ByteSlice};

use crate::git::{Delta, Repo, Snapshot};
use crate::policy::{Paths, Program, Reviewer};
use crate::text;

/// Files that agents read as instructions, and that may import others.
const INSTRUCTIONS: [&str; 3] = ["CLAUDE.md", "AGENTS.md", "GEMINI.md"];
/// Files and folders, at any depth and in any letter case, that set up an agent or the runtime that starts it.
const STEERING: [&str; 38] = [
    "agent.md",
    "agents.md",
    "agents.override.md",
    "claude.md",
    "claude.local.md",
    "context.md",
    "gemini.md",
    "skill.md",
    ".agents",
    ".claude",
    ".claude-plugin",
    ".codex",
    ".copilot",
    ".cursor",
    ".gemini",
    ".kiro",
    ".opencode",
    ".vscode",
    ".windsurf",
    ".aider.conf.yml",
    ".claude.json",
    ".clinerules",
    ".cursorrules",
    ".windsurfrules",
    ".mcp.json",
    "opencode.json",
    "opencode.jsonc",
    ".geminiignore",
    ".ignore",
    ".rgignore",
    ".env",
    ".envrc",
    ".env.local",
    ".npmrc",
    ".tool-versions",
    ".mise.toml",
    "mise.toml",
    "bunfig.toml",
];
/// The same, directly below `.github`.
const STEERING_IN_GITHUB: [&str; 10] = [
    "agents",
    "copilot",
    "copilot-instructions.md",
    "extensions",
    "hooks",
    "instructions",
    "lsp.json",
    "mcp.json",
    "prompts",
    "skills",
];
/// Gemini CLI has no switch for a project's hooks, and even the base's may run the change's scripts.
const NEVER_COPIED: [&str; 1] = [".gemini/settings.json"];
/// Programs whose arguments are, or name, what they run.
const LAUNCHERS: [&str; 16] = [
    ".", "bash", "bun", "dash", "deno", "env", "exec", "node", "perl", "pwsh", "python", "ruby", "sh",
    "source", "uv", "zsh",
];

pub struct Exhibit<'a> {
    pub repo: &'a Repo,
    pub judged: &'a Snapshot,
    pub base: &'a Snapshot,
    /// Private reasoning, and earlier verdicts.
    pub withheld: &'a Paths,
    /// The reviewers, if the base's policy names them. Their scripts are then the base's too.
    pub reviewers: Vec<&'a Reviewer>,
}

impl Exhibit<'_> {
    pub fn files(&self) -> Result<Snapshot> {
        let deltas = self.repo.diff(self.base, self.judged)?;
        let imported = self.imports(&deltas)?;
        let scripts: Vec<String> = self.reviewers.iter().flat_map(|reviewer| scripts(reviewer)).collect();
        let mut script_folders = Vec::new();
        for script in &scripts {
            // A script loads its neighbours.
            if let (Some((folder, _)), Some(_)) =
                (script.rsplit_once('/'), self.repo.entry(self.base, script)?)
            {
                script_folders.push(format!("{folder}/"));
            }
        }
        let is_from_base = |path: &BString| {
            steers(path)
                || imported.contains(path.to_str_lossy().as_ref())
                || scripts.iter().any(|script| path == script)
                || script_folders.iter().any(|folder| path.starts_with_str(folder))
        };
        let mut files = self.judged.clone();
        let (undone, kept): (Vec<Delta>, Vec<Delta>) =
            deltas.into_iter().partition(|delta| is_from_base(&delta.path));
        // Where the change has put a file in a folder's place, nothing can be put back into that folder.
        let added = HashSet::<&[u8]>::from_iter(
            kept.iter().filter(|delta| delta.new.is_some()).map(|delta| &delta.path[..]),
        );
        let has_room =
            |delta: &Delta| delta.path.find_iter("/").all(|slash| !added.contains(&delta.path[..slash]));
        let undone = undone.into_iter().filter(has_room);
        files.apply(undone.map(|Delta { path, old, new }| Delta { path, old: new, new: old }).collect());
        Ok(files)
    }

    pub fn withholds(&self, path: &[u8]) -> bool {
        self.withheld.matches(path) || NEVER_COPIED.iter().any(|name| path.ends_with_str(name))
    }

    /// What the base's instruction files above the changed paths import with `@path`, however indirectly.
    fn imports(&self, deltas: &[Delta]) -> Result<BTreeSet<String>> {
        let paths: Vec<_> = deltas.iter().map(|delta| delta.path.to_str_lossy()).collect();
        let ancestors =
            paths.iter().flat_map(|path| path.match_indices('/').map(|(slash, _)| &path[..=slash]));
        let folders: BTreeSet<&str> = ancestors.chain([""]).collect();
        let mut pending: Vec<String> =
            folders.iter().flat_map(|folder| INSTRUCTIONS.map(|name| format!("{folder}{name}"))).collect();
        let mut imported = BTreeSet::new();
        while let Some(file) = pending.pop() {
            let Some(entry) = self.repo.entry(self.base, &file)?.filter(|entry| entry.is_blob()) else {
                continue;
            };
            let content = text::decode(&self.repo.blob(entry.id)?);
            let named = content.split_whitespace().filter_map(|word| word.strip_prefix('@'));
            // An import of source code is for reference, and the panel must see that code as it is judged.
            for name in
                named.map(|name| name.trim_end_matches(['.', ',', ')'])).filter(|name| name.ends_with(".md"))
            {
                let path = text::normal_path(&format!("{file}/../{name}"));
                pending.extend(imported.insert(path.clone()).then_some(path));
            }
        }
        Ok(imported)
    }
}

pub fn steers(path: &[u8]) -> bool {
    let path = path.to_str_lossy().to_lowercase();
    let names: Vec<&str> = path.split('/').collect();
    names.iter().any(|name| STEERING.contains(name))
        || names.windows(2).any(|pair| pair[0] == ".github" && STEERING_IN_GITHUB.contains(&pair[1]))
}

/// The relative paths that a `run` line starts as programs.
fn scripts(reviewer: &Reviewer) -> Vec<String> {
    let Program::Shell(line) = &reviewer.program else { return Vec::new() };
    let is_launcher = |word: &str| {
        let name = word.rsplit('/').next().unwrap_or_default();
        LAUNCHERS.contains(&name) || LAUNCHERS.contains(&name.trim_end_matches(|c: char| !c.is_alphabetic()))
    };
    let mut scripts = Vec::new();
    for command in line.split([';', '&', '|', '(', '`', '\n']) {
        let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'', ')']));
        for word in words.filter(|word| !word.contains('=') && !word.starts_with('-') && *word != "run") {
            scripts.extend((!word.starts_with('/')).then(|| text::normal_path(word)));
            if !is_launcher(word) {
                break;
            }
        }
    }
    scripts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steering_files_are_known_at_any_depth_and_in_any_case() {
        for path in
            ["CLAUDE.md", "a/b/Agents.md", "web/.claude/skills/x/run.sh", ".github/hooks/a.json", ".mcp.json"]
        {
            assert!(steers(path.as_bytes()), "{path}");
        }
        for path in ["src/agents.py", ".github/workflows/ci.yml", "hooks/a.json", "docs/not-claude.md"] {
            assert!(!steers(path.as_bytes()), "{path}");
        }
    }

    #[test]
    fn a_run_lines_scripts_are_told_from_its_data() {
        let line = "cat src/a.py; X=1 ./tools/a.sh src/b.py | /usr/bin/python3.12 -u 'ci/../b.py' src/c.py";
        let found = scripts(&Reviewer { program: Program::Shell(line.into()), timeout: 1 });
        assert_eq!(found, ["cat", "tools/a.sh", "b.py"]);
    }
}
