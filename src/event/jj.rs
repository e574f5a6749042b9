//! What `jj git push` would send. jj runs no git hooks, so it has to be asked beforehand.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::{Event, OldTip, Update, Via};

/// Whether jj shares the checkout at `root` with git.
pub fn is_colocated(root: &Path) -> bool {
    root.join(".jj").is_dir()
}

/// A push for each remote, as `jj git push ARGS` would make it now in `folder`.
pub fn pushes(folder: &Path, args: &[String]) -> Result<Vec<Event>> {
    let mut command = Command::new("jj");
    command.args(["git", "push", "--dry-run", "--color=never", "--config=ui.quiet=false"]);
    command.args(args.iter().filter(|arg| *arg != "--quiet" && *arg != "--dry-run"));
    let output = command.current_dir(folder).stdin(Stdio::null()).output().context("cannot run jj")?;
    let told = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        bail!("jj failed: {}", told.trim());
    }
    read_plan(&told).context("cannot tell what this version of jj would push; use `git push`")
}

/// The words that `name` stands for, if it is an alias.
pub fn alias(folder: &Path, name: &str) -> Option<Vec<String>> {
    let mut command = Command::new("jj");
    command.args(["config", "get", &format!("aliases.{name}")]).current_dir(folder).stdin(Stdio::null());
    String::from_utf8(command.output().ok()?.stdout).ok()?.trim().parse::<toml::Value>().ok()?.try_into().ok()
}

/// `None` unless every line of the plan is understood.
fn read_plan(told: &str) -> Option<Vec<Event>> {
    let (mut events, mut lines) = (Vec::new(), told.lines().peekable());
    while let Some(line) = lines.next() {
        let Some(remote) = line.strip_prefix("Changes to push to ") else { continue };
        let mut updates = Vec::new();
        while let Some(line) = lines.next_if(|line| line.starts_with(' ')) {
            updates.extend(read_move(line)?);
        }
        events.push(Event::Push { via: Via::Hook { remote: remote.trim_end_matches(':').into() }, updates });
    }
    (!events.is_empty() || told.contains("Nothing changed")).then_some(events)
}

/// As in `Move forward bookmark main from 690f351096f4 to dbdd36a7471a`. A deletion brings no update.
fn read_move(line: &str) -> Option<Option<Update>> {
    let mut words = line.split_whitespace();
    let folder = words.find_map(|word| match word.trim_end_matches(':') {
        "bookmark" => Some("heads"),
        "tag" => Some("tags"),
        _ => None,
    })?;
    let name = format!("refs/{folder}/{}", words.next()?.trim_matches('"'));
    let after =
        |word: &str| Some(words.clone().skip_while(|each| *each != word).nth(1)?.trim_end_matches(']'));
    let Some(new) = after("to") else { return line.to_lowercase().contains("delete").then_some(None) };
    let old = after("from").map_or(OldTip::None, OldTip::reported);
    Some(Some(Update { target: Some(name.clone()), source: Some(name), old, new: new.to_owned() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_is_read_whole_or_not_at_all() {
        let plan = "Warning: x\nChanges to push to up:\n  Add bookmark to to ab12\n  \
                    Move sideways bookmark a/b from cd34 to ef56\n  Delete bookmark old from cd34\nDry-run requested.\n";
        let [Event::Push { via, updates }] = &read_plan(plan).unwrap()[..] else { panic!("not one push") };
        assert_eq!(*via, Via::Hook { remote: "up".into() });
        let moves: Vec<_> =
            updates.iter().map(|one| (one.target.as_deref().unwrap(), &one.old, &*one.new)).collect();
        assert_eq!(
            moves,
            [("refs/heads/to", &OldTip::None, "ab12"), ("refs/heads/a/b", &OldTip::reported("cd34"), "ef56")]
        );
        assert_eq!(read_plan("Nothing changed.\n"), Some(Vec::new()));
        assert_eq!(read_plan(""), None);
        assert_eq!(read_plan("Changes to push to up:\n  Send main\n"), None);
    }
}
