//! What a review's verdict file states, in each of the shapes that models write.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use crate::document::{Corrupt, Data, Document, time, word};

/// Lists of experts, who may come with their votes.
const PANEL_FIELDS: [&str; 5] = ["experts", "reviewers", "panel", "panel.experts", "delphi_review.experts"];
/// Lists of the last round's votes, besides `final_verdicts` and the last of `rounds[]`.
const VOTE_FIELDS: [&str; 2] = ["expert_verdicts", "delphi_review.votes"];
const ROUND_FIELDS: [&str; 6] =
    ["round", "rounds", "rounds_complete", "rounds_completed", "rounds_used", "delphi_review.rounds"];

/// The value of `written_by` in a verdict file that `review` or `approve` wrote for a workflow's other tools.
pub const WRITTEN_BY: &str = "xp-hooks; the record is in .xp-hooks/seals";

#[derive(Clone, Copy)]
pub struct Verdict<'a>(pub &'a Data);

#[derive(Debug, Clone)]
pub struct StatedVote {
    pub expert: String,
    pub says: String,
}

impl StatedVote {
    fn objects(&self) -> bool {
        const OBJECTIONS: [&str; 13] = [
            "requestchanges",
            "changesrequested",
            "needs",
            "revise",
            "reject",
            "blocked",
            "pending",
            "fail",
            "false",
            "notapproved",
            "abstain",
            "不通过",
            "未通过",
        ];
        OBJECTIONS.iter().any(|known| word(&self.says).starts_with(known))
    }

    /// Experts word their assent more freely than the verdict itself is worded.
    pub fn assents(&self, approving: &[String]) -> bool {
        const ASSENT: [&str; 9] = [
            "approved",
            "approve",
            "approvedwithminor",
            "approvewithminor",
            "pass",
            "passed",
            "passwithconditions",
            "true",
            "通过",
        ];
        let says = word(self.says.split(['(', '（', ':']).next().unwrap_or_default());
        ASSENT.contains(&says.as_str()) || approving.iter().any(|known| word(known) == says)
    }
}

impl<'a> Verdict<'a> {
    pub fn read(document: &'a Document) -> Result<Self, Corrupt> {
        document.fields().map(Self)
    }

    /// Such a file says nothing of its own, and may have been left by any branch.
    pub fn copies_a_record(self) -> bool {
        self.0.text("written_by").is_some_and(|writer| writer == WRITTEN_BY)
    }

    pub fn is_of_code(&self) -> bool {
        matches!(self.0.word("mode").as_str(), "code" | "codewalkthrough")
    }

    /// The commit that it says it reviewed.
    pub fn commit(&self) -> Option<String> {
        self.0.text("commit").or_else(|| self.0.text("reviewed_commit"))
    }

    pub fn is_pending(&self) -> bool {
        self.decision().is_none_or(|decision| word(&decision) == "pending")
    }

    pub fn rejects(&self, approving: &[String]) -> bool {
        !self.is_pending() && !self.approves(approving)
    }

    /// The decision as written. The older form has a `status` beside a `delphi_review` object.
    pub fn decision(&self) -> Option<String> {
        let older = || {
            let status = self
                .0
                .field("delphi_review")
                .filter(|review| matches!(review, Data::Map(_)))
                .and(self.0.text("status"))?;
            Some(if word(&status) == "passed" { "APPROVED".to_owned() } else { status })
        };
        let stated = self.0.field("final_verdict").or_else(|| self.0.field("verdict"));
        stated.map(|value| value.shown().trim().to_owned()).or_else(older)
    }

    pub fn approves(&self, approving: &[String]) -> bool {
        self.decision().is_some_and(|decision| approving.iter().any(|known| word(known) == word(&decision)))
    }

    /// Every vote of the last round. Where `final_verdicts` is given, it has the last word on those it names.
    pub fn final_votes(&self) -> Vec<StatedVote> {
        let mut found = votes(self.0.field("final_verdicts"), Holds::Votes);
        let panels = PANEL_FIELDS.iter().flat_map(|name| votes(self.0.field(name), Holds::Experts));
        let others = panels.chain(self.last_round().flat_map(|list| votes(list, Holds::Votes)));
        let decided: HashSet<String> = found.iter().map(|vote| vote.expert.clone()).collect();
        found.extend(others.filter(|vote| !decided.contains(&vote.expert)));
        found
    }

    /// The votes of each numbered round.
    pub fn round_votes(&self) -> Vec<(usize, StatedVote)> {
        let keyed = (1..10).map(|round| (round, self.0.field(&format!("round{round}_verdicts"))));
        let grouped =
            self.listed_rounds().into_iter().chain(keyed).flat_map(|(round, value)| {
                votes(value, Holds::Votes).into_iter().map(move |vote| (round, vote))
            });
        let single = |entry: &Data| {
            Some((
                entry.number("round")? as usize,
                StatedVote { expert: name(entry)?, says: entry.text("verdict")? },
            ))
        };
        grouped.chain(self.0.items("expert_verdicts").into_iter().filter_map(single)).collect()
    }

    /// How many different experts it names or counts.
    pub fn experts(&self) -> Option<usize> {
        let lists = PANEL_FIELDS
            .iter()
            .chain(&["final_verdicts"])
            .map(|name| self.0.field(name))
            .chain(self.last_round());
        let tally = self.tally().map(|(_, of)| of);
        // A `panel` object that holds `experts` describes the panel; its keys are not people.
        let sizes = lists.flatten().filter(|list| list.field("experts").is_none()).filter_map(headcount);
        sizes.chain(tally).max()
    }

    /// Who it says gave it: a person, those who voted, or else the panel that it lists.
    pub fn reviewers(&self) -> Vec<String> {
        let voters = Vec::from_iter(self.final_votes().into_iter().map(|vote| vote.expert));
        let listed = |list: &Data| match list.as_list() {
            Some(experts) => experts.iter().filter_map(name).collect(),
            None => Vec::from_iter(list.entries().iter().map(|(name, _)| name.to_string())),
        };
        let panels = PANEL_FIELDS
            .iter()
            .filter_map(|name| self.0.field(name))
            .filter(|list| list.field("experts").is_none());
        let panel = || panels.map(listed).find(|names| !names.is_empty()).unwrap_or_default();
        self.0
            .text("person")
            .map_or_else(|| if voters.is_empty() { panel() } else { voters }, |person| vec![person])
    }

    /// How many experts' final votes it states.
    pub fn stated_votes(&self) -> usize {
        let voters = HashSet::<String>::from_iter(self.final_votes().iter().map(|vote| word(&vote.expert)));
        // Lists that leave their experts unnamed, or name them otherwise, may be of the same people.
        voters.len().min(self.experts().unwrap_or_default()).max(self.tally().map_or(0, |(_, of)| of))
    }

    /// Other places where it sums up the decision, and does so against it.
    pub fn contradictions(&self) -> Vec<StatedVote> {
        let first_layer = self.0.field("final_verdict").and(self.0.text("verdict"));
        let tallied = self
            .0
            .text("delphi_review.consensus")
            .and_then(|tally| Some(tally.split_once(' ')?.1.to_owned()));
        let stated = [("verdict", first_layer), ("consensus", tallied)].into_iter();
        stated
            .filter_map(|(name, says)| Some(StatedVote { expert: name.to_owned(), says: says? }))
            .filter(StatedVote::objects)
            .collect()
    }

    /// The older form's `"2/2 APPROVED"`.
    pub fn tally(&self) -> Option<(usize, usize)> {
        let stated = self.0.text("delphi_review.consensus")?;
        let (in_favour, of) = stated.split_whitespace().next()?.split_once('/')?;
        Some((in_favour.parse().ok()?, of.parse().ok()?))
    }

    pub fn rounds(&self) -> Option<usize> {
        let count = |name: &&str| match self.0.field(name)? {
            Data::List(rounds) => Some(rounds.len()),
            _ => self.0.number(name).map(|number| number as usize),
        };
        ROUND_FIELDS.iter().filter_map(count).max()
    }

    /// The specification that it names. Only a path inside the repository means the same in every clone.
    pub fn specification_path(&self) -> Option<String> {
        let path = self.0.text("specification_path")?.replace('\\', "/").trim_start_matches("./").to_owned();
        let leaves =
            path.starts_with(['/', '~']) || path.contains(':') || path.split('/').any(|part| part == "..");
        (!leaves).then_some(path)
    }

    pub fn written_at(&self) -> Option<Timestamp> {
        time(&self.0.text("timestamp").or_else(|| self.0.text("delphi_review.timestamp"))?)
    }

    /// Whether this verdict, found after `earlier`, is a later word on the same work.
    pub fn follows(&self, earlier: Verdict<'_>) -> bool {
        let other_sprint =
            self.0.text("sprint_id").zip(earlier.0.text("sprint_id")).is_some_and(|(a, b)| a != b);
        let older = self.written_at().zip(earlier.written_at()).is_some_and(|(this, earlier)| this < earlier);
        !other_sprint && !older
    }

    fn last_round(&self) -> impl Iterator<Item = Option<&Data>> {
        let listed = self.listed_rounds().pop().and_then(|(_, votes)| votes);
        VOTE_FIELDS.iter().map(|name| self.0.field(name)).chain([listed])
    }

    /// The votes of each of `rounds[]`, in the order of their numbers.
    fn listed_rounds(&self) -> Vec<(usize, Option<&Data>)> {
        let listed = (1..).zip(self.0.field("rounds").and_then(Data::as_list).into_iter().flatten());
        let mut rounds: Vec<_> = listed
            .map(|(place, round)| {
                (round.number("round").map_or(place, |n| n as usize), round.field("verdicts"))
            })
            .collect();
        rounds.sort_by_key(|(number, _)| *number);
        rounds
    }
}

fn name(expert: &Data) -> Option<String> {
    let named = ["id", "name", "expert", "expert_id", "reviewer"].iter().find_map(|key| expert.text(key));
    // Two experts may share a role; only across rounds does it stand for the expert.
    let named = named.or_else(|| expert.field("round").and(expert.text("role")));
    named.or_else(|| expert.as_str().map(str::to_owned))
}

fn headcount(list: &Data) -> Option<usize> {
    match list {
        Data::List(experts) => {
            let names = experts
                .iter()
                .enumerate()
                .map(|(index, expert)| name(expert).map_or(index.to_string(), |n| word(&n)));
            Some(names.collect::<HashSet<_>>().len())
        }
        Data::Map(experts) => Some(experts.len()),
        Data::Number(count) => count.as_u64().map(|count| count as usize),
        Data::Text(text) => {
            Some(text.trim().parse().unwrap_or_else(|_| text.split([',', '、', '+']).count()))
        }
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Votes,
    /// A bare string may be a name or a role, so only known words count as votes.
    Experts,
}

/// Votes from a map or a list.
fn votes(list: Option<&Data>, holds: Holds) -> Vec<StatedVote> {
    let vote = |expert: String, value: &Data| {
        let stated = ["final_verdict", "verdict", "vote"].iter().find_map(|key| value.field(key));
        let says = stated.unwrap_or(value);
        let vote = StatedVote { expert, says: says.shown() };
        (stated.is_some()
            || (holds == Holds::Votes && value.as_str().is_some())
            || vote.objects()
            || vote.assents(&[]))
        .then_some(vote)
    };
    let mut found: Vec<StatedVote> = Vec::new();
    match list {
        Some(Data::Map(experts)) => {
            found.extend(experts.iter().filter_map(|(name, value)| vote(name.to_string(), value)))
        }
        Some(Data::List(experts)) => {
            // A list may hold every round's votes; only each expert's last round counts.
            let round = |value: &Data| value.number("round").unwrap_or_default();
            let mut last = HashMap::new();
            for value in experts {
                let latest = last.entry(name(value)).or_insert(f64::MIN);
                *latest = round(value).max(*latest);
            }
            let numbered = (1..).zip(experts.iter()).filter(|(_, value)| round(value) >= last[&name(value)]);
            found.extend(
                numbered.filter_map(|(index, value)| {
                    vote(name(value).unwrap_or(format!("expert {index}")), value)
                }),
            );
        }
        _ => {}
    }
    found
}
