//! A review's result, as it is stored.

use serde::{Deserialize, Serialize};

use super::answer::Vote;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Design,
    #[default]
    Code,
}

impl Mode {
    /// What follows `review` or `approve` to ask for it.
    pub fn flag(self) -> &'static str {
        if self == Self::Design { " --design" } else { "" }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ballot {
    pub name: String,
    pub verdict: Vote,
}
