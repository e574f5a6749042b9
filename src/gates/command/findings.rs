//! Saying how a check failed, and what clears it.

use super::{Check, Edits, Exit, Failure};
use crate::finding::{Finding, Severity};
use crate::policy::Enforcement;
use crate::text;

const INSTALL: &str =
    "Install it, or put it on PATH. In CI, set up the toolchain in a step before `xp-hooks ci`.";

pub(super) fn describe(name: &str, check: &Check, failure: &Failure) -> Finding {
    let Failure { exit, output, edits, in_checkout_because, .. } = failure;
    let how = [ended(exit, check), edits.as_ref().map(|edits| changed(edits, failure))];
    let how = how.into_iter().flatten().collect::<Vec<_>>().join(", and ");
    let mut message = format!("Check {name} (`{}`) {how}.", check.run);
    let details = [edits.as_ref().map(|edits| &edits.patch), Some(output).filter(|_| *exit != Exit::Success)];
    for detail in
        details.into_iter().flatten().map(|detail| detail.trim_end()).filter(|text| !text.is_empty())
    {
        message = format!("{message}\n{detail}");
    }

    let (code, mut fix) = match (exit, edits) {
        (Exit::Success, Some(edits)) => ("command/modified", take_edits(edits, check, failure)),
        (Exit::TimedOut, _) => ("command/timeout", check.fix.clone()),
        (Exit::MissingTool(_), _) if check.fix == super::USUAL_FIX => ("command/failed", INSTALL.to_owned()),
        _ => ("command/failed", check.fix.clone()),
    };
    if let Some(reason) = in_checkout_because {
        fix += &format!("\nIt ran in a private checkout, because {reason}.");
        if edits.is_none() {
            fix += " If it passes by hand, stage what it needs, or set the rest aside so that it runs in the working tree.";
        }
    } else if let Some(edits) = edits {
        fix += &format!(
            "\n`git restore --source={:.12} --staged --worktree :/` puts every tracked file back as it was.",
            edits.before
        );
    }
    // The other gates have not seen what a check has staged, so that is never a mere warning.
    let warns = check.severity == Enforcement::Warn && !edits.as_ref().is_some_and(|edits| edits.are_staged);
    Finding {
        severity: if warns { Severity::Warning } else { Severity::Error },
        ..Finding::error(code, message, fix)
    }
}

fn ended(exit: &Exit, check: &Check) -> Option<String> {
    Some(match exit {
        Exit::Success => return None,
        Exit::Code(code) => format!("failed with exit code {code}"),
        Exit::Signal => "was ended by a signal".to_owned(),
        Exit::MissingTool(None) => "could not run: a tool is missing".to_owned(),
        Exit::MissingTool(Some(tool)) => format!("could not run: a tool is missing, `{tool}`"),
        Exit::NotExecutable => "could not run: a program is not executable".to_owned(),
        Exit::TimedOut => format!("was ended after {} s", check.timeout),
    })
}

fn changed(edits: &Edits, failure: &Failure) -> String {
    let verb = if edits.are_staged { "changed what is staged in" } else { "changed" };
    let doubt = if failure.ran_alone { "" } else { ", unless a check beside it did" };
    format!("{verb} {}{doubt}", text::list(&edits.paths))
}

fn take_edits(edits: &Edits, check: &Check, failure: &Failure) -> String {
    match &failure.in_checkout_because {
        _ if check.fix != super::USUAL_FIX => check.fix.clone(),
        Some(_) => "Your files are as they were. Make this change, by hand or with the tool, and commit it."
            .to_owned(),
        None if edits.are_staged => "Look at `git diff --cached`, and commit again.".to_owned(),
        None => "The change is in the working tree. Run `git add -u`, and commit it.".to_owned(),
    }
}
