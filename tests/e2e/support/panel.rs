//! Reviewers that follow a script, and keep what they were shown.

use serde_json::{Value, json};

use super::{Repo, Run};

pub const YES: &str = r#"{"verdict": "APPROVED", "issues": []}"#;
pub const REVIEWERS: [&str; 3] = ["ann", "bob", "cyd"];

/// Keeps its prompt and its folder as `NAME.N` and `NAME.N.files`, then runs the script for that call or else its usual one.
const REVIEWER: &str = r#"me=$HOME/panel/$1; n=1
while ! mkdir "$me.$n.files" 2>/dev/null; do n=$((n + 1)); done
prompt=$me.$n; cat > "$prompt"; test -e "$HOME/panel/no-copies" || cp -a . "$me.$n.files"
if test -e "$me.$n.sh"; then . "$me.$n.sh"; else . "$me.sh"; fi
"#;

pub fn says(answer: impl std::fmt::Display) -> String {
    format!("cat <<'END'\n{answer}\nEND\n")
}

pub fn objection(text: &str) -> Value {
    let issue = json!({"severity": "major", "path": "src/app.py", "line": 3, "text": text});
    json!({"verdict": "REQUEST_CHANGES", "issues": [issue]})
}

/// The tables for the three reviewers.
pub fn reviewers() -> String {
    REVIEWERS.map(|name| format!("[reviewers.{name}]\nrun = 'sh \"$HOME/panel/reviewer\" {name}'\n")).concat()
}

impl Repo {
    /// As `gated`, with three reviewers who approve.
    pub fn with_panel(policy: &str, files: &[(&str, &str)]) -> Self {
        let repo = Self::gated(&format!("{policy}\n{}", reviewers()), files);
        repo.sibling("home/panel").write("reviewer", REVIEWER);
        repo.all_say(YES);
        repo
    }

    /// `who` is a name, or `name.N` for one call.
    pub fn script(&self, who: &str, script: &str) -> &Self {
        self.sibling("home/panel").write(&format!("{who}.sh"), script);
        self
    }

    pub fn all_say(&self, answer: impl std::fmt::Display) -> &Self {
        REVIEWERS.iter().for_each(|name| _ = self.script(name, &says(&answer)));
        self
    }

    /// Stages everything and has it reviewed.
    pub fn review(&self, flags: &str) -> Run {
        self.sh(&format!("git add -A && xp-hooks review {flags}"))
    }

    /// How often each reviewer has been started.
    pub fn calls(&self) -> [usize; 3] {
        let panel = self.sibling("home/panel");
        REVIEWERS
            .map(|name| (1..).take_while(|call| panel.path(&format!("{name}.{call}.files")).exists()).count())
    }

    /// The prompt of a call such as `ann.1`.
    pub fn prompt(&self, call: &str) -> String {
        self.sibling("home/panel").read(call)
    }

    /// The folder of a call, as the reviewer found it.
    pub fn copy(&self, call: &str) -> Self {
        self.sibling(&format!("home/panel/{call}.files"))
    }

    /// A program on the PATH of `sh_with_tools`.
    pub fn tool(&self, name: &str, script: &str) -> &Self {
        self.sibling("home/bin")
            .write(name, format!("#!/bin/sh\n{script}"))
            .sh(&format!("chmod +x {name}"))
            .ok();
        self
    }

    /// With no agent program on PATH but those made by `tool`.
    pub fn sh_with_tools(&self, script: &str) -> Run {
        let ours = "$(dirname \"$(command -v xp-hooks)\")";
        let links = "for p in git sh cat env; do ln -sf \"$(command -v $p)\" ~/bin/; done";
        self.sh(&format!("mkdir -p ~/bin; {links}; PATH=~/bin:{ours}; {script}"))
    }
}
