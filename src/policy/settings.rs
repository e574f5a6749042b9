//! The policy's keys that belong to no one gate.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::work::WorkKind;
use super::{Branches, Paths};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The version of this file's format: 1 or 2. Both are read alike; with 2, release 0.1 says to upgrade.
    pub version: Option<u32>,
    /// The workflows to enforce. Without this key: `sprint-flow`.
    pub presets: Option<Vec<String>>,
    /// `trunk`: an approval lasts for its sprint, and the shipping gates apply at tags.
    pub mode: Mode,
    /// Protected branches besides main, master, develop, trunk and each remote's default.
    pub protected: Branches,
    /// `local`: git-ignored evidence on disk is enough to push. For teams without CI.
    pub evidence: Storage,
    /// Whether `seal --override` may let a change through in an emergency.
    pub allow_override: bool,
    /// The JSON file that holds the sprint's `id` and `phase`.
    pub sprint_state: Option<String>,
    /// Each workflow whose pieces of work are folders, under a name of your choice.
    pub work: BTreeMap<String, WorkKind>,
    pub exempt: Exempt,
    pub signing: Signing,
    pub guard: Guard,
    /// The programs that `xp-hooks review` seats on its panel, in the order of their names.
    pub reviewers: BTreeMap<String, super::Reviewer>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Branches,
    Trunk,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Storage {
    #[default]
    Sealed,
    Local,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Enforcement {
    #[default]
    Error,
    #[serde(alias = "warning")]
    Warn,
    Off,
}

/// `commit` is making a commit, `push` is sharing any branch, and `ship` is reaching a protected branch or a tag.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Commit,
    Push,
    Ship,
}

impl Stage {
    /// Whether a rule that applies `on` these stages is due. Shipping is a push too.
    pub fn is_among(self, on: &[Self]) -> bool {
        on.contains(&self) || (self == Self::Ship && on.contains(&Self::Push))
    }
}

/// A whole change within both limits needs no evidence. Only code is counted.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Small {
    /// The most files.
    pub files: usize,
    /// The most lines, added and removed.
    pub lines: usize,
}

/// What needs no evidence. Secrets are still looked for.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Exempt {
    /// Paths that are not code, besides prose, `.gitignore` and xp-hooks' own files.
    pub paths: Paths,
    /// Paths that are code even though they look like prose or match `paths`.
    pub code: Paths,
    /// The workflow's own files, of any kind.
    pub artifacts: Paths,
    /// The workflow's own folders: text, data and pictures in them are not code, and programs are. Presets fill this in.
    pub documents: Paths,
    pub small: Option<Small>,
    /// Branches that take commits and pushes with no evidence. Merging one elsewhere is judged as usual.
    pub branches: Branches,
}

/// Who may sign a seal, and how many must.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Signing {
    /// Each person's email, as in their commits, with their SSH public keys.
    pub signers: BTreeMap<String, Vec<SignerKey>>,
    /// Signatures needed on each review verdict.
    pub review: usize,
    /// Signatures needed to ship, accepting exactly this code.
    pub acceptance: usize,
    /// Signatures needed on a change to the policy or `.gitleaks.toml`.
    pub policy: usize,
    /// Signatures needed before a change's own waivers and inline allows count.
    pub waiver: usize,
    /// Signatures needed on an override.
    pub r#override: usize,
    /// Whether to refuse the signature of anyone who wrote a commit of the change.
    pub refuse_author: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Review,
    Acceptance,
    Policy,
    Waiver,
    Override,
}

impl Signing {
    pub fn needed(&self, purpose: Purpose) -> usize {
        match purpose {
            Purpose::Review => self.review,
            Purpose::Acceptance => self.acceptance,
            Purpose::Policy => self.policy,
            Purpose::Waiver => self.waiver,
            Purpose::Override => self.r#override,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub struct SignerKey(pub ssh_key::PublicKey);

impl TryFrom<String> for SignerKey {
    type Error = String;

    fn try_from(line: String) -> Result<Self, String> {
        let key = ssh_key::PublicKey::from_openssh(line.trim());
        let key =
            key.map_err(|error| format!("not an SSH public key as a `.pub` file holds it ({error})"))?;
        use ssh_key::{Algorithm::*, EcdsaCurve::NistP521};
        match key.algorithm() {
            kind @ (Ecdsa { curve: NistP521 } | Dsa | Other(_)) => Err(format!(
                "signatures of {kind} keys cannot be verified; use Ed25519, ECDSA P-256 or P-384, or RSA"
            )),
            _ => Ok(Self(key)),
        }
    }
}

impl From<SignerKey> for String {
    fn from(key: SignerKey) -> Self {
        key.0.to_string()
    }
}

/// What the agent guard does beyond protecting the gates.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Guard {
    /// Refuse an agent's edits to code until the design is approved.
    pub design_first: bool,
    /// Tell an agent that is about to stop what is still missing.
    pub report_on_stop: bool,
}
