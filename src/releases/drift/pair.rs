//! Compares two captures of the same session.

use super::change::{Change, Example};
use super::chunked_text::Digest;
use super::fields::{self, Difference, Likeness};
use super::hunk::{Hunk, TextLine};
use super::name::Verb;
use super::site::{Found, MarkedLine, Site};
use super::survey::{Scope, StartAndExit, Survey};
use super::{links, order, volatile};
use crate::capture::{Capture, Exit, Form, ReadError};
use crate::check::config::Config;
use crate::check::session::Note;
use crate::check::transcript::Language;
use crate::protocol::path::FieldPath;
use crate::scrub::{self, ScrubError};
use crate::text;

/// Larger captures are read one after the other, since each may be one line that has to be held whole.
const SIDE_BY_SIDE_BYTES: u64 = 128 << 20;

/// What the kinds of the CLI's requests begin with.
pub const REQUEST: &str = "control_request/";

pub struct Compared {
    pub old: Survey,
    pub new: Survey,
    pub differences: Vec<Difference>,
    /// The changes that one pair is enough to tell.
    pub changes: Vec<Found>,
    pub note: Option<&'static str>,
}

/// Where two captures differ they will be quoted, so then it is their scrubbed copies that are compared, and that take
/// their place. A scrubbed baseline also comes out equal to a recording that was not.
pub fn compare(captures: [&Capture; 2], config: &Config) -> Result<([Capture; 2], Compared), ScrubError> {
    let (old, new) = (captures[0].rereadable()?, captures[1].rereadable()?);
    let compared = compare_exactly([&old, &new], config)?;
    if compared.changes.is_empty() && compared.differences.is_empty() {
        return Ok(([old, new], compared));
    }
    let options = config.scrub_options();
    let (old, new) = (scrub::copy(&old, &options)?, scrub::copy(&new, &options)?);
    let has_secrets = old.is_changed || new.is_changed;
    let compared = if has_secrets { compare_exactly([&old.capture, &new.capture], config)? } else { compared };
    Ok(([old.capture, new.capture], compared))
}

fn compare_exactly(captures: [&Capture; 2], config: &Config) -> Result<Compared, ReadError> {
    let survey = |scope| {
        let [old, new] = captures.map(|capture| move || Survey::of(capture, config, scope));
        let is_huge = captures.iter().all(|capture| capture.size() > SIDE_BY_SIDE_BYTES);
        let (old, new) = if is_huge { (old(), new()) } else { rayon::join(old, new) };
        Ok::<_, ReadError>((old?, new?))
    };
    let (mut scope, mut note) = (Scope::default(), None);
    let (mut old, mut new) = survey(scope)?;
    if let Some(change) = start(&old, &new) {
        return Ok(Compared { old, new, differences: Vec::new(), changes: vec![change], note });
    }
    if old.has_client != new.has_client && old.form != new.form {
        (scope.is_stdout_only, note) = (true, Some("only one side holds the client's lines, so they were left out"));
        (old, new) = survey(scope)?;
    }
    let late = (old.transcript.late_difference(&new.transcript), old.order.late_difference(&new.order));
    if late != (None, None) {
        (old, new) = survey(Scope { transcript_from: late.0.unwrap_or(0), order_from: late.1.unwrap_or(0), ..scope })?;
    }

    let mut changes: Vec<_> = exits(&old, &new).chain(old.models.changes(&new.models)).collect();
    // Each form but conform's own gives some rules nothing to check.
    let checks_as_much = |survey: &Survey| old.form == new.form || survey.form == Form::Conform;
    if checks_as_much(&new) {
        changes.extend(findings(&old, &new, Verb::Fixed, "is no longer broken", Site::in_old));
    }
    if checks_as_much(&old) {
        changes.extend(findings(&new, &old, Verb::Finding, "is now broken", Site::in_new));
    }
    changes.extend(old.transcript.hunks(&new.transcript).into_iter().map(transcript));
    let are_whole = [!is_cut_short(&old, &new), !is_cut_short(&new, &old)];
    let dropped = if are_whole[1] { dropped_requests(&old, &new) } else { Vec::new() };
    changes.extend(old.order.hunks(&new.order).into_iter().map(|hunk| sequence(hunk, &dropped)));

    let likeness = Likeness { are_whole, is_like_for_like: old.order.is_same(&new.order) };
    if are_whole[1] || likeness.is_like_for_like {
        changes.extend(links::changes(&old.tree, &new.tree, likeness.is_like_for_like));
    }
    Ok(Compared { differences: fields::differences(&old.tree, &new.tree, likeness), old, new, changes, note })
}

fn processes<'a>(old: &'a Survey, new: &'a Survey) -> impl Iterator<Item = (&'a StartAndExit, &'a StartAndExit)> {
    old.processes.iter().zip(&new.processes)
}

/// A refusal to start explains every other difference.
fn start(old: &Survey, new: &Survey) -> Option<Found> {
    let (before, after) = processes(old, new).find(|(before, after)| before.has_refused() != after.has_refused())?;
    let (verb, message, refusal) = match after.has_refused() {
        true => (Verb::Refused, "the CLI now refuses to start", after),
        false => (Verb::Started, "the CLI now starts, where it refused to", before),
    };
    let example = refusal.complaint.clone().or_else(|| Some(refusal.exit.as_ref()?.1.clone()))?;
    let name = verb.of(Digest::default().and(&volatile::steady(&example.text)).short());
    let site = if after.has_refused() { Site::in_new } else { Site::in_old }(MarkedLine::of(&example));
    Some((Change { example: Some(example), ..Change::new(name, message.into()) }, site))
}

fn exits<'a>(old: &'a Survey, new: &'a Survey) -> impl Iterator<Item = Found> {
    // Whether a signal comes before the CLI would have ended anyway is a matter of timing.
    processes(old, new).filter(|(before, after)| !before.is_stopped && !after.is_stopped).filter_map(
        |(before, after)| {
            let ((before, earlier), (after, example)) = before.exit.as_ref().zip(after.exit.as_ref())?;
            let short = |exit: &Exit| match exit {
                Exit::Code(code) => code.to_string(),
                Exit::Signal(name) => name.clone(),
            };
            let name = Verb::Exit.of(format!("{}-to-{}", short(before), short(after)));
            let change = Change::new(name, format!("the CLI ended with {before}, and now ends with {after}"));
            // The transcript's row about the exit is no second change.
            let row = format!("· {} {after}", Language::En.note(Note::Exit, &before.to_string()));
            let words = row.split(' ').map(str::to_owned).collect();
            let site = Site { old: MarkedLine::of(earlier), new: MarkedLine::of(example) };
            (before != after).then(|| (Change { example: Some(example.clone()), words, ..change }, site))
        },
    )
}

/// Whether the capture was killed, or just stops, where the other ran to its end.
fn is_cut_short(survey: &Survey, other: &Survey) -> bool {
    let has_ended = |process: &StartAndExit| !process.is_stopped && matches!(process.exit, Some((Exit::Code(_), _)));
    let ended = |survey: &Survey| survey.processes.iter().filter(|process| has_ended(process)).count();
    !survey.processes.is_empty() && ended(survey) < ended(other)
}

/// The kinds of request that the CLI makes less often. How many messages an MCP server gets is that protocol's affair.
fn dropped_requests<'a>(old: &'a Survey, new: &Survey) -> Vec<&'a str> {
    let is_dropped = |kind: &str, before: u64| match new.tree.kinds.get(kind) {
        Some(after) => after.count < before && !kind.ends_with("/mcp_message"),
        None => true,
    };
    let requests =
        old.tree.kinds.iter().filter(|(kind, node)| kind.starts_with(REQUEST) && is_dropped(kind, node.count));
    requests.map(|(kind, _)| kind.as_str()).collect()
}

fn findings(
    with: &Survey,
    without: &Survey,
    verb: Verb,
    what: &str,
    site: fn(Option<MarkedLine>) -> Site,
) -> Vec<Found> {
    let change = |(rule, example): (&&str, &Example)| {
        let change = Change::new(verb.of(*rule), format!("the rule `{rule}` {what}"));
        (Change { example: Some(example.clone()), ..change }, site(MarkedLine::of(example)))
    };
    with.findings.iter().filter(|(rule, _)| !without.findings.contains_key(*rule)).map(change).collect()
}

fn transcript(hunk: Hunk) -> Found {
    let verb = if rows(&hunk.old).eq(rows(&hunk.new)) { Verb::Wording } else { Verb::Transcript };
    let message = format!("the transcript {}", hunk.gist(" ", |word| word));
    hunk.into_change(verb, message)
}

/// The indentation and mark of each line that starts a row. A row's other lines are indented by two more spaces.
fn rows(lines: &[TextLine]) -> impl Iterator<Item = (usize, char)> {
    let marks = lines.iter().filter_map(|line| line.text.char_indices().find(|(_, c)| *c != ' '));
    marks.filter(|(indent, mark)| indent % 4 == 0 && (!mark.is_ascii() || matches!(mark, '>' | '?')))
}

fn sequence(mut hunk: Hunk, dropped: &[&str]) -> Found {
    // What came or went explains no move, so the two together are a change of their own.
    if !hunk.words.is_empty() && order::has_moved_step(&hunk) {
        hunk.key = hunk.key.and("moved");
        hunk.words.clear();
    }
    let times = |count| text::counted(count, "time");
    let gist = match order::recount(&hunk) {
        Some((step, [old, new])) => format!("has `{step}` {}, and had it {}", times(new), times(old)),
        None => hunk.gist(", ", |step| step.trim_start_matches("stream_event/")),
    };
    // The numbers would count the lines of a text that nobody sees.
    hunk.diff = hunk.diff.map(|diff| diff.split_inclusive('\n').filter(|line| !line.starts_with("@@")).collect());
    let mut places = order::kinds_in(&hunk);
    let request =
        dropped.iter().find(|kind| hunk.old.iter().any(|line| line.text.split(' ').any(|step| step == **kind)));
    places.extend(request.map(|kind| FieldPath::of_kind(kind)));
    let opening = request.map(|kind| format!("the CLI leaves out a request `{}`: ", &kind[REQUEST.len()..]));
    let message = format!("{}the sequence {gist}", opening.unwrap_or_default());
    let (change, site) = hunk.into_change(Verb::Order, message);
    (Change { places, drops_request: request.is_some(), ..change }, site)
}
