//! `sprint-flow`: a sprint's state, its feedback, and how strong its review must be.

mod coverage;
mod feedback;
mod level;
mod sprint;
mod state;

use anyhow::Result;

pub use feedback::Feedback;
pub use level::{Level, Strength};
pub use sprint::Sprint;
pub use state::SprintState;

use crate::approval::Reliance;
use crate::change::Stage;
use crate::gates::Context;
use crate::policy::Mode;

/// Why what a sprint owes by its end is not due yet, if it is not. This workflow pushes a branch only to ship it,
/// so that is due at any push, unless the sprint's state says that Ship has not begun.
fn why_not_due(cx: &Context<'_>, reliance: &mut Reliance) -> Result<Option<&'static str>> {
    let settings = &cx.change.policy.settings;
    Ok(match cx.change.stage {
        Stage::Commit => Some("checked at push"),
        Stage::Ship => None,
        Stage::Push if settings.mode == Mode::Trunk => Some("in trunk mode it is checked at tags"),
        Stage::Push if settings.sprint_state.is_none() => Some("checked when the work ships"),
        Stage::Push => match cx.evidence.state()? {
            Some(state) if SprintState(state.fields()?).is_before_ship() => {
                reliance.cite(&state);
                Some("work in progress: the sprint has not begun to ship")
            }
            _ => None,
        },
    })
}
