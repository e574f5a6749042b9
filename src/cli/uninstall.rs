//! `uninstall`: puts back what was there before `install`.

use anyhow::Result;

use super::install::print;
use crate::finding::Outcome;
use crate::git::Repo;
use crate::install;

pub fn run() -> Result<Outcome> {
    let repo = Repo::open()?;
    let _lock = install::lock(&repo);
    let mut notes = install::Notes::new();
    let done = install::uninstall(&repo, &mut notes);
    print(&notes)?;
    done?;
    crate::checks::remove_checkouts(&repo);
    print(&["xp-hooks: uninstalled.".into()])?;
    Ok(Outcome::Pass)
}
