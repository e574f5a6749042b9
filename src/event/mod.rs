//! What is being asked: hook arguments, ref lines or CI variables, as one [`Event`].

pub mod ci;
pub mod jj;
mod ref_lines;

pub use ref_lines::{pre_push, pre_receive};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// The index, as `git commit` would record it.
    Commit,
    /// Git's own clean merge of these other parents.
    AutomaticMerge(Vec<String>),
    /// A commit message as the hook receives it; `edited` if an editor was opened on it.
    Message {
        text: Vec<u8>,
        edited: bool,
    },
    Push {
        via: Via,
        updates: Vec<Update>,
    },
}

/// Who is looking at a push.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Via {
    /// The pre-push hook; `remote` is a remote's name or a URL.
    Hook {
        remote: String,
    },
    Server,
    /// `default_branch` is the service's word for it, which a CI checkout does not record.
    Ci {
        default_branch: Option<String>,
    },
}

/// One ref that moves. Deletions are left out, since they bring nothing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Update {
    /// The full name of the ref that moves; `None` stands for "a protected branch".
    pub target: Option<String>,
    /// The local ref being pushed, where it is known.
    pub source: Option<String>,
    pub old: OldTip,
    /// A revision.
    pub new: String,
}

/// Where the target stood before.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum OldTip {
    /// The ref is new, or nothing says.
    None,
    /// Git or a CI service said so, but the commit may not be here: then the range widens.
    Reported(String),
    /// It must resolve, or nothing can be decided.
    Required(String),
    /// Where a merge request says its target stood; the target's tip is used if it has moved on.
    Proposed(String),
}

impl OldTip {
    pub fn reported(id: &str) -> Self {
        if is_null(id) { Self::None } else { Self::Reported(id.to_owned()) }
    }
}

/// Git and CI services write "no commit" as zeros.
pub fn is_null(id: &str) -> bool {
    id.bytes().all(|digit| digit == b'0')
}
