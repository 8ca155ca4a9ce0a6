//! The JSON report. Its keys are a promise: add, but never change or remove.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::{file_of, fix_for};
use crate::capture::Form;
use crate::check::replay::{Checked, Failure, Outcome, Views};
use crate::check::rules::{Blame, CATALOGUE, Finding, Severity};
use crate::check::skip::Skipped;
use crate::check::snapshot::Status;
use crate::check::vary::{Cause, Tried};
use crate::text;

/// What `conform replay` and `conform test` print with `--format json`.
#[derive(Serialize, JsonSchema)]
pub struct Report<'a> {
    /// Whether the exit status is 0.
    passed: bool,
    captures: Vec<JsonCapture<'a>>,
    /// What kept conform from doing a part of its job, such as a file that is no capture.
    troubles: &'a [String],
    /// For a live client: the scenarios that can't happen with it.
    skipped: &'a [Skipped],
    /// Snapshots that have no capture.
    stray_snapshots: Vec<String>,
    /// Rules about parts of the view that the client does not show.
    not_checked: Vec<&'static str>,
    /// Rules that had nothing to check.
    not_exercised: Vec<&'static str>,
    /// With `--coverage`: the known kinds that no capture holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    unseen_kinds: Option<Vec<String>>,
    /// With `--vary`: what was tried. Each failure is one more of `captures`.
    #[serde(skip_serializing_if = "Option::is_none")]
    vary: Option<&'a Tried>,
}

#[derive(Serialize, JsonSchema)]
struct JsonCapture<'a> {
    path: String,
    /// For a failure that `--vary` saved: what causes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<&'a Cause>,
    form: Form,
    passed: bool,
    findings: Vec<JsonFinding<'a>>,
    /// How many more findings there were, past the limit.
    omitted: usize,
    /// The findings that were expected.
    expected: Vec<JsonFinding<'a>>,
    /// What fails the capture, though no rule is broken at any line.
    failures: &'a [Failure],
    /// Of the transcript or, for a live client, of its own view.
    snapshot: Option<JsonSnapshot<'a>>,
    /// Of an adapter's own view.
    #[serde(skip_serializing_if = "Option::is_none")]
    client_snapshot: Option<JsonSnapshot<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    views: Option<&'a Views>,
    /// For a live client: the places of the scenario's expectations that can't hold for it.
    unchecked_expectations: &'a [String],
    /// How often each rule had something to check, if it ever had.
    checks: BTreeMap<&'static str, u64>,
}

#[derive(Serialize, JsonSchema)]
struct JsonFinding<'a> {
    rule: &'static str,
    severity: Severity,
    file: String,
    /// From 1.
    line: u64,
    message: &'a str,
    /// What is wrong at that line.
    detail: &'a str,
    /// For a client that gives only visible text: that text, with the place marked.
    #[serde(skip_serializing_if = "Option::is_none")]
    screen: Option<&'a str>,
    /// The side at fault.
    side: Blame,
    /// The other end: where an answer was due, or what it answers.
    related: Option<JsonPlace<'a>>,
    /// How often it occurred.
    count: usize,
    /// The lines of its first repeats.
    repeats: &'a [u64],
    help: &'static str,
    /// For an expected finding: why.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct JsonPlace<'a> {
    file: String,
    line: u64,
    detail: &'a str,
}

#[derive(Serialize, JsonSchema)]
struct JsonSnapshot<'a> {
    path: String,
    /// `matches`, `differs`, `missing`, `written` or `failed`.
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<&'a str>,
}

pub fn render(outcome: &Outcome) -> String {
    pretty(&Report::new(outcome))
}

/// Indented JSON that is safe to print.
pub fn pretty(report: &impl Serialize) -> String {
    format!("{}\n", text::printable(&serde_json::to_string_pretty(report).unwrap_or_default()))
}

impl<'a> Report<'a> {
    pub fn new(outcome: &'a Outcome) -> Self {
        Self {
            passed: outcome.exit_status() == 0,
            captures: outcome.captures.iter().map(|checked| capture(outcome, checked)).collect(),
            troubles: &outcome.troubles,
            skipped: &outcome.skipped,
            stray_snapshots: outcome.stray_snapshots.iter().map(|path| path.display().to_string()).collect(),
            not_checked: outcome.unchecked_rules(),
            not_exercised: outcome.unexercised_rules(),
            unseen_kinds: outcome.has_coverage.then(|| outcome.unseen_kinds()),
            vary: outcome.tried.as_ref(),
        }
    }
}

fn capture<'a>(outcome: &Outcome, checked: &'a Checked) -> JsonCapture<'a> {
    let finding = |finding: &'a Finding, reason| JsonFinding {
        rule: finding.rule,
        severity: finding.severity,
        file: file_of(checked, &finding.place),
        line: finding.place.line,
        message: &finding.message,
        detail: &finding.label,
        screen: finding.screen.as_deref(),
        side: finding.blame,
        related: finding.related.as_ref().map(|(place, detail)| JsonPlace {
            file: file_of(checked, place),
            line: place.line,
            detail,
        }),
        count: finding.count,
        repeats: &finding.repeats,
        help: fix_for(finding),
        reason,
    };
    let snapshot = |(path, status): &'a (PathBuf, Status)| {
        let (status, diff) = match status {
            Status::Matches => ("matches", None),
            Status::Differs(diff) => ("differs", Some(diff.as_str())),
            Status::Missing => ("missing", None),
            Status::Written => ("written", None),
            Status::Failed(_) => ("failed", None),
        };
        JsonSnapshot { path: path.display().to_string(), status, diff }
    };
    let checks = CATALOGUE.iter().map(|about| about.name).zip(checked.checks.iter().copied());
    JsonCapture {
        path: checked.capture.path().display().to_string(),
        variant: checked.cause.as_deref(),
        form: checked.form,
        passed: !outcome.fails(checked),
        findings: checked.findings.iter().map(|found| finding(found, None)).collect(),
        omitted: checked.omitted,
        expected: checked.expected.iter().map(|(found, reason)| finding(found, Some(reason))).collect(),
        failures: &checked.failures,
        snapshot: checked.snapshot.as_ref().map(snapshot),
        client_snapshot: checked.client_snapshot.as_ref().map(snapshot),
        views: checked.views.first(),
        unchecked_expectations: &checked.unchecked,
        checks: checks.filter(|(_, count)| *count > 0).collect(),
    }
}
