//! The steps of a sprint, as an agent and a forge take them.

use serde_json::{Value, json};

use super::{FEEDBACK, Repo, Run, STATE, VERDICT, approval, unique};

pub const SPEC: &str = "specification.yaml";
pub const IGNORED: (&str, &str) = (".gitignore", ".sprint-state/\n");
pub const BUILD: u32 = 3;
pub const SHIP: u32 = 5;

/// Runs `play` with these paths tracked, and again with them git-ignored.
pub fn tracked_and_ignored(policy: &str, ignore: &str, play: impl Fn(&Repo)) {
    for ignore in ["", ignore] {
        println!("with .gitignore of {ignore:?}");
        play(&Repo::gated(policy, &[(".gitignore", ignore)]));
    }
}

pub fn with(mut value: Value, changes: Value) -> Value {
    value.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    value
}

pub fn state(id: &str, phase: u32) -> Value {
    json!({"_schema_version": 1, "id": id, "phase": phase, "status": "running"})
}

pub fn walkthrough(commit: &str) -> Value {
    with(approval(), json!({"mode": "code-walkthrough", "commit": commit}))
}

impl Repo {
    pub fn approve(&self) -> &Self {
        self.write_json(VERDICT, approval())
    }

    pub fn specify(&self) -> &Self {
        self.write(
            SPEC,
            format!("requirements:\n  - id: R{}\n    acceptance_criteria: [it works]\n", unique()),
        )
    }

    pub fn at_phase(&self, id: &str, phase: u32) -> &Self {
        self.write_json(STATE, state(id, phase))
    }

    pub fn give_feedback(&self) -> &Self {
        self.write(FEEDBACK, format!("# Feedback\n\n- Lesson {}\n", unique()))
    }

    #[track_caller]
    pub fn seal(&self, flags: &str) -> &Self {
        self.sh(&format!("git add -A && xp-hooks seal {flags} && git commit -q --allow-empty -m Seal")).ok();
        self
    }

    /// Approved code with its feedback, committed and sealed.
    #[track_caller]
    pub fn finished_work(&self, path: &str) -> &Self {
        self.approve().give_feedback().edit(path).commit().ok();
        self.seal("")
    }

    pub fn ship(&self) -> Run {
        self.sh("git push -q origin HEAD:main")
    }

    /// What the hook says of shipping, with main left where it is.
    pub fn try_to_ship(&self) -> Run {
        self.sh("git push -q --dry-run origin HEAD:main")
    }

    #[track_caller]
    pub fn start(&self, branch: &str) -> &Self {
        self.sh(&format!("git fetch -q && git checkout -q --no-track -b {branch} origin/main")).ok();
        self
    }

    /// A pull request's check, in a fresh clone.
    pub fn pull_request(&self, branch: &str, target: &str) -> Run {
        self.fresh_clone()
            .sh(&format!("xp-hooks ci --base origin/{target} --head origin/{branch} --target {target}"))
    }

    /// Merges a green pull request as a forge would, deletes its branch, and requires CI on the target to be green too.
    #[track_caller]
    pub fn merge(&self, branch: &str, target: &str, how: &str) {
        self.pull_request(branch, target).ok();
        let forge = self.fresh_clone();
        let before = forge.rev(&format!("origin/{target}"));
        forge.merge_as_forge(branch, target, how);
        if branch != "develop" {
            forge.sh(&format!("git push -q origin :{branch}")).ok();
        }
        self.fresh_clone()
            .sh(&format!("xp-hooks ci --base {before} --head origin/{target} --target {target}"))
            .ok();
        self.sh("git fetch -qp").ok();
    }

    /// In a clone without hooks. `how` is an option of `git merge`, or `--rebase`.
    #[track_caller]
    pub fn merge_as_forge(&self, branch: &str, target: &str, how: &str) {
        let merge = match how {
            "--rebase" => format!(
                "git reset -q --hard origin/{branch} && GIT_COMMITTER_NAME=Forge git rebase -qf origin/{target}"
            ),
            "--ff-only" => format!("git merge -q --ff-only origin/{branch}"),
            _ => format!(
                "git merge -q --no-commit {how} origin/{branch} && git commit -qm 'Merge pull request #1'"
            ),
        };
        self.sh(&format!("git checkout -q {target} && {merge} && git push -q origin {target}")).ok();
    }

    /// Someone else's commit on origin's `branch`.
    #[track_caller]
    pub fn advance(&self, branch: &str, path: &str, content: &str) {
        let other = self.fresh_clone();
        other.sh(&format!("git checkout -q {branch}")).ok();
        other.write(path, content).slip_in().push().ok();
        self.sh("git fetch -q").ok();
    }
}
