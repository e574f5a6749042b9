//! Which folder a change is tied to.

use super::*;

#[test]
fn old_drafted_and_touched_up_folders_do_not_block() {
    let old = [
        ("specs/000-old/spec.md", "[NEEDS CLARIFICATION: all]\n"),
        ("specs/000-old/tasks.md", "- [x] T1 Create src/gone.py\n"),
    ];
    let repo = Repo::gated(&SPEC_KIT.policy(""), &old);
    repo.write("specs/002-draft/spec.md", "# [FEATURE NAME]\n").replace(old[1].0, "Create", "Write");
    SPEC_KIT.plan(&repo, "cart").build("cart").commit().ok();
    SPEC_KIT.finish(&repo, "cart").sh("git mv specs/000-old specs/009-old").ok();
    repo.commit().ok();
    repo.try_to_ship().ok();
}

#[test]
fn touching_a_sound_old_folder_does_not_excuse_the_new_one() {
    let repo = SPEC_KIT.gated();
    SPEC_KIT.plan(&repo, "old").build("old").commit().ok();
    repo.ship().ok();
    repo.start("next").replace("specs/001-old/plan.md", "Python", "Python 3");
    SPEC_KIT.plan(&repo, "cart").replace("specs/001-cart/spec.md", "add.", "[NEEDS CLARIFICATION: add?]");
    repo.build("cart").commit().blocked("artifact/unfinished");
}

#[test]
fn an_approval_lasts_over_pull_requests_and_through_archiving() {
    let repo = Repo::gated(&OPENSPEC.policy("review.verdicts.openspec.required = true"), &[]);
    OPENSPEC.plan(&repo, "cart").sh("git add -A && xp-hooks approve --design").ok();
    repo.build("first").commit().ok();
    repo.push().ok();
    repo.merge("feature", "main", "--squash");

    OPENSPEC.finish(repo.start("second"), "cart").build("cart").commit().ok();
    repo.sh("mkdir openspec/changes/archive && git mv openspec/changes/cart openspec/changes/archive/2027-01-04-cart").ok();
    repo.build("last").commit().ok();
    repo.push().ok();
    repo.merge("second", "main", "--no-ff");

    repo.start("third").replace("openspec/changes/archive/2027-01-04-cart/proposal.md", "totals", "sums");
    repo.build("third").commit().blocked("plan/missing");
}

#[test]
fn a_task_that_was_archived_open_may_still_be_done() {
    let repo = OPENSPEC.gated();
    OPENSPEC
        .plan(&repo, "cart")
        .sh("cd openspec/changes && mkdir archive && mv cart archive/2027-01-04-cart")
        .ok();
    repo.commit().ok();
    repo.ship().ok();
    repo.start("late").replace("openspec/changes/archive/2027-01-04-cart/tasks.md", "[ ]", "[x]");
    repo.build("cart").commit().ok();
}

#[test]
fn combined_presets_take_a_folder_of_either_kind() {
    let repo = Repo::gated("presets = [\"spec-kit\", \"kiro\"]\n", &[]);
    repo.build("cart").commit().blocked("plan/missing").says(SPEC_KIT.command).says(KIRO.command);
    KIRO.plan(&repo, "cart").commit().ok();
}

#[test]
fn on_a_trunk_a_pushed_plan_lasts_until_it_is_finished() {
    let repo = Repo::gated(&GSD.policy("mode = \"trunk\""), &[]);
    repo.sh("git checkout -q main && git tag v0 && git push -q --no-verify origin v0").ok();
    GSD.plan(&repo, "cart").commit().ok();
    repo.push().ok();
    repo.build("cart").commit().ok();
    repo.push().ok();
    repo.sh("git tag v1 && git push -q origin v1").blocked("artifact/missing").says("/gsd-execute-phase 01");
    GSD.finish(&repo, "cart").commit().ok();
    repo.sh("git push -q && git tag -f v1 && git push -q origin v1").ok();
    repo.build("more").commit().blocked("plan/missing");
}

#[test]
fn a_plan_finds_its_design_by_id_or_by_naming_it() {
    let designs = [("docs/superpowers/specs/2026-01-01-shop-design.md", "# Shop\nIt sells.\n")];
    let repo = Repo::gated(&SUPERPOWERS.policy(""), &designs);
    SUPERPOWERS.plan(&repo, "cart").sh(&format!("rm {}", SUPERPOWERS.path(0, "cart"))).ok();
    repo.build("cart").commit().blocked("artifact/missing").says("superpowers:brainstorming");
    let link = "Sums, as in [the design](../specs/2026-01-01-shop-design.md).";
    repo.replace(&SUPERPOWERS.path(1, "cart"), "Sums", link).commit().ok();
}
