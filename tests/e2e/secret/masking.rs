//! What a failing check prints holds no secret.

use super::fingerprints::{QUOTINGS, quoted, rsa};
use super::*;
use crate::support::random;

const SHOW: &str = "[command.checks.show]\nrun = 'cat ~/output; exit 1'";
const CONFIG: &str = ".gitleaks.toml";
const RULE: &str = "[[rules]]\nid = 'shop-key'\nregex = '''shop~\\w{20}'''\n";

#[test]
fn a_private_key_is_masked_whatever_stands_around_its_lines() {
    let (repo, key) = (gated_with(SHOW, &[]), rsa("printed"));
    let numbered = (1..).zip(&key).map(|(number, line)| format!("{number:6}\t{line}\n")).collect();
    let others = ["+@\n", "id_rsa:12:@\n", "\x1b[31mE   @\x1b[0m\n"];
    repo.edit("src/app.py").sh("git add -A").ok();
    for output in QUOTINGS.iter().chain(&others).map(|quoting| quoted(&key, quoting)).chain([numbered]) {
        repo.write("../home/output", output + "the end\n");
        let shown = repo.sh("xp-hooks check --format json").blocked("command/").says("the end").output();
        assert!(key[1..key.len() - 1].iter().all(|line| !shown.contains(&line[2..14])), "{shown}");
    }
}

#[test]
fn a_teams_own_kind_is_masked_while_a_gitleaks_file_is_broken() {
    let key = format!("shop~{}", random(1, 20));
    let in_policy = "[[secret.rules]]\nid = 'shop-key'\npattern = 'shop~\\w{20}'";
    for (policy, in_force, staged) in [
        (in_policy, String::new(), "[[rules".to_owned()),
        ("", RULE.to_owned(), "[[rules".to_owned()),
        ("", String::new(), format!("{RULE}[[rules")),
        ("", format!("{RULE}[[rules]]\nid = 'open'\nregex = '('"), "# None".to_owned()),
    ] {
        let repo = gated_with(&format!("{policy}\n{SHOW}"), &[(CONFIG, &in_force)]);
        repo.write("../home/output", format!("the key is {key}\n")).write(CONFIG, staged).edit("src/app.py");
        repo.commit().blocked("command/").says("the key is").never_says(&key);
    }
}
