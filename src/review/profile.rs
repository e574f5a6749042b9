//! From a reviewer in the policy to a command. What differs between agents is data, in `profiles.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::files;
use crate::policy::Program;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Profile {
    arguments: Vec<String>,
    model: String,
    #[serde(default)]
    environment: BTreeMap<String, String>,
    #[serde(default)]
    settings: String,
    settings_name: Option<String>,
    #[serde(default)]
    escapes: BTreeMap<String, String>,
}

static PROFILES: LazyLock<BTreeMap<String, Profile>> =
    LazyLock::new(|| toml::from_str(include_str!("profiles.toml")).expect("a test reads the profiles"));

/// The command, and the prompt as that program must get it. A settings file, if any, is written to `scratch`.
pub fn command(program: &Program, prompt: &str, scratch: &Path) -> Result<(Command, String)> {
    let find = |name: &str| files::on_path(name).with_context(|| format!("`{name}` is not on PATH"));
    match program {
        Program::Shell(line) => {
            let mut command = Command::new(find("sh")?);
            command.args(["-c", line]);
            Ok((command, prompt.to_owned()))
        }
        Program::Agent { agent, model } => {
            let profile = &PROFILES[agent.name()];
            let mut command = Command::new(find(agent.name())?);
            let settings: PathBuf = scratch.join(profile.settings_name.as_deref().unwrap_or("settings.json"));
            std::fs::write(&settings, &profile.settings)?;
            for argument in &profile.arguments {
                if argument == "{settings}" {
                    command.arg(&settings)
                } else {
                    command.arg(argument)
                };
            }
            command.args(model.iter().flat_map(|model| [&profile.model, model])).envs(&profile.environment);
            Ok((command, profile.escaped(prompt)))
        }
    }
}

impl Profile {
    fn escaped(&self, prompt: &str) -> String {
        self.escapes.iter().fold(prompt.to_owned(), |prompt, (text, escaped)| {
            format!(
                "{}\nThe backslash in each {escaped} above is not in the files.\n",
                prompt.replace(text, escaped)
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::AgentProgram;

    #[test]
    fn every_agent_has_a_profile() {
        let mut names = AgentProgram::ALL.map(AgentProgram::name);
        names.sort_unstable();
        assert!(PROFILES.keys().eq(names));
    }
}
