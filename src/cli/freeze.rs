//! `freeze`: copies a draft to its panel's next version, and records its fingerprint on the board.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::output;
use crate::finding::Outcome;
use crate::git::Repo;
use crate::report::inert;
use crate::workflows::expert_panel::panel::{self, BOARD, FOLDER, PREFIX};
use crate::{document, files, text};

#[derive(clap::Args)]
pub struct Args {
    /// The draft
    file: PathBuf,
    /// The panel in tasks/expert-panel-ID [default: the one that holds FILE, else the only one, else FILE's name]
    #[arg(long, value_name = "ID")]
    panel: Option<String>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let repo = Repo::open()?;
    let workdir = repo.require_workdir()?.canonicalize()?;
    let file =
        args.file.canonicalize().with_context(|| format!("cannot read the draft {}", args.file.display()))?;
    ensure!(file.is_file(), "{} is not a file", args.file.display());
    ensure!(
        file.metadata()?.len() <= document::SIZE_LIMIT,
        "{} is over the limit of 16 MiB for a document",
        args.file.display()
    );
    let folder = panel_folder(&workdir, &file, args.panel.as_deref())?;
    let panel = workdir.join(&folder);
    let stored = |file: &Path| repo.as_stored(file, &panel.join(panel::draft_name(1)));
    let draft = stored(&file)?;
    ensure!(
        !text::decode(&draft).trim().is_empty(),
        "{} is empty, so there is nothing to freeze",
        args.file.display()
    );

    // Freezing the newest text again completes a run that was cut short, and makes no new version.
    let on_disk = files::names(&panel)?.into_iter();
    let committed =
        repo.names(&repo.snapshot(repo.head()?)?, &folder)?.into_iter().map(|name| name.to_string());
    let newest = on_disk.chain(committed).filter_map(|name| panel::draft_version(&name)).max().unwrap_or(0);
    let frozen = panel.join(panel::draft_name(newest));
    let is_newest = frozen.is_file() && stored(&frozen)? == draft;
    let name = panel::draft_name(if is_newest {
        newest
    } else {
        newest.checked_add(1).context("the panel has no version numbers left")?
    });
    if !is_newest {
        files::write(&panel.join(&name), std::fs::read(&file)?)?;
    }
    let fingerprint = panel::fingerprint(&draft);
    record(&panel.join(BOARD), &name, &fingerprint)?;
    let next = if repo.is_ignored(&format!("{folder}/{name}"))? {
        "xp-hooks seal".to_owned()
    } else {
        format!("git add {}", text::shell_word(&folder))
    };
    output::print(&format!(
        "{}\n",
        inert(&format!("xp-hooks: froze {folder}/{name} as {fingerprint}; next, `{next}`"))
    ))
    .map(|()| Outcome::Pass)
}

fn panel_folder(workdir: &Path, file: &Path, id: Option<&str>) -> Result<String> {
    let inside = file.strip_prefix(workdir).unwrap_or(Path::new("")).to_string_lossy().replace('\\', "/");
    let mut panels = files::names(&workdir.join(FOLDER))?;
    panels.retain(|name| name.starts_with(PREFIX) && workdir.join(FOLDER).join(name).is_dir());
    panels.sort();
    let id = match (id, panel::panel_of(&inside).filter(|folder| folder.starts_with(FOLDER)), &panels[..]) {
        (Some(id), ..) => id.to_owned(),
        (None, Some(folder), _) => return Ok(folder.to_owned()),
        (None, None, [only]) => only.clone(),
        (None, None, []) => file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        (None, None, several) => {
            bail!("there are several panels ({}); choose one with --panel ID", text::list(several))
        }
    };
    let id = id.strip_prefix(PREFIX).unwrap_or(&id);
    ensure!(
        !id.is_empty() && !id.contains(['/', '\\']) && !id.contains(char::is_control),
        "`{id}` cannot be part of a folder's name; choose another with --panel ID"
    );
    Ok(format!("{FOLDER}/{PREFIX}{id}"))
}

/// Appends to the board in the encoding and line ends that it has.
fn record(board: &Path, name: &str, fingerprint: &str) -> Result<()> {
    let mut bytes = files::read(board)?.unwrap_or_else(|| b"# Board\n\n".to_vec());
    let (written, encoding, _) = encoding_rs::UTF_8.decode(&bytes);
    if written.lines().any(|line| line.contains(name) && line.contains(fingerprint)) {
        return Ok(());
    }
    let end = if written.contains("\r\n") { "\r\n" } else { "\n" };
    let line = format!(
        "{}- {name}: sha256 {fingerprint}{end}",
        if written.ends_with('\n') || written.is_empty() { "" } else { end }
    );
    match encoding.name() {
        "UTF-16LE" => bytes.extend(line.encode_utf16().flat_map(u16::to_le_bytes)),
        "UTF-16BE" => bytes.extend(line.encode_utf16().flat_map(u16::to_be_bytes)),
        _ => bytes.extend(line.bytes()),
    }
    files::write(board, bytes)
}
