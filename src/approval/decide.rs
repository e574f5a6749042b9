//! An approval counts if its scope still matches and no other work has used it.

use super::model::{Continuation, Facts, Lapse, Scope, Standing, Version};

pub fn decide(facts: &Facts) -> Result<Standing, Lapse> {
    let standing = standing(facts)?;
    let lapse = facts.scopes.iter().find_map(|scope| mismatch(scope, facts, standing));
    lapse.or_else(|| facts.code_lapse.clone()).map_or(Ok(standing), Err)
}

fn standing(facts: &Facts) -> Result<Standing, Lapse> {
    let carried_on = facts.continuation.map(|continuation| match (continuation, &facts.present.work) {
        (_, None) => Err(Lapse::NoWork),
        (Continuation::TooLate, _) => Err(Lapse::Closed),
        _ => Ok(Standing::Continued),
    });
    match (&facts.used_by, carried_on) {
        (None, Some(Ok(continued))) => Ok(continued),
        (None, _) => Ok(Standing::Own),
        _ if facts.was_stacked => Ok(Standing::Stacked),
        (Some(_), Some(carried_on)) => carried_on,
        (Some(other), None) => Err(Lapse::Used(other.clone())),
    }
}

fn mismatch(scope: &Scope, facts: &Facts, standing: Standing) -> Option<Lapse> {
    let present = &facts.present;
    // What the base changes does not void an approval that this change holds. To take one over, all must be as it was.
    let takes_over = facts.used_by.is_some() && standing == Standing::Continued;
    let holds_it = !takes_over || facts.continuation == Some(Continuation::Sealed);
    let work_is_the_bases = holds_it && scope.work_is_inherited && present.work_is_inherited;
    if let Some(approved) = scope.work.clone().filter(|_| scope.work != present.work && !work_is_the_bases) {
        return Some(Lapse::WorkChanged { approved, now: present.work.clone() });
    }

    let fits = |now: &[Version], approved: &[Version]| {
        now.iter()
            .any(|v| approved.iter().any(|a| a.content == v.content || (holds_it && a.edit.matches(&v.edit))))
    };
    let is_approved = |(path, approved): &(&String, &Vec<Version>)| {
        // The change that it was given for has shipped its edit, so that is the base's now.
        let is_the_bases = holds_it && facts.used_by.is_some() && facts.inherited.contains(path);
        let now = present.specification.get(*path).map_or(&[][..], Vec::as_slice);
        let has_moved = || {
            present.specification.values().any(|elsewhere| fits(elsewhere, approved) && !is_absent(elsewhere))
        };
        is_the_bases || fits(now, approved) || (is_absent(now) && has_moved())
    };
    let is_new = |(_, now): &(&String, &Vec<Version>)| {
        !facts.specification_may_grow
            && !is_absent(now)
            && !scope.specification.values().any(|old| fits(now, old))
    };
    let changed = scope.specification.iter().find(|file| !is_approved(file));
    let changed = changed.or_else(|| present.specification.iter().find(is_new));
    changed.map(|(path, _)| Lapse::SpecificationChanged(path.clone()))
}

fn is_absent(versions: &[Version]) -> bool {
    versions.iter().all(|version| version.content.is_empty())
}

#[cfg(test)]
mod tests;
