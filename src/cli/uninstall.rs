//! `uninstall`: puts back what was there before `install`.

use anyhow::Result;

use super::install::print;
use crate::finding::Outcome;
use crate::git::Repo;
use crate::install::{self, Notes};

#[derive(clap::Args)]
pub struct Args {
    /// Undo `install --global` instead
    #[arg(long)]
    global: bool,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let mut notes = Notes::new();
        let done =
            if self.global { install::global::uninstall(&mut notes) } else { in_repository(&mut notes) };
        print(&notes)?;
        done?;
        print(&["xp-hooks: uninstalled.".into()])?;
        Ok(Outcome::Pass)
    }
}

fn in_repository(notes: &mut Notes) -> Result<()> {
    let repo = Repo::open()?;
    let _lock = install::lock(&repo);
    install::uninstall(&repo, notes)?;
    crate::checks::remove_checkouts(&repo);
    if install::verify::relies_on_global(&repo)? {
        notes.push(
            "The global install still gates this clone; `xp-hooks uninstall --global` removes that.".into(),
        );
    }
    Ok(())
}
