//! The history for programs.

use schemars::JsonSchema;
use serde::Serialize;

use super::Answers;
use crate::protocol::history::{Detail, Edge, Source};
use crate::releases::drift::{Change, Mention};
use crate::releases::history::{Entry, Lifetime};

/// What `conform history --format json` prints.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "HistoryReport")]
pub struct Report<'a> {
    /// The answer in a sentence or two, for --from, --to and --sources.
    answer: Option<String>,
    entries: Vec<EntryReport<'a>>,
    /// With --from or --to: the releases that have changes, oldest first.
    releases: Vec<ReleaseReport<'a>>,
    /// With sources: the oldest release that is known to have all that they name.
    oldest_release: Option<String>,
    /// The latest arrivals among what they name.
    needs: Vec<NeedReport<'a>>,
    recorded: Coverage,
    /// The project's file that was read besides the built-in history, if there is one.
    file: Option<&'a str>,
}

/// The releases that each source has. Nothing is known of any other.
#[derive(Serialize, JsonSchema)]
struct Coverage {
    observed: Vec<String>,
    declared: Vec<String>,
}

/// A kind or field.
#[derive(Serialize, JsonSchema)]
struct EntryReport<'a> {
    name: String,
    /// As JSON Schema names them, or `any`.
    types: Vec<&'static str>,
    values: Vec<&'a str>,
    optional: bool,
    /// It is null if no scenario ever showed it.
    observed: Option<Interval>,
    /// It is null if no SDK ever declared it.
    declared: Option<Interval>,
    /// A scenario that shows it.
    scenario: Option<&'a str>,
    /// The types and values that came later than the field, or went sooner.
    details: Vec<DetailReport<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Interval {
    /// The first release that is known to have it.
    since: String,
    /// The first that can have it: the same as `since`, unless the releases before that were not recorded. It is null
    /// if no earlier release was.
    since_earliest: Option<String>,
    /// The first release that is known to lack it again, if it is gone.
    until: Option<String>,
    until_earliest: Option<String>,
    /// Some recorded releases in between lack it.
    has_gaps: bool,
    /// The scenario that shows it fails on the release before `since`, which may have it elsewhere.
    follows_failure: bool,
}

#[derive(Serialize, JsonSchema)]
struct DetailReport<'a> {
    r#type: Option<String>,
    value: Option<&'a str>,
    /// `observed` or `declared`.
    source: &'static str,
    #[serde(flatten)]
    interval: Interval,
}

#[derive(Serialize, JsonSchema)]
struct ReleaseReport<'a> {
    /// The first release that is known to have the changes.
    release: String,
    /// The first that can have them.
    earliest: Option<String>,
    changes: &'a [Change],
}

#[derive(Serialize, JsonSchema)]
struct NeedReport<'a> {
    name: String,
    since: String,
    since_earliest: Option<String>,
    named_at: Option<&'a Mention>,
}

fn earliest(edge: Edge) -> Option<String> {
    edge.earliest.map(ToString::to_string)
}

fn interval(life: &Lifetime) -> Interval {
    Interval {
        since: life.since.release.to_string(),
        since_earliest: earliest(life.since),
        until: life.until.map(|until| until.release.to_string()),
        until_earliest: life.until.and_then(earliest),
        has_gaps: !life.gaps.is_empty(),
        follows_failure: life.follows_failure,
    }
}

fn entry<'a>(entry: &'a Entry) -> EntryReport<'a> {
    let details = entry.details.iter().map(|(detail, life)| DetailReport {
        r#type: matches!(detail, Detail::Type(_)).then(|| detail.to_string()),
        value: if let Detail::Value(value) = detail { Some(value) } else { None },
        source: life.source.word(),
        interval: interval(life),
    });
    EntryReport {
        name: entry.path.to_string(),
        types: entry.field.types.words().collect(),
        values: entry.field.values.iter().map(String::as_str).collect(),
        optional: entry.field.is_optional,
        observed: entry.lifetime(Source::Observed).map(interval),
        declared: entry.lifetime(Source::Declared).map(interval),
        scenario: entry.scenario(),
        details: details.collect(),
    }
}

impl<'a> Report<'a> {
    pub fn new(answers: &'a Answers) -> Self {
        let releases = answers.changes.iter().map(|it| ReleaseReport {
            release: it.edge.release.to_string(),
            earliest: earliest(it.edge),
            changes: &it.changes,
        });
        let needs = answers.needs.iter().flatten().map(|need| NeedReport {
            name: need.path.to_string(),
            since: need.since.release.to_string(),
            since_earliest: earliest(need.since),
            named_at: need.named_at.as_ref(),
        });
        let needs: Vec<_> = needs.collect();
        let [observed, declared] =
            Source::BOTH.map(|it| answers.history.recorded(it).map(ToString::to_string).collect());
        Self {
            answer: Some(answers.sentences().join(". ")).filter(|answer| !answer.is_empty()),
            entries: answers.entries.iter().map(entry).collect(),
            releases: releases.collect(),
            oldest_release: needs.first().map(|need| need.since.clone()),
            needs,
            recorded: Coverage { observed, declared },
            file: answers.history.file.as_deref(),
        }
    }
}
