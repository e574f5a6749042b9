//! A review's record in the shape of a workflow's own verdict file, for that workflow's other tools.

use serde_json::{Value, json};

use crate::gates::review::WRITTEN_BY;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Full,
    /// For a tracked file, which would conflict if two branches wrote it differently.
    SameOnEveryBranch,
}

/// `None` where no workflow that has such a file keeps it at `path`.
pub fn verdict_file(path: &str, record: &Value, detail: Detail) -> Option<Value> {
    let approves = record["verdict"] == "APPROVED";
    let (mut file, details) = match path {
        ".sprint-state/delphi-reviewed.json" => (json!({"verdict": record["verdict"]}), sprint_flow(record)),
        ".reviewer/reviews/design-review.json" | ".reviewer/reviews/code-review.json" => {
            let details = json!({"issues": record["issues"], "reviewers": record["experts"], "rounds": record["rounds"]});
            (json!({"verdict": if approves { "pass" } else { "reject" }, "issues": []}), details)
        }
        _ => return None,
    };
    if detail == Detail::Full {
        file.as_object_mut()?.extend(details.as_object()?.clone());
        file["timestamp"] = jiff::Timestamp::now().to_string().into();
    }
    file["written_by"] = WRITTEN_BY.into();
    Some(file)
}

fn sprint_flow(record: &Value) -> Value {
    let experts = record["experts"].as_array().map_or(&[][..], Vec::as_slice);
    let in_favour = experts.iter().filter(|expert| expert["verdict"] == "APPROVED").count();
    json!({
        "mode": if record["mode"] == "design" { "design" } else { "code-walkthrough" },
        "level": record["level"],
        "rounds": record["rounds"],
        "experts": experts,
        "consensus_ratio": in_favour as f64 / experts.len().max(1) as f64,
        "issues": record["issues"],
    })
}
