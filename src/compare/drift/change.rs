//! What differs between two sets of captures. Every drift report is made from this.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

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
    /// Additions fail the run.
    pub is_strict: bool,
    /// The new side replaces the old, so that no change fails the run.
    pub is_adopted: bool,
    /// The names of the changes of order that are left out, since a new or vanished kind is all that they are.
    pub implied: Vec<String>,
}

/// One difference, however many captures or kinds show it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Change {
    /// What conform.toml accepts it by.
    pub name: String,
    pub aspect: Aspect,
    /// Whether it fails a run without `--strict`, unless it is accepted.
    pub breaking: bool,
    pub message: String,
    /// For a change of shape: the kinds that it is in. The client's begin with `client/`.
    pub kinds: Vec<String>,
    /// For a change of shape inside a kind: where.
    pub path: Option<String>,
    /// For what vanished: other captures still have it.
    #[serde(rename = "partial")]
    pub is_partial: bool,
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
}

/// What a change is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Aspect {
    /// The CLI refuses to start on one side only.
    Start,
    /// How the process ended.
    Exit,
    /// A kind or field is no longer sent.
    Vanished,
    /// A field has another type.
    Retyped,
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
    /// A kind or field is new, or has a value where it was always null.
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
}

impl Change {
    pub(super) fn new(aspect: Aspect, name: String, message: String) -> Self {
        let breaking = !matches!(aspect, Aspect::Added | Aspect::Unpaired);
        let (kinds, captures) = (Vec::new(), Vec::new());
        Self {
            name,
            aspect,
            breaking,
            message,
            kinds,
            path: None,
            is_partial: false,
            captures,
            example: None,
            diff: None,
            accepted: None,
            accepted_by: String::new(),
        }
    }
}

impl Drift {
    pub fn fails(&self, change: &Change) -> bool {
        !self.is_adopted && change.accepted.is_none() && (change.breaking || self.is_strict)
    }

    pub fn exit_status(&self) -> u8 {
        if self.troubles.is_empty() { self.changes.iter().any(|change| self.fails(change)).into() } else { 2 }
    }
}
