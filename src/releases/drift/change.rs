//! What differs between two sets of captures. Every drift report is made from this.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::name::{Name, Verb};
use super::sides::Named;
use super::site::Site;
use crate::capture::Position;
use crate::protocol::path::{FieldPath, Segment};
use crate::protocol::shape::Shape;
use crate::{scrub, text};

#[derive(Debug, Default)]
pub struct Drift {
    /// The releases that the captures of each side name.
    pub old_releases: BTreeSet<String>,
    pub new_releases: BTreeSet<String>,
    /// How many captures are on both sides.
    pub compared: usize,
    /// What breaks comes first.
    pub changes: Vec<Change>,
    /// The names of the captures that differ in any way, however small.
    pub differing: BTreeSet<String>,
    /// Entries of `[accepted]` that match no change.
    pub unused_acceptances: Vec<String>,
    /// What was left out of the comparison, and why.
    pub notes: Vec<String>,
    /// What kept conform from doing a part of its job.
    pub troubles: Vec<String>,
    /// Additions fail the run or, if there are verdicts, the changes to review do.
    pub is_strict: bool,
    /// The new side replaces the old, so that no change fails the run.
    pub is_adopted: bool,
    /// The changes of order and transcript that are not told by themselves, since another change is their cause.
    pub implied: Vec<Name>,
    /// A client or its source was given, so each change has a verdict.
    pub has_verdicts: bool,
    /// What fails on the old side, by the name of the capture: rules, and sorts of failure.
    pub old_faults: BTreeMap<String, BTreeSet<&'static str>>,
    /// Of the old captures, and of the new.
    pub shapes: [Shape; 2],
    /// The old captures, and the new.
    pub sides: [Named; 2],
    /// For whatever else a report quotes, such as the client's source.
    pub scrubbing: scrub::Options,
}

/// One difference, however many captures or kinds show it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Change {
    /// What conform.toml accepts it by.
    #[schemars(with = "String")]
    pub name: Name,
    pub aspect: Aspect,
    /// Whether it fails a run without `--strict`, unless it is accepted.
    pub breaking: bool,
    /// What it means to the client. It is null if neither a client nor its sources were given.
    pub verdict: Option<Verdict>,
    /// Where the client's source names what changed.
    pub named_at: Vec<Mention>,
    pub message: String,
    /// For a change of shape: the kinds that it is in. The client's begin with `client/`.
    pub kinds: Vec<String>,
    /// For a change of shape inside a kind: where.
    pub path: Option<String>,
    /// For a name that ends in `=*`: the values that a field gained or lost.
    pub values: Vec<String>,
    /// For what vanished: other captures still have it.
    #[serde(rename = "partial")]
    pub is_partial: bool,
    /// It is in the types that the official SDK declares, and no capture shows it.
    #[serde(rename = "declared")]
    pub is_declared: bool,
    /// The names of the captures that show it.
    pub captures: Vec<String>,
    pub example: Option<Example>,
    /// A unified diff from the first of the captures, with model ids masked.
    pub diff: Option<String>,
    /// The reason that conform.toml gives for accepting it.
    pub accepted: Option<String>,
    /// The key of the entry that accepts it.
    #[serde(skip)]
    pub accepted_by: String,
    /// Its lines in each of the captures.
    #[serde(skip)]
    pub sites: BTreeMap<String, Site>,
    /// The kinds and fields that it is about.
    #[serde(skip)]
    pub places: Vec<FieldPath>,
    /// The values of those fields that no longer occur.
    #[serde(skip)]
    pub gone: Vec<String>,
    /// The words of a text, or the values of a field, that came or went.
    #[serde(skip)]
    pub words: Vec<String>,
    /// Whether a text has more lines than before.
    #[serde(skip)]
    pub growth: Ordering,
    /// The CLI no longer asks the client something that it asked.
    #[serde(skip)]
    pub drops_request: bool,
}

/// What a change means to one client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It fails the run.
    Breaks,
    /// It fails the run with `--strict`.
    Review,
    /// It does not concern this client.
    Other,
}

/// A line of the client's source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Mention {
    pub file: String,
    /// From 1.
    pub line: u64,
}

/// What a change is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Aspect {
    /// The CLI refuses to start on one side only.
    Start,
    /// How the process ended.
    Exit,
    /// The client fails, breaks a rule or shows something else.
    Client,
    /// A kind, field or value is no longer sent.
    Vanished,
    /// A field has another type.
    Retyped,
    /// A field is now always empty or 0.
    Emptied,
    /// A field has another value from a closed set.
    Value,
    /// An id no longer names what it named.
    Link,
    /// A rule is broken on one side only.
    Finding,
    /// The causal order of the lines.
    Order,
    /// The transcript has other rows.
    Transcript,
    /// The transcript has the same rows, in other words.
    Wording,
    /// Another model runs.
    Model,
    /// A kind, field or value is new, or a field has a value where it was always null.
    Added,
    /// A capture is on one side only.
    Unpaired,
}

/// A line that shows a change. For what vanished it is on the old side.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Example {
    pub file: String,
    /// From 1.
    pub line: u64,
    /// The part of the line that matters.
    pub text: String,
    /// Which of its capture's files that is.
    #[serde(skip)]
    pub file_number: usize,
}

impl Example {
    pub fn new(files: &[PathBuf], Position { file, line }: Position, text: String) -> Self {
        let path = files.get(file).or(files.first());
        Self { file: path.map(|path| path.display().to_string()).unwrap_or_default(), line, text, file_number: file }
    }

    pub fn position(&self) -> Position {
        Position { file: self.file_number, line: self.line }
    }
}

impl Change {
    pub fn new(name: Name, message: String) -> Self {
        let aspect = name.verb.aspect();
        Self {
            aspect,
            breaking: !matches!(aspect, Aspect::Added | Aspect::Unpaired),
            verdict: None,
            named_at: Vec::new(),
            message,
            kinds: name.path().iter().map(|path| path.kind.clone()).collect(),
            path: name.path().and_then(FieldPath::inside),
            is_partial: false,
            is_declared: false,
            captures: Vec::new(),
            sites: BTreeMap::new(),
            example: None,
            diff: None,
            accepted: None,
            accepted_by: String::new(),
            places: name.path().into_iter().cloned().collect(),
            gone: Vec::new(),
            words: Vec::new(),
            growth: Ordering::Equal,
            drops_request: false,
            values: Vec::new(),
            name,
        }
    }

    /// A change to a kind or field. `what` ends a sentence that begins with its name.
    pub fn at(verb: Verb, path: &FieldPath, what: &str) -> Self {
        let message = match path.inside() {
            Some(inside) => format!("`{}` {what}", text::one_line(&inside)),
            None => format!("the kind `{}` {what}", text::one_line(&path.kind)),
        };
        Self::new(verb.at(path, None), message)
    }

    /// A scenario that has a baseline, and can't be played any more.
    pub fn lost_session(scenario: &str, reason: &str) -> Self {
        let message = format!("a scenario that has a baseline is now skipped, since {reason}");
        Self { breaking: true, captures: vec![scenario.into()], ..Self::new(Verb::Unpaired.of("old"), message) }
    }

    pub fn is_lost_session(&self) -> bool {
        self.aspect == Aspect::Unpaired && self.breaking
    }

    /// A value that was added or has vanished.
    pub fn of_one_value(verb: Verb, path: &FieldPath, word: &str) -> Self {
        let what = if verb == Verb::Added { "can now be" } else { "is no longer ever" };
        let change = Self::of_value(verb, path, word, &format!("{what} `{word}`"));
        // A list of words, such as `capabilities`, is there for clients to look things up in.
        Self { breaking: change.breaking && path.segments.last() != Some(&Segment::Items), ..change }
    }

    /// Like `at`, with a value in its name.
    pub fn of_value(verb: Verb, path: &FieldPath, value: &str, what: &str) -> Self {
        let gone = (verb == Verb::Vanished).then(|| value.into()).into_iter().collect();
        Self { name: verb.at(path, Some(value)), gone, ..Self::at(verb, path, what) }
    }
}

impl Drift {
    pub fn newest_old_release(&self) -> Option<semver::Version> {
        self.old_releases.iter().filter_map(|release| release.parse().ok()).max()
    }

    pub fn fails(&self, change: &Change) -> bool {
        // It has no recording that could replace its baseline.
        (!self.is_adopted || change.is_lost_session())
            && change.accepted.is_none()
            && (change.breaking
                || (self.is_strict && change.verdict.map_or(!change.is_declared, |it| it != Verdict::Other)))
    }

    pub fn exit_status(&self) -> u8 {
        if self.troubles.is_empty() { self.changes.iter().any(|change| self.fails(change)).into() } else { 2 }
    }
}
