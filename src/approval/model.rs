//! The nouns: a requirement, an approval with its scope, a use, and the facts that decide whether it counts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::change::{EditDigest, Patch};
use crate::document::Document;
use crate::text;

/// What a gate needs an approval to be for.
#[derive(Default)]
pub struct Requirement<'a> {
    /// The piece of work, where it is a folder. Otherwise it is the sprint, or else the branch.
    pub folder: Option<String>,
    /// The sprint that the document itself names.
    pub stated_work: Option<String>,
    /// Patterns. `#Heading` after one narrows it to that section.
    pub specification: Vec<String>,
    pub code: Binds,
    /// Other paths at which the same document may have shipped.
    pub other_paths: &'a [String],
}

/// The code that an approval is for.
#[derive(Debug, Default, PartialEq)]
pub enum Binds {
    /// Whatever its piece of work brings.
    #[default]
    AnyCode,
    /// What the change held at this commit.
    CodeAt(String),
    CodeFirstSeen,
}

#[derive(Debug, Clone, Default)]
pub struct Approval {
    pub path: String,
    /// As [`Document::digests`].
    pub digests: Vec<String>,
    pub scope: Scope,
}

/// What an approval was given for. Seals and the clone store it under these names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    #[serde(rename = "sprint", skip_serializing_if = "Option::is_none")]
    pub work: Option<String>,
    /// The id came from the base, so a later one from the base is not this change's doing.
    #[serde(rename = "sprint_inherited", skip_serializing_if = "std::ops::Not::not")]
    pub work_is_inherited: bool,
    /// Each file, with the versions of it that are approved.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub specification: BTreeMap<String, Vec<Version>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Patch>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub content: String,
    /// The change's own edit to the file, which edits inherited from the base leave alone.
    pub edit: EditDigest,
}

impl Approval {
    pub fn new(document: &Document, scope: Scope) -> Self {
        Self { path: document.path.clone(), digests: document.digests().to_vec(), scope }
    }
}

impl Version {
    pub fn absent(edit: EditDigest) -> Vec<Self> {
        vec![Self { content: String::new(), edit }]
    }
}

impl Scope {
    /// Takes what it does not yet say. What it says already is never replaced.
    pub fn fill_from(&mut self, later: &Self) {
        if self.work.is_none() {
            (self.work, self.work_is_inherited) = (later.work.clone(), later.work_is_inherited);
        }
        for (path, versions) in &later.specification {
            self.specification.entry(path.clone()).or_insert_with(|| versions.clone());
        }
        self.code = self.code.take().or_else(|| later.code.clone());
    }
}

/// This change's use of an approval.
#[derive(Debug, Clone, Default)]
pub struct Use {
    pub approval: Approval,
    /// `None` where the approval was only seen: it is bound to its scope, but lets nothing through.
    pub standing: Option<Standing>,
    /// It is continued by `seal --continue`, and not by the policy.
    pub is_claimed: bool,
    /// A branch under this one has it too, and may ship first.
    pub is_stacked: bool,
    /// The branches that had it before this one, as far as this clone knows.
    pub below: Vec<String>,
    /// The base's history holds no use of it up to this commit.
    pub unused_up_to: Option<String>,
}

/// Why an approval counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// It was given for this change.
    Own,
    /// It is carried on within a piece of work that is still open.
    Continued,
    /// This change was stacked on the one that it was given for, before that shipped.
    Stacked,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum OtherWork {
    Shipped,
    Branch(String),
}

/// Why an approval does not count.
#[derive(Debug, Clone, PartialEq)]
pub enum Lapse {
    Used(OtherWork),
    /// It is to be carried on, and nothing names the piece of work that it would last for.
    NoWork,
    Closed,
    WorkChanged {
        approved: String,
        now: Option<String>,
    },
    SpecificationChanged(String),
    CodeChanged(Vec<String>),
    UnknownCommit(String),
}

impl Lapse {
    /// A sentence about the approval at `path`.
    pub fn describe(&self, path: &str) -> String {
        let uncarried = format!("{path} cannot be carried on to this work");
        match self {
            Self::Used(OtherWork::Shipped) => {
                format!("{path} belongs to work that has already reached a protected branch.")
            }
            Self::Used(OtherWork::Branch(name)) => {
                format!("{path} was accepted for {name}, and this is other work.")
            }
            Self::NoWork => format!("{uncarried}: no sprint state names the sprint that it lasts for."),
            Self::Closed => format!("{uncarried}: the work that it was given for is closed."),
            Self::WorkChanged { approved, now: Some(now) } => {
                format!("{path} was given for {approved}, but this work is {now}.")
            }
            Self::WorkChanged { approved, now: None } => {
                format!("{path} was given for {approved}, but no sprint state names that now.")
            }
            Self::SpecificationChanged(file) => format!("{file} has changed since {path} approved it."),
            Self::CodeChanged(files) => {
                format!("The code is not what {path} reviewed: {} changed since.", text::list(files))
            }
            Self::UnknownCommit(named) => format!(
                "{path} reviewed commit {named}, which is not in this history, so the code cannot be compared."
            ),
        }
    }
}

/// All that bears on whether one approval counts for one change.
#[derive(Debug, Clone, Default)]
pub struct Facts {
    /// Its scope, as each record of it has it. There is none until it is first seen.
    pub scopes: Vec<Scope>,
    /// The change's work and specification now. A file's first version is the one to record.
    pub present: Scope,
    /// The files of the specification that this change leaves as the base has them.
    pub inherited: Vec<String>,
    /// Whether a file of the specification may first appear after the approval.
    pub specification_may_grow: bool,
    /// Why the code is not what was reviewed, once that is compared.
    pub code_lapse: Option<Lapse>,
    pub used_by: Option<OtherWork>,
    /// `None` unless the change asks to carry the approval on within its piece of work.
    pub continuation: Option<Continuation>,
    pub was_stacked: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Continuation {
    /// Asked for now, while the work is open.
    Asked,
    /// One of the change's seals shows that it was granted.
    Sealed,
    /// Asked for, but the work is closed.
    TooLate,
}
