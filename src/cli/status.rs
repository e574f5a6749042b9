//! `status`: each gate's state for commit and for push, and the next step.

use anyhow::Result;
use serde_json::json;

use super::{Output, output};
use crate::evaluate::{self, Overview};
use crate::finding::{GateResult, Outcome, Report, Status};
use crate::git::Repo;
use crate::report::human::{BOLD, DIM, GREEN, Page, RED};
use crate::report::{self, Format};

#[derive(clap::Args)]
pub struct Args {
    /// Print the policy in force instead, with presets and defaults filled in
    #[arg(long)]
    policy: bool,
    #[command(flatten)]
    output: Output,
}

/// It only describes, so it exits 0 whatever is still missing.
pub fn run(args: &Args) -> Result<Outcome> {
    if args.policy {
        return print_policy(args.output.format);
    }
    let overview = match Repo::open().and_then(|repo| evaluate::status(&repo)) {
        Ok(overview) => overview,
        Err(error) => return args.output.emit("status", Err(error)),
    };
    let both = combined(&overview);
    let outcome = if both.errors.is_empty() { Outcome::Pass } else { Outcome::Error };
    let text = match args.output.format {
        Format::Human if outcome == Outcome::Pass => table(&overview),
        Format::Json => {
            let mut all = report::json::render(&both);
            all["workflows"] = json!(overview.workflows);
            all["phase"] = json!(overview.phase);
            all["work"] = json!(overview.work);
            all["commit"] = report::json::render(&overview.commit);
            all["push"] = report::json::render(&overview.push);
            all["next"] = json!(next_step(&overview));
            format!("{all:#}\n")
        }
        _ => return args.output.emit("status", Ok(both)).map(|_| outcome),
    };
    args.output.write_files(&both)?;
    output::print(&text).map(|()| outcome)
}

fn combined(overview: &Overview) -> Report {
    let (commit, push) = (&overview.commit, &overview.push);
    let worse = |(a, b): (&GateResult, &GateResult)| if b.status > a.status { b.clone() } else { a.clone() };
    evaluate::finish(Report {
        action: "status",
        gates: commit.gates.iter().zip(&push.gates).map(worse).collect(),
        findings: [&commit.findings[..], &push.findings].concat(),
        waived: [&commit.waived[..], &push.waived].concat(),
        judged: [&commit.judged[..], &push.judged].concat(),
        errors: [&commit.errors[..], &push.errors].concat(),
        escalation: None,
    })
}

fn next_step(overview: &Overview) -> String {
    match overview.next() {
        Some(finding) if !overview.has_code && overview.commit.outcome() == Outcome::Pass => {
            format!("Write and commit the code. Before it ships: {} ({})", finding.fix, finding.code)
        }
        Some(finding) => format!("{} ({})", finding.fix, finding.code),
        None => match overview.needs.as_deref() {
            None => "Nothing is missing: commit and push.".to_owned(),
            Some([]) => "Nothing to do.".to_owned(),
            Some(needs) => {
                let steps =
                    Vec::from_iter(needs.iter().map(|need| format!("For `{}`: {}", need.gate(), need.fix)));
                format!("Nothing to do. The next change with code will need evidence. {}", steps.join(" "))
            }
        },
    }
}

fn table(overview: &Overview) -> String {
    let mut page = Page::new(output::width(std::io::stdout()));
    let phase = overview.phase.as_ref().map(|phase| format!(" ({phase})")).unwrap_or_default();
    page.labelled(DIM, "workflow  ", &format!("{}{phase}", overview.workflows.join(" + ")));
    for work in &overview.work {
        let folder = format!("{}/", work.path);
        let names =
            Vec::from_iter(work.documents.iter().map(|path| path.strip_prefix(&folder).unwrap_or(path)));
        page.labelled(DIM, "work      ", &work.path);
        page.labelled(DIM, "documents ", &names.join(", "));
        page.labelled(DIM, "tasks     ", &format!("{} of {} done", work.tasks_done, work.tasks));
    }
    for basis in &overview.commit.judged {
        let mut basis = basis.clone();
        basis.evidence.extend(overview.push.judged.iter().flat_map(|push| push.evidence.clone()));
        basis.evidence.sort();
        basis.evidence.dedup();
        page.basis(&basis);
    }
    page.line(format_args!("\n{BOLD}gate      commit   push{BOLD:#}"));
    let cell = |gate: &GateResult| {
        let style = [DIM, GREEN, RED][gate.status as usize];
        format!("{style}{:<9}{style:#}", gate.status.word())
    };
    for (commit, push) in overview
        .commit
        .gates
        .iter()
        .zip(&overview.push.gates)
        .filter(|(gate, _)| gate.reason != evaluate::NOT_IN_POLICY)
    {
        let telling =
            if commit.status >= push.status && commit.status != Status::Skipped { commit } else { push };
        page.labelled(
            anstyle::Style::new(),
            &format!("{:<10}{}{}", commit.name, cell(commit), cell(push)),
            &telling.reason,
        );
    }
    page.line("");
    page.labelled(GREEN, "next: ", &next_step(overview).replace('\n', " "));
    page.text
}

fn print_policy(format: Format) -> Result<Outcome> {
    let rules = evaluate::standing_rules(&Repo::open()?)?;
    let text = match format {
        Format::Json => format!("{:#}\n", rules.effective()?),
        _ => format!(
            "# In force: {}\n{}",
            report::inert(&rules.policy.source.label),
            toml::to_string(&rules.effective()?)?
        ),
    };
    output::print(&crate::secrets::redact(&text)).map(|()| Outcome::Pass)
}
