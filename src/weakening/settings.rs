//! Coverage floors, and lint and type settings, that a change loosens, net of those that it moves.

use std::ops::Range;

use anyhow::Result;
use bstr::ByteSlice;
use foldhash::HashSet;

use super::file::{ComparedFile, RuleMatch, Side};
use super::likeness::{Pairing, plain};
use super::{Role, Weakening, WeakeningKind, WeakeningRule};

const ROLES: [Role; 4] = [Role::Floor, Role::Ceiling, Role::Strict, Role::Lax];

/// A match, or one entry of the list that it holds.
struct ToolSetting<'a> {
    mark: RuleMatch<'a>,
    entry: Option<Range<usize>>,
    /// What it sets, however it is spelled.
    key: String,
    number: Option<f64>,
}

pub fn loosened<'a>(files: &'a [ComparedFile<'a>]) -> Result<Vec<Weakening>> {
    let mut settings = Pairing::new(Vec::new(), Vec::new());
    for ComparedFile { old, new } in files {
        let is_wanted = |rule: &WeakeningRule<'_>| {
            ROLES.contains(&rule.role) && (may_change(old, rule) || may_change(new, rule))
        };
        settings.old.extend(old.marks(is_wanted)?.into_iter().flat_map(ToolSetting::all_in));
        settings.new.extend(new.marks(is_wanted)?.into_iter().flat_map(ToolSetting::all_in));
    }
    let key = |setting: &ToolSetting<'_>| (setting.mark.rule.role, setting.key.clone());
    let place = |setting: &ToolSetting<'_>| (setting.mark.version.file, key(setting));
    settings
        .by(|setting| setting.is_untouched().then(|| place(setting)))
        .by(|setting| Some((place(setting), setting.number.map(f64::to_bits))))
        .by(|setting| Some(place(setting)))
        .by(|setting| Some((key(setting), setting.number.map(f64::to_bits))))
        .by(|setting| Some(key(setting)));

    let mut found: Vec<Weakening> =
        settings.pairs.iter().filter_map(|(old, new)| moved_limit(old, new)).collect();
    let is_lax = |setting: &&ToolSetting<'_>| {
        let RuleMatch { rule, version, .. } = setting.mark;
        rule.role == Role::Lax && (!rule.only_existing || files[version.file].old.exists)
    };
    let mut reported = HashSet::default();
    for setting in settings.new.iter().filter(is_lax) {
        reported.insert((setting.mark.version.file, &setting.key));
        let (message, at) = (format!("The change adds {}.", setting.describe()), setting.span().start);
        found.push(setting.mark.version.weakening(
            WeakeningKind::SettingLoosened,
            Some(at),
            setting.key.clone(),
            message,
        ));
    }
    // A setting that was repeated may now stand once, on a line that the change has written.
    let is_rewritten = |(old, new): &&(ToolSetting<'_>, ToolSetting<'_>)| {
        old.mark.version.file != new.mark.version.file
            || old.mark.raw(&old.mark.line()) != new.mark.raw(&new.mark.line())
    };
    let merged: HashSet<_> = settings.pairs.iter().filter(is_rewritten).map(|(_, new)| key(new)).collect();
    let retired = retired_files(files);
    // Another tool, or a switch for all checks at once, spells the same strictness differently.
    let gained = || settings.new.iter().filter(|setting| setting.mark.rule.role == Role::Strict);
    let mut respelled: HashSet<usize> = (gained()
        .filter(|setting| matches!(setting.key.as_str(), "strict" | "all")))
    .map(|setting| setting.mark.version.file)
    .collect();
    if gained().next().is_some() {
        respelled.extend(files.iter().filter(|file| !file.new.exists).map(|file| file.new.file));
    }
    for setting in &settings.old {
        let RuleMatch { rule, version, .. } = setting.mark;
        let kind = match rule.role {
            Role::Floor => WeakeningKind::FloorLowered,
            Role::Strict if !respelled.contains(&version.file) => WeakeningKind::SettingLoosened,
            _ => continue,
        };
        if !retired.contains(&version.file)
            && !merged.contains(&key(setting))
            && !reported.contains(&(version.file, &setting.key))
        {
            let message = format!("The change removes {}.", setting.describe());
            found.push(files[version.file].new.weakening(kind, None, setting.key.clone(), message));
        }
    }
    Ok(found)
}

/// An entry of a list may change on a line that holds no keyword, so for lists all of the `[section]` above counts.
fn may_change(version: &Side<'_>, rule: &WeakeningRule<'_>) -> bool {
    if !rule.pattern.contains("<items>") {
        return version.changes_keyword_of(rule);
    }
    let mut searched = 0;
    version.hunks.iter().any(|hunk| {
        let above = std::mem::replace(&mut searched, hunk.end);
        let section = version.text[above..hunk.start].rfind("\n[").map_or(above, |header| above + header);
        rule.has_keyword_in(&version.text[section..hunk.end])
    })
}

fn moved_limit(old: &ToolSetting<'_>, new: &ToolSetting<'_>) -> Option<Weakening> {
    let (from, to) = (old.number?, new.number?);
    let (kind, verb) = match new.mark.rule.role {
        Role::Floor if to < from => (WeakeningKind::FloorLowered, "lowers a floor"),
        Role::Ceiling if to > from => (WeakeningKind::SettingLoosened, "raises a limit"),
        _ => return None,
    };
    let message = format!("The change {verb} from {from} to {to}: {}.", new.describe());
    Some(new.mark.version.weakening(kind, Some(new.mark.span.start), format!("{}={to}", new.key), message))
}

/// The deleted files whose settings went with the code that they were for.
fn retired_files(files: &[ComparedFile<'_>]) -> HashSet<usize> {
    let deleted = || files.iter().filter(|file| !file.new.exists).map(|file| &file.old);

    let emptied: HashSet<&str> = deleted()
        .filter(|version| version.is_source())
        .flat_map(|version| version.path.match_indices('/').map(|(slash, _)| &version.path[..slash]))
        .collect();
    let is_retired = |path: &str| path.rsplit_once('/').is_some_and(|(folder, _)| emptied.contains(folder));
    deleted().filter(|version| is_retired(&version.path)).map(|version| version.file).collect()
}

impl<'a> ToolSetting<'a> {
    fn all_in(mark: RuleMatch<'a>) -> Vec<Self> {
        let text = |range: &Range<usize>| mark.version.code(range).to_str_lossy().into_owned();
        let Some(items) = &mark.items else {
            let is_limit = mark.value.is_some();
            let unnamed = || if is_limit { mark.rule.id.to_owned() } else { text(&mark.span) };
            let key = plain(&mark.name.as_ref().map_or_else(unnamed, text));
            let number = mark.value.as_ref().and_then(|value| text(value).trim().parse().ok());
            return vec![Self { mark, entry: None, key, number }];
        };
        let mut start = items.start;
        let mut settings = Vec::new();
        for item in mark.version.code(items).split(|byte| b" \t\n,;'\"[]".contains(byte)) {
            let entry = start..start + item.len();
            start = entry.end + 1;
            let key = plain(&text(&entry));
            let is_label = item.ends_with(b":") || item.ends_with(b"=");
            if !key.is_empty() && !is_label && !mark.rule.except.contains(&key.as_str()) {
                settings.push(Self { mark: mark.clone(), entry: Some(entry), key, number: None });
            }
        }
        settings
    }

    fn span(&self) -> &Range<usize> {
        self.entry.as_ref().unwrap_or(&self.mark.span)
    }

    fn is_untouched(&self) -> bool {
        self.mark.version.hunks_in(self.span()).is_empty()
    }

    fn describe(&self) -> String {
        let RuleMatch { version, span, name, items, .. } = &self.mark;
        match (&self.entry, items) {
            (Some(entry), Some(items)) => {
                let list =
                    version.quote(name.as_ref().unwrap_or(&(span.start.min(items.start)..items.start)));
                format!(
                    "the entry `{}` of `{}`",
                    version.quote(entry),
                    list.trim_end_matches([' ', '=', ':', '[', '('])
                )
            }
            _ => format!("`{}`", self.mark.quote()),
        }
    }
}
