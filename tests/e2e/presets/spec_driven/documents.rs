//! What each workflow's documents must say.

use super::*;

/// Plans `cart`, and expects each edit of the document at an index to block a commit of code.
fn refuses(workflow: &Workflow, edits: &[(usize, &str, &str, &str)]) -> Repo {
    let repo = workflow.gated();
    for (index, old, new, code) in edits {
        workflow.plan(&repo, "cart").replace(&workflow.path(*index, "cart"), old, new);
        repo.build("cart").commit().blocked(code);
    }
    workflow.plan(&repo, "cart");
    repo
}

#[test]
fn spec_kit_needs_its_sections_and_no_open_question() {
    let repo = refuses(
        &SPEC_KIT,
        &[
            (0, "# cart", "# Feature Specification: [FEATURE NAME]", "artifact/unfinished"),
            (0, "round.", "round [needs clarification: how?] up.", "artifact/unfinished"),
            (0, "Success Criteria", "Hopes", "artifact/empty"),
            (1, "Python,", "**Storage**: NEEDS CLARIFICATION\n", "artifact/unfinished"),
            (2, "- [ ] T001", "-", "artifact/empty"),
        ],
    );
    let quoted = "`[NEEDS CLARIFICATION: a]` <!-- [NEEDS CLARIFICATION: b] -->";
    repo.replace("specs/001-cart/plan.md", "Python", quoted);
    repo.write("specs/001-cart/checklists/ux.md", "- [ ] No [NEEDS CLARIFICATION] markers remain\n")
        .commit()
        .ok();
    repo.push().ok().says("has an open item");
}

#[test]
fn openspec_needs_a_valid_delta_or_skip_specs() {
    let repo = refuses(
        &OPENSPEC,
        &[
            (0, "Shoppers want totals.", "<!-- Explain. -->", "artifact/empty"),
            (1, "SHALL", "should", "artifact/malformed"),
            (1, "#### Scenario", "### Scenario", "artifact/malformed"),
            (1, "ADDED ", "", "artifact/empty"),
            (2, "Create `src/cart.py`", "<!-- Task description -->", "artifact/empty"),
        ],
    );
    repo.sh("rm -r openspec/changes/cart/specs").ok();
    repo.commit().blocked("artifact/missing").says("openspec validate cart");
    repo.write("openspec/changes/cart/.openspec.yaml", "schema: spec-driven\nskip_specs: true\n")
        .commit()
        .ok();
    repo.sh("git rm -q openspec/changes/cart/proposal.md").ok();
    repo.write("openspec/changes/cart/.openspec.yaml", "schema: ours\n").build("more").commit().ok();
}

#[test]
fn kiro_reads_the_approvals_of_cc_sdd() {
    let repo = refuses(&KIRO, &[(1, "One module, cart.", "", "artifact/empty")]);
    let approvals = |tasks: bool| {
        let yes = serde_json::json!({"approved": true});
        serde_json::json!({"approvals": {"requirements": yes, "design": yes, "tasks": {"approved": tasks}}})
    };
    repo.write_json(".kiro/specs/cart/spec.json", approvals(false)).commit().blocked("artifact/assertion");
    repo.write_json(".kiro/specs/cart/spec.json", approvals(true)).commit().ok();
}

#[test]
fn superpowers_refuses_placeholders_and_not_talk_of_them() {
    let repo = refuses(&SUPERPOWERS, &[(1, "Sums", "TBD", "artifact/unfinished")]);
    repo.replace(&SUPERPOWERS.path(1, "cart"), "Sums", "A todo list, with no TODO left in it").commit().ok();
}

#[test]
fn gsd_ships_on_a_verification_that_passed_after_the_last_summary() {
    let repo = refuses(&GSD, &[(0, "Show totals", "[Action-oriented name]", "artifact/unfinished")]);
    let phase = |name: &str| format!(".planning/phases/01-cart/01-{name}.md");
    GSD.finish(&repo, "cart").replace(&phase("VERIFICATION"), "passed", "gaps_found").commit().ok();
    repo.push().ok();
    repo.try_to_ship().blocked("artifact/assertion");
    GSD.finish(&repo, "cart").commit().ok();
    repo.write(&phase("02-SUMMARY"), "More.\n").commit().ok();
    repo.try_to_ship().blocked("artifact/stale");
    repo.replace(&phase("VERIFICATION"), "It works", "All works").commit().ok();
    repo.try_to_ship().ok();
    repo.write(".planning/config.json", r#"{"workflow": {"security_enforcement": true}}"#);
    repo.write(&phase("SECURITY"), "---\nthreats_open: 1\n---\n").commit().ok();
    repo.try_to_ship().blocked("artifact/assertion").says("/gsd-secure-phase 01");
}

#[test]
fn bmad_needs_a_ready_story_for_code_and_a_finished_one_to_ship() {
    let repo = refuses(&BMAD, &[(0, "ready-for-dev", "Draft", "artifact/assertion")]);
    repo.commit().ok();
    repo.try_to_ship().blocked("artifact/assertion");
    repo.replace(&BMAD.path(0, "cart"), "Status: ready-for-dev", "## Status\n**Ready for Review**")
        .commit()
        .ok();
    repo.try_to_ship().ok().says("/bmad-code-review");

    repo.start("older")
        .write("docs/stories/2.3.tax.story.md", BMAD.planned[0].1.replace("ready-for-dev", "Done"));
    repo.write("docs/qa/gates/2.3-tax.yml", "gate: FAIL\n").build("tax").commit().ok();
    repo.try_to_ship().blocked("artifact/assertion").says("2.3-tax.yml");
}

#[test]
fn a_bad_rule_is_explained() {
    let repo = Repo::published(&[]);
    for (rule, why) in [
        ("assert = [{ equals = 1 }]", "`select` or `field`"),
        ("refuse = [{ text = ['a'], line = '(', means = 'is bad' }]", "not a regular expression"),
    ] {
        repo.write("trial.toml", format!("[artifact.files.a]\npaths = ['a.md']\n{rule}\n"));
        repo.sh("xp-hooks log --policy trial.toml").exits(2).says(why);
    }
}
