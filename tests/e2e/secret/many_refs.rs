//! One push of many refs gives what pushing each alone would.

use std::collections::BTreeSet;

use super::*;
use crate::support::{POLICY, token};

#[test]
fn a_waiver_serves_only_the_refs_that_hold_it_here_and_on_the_server() {
    let repo = gated(&[]);
    repo.sh("xp-hooks -C ../origin.git install --server").ok();
    repo.write("leak.py", line_with(&token())).slip_in().sh("git tag before").ok();
    allow(&repo, &only_finding(&repo, "scan"), "");
    repo.slip_in().sh("git branch waived && git rm -qr .xp-hooks").ok();
    repo.slip_in().sh("git branch withdrawn").ok();
    for push in ["git push -q", "git push -q --no-verify"] {
        for refs in ["before waived", "waived before", "waived withdrawn"] {
            repo.sh(&format!("{push} origin {refs}")).blocked("secret/");
        }
    }
    repo.sh("git push -q origin waived waived:refs/heads/copy").ok().says("1 waived");
}

#[test]
fn a_commit_is_read_again_under_another_policy() {
    let repo = Repo::empty("--initial-branch=work");
    repo.write(POLICY, format!("{SECRETS_ONLY}[secret]\nexclude = [\"leak.py\"]\n"));
    repo.write("leak.py", line_with(&token())).slip_in().sh("git tag a-lenient").ok();
    repo.write(POLICY, SECRETS_ONLY).slip_in().sh("git tag b-strict").ok();
    repo.sh("xp-hooks install && git init -q --bare ../origin.git && git remote add origin ../origin.git")
        .ok();
    repo.sh("git push -q origin --tags").blocked("leak.py");
    repo.sh("git push -q origin a-lenient").ok();
}

/// Each commit adds a file, and a few of those hold a secret. One ref lacks the waivers that all others have.
#[test]
fn a_ref_is_blocked_for_exactly_the_secrets_below_it() {
    for seed in 0..4 {
        let (repo, mut rng) = (gated(&[]), fastrand::Rng::with_seed(seed));
        let leaks = [2, 5, 11].map(|number| (number, token()));
        for (_, token) in &leaks {
            allow(&repo, &blocking(repo.feed("xp-hooks scan --stdin --format json", token))[0], "");
        }
        repo.slip_in().sh("git branch b0").ok();
        let mut below: Vec<BTreeSet<usize>> = vec![BTreeSet::new()];
        for number in 1..14 {
            let (first, second) = (rng.usize(..number), rng.usize(..number));
            let leak = leaks.iter().find(|(at, _)| *at == number).map(|(_, token)| line_with(token));
            repo.sh(&format!(
                "git checkout -qb b{number} b{first} && git merge -q --no-verify --no-edit b{second}"
            ))
            .ok();
            repo.write(&format!("file-{number}.py"), leak.as_deref().unwrap_or("pass\n")).slip_in();
            below.push(below[first].union(&below[second]).copied().chain(leak.map(|_| number)).collect());
        }
        let chosen = rng.usize(6..14);
        repo.sh(&format!("git checkout -qb bare b{chosen} && git rm -qr .xp-hooks")).ok();
        let run = repo.slip_in().sh("git push -q --all origin");
        let errors: Vec<&str> = run.stderr.lines().filter(|line| line.starts_with("error secret/")).collect();
        let is_blocked =
            |number: &usize| errors.iter().any(|line| line.contains(&format!("file-{number}.py")));
        assert_eq!(
            (1..14).filter(is_blocked).collect::<BTreeSet<_>>(),
            below[chosen],
            "seed {seed}: {run:?}"
        );
    }
}
