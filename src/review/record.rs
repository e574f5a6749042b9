//! A review's result as it is stored, and what earlier ones mean for the next.

use serde::{Deserialize, Serialize};

use super::answer::{Answer, Issue, Vote};
use super::rounds::{Proceedings, Seating};
use crate::gates::review::Reviewed;

/// After this many in a row, the panel is unlikely to settle the matter.
const REJECTIONS_BEFORE_A_PERSON: usize = 3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReviewKind {
    Design,
    #[default]
    Code,
}

impl ReviewKind {
    /// What follows `review` or `approve` to ask for it.
    pub fn flag(self) -> &'static str {
        if self == Self::Design { " --design" } else { "" }
    }
}

impl From<ReviewKind> for Reviewed {
    fn from(mode: ReviewKind) -> Self {
        if mode == ReviewKind::Design { Self::Design } else { Self::Code }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ballot {
    pub name: String,
    pub verdict: Vote,
}

/// What was reviewed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    /// The digest of the specification and the diff.
    pub id: String,
    /// With `fork`, lets a later review show what has changed.
    pub tree: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fork: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub verdict: Vote,
    pub mode: ReviewKind,
    pub level: String,
    pub rounds: usize,
    /// The last round's votes.
    pub experts: Vec<Ballot>,
    /// The votes of each round before it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_rounds: Vec<Vec<Ballot>>,
    pub issues: Vec<Issue>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
    pub content: Content,
}

impl Record {
    pub fn of_panel(
        mode: ReviewKind,
        content: Content,
        held: &Proceedings,
        name: impl Fn(usize) -> String,
    ) -> Self {
        let ballot = |(seat, answer): (usize, &Answer)| Ballot { name: name(seat), verdict: answer.vote() };
        let mut rounds =
            Vec::from_iter(held.rounds.iter().map(|round| round.iter().enumerate().map(ballot).collect()));
        let last = Answer::joined(held.last_round().to_vec());
        Self {
            verdict: last.vote(),
            mode,
            level: held.level.clone(),
            rounds: rounds.len(),
            experts: rounds.pop().unwrap_or_default(),
            earlier_rounds: rounds,
            issues: last.issues().to_vec(),
            person: None,
            reply: None,
            content,
        }
    }

    pub fn of_person(mode: ReviewKind, content: Content, level: &str, person: &str) -> Self {
        Self {
            verdict: Vote::Approved,
            mode,
            level: level.to_owned(),
            rounds: 1,
            experts: vec![Ballot { name: person.to_owned(), verdict: Vote::Approved }],
            earlier_rounds: Vec::new(),
            issues: Vec::new(),
            person: Some(person.to_owned()),
            reply: None,
            content,
        }
    }

    pub fn approves(&self) -> bool {
        self.verdict == Vote::Approved
    }

    fn meets(&self, levels: &[Seating]) -> bool {
        self.person.is_some()
            || levels
                .iter()
                .any(|strength| strength.level == self.level && self.experts.len() >= strength.seats)
    }
}

/// One piece of work's reviews of one mode, oldest first.
#[derive(Debug, Default)]
pub struct History(pub Vec<Record>);

impl History {
    pub fn add(&mut self, record: Record) {
        // A verdict about several work folders is sealed once for each.
        if self.0.last() != Some(&record) {
            self.0.push(record);
        }
    }

    pub fn calls_for_a_person(&self) -> bool {
        self.0.iter().rev().take_while(|record| !record.approves()).count() >= REJECTIONS_BEFORE_A_PERSON
    }

    /// The verdict on this content that stands, so that the panel need not sit. `remembered` is the clone's.
    pub fn precedent<'a>(
        &'a self,
        remembered: Option<&'a Record>,
        request: &Request<'_>,
    ) -> Option<&'a Record> {
        let mut same =
            remembered.into_iter().chain(&self.0).filter(|record| record.content.id == request.content);
        let latest = same.clone().next_back()?;
        let stands = match request.reply {
            _ if latest.approves() => latest.meets(request.levels),
            None => true,
            reply => self.calls_for_a_person() || same.any(|record| record.reply.as_deref() == reply),
        };
        stands.then_some(latest)
    }
}

pub struct Request<'a> {
    pub content: &'a str,
    pub reply: Option<&'a str>,
    pub levels: &'a [Seating],
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(id: &str, verdict: Vote, reply: Option<&str>) -> Record {
        let content = Content { id: id.into(), ..Content::default() };
        Record {
            verdict,
            person: None,
            reply: reply.map(Into::into),
            ..Record::of_person(ReviewKind::Code, content, "light", "a")
        }
    }

    fn standing(records: &[Record], content: &str, reply: Option<&str>, level: &str) -> Option<Vote> {
        let levels = [Seating { level: level.into(), seats: 1, most_rounds: 1 }];
        let request = Request { content, reply, levels: &levels };
        History(records.to_vec()).precedent(None, &request).map(|record| record.verdict)
    }

    #[test]
    fn going_back_to_earlier_content_brings_back_its_verdict() {
        let records = [record("a", Vote::RequestChanges, None), record("b", Vote::Approved, None)];
        assert_eq!(standing(&records, "a", None, "light"), Some(Vote::RequestChanges));
        assert_eq!(standing(&records, "b", Some("why"), "light"), Some(Vote::Approved));
        assert_eq!(standing(&records, "c", None, "light"), None);
        assert_eq!(standing(&records, "b", None, "complex"), None, "too weak a review is no precedent");
    }

    #[test]
    fn each_reply_is_heard_once() {
        let records =
            [record("a", Vote::RequestChanges, None), record("a", Vote::RequestChanges, Some("one"))];
        assert_eq!(standing(&records, "a", Some("one"), "light"), Some(Vote::RequestChanges));
        assert_eq!(standing(&records, "a", Some("two"), "light"), None);
    }
}
