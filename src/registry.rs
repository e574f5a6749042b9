//! The one list that names both the general gates and the workflows' own.

use crate::gates::{self, Registration};
use crate::workflows::{expert_panel, jj_flow, juanjuan, sprint_flow};

/// Every gate, in the order in which they run and are reported.
pub const REGISTRY: &[Registration] = &[
    Registration::of::<gates::policy::PolicyGate>(),
    Registration::of::<gates::secret::Secret>(),
    Registration::of::<gates::message::Message>(),
    Registration::of::<expert_panel::Frozen>(),
    Registration::of::<gates::plan::Plan>(),
    Registration::of::<gates::review::Review>(),
    Registration::of::<sprint_flow::Level>(),
    Registration::of::<sprint_flow::Feedback>(),
    Registration::of::<sprint_flow::Sprint>(),
    Registration::of::<jj_flow::Ledger>(),
    Registration::of::<juanjuan::Audit>(),
    Registration::of::<gates::artifact::Artifacts>(),
    Registration::of::<gates::weakening::Weakening>(),
    Registration::of::<gates::command::Commands>(),
];
