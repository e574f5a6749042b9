//! A team's own rules, and `.gitleaks.toml`.

use std::collections::HashMap;

use anyhow::{Result, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::examples::examples;
use super::{fill, ids, token};
use crate::secrets::custom::pattern::Pattern;
use crate::secrets::{Gitleaks, Options, OwnRule, Scanner, gitleaks_ids, rules};

const TICKET: &str = "[[rules]]\nid = 'ticket'\nregex = 'T-(\\d{4})'\n";

fn load(text: &str) -> Result<Scanner> {
    let read = |path: &str| match path {
        "base.toml" => Ok(TICKET.to_owned()),
        "loop.toml" => Ok("extend.path = 'loop.toml'".to_owned()),
        _ => bail!("no such file"),
    };
    Scanner::new(Options { gitleaks: Some(Gitleaks { text, read: &read }), ..Options::default() })
}

fn found(config: &str, path: &str, content: &str) -> String {
    ids(&load(config).unwrap().scan(path.as_bytes(), content.as_bytes()).matches).join(" ")
}

#[test]
fn patterns_mean_what_they_mean_in_go() {
    for (pattern, yes, no) in [
        (r"^\w+\d$", "a_1", "é1"),
        (r"a\b", "aé", "ab"),
        (r"${x}|a{,2}|{{b}}", "a{,2}", "aa"),
        (r"^[\w-.]+$", "a-.", "a,"),
        (r"^[[a&&b~~+--]+$", "[&~,", "c"),
        (r"^[]a]$", "]", "b"),
        (r"\<a\>", "<a>", "a"),
        (r"\Q.*[\E\101", ".*[A", "abA"),
        (r"^[^[:alpha:]\s]\p{^Greek}$", "1a", "1α"),
    ] {
        let compiled = Pattern::new(pattern).unwrap();
        assert!(compiled.is_match(yes.as_bytes()) && !compiled.is_match(no.as_bytes()), "{pattern}");
    }
}

#[test]
fn rules_with_paths_keywords_entropy_and_companions() {
    assert_eq!(found(TICKET, "a", &format!("T-1234 {}", token())), "ticket github-token");
    assert_eq!(
        found(&format!("extend.useDefault = false\n{TICKET}"), "a", &format!("T-1234 {}", token())),
        "ticket"
    );
    assert_eq!(found("\u{feff}[Extend]\r\nPath = 'base.toml'\r\n", "a", "T-1234"), "ticket");
    assert_eq!(found("[[rules]]\nid = 'dump'\npath = '\\.bak$'", "a.bak", ""), "dump");
    let companion = "[[rules.required]]\nid = 'user'\nwithinLines = 1\n[[rules]]\nid = 'user'\nregex = 'U-1'\nskipReport = true";
    for (extra, path, yes, no) in [
        ("keywords = ['ACME']", "a", "acme\nT-1234", "T-1234"),
        ("entropy = 1.0", "a", "T-1234", "T-1122"),
        (companion, "a", "U-1\nT-1234", "U-1\n\nT-1234"),
        ("[rules.allowlist]\nstopwords = ['99']", "a", "T-1234", "T-1994"),
        ("[[rules.allowlists]]\nregexTarget = 'line'\nregexes = ['ok$']", "a", "T-1234", "T-1234 ok\r\n"),
        ("[[allowlists]]\nregexTarget = 'match'\nregexes = ['^T-0']", "a", "T-1234", "T-0234"),
        ("[[allowlists]]\ncondition = 'AND'\npaths = ['^b']\nregexes = ['^0']", "b", "T-1234", "T-0234"),
    ] {
        let config = format!("{TICKET}{extra}");
        assert_eq!(
            (found(&config, path, yes).as_str(), found(&config, path, no).as_str()),
            ("ticket", ""),
            "{extra}"
        );
    }
}

#[test]
fn gitleaks_ids_reach_the_built_in_rules() {
    let content = format!("token = '{}'\napi_key = '{}'", token(), fill("{alnum:30}"));
    assert_eq!(
        found("[extend]\nuseDefault = true\ndisabledRules = ['github-pat']", "a", &content),
        "generic-secret"
    );
    let targeted = "[[allowlists]]\ntargetRules = ['generic-api-key']\npaths = ['^a$']";
    assert_eq!(found(targeted, "a", &content), "github-token");
    assert_eq!(
        found("[[rules]]\nid = 'github-pat'\n[[rules.allowlists]]\npaths = ['a']", "a", &content),
        "generic-secret"
    );
    assert_eq!(found("[allowlist]\npaths = ['vendor/']", "x/vendor/.env", &content), "");
    assert!(load("extend.disabledRules = ['no-such']").unwrap().warnings()[0].contains("`no-such`"));
}

#[test]
fn each_gitleaks_id_switches_off_something_and_nothing_that_another_does() {
    let (jwt, password) = (fill("eyJ{url:30}.eyJ{url:60}.{url:43}"), fill("{pass}"));
    let more = [
        ("jwt", STANDARD.encode(jwt)),
        ("generic-password", format!("main.tf => password = \"{password}\"")),
        ("authorization-header", "curl -H 'Authorization: Bearer {alnum:40}'".into()),
        ("key-store", "release.pfx => {b64:60}".into()),
        ("url-credentials", "https://a{hex:6}7:b{hex:6}7@gems.contribsys.com/".into()),
        ("registry-credentials", "nuget.config => <add key=\"Password\" value=\"{pass}\" />".into()),
    ];
    let samples = [examples("yes"), more.map(|(rule, sample)| (rule.to_owned(), sample)).into()].concat();
    let mut taken = HashMap::new();
    for known in gitleaks_ids::all() {
        let id = known.id;
        assert!(known.rules().all(|rule| rules().any(|(ours, _)| ours == rule)), "{id} names no rule");
        let disabled = format!("extend.disabledRules = ['{id}']");
        let targeted = format!("[[allowlists]]\ntargetRules = ['{id}']\npaths = ['.']");
        assert!(load(&disabled).unwrap().warnings().is_empty(), "{id}");
        let mut is_used = known.rules().next().is_none();
        for (_, sample) in samples.iter().filter(|(rule, _)| known.rules().any(|own| own == rule)) {
            let (path, template) = sample.split_once(" => ").unwrap_or(("notes", sample));
            let under = |config: &str| found(config, path, &fill(template));
            assert_eq!(under(&disabled), under(&targeted), "{id}: {sample}");
            if under(&disabled) != under("") {
                assert_eq!(taken.insert(sample, id), None, "{id}: {sample}");
                is_used = true;
            }
        }
        assert!(is_used, "{id} switches off no example");
    }
    assert_eq!(gitleaks_ids::all().len(), 222);
}

#[test]
fn an_id_that_both_tools_have_means_what_the_files_own_tool_means() {
    let (id, admin_key) = ("anthropic-api-key", fill("sk-ant-admin01-{alnum:93}AA"));
    assert_eq!(found(&format!("extend.disabledRules = ['{id}']"), "a", &admin_key), id);
    let by_policy = Scanner::new(Options { disabled: &[id.into()], ..Options::default() }).unwrap();
    assert_eq!(by_policy.scan(b"a", admin_key.as_bytes()).matches, []);
}

#[test]
fn a_new_pattern_for_a_gitleaks_id_replaces_that_kind_alone() {
    let config = "extend.useDefault = true\n[[rules]]\nid = 'github-oauth'\nregex = 'T-1'";
    assert_eq!(found(config, "a", &fill("T-1 gho_{alnum:36} ghp_{alnum:36}")), "github-oauth github-token");
}

#[test]
fn values_are_converted_as_loosely_as_in_gitleaks() {
    for (extra, no) in [
        ("entropy = '1.5'", "T-1122"),
        ("Entropy = 1\npath = ''\nsecretGroup = '1'\nskipReport = 'false'", "T-1122"),
        ("keywords = '98,12'\nsecretGroup = 1.0\nentropy = ''\ndescription = 7", "T-4567"),
        ("allowlist.stopwords = [99]\ntags = 'a'", "T-1994"),
        ("[[allowlist]]\nregexes = '^0'\ncondition = ''", "T-0234"),
    ] {
        let config = format!("{TICKET}{extra}");
        assert_eq!([found(&config, "a", "T-1234"), found(&config, "a", no)], ["ticket", ""], "{extra}");
    }
    let adjusted =
        "[[extend]]\nuseDefault = 'True'\n[rules]\nid = 'github-pat'\nregex = ''\nallowlist.paths = 'b'";
    assert_eq!([found(adjusted, "a", &token()), found(adjusted, "b", &token())], ["github-token", ""]);
}

#[test]
fn use_default_brings_the_paths_that_gitleaks_leaves_out() {
    for (left_out, searched) in [
        ("web/node_modules/a/b.js", "web/my_node_modules/b.js"),
        ("img/Logo.SVG", "img/svg"),
        ("a/package-lock.json", "Cargo.lock"),
        ("vendor/github.com/a/b.go", "vendor/acme.io/a/b.go"),
        ("vendor/golang.org/x/net/a.go", "vendor/golang.org/a.go"),
        ("venv/lib64/a.py", "env/prod/a.py"),
        (".venv/lib/python3.12/a.py", "lib/python/a.py"),
        ("x/shop-1.2.dist-info/RECORD", "x/shop.dist-info/RECORD"),
        ("js/jquery-3.7.1.min.js", "js/jquery_setup.js"),
        (".gitleaks.toml", ".xp-hooks.toml"),
    ] {
        let under = |config: &str, path: &str| found(config, path, &token());
        assert_eq!(under("extend.useDefault = true", left_out), "", "{left_out}");
        assert_eq!(
            [under("extend.useDefault = true", searched), under(TICKET, left_out)],
            ["github-token"; 2]
        );
    }
}

#[test]
fn a_commit_allowlist_is_left_to_the_caller() {
    let scan = load("[allowlist]\ncommits = ['ABC']").unwrap().scan(b"a", token().as_bytes());
    assert!(scan.matches[0].is_allowed_in("abc") && !scan.matches[0].is_allowed_in("abd"));
}

#[test]
fn bad_files_get_a_clear_error() {
    for (config, expected) in [
        ("\n[[rules]\n", "line 2"),
        ("[[rules]]\nid = 'a'\nregex = '('", "rule `a`: the pattern is not valid"),
        ("[[rules]]\nid = 'a'\nregex = '(a{999}){999}'", "repeats"),
        ("[[rules]]\nid = 'a'\nregex = 'a'\nsecretGroup = 1", "no group 1"),
        ("extend.path = 'gone.toml'", "gone.toml: no such file"),
        ("extend.path = 'loop.toml'", "more than 4 files"),
        ("[[rules]]\nid = 'a'\nentropy = 'high'", "entropy"),
        ("[allowlist]\ncondition = 'XOR'", "not OR or AND"),
    ] {
        let error = format!("{:#}", load(config).err().unwrap());
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn own_rules_see_through_encodings_and_are_redacted() {
    let rules = [OwnRule { id: "acme".into(), pattern: r"acme_\d{16}".into(), ..OwnRule::default() }];
    let disabled = ["github-token".to_owned()];
    let scanner = Scanner::new(Options { rules: &rules, disabled: &disabled, ..Options::default() }).unwrap();
    let value = fill("acme_{digit:16}");
    assert_eq!(
        ids(&scanner.scan(b"a", format!("{} {}", hex::encode(&value), token()).as_bytes()).matches),
        ["acme"]
    );
    assert_eq!(scanner.redact(&format!("{value} {}", token())), "[redacted] [redacted]");
}
