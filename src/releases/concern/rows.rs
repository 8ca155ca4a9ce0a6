//! Compares what a client shows of one session with two releases.

use std::collections::BTreeMap;

use crate::check::replay::{Checked, FailureKind};
use crate::check::rules::Severity;
use crate::check::transcript::Mask;
use crate::check::view::{Block, View};
use crate::releases::drift::{self, Change, ChunkedText, Example, Verb};
use crate::text;

/// How many of a capture's blocks are compared, and how much of each.
const ROW_LIMIT: usize = 10_000;
const ROW_CHARACTERS: usize = 4000;

/// What a client made of one session, without what differs from run to run.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    /// Each block with its thread: 0 for the main one, and then the subagents as they came.
    rows: Vec<(usize, String)>,
    threads: Vec<String>,
    /// How many texts and tool results the rows hold.
    contents: usize,
    /// The rest of the last view.
    end: Option<String>,
    /// The first finding of each client rule that it breaks.
    broken: BTreeMap<&'static str, (Severity, Example)>,
    /// Why a live client did not get through the session.
    failure: Option<String>,
}

impl Rows {
    /// From the snapshot of a live client's view, where a subagent's row has two spaces before it, and the further
    /// lines of any row four.
    pub fn of_snapshot(snapshot: &str) -> Self {
        let (mut all, mut thread) = (Self::default(), 0);
        let lines = snapshot.lines().map(str::trim_end).skip(1).skip_while(|line| *line != "---").skip(1);
        for line in lines.filter(|line| !line.is_empty()).take(ROW_LIMIT) {
            if !line.starts_with("    ") {
                thread = usize::from(line.starts_with("  "));
                all.contents += 1 + usize::from(line.contains(" → ") && !line.ends_with("(no result)"));
            }
            all.rows.push((thread, text::clipped(&drift::steady_without_models(line), ROW_CHARACTERS)));
        }
        all
    }

    pub fn add(&mut self, view: &View, mask: &Mask) {
        for block in view.blocks.iter().take(ROW_LIMIT - self.rows.len()) {
            self.threads.extend(block.parent.clone().filter(|parent| !self.threads.contains(parent)));
            let thread = self.threads.iter().position(|it| Some(it) == block.parent.as_ref()).map_or(0, |at| at + 1);
            self.contents += 1 + usize::from(!block.text.is_empty()) + usize::from(block.result.is_some());
            self.rows.push((thread, row(block, mask)));
        }
        let end = serde_json::json!({"state": view.state, "outcome": view.outcome, "output": view.structured_output});
        self.end = Some(format!("at the end: {end}"));
    }

    pub fn add_findings(&mut self, checked: &Checked) {
        for finding in checked.findings.iter().filter(|it| it.is_about_view()) {
            let file = checked.file_of(&finding.place).display().to_string();
            let example = Example { file, line: finding.place.line, text: finding.message.clone() };
            self.broken.entry(finding.rule).or_insert((finding.severity, example));
        }
        self.failure = checked.failures.iter().find(|it| it.kind == FailureKind::Client).map(|it| it.message.clone());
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
            let is_loss = new.contents < self.contents && size(&hunk.new) < size(&hunk.old);
            let message = format!("what your client shows {}", drift::gist(&hunk, " ", |word| word));
            drift::of_hunk(if is_loss { Verb::Lost } else { Verb::Shows }, hunk, message)
        });
        broken.chain(rows).map(|change| Change { captures: vec![capture.into()], ..change }).collect()
    }
}

fn row(block: &Block, mask: &Mask) -> String {
    let kind = serde_json::json!(block.kind);
    let mut row = format!("{}{}:", if block.parent.is_some() { "  " } else { "" }, kind.as_str().unwrap_or(""));
    row.extend(block.redacted.then_some(" (redacted)"));
    row.extend(block.text.split_whitespace().flat_map(|word| [" ", word]));
    row.extend(
        block
            .result
            .iter()
            .flat_map(|result| ["→"].into_iter().chain(result.split_whitespace()))
            .flat_map(|it| [" ", it]),
    );
    text::clipped(&drift::steady_without_models(&mask.apply(&row)), ROW_CHARACTERS)
}

/// The client crashed or hung on the new side alone.
pub(super) fn failure(capture: &str, why: &str) -> Change {
    let (first, rest) = why.split_once('\n').unwrap_or((why, ""));
    let last_lines: Vec<_> = rest.lines().rev().take(8).map(|line| format!(" {line}\n")).collect();
    let diff = (!last_lines.is_empty()).then(|| last_lines.into_iter().rev().collect());
    let change = Change::new(Verb::Client.of("failed"), format!("your client now fails: {first}"));
    Change { captures: vec![capture.into()], diff, ..change }
}
