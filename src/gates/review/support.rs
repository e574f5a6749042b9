//! Holding what a verdict states against the approval that it gives.

use std::sync::LazyLock;

use super::severity::{Weight, gravity};
use super::{Reviewed, Verdict, VerdictRule};
use crate::document::{Data, Document, Place, word};
use crate::finding::Finding;
use crate::text;

pub(super) static RECORDED_APPROVAL: LazyLock<[String; 1]> = LazyLock::new(|| ["APPROVED".to_owned()]);

impl VerdictRule {
    /// A record has its own words, whatever the workflow's files say.
    pub(super) fn approving(&self, document: &Document) -> &[String] {
        if document.place == Place::Record { &*RECORDED_APPROVAL } else { &self.approve }
    }

    /// Why the verdict, taken by itself, does not approve; or what could not be read in one that does.
    pub(super) fn objections(&self, document: &Document, verdict: Verdict<'_>) -> Vec<Finding> {
        let (path, approving) = (&document.path, self.approving(document));
        let error = |code: &str, message: String| Finding::error(code, message, self.again()).at(path);
        let says = match verdict.decision() {
            None => return vec![error("review/not-approved", format!("{path} has no `verdict` field."))],
            Some(says) if !verdict.approves(approving) => {
                let message = format!("{path} says {says}; approving takes {}.", approving.join(" or "));
                return vec![error("review/not-approved", message)];
            }
            Some(says) => says,
        };
        let is_record = document.place == Place::Record;
        // A person answers for what they approve, and outranks a panel.
        if is_record && verdict.0.field("person").is_some() {
            return Vec::new();
        }
        let (blocking, unknown) = self.grave_issues(verdict);
        let mut doubts = self.panel_doubts(verdict);
        doubts.extend(blocking.map(|listed| format!("it lists {listed}")));
        if !is_record {
            doubts.extend(self.shape_doubts(verdict));
        }
        let unread = unknown.map(|listed| {
            let message = format!("{path} lists {listed}, so it is not known whether they block.");
            Finding::warning(
                "review/severity",
                message,
                "Have the reviewer give each as critical, major or minor.",
            )
            .at(path)
        });
        doubts
            .iter()
            .map(|doubt| error("review/unsupported", format!("{path} says {says}, but {doubt}.")))
            .chain(unread)
            .collect()
    }

    fn panel_doubts(&self, verdict: Verdict<'_>) -> Vec<String> {
        let mut doubts = Vec::new();
        let votes = verdict.final_votes();
        let against = votes.iter().filter(|vote| !vote.assents(&self.approve));
        let against = text::list(against.map(|vote| format!("{}: {}", vote.expert, vote.says)));
        doubts.extend(
            verdict
                .contradictions()
                .iter()
                .map(|other| format!("its `{}` says {}", other.expert, other.says)),
        );
        if !against.is_empty() {
            doubts.push(format!("the final votes are not all in favour ({against})"));
        } else if let Some((in_favour, of)) = verdict.tally().filter(|(in_favour, of)| in_favour < of) {
            doubts.push(format!("only {in_favour} of {of} experts agreed"));
        }
        if let Some(experts) = verdict.experts().filter(|experts| *experts < self.min_experts) {
            doubts.push(format!(
                "it names {}, and {} are needed",
                text::count(experts, "expert"),
                self.min_experts
            ));
        }
        if let Some(stated) = verdict.0.field("consensus_ratio").filter(|_| self.min_ratio > 0.0) {
            let scale = if stated.as_str().is_some_and(|text| text.contains('%')) { 100.0 } else { 1.0 };
            match verdict
                .0
                .number("consensus_ratio")
                .map(|number| number / scale)
                .filter(|ratio| (0.0..=1.0).contains(ratio))
            {
                Some(ratio) if ratio >= self.min_ratio => {}
                Some(ratio) => {
                    doubts.push(format!("its consensus_ratio is {ratio}, below {:.2}", self.min_ratio))
                }
                None => doubts.push(format!("its consensus_ratio of {stated} is not a score from 0 to 1")),
            }
        }
        doubts
    }

    fn shape_doubts(&self, verdict: Verdict<'_>) -> Vec<String> {
        let mut doubts = Vec::new();
        if verdict.0.word("mode").starts_with("requirement") {
            doubts.push("it reviews only the requirements, not a design or code".to_owned());
        }
        if self.strict {
            let unstated = [
                (verdict.final_votes().len() < self.min_experts.max(1), "each expert's final vote"),
                (self.min_ratio > 0.0 && verdict.0.field("consensus_ratio").is_none(), "`consensus_ratio`"),
                (self.of != Reviewed::Code && verdict.0.field("mode").is_none(), "`mode`"),
            ];
            let unstated = unstated.into_iter().filter(|(is_unstated, _)| *is_unstated);
            doubts.extend(
                unstated.map(|(_, what)| format!("it does not state {what}, as the strict policy asks")),
            );
        }
        let is_absent = |name: &&String| !verdict.0.entries().iter().any(|(key, _)| word(key) == word(name));
        let absent: Vec<&String> = self.layered_fields.iter().filter(is_absent).collect();
        if verdict.0.field("final_verdict").is_some() && !absent.is_empty() {
            doubts.push(format!("as a two-layer verdict it lacks {}", text::list(absent)));
        }
        doubts
    }

    /// The issues that block, and those whose severity cannot be read, each as a phrase.
    fn grave_issues(&self, verdict: Verdict<'_>) -> (Option<String>, Option<String>) {
        let mut severities = Vec::new();
        for name in self
            .layered_fields
            .iter()
            .map(String::as_str)
            .chain(["issues"])
            .filter(|_| !self.blocking_issues.is_empty())
        {
            verdict.0.field(name).inspect(|list| self.add_severities(list, &mut severities));
        }
        let phrase = |wanted: Weight, what: &str| {
            let found = Vec::from_iter(
                severities.iter().filter(|stated| gravity(stated, &self.blocking_issues) == wanted),
            );
            (!found.is_empty())
                .then(|| format!("{} {what} ({})", text::count(found.len(), "issue"), text::list(found)))
        };
        (phrase(Weight::Blocks, "of a blocking severity"), phrase(Weight::Unknown, "of an unknown severity"))
    }

    /// Issues give their `severity`, or are grouped under it.
    fn add_severities<'d>(&self, data: &'d Data, found: &mut Vec<std::borrow::Cow<'d, str>>) {
        if let Some(stated) = data.field("severity") {
            return found.push(stated.as_str().map_or_else(|| stated.to_string().into(), Into::into));
        }
        let groups = data.entries().iter().filter(|(key, group)| {
            group.as_list().is_some_and(|issues| !issues.is_empty())
                && self.blocking_issues.iter().any(|name| word(name) == word(key))
        });
        found.extend(groups.map(|(key, _)| (**key).into()));
        data.children().for_each(|inner| self.add_severities(inner, found));
    }
}
