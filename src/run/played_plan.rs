//! What the person does while a capture is played back to the client that made it.

use serde_json::Value;

use crate::capture::{Capture, Entry, ReadError, Record, Side};
use crate::clients::{Ability, Decision, Features};
use crate::protocol;
use crate::run::{Move, Plan, Process};
use crate::scenario::ScenarioFlags;

impl Plan {
    pub fn of_capture(capture: &Capture, features: &Features) -> Result<Self, ReadError> {
        let open = |resume| Move::Open { flags: ScenarioFlags::default(), env: [].into(), files: [].into(), resume };
        let (mut moves, mut process) = (vec![open(false)], Process::default());
        let (mut has_prompt, mut is_in_turn) = (false, false);
        capture.read(|entry: &Entry| {
            let message = match &entry.record {
                Record::Line(line) if entry.message().is_some() => Some((line.side, parsed(line.bytes))),
                _ => None,
            };
            let wait = has_prompt.then(|| Move::WaitCount(process.unrequested_count()));
            match (&entry.record, message) {
                (Record::Start(header), _) => {
                    moves.extend(wait);
                    // A client that can't be told to resume does so by itself, for the next prompt.
                    let is_told = header.resumes() && features.abilities.contains(&Ability::Resume);
                    moves.extend(is_told.then(|| open(true)));
                    (has_prompt, is_in_turn) = (header.reads_plain_prompt(), header.reads_plain_prompt());
                    // The player takes any text, so there is no need to find the prompt among the arguments.
                    moves.extend(has_prompt.then(|| Move::Prompt("Go on.".into())));
                    process = Process::default();
                }
                (Record::Signal("SIGKILL"), _) if is_in_turn => moves.extend(wait.into_iter().chain([Move::Kill])),
                (_, Some((Side::Cli, line))) => {
                    is_in_turn &= line["type"] != "result";
                    process.received.push(line);
                }
                (_, Some((_, line))) => {
                    let next = action(&line, &process, is_in_turn);
                    let is_prompt = matches!(next, Some(Move::Prompt(_)));
                    moves.extend(next.into_iter().flat_map(|next| wait.clone().into_iter().chain([next])));
                    (has_prompt, is_in_turn) = (has_prompt || is_prompt, is_in_turn || is_prompt);
                }
                _ => {}
            }
            Ok::<_, ReadError>(())
        })?;
        moves.extend(has_prompt.then(|| Move::WaitCount(process.unrequested_count())));
        Ok(Self { moves, standing_answers: Vec::new(), initialize: Default::default(), tools: Vec::new() })
    }

    pub fn has_prompt(&self) -> bool {
        self.moves.iter().any(|it| matches!(it, Move::Prompt(_)))
    }
}

fn parsed(line: &[u8]) -> Value {
    protocol::value(line).unwrap_or_default()
}

/// What the person did to make the client send this line, if anything.
fn action(line: &Value, process: &Process, is_in_turn: bool) -> Option<Move> {
    if line["type"] == "user" {
        return Some(Move::Prompt(Plan::typed_text(line).unwrap_or("Go on.").into()));
    }
    if line["request"]["subtype"] == "interrupt" {
        return is_in_turn.then_some(Move::Interrupt);
    }
    let decision = Decision::of(&line["response"]["response"])?;
    let request = process.received.iter().rfind(|it| it["request_id"] == line["response"]["request_id"])?;
    (request["type"] == "control_request").then(|| Move::AnswerTo(request.clone(), decision))
}
