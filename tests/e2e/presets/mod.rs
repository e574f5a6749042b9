mod autospec;
mod expert_panel;
mod jj_flow;
mod juanjuan;
mod spec_driven;
mod sprint_flow;
