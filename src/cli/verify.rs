//! `verify`: will git really run the gates here?

use anyhow::Result;

use super::install::print;
use crate::finding::Outcome;
use crate::git::Repo;
use crate::install::agent::Agent;
use crate::install::journal::Journal;
use crate::install::verify::{self, Health, InstallFault};
use crate::{evaluate, secrets};

pub fn run() -> Result<Outcome> {
    let repo = Repo::open()?;
    let mut health = Health { faults: verify::faults(&repo)?, warnings: Vec::new() };
    health.faults.extend(verify::jj_fault(&repo));
    if verify::relies_on_global(&repo)? {
        let what = "only the global install gates this clone, so its commands and reviewers do not run";
        health.warnings.push(InstallFault::new(what, verify::REINSTALL));
    }
    if let Some(workdir) = repo.workdir() {
        let journal = Journal::open(repo.git_dir(), workdir)?;
        for agent in Agent::ALL {
            agent.dialect().verify(&journal, &mut health)?;
        }
        if let Err(error) = evaluate::standing_rules(&repo) {
            let what = format!("the gates cannot judge anything: {error:#}");
            health
                .faults
                .push(InstallFault::new(secrets::redact(&what), "repair that, then run `xp-hooks check`"));
        }
    }
    print(&health.warnings.iter().map(InstallFault::as_warning).collect::<Vec<_>>())?;
    if health.faults.is_empty() {
        print(&["xp-hooks: git will run the gates here.".into()])?;
    }
    report(&health.faults)
}

/// Each fault, with a fix shared by several given once after them.
pub(super) fn report(faults: &[InstallFault]) -> Result<Outcome> {
    if faults.is_empty() {
        return Ok(Outcome::Pass);
    }
    let mut lines = vec!["xp-hooks: the gates are not fully in place.".to_owned()];
    for group in faults.chunk_by(|one, next| one.fix == next.fix) {
        lines.extend(group.iter().map(|fault| format!("  {}", fault.what)));
        lines.push(format!("  fix: {}", group[0].fix));
    }
    print(&lines)?;
    Ok(Outcome::Blocked)
}
