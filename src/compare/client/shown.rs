//! Compares what a client shows of the old captures and of the new.

use std::collections::BTreeMap;

use crate::capture::{Capture, Entry};
use crate::check::config::Config;
use crate::check::exchange::Event;
use crate::check::replay::{Checked, ClientError, Replay, ReplayError, Subject};
use crate::check::rules::{self, Profile, Severity};
use crate::check::transcript::Mask;
use crate::check::view::{Block, Occurrence, View};
use crate::compare::drift::{self, Change, Drift, Example, Named, Track, Verb};
use crate::text;

/// How many of a capture's blocks are compared, and how much of each.
const ROW_LIMIT: usize = 10_000;
const ROW_CHARACTERS: usize = 4000;

/// What a client made of one session, without what differs from run to run.
#[derive(Debug, Default)]
pub struct Shown {
    /// Each block with its thread: 0 for the main one, and then the subagents as they came.
    rows: Vec<(usize, String)>,
    threads: Vec<String>,
    /// How many texts and tool results the rows hold.
    contents: usize,
    /// The rest of the last view.
    end: String,
    /// The first finding of each client rule that it breaks.
    broken: BTreeMap<&'static str, (Severity, Example)>,
}

impl Shown {
    pub fn add(&mut self, view: &View, mask: &Mask) {
        for block in view.blocks.iter().take(ROW_LIMIT - self.rows.len()) {
            self.threads.extend(block.parent.clone().filter(|parent| !self.threads.contains(parent)));
            let thread = self.threads.iter().position(|it| Some(it) == block.parent.as_ref()).map_or(0, |at| at + 1);
            self.contents += 1 + usize::from(!block.text.is_empty()) + usize::from(block.result.is_some());
            self.rows.push((thread, row(block, mask)));
        }
        let end = serde_json::json!({"state": view.state, "outcome": view.outcome, "output": view.structured_output});
        self.end = format!("at the end: {end}");
    }

    pub fn add_findings(&mut self, checked: &Checked) {
        for finding in checked.findings.iter().filter(|it| rules::named(it.rule).is_ok_and(|it| it.is_about_client())) {
            let file = checked.file_of(&finding.place).display().to_string();
            let example = Example { file, line: finding.place.line, text: finding.message.clone() };
            self.broken.entry(finding.rule).or_insert((finding.severity, example));
        }
    }

    fn track(&self) -> Track {
        let (mut rows, mut track) = (self.rows.iter().collect::<Vec<_>>(), Track::default());
        // Subagents run beside the main thread, so only the order within each thread is fixed.
        rows.sort_by_key(|(thread, _)| *thread);
        rows.into_iter().map(|(_, row)| row).chain([&self.end]).for_each(|row| track.push(row));
        track
    }

    pub fn changes(&self, new: &Self, capture: &str) -> Vec<Change> {
        let anew = new.broken.iter().filter(|(rule, _)| !self.broken.contains_key(*rule));
        let broken = anew.map(|(rule, (severity, example))| Change {
            breaking: *severity == Severity::Error,
            example: Some(example.clone()),
            ..Change::new(Verb::Client.of(*rule), format!("your client now breaks the rule `{rule}`"))
        });
        let rows = self.track().hunks(&new.track()).into_iter().map(|hunk| {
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
    text::clipped(&drift::without_models_and_ports(&mask.apply(&row)), ROW_CHARACTERS)
}

/// Replays both sides of each pair through the client, and adds the changes. Gives whether it lived through them.
pub fn replay_both(drift: &mut Drift, [old, new]: [&Named; 2], config: &Config, client: &mut dyn Subject) -> bool {
    let (mut changes, mut is_alive) = (Vec::new(), true);
    for (name, before, after) in old.iter().filter_map(|(name, before)| Some((name, before, new.get(name)?))) {
        if !before.is_file() || !after.is_file() {
            drift.troubles.push("a client needs both sides as files, and not through a pipe".into());
            break;
        }
        match replay(before, config, client).map(|shown| (shown, replay(after, config, client))) {
            Ok((before, Ok(after))) => changes.extend(before.changes(&after, name)),
            Ok((_, Err(ReplayError::Client(ClientError(why))))) => {
                changes.push(failure(name, &why));
                drift.notes.push(format!("the client was not run on the captures after {name}"));
                is_alive = false;
            }
            Err(ReplayError::Client(error)) => {
                drift.troubles.push(format!("{}: {error}", before.path().display()));
                is_alive = false;
            }
            // The comparison of the wire has told of it.
            Err(ReplayError::Read(_)) | Ok((_, Err(ReplayError::Read(_)))) => {}
        }
        if !is_alive {
            break;
        }
    }
    drift.add(changes, config);
    is_alive
}

/// The client crashed or hung on the new side alone.
pub fn failure(capture: &str, why: &str) -> Change {
    let (first, rest) = why.split_once('\n').unwrap_or((why, ""));
    let last_lines: Vec<_> = rest.lines().rev().take(8).map(|line| format!(" {line}\n")).collect();
    let diff = (!last_lines.is_empty()).then(|| last_lines.into_iter().rev().collect());
    let change = Change::new(Verb::Client.of("failed"), format!("your client now fails: {first}"));
    Change { captures: vec![capture.into()], diff, ..change }
}

fn replay(capture: &Capture, config: &Config, client: &mut dyn Subject) -> Result<Shown, ReplayError> {
    let mut watched = Watched { client, mask: Mask::default(), shown: Shown::default(), resets: 0 };
    let checked = Replay::new(config).check(capture, Some(&mut watched))?;
    watched.keep_view()?;
    watched.shown.add_findings(&checked);
    Ok(watched.shown)
}

/// Keeps a client's blocks before it is told to forget them.
struct Watched<'a> {
    client: &'a mut dyn Subject,
    mask: Mask,
    shown: Shown,
    /// The capture comes after the first reset, and a probe after each of the others.
    resets: usize,
}

impl Watched<'_> {
    fn keep_view(&mut self) -> Result<(), ClientError> {
        if self.resets == 1 {
            self.shown.add(self.client.view()?, &self.mask);
        }
        Ok(())
    }
}

impl Subject for Watched<'_> {
    fn profile(&self) -> Profile {
        self.client.profile()
    }

    fn reset(&mut self) -> Result<(), ClientError> {
        self.keep_view()?;
        self.resets += 1;
        self.client.reset()
    }

    fn send(&mut self, event: Event) -> Result<(), ClientError> {
        if event == Event::Forget {
            self.keep_view()?;
        }
        self.client.send(event)
    }

    fn apply(&mut self, entry: &Entry) -> Result<(), ClientError> {
        self.mask.learn(entry);
        self.client.apply(entry)
    }

    fn undergo(&mut self, occurrence: Occurrence) -> Result<(), ClientError> {
        self.client.undergo(occurrence)
    }

    fn view(&mut self) -> Result<&View, ClientError> {
        self.client.view()
    }
}
