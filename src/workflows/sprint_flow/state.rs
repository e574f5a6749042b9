//! Where a sprint stands. Two phase numberings are in use, and a state does not always show which.

use crate::document::Data;

#[derive(Clone, Copy)]
pub struct SprintState<'a>(pub &'a Data);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Numbering {
    Older,
    Newer,
}

impl Numbering {
    pub fn ship(self) -> f64 {
        if self == Self::Older { 6.0 } else { 5.0 }
    }

    fn last(self) -> f64 {
        if self == Self::Older { 8.0 } else { 6.0 }
    }

    /// The phases in which a person accepts the work, and in which feedback is gathered.
    fn mandatory(self) -> [f64; 2] {
        if self == Self::Older { [4.0, 5.0] } else { [6.0, 4.0] }
    }
}

impl SprintState<'_> {
    pub fn id(&self) -> Option<String> {
        self.0.text("id").or_else(|| self.0.text("sprint_id"))
    }

    pub fn phase(&self) -> Option<f64> {
        self.0.number("phase")
    }

    /// The numberings that fit what the state shows.
    pub fn numberings(&self) -> &'static [Numbering] {
        let named =
            |names: &[&str]| self.history().iter().any(|entry| names.contains(&phase_name(entry).as_str()));
        if self.0.field("_schema_version").is_some() || named(&["prep", "design", "verify", "close"]) {
            &[Numbering::Newer]
        } else if named(&["think", "plan", "review", "feedback", "useracceptance"])
            || self.phase().is_some_and(|phase| !(1.0..=6.0).contains(&phase))
            || self.0.field("pause_reason").is_some()
        {
            &[Numbering::Older]
        } else {
            &[Numbering::Older, Numbering::Newer]
        }
    }

    /// True only if every reading says so.
    pub fn is_before_ship(&self) -> bool {
        self.phase().is_some_and(|phase| self.numberings().iter().all(|numbering| phase < numbering.ship()))
    }

    /// True only if every reading says so.
    pub fn has_reached_ship(&self) -> bool {
        self.phase().is_some_and(|phase| self.numberings().iter().all(|numbering| phase >= numbering.ship()))
    }

    /// `status` is unreliable both ways: it is not believed before Ship, and a finished last phase does without it.
    pub fn is_closed(&self) -> bool {
        let is_last = |entry: &Data| {
            self.numberings().iter().all(|numbering| entry.number("phase") == Some(numbering.last()))
        };
        (self.0.is_finished() && !self.is_before_ship())
            || self.history().iter().any(|entry| entry.is_finished() && is_last(entry))
    }

    /// The acceptance and feedback phases whose latest entry is marked skipped.
    pub fn skipped_mandatory_phases(&self) -> Vec<String> {
        const OTHERS: [&str; 12] = [
            "prep", "isolate", "estimate", "think", "plan", "design", "build", "review", "ship", "land",
            "deploy", "cleanup",
        ];
        let is_mandatory = |entry: &Data| {
            let is_named = |parts: &[&str]| parts.iter().any(|part| phase_name(entry).contains(part));
            let by_number = entry
                .number("phase")
                .is_some_and(|phase| self.numberings().iter().any(|n| n.mandatory().contains(&phase)));
            is_named(&["accept", "uat", "feedback", "verify", "close"]) || (by_number && !is_named(&OTHERS))
        };
        let label = |entry: &Data| {
            entry.text("name").or(entry.text("phase_name")).or(entry.text("phase")).unwrap_or_default()
        };
        let mut latest = std::collections::BTreeMap::new();
        for entry in self.history().into_iter().filter(|entry| is_mandatory(entry)) {
            latest.insert(label(entry), entry.word("status"));
        }
        latest.into_iter().filter(|(_, status)| status.starts_with("skip")).map(|(label, _)| label).collect()
    }

    /// Such as `sprint s-12, phase 3 BUILD`.
    pub fn describe(&self) -> String {
        let current = self.history().into_iter().rev().find(|entry| entry.number("phase") == self.phase());
        let name = current.map(phase_name).unwrap_or_default().to_uppercase();
        let phase = self.phase().map_or("no phase".to_owned(), |phase| format!("phase {phase} {name}"));
        format!("sprint {}, {}", self.id().unwrap_or("with no id".to_owned()), phase.trim_end())
    }

    fn history(&self) -> Vec<&Data> {
        self.0.items("phase_history")
    }
}

fn phase_name(entry: &Data) -> String {
    Some(entry.word("name")).filter(|name| !name.is_empty()).unwrap_or_else(|| entry.word("phase_name"))
}
