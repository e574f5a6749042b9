//! `explain`: what a finding means, how to clear it, and what its files look like. `schema`: the policy's JSON Schema.

use anyhow::{Result, bail};

use super::output;
use crate::finding::Outcome;
use crate::git::Repo;
use crate::report::human::{BOLD, GREEN, Page};
use crate::{evaluate, gates, text};

#[derive(clap::Args)]
pub struct Args {
    /// A code such as review/missing, or a gate; with none, every code is listed
    code: Option<String>,
}

#[derive(serde::Deserialize)]
struct Samples {
    sample: Vec<Sample>,
}

#[derive(serde::Deserialize)]
struct Sample {
    preset: String,
    gates: Vec<String>,
    path: String,
    from: String,
    text: String,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let mut page = Page::new(output::width(std::io::stdout()));
    let asked = args.code.as_deref().unwrap_or_default().trim().to_lowercase();
    let family = gates::codes()
        .filter(|code| asked.is_empty() || code.id.split('/').next() == Some(asked.trim_end_matches('/')));
    let mut codes: Vec<(&str, _)> = family.map(|code| (code.id, code)).collect();
    codes.extend(gates::code(&asked).map(|code| (asked.as_str(), code)));
    if codes.is_empty() {
        let likely = text::closest(&asked, gates::codes().map(|code| code.id))
            .map(|id| format!(" did you mean {id}?"));
        bail!("there is no code {asked};{} `xp-hooks explain` lists them all", likely.unwrap_or_default());
    }
    for (id, code) in codes {
        page.labelled(BOLD, &crate::report::inert(id), "");
        if let Some((_, what)) =
            crate::secrets::rules().find(|(rule, _)| id.strip_prefix("secret/") == Some(rule))
        {
            page.labelled(BOLD, "  ", &format!("This rule finds: {what}."));
        }
        page.labelled(BOLD, "  ", code.meaning);
        if !asked.is_empty() {
            page.labelled(GREEN, "  next: ", code.remedy);
        }
    }
    add_samples(&mut page, asked.split('/').next().unwrap_or_default())?;
    output::print(&page.text).map(|()| Outcome::Pass)
}

fn add_samples(page: &mut Page, gate: &str) -> Result<()> {
    let Samples { sample: mut samples } = toml::from_str(include_str!("samples.toml"))?;
    samples.retain(|sample| sample.gates.iter().any(|name| name == gate));
    // Outside a repository, or while its policy is broken, every workflow's samples are shown.
    let rules = Repo::open().and_then(|repo| evaluate::standing_rules(&repo));
    let in_force = rules.map(|rules| rules.policy.presets()).unwrap_or_default();
    if samples.iter().any(|sample| in_force.contains(&sample.preset)) {
        samples.retain(|sample| in_force.contains(&sample.preset));
    }
    for Sample { path, from, text, .. } in samples {
        page.line(format_args!("\nA sample of {BOLD}{path}{BOLD:#}, which comes from {from}:"));
        text.lines().for_each(|line| page.line(format!("    {line}").trim_end()));
    }
    Ok(())
}

pub fn schema() -> Result<Outcome> {
    output::print(&format!("{:#}\n", gates::schema())).map(|()| Outcome::Pass)
}
