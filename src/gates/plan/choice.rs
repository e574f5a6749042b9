//! Which of the work folders that a change touches it implements. It may draft, touch up or move others.

use anyhow::Result;

use super::tasks::TaskList;
use crate::change::Stage;
use crate::gates::Context;
use crate::gates::artifact::Artifacts;
use crate::gates::review::records;
use crate::gates::work::{Folder, Touch};
use crate::policy::Mode;

/// How far back on a trunk an unfinished piece of work is looked for.
const TRUNK_COMMITS: usize = 100;

/// How clearly a change shows that it implements a folder, the clearest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    TicksTasks,
    AddsItWithTasks,
    WritesInIt,
    TouchesUpFinished,
    MovesIt,
    /// Archived work takes no more code, but for a task that it left open.
    None,
}

/// Every folder whose tasks the change ticks. Failing that, of those with the clearest sign, the readiest.
pub fn implemented<'a>(cx: &Context<'a>) -> Result<&'a [Folder]> {
    cx.implemented(|| {
        let touched = cx.folders()?;
        if touched.is_empty() {
            return unfinished_on_trunk(cx);
        }
        if let [only] = touched
            && !matches!(only.touch, Touch::InArchive(_))
        {
            return Ok(touched.to_vec());
        }
        let clearest = least(touched.to_vec(), |folder| sign(cx, folder))?;
        match sign(cx, &clearest[0])? {
            Sign::TicksTasks => return Ok(clearest),
            Sign::None => return Ok(Vec::new()),
            _ => {}
        }
        let lacks = |folder: &Folder| Ok((shortfall(cx, folder)?, records(cx, Some(folder))?.is_empty()));
        let mut readiest = least(clearest, lacks)?;
        // Mending one of several drafts is enough, so only one is asked for.
        if shortfall(cx, &readiest[0])?.0 > 0 {
            readiest.truncate(1);
        }
        Ok(readiest)
    })
}

fn least<K: Ord>(folders: Vec<Folder>, key: impl Fn(&Folder) -> Result<K>) -> Result<Vec<Folder>> {
    let keys = folders.iter().map(key).collect::<Result<Vec<K>>>()?;
    let lowest = keys.iter().min();
    Ok(folders.into_iter().zip(&keys).filter(|(_, key)| Some(*key) == lowest).map(|(f, _)| f).collect())
}

fn sign(cx: &Context<'_>, folder: &Folder) -> Result<Sign> {
    let list = TaskList::read(cx, folder)?;
    Ok(match folder.touch {
        Touch::Moved(_) => Sign::MovesIt,
        // A draft may come with a ticked checklist, but not with its first task done.
        Touch::New if list.tasks.first().is_some_and(|task| !task.is_done) => Sign::AddsItWithTasks,
        _ if list.tasks.iter().any(|task| task.is_ticked_now) => Sign::TicksTasks,
        Touch::InArchive(_) => Sign::None,
        _ if list.tasks.is_empty() => Sign::WritesInIt,
        _ if list.open().next().is_none() => Sign::TouchesUpFinished,
        _ => Sign::WritesInIt,
    })
}

fn shortfall(cx: &Context<'_>, folder: &Folder) -> Result<(usize, usize)> {
    cx.rules.gate::<Artifacts>().map_or(Ok((0, 0)), |artifacts| artifacts.shortfall(cx, folder))
}

/// On a trunk a plan is pushed before its code, so the latest one lasts while it has open tasks or owes a document.
fn unfinished_on_trunk(cx: &Context<'_>) -> Result<Vec<Folder>> {
    let change = cx.change;
    if change.policy.settings.mode != Mode::Trunk || change.stage == Stage::Ship {
        return Ok(Vec::new());
    }
    for commit in change.repo.first_parents(change.fork).take(TRUNK_COMMITS) {
        // A shallow clone's history ends early.
        let Ok(folders) = commit.and_then(|commit| cx.folders_of(&commit)) else { break };
        for folder in folders {
            let list = TaskList::read(cx, &folder)?;
            if list.open().next().is_some() || (!list.tasks.is_empty() && shortfall(cx, &folder)?.1 > 0) {
                return Ok(vec![folder]);
            }
        }
    }
    Ok(Vec::new())
}
