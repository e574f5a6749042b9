//! Reads `.gitleaks.toml`.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use toml::Table;

use super::allowlist::{Allowlist, Target};
use super::pattern::Pattern;
use super::rule::{Required, Rule};
use super::{Custom, IdSource, Kind, KindScope, Limit, gitleaks_ids, loose};
use crate::secrets::{Gitleaks, OwnRule};
use crate::text::line_at;

const SOURCE: IdSource = IdSource::Gitleaks;
const MAX_EXTENDS: usize = 4;

// Keys are lowered before they are read.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    extend: Extend,
    rules: Vec<RuleConfig>,
    allowlists: Vec<AllowlistConfig>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Extend {
    usedefault: Option<bool>,
    path: String,
    disabledrules: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RuleConfig {
    id: String,
    description: Option<String>,
    regex: Option<String>,
    path: Option<String>,
    keywords: Vec<String>,
    secretgroup: Option<usize>,
    entropy: Option<f64>,
    skipreport: bool,
    required: Vec<RequiredConfig>,
    allowlists: Vec<AllowlistConfig>,
}

#[derive(Deserialize)]
struct RequiredConfig {
    id: String,
    withinlines: Option<usize>,
    withincolumns: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AllowlistConfig {
    condition: String,
    commits: Vec<String>,
    paths: Vec<String>,
    regexes: Vec<String>,
    regextarget: String,
    stopwords: Vec<String>,
    targetrules: Vec<String>,
}

pub fn load(file: Gitleaks, custom: &mut Custom) -> Result<()> {
    let config = read(file, 0)?;
    let (full, partial): (Vec<_>, Vec<_>) = config.rules.iter().partition(|rule| defines_rule(rule));
    let first = custom.rules.len();
    for rule in &full {
        custom.rules.push(new_rule(rule, &full, first)?);
        if config.extend.usedefault == Some(true) && rule.regex.is_some() {
            custom.disabled.extend(gitleaks_ids::named(&rule.id).into_iter().flat_map(Kind::of_gitleaks));
        }
    }
    // A file that merely forgets `[extend]` must not switch the built-in rules off.
    if config.extend.usedefault == Some(false) && !full.is_empty() {
        custom.replaces_builtin = true;
    }
    if config.extend.usedefault == Some(true) {
        custom.allowlists.push(Allowlist { has_default_paths: true, ..Allowlist::default() });
    }
    for rule in partial {
        let path = rule
            .path
            .as_deref()
            .map(Pattern::new)
            .transpose()
            .with_context(|| format!("rule `{}`", rule.id))?;
        let kinds = custom.resolve(&rule.id, SOURCE);
        custom.limits.push(Limit { kinds, entropy: rule.entropy, path });
    }
    for id in &config.extend.disabledrules {
        let kinds = custom.resolve(id, SOURCE);
        custom.disabled.extend(kinds);
    }
    for rule in &config.rules {
        for list in &rule.allowlists {
            let scope = Some(custom.resolve(&rule.id, SOURCE));
            custom.allowlists.extend(
                allowlist(list, scope).with_context(|| format!("an allowlist of rule `{}`", rule.id))?,
            );
        }
    }
    for list in &config.allowlists {
        let targets = list.targetrules.iter().flat_map(|id| custom.resolve(id, SOURCE)).collect();
        let scope = (!list.targetrules.is_empty()).then_some(targets);
        custom.allowlists.extend(allowlist(list, scope).context("an allowlist")?);
    }
    custom.warnings.sort();
    custom.warnings.dedup();
    Ok(())
}

/// A file of its own for each line of a broken file that may give a rule's pattern or an extended file.
pub fn fragments(text: &str) -> impl Iterator<Item = String> {
    text.lines().filter_map(|line| {
        let (key, value) = line.split_once('=')?;
        match key.trim().to_lowercase().as_str() {
            "regex" => Some(format!("[[rules]]\nid = 'salvaged'\nregex = {value}")),
            "path" | "extend.path" => Some(format!("extend.path = {value}")),
            _ => None,
        }
    })
}

/// Otherwise it adjusts a built-in rule.
fn defines_rule(rule: &RuleConfig) -> bool {
    rule.regex.is_some() || rule.path.is_some() && Kind::built_in(&rule.id, SOURCE).is_none()
}

fn read(file: Gitleaks, depth: usize) -> Result<Config> {
    let text = file.text.trim_start_matches('\u{feff}');
    // The parser's own message quotes the line, which may hold a secret.
    let table = text.parse::<Table>().map_err(|error| {
        anyhow!(
            "line {}: {}",
            line_at(text.as_bytes(), error.span().map_or(0, |span| span.start)),
            error.message()
        )
    })?;
    let mut config: Config = loose::normalized(table).try_into()?;
    let path = std::mem::take(&mut config.extend.path);
    if path.is_empty() {
        return Ok(config);
    }
    ensure!(depth < MAX_EXTENDS, "`[extend] path` goes through more than {MAX_EXTENDS} files");
    let base = (file.read)(&path).and_then(|text| read(Gitleaks { text: &text, ..file }, depth + 1));
    Ok(extended(base.with_context(|| format!("`[extend] path` {path}"))?, config))
}

fn extended(mut base: Config, config: Config) -> Config {
    for rule in config.rules {
        let Some(old) = base.rules.iter_mut().find(|old| old.id == rule.id) else {
            base.rules.push(rule);
            continue;
        };
        old.description = rule.description.or(old.description.take());
        old.regex = rule.regex.or(old.regex.take());
        old.path = rule.path.or(old.path.take());
        old.secretgroup = rule.secretgroup.or(old.secretgroup);
        old.entropy = rule.entropy.or(old.entropy);
        old.skipreport |= rule.skipreport;
        old.keywords.extend(rule.keywords);
        old.required.extend(rule.required);
        old.allowlists.extend(rule.allowlists);
    }
    base.extend.usedefault = base.extend.usedefault.or(config.extend.usedefault.filter(|&wanted| wanted));
    base.allowlists.extend(config.allowlists);
    base.extend.disabledrules.extend(config.extend.disabledrules);
    base
}

/// `all` will be numbered from `first`.
fn new_rule(config: &RuleConfig, all: &[&RuleConfig], first: usize) -> Result<Rule> {
    let id = &config.id;
    let mut rule = Rule::new(&OwnRule {
        id: id.clone(),
        description: config.description.clone().unwrap_or_default(),
        pattern: config.regex.clone().unwrap_or_default(),
        keywords: config.keywords.clone(),
        path: config.path.clone(),
        entropy: config.entropy,
    })?;
    rule.secret_group = config.secretgroup.unwrap_or(0);
    rule.is_silent = config.skipreport;
    let groups = rule.pattern.as_ref().map_or(0, |pattern| pattern.groups);
    ensure!(rule.secret_group <= groups, "rule `{id}` has no group {} for `secretGroup`", rule.secret_group);
    for required in &config.required {
        let Some(index) = all.iter().position(|other| other.id == required.id) else {
            bail!("rule `{id}` requires `{}`, which this file does not define", required.id);
        };
        let (within_lines, within_columns) = (required.withinlines, required.withincolumns);
        rule.required.push(Required { rule: first + index, within_lines, within_columns });
    }
    Ok(rule)
}

/// `None` for one that tests nothing.
fn allowlist(config: &AllowlistConfig, scope: KindScope) -> Result<Option<Allowlist>> {
    let patterns =
        |sources: &[String]| sources.iter().map(|source| Pattern::new(source)).collect::<Result<Vec<_>>>();
    let list = Allowlist {
        scope,
        has_default_paths: false,
        needs_all: match config.condition.to_uppercase().as_str() {
            "" | "OR" | "||" => false,
            "AND" | "&&" => true,
            other => bail!("`condition` is `{other}`, not OR or AND"),
        },
        target: match config.regextarget.to_lowercase().as_str() {
            "" | "secret" => Target::Secret,
            "match" => Target::Match,
            "line" => Target::Line,
            other => bail!("`regexTarget` is `{other}`, not secret, match or line"),
        },
        commits: config.commits.iter().map(|commit| commit.trim().to_owned()).collect(),
        paths: patterns(&config.paths)?,
        regexes: patterns(&config.regexes)?,
        stopwords: config.stopwords.iter().filter(|word| !word.is_empty()).cloned().collect(),
    };
    let tests = list.commits.len() + list.paths.len() + list.regexes.len() + list.stopwords.len();
    Ok((tests > 0).then_some(list))
}
