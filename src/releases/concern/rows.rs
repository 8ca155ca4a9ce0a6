//! Compares what a client shows of one session with two releases.

use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use super::origins::Origins;
use crate::capture::{Capture, Position, ReadError, Remark};
use crate::check::look::Look;
use crate::check::replay::{Checked, FailureKind};
use crate::check::rows::{ViewRow, lines, rows};
use crate::check::rules::{Profile, Severity};
use crate::check::transcript::Figures;
use crate::check::view::View;
use crate::releases::drift::{self, Change, ChunkedText, Digest, Example, Hunk, MarkedLine, Site, Verb};
use crate::text;

/// How many of a capture's rows are compared.
const ROW_LIMIT: usize = 10_000;

/// Among how many neighbouring rows the lost one is told from the reworded ones.
const COMPARED_ROWS: usize = 30;

/// What a client made of one session, without what differs from run to run.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    rows: Vec<Row>,
    threads: Vec<String>,
    /// How many rows, texts and tool results there are.
    contents: usize,
    /// The rest of the last view.
    end: Vec<Row>,
    /// The first finding of each client rule that it breaks.
    broken: BTreeMap<&'static str, (Severity, Example)>,
    /// Why a live client did not get through the session.
    failure: Option<String>,
}

#[derive(Clone, Debug)]
struct Row {
    /// 0 for the main one, and then the subagents as they came.
    thread: usize,
    text: String,
    origins: Vec<Position>,
}

impl Rows {
    /// From the last look in a live client's recording, if it has one.
    pub fn of_recording(recording: &Capture, profile: &Profile) -> Option<Self> {
        let (view, mut origins) = last_view(recording)?;
        let mut all = Self::of_text(view.screen.as_deref().unwrap_or_default(), &mut origins);
        all.add(&view, profile, &mut origins);
        Some(all)
    }

    /// The changes from the text of a snapshot to the last look, as plain lines. Lines that only moved may be those of
    /// a subagent, which runs beside the others.
    pub fn changes_from_text(snapshot: &str, recording: &Capture, profile: &Profile) -> Vec<Change> {
        let (view, origins) = last_view(recording).unzip();
        let mut origins = origins.unwrap_or_default();
        let shown = view.map_or(String::new(), |view| {
            let rest = lines(&rows(&view, profile)).join("\n");
            format!("{}\n{}", view.screen.unwrap_or_default(), origins.mask.apply(&rest))
        });
        let old = Self::of_text(snapshot, &mut Origins::default());
        let new = Self::of_text(&text::printable(&shown), &mut origins);
        let [before, after] =
            [&old, &new].map(|it| BinaryHeap::from_iter(it.rows.iter().map(|row| &row.text)).into_sorted_vec());
        if before == after { Vec::new() } else { old.changes(&new, &recording.name()) }
    }

    fn of_text(text: &str, origins: &mut Origins) -> Self {
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        let rows: Vec<_> =
            lines.map(|line| Row { thread: 0, text: steady(line), origins: origins.of_text(line) }).collect();
        Self { contents: rows.len(), rows, ..Self::default() }
    }

    pub(super) fn add(&mut self, view: &View, profile: &Profile, origins: &mut Origins) {
        self.end.clear();
        for ViewRow { block, text, .. } in rows(view, profile) {
            let text = steady(&origins.mask.apply(&text));
            match block {
                None => self.end.push(Row { thread: 0, text, origins: vec![origins.end] }),
                Some(block) if self.rows.len() < ROW_LIMIT => {
                    self.threads.extend(block.parent.clone().filter(|parent| !self.threads.contains(parent)));
                    let thread = self.threads.iter().position(|it| Some(it) == block.parent.as_ref());
                    self.contents += 1 + usize::from(!block.text.is_empty()) + usize::from(block.result.is_some());
                    let (thread, text) = thread.map_or((0, text.clone()), |at| (at + 1, format!("  {text}")));
                    self.rows.push(Row { thread, text, origins: origins.of_block(block) });
                }
                // The rest is still compared, as one row.
                Some(block) => {
                    let rest = self.rows.split_off(ROW_LIMIT).pop();
                    let digest = Digest::default().and(rest.as_ref().map_or("", |it| &it.text)).and(&text);
                    let origins = rest.map_or_else(|| origins.of_block(block), |it| it.origins);
                    self.rows.push(Row { thread: 0, text: format!("later rows #{}", digest.short()), origins });
                    self.contents += 1;
                }
            }
        }
    }

    pub fn add_findings(&mut self, checked: &Checked) {
        for finding in checked.findings.iter().filter(|it| it.is_about_view()) {
            let at = Position { file: finding.place.file, line: finding.place.line };
            let example = Example::new(checked.capture.files(), at, finding.message.clone());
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
        rows.sort_by_key(|row| row.thread);
        rows.into_iter().chain(&self.end).for_each(|row| text.push(&row.text, &row.origins));
        text
    }

    pub fn changes(&self, new: &Self, capture: &str) -> Vec<Change> {
        if self.failure.is_some() || new.failure.is_some() {
            return new.failure.iter().filter(|_| self.failure.is_none()).map(|why| failure(capture, why)).collect();
        }
        let anew = new.broken.iter().filter(|(rule, _)| !self.broken.contains_key(*rule));
        let broken = anew.map(|(rule, (severity, example))| {
            let change = Change::new(Verb::Client.of(*rule), format!("your client now breaks the rule `{rule}`"));
            let change = Change { breaking: *severity == Severity::Error, example: Some(example.clone()), ..change };
            (change, Site::in_new(MarkedLine::of(example)))
        });
        let rows = self.text().hunks(&new.text()).into_iter().map(|mut hunk| {
            let loss = self.loss(&hunk).filter(|_| new.contents < self.contents);
            let verb = if loss.is_some() { Verb::Lost } else { Verb::Shows };
            loss.into_iter().for_each(|edit| hunk.narrow(edit));
            let message = format!("what your client shows {}", hunk.gist(" ", |word| word));
            hunk.into_change(verb, message)
        });
        broken.chain(rows).map(|(change, site)| change.seen_in(capture, site)).collect()
    }

    /// If the hunk leaves less to see: the rows that are lost, apart from those beside them that are only reworded.
    fn loss(&self, hunk: &Hunk) -> Option<[Range<usize>; 2]> {
        let shrinkage = |[old, new]: &[Range<usize>; 2]| {
            let [old, new] = [&hunk.old[old.clone()], &hunk.new[new.clone()]]
                .map(|rows| (rows.len() as i64, rows.iter().map(|row| row.text.len() as i64).sum::<i64>()));
            (old.0 - new.0, old.1 - new.1)
        };
        if shrinkage(&[0..hunk.old.len(), 0..hunk.new.len()]) <= (0, 0) {
            return None;
        }
        // A shorter state or outcome is no lost row.
        let is_block = |at: &usize| self.end.iter().all(|row| row.text != hunk.old[*at].text);
        let edits = hunk.edits.iter().filter(|[old, _]| old.clone().any(|at| is_block(&at)));
        let [old, new] = edits.rev().max_by_key(|edit| shrinkage(edit))?.clone();
        if new.is_empty() || old.len() <= new.len() {
            return Some([old, new]);
        }
        let likeness = |at: &usize| {
            let kept = hunk.new[new.clone()].iter().take(COMPARED_ROWS);
            kept.map(|row| strsim::sorensen_dice(&hunk.old[*at].text, &row.text)).fold(0.0, f64::max)
        };
        let rows = old.filter(is_block).take(COMPARED_ROWS).map(|at| (likeness(&at), at));
        rows.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, lost)| [lost..lost + 1, 0..0])
    }
}

/// Its screen is masked already, as in a snapshot.
fn last_view(recording: &Capture) -> Option<(View, Origins)> {
    let (mut origins, mut figures, mut last) = (Origins::default(), Figures::default(), None);
    let read = recording.read(|entry| {
        origins.observe(entry);
        figures.learn(entry);
        if let Some(Remark::Look(look)) = entry.remark() {
            last = Some(look);
        }
        Ok::<_, ReadError>(())
    });
    let Look { view, stderr, .. } = serde_json::from_value(read.ok().and(last)?).ok()?;
    origins.turn_over();
    let screen = view.screen.as_ref().map(|screen| origins.mask.apply(screen));
    let screen = screen.map(|screen| if stderr.is_some() { screen.into_owned() } else { figures.steady(&screen) });
    Some((View { screen, ..view }, origins))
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
