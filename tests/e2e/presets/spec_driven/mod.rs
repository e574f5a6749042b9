//! What the six spec-driven presets have in common, played for each of them.

mod choice;
mod documents;

use crate::support::sprint::*;
use crate::support::*;

/// One small piece of work, `ID`, whose one task is to create `src/ID.py`.
struct Workflow {
    preset: &'static str,
    /// A file that its own tool sets up.
    sign: &'static str,
    /// The folder that a team may have git ignore.
    root: &'static str,
    /// Part of its command that starts work.
    command: &'static str,
    /// The first has the word `totals` in its specification.
    planned: &'static [(&'static str, &'static str)],
    /// Written at the end, when the boxes are ticked.
    finished: &'static [(&'static str, &'static str)],
}

const SPEC_KIT: Workflow = Workflow {
    preset: "spec-kit",
    sign: ".specify/memory/constitution.md",
    root: "specs/",
    command: "/speckit.specify",
    planned: &[
        (
            "specs/001-ID/spec.md",
            "# ID\n## User Scenarios & Testing *(mandatory)*\nA shopper sees totals.\n## Requirements\n\
             - **FR-001**: It MUST add.\n- **FR-002**: It MUST round.\n## Success Criteria\n- **SC-001**: No error.\n",
        ),
        ("specs/001-ID/plan.md", "# Plan\nPython, for ID. No NEEDS CLARIFICATION markers remain.\n"),
        ("specs/001-ID/tasks.md", "- [ ] T001 [P] Create the model in src/ID.py (FR-001)\n"),
    ],
    finished: &[],
};

const OPENSPEC: Workflow = Workflow {
    preset: "openspec",
    sign: "openspec/config.yaml",
    root: "openspec/changes/",
    command: "/opsx:propose",
    planned: &[
        ("openspec/changes/ID/proposal.md", "## Why\nShoppers want totals.\n## What Changes\nWe add ID.\n"),
        (
            "openspec/changes/ID/specs/shop/ID/spec.md",
            "## ADDED Requirements\n### Requirement: ID\nIt SHALL add.\n#### Scenario: Two items\n- **WHEN** so\n",
        ),
        ("openspec/changes/ID/tasks.md", "## 1. Build\n- [ ] 1.1 Create `src/ID.py`\n"),
    ],
    finished: &[],
};

const KIRO: Workflow = Workflow {
    preset: "kiro",
    sign: ".kiro/specs/.gitkeep",
    root: ".kiro/specs/",
    command: "in Kiro",
    planned: &[
        (
            ".kiro/specs/ID/requirements.md",
            "### Requirement 1\n#### Acceptance Criteria\n1. It SHALL show totals\n2. It SHALL round\n",
        ),
        (".kiro/specs/ID/design.md", "# Design\nOne module, ID.\n"),
        (".kiro/specs/ID/tasks.md", "- [ ] 1. Build it\n  - Create src/ID.py\n  - _Requirements: 1.1_\n"),
    ],
    finished: &[],
};

const SUPERPOWERS: Workflow = Workflow {
    preset: "superpowers",
    sign: "docs/superpowers/README.md",
    root: "docs/superpowers/",
    command: "superpowers:brainstorming",
    planned: &[
        ("docs/superpowers/specs/2027-01-03-ID-design.md", "# ID\nOne module gives totals.\n"),
        (
            "docs/superpowers/plans/2027-01-04-ID.md",
            "# ID Implementation Plan\n**Goal:** Sums\n### Task 1: Model\n**Files:**\n- Create: `src/ID.py`\n\n\
             - [ ] **Step 1: Make it pass**\n",
        ),
    ],
    finished: &[],
};

const GSD: Workflow = Workflow {
    preset: "gsd",
    sign: ".planning/STATE.md",
    root: ".planning/",
    command: "/gsd-plan-phase",
    planned: &[(
        ".planning/phases/01-ID/01-01-PLAN.md",
        "---\nphase: 01-ID\n---\n<tasks>\n<task type=\"auto\"><name>Show totals</name></task>\n</tasks>\n",
    )],
    finished: &[
        (
            ".planning/phases/01-ID/01-01-SUMMARY.md",
            "---\nkey-files:\n  created:\n    - src/ID.py\n---\nDone.\n",
        ),
        (".planning/phases/01-ID/01-VERIFICATION.md", "---\nphase: 01-ID\nstatus: passed\n---\nIt works.\n"),
    ],
};

const BMAD: Workflow = Workflow {
    preset: "bmad",
    sign: "_bmad/config.yaml",
    root: "_bmad-output/",
    command: "/bmad-build",
    planned: &[(
        "_bmad-output/implementation-artifacts/1-1-ID.md",
        "# Story 1.1: ID\n\nStatus: ready-for-dev\n\n## Story\nAs a shopper I want totals.\n## Acceptance Criteria\n\
         1. It adds.\n2. It rounds.\n## Tasks / Subtasks\n- [ ] Task 1: Create `src/ID.py` (AC: 1)\n",
    )],
    finished: &[],
};

const ALL: [Workflow; 6] = [SPEC_KIT, OPENSPEC, KIRO, SUPERPOWERS, GSD, BMAD];

impl Workflow {
    fn policy(&self, more: &str) -> String {
        println!("with {}", self.preset);
        format!("presets = [\"{}\"]\n{more}\n", self.preset)
    }

    fn gated(&self) -> Repo {
        Repo::gated(&self.policy(""), &[])
    }

    fn path(&self, index: usize, id: &str) -> String {
        self.planned[index].0.replace("ID", id)
    }

    fn plan<'r>(&self, repo: &'r Repo, id: &str) -> &'r Repo {
        let write =
            |(path, text): &(&str, &str)| _ = repo.write(&path.replace("ID", id), text.replace("ID", id));
        self.planned.iter().for_each(write);
        repo
    }

    fn finish<'r>(&self, repo: &'r Repo, id: &str) -> &'r Repo {
        let last = self.path(self.planned.len() - 1, id);
        repo.write(&last, repo.read(&last).replace("[ ]", "[x]").replace("ready-for-dev", "done"));
        let write =
            |(path, text): &(&str, &str)| _ = repo.write(&path.replace("ID", id), text.replace("ID", id));
        self.finished.iter().for_each(write);
        repo
    }
}

impl Repo {
    /// Writes `src/NAME.py`, too long to be a small change.
    fn build(&self, name: &str) -> &Self {
        self.write(&format!("src/{name}.py"), format!("print('{name}')\n").repeat(21))
    }

    #[track_caller]
    fn replace(&self, path: &str, old: &str, new: &str) -> &Self {
        assert!(self.read(path).contains(old), "{path} has no {old}");
        self.write(path, self.read(path).replace(old, new))
    }
}

#[test]
fn each_is_detected() {
    for workflow in ALL {
        let repo = Repo::published(&[(workflow.sign, "{}")]);
        repo.sh("xp-hooks install").ok();
        assert!(repo.read(POLICY).contains(workflow.policy("").trim()));
    }
}

#[test]
fn work_goes_from_plan_to_merge_and_the_next_change_needs_its_own() {
    for workflow in ALL {
        tracked_and_ignored(&workflow.policy(""), workflow.root, |repo| {
            repo.edit("src/small.py").commit().ok();
            repo.build("other").commit().blocked("plan/missing").says(workflow.command);
            workflow.plan(repo, "cart").commit().ok();
            repo.seal("").push().ok().says("plan/open-tasks");
            workflow
                .finish(repo, "cart")
                .build("more")
                .commit()
                .blocked("plan/not-built")
                .says("src/cart.py");
            repo.build("cart").commit().ok();
            repo.seal("").push().ok().never_says("plan/open-tasks");
            repo.merge("feature", "main", "--squash");
            repo.start("next").build("next").commit().blocked("plan/missing");
        });
    }
}

#[test]
fn a_tick_without_any_code_is_judged_too() {
    for workflow in ALL {
        let repo = workflow.gated();
        workflow.plan(&repo, "cart").commit().ok();
        workflow.finish(&repo, "cart").commit().blocked("plan/not-built");
        repo.slip_in().sh("git push -q --no-verify origin HEAD").ok();
        repo.pull_request("feature", "main").blocked("plan/not-built");
    }
}

#[test]
fn one_line_asks_for_a_design_approval_which_outlasts_ticks_but_not_edits() {
    for (workflow, approve) in ALL.iter().zip(["approve", "review"].iter().cycle()) {
        let line = format!("review.verdicts.{}.required = true", workflow.preset);
        let repo = Repo::with_panel(&workflow.policy(&line), &[]);
        let approve = format!("git add -A && xp-hooks {approve} --design");
        workflow.plan(&repo, "cart").build("cart").commit().blocked("review/missing").says("--design");
        repo.sh(&approve).ok();
        repo.commit().ok();
        workflow.finish(&repo, "cart").build("more").commit().ok();
        repo.try_to_ship().ok();
        repo.replace(&workflow.path(0, "cart"), "totals", "taxes").build("taxes");
        repo.commit().blocked("review/specification-changed");
        repo.sh(&approve).ok();
        repo.commit().ok();
        repo.push().ok();
        repo.merge("feature", "main", "--squash");
    }
}

#[test]
fn one_line_asks_for_a_code_review_at_ship() {
    let repo = Repo::with_panel(&KIRO.policy("review.verdicts.code-review.required = true"), &[]);
    KIRO.plan(&repo, "cart").build("cart").commit().ok();
    repo.push().ok();
    repo.try_to_ship().blocked("review/missing");
    repo.review("").ok();
    repo.commit().ok();
    repo.try_to_ship().ok();
}

#[test]
fn requirements_that_no_task_cites_are_a_warning() {
    for (workflow, id) in [(SPEC_KIT, ": FR-002."), (KIRO, ": 1.2."), (BMAD, ": 2.")] {
        let repo = workflow.gated();
        workflow.plan(&repo, "cart").build("cart").commit().ok();
        repo.push().ok().says("plan/uncited").says(id);
    }
}

#[test]
fn status_shows_the_work_its_documents_and_its_tasks() {
    let repo = SPEC_KIT.gated();
    SPEC_KIT
        .plan(&repo, "cart")
        .write("specs/001-cart/tasks.md", "- [x] T1 Think\n- [ ] T2 Act\n- [ ]* T3 Rest\n");
    repo.sh("git add -A && xp-hooks status")
        .ok()
        .says("specs/001-cart")
        .says("plan.md, spec.md")
        .says("1 of 2 done");
    let work = &repo.sh("xp-hooks status --format json").ok().json()["work"][0];
    assert_eq!(format!("{} {} {}", work["id"], work["tasks_done"], work["tasks"]), "\"001-cart\" 1 2");
    assert_eq!(work["documents"].as_array().unwrap().len(), 3);
}
