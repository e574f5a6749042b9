//! The secret gate over what already exists, and the waivers for what it finds.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bstr::BString;
use jiff::civil::Date;

use super::{finish, rules};
use crate::change::{Action, Base, Subject};
use crate::finding::{Basis, Finding, GateResult, Report, Status};
use crate::gates::secret::waivers::{self, Waiver};
use crate::gates::secret::{Progress, ScanRequest, Secret, Target};
use crate::gates::{Gate, Rules};
use crate::git::history::Faults;
use crate::git::{self, Repo};
use crate::policy::{FILE, GITLEAKS_FILE, Origin, Source};

/// Searches `revisions`, or with none every ref. The gate's `severity` is for hooks: a scan always counts.
pub fn scan(repo: &Repo, revisions: &[String], trial: Option<Source>, progress: Progress) -> Result<Report> {
    let mut faults = Faults::default();
    let (target, subject) = if revisions.is_empty() {
        let (selection, refs) = repo.select_everything(&mut faults)?;
        (Target::Everything(selection, refs), "every ref".to_owned())
    } else {
        (Target::History(repo.select_despite_gaps(revisions)?), revisions.join(" "))
    };
    Terms::of_repository(repo, trial, faults)?.search(repo, target, subject, progress)
}

/// Searches a folder or a file, under the rules of the repository that holds it, else of the current one.
pub fn scan_disk(named: &Path, trial: Option<Source>, progress: Progress) -> Result<Report> {
    let whole = named.canonicalize().with_context(|| format!("cannot read {}", named.display()))?;
    let folder = whole.parent().filter(|_| !whole.is_dir()).unwrap_or(&whole);
    let (repo, mut terms, top) = match Repo::holding(folder).or_else(|| Repo::open().ok()) {
        Some(repo) => {
            let (terms, top) = (Terms::of_repository(&repo, trial, Faults::default())?, repo.workdir());
            let top = top.map(Path::canonicalize).transpose()?;
            (repo, terms, top)
        }
        None => {
            let here = Path::new(".").canonicalize()?;
            let top = settings_for(folder).or_else(|| settings_for(&here)).unwrap_or(folder);
            let repo = Repo::none()?;
            let terms = Terms::of_folder(&repo, top, trial)?;
            (repo, terms, Some(top.to_owned()))
        }
    };
    // This is where `allow` writes.
    let here = Repo::open().ok().and_then(|repo| repo.workdir().map(Path::to_owned));
    terms.places.insert(0, Origin::Folder(here.unwrap_or_else(|| ".".into())));
    let path = whole.strip_prefix(top.filter(|top| whole.starts_with(top)).as_deref().unwrap_or(folder))?;
    let names: Vec<&[u8]> = path.iter().map(|name| name.as_encoded_bytes()).collect();
    let target = Target::Disk(named, BString::from(names.join(&b'/')));
    terms.search(&repo, target, named.display().to_string(), progress)
}

/// Searches what was piped in, under the rules of the current repository or folder.
pub fn scan_input(content: &[u8], trial: Option<Source>) -> Result<Report> {
    let (repo, terms) = Terms::here(trial)?;
    terms.search(&repo, Target::Bytes(content), "standard input".to_owned(), &|_, _| {})
}

/// Where the settings for `folder` are: in it, or at the top of a repository that cannot be opened, such as another user's.
fn settings_for(folder: &Path) -> Option<&Path> {
    const NAMES: [&str; 4] = [FILE, GITLEAKS_FILE, ".gitleaksignore", waivers::FOLDER];
    let top = folder.ancestors().find(|above| above.join(".git").exists());
    top.into_iter().chain([folder]).find(|place| NAMES.iter().any(|name| place.join(name).exists()))
}

/// The rules and waivers that a scan goes by.
struct Terms {
    rules: Rules,
    base: Option<Base>,
    /// Where `.gitleaks.toml` is.
    configuration: Origin,
    /// Where waivers are.
    places: Vec<Origin>,
    /// The working tree, whose own settings may not be in force yet.
    disk: Option<Origin>,
    faults: Faults,
}

impl Terms {
    fn here(trial: Option<Source>) -> Result<(Repo, Self)> {
        let (terms, repo) = match Repo::open() {
            Ok(repo) => (Self::of_repository(&repo, trial, Faults::default())?, repo),
            Err(_) => {
                let (repo, here) = (Repo::none()?, Path::new(".").canonicalize()?);
                (Self::of_folder(&repo, settings_for(&here).unwrap_or(&here), trial)?, repo)
            }
        };
        Ok((repo, terms))
    }

    /// Where damage hides the policy, the one on disk stands in, so that all else is still searched.
    fn of_repository(repo: &Repo, trial: Option<Source>, mut faults: Faults) -> Result<Self> {
        let terms = match Self::committed(repo, trial.clone()) {
            Err(error) if git::is_damage(&error) => {
                faults.add(error);
                Self::of_folder(repo, repo.workdir().unwrap_or(repo.git_dir()), trial)
            }
            other => other,
        };
        Ok(Self { faults, ..terms? })
    }

    fn committed(repo: &Repo, trial: Option<Source>) -> Result<Self> {
        let is_trial = trial.is_some();
        let head = Subject::head(repo, Action::Commit)?;
        let (baseline, rules) = rules::in_force(repo, &head, trial)?;

        // A bare or sparse repository lacks its waivers on disk.
        let is_partial =
            repo.workdir().is_none() || repo.setting("core.sparseCheckout")?.as_deref() == Some("true");
        let committed = is_partial.then_some(Origin::Tree(head.files));
        let disk = repo.workdir().map(|top| Origin::Folder(top.to_owned()));
        let places = committed.into_iter().chain(disk.clone()).collect();
        let (origin, disk) = (&rules.policy.source.origin, disk.filter(|_| !is_trial));
        // With no base there is nothing to loosen, so a first `.gitleaks.toml` counts before it is committed.
        let is_first = origin.read(repo, GITLEAKS_FILE)?.is_none() && baseline.base.is_none();
        let configuration = disk.as_ref().filter(|_| is_first).unwrap_or(origin).clone();
        Ok(Self { rules, base: baseline.base, configuration, places, disk, faults: Faults::default() })
    }

    fn of_folder(repo: &Repo, folder: &Path, trial: Option<Source>) -> Result<Self> {
        let origin = Origin::Folder(folder.to_owned());
        let source =
            trial.map_or_else(|| Source::at(repo, origin.clone(), "on disk"), |trial| Ok(Some(trial)))?;
        let source = source.unwrap_or_else(|| Source {
            label: "preset secrets (the default)".to_owned(),
            text: "presets = [\"secrets\"]\n".to_owned(),
            origin: origin.clone(),
        });
        Ok(Self {
            configuration: source.origin.clone(),
            rules: Rules::parse(source)?,
            base: None,
            places: vec![origin],
            disk: None,
            faults: Faults::default(),
        })
    }

    fn search(self, repo: &Repo, target: Target, subject: String, progress: Progress) -> Result<Report> {
        let Self { rules, base, configuration, places, disk, mut faults } = self;
        let (source, configuration) = (&rules.policy.source, &configuration);
        let request = ScanRequest {
            target,
            configuration,
            base: base.as_ref().map(|base| base.commit),
            places,
            progress,
        };
        let mut judgement = rules.gate().unwrap_or(&Secret::default()).scan(repo, request, &mut faults)?;
        if let Some(disk) = disk.as_ref().filter(|_| judgement.blocks()) {
            for (file, in_force) in [(FILE, &source.origin), (GITLEAKS_FILE, configuration)] {
                let on_disk = disk.read(repo, file)?;
                if on_disk.is_some() && on_disk != in_force.read(repo, file)? {
                    judgement.findings.push(not_in_force(file, source));
                }
            }
        }

        let (status, reason) = match judgement.findings.iter().filter(|finding| finding.blocks()).count() {
            0 if faults.is_empty() => (Status::Passed, judgement.reason),
            0 => (Status::Failed, "not everything could be read".to_owned()),
            errors => (Status::Failed, crate::text::count(errors, "finding")),
        };
        let basis = Basis {
            subject,
            base: base.map(|base| format!("{} ({:.7})", base.name, base.commit)),
            policy: source.label.clone(),
            evidence: Vec::new(),
        };
        Ok(finish(Report {
            action: "scan",
            gates: vec![GateResult { name: Secret::NAME, status, reason }],
            findings: judgement.findings,
            waived: judgement.waived,
            judged: vec![basis],
            errors: faults.messages(),
            ..Report::default()
        }))
    }
}

fn not_in_force(file: &str, source: &Source) -> Finding {
    let message = format!("The {file} on disk is not in force; this is judged by {}.", source.label);
    let fix =
        format!("It takes effect once it is on the base. `xp-hooks scan --policy {FILE}` tries it now.");
    Finding::warning("policy/edited", message, fix).at(file)
}

/// The fingerprints of all that makes a scan of every ref fail, with the number of findings.
pub fn open_findings(repo: &Repo, progress: Progress) -> Result<(BTreeSet<String>, usize)> {
    let report = scan(repo, &[], None, progress)?;
    if let Some(error) = report.errors.first() {
        bail!("{error}");
    }
    let open: Vec<Finding> = report.findings.into_iter().filter(Finding::blocks).collect();
    Ok((open.iter().filter_map(|finding| finding.fingerprint.clone()).collect(), open.len()))
}

/// Writes a waiver for each fingerprint: staged in `repo`, or with none in the current folder.
/// Returns the path of their file.
pub fn waive(
    repo: Option<&Repo>,
    fingerprints: &BTreeSet<String>,
    until: Option<Date>,
    reason: &str,
) -> Result<String> {
    let waivers = fingerprints.iter().map(|id| Waiver::new(id, until, reason)).collect::<Result<Vec<_>>>()?;
    let (none, here) = (Repo::none()?, Path::new("."));
    let (repo, top, rules) = match repo {
        Some(repo) => (repo, repo.require_workdir()?, super::standing_rules(repo)?),
        None => (&none, here, Terms::of_folder(&none, here, None)?.rules),
    };
    let scanner = rules.gate().unwrap_or(&Secret::default()).scanner(repo, &rules.policy.source.origin)?;
    ensure!(
        scanner.scan_message(reason.as_bytes()).matches.is_empty(),
        "the reason itself holds a secret, and would be committed; give it without the value"
    );
    waivers::record(repo, top, &waivers)
}
