//! Scratch repositories, and assertions on what commands did in them.
#![allow(dead_code)]

pub mod panel;
pub mod sprint;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_xp-hooks");
pub const VERDICT: &str = ".sprint-state/delphi-reviewed.json";
pub const STATE: &str = ".sprint-state/sprint-state.json";
pub const FEEDBACK: &str = ".sprint-state/phase-outputs/feedback-log.md";
pub const POLICY: &str = ".xp-hooks.toml";

fn unique() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Random letters and digits; the same for the same seed.
pub fn random(seed: u64, length: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| rng.alphanumeric()).collect()
}

/// A token in GitHub's shape, different each time.
pub fn token() -> String {
    format!("{}_{}", "ghp", random(unique(), 36))
}

/// Succeeds once `condition` does, within ten seconds.
pub fn soon(condition: &str) -> String {
    format!("(for i in $(seq 200); do {condition} && exit 0; sleep 0.05; done; exit 1)")
}

/// An approving verdict, different each time.
pub fn approval() -> Value {
    json!({
        "verdict": "APPROVED", "mode": "design", "consensus_ratio": 0.95, "summary": format!("review {}", unique()),
        "experts": {"A": {"verdict": "APPROVED"}, "B": {"verdict": "APPROVED"}, "C": {"verdict": "APPROVED"}},
    })
}

/// A folder in a sandbox that holds a private HOME and any number of repositories.
#[derive(Clone)]
pub struct Repo {
    sandbox: Rc<tempfile::TempDir>,
    pub dir: PathBuf,
}

impl Repo {
    /// `git init` with these arguments, and nothing else.
    pub fn empty(init_args: &str) -> Self {
        let sandbox = Rc::new(tempfile::tempdir().unwrap());
        let repo = Self { dir: sandbox.path().canonicalize().unwrap().join("work"), sandbox };
        fs::create_dir_all(&repo.dir).unwrap();
        let config = "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n\
                      [gc]\nauto = 0\n[maintenance]\nauto = false\n[protocol \"file\"]\nallow = always\n";
        repo.sibling("home").write(".gitconfig", config);
        repo.sh(&format!("git init -q {init_args}")).ok();
        repo
    }

    /// A clone whose `origin/main` has a README, one source file and `files`. No hooks yet.
    pub fn published(files: &[(&str, &str)]) -> Self {
        let repo = Self::empty("");
        for (path, content) in
            [("README.md", "# Shop\n"), ("src/app.py", "print('hello')\n")].iter().chain(files)
        {
            repo.write(path, content);
        }
        repo.sh("git add -A && git commit -qm Start && git init -q --bare ../origin.git \
                 && git remote add origin ../origin.git && git push -qu origin main")
            .ok();
        repo
    }

    /// As `published`, with the hooks installed and the branch `feature` checked out.
    pub fn gated(policy: &str, files: &[(&str, &str)]) -> Self {
        let repo = Self::published(&[&[(POLICY, policy)], files].concat());
        repo.sh("xp-hooks install && git checkout -qb feature").ok();
        repo
    }

    /// Another folder of the same sandbox, such as `origin.git` or `home`.
    pub fn sibling(&self, name: &str) -> Self {
        Self { sandbox: self.sandbox.clone(), dir: self.sandbox.path().canonicalize().unwrap().join(name) }
    }

    /// A fresh clone of origin, with no hooks and no memory, as CI has.
    pub fn fresh_clone(&self) -> Self {
        let clone = self.sibling(&format!("clone-{}", unique()));
        self.sibling("").sh(&format!("git clone -q --no-local origin.git '{}'", clone.dir.display())).ok();
        clone
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.dir.join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    pub fn write_json(&self, path: &str, content: Value) -> &Self {
        self.write(path, format!("{content:#}\n"))
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Writes a source file with content that it has not had before.
    pub fn edit(&self, path: &str) -> &Self {
        self.write(path, format!("value = {}\n", unique()))
    }

    /// A command with a clean environment: the private HOME, and the binary under test first on PATH.
    pub fn command(&self, program: &str) -> Command {
        // Long runs go faster with a release build.
        let binary = std::env::var("XP_HOOKS_TEST_BINARY").unwrap_or_else(|_| BINARY.to_owned());
        let path =
            format!("{}:{}", Path::new(&binary).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command.current_dir(&self.dir).env_clear().env("PATH", path).env("HOME", self.sibling("home").dir);
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CEILING_DIRECTORIES", self.sandbox.path());
        command
    }

    /// Runs a shell line; `git` and `xp-hooks` are the real ones.
    pub fn sh(&self, script: &str) -> Run {
        self.feed(script, "")
    }

    pub fn feed(&self, script: &str, input: impl AsRef<[u8]>) -> Run {
        let mut command = self.command("sh");
        command.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_ref());
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run {
            script: script.to_owned(),
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// Stages everything and commits through the hooks.
    pub fn commit(&self) -> Run {
        self.sh("git add -A && git commit -qm Work")
    }

    /// Stages everything and commits past the hooks.
    #[track_caller]
    pub fn slip_in(&self) -> &Self {
        self.sh("git add -A && git commit -q --no-verify -m Work").ok();
        self
    }

    /// Pushes HEAD to origin's branch of the same name.
    pub fn push(&self) -> Run {
        self.sh("git push -q origin HEAD")
    }

    #[track_caller]
    pub fn rev(&self, revision: &str) -> String {
        self.sh(&format!("git rev-parse '{revision}'")).ok().stdout.trim().to_owned()
    }
}

#[must_use = "assert on what happened"]
#[derive(Debug)]
pub struct Run {
    script: String,
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A run whose exit code has been checked.
pub struct Checked(Run);

impl std::ops::Deref for Checked {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.0
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Checked {
        assert_eq!(self.code, code, "`{}` printed:\n{}", self.script, self.output());
        Checked(self)
    }

    #[track_caller]
    pub fn ok(self) -> Checked {
        self.exits(0)
    }

    /// Exit 1, naming this finding code or code prefix.
    #[track_caller]
    pub fn blocked(self, code: &str) -> Checked {
        self.exits(1).says(code)
    }

    pub fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{}", self.output()))
    }
}

impl Checked {
    /// Line wrapping is ignored.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            unwrapped(&self.output()).contains(text),
            "no `{text}` from `{}`:\n{}",
            self.script,
            self.output()
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !unwrapped(&self.output()).contains(text),
            "`{text}` from `{}`:\n{}",
            self.script,
            self.output()
        );
        self
    }
}

fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
