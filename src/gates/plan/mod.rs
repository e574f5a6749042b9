//! `plan`: code belongs to a work folder, and that folder's tasks tell the truth.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Gate, Judgement, Kind};
use crate::approval::Reliance;
use crate::finding::{Code, Finding};
use crate::gates::work::Folder;
use crate::policy::WorkKind;
use crate::text;

mod choice;
mod created;
mod requirements;
mod tasks;

pub use choice::implemented;
use created::Tree;
use tasks::TaskList;

/// Ties code to one of the pieces of work under `[work]`, and judges its tasks. Any `[work]` table turns it on.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Plan {
    /// Whether a change with code must touch a work folder.
    required: bool,
    /// The words by which a task says to create a file.
    create: Vec<String>,
}

impl Default for Plan {
    fn default() -> Self {
        let create = ["create", "write", "implement", "add", "new", "作成", "创建", "新建"];
        Self { required: true, create: create.map(str::to_owned).into() }
    }
}

/// A piece of work, as `status` shows it.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub kind: String,
    pub id: String,
    pub path: String,
    pub documents: Vec<String>,
    /// Optional tasks count only once they are done.
    pub tasks: usize,
    pub tasks_done: usize,
}

const START: &str = "Plan this work in a folder of its own, and stage that.";
const CARRY_OUT: &str = "Carry out the tasks.";
const ADD_TASKS: &str = "Add the tasks, or cite each requirement in the task that covers it.";

impl Gate for Plan {
    const NAME: &'static str = "plan";
    const KIND: Kind = Kind::Evidence;
    const CODES: &'static [Code] = &[
        Code {
            id: "plan/missing",
            meaning: "The change has code and touches no work folder. A folder that it leaves as the base had it does not count.",
            remedy: "Start the piece of work with your workflow's command. To go on with one, tick its task or note the progress in its folder.",
        },
        Code {
            id: "plan/not-built",
            meaning: "The change marks a task as done, and a file that the task says to create is not there.",
            remedy: "Create and stage the file, open the task again, or correct the path in the task.",
        },
        Code {
            id: "plan/open-tasks",
            meaning: "The piece of work has tasks that are not done. This only warns, since the work may span several pull requests.",
            remedy: CARRY_OUT,
        },
        Code {
            id: "plan/uncited",
            meaning: "No task cites one of the requirements. This only warns.",
            remedy: ADD_TASKS,
        },
    ];

    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        if let Some(name) = cx.exempt_branch() {
            return Ok(Judgement::skipped(format!("the policy exempts the branch {name}")));
        }
        // A tick is a claim whether or not code comes with it.
        let (mut judgement, tree) = (Judgement::default(), Tree::new(cx));
        for folder in cx.folders()? {
            judgement.findings.extend(self.not_built(cx, folder, &tree, &mut judgement.reliance)?);
        }
        if let Some(why) = cx.exemption()? {
            return Ok(Judgement { skipped: judgement.findings.is_empty(), reason: why, ..judgement });
        }
        let folders = implemented(cx)?;
        if folders.is_empty() && self.required {
            judgement.owed.push(missing(cx)?);
        }
        for folder in folders.iter().filter(|_| !cx.at_commit()) {
            judgement.findings.extend(loose_ends(cx, folder)?);
        }
        let reason = format!("part of {}", text::list(folders.iter().map(|folder| &folder.path)));
        Ok(Judgement {
            reason: if folders.is_empty() { "no folder is due".into() } else { reason },
            ..judgement
        })
    }
}

impl Plan {
    fn not_built(
        &self,
        cx: &Context<'_>,
        folder: &Folder,
        tree: &Tree<'_>,
        reliance: &mut Reliance,
    ) -> Result<Vec<Finding>> {
        let (list, mut findings) = (TaskList::read(cx, folder)?, Vec::new());
        list.documents.iter().for_each(|document| reliance.cite(document));
        for task in list.tasks.iter().filter(|task| task.is_ticked_now) {
            for file in task.creates(&self.create) {
                if !tree.has(&file, &list)? {
                    let message = format!("`{:.80}` is marked as done, but {file} is not there.", task.title);
                    let fix = format!(
                        "{} If the file is elsewhere or not needed, correct {}.",
                        step(folder, &kind_of(cx, folder).tasks.fix, CARRY_OUT),
                        task.path
                    );
                    let finding =
                        Finding::error("plan/not-built", message, fix).at(&task.path).on_line(task.line);
                    findings.push(cx.unless_unstaged(finding, &[crate::document::find::literally(&file)])?);
                }
            }
        }
        Ok(findings)
    }
}

fn kind_of<'a>(cx: &Context<'a>, folder: &Folder) -> &'a WorkKind {
    &cx.change.policy.settings.work[&folder.kind]
}

fn step(folder: &Folder, fix: &Option<String>, otherwise: &str) -> String {
    folder.step(fix.as_deref().unwrap_or(otherwise))
}

fn missing(cx: &Context<'_>) -> Result<Finding> {
    let kinds = cx.change.policy.settings.work.values();
    let places = Vec::from_iter(kinds.clone().filter_map(|kind| kind.patterns().into_iter().next()));
    let message = format!("This change has code, and touches no piece of work in {}.", places.join(" or "));
    let steps = Vec::from_iter(kinds.clone().filter_map(|kind| kind.fix.as_deref()));
    let mut fix = if steps.is_empty() { START.to_owned() } else { steps.join(" Or: ") };
    fix += " To go on with earlier work, tick its task or note the progress in its documents.";
    for kind in kinds {
        if let Some((path, false)) = cx.unjudged_copy(&kind.patterns())?
            && let Some(piece) = kind.holding(&path)
        {
            fix += &format!(" If this is part of {0}, run `git add {0}`.", text::shell_word(piece.path));
        }
    }
    Ok(Finding::error("plan/missing", message, fix))
}

/// The warnings: tasks that are open, and requirements that no task cites.
fn loose_ends(cx: &Context<'_>, folder: &Folder) -> Result<Vec<Finding>> {
    let (kind, list, mut findings) = (kind_of(cx, folder), TaskList::read(cx, folder)?, Vec::new());
    if let Some(first) = list.open().next() {
        let open = text::count(list.open().count(), "open task");
        let message = format!("{} has {open}, from `{:.80}` on.", folder.path, first.title);
        let fix = step(folder, &kind.tasks.fix, CARRY_OUT);
        findings.push(Finding::warning("plan/open-tasks", message, fix).at(&first.path).on_line(first.line));
    }
    for stated in kind.requirements.iter().filter(|_| !list.tasks.is_empty()) {
        for file in cx.evidence.find(&folder.fill(&stated.paths))? {
            let uncited =
                requirements::uncited(stated, &file.text, list.tasks.iter().map(|task| &task.text[..]));
            if !uncited.is_empty() {
                let message = format!("No task cites these requirements: {}.", text::list(uncited));
                let fix = step(folder, &stated.fix, ADD_TASKS);
                findings.push(Finding::warning("plan/uncited", message, fix).at(&file.path));
            }
        }
    }
    Ok(findings)
}

/// Each piece of work that the change implements.
pub fn summaries(cx: &Context<'_>) -> Result<Vec<Summary>> {
    let summary = |folder: &Folder| {
        let list = TaskList::read(cx, folder)?;
        let tasks_done = list.tasks.iter().filter(|task| task.is_done).count();
        let mut documents = Vec::new();
        for path in cx.evidence.paths(&folder.fill(&["{work}".to_owned(), "{companion}".to_owned()]))? {
            // One that is too large to read is there all the same.
            documents.extend((!matches!(cx.evidence.get(&path), Ok(None))).then_some(path));
        }
        let shown = |text: &String| crate::secrets::redact(text).into_owned();
        let (kind, id, path) = (folder.kind.clone(), shown(&folder.id), shown(&folder.path));
        let documents = documents.iter().map(shown).collect();
        Ok(Summary { kind, id, path, documents, tasks: tasks_done + list.open().count(), tasks_done })
    };
    implemented(cx)?.iter().map(summary).collect()
}
