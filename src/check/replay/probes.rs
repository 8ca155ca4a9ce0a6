//! Tries a client on what no recording holds. Each probe replays a turn up to some moment, such as the start of
//! compaction, and then makes something happen that the capture lacks, such as a shutdown.

use std::rc::Rc;

use super::subject::{ClientError, Pass, Subject};
use super::views::{ViewLog, Views};
use crate::capture::{Entry, Form, KeptEntry, Record, Side};
use crate::check::rules::{Lacks, Tallies, Watch};
use crate::check::view::Occurrence::{self, Reload, Shutdown, Silence, Switch};
use crate::protocol::{Body, Delta, EventBody, Message, Part, System};

/// How much of a turn is kept for probes.
const KEPT_BYTES: usize = 8 << 20;

/// Each is probed the first time that a capture reaches it.
#[derive(Clone, Copy, PartialEq)]
enum Situation {
    Compacting,
    Streaming,
    /// A block of this kind has streamed, and its `assistant` line is next.
    Streamed(&'static str),
    Asking,
    ThinkingFinalized,
    TurnEnded {
        has_thinking: bool,
    },
}

/// What is made to happen.
enum Probe {
    Occurs(Occurrence),
    /// Nothing: the view is asked for while a block streams.
    Midway,
    /// A line that no release is known to send, and how a finding explains it. It finds bugs that clients have shipped.
    Line(KeptEntry, &'static str),
}

#[derive(Default)]
pub struct Probes {
    /// The process's lines before its first turn, and then those of the current turn.
    kept: Vec<Rc<KeptEntry>>,
    opening: Option<usize>,
    bytes: usize,
    has_streamed_thinking: bool,
    has_streamed: bool,
    has_thinking: bool,
    reached: Vec<Situation>,
    planned: Vec<(Vec<Rc<KeptEntry>>, Probe)>,
}

impl Probes {
    pub fn observe(&mut self, entry: &Entry) {
        let (side, message) = match (&entry.record, entry.message()) {
            _ if entry.form == Form::SessionFile => return,
            (Record::Start(_), _) => {
                (self.kept, self.opening, self.bytes) = (vec![Rc::new(KeptEntry::new(entry))], None, 0);
                return;
            }
            (_, Some((side, message))) if message.parent.is_none() => (side, message),
            _ => return,
        };
        if !matches!(message.body, Body::Request(_) | Body::Response(_)) {
            self.opening.get_or_insert(self.kept.len());
        }
        self.bytes += entry.raw.len();
        if self.bytes <= KEPT_BYTES {
            self.kept.push(Rc::new(KeptEntry::new(entry)));
            if side == Side::Cli {
                self.plan(entry, message);
            }
        }
        if let Body::Result(_) = message.body {
            self.kept.truncate(self.opening.unwrap_or(0));
            (self.bytes, self.has_thinking, self.has_streamed_thinking, self.has_streamed) = Default::default();
        }
    }

    fn plan(&mut self, entry: &Entry, message: &Message) {
        match &message.body {
            Body::System(System::Status(Some(status)))
                if &**status == "compacting" && self.is_new(Situation::Compacting) =>
            {
                self.then([Silence, Shutdown, Switch, Reload]);
                let line = KeptEntry::in_place_of(entry, &rewritten(entry, status.span.range(), "\"requesting\""));
                self.planned.push((
                    self.kept.clone(),
                    Probe::Line(
                        line,
                        " (a probe: conform added a `requesting` status, which no release is known to send here)",
                    ),
                ));
            }
            Body::Stream(event) => {
                self.has_streamed = true;
                let EventBody::BlockDelta { delta: delta @ (Delta::Text(text) | Delta::Thinking { text, .. }), .. } =
                    &event.body
                else {
                    return;
                };
                self.has_streamed_thinking |= matches!(delta, Delta::Thinking { .. }) && !text.is_empty();
                if !text.is_empty() && self.is_new(Situation::Streaming) {
                    self.then([Silence, Shutdown]);
                }
            }
            Body::Request(request) if request.asks_permission() && self.is_new(Situation::Asking) => {
                self.then([Shutdown, Switch]);
            }
            Body::Assistant(assistant) => {
                self.has_thinking |=
                    assistant.parts.iter().any(|part| matches!(part, Part::Thinking(_) | Part::Redacted(_)));
                let kind = match assistant.parts.first() {
                    Some(Part::Text(_)) => "text",
                    Some(Part::Thinking(_)) => "thinking",
                    _ => "call",
                };
                if self.has_streamed && self.is_new(Situation::Streamed(kind)) {
                    self.planned.push((self.kept[..self.kept.len() - 1].to_vec(), Probe::Midway));
                }
                if let [Part::Thinking(text)] = &assistant.parts[..]
                    && self.has_streamed_thinking
                    && self.is_new(Situation::ThinkingFinalized)
                {
                    let line = KeptEntry::in_place_of(entry, &rewritten(entry, text.span.range(), "\"\""));
                    let before = self.kept[..self.kept.len() - 1].to_vec();
                    self.planned.push((
                        before,
                        Probe::Line(
                            line,
                            " (a probe: conform emptied the final block, which no release is known to do)",
                        ),
                    ));
                }
            }
            Body::Result(_) if self.is_new(Situation::TurnEnded { has_thinking: self.has_thinking }) => {
                self.then([Reload])
            }
            _ => {}
        }
    }

    fn is_new(&mut self, situation: Situation) -> bool {
        let is_new = !self.reached.contains(&situation);
        self.reached.extend(is_new.then_some(situation));
        is_new
    }

    fn then<const N: usize>(&mut self, occurrences: [Occurrence; N]) {
        self.planned.extend(occurrences.map(|occurrence| (self.kept.clone(), Probe::Occurs(occurrence))));
    }

    /// Adds to `views` those that are the first to break a rule.
    pub fn run(
        self,
        subject: &mut dyn Subject,
        known: &[String],
        verdict: &mut Tallies,
        views: &mut Vec<Views>,
    ) -> Result<(), ClientError> {
        let profile = subject.profile();
        for (before, probe) in self.planned {
            let policy = match probe {
                Probe::Occurs(Silence) => Some(Lacks::SilenceTimeout),
                Probe::Occurs(Switch) => Some(Lacks::Switch),
                Probe::Occurs(Reload) => Some(Lacks::Reload),
                _ => None,
            };
            if policy.is_some_and(|policy| profile.lacks(policy)) {
                continue;
            }
            let mut pass = Pass::start(subject, Watch::Closely, known)?;
            pass.keeps_blocks = true;
            pass.log = Some(ViewLog::new(profile.clone(), None));
            before.iter().try_for_each(|kept| kept.read(|entry| pass.entry(entry)))?;
            if !matches!(probe, Probe::Midway) {
                pass.catch_up()?;
            }
            pass.judge.clear_tallies();
            pass.log.iter_mut().for_each(ViewLog::begin_probe);
            let note = match probe {
                Probe::Occurs(occurrence) => {
                    pass.undergo(occurrence).map(|()| " (a probe: conform made that happen)")?
                }
                Probe::Midway => pass.look_midway().map(|()| " (a probe: conform looked while the block streamed)")?,
                Probe::Line(line, note) => line.read(|entry| pass.entry(entry)).map(|()| note)?,
            };
            pass.catch_up()?;
            let mut more = pass.log.take().map(|log| log.finish().0).unwrap_or_default();
            more.retain(|it| views.iter().all(|known| known.rule != it.rule));
            views.extend(more);
            verdict.add_probe(pass.finish()?, note);
        }
        Ok(())
    }
}

/// The entry's message with one value replaced.
fn rewritten(entry: &Entry, value: std::ops::Range<usize>, with: &str) -> Vec<u8> {
    let whole = entry.message().map_or(0..0, |(_, message)| message.whole.range());
    let piece = |range| entry.source.get(range).unwrap_or_default();
    [piece(whole.start..value.start), with.as_bytes(), piece(value.end..whole.end)].concat()
}
