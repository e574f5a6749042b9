//! What the pipeline itself reports: an override, and approvals that are carried on from other work.

use anyhow::Result;

use super::results::{GateOutcome, Results};
use crate::approval::Standing;
use crate::change::Stage;
use crate::finding::Finding;
use crate::gates::{Context, Kind};
use crate::policy::Purpose;

/// An override is always reported, and never covers secrets or the policy.
pub fn apply_override(cx: &Context<'_>, results: &mut Results<'_>) -> Result<()> {
    let mut seals = cx.evidence.own_seals()?.iter().rev();
    let Some((seal, reason)) = seals.find_map(|it| Some((it, it.override_reason.as_ref()?))) else {
        return Ok(());
    };
    let signed = cx.evidence.signatures_for(Purpose::Override)?;
    let refusal = if !cx.change.policy.settings.allow_override {
        Some("the base's policy does not allow overrides".to_owned())
    } else if !cx.evidence.covers(seal, Purpose::Override)? {
        Some("the change is not the one that was overridden".to_owned())
    } else {
        (cx.is_landing() && !signed.suffice()).then(|| format!("it {}", signed.shortfall()))
    };
    let (message, fix) = if let Some(why) = refusal {
        (format!("The emergency override does not count: {why}."), "Supply the evidence, or ask a person.")
    } else {
        let is_covered =
            |gate: &&mut GateOutcome| !matches!(gate.registration.kind, Kind::Secret | Kind::Policy);
        results.gates.iter_mut().filter(is_covered).for_each(GateOutcome::demote);
        let message = format!("An emergency override lets this change through: {reason}");
        (message, "Supply the missing evidence afterwards.")
    };
    results.notices.push(Finding::warning("policy/override", message, fix).at(&seal.path));
    Ok(())
}

pub fn report_carried(cx: &Context<'_>, results: &mut Results<'_>) -> Result<()> {
    let gates = results.gates.iter().filter(|_| cx.change.stage != Stage::Commit);
    let uses = Vec::from_iter(gates.flat_map(|gate| &gate.judgement.reliance.uses));
    if uses.iter().any(|used| used.is_claimed) {
        let message = "Evidence from other work of this sprint is carried on by `seal --continue`.";
        let fix = "Nothing, while the sprint and its specification stay the same.";
        results.notices.push(Finding::warning("policy/continued", message, fix));
    } else if uses.iter().any(|used| used.standing == Some(Standing::Stacked)) {
        let message = "Evidence is carried on from the branch that this one was stacked on.";
        let fix = "Nothing, while its specification stays the same.";
        results.notices.push(Finding::warning("policy/continued", message, fix));
    }
    let is_shared_next = cx.change.subject.is_local() && !cx.is_landing() && !cx.is_rehearsal;
    if is_shared_next && !cx.evidence.records_stack(uses)? {
        let message =
            "This branch shares evidence with the one under it, and a squash at the merge would hide that.";
        let fix = "Run `xp-hooks seal` and commit the record, so that CI accepts the merged code too.";
        results.notices.push(Finding::warning("review/unsealed", message, fix));
    }
    Ok(())
}
