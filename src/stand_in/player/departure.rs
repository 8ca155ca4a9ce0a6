//! Tells a person how a client left the recording.

use std::fmt;

use serde_json::Value;

use super::processes::{Action, FileLine, RecordedStep};
use super::sent::{Kind, Sent};
use crate::capture::Header;
use crate::scrub::{Options, Scrubber};
use crate::text::{self, columns};

/// A longer message is cut, since the heading names the field that differs.
const ROWS: usize = 60;

#[derive(Debug)]
pub struct Departure {
    heading: String,
    place: Option<FileLine>,
    expected: Vec<String>,
    received: Vec<String>,
}

impl Departure {
    /// The client sent something else.
    pub(super) fn of_message(step: &RecordedStep, live: &Sent) -> Self {
        let path = match &step.action {
            Action::Expect(recorded) if recorded.kind == live.kind => recorded.difference(live),
            _ => None,
        };
        let heading = match path.as_deref().and_then(|path| path.strip_prefix('.')) {
            Some(path) => format!("the client sent {} that differs in `{}`", noun(live.kind), text::clipped(path, 200)),
            None => format!("the client sent {} in place of {}", noun(live.kind), awaited(step)),
        };
        Self::at(step, heading, rows(&live.shown()))
    }

    pub(super) fn of_eof(step: &RecordedStep, arguments: Option<&Header>) -> Self {
        let received = arguments.map_or_else(|| vec!["(stdin closed)".into()], argument_rows);
        Self::at(step, format!("the client closed stdin without sending {}", awaited(step)), received)
    }

    /// `early` is a later line of the recording that the client has already sent.
    pub(super) fn of_silence(step: &RecordedStep, seconds: f64, early: Option<&RecordedStep>) -> Self {
        let heading = format!("waited {seconds} s for {}; `conform shim --timeout` sets how long", awaited(step));
        let mut received = vec!["(nothing)".to_owned()];
        received.extend(early.map(|early| format!("(line {}, {}, came early)", early.place.line, awaited(early))));
        Self::at(step, heading, received)
    }

    pub(super) fn of_arguments(recorded: Option<&Header>, live: &Header) -> Self {
        let heading = "the client asked to resume a session that the capture does not resume".to_owned();
        let expected = recorded.map(argument_rows).unwrap_or_default();
        Self { heading, place: None, expected, received: argument_rows(live) }
    }

    fn at(step: &RecordedStep, heading: String, received: Vec<String>) -> Self {
        let expected = match &step.action {
            Action::Expect(sent) => rows(&sent.shown()),
            Action::Infer(sent) => rows(&sent.meaning),
            _ => vec![format!("({})", awaited(step))],
        };
        Self { heading, place: Some(step.place.clone()), expected, received }
    }
}

/// Says what a client left out that stopped before this step.
pub(super) fn unplayed(step: &RecordedStep) -> String {
    match &step.action {
        Action::Write(..) => format!("{}: the client did not wait for this `result`", step.place),
        _ => format!("{}: the client stopped without sending {}", step.place, awaited(step)),
    }
}

fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Prompt => "a prompt",
        Kind::Initialize => "an initialize request",
        Kind::Request => "a control request",
        Kind::Answer => "a control response",
        Kind::Other => "a message",
        Kind::Text => "a line that is no message",
    }
}

fn awaited(step: &RecordedStep) -> String {
    match &step.action {
        Action::Expect(sent) | Action::Infer(sent) => noun(sent.kind).to_owned(),
        Action::Signal(name) => format!("the signal {}", text::clipped(name, 20)),
        _ => "the end of stdin".to_owned(),
    }
}

/// The report ends up in a test's log, so it is scrubbed.
fn rows(message: &Value) -> Vec<String> {
    let message = Scrubber::new(&Options::default()).value(message).unwrap_or_default();
    format!("{message:#}").lines().take(ROWS).map(|row| text::one_line(row).into_owned()).collect()
}

fn argument_rows(command: &Header) -> Vec<String> {
    let argv = Scrubber::new(&Options::default()).value(&command.argv).unwrap_or_default();
    argv.iter().skip(1).take(ROWS).map(|arg| text::one_line(arg).into_owned()).collect()
}

impl fmt::Display for Departure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.heading)?;
        if let Some(place) = &self.place {
            write!(f, "\n  --> {}", text::one_line(&place.to_string()))?;
        }
        write!(f, "\n{}", columns::side_by_side(["expected", "received"], &self.expected, &self.received))?;
        write!(f, "\n  = help: if the client is right, record the session again with `conform shim --record`")
    }
}
