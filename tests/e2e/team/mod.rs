//! Random weeks of a team, played through real git. Four things must hold:
//! the hook and CI agree; green pull requests leave main green; no approval serves unrelated work;
//! and following `next:` clears an honest block.
//!
//! `XP_HOOKS_TEAM_SEEDS=0..2000` plays more of them.

mod oracle;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::support::sprint::*;
use crate::support::*;
use oracle::{Branch, Oracle};

const USUAL_SEEDS: &str = "0..12";
/// Short histories are cheap, and their faults are easy to read.
const STEPS: std::ops::Range<usize> = 4..19;
const POLICY_TEXT: &str = r#"
[review.verdicts.delphi]
specification = ["specs/*.md"]

[reviewers.agreeable]
run = """echo '{"verdict": "APPROVED", "issues": []}'"""
"#;

struct Team {
    rng: fastrand::Rng,
    clones: [Repo; 2],
    /// Has the hooks, and forgets everything before each use.
    forge: Repo,
    has_sprints: bool,
    /// Evidence comes from `review` and `feedback`, and not from the workflow's own files.
    uses_commands: bool,
    oracle: Oracle,
    current: usize,
    /// The last number given to a verdict or a specification.
    serial: usize,
    /// The number of each record, by its seal.
    records: BTreeMap<String, usize>,
    /// How often each thing happened, so that a run that only ever skips is noticed.
    seen: BTreeMap<&'static str, usize>,
}

#[test]
fn random_weeks_keep_every_promise() {
    let seeds = std::env::var("XP_HOOKS_TEAM_SEEDS").unwrap_or_else(|_| USUAL_SEEDS.to_owned());
    let (first, last) = seeds.split_once("..").expect("a range such as 0..100");
    let (mut seen, mut failed) = (BTreeMap::new(), Vec::new());
    for seed in first.parse().unwrap()..last.parse().unwrap() {
        println!("seed {seed}");
        match std::panic::catch_unwind(|| Team::new(seed).play()) {
            Ok(counts) => {
                counts.into_iter().for_each(|(what, count)| *seen.entry(what).or_insert(0) += count)
            }
            Err(_) => failed.push(seed),
        }
    }
    println!("{seen:?}");
    assert!(failed.is_empty(), "seeds {failed:?} broke a promise");
    let saw_all = ["blocked", "served", "green", "merged"].iter().all(|what| seen.contains_key(what));
    assert!(saw_all || seeds != USUAL_SEEDS, "{seen:?}");
}

fn errors(run: &Run) -> BTreeSet<String> {
    run.output()
        .lines()
        .filter_map(|line| Some(line.strip_prefix("error ")?.split(' ').next()?.to_owned()))
        .collect()
}

impl Team {
    fn new(seed: u64) -> Self {
        let (is_ignored, has_sprints, uses_commands) = (seed % 2 == 1, seed % 4 >= 2, seed % 3 == 2);
        let files = [
            (".gitignore", if is_ignored { IGNORED.1 } else { "" }),
            (SPEC, "requirements: [a]\nacs: [b]\n"),
        ];
        let first = Repo::gated(POLICY_TEXT, &files);
        let [second, forge] = [first.fresh_clone(), first.fresh_clone()];
        second.sh("xp-hooks install").ok();
        forge.sh("xp-hooks install").ok();
        let (rng, oracle, seen) = (fastrand::Rng::with_seed(seed), Oracle::default(), BTreeMap::new());
        Self {
            rng,
            clones: [first, second],
            forge,
            has_sprints,
            uses_commands,
            oracle,
            current: 0,
            serial: 0,
            records: BTreeMap::new(),
            seen,
        }
    }

    fn play(mut self) -> BTreeMap<&'static str, usize> {
        self.begin_branch();
        for _ in 0..self.rng.usize(STEPS) {
            let (name, step): (_, fn(&mut Self)) = match self.rng.u32(..24) {
                _ if self.branch().is_merged => ("branch", Self::begin_branch),
                0..=1 => ("branch", Self::begin_branch),
                2..=3 => ("stack", Self::stack),
                4..=5 => ("switch", Self::switch),
                6 => ("hand over", Self::hand_over),
                7 if self.uses_commands => ("review the design", Self::review_design),
                8 if self.uses_commands => ("code", Self::code),
                7 => ("approve", Self::approve),
                8 => ("reject", Self::reject),
                9 => ("edit the specification", Self::specify),
                10 => ("seal", |team| _ = team.seal("")),
                11 => ("continue", |team| _ = team.seal("--continue")),
                12 => ("rebase", Self::rebase),
                13 if self.rng.bool() => ("rename", Self::rename),
                13..=16 => ("code", Self::code),
                17..=19 => ("propose", Self::propose),
                _ => ("merge", Self::merge),
            };
            println!("  {name}, on {}", self.branch().name);
            step(&mut self);
        }
        self.seen
    }

    fn branch(&mut self) -> &mut Branch {
        &mut self.oracle.branches[self.current]
    }

    fn repo(&self) -> Repo {
        self.clones[self.oracle.branches[self.current].clone].clone()
    }

    fn count(&mut self, what: &'static str) {
        *self.seen.entry(what).or_default() += 1;
    }

    /// Commits what is no code, which is never refused.
    fn save(&self) {
        self.repo().sh("git add -A && { git diff --cached --quiet || git commit -qm Evidence; }").ok();
    }

    fn begin_branch(&mut self) {
        let (index, clone) = (self.oracle.branches.len(), self.rng.usize(..5) / 4);
        let earlier = self.oracle.branches.last().map(|last| last.sprint).filter(|_| self.rng.u32(..3) == 0);
        let sprint = if self.has_sprints { earlier.unwrap_or(index) } else { index };
        self.oracle.branches.push(Branch {
            name: format!("b{index}"),
            clone,
            root: index,
            sprint,
            specification: 0,
            has_code: false,
            is_merged: false,
            holds: BTreeSet::new(),
            rejected: BTreeSet::new(),
            has_continued: false,
            is_safe: false,
            green: None,
        });
        self.current = index;
        self.repo().start(&format!("b{index}"));
        self.enter_sprint();
        self.specify();
    }

    fn enter_sprint(&mut self) {
        if self.has_sprints {
            self.repo().at_phase(&format!("s{}", self.branch().sprint), SHIP);
        }
    }

    fn stack(&mut self) {
        if !self.branch().has_code {
            self.code();
        }
        let (index, below) = (self.oracle.branches.len(), &self.oracle.branches[self.current]);
        let (holds, rejected) = (below.holds.clone(), below.rejected.clone());
        self.oracle.branches.push(Branch {
            name: format!("b{index}"),
            holds,
            rejected,
            green: None,
            ..*below
        });
        self.current = index;
        self.repo().sh(&format!("git checkout -qb b{index}")).ok();
        self.code();
    }

    fn switch(&mut self) {
        let open = Vec::from_iter(
            (0..self.oracle.branches.len()).filter(|index| !self.oracle.branches[*index].is_merged),
        );
        self.current = open[self.rng.usize(..open.len())];
        self.repo().sh(&format!("git checkout -q {}", self.branch().name)).ok();
    }

    fn hand_over(&mut self) {
        let name = self.branch().name.clone();
        self.repo().sh(&format!("git push -qf --no-verify origin {name}")).ok();
        self.branch().clone ^= 1;
        // What only the other clone knew stays there.
        self.branch().rejected.clear();
        self.repo().sh(&format!("git fetch -q && git checkout -q --no-track -B {name} origin/{name}")).ok();
    }

    /// A pull request stays with the name that it was opened under, so only unpushed branches are renamed.
    fn rename(&mut self) {
        let (repo, name) = (self.repo(), self.branch().name.clone());
        if repo.sh(&format!("git ls-remote --exit-code origin {name}")).code != 0 {
            repo.sh(&format!("git branch -m {name}r")).ok();
            self.branch().name += "r";
        }
    }

    fn review_design(&mut self) {
        self.enter_sprint();
        self.repo().sh("git add -A && xp-hooks review --design").ok();
        self.save();
    }

    fn approve(&mut self) {
        self.serial += 1;
        self.enter_sprint();
        self.repo()
            .write_json(VERDICT, with(approval(), json!({"summary": format!("verdict-{}-", self.serial)})));
        self.save();
    }

    fn reject(&mut self) {
        self.serial += 1;
        self.enter_sprint();
        self.repo().write_json(VERDICT, json!({"verdict": "REQUEST_CHANGES", "number": self.serial}));
        self.repo().sh("git add -A && git commit -q --allow-empty -m Rejected").ok();
        self.oracle.reject(self.current);
    }

    fn specify(&mut self) {
        self.serial += 1;
        (self.branch().specification, self.branch().is_safe) = (self.serial, false);
        self.repo().write(&format!("specs/{}.md", self.branch().root), format!("Version {}\n", self.serial));
        self.save();
    }

    fn seal(&mut self, flags: &str) -> bool {
        self.enter_sprint();
        let run = self.repo().sh(&format!("git add -A && xp-hooks seal {flags}"));
        assert!(run.code < 2, "{}", run.output());
        self.branch().has_continued |= run.code == 0 && !flags.is_empty();
        // A seal takes whatever is on disk, which may be another branch's.
        self.branch().is_safe = false;
        if self.repo().sh("git diff --cached --quiet -- . ':!.xp-hooks'").code == 0 {
            self.save();
        }
        run.code == 0
    }

    fn rebase(&mut self) {
        if self.repo().sh("git fetch -q && git rebase -q -X theirs origin/main").code != 0 {
            self.repo().sh("git rebase --abort").ok();
        }
        self.branch().is_safe = false;
    }

    /// Runs `attempt`, and does what each block says to do until it passes.
    fn until_it_passes(&mut self, attempt: &str) {
        let mut history = String::new();
        for _ in 0..7 {
            let run = self.repo().sh(attempt);
            let advice =
                run.output().split("error ").skip(1).chain([run.output().as_str()]).find_map(|finding| {
                    Some(finding.lines().find_map(|line| line.strip_prefix("  next: "))?.to_owned())
                });
            let is_to_seal = run.output().contains("/unsealed");
            if run.code == 0 && !is_to_seal {
                return;
            }
            history += &run.output();
            self.count("blocked");
            let advice = advice.unwrap_or_else(|| panic!("no next step in:\n{history}"));
            println!("    next: {advice}");
            if self.uses_commands
                && let Some(command) = advice.split('`').nth(1)
            {
                self.enter_sprint();
                self.repo()
                    .sh(&format!("git add -A && {}", command.replace("TEXT", &self.rng.u64(..).to_string())))
                    .ok();
                if attempt.contains("push") {
                    self.save();
                }
                continue;
            }
            // Staged code waits while its evidence is made.
            let has_code = self.repo().sh("git diff --cached --quiet").code != 0;
            self.repo().sh(if has_code { "git stash -q" } else { "true" }).ok();
            match advice {
                _ if advice.contains("--continue") && self.rng.bool() && self.seal("--continue") => {}
                _ if advice.contains("xp-hooks review") => self.approve(),
                _ if advice.contains("feedback") => {
                    self.repo().give_feedback();
                    self.save();
                }
                _ if advice.contains("xp-hooks seal") || is_to_seal => _ = self.seal(""),
                _ => panic!("cannot follow:\n{history}"),
            }
            self.repo().sh(if has_code { "git stash pop -q --index" } else { "true" }).ok();
        }
        panic!("following the next steps did not clear it:\n{history}");
    }

    /// Holds the verdict that the program relied on against the oracle.
    fn check_the_verdict_used(&mut self, repo: &Repo, command: &str) {
        let report = repo.sh(&format!("xp-hooks {command} --format json")).ok().json();
        let evidence = report["judged"][0]["evidence"].as_array().unwrap();
        let gate = report["gates"].as_array().unwrap().iter().find(|gate| gate["name"] == "review").unwrap();
        let approving = gate["reason"].as_str().unwrap().split(' ').nth(2);
        if let Some(record) = approving.filter(|path| path.ends_with("-review.json")) {
            self.serial += 1;
            let verdict = *self.records.entry(record.to_owned()).or_insert(self.serial);
            return self.hold_against_oracle(verdict, record);
        }
        let Some(place) = evidence.iter().find_map(|file| file.as_str()?.strip_prefix(VERDICT)) else {
            return;
        };
        let tree = if command == "check" { "HEAD" } else { "origin/proposed" };
        let text = match place.trim() {
            "(sealed)" => repo.sh(&format!("git grep -h verdict- {tree} -- $(git diff --name-only origin/main...{tree} -- .xp-hooks) | tail -n 1")),
            "(tracked)" => repo.sh(&format!("git show {tree}:{VERDICT}")),
            _ => repo.sh(&format!("cat {VERDICT}")),
        };
        let verdict =
            text.stdout.split("verdict-").nth(1).and_then(|rest| rest.split('-').next()?.parse().ok());
        self.hold_against_oracle(verdict.unwrap_or_else(|| panic!("{report:#}")), place);
        self.branch().is_safe |= !place.contains("on disk");
    }

    fn hold_against_oracle(&mut self, verdict: usize, place: &str) {
        let objection = self.oracle.objection(self.current, verdict);
        assert_eq!(objection, None, "verdict {verdict} served {}: {place}", self.branch().name);
        self.count("served");
    }

    fn code(&mut self) {
        let (repo, is_safe) = (self.repo(), self.branch().is_safe);
        repo.edit(&format!("{}.py", self.branch().name)).sh("git add -A").ok();
        if is_safe {
            repo.sh("xp-hooks check").ok();
        }
        self.until_it_passes("xp-hooks check");
        self.check_the_verdict_used(&repo, "check");
        repo.sh("git commit -qm Code").ok();
        self.branch().has_code = true;
    }

    /// What CI says of shipping the branch, which a hook that knows only the commits must say too.
    fn pull_request(&mut self) -> Run {
        let name = self.branch().name.clone();
        self.repo().sh(&format!("git push -qf --no-verify origin {name}")).ok();
        let forget = format!(
            "git fetch -qp && git update-ref refs/remotes/origin/proposed origin/{name} && rm -rf .git/xp-hooks/approvals-v1"
        );
        let hook = self
            .forge
            .sh(&format!("{forget} && git push -qf --dry-run origin origin/proposed:refs/heads/main"));
        let ci = self.forge.sh("xp-hooks ci --base origin/main --head origin/proposed --target main");
        assert_eq!((hook.code, errors(&hook)), (ci.code, errors(&ci)), "{}\n{}", hook.output(), ci.output());
        ci
    }

    fn propose(&mut self) {
        if !self.branch().has_code {
            self.code();
        }
        if self.rng.u32(..3) == 0 {
            let _ = self.pull_request();
        }
        self.until_it_passes("git fetch -qp && git push -q --dry-run origin HEAD:refs/heads/new");
        self.pull_request().ok();
        self.check_the_verdict_used(
            &self.forge.clone(),
            "ci --base origin/main --head origin/proposed --target main",
        );
        self.branch().green = Some(self.repo().rev("HEAD"));
        self.count("green");
    }

    /// Merges a pull request whose check is green, however long ago that ran.
    fn merge(&mut self) {
        let is_green = |branch: &Branch| branch.green.is_some() && !branch.is_merged;
        let green = (0..self.oracle.branches.len()).filter(|index| is_green(&self.oracle.branches[*index]));
        let Some(index) = self.rng.choice(Vec::from_iter(green)) else { return self.propose() };
        let (head, name) =
            (self.oracle.branches[index].green.take().unwrap(), self.oracle.branches[index].name.clone());
        let merge = match self.rng.u32(..3) {
            0 => format!("git merge -q --no-verify --no-ff --no-edit {head}"),
            1 => format!("git merge -q --squash {head} && git commit -qnm Squash"),
            _ => format!("git reset -q --hard {head} && GIT_COMMITTER_NAME=Forge git rebase -qf origin/main"),
        };
        println!("    {name}: {merge}");
        if self.forge.sh(&format!("git fetch -qp && git reset -q --hard origin/main && {merge}")).code != 0 {
            let _ = self.forge.sh("git rebase --abort; git reset -q --hard");
            return;
        }
        let before = self.forge.rev("origin/main");
        self.forge.sh(&format!("git push -q --no-verify origin main :{name} && git fetch -qp")).ok();
        self.forge.sh(&format!("xp-hooks ci --base {before} --head origin/main --target main")).ok();
        self.clones.iter().for_each(|clone| _ = clone.sh("git fetch -qp").ok());
        self.oracle.merge(index);
        self.count("merged");
    }
}
