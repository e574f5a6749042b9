//! A work folder's tasks, and which of them the change marks as done.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::{created, kind_of};
use crate::document::markdown::BoxState;
use crate::document::{Data, Document, Markdown};
use crate::gates::Context;
use crate::gates::work::{Folder, Touch};

#[derive(Default)]
pub struct TaskList {
    pub tasks: Vec<Task>,
    pub documents: Vec<Rc<Document>>,
}

#[derive(Default)]
pub struct Task {
    pub path: String,
    pub line: Option<usize>,
    pub title: String,
    /// Its title, with the lines under it.
    pub text: String,
    pub is_done: bool,
    is_optional: bool,
    /// Done, as it was not in the base.
    pub is_ticked_now: bool,
    /// The files that a list apart from its text says it creates.
    listed: Vec<String>,
}

impl Task {
    /// The files that it clearly says to create.
    pub fn creates(&self, verbs: &[String]) -> Vec<String> {
        let mut files = created::named_in(&self.text, verbs);
        files.extend(self.listed.iter().filter_map(|line| created::leading_path(line)));
        files.dedup();
        files
    }
}

impl TaskList {
    pub fn read(cx: &Context<'_>, folder: &Folder) -> Result<Self> {
        let (place, mut list) = (&kind_of(cx, folder).tasks, Self::default());
        let in_base =
            |path: &str| folder.in_base(path).map_or(Ok(None), |path| cx.evidence.shipped_version(&path));
        let is_moved = matches!(folder.touch, Touch::Moved(_));
        for file in cx.evidence.find(&folder.fill(&place.paths))? {
            match &place.done_by {
                None => {
                    let before = if is_moved { Some(file.clone()) } else { in_base(&file.path)? };
                    list.tasks.extend(boxes(&file, before.as_deref()));
                }
                Some((plan, report)) => {
                    let path = file.path.strip_suffix(plan).unwrap_or(&file.path).to_owned() + report;
                    let report = cx.evidence.get(&path)?;
                    let is_ticked_now = report.is_some() && !is_moved && in_base(&path)?.is_none();
                    let fields = report.as_ref().filter(|_| is_ticked_now).map(|r| r.data()).transpose()?;
                    let listed = place.created.iter().flat_map(|name| fields.map(|data| data.items(name)));
                    list.tasks.push(Task {
                        title: file.path.rsplit('/').next().unwrap_or_default().to_owned(),
                        path: report.as_ref().unwrap_or(&file).path.clone(),
                        is_done: report.is_some(),
                        is_ticked_now,
                        listed: listed.flatten().filter_map(Data::as_str).map(str::to_owned).collect(),
                        ..Task::default()
                    });
                    list.documents.extend(report);
                }
            }
            list.documents.push(file);
        }
        Ok(list)
    }

    pub fn open(&self) -> impl Iterator<Item = &Task> {
        self.tasks.iter().filter(|task| !task.is_done && !task.is_optional)
    }
}

fn boxes(file: &Document, before: Option<&Document>) -> Vec<Task> {
    let page = Markdown::parse(&file.text);
    let is_unchanged = before.is_some_and(|before| before.text == file.text);
    let earlier = before.filter(|_| !is_unchanged).map(|before| Markdown::parse(&before.text));
    // A task is the same one if it keeps its words or its number. Steps repeat, so their heading tells them apart.
    let mut was_done = HashSet::new();
    if let Some(earlier) = &earlier {
        for task in earlier.tasks.iter().filter(|task| task.progress == BoxState::Done) {
            let (number, words) = numbered(task.title());
            was_done.extend(number.map(|number| ("", number)));
            was_done.insert((
                if number.is_some() { "" } else { &earlier.sections[task.section].title[..] },
                words,
            ));
        }
    }
    let task = |task: &crate::document::markdown::TaskBox<'_>| {
        let (is_done, (number, words)) = (task.progress == BoxState::Done, numbered(task.title()));
        let is_old = match number {
            Some(number) => was_done.contains(&("", number)) || was_done.contains(&("", words)),
            None => was_done.contains(&(&page.sections[task.section].title[..], words)),
        };
        Task {
            path: file.path.clone(),
            line: Some(task.line),
            title: task.title().replace(['`', '*'], ""),
            text: Vec::from_iter(page.lines(page.span(task.text)).map(|(_, line)| line)).join("\n"),
            is_done,
            is_optional: task.is_optional,
            is_ticked_now: is_done && !is_unchanged && !is_old,
            listed: Vec::new(),
        }
    };
    let mut tasks = Vec::from_iter(page.tasks.iter().map(task));

    // `Create: PATH` above a section's steps is due with the tick that completes them.
    let mut steps: HashMap<usize, Vec<usize>> = HashMap::new();
    page.tasks
        .iter()
        .enumerate()
        .for_each(|(index, task)| steps.entry(task.section).or_default().push(index));
    for (section, steps) in steps {
        if steps.iter().all(|step| tasks[*step].is_done)
            && let Some(last) = steps.iter().rfind(|step| tasks[**step].is_ticked_now)
        {
            let above = page.sections[section].own.start..page.span(page.tasks[steps[0]].text).start;
            let files = page.lines(above).filter_map(|(_, line)| {
                let (label, rest) = line.split_once(':')?;
                label.trim_matches(['-', '*', ' ']).eq_ignore_ascii_case("create").then(|| rest.to_owned())
            });
            tasks[*last].listed.extend(files);
        }
    }
    tasks
}

/// A title's leading number, such as `T004` or `2.1`, and the rest.
fn numbered(title: &str) -> (Option<&str>, &str) {
    match title.split_once(' ') {
        Some((first, rest)) if first.contains(|c: char| c.is_ascii_digit()) && !first.contains('/') => {
            (Some(first), rest)
        }
        _ => (None, title),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Place;

    fn ticked(before: &str, now: &str) -> Vec<(String, Vec<String>)> {
        let [before, now] = [before, now].map(|text| Document::new("tasks.md", Place::Tree, text.into()));
        let tasks = boxes(&now, Some(&before)).into_iter().filter(|task| task.is_ticked_now);
        tasks.map(|task| (task.title.clone(), task.creates(&[]))).collect()
    }

    #[test]
    fn rewording_or_renumbering_a_done_task_does_not_tick_it() {
        let before = "- [x] T1 Make a cart\n- [x] T2 Price it\n- [ ] T3 Ship it\n";
        let now = "- [x] T1 Make the cart\n- [x] T7 Price it\n- [X] T3 Ship it\n";
        assert_eq!(ticked(before, now), [("T3 Ship it".to_owned(), vec![])]);
    }

    #[test]
    fn a_task_may_start_with_its_path_and_names_none_in_an_example() {
        let text = "- [x] `src/a.py` -- create `Cart`\n  ```\n  create src/b.py\n  ```\n";
        let tasks = boxes(&Document::new("tasks.md", Place::Tree, text.into()), None);
        assert_eq!(tasks[0].creates(&["create".to_owned()]), ["src/a.py"]);
    }

    #[test]
    fn a_sections_files_are_due_with_its_last_step() {
        let plan =
            |a, b| format!("## A\n- [x] Test\n## B\n- Create: `src/b.py`\n\n- [{a}] Test\n- [{b}] Build\n");
        assert_eq!(ticked(&plan(' ', ' '), &plan('x', ' ')), [("Test".to_owned(), vec![])]);
        assert_eq!(
            ticked(&plan('x', ' '), &plan('x', 'x')),
            [("Build".to_owned(), vec!["src/b.py".to_owned()])]
        );
    }
}
