//! A folder for each workflow whose rules need more than preset data over the general gates.
//!
//! Nothing outside knows a phase number, a folder's name or a report's fields.

pub mod expert_panel;
pub mod jj_flow;
pub mod juanjuan;
pub mod sprint_flow;
