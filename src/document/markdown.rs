//! Markdown as data: its front matter, its sections, its `Label: value` lines and its task boxes.

use std::collections::BTreeMap;
use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::Data;
use crate::text;

/// Stands for a ticked box in a section's text.
pub const TICK: &str = "✓ ";
const LONGEST_LABEL: usize = 40;

#[derive(Debug)]
pub struct Markdown<'t> {
    source: &'t str,
    pub front_matter: Option<Data>,
    /// The whole text, with no title, and then each heading's section. Comments are not text.
    pub sections: Vec<Section>,
    pub labels: Vec<(String, String)>,
    pub tasks: Vec<TaskBox<'t>>,
    /// Where code and comments are, in order.
    quoted: Vec<Range<usize>>,
    /// Whether there are words between tags, which no section's text takes in.
    has_tagged_words: bool,
}

#[derive(Debug, Default)]
pub struct Section {
    pub title: String,
    pub level: usize,
    /// Its text with that of its subsections: a line for each paragraph, item or row.
    pub body: String,
    /// Where its own text is, from its heading's end to the next heading of any level.
    pub own: Range<usize>,
}

#[derive(Debug)]
pub struct TaskBox<'t> {
    pub progress: BoxState,
    /// Written as `[ ]*`.
    pub is_optional: bool,
    /// As written after the box, with the lines under it up to the next task.
    pub text: &'t str,
    pub line: usize,
    /// How many tasks it is nested in.
    pub depth: usize,
    /// The index of the section that it is in.
    pub section: usize,
    /// Where the character inside its box is.
    mark: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BoxState {
    Open,
    Started,
    Done,
}

impl<'t> Markdown<'t> {
    pub fn parse(source: &'t str) -> Self {
        let (front_matter, start) = front_matter(source).map_or((None, 0), |(data, end)| (Some(data), end));
        let sections = vec![Section { own: start..source.len(), ..Section::default() }];
        let (labels, tasks, quoted, has_tagged_words) = Default::default();
        let mut page = Self { source, front_matter, sections, labels, tasks, quoted, has_tagged_words };
        let (mut open_sections, mut task_ends) = (vec![0], Vec::new());
        let (mut in_heading, mut in_code, mut line) = (false, false, String::new());
        let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
        for (event, range) in Parser::new_ext(&source[start..], options).into_offset_iter() {
            let range = start + range.start..start + range.end;
            let is_quoted = match &event {
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                    source[range.clone()].trim_start().starts_with("<!--")
                }
                other => matches!(other, Event::Code(_) | Event::Start(Tag::CodeBlock(_))),
            };
            page.quoted.extend(is_quoted.then(|| range.clone()));
            let text = match &event {
                Event::Start(Tag::Heading { level, .. }) => {
                    open_sections.retain(|index| page.sections[*index].level < *level as usize);
                    open_sections.push(page.sections.len());
                    page.sections.last_mut().into_iter().for_each(|last| last.own.end = range.start);
                    let own = range.end..source.len();
                    page.sections.push(Section { level: *level as usize, own, ..Section::default() });
                    in_heading = true;
                    continue;
                }
                Event::End(TagEnd::Heading(_)) => {
                    in_heading = false;
                    continue;
                }
                Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
                    in_code = !in_code;
                    continue;
                }
                Event::Start(Tag::Item) => {
                    page.add_task(range, &mut task_ends);
                    "\n"
                }
                Event::Html(html) if !page.has_tagged_words && !page.is_quoted(range.start..range.start) => {
                    let mut outside = html.split('<').map(|part| part.rsplit('>').next().unwrap_or_default());
                    page.has_tagged_words = outside.any(has_content);
                    continue;
                }
                Event::Text(text) | Event::Code(text) => text,
                Event::TaskListMarker(true) => TICK,
                Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::TableCell) => " ",
                Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableRow | TagEnd::TableHead) => "\n",
                _ => continue,
            };
            match open_sections.last() {
                Some(innermost) if in_heading => page.sections[*innermost].title.push_str(text),
                _ => open_sections.iter().for_each(|index| page.sections[*index].body.push_str(text)),
            }
            match event {
                Event::Text(_) | Event::Code(_) if !in_heading && !in_code => line.push_str(text),
                _ => page.labels.extend(label(&std::mem::take(&mut line))),
            }
        }
        page
    }

    /// Adds the list item at `item`, if it starts with a box. `ends` are those of the tasks around it.
    fn add_task(&mut self, item: Range<usize>, ends: &mut Vec<usize>) {
        let bullet = |c: char| c.is_ascii_digit() || "-*+.) \t".contains(c);
        let rest = self.source[item.clone()].trim_start_matches(bullet);
        let progress = match rest.as_bytes() {
            [b'[', _, b']', b'(' | b'[' | b':', ..] => return,
            [b'[', b' ', b']', ..] => BoxState::Open,
            [b'[', b'-' | b'~' | b'/', b']', ..] => BoxState::Started,
            [b'[', b'x' | b'X', b']', ..] => BoxState::Done,
            _ => return,
        };
        let mark = item.end - rest.len() + 1;
        ends.retain(|end| *end > mark);
        let (counted_to, line) = self.tasks.last().map_or((0, 1), |last| (last.mark, last.line));
        if let Some(outer) = self.tasks.last_mut() {
            let start = outer.text.as_ptr().addr() - self.source.as_ptr().addr();
            outer.text = outer.text.get(..item.start.saturating_sub(start)).unwrap_or(outer.text).trim_end();
        }
        self.tasks.push(TaskBox {
            progress,
            is_optional: rest[3..].starts_with("* ") || rest[3..].starts_with("\\* "),
            text: rest[3..]
                .strip_prefix("* ")
                .or(rest[3..].strip_prefix("\\* "))
                .unwrap_or(&rest[3..])
                .trim(),
            line: line + self.source[counted_to..mark].matches('\n').count(),
            depth: ends.len(),
            section: self.sections.len() - 1,
            mark,
        });
        ends.push(item.end);
    }

    /// Every word outside the headings and the front matter.
    pub fn words(&self) -> String {
        text::words(&self.sections[0].body)
    }

    pub fn has_content(&self) -> bool {
        self.has_tagged_words || has_content(&self.sections[0].body)
    }

    pub fn sections_called(&self, name: &str) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(move |section| section.is_called(name))
    }

    /// The sections that `name` means: those with just that heading, else those whose heading holds it,
    /// less the page's title, which would stand for the whole page.
    pub fn sections_meant(&self, name: &str) -> Vec<&Section> {
        let (exact, mut others): (Vec<_>, Vec<_>) = (self.sections_called(name))
            .partition(|section| section.title.trim().eq_ignore_ascii_case(name.trim()));
        let has_title = self.sections.iter().filter(|section| section.level == 1).count() == 1;
        others.retain(|section| section.level > 1 || !has_title);
        if exact.is_empty() { others } else { exact }
    }

    /// The sections below the one at `index`, at any depth.
    pub fn subsections(&self, index: usize) -> &[Section] {
        let (level, later) = (self.sections[index].level, &self.sections[index + 1..]);
        &later[..later.iter().take_while(|section| section.level > level).count()]
    }

    /// Whether `part` is within one piece of code or one comment, where words are mentioned and not meant.
    fn is_quoted(&self, part: Range<usize>) -> bool {
        let next = self.quoted.partition_point(|range| range.end <= part.start);
        self.quoted.get(next).is_some_and(|range| range.start <= part.start && part.end <= range.end)
    }

    /// `part` of the source, with one backtick in the place of each piece of code and each comment.
    pub fn unquoted(&self, part: Range<usize>) -> String {
        let first = self.quoted.partition_point(|range| range.end <= part.start);
        let (mut text, mut from) = (String::new(), part.start);
        for range in self.quoted[first..].iter().take_while(|range| range.start < part.end) {
            text.extend([&self.source[from..range.start.max(from)], "`"]);
            from = range.end.min(part.end);
        }
        text + &self.source[from..part.end]
    }

    /// Each line of `part` of the source that is not wholly in code or a comment, with where it starts.
    pub fn lines(&self, part: Range<usize>) -> impl Iterator<Item = (usize, &'t str)> {
        let placed = self.source[part].lines().map(|line| (self.offset_of(line), line));
        placed.filter(|(_, line)| !self.is_quoted(self.span(line.trim())))
    }

    /// Where `text`, which is a slice of the source, is in it.
    pub fn span(&self, text: &str) -> Range<usize> {
        self.offset_of(text)..self.offset_of(text) + text.len()
    }

    fn offset_of(&self, text: &str) -> usize {
        text.as_ptr().addr() - self.source.as_ptr().addr()
    }

    /// The text with every box open, which is the same however far the work has come.
    pub fn unticked(&self) -> String {
        let mut text = self.source.to_owned();
        self.tasks.iter().for_each(|task| text.replace_range(task.mark..=task.mark, " "));
        text
    }

    /// One object: the front matter's fields, each heading's text, each label's value, and `tasks`.
    /// Where names clash they count in that order. A label that is given several values has them as a list.
    pub fn data(self) -> Data {
        let mut labels: BTreeMap<String, Vec<Data>> = BTreeMap::new();
        for (name, value) in self.labels {
            labels.entry(name).or_default().push(value.as_str().into());
        }
        let labelled = labels.into_iter().map(|(name, mut values)| {
            values.dedup();
            (name.into(), if values.len() == 1 { values.remove(0) } else { Data::List(values.into()) })
        });
        let tasks = Data::List(self.tasks.iter().map(TaskBox::data).collect());
        let tasks = (!self.tasks.is_empty()).then(|| ("tasks".into(), tasks));
        let sections = self.sections.into_iter().map(|s| (s.title.into(), Data::Text(s.body.into())));
        let fields = self.front_matter.iter().flat_map(Data::entries).cloned();
        Data::map(tasks.into_iter().chain(labelled).chain(sections).chain(fields).collect())
    }
}

impl TaskBox<'_> {
    pub fn title(&self) -> &str {
        self.text.lines().next().unwrap_or_default().trim_end()
    }

    fn data(&self) -> Data {
        Data::map(vec![
            ("state".into(), ["open", "started", "done"][self.progress as usize].into()),
            ("optional".into(), Data::Bool(self.is_optional)),
            ("depth".into(), Data::Number(self.depth.into())),
            ("text".into(), self.text.into()),
        ])
    }
}

impl Section {
    /// Whether the heading holds `name` as whole words, in any letter case: `## 2. Risks (open)` is `risks`.
    pub fn is_called(&self, name: &str) -> bool {
        self.level > 0 && has_words(&self.title.to_lowercase(), &name.trim().to_lowercase())
    }
}

/// Whether `text` holds `words`, and not as part of a longer word.
pub fn has_words(text: &str, words: &str) -> bool {
    let is_edge = |beside: Option<char>| beside.is_none_or(|c| !c.is_ascii_alphanumeric() && c != '-');
    let stands_alone = |at: usize| {
        is_edge(text[..at].chars().next_back()) && is_edge(text[at + words.len()..].chars().next())
    };
    text.match_indices(words).any(|(at, _)| stands_alone(at))
}

pub fn has_content(text: &str) -> bool {
    text.chars().any(char::is_alphanumeric)
}

/// Its fields, and where it ends. Models often leave a colon unquoted, so what is not YAML is read as labels.
fn front_matter(source: &str) -> Option<(Data, usize)> {
    let mut lines = source.split_inclusive('\n');
    let start = lines.next().filter(|line| line.trim_end() == "---")?.len();
    let mut end = start;
    let closing = lines.find(|line| {
        let closes = matches!(line.trim_end(), "---" | "...");
        end += if closes { 0 } else { line.len() };
        closes
    })?;
    let written = Some(&source[start..end]).filter(|text| !text.starts_with('\n'))?;
    let as_labels = || {
        let labels = written.lines().filter(|line| !line.starts_with(' ')).filter_map(label);
        Data::map(labels.map(|(name, value)| (name.into(), value.trim_matches(['"', '\'']).into())).collect())
    };
    Some((serde_saphyr::from_str(written).unwrap_or_else(|_| as_labels()), end + closing.len()))
}

fn label(line: &str) -> Option<(String, String)> {
    let (name, value) = line.split_once([':', '：'])?;
    let is_name = name.chars().count() <= LONGEST_LABEL && has_content(name) && !name.contains([',', '"']);
    (is_name && !value.starts_with("//")).then(|| (name.trim().to_owned(), value.trim().to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = "---\nstatus: done\ntitle: Cart: part two\n---\n# Story\n**Owner**: Ann\nSize: 3\n\n\
        ```\nHidden: yes\n- [x] no task\n```\n---\n## Tasks\n- [x] 1. Make `a.py`\n  - _Requirements: 1.2_\n  \
        - [ ]* 1.1 Test it\n* [-] 2. Ship\n- [P] no box\n- [x](link)\n---\n";

    #[test]
    fn a_page_is_its_fields_labels_sections_and_tasks() {
        let page = Markdown::parse(PAGE);
        let tasks =
            Vec::from_iter(page.tasks.iter().map(|t| (t.progress, t.is_optional, t.depth, t.line, t.text)));
        let expected = [
            (BoxState::Done, false, 0, 15, "1. Make `a.py`\n  - _Requirements: 1.2_"),
            (BoxState::Open, true, 1, 17, "1.1 Test it"),
            (BoxState::Started, false, 0, 18, "2. Ship"),
        ];
        assert_eq!(tasks, expected);
        let data = page.data();
        let values =
            ["status", "title", "owner", "size", "hidden"].map(|name| data.text(name).unwrap_or_default());
        assert_eq!(values, ["done", "Cart: part two", "Ann", "3", ""]);
        assert!(data.text("Tasks").unwrap().contains("Ship"));
    }

    #[test]
    fn ticking_boxes_leaves_the_unticked_text_as_it_was() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..100 {
            let lines = Vec::from_iter((0..rng.usize(1..8)).map(|n| (rng.usize(..2) * 2 * n.min(1), n)));
            let mut list = |marks: &[u8]| -> String {
                let mut line = |&(indent, n)| {
                    format!("{:indent$}- [{}] 任务 {n}\n", "", marks[rng.usize(..marks.len())] as char)
                };
                lines.iter().map(&mut line).collect()
            };
            assert_eq!(Markdown::parse(&list(b" xX-")).unticked(), list(b" "));
        }
    }
}
