//! What the person does while a capture is played back to the client that made it.

use serde_json::{Value, json};

use super::plan::{Move, Plan, texts_of};
use super::traffic::message_in;
use crate::capture::{Capture, Entry, ReadError, Record, Remark, Side};
use crate::check::exchange::Ability;
use crate::check::skip::Skip;
use crate::clients::Features;
use crate::protocol::wire::Wire;
use crate::scenario::Json;

#[derive(Default)]
struct Planner {
    moves: Vec<Move>,
    wire: Wire,
    /// How many messages the process's CLI has sent that are no responses.
    count: usize,
    has_prompt: bool,
    /// What the remarks have said of the next prompt.
    typed: Vec<String>,
    is_own: bool,
}

impl Plan {
    pub fn of_capture(capture: &Capture, features: &Features) -> Result<Self, ReadError> {
        let open = |resume| Move::Open { args: Vec::new(), env: [].into(), files: [].into(), resume };
        let (mut planner, mut is_plain) = (Planner { moves: vec![open(false)], ..Planner::default() }, false);
        let mut obstacle = None;
        capture.read(|entry: &Entry| {
            match (&entry.record, entry.remark()) {
                (Record::Start(header), _) => {
                    planner.wait();
                    // A client that can't be told to resume does so by itself, for the next prompt.
                    let is_told = header.resumes() && features.abilities.contains(&Ability::Resume);
                    planner.moves.extend(is_told.then(|| open(true)));
                    planner = Planner { moves: std::mem::take(&mut planner.moves), ..Planner::default() };
                    is_plain = header.reads_plain_prompt();
                }
                (_, Some(Remark::Typed(text))) => planner.typed.push(text),
                (_, Some(Remark::OwnPrompt(_))) => planner.is_own = true,
                (_, Some(Remark::Fault(fault))) if fault != "kill" => {
                    let reason = "it holds a fault that only its scenario can bring about again";
                    obstacle = Some(Skip::NoPersonCan(reason.into()));
                }
                (Record::Signal("SIGKILL"), _) | (_, Some(Remark::Fault(_))) if planner.is_in_turn() => {
                    planner.then(Move::Kill);
                }
                (Record::Line(line), _) if line.side != Side::Stderr => {
                    if std::mem::take(&mut is_plain) {
                        planner.prompt(Vec::new());
                    }
                    let message = entry.message().and_then(|_| message_in(line.bytes));
                    message.into_iter().for_each(|message| planner.message(line.side, &message));
                }
                _ => {}
            }
            Ok::<_, ReadError>(())
        })?;
        planner.wait();
        Ok(Self { moves: planner.moves.into_iter().map(|next| (next, None)).collect(), obstacle, ..Self::default() })
    }
}

impl Planner {
    fn is_in_turn(&self) -> bool {
        self.has_prompt && !self.wire.is_resting
    }

    fn wait(&mut self) {
        self.moves
            .extend(self.has_prompt.then_some(Move::WaitCount { count: self.count, rests: self.wire.is_resting }));
    }

    fn then(&mut self, next: Move) {
        self.wait();
        self.moves.push(next);
    }

    fn prompt(&mut self, sent: Vec<&str>) {
        if std::mem::take(&mut self.is_own) {
            return;
        }
        // The player takes any text, so one that is not known need not be found among the arguments.
        let sent = Some(sent.join("\n")).filter(|text| !text.trim().is_empty()).unwrap_or("Go on.".into());
        let typed = Some(std::mem::take(&mut self.typed)).filter(|typed| !typed.is_empty());
        for text in typed.unwrap_or(vec![sent]) {
            self.then(Move::Prompt(text.into()));
        }
        self.has_prompt = true;
    }

    fn message(&mut self, side: Side, message: &Value) {
        if side == Side::Cli {
            self.wire.cli_sent(message);
            self.count += usize::from(message["type"] != "control_response");
            return;
        }
        if message["type"] == "user" {
            self.prompt(texts_of(&message["message"]["content"]));
        } else if message["request"]["subtype"] == "interrupt" && self.is_in_turn() {
            self.then(Move::Request(Json::from_iter([("subtype".into(), json!("interrupt"))])));
        }
        let asked = self.wire.client_sent(message).filter(|request| request.asks_permission());
        if let Some((request, answer)) = asked.zip(message["response"]["response"].as_object()) {
            self.then(Move::AnswerTo(request.id, answer.clone()));
        }
    }
}
