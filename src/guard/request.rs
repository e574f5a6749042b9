//! What an agent sends to its hook.
//!
//! Agents load each other's settings, so the entry that was run does not tell who sent the input.
//! Their forms differ only in names, and one reader takes them all.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::options::among;
use super::tools::{self, ToolStep};
use crate::text;

#[derive(Debug)]
pub struct AgentCall {
    /// Where the agent works.
    pub cwd: PathBuf,
    pub intent: Intent,
}

#[derive(Debug)]
pub enum Intent {
    /// A tool call, as its steps.
    Act(Vec<ToolStep>),
    /// The agent has finished, and has not been sent back to work yet.
    Finish,
    /// The agent stops after being sent back to work, or was cut short.
    Leave,
}

impl AgentCall {
    pub fn parse(input: &[u8]) -> Result<Self> {
        let call: Value =
            serde_json::from_str(&text::decode(input)).context("the hook's input is not JSON")?;
        let cwd = first(&call, &["cwd"]).or(call["workspace_roots"][0].as_str()).unwrap_or(".");
        Ok(Self { cwd: std::path::absolute(cwd)?, intent: intent(&call)? })
    }
}

fn intent(call: &Value) -> Result<Intent> {
    let event = first(call, &["hook_event_name"]).map(str::to_lowercase);
    if event.as_ref().map_or(call.get("stopReason").is_some(), |event| among(event, "stop afteragent")) {
        let sent_back =
            call["stop_hook_active"] == true || call["loop_count"].as_u64().is_some_and(|count| count > 0);
        let cut_short = first(call, &["status"]).is_some_and(|status| status != "completed");
        return Ok(if sent_back || cut_short { Intent::Leave } else { Intent::Finish });
    }
    let input = ["tool_input", "toolArgs", "args"].iter().find_map(|key| call.get(key)).unwrap_or(call);
    // Cursor and Copilot send some tools' input as JSON inside a string.
    let unwrapped = input.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    let input = unwrapped.as_ref().unwrap_or(input);
    let is_other_event = |event: String| !among(&event, "pretooluse beforetool beforeshellexecution");
    Ok(Intent::Act(match first(call, &["tool_name", "toolName", "tool"]) {
        Some(tool) => tools::steps(tool, input)?,
        None if input.get("command").is_some() => tools::steps("shell", input)?,
        None if event.is_some_and(is_other_event) => Vec::new(),
        None => bail!("the hook's input names no tool and no command"),
    }))
}

fn first<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| object[key].as_str().filter(|text| !text.is_empty()))
}
