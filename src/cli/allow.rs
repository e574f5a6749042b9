//! `allow`: waives one secret finding, or all that a history holds.

use anyhow::Result;

use super::output::print;
use super::progress::with_progress;
use crate::finding::Outcome;
use crate::gates::secret::waivers;
use crate::git::Repo;
use crate::{evaluate, text};

#[derive(clap::Args)]
pub struct Args {
    /// The fingerprint that the finding shows
    #[arg(required_unless_present = "all")]
    fingerprint: Option<String>,
    /// Waive all that `scan` finds now, to adopt a repository with old findings
    #[arg(long, conflicts_with = "fingerprint")]
    all: bool,
    /// Why this is no live credential; it is committed with the waiver
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// The last day on which the waiver counts, as YYYY-MM-DD in UTC
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
}

pub fn run(args: Args) -> Result<Outcome> {
    let until = args.until.as_deref().map(waivers::parse_day).transpose()?;
    let (repo, (fingerprints, findings)) = match args.fingerprint {
        Some(fingerprint) => (Repo::open_if_any()?, ([fingerprint].into(), 1)),
        None => {
            let repo = Repo::open()?;
            repo.require_workdir()?;
            let open = with_progress(|progress| evaluate::open_findings(&repo, progress))?;
            (Some(repo), open)
        }
    };
    if fingerprints.is_empty() {
        print("Nothing to waive: `xp-hooks scan` passes.\n")?;
        return Ok(Outcome::Pass);
    }
    let path = evaluate::waive(repo.as_ref(), &fingerprints, until, &args.reason)?;
    let told = match until {
        Some(day) if waivers::has_passed(day) => {
            format!("Wrote {path}, but it waives nothing: {day} has passed.\n")
        }
        _ if repo.is_none() => {
            format!("Waived in {path}, for scans that start in this folder: it is no repository.\n")
        }
        _ if args.all => format!(
            "Waived {} in {path}, now staged.\nRotate any live credential among them: the history still holds it.\n",
            text::count(findings, "finding")
        ),
        _ => format!("Waived in {path}, now staged. Commit it with your change.\n"),
    };
    print(&told).map(|()| Outcome::Pass)
}
