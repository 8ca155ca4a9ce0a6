//! All that drift needs to know of one capture, from one pass over it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::change::Example;
use super::chunked_text::ChunkedText;
use super::models::Models;
use super::order::Order;
use super::tree::{Seen, Tree};
use super::volatile::steady;
use crate::capture::{Capture, Entry, Exit, Form, Line, Position, ReadError, Record, Side, Startup};
use crate::check::config::Config;
use crate::check::replay::Replay;
use crate::check::session::Note;
use crate::check::transcript::{Options, Text};
use crate::protocol::path::CLIENT;
use crate::protocol::{Body, Message, Part, System};
use crate::text;

/// How many processes of a capture are told apart, and how many control requests may await an answer.
const PROCESS_LIMIT: usize = 1000;
const REQUEST_LIMIT: usize = 10_000;

/// A longer line of a transcript is compared apart from its indentation and mark, to save a copy.
const LONGEST_COPY: usize = 16 << 20;

/// Which part of a capture to take in.
#[derive(Clone, Copy, Default)]
pub struct Scope {
    /// For a comparison with a file that holds nothing else.
    pub is_stdout_only: bool,
    /// The chunks from which the texts are kept.
    pub transcript_from: usize,
    pub order_from: usize,
}

#[derive(Debug, Default)]
pub struct StartAndExit {
    pub startup: Startup,
    /// Its first line of stderr.
    pub complaint: Option<Example>,
    pub exit: Option<(Exit, Example)>,
    /// The client sent a signal to end it.
    pub is_stopped: bool,
}

impl StartAndExit {
    pub fn has_refused(&self) -> bool {
        self.exit.as_ref().is_some_and(|(exit, _)| self.startup.is_refusal(exit))
    }
}

#[derive(Debug, Default)]
pub struct Survey {
    pub form: Form,
    pub releases: BTreeSet<String>,
    pub processes: Vec<StartAndExit>,
    pub has_client: bool,
    pub tree: Tree,
    pub models: Models,
    pub transcript: ChunkedText,
    pub order: ChunkedText,
    /// The first finding of each rule that is broken.
    pub findings: BTreeMap<&'static str, Example>,
}

impl Survey {
    pub fn of(capture: &Capture, config: &Config, scope: Scope) -> Result<Self, ReadError> {
        let mut surveyor = Surveyor {
            capture,
            survey: Self { transcript: ChunkedText::from_chunk(scope.transcript_from), ..Self::default() },
            order: Order::new(ChunkedText::from_chunk(scope.order_from)),
            requests: FxHashMap::default(),
            is_model_asked_for: true,
            foreign_calls: FxHashSet::default(),
            after_stops: Vec::new(),
        };
        let options = Options::default();
        let (mut text, mut line) = (Text::new(options), String::new());
        let unknown = format!("✗ {}: ", options.language.note(Note::Unknown, ""));
        let checked = Replay::new(config).check_wire(capture, |entry| {
            if surveyor.skips(entry) {
                return;
            }
            if !scope.is_stdout_only || matches!(entry.record, Record::Line(Line { side: Side::Cli, .. })) {
                surveyor.observe(entry);
                text.push(entry, &mut |piece, at| surveyor.survey.transcribe(&mut line, piece, at, &unknown));
            }
        })?;
        let mut survey = Self { form: checked.form, order: surveyor.order.finish(), ..surveyor.survey };
        text.finish(&mut |piece, at| survey.transcribe(&mut line, piece, at, &unknown));
        for finding in checked.findings {
            if finding.rule == "nothing-dropped"
                || surveyor.after_stops.iter().any(|it| it.contains(&finding.place.line))
            {
                continue;
            }
            let at = Position { file: finding.place.file, line: finding.place.line };
            let example = Example::new(capture.files(), at, finding.message);
            survey.findings.entry(finding.rule).or_insert(example);
        }
        Ok(survey)
    }

    /// A kind that conform does not know is an addition like any other, so its row and its finding are left out.
    fn transcribe(&mut self, line: &mut String, piece: &str, at: Position, unknown: &str) {
        if piece.len() > LONGEST_COPY {
            self.transcript.push(&self.models.masked(&steady(piece), at), &[at]);
        } else if piece != "\n" {
            line.push_str(piece);
        } else {
            if !line.trim_start().starts_with(unknown) {
                self.transcript.push(&self.models.masked(&steady(line), at), &[at]);
            }
            line.clear();
        }
    }
}

struct Surveyor<'a> {
    capture: &'a Capture,
    survey: Survey,
    order: Order,
    /// The subtype of each control request that awaits its answer, by who sent it and its id.
    requests: FxHashMap<(Side, String), String>,
    is_model_asked_for: bool,
    /// The open calls of MCP tools, whose results have whatever fields their servers like.
    foreign_calls: FxHashSet<String>,
    /// The lines from each signal that ends a process to the start of the next process.
    after_stops: Vec<Range<u64>>,
}

impl Surveyor<'_> {
    /// How much the CLI still writes after a signal to end differs from run to run, so none of it is compared.
    fn skips(&mut self, entry: &Entry) -> bool {
        let has_room = self.after_stops.len() < PROCESS_LIMIT;
        match (&entry.record, self.after_stops.last_mut().filter(|lines| lines.end == u64::MAX)) {
            (Record::Start(_), Some(lines)) => lines.end = entry.line,
            (_, Some(_)) => return true,
            (Record::Signal("SIGTERM" | "SIGKILL" | "SIGHUP"), None) if has_room => {
                self.after_stops.push(entry.line..u64::MAX);
                for ((asker, id), subtype) in self.requests.drain() {
                    let answerer = if asker == Side::Cli { "client/" } else { "" };
                    let kind = format!("{answerer}control_response/{subtype}");
                    self.order.take_for_answered(asker, &id, &kind);
                    self.survey.tree.cut_off.insert(kind);
                }
                self.survey.processes.last_mut().into_iter().for_each(|process| process.is_stopped = true);
                return true;
            }
            _ => {}
        }
        false
    }

    fn has_foreign_result(&mut self, message: &Message) -> bool {
        let mut has_one = false;
        for part in message.parts() {
            match part {
                Part::ToolUse(call) if call.name.starts_with("mcp__") && self.foreign_calls.len() < REQUEST_LIMIT => {
                    self.foreign_calls.insert(call.id.to_string());
                }
                Part::ToolResult(result) => has_one |= self.foreign_calls.remove(&*result.id),
                _ => {}
            }
        }
        has_one
    }

    fn observe(&mut self, entry: &Entry) {
        let (files, at) = (self.capture.files(), entry.position());
        let example = |text: &str| Example::new(files, at, text::clipped(text, 200));
        let process = self.survey.processes.last_mut();
        if let Some((side, message)) = entry.message() {
            process.into_iter().filter(|_| side == Side::Cli).for_each(|process| process.startup.cli_sent(message));
            self.survey.has_client |= side == Side::Client;
            let kind = self.kind_of(side, message);
            let has_foreign_result = self.has_foreign_result(message);
            self.survey.tree.observe(&Seen { files, entry, kind: &kind, message, has_foreign_result });
            self.order.observe(side, &kind, message, at);
            if let Body::System(System::Init) = message.body {
                if self.survey.releases.is_empty() {
                    self.survey.releases.extend(message.string("claude_code_version").map(|it| text::clipped(&it, 40)));
                }
                self.survey.models.turn(&message.string("model").unwrap_or_default(), at, self.is_model_asked_for);
            }
            return;
        }
        match (&entry.record, process) {
            (Record::Start(header), _) => {
                self.order.close_lanes();
                self.is_model_asked_for = header.has_any(&["--model"]);
                if self.survey.processes.len() < PROCESS_LIMIT {
                    self.survey.releases.extend(header.cli_version.as_deref().map(|it| text::clipped(it, 40)));
                    self.survey
                        .processes
                        .push(StartAndExit { startup: Startup::of(header), ..StartAndExit::default() });
                }
            }
            (Record::Line(Line { side: Side::Stderr, bytes, .. }), Some(process)) if !bytes.trim_ascii().is_empty() => {
                process.complaint.get_or_insert_with(|| example(&String::from_utf8_lossy(bytes)));
            }
            (Record::Line(Line { side: Side::Cli, bytes, .. }), Some(process)) => process.startup.cli_wrote(bytes),
            (Record::Signal(_), Some(process)) => process.startup.client_signalled(),
            (Record::Exit(exit), Some(process)) => process.exit = Some(((*exit).clone(), example(&exit.to_string()))),
            _ => {}
        }
    }

    /// The catalogue's name, with the request's subtype added to a response, since each has its own fields.
    fn kind_of(&mut self, side: Side, message: &Message) -> String {
        let mut kind = message.name();
        match &message.body {
            Body::Request(request) if self.requests.len() < REQUEST_LIMIT => {
                self.is_model_asked_for |= &*request.subtype == "set_model";
                self.requests.insert((side, request.id.to_string()), request.subtype.to_string());
            }
            Body::Response(response) => {
                let asker = if side == Side::Cli { Side::Client } else { Side::Cli };
                let subtype = self.requests.remove(&(asker, response.id.to_string()));
                kind.extend(subtype.iter().flat_map(|subtype| ["/", subtype]));
            }
            _ => {}
        }
        if kind.len() > 100 || !kind.bytes().all(|byte| byte.is_ascii_graphic()) {
            kind = text::clipped(&kind, 100);
        }
        if side == Side::Client { format!("{CLIENT}{kind}") } else { kind }
    }
}
