//! The secret gate, `scan` and `allow`.

mod commit;
mod detection;
mod fingerprints;
mod generated;
mod gitleaks;
mod hiding;
mod many_refs;
mod masking;
mod outside;
mod packed;
mod push;
mod scan;
mod storage;
mod waivers;

use serde_json::Value;

use crate::support::{Repo, Run};

const SECRETS_ONLY: &str = "presets = [\"secrets\"]\n";

fn gated(files: &[(&str, &str)]) -> Repo {
    Repo::gated(SECRETS_ONLY, files)
}

/// `keys` go under `[secret]`.
fn gated_with(keys: &str, files: &[(&str, &str)]) -> Repo {
    Repo::gated(&format!("{SECRETS_ONLY}[secret]\n{keys}\n"), files)
}

fn line_with(token: &str) -> String {
    format!("client = connect(\"{token}\")\n")
}

/// The blocking findings of a command that takes `--format`.
#[track_caller]
fn findings(repo: &Repo, command: &str) -> Vec<Value> {
    blocking(repo.sh(&format!("xp-hooks {command} --format json")))
}

#[track_caller]
fn blocking(run: Run) -> Vec<Value> {
    let mut found = run.json()["findings"].as_array().unwrap().clone();
    found.retain(|finding| finding["severity"] == "error");
    run.exits(i32::from(!found.is_empty()));
    found
}

#[track_caller]
fn only_finding(repo: &Repo, command: &str) -> Value {
    let mut found = findings(repo, command);
    assert_eq!(found.len(), 1, "{found:#?}");
    found.remove(0)
}

#[track_caller]
fn allow(repo: &Repo, finding: &Value, more: &str) {
    let fingerprint = finding["fingerprint"].as_str().unwrap();
    repo.sh(&format!("xp-hooks allow {fingerprint} --reason 'made up for a test' {more}")).ok();
}
