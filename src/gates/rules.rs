//! A policy with its gates configured, and what the registry yields: codes and the policy's schema.

use std::any::Any;

use anyhow::{Context as _, Result};
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};

use super::{Context, Gate, Judgement, Kind, REGISTRY, WorkStatus};
use crate::document::Data;
use crate::finding::Code;
use crate::policy::{Enforcement, Policy, Settings, Source};

type Section = Option<(Box<dyn AnyGate>, Enforcement)>;

pub struct Registration {
    pub name: &'static str,
    pub kind: Kind,
    pub codes: &'static [Code],
    pub(super) looser_when_more: &'static [&'static str],
    configure: fn(&Policy) -> Result<Section>,
    schema: fn(&mut SchemaGenerator) -> Schema,
}

impl Registration {
    pub const fn of<G: Gate>() -> Self {
        Self {
            name: G::NAME,
            kind: G::KIND,
            codes: G::CODES,
            looser_when_more: G::LOOSER_WHEN_MORE,
            configure: |policy| {
                let Some((gate, enforcement)) = policy.section::<G>(G::NAME)? else { return Ok(None) };
                gate.validate(&policy.settings)
                    .with_context(|| format!("{}, [{}]", policy.source.label, G::NAME))?;
                Ok(Some((Box::new(gate), enforcement)))
            },
            schema: G::json_schema,
        }
    }
}

/// [`Gate`] without its type.
trait AnyGate: Any {
    fn check(&self, cx: &Context<'_>) -> Result<Judgement>;
    fn artifacts(&self) -> Vec<String>;
    fn progress(&self, state: &Data) -> Option<WorkStatus>;
    fn settings(&self) -> serde_json::Result<Value>;
}

impl<G: Gate> AnyGate for G {
    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        Gate::check(self, cx)
    }

    fn artifacts(&self) -> Vec<String> {
        Gate::artifacts(self)
    }

    fn progress(&self, state: &Data) -> Option<WorkStatus> {
        Gate::progress(self, state)
    }

    fn settings(&self) -> serde_json::Result<Value> {
        serde_json::to_value(self)
    }
}

pub struct Configured {
    pub registration: &'static Registration,
    pub enforcement: Enforcement,
    gate: Box<dyn AnyGate>,
}

impl Configured {
    pub fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        self.gate.check(cx)
    }
}

pub struct Rules {
    pub policy: Policy,
    /// The gates that the policy has a section for.
    pub gates: Vec<Configured>,
    /// Why the policy that should have judged could not be read, where this one stands in for it.
    pub stands_in_for: Option<String>,
}

impl Rules {
    pub fn parse(source: Source) -> Result<Self> {
        let names: Vec<&str> = REGISTRY.iter().map(|registration| registration.name).collect();
        let mut policy = Policy::parse(source, &names)?;
        let mut gates = Vec::new();
        for registration in REGISTRY {
            gates.extend((registration.configure)(&policy)?.map(|(gate, enforcement)| Configured {
                registration,
                enforcement,
                gate,
            }));
        }
        let artifacts = gates.iter().flat_map(|configured| configured.gate.artifacts()).collect();
        policy.exempt_artifacts(artifacts).with_context(|| policy.source.label.clone())?;
        Ok(Self { policy, gates, stands_in_for: None })
    }

    /// One gate's configuration.
    pub fn gate<G: Gate>(&self) -> Option<&G> {
        self.gates.iter().find_map(|configured| (configured.gate.as_ref() as &dyn Any).downcast_ref())
    }

    /// How far the piece of work in a state file has come: as its workflow reads that, or else by its `status`.
    pub fn progress(&self, state: &Data) -> WorkStatus {
        self.gates.iter().find_map(|configured| configured.gate.progress(state)).unwrap_or_else(|| {
            WorkStatus { is_closed: state.is_finished(), description: state.text("id").unwrap_or_default() }
        })
    }

    /// Every key in force, presets and defaults included.
    pub fn effective(&self) -> Result<Value> {
        let mut all = serde_json::to_value(&self.policy.settings)?;
        for Configured { registration, enforcement, gate } in &self.gates {
            all[registration.name] = gate.settings()?;
            all[registration.name]["severity"] = json!(enforcement);
        }
        drop_nulls(&mut all);
        Ok(all)
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(table) => {
            table.retain(|_, value| !value.is_null());
            table.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// What can go wrong with any gate's documents.
const EVIDENCE_CODES: [Code; 2] = [
    Code {
        id: "*/corrupt",
        meaning: "A file that the gate reads does not parse, or is over 16 MiB. The finding gives the position.",
        remedy: "Run the step that writes the file again, or restore it with git.",
    },
    Code {
        id: "*/unsealed",
        meaning: "The evidence is in order, but only this clone can see it, so CI would refuse the push.",
        remedy: "Run `xp-hooks seal` and commit the record that it stages.",
    },
];

/// Every code. `*` stands for any gate that reads documents, or in `secret/*` for any rule.
pub fn codes() -> impl Iterator<Item = &'static Code> {
    REGISTRY.iter().flat_map(|registration| registration.codes).chain(&EVIDENCE_CODES)
}

pub fn code(id: &str) -> Option<&'static Code> {
    let (gate, what) = id.split_once('/')?;
    let reads_documents = REGISTRY.iter().any(|known| known.name == gate && known.kind != Kind::Secret);
    let spellings =
        [Some(id.to_owned()), reads_documents.then(|| format!("*/{what}")), Some(format!("{gate}/*"))];
    spellings.iter().flatten().find_map(|spelling| codes().find(|code| code.id == spelling))
}

/// The JSON Schema of `.xp-hooks.toml`.
pub fn schema() -> Value {
    let settings =
        schemars::generate::SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut generator = settings.into_generator();
    let mut root = generator.root_schema_for::<Settings>().to_value();
    root["title"] = json!(crate::policy::FILE);
    for registration in REGISTRY {
        let mut section = (registration.schema)(&mut generator).to_value();
        section["properties"]["severity"] = generator.subschema_for::<Enforcement>().to_value();
        root["properties"][registration.name] = section;
    }
    root.sort_all_objects();
    root
}
