//! Compares what a client shows of one session with two releases.

use std::collections::{BTreeMap, BinaryHeap};

use crate::capture::{Capture, ReadError, Remark};
use crate::check::look::Look;
use crate::check::replay::{Checked, FailureKind};
use crate::check::rows::{ViewRow, lines, rows};
use crate::check::rules::{Profile, Severity};
use crate::check::transcript::{Figures, Mask};
use crate::check::view::View;
use crate::releases::drift::{self, Change, ChunkedText, Example, Verb};
use crate::text;

/// How many of a capture's rows are compared.
const ROW_LIMIT: usize = 10_000;

/// What a client made of one session, without what differs from run to run.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    /// Each block with its thread: 0 for the main one, and then the subagents as they came.
    rows: Vec<(usize, String)>,
    threads: Vec<String>,
    /// How many rows, texts and tool results there are.
    contents: usize,
    /// The rest of the last view.
    end: Vec<String>,
    /// The first finding of each client rule that it breaks.
    broken: BTreeMap<&'static str, (Severity, Example)>,
    /// Why a live client did not get through the session.
    failure: Option<String>,
}

impl Rows {
    /// From the last look in a live client's recording, if it has one.
    pub fn of_recording(recording: &Capture, profile: &Profile) -> Option<Self> {
        let (view, mask) = last_view(recording)?;
        let mut all = Self::of_text(view.screen.as_deref().unwrap_or_default());
        all.add(&view, profile, &mask);
        Some(all)
    }

    /// The changes from the text of a snapshot to the last look, as plain lines. Lines that only moved may be those of
    /// a subagent, which runs beside the others.
    pub fn changes_from_text(snapshot: &str, recording: &Capture, profile: &Profile) -> Vec<Change> {
        let shown = last_view(recording).map(|(view, mask)| {
            let rest = lines(&rows(&view, profile, true)).join("\n");
            format!("{}\n{}", view.screen.unwrap_or_default(), mask.apply(&rest))
        });
        let [old, new] = [snapshot, &text::printable(&shown.unwrap_or_default())].map(Self::of_text);
        let [before, after] = [&old, &new].map(|it| BinaryHeap::from_iter(&it.rows).into_sorted_vec());
        if before == after { Vec::new() } else { old.changes(&new, &recording.name()) }
    }

    fn of_text(text: &str) -> Self {
        let rows = text.lines().map(|line| (0, steady(line))).filter(|(_, row)| !row.is_empty());
        let rows: Vec<_> = rows.take(ROW_LIMIT).collect();
        Self { contents: rows.len(), rows, ..Self::default() }
    }

    pub fn add(&mut self, view: &View, profile: &Profile, mask: &Mask) {
        self.end.clear();
        for ViewRow { block, text } in rows(view, profile, true) {
            let row = steady(&mask.apply(&text));
            match block {
                None => self.end.push(row),
                Some(block) if self.rows.len() < ROW_LIMIT => {
                    self.threads.extend(block.parent.clone().filter(|parent| !self.threads.contains(parent)));
                    let thread = self.threads.iter().position(|it| Some(it) == block.parent.as_ref());
                    self.contents += 1 + usize::from(!block.text.is_empty()) + usize::from(block.result.is_some());
                    self.rows.push(thread.map_or((0, row.clone()), |at| (at + 1, format!("  {row}"))));
                }
                Some(_) => {}
            }
        }
    }

    pub fn add_findings(&mut self, checked: &Checked) {
        for finding in checked.findings.iter().filter(|it| it.is_about_view()) {
            let file = checked.file_of(&finding.place).display().to_string();
            let example = Example { file, line: finding.place.line, text: finding.message.clone() };
            self.broken.entry(finding.rule).or_insert((finding.severity, example));
        }
        self.failure =
            checked.failures.iter().find(|it| it.kind != FailureKind::UnmetExpectation).map(|it| it.message.clone());
    }

    pub fn broken_rules(&self) -> impl Iterator<Item = &'static str> {
        self.broken.keys().copied()
    }

    fn text(&self) -> ChunkedText {
        let (mut rows, mut text) = (self.rows.iter().collect::<Vec<_>>(), ChunkedText::default());
        // Subagents run beside the main thread, so only the order within each thread is fixed.
        rows.sort_by_key(|(thread, _)| *thread);
        rows.into_iter().map(|(_, row)| row).chain(&self.end).for_each(|row| text.push(row));
        text
    }

    pub fn changes(&self, new: &Self, capture: &str) -> Vec<Change> {
        if self.failure.is_some() || new.failure.is_some() {
            return new.failure.iter().filter(|_| self.failure.is_none()).map(|why| failure(capture, why)).collect();
        }
        let anew = new.broken.iter().filter(|(rule, _)| !self.broken.contains_key(*rule));
        let broken = anew.map(|(rule, (severity, example))| Change {
            breaking: *severity == Severity::Error,
            example: Some(example.clone()),
            ..Change::new(Verb::Client.of(*rule), format!("your client now breaks the rule `{rule}`"))
        });
        let rows = self.text().hunks(&new.text()).into_iter().map(|hunk| {
            let size = |lines: &[String]| (lines.len(), lines.iter().map(String::len).sum::<usize>());
            // A shorter state or outcome is no lost row.
            let has_block = hunk.old.iter().any(|row| !self.end.contains(row));
            let is_loss = has_block && new.contents < self.contents && size(&hunk.new) < size(&hunk.old);
            let message = format!("what your client shows {}", drift::gist(&hunk, " ", |word| word));
            drift::of_hunk(if is_loss { Verb::Lost } else { Verb::Shows }, hunk, message)
        });
        broken.chain(rows).map(|change| Change { captures: vec![capture.into()], ..change }).collect()
    }
}

/// Its screen is masked already, as in a snapshot.
fn last_view(recording: &Capture) -> Option<(View, Mask)> {
    let (mut mask, mut figures, mut last) = (Mask::default(), Figures::default(), None);
    let read = recording.read(|entry| {
        mask.learn(entry);
        figures.learn(entry);
        if let Some(Remark::Look(look)) = entry.remark() {
            last = Some(look);
        }
        Ok::<_, ReadError>(())
    });
    let Look { view, stderr, .. } = serde_json::from_value(read.ok().and(last)?).ok()?;
    let screen = view.screen.as_ref().map(|screen| mask.apply(screen));
    let screen = screen.map(|screen| if stderr.is_some() { screen.into_owned() } else { figures.steady(&screen) });
    Some((View { screen, ..view }, mask))
}

/// A row as one line.
fn steady(row: &str) -> String {
    let line = drift::steady_without_models(row).split_whitespace().collect::<Vec<_>>().join(" ");
    drift::shortened(&line).into_owned()
}

/// The client crashed or hung on the new side alone.
pub(super) fn failure(capture: &str, why: &str) -> Change {
    let (first, rest) = why.split_once('\n').unwrap_or((why, ""));
    let last_lines: Vec<_> = rest.lines().rev().take(8).map(|line| format!(" {line}\n")).collect();
    let diff = (!last_lines.is_empty()).then(|| last_lines.into_iter().rev().collect());
    let change = Change::new(Verb::Client.of("failed"), format!("your client now fails: {first}"));
    Change { captures: vec![capture.into()], diff, ..change }
}
