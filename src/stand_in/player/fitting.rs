//! Fits a recorded process to the way that the live client started it.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::processes::{Action, Process, RecordedStep, Role};
use super::sent::{Kind, Sent};
use crate::capture::{Exit, Header};

pub struct Fitting {
    /// The last is the only `Exit`. An `Eof` can stand only just before it, since no line depends on one.
    pub steps: Vec<RecordedStep>,
    /// For the step of each of the client's requests, the step of its response.
    pub responses: HashMap<usize, usize>,
    /// The prompt is an argument, or all of stdin as text.
    pub one_shot: bool,
    /// The capture lacks the client's side.
    pub inferred: bool,
    /// The CLI refused to start, whatever the client did.
    pub refused: bool,
    /// Any prompt passes for the next one, and of the recorded requests only an interrupt must come.
    pub is_lenient: bool,
}

fn streams(command: &Header) -> bool {
    command.flag("--input-format") == Some("stream-json")
}

impl Fitting {
    pub fn new(process: Process, live: &Header, is_lenient: bool) -> Self {
        let mut steps = process.steps;
        let recorded_one_shot = process.header.is_some_and(|header| !streams(&header))
            && !steps.iter().any(|step| matches!(&step.action, Action::Expect(sent) if sent.kind != Kind::Text));
        let one_shot = !streams(live) && (recorded_one_shot || live.has_any(&["-p", "--print", "--output-format"]));
        if recorded_one_shot {
            join_text(&mut steps);
        }
        steps.retain(|step| !matches!(&step.action, Action::Expect(sent) if sent.is_blank()));
        let inferred = !steps.iter().any(|step| matches!(step.action, Action::Expect(_)));
        let refused = matches!(steps.last(), Some(RecordedStep { action: Action::Exit(exit), .. }) if process.startup.is_refusal(exit));
        if refused {
            steps.retain(|step| matches!(step.action, Action::Write(..) | Action::Exit(_)));
        } else if inferred && !one_shot {
            steps = with_inferred_client(steps);
        }
        drop_late_answers(&mut steps);
        settle_ending(&mut steps);
        Self { responses: responses(&steps), steps, one_shot, inferred, refused, is_lenient }
    }

    /// What the client is to send at a step.
    pub fn expected(&self, at: usize) -> Option<&Sent> {
        match &self.steps[at].action {
            Action::Expect(sent) | Action::Infer(sent) => Some(sent),
            _ => None,
        }
    }

    /// Whether a client may leave the step out.
    pub fn is_optional(&self, at: usize) -> bool {
        match &self.steps[at].action {
            Action::Expect(sent) if sent.kind == Kind::Request => {
                self.is_lenient && sent.meaning["request"]["subtype"] != "interrupt"
            }
            Action::Expect(sent) => sent.kind == Kind::Initialize && sent.hooks.is_empty(),
            Action::Infer(sent) => matches!(sent.kind, Kind::Initialize | Kind::Request),
            _ => false,
        }
    }
}

/// Makes one prompt of the text on stdin.
fn join_text(steps: &mut Vec<RecordedStep>) {
    let lines: Vec<_> = steps.extract_if(.., |step| matches!(step.action, Action::Expect(_))).collect();
    let texts =
        lines.iter().filter_map(|step| if let Action::Expect(sent) = &step.action { Some(&**sent) } else { None });
    if let Some(prompt) = Sent::joined(texts) {
        steps.insert(0, RecordedStep { action: Action::Expect(prompt.into()), ..lines[0].clone() });
    }
}

fn with_inferred_client(recorded: Vec<RecordedStep>) -> Vec<RecordedStep> {
    let (mut steps, mut asked, mut in_turn) = (Vec::new(), HashSet::new(), false);
    for step in recorded {
        let infer = |kind, meaning, id: &Value| RecordedStep {
            action: Action::Infer(Sent::new(kind, meaning, id.clone()).into()),
            place: step.place.clone(),
            time: step.time,
        };
        let mut answer = None;
        match &step.action {
            Action::Write(.., Role::Greeting(id)) => {
                steps.insert(
                    0,
                    RecordedStep { time: None, ..infer(Kind::Initialize, json!({"type": "control_request"}), id) },
                );
            }
            Action::Write(.., Role::Response(id)) if !asked.contains(id) => {
                steps.push(infer(Kind::Request, json!({"type": "control_request"}), id));
            }
            Action::Write(.., Role::Request { id, .. }) => {
                asked.insert(id.clone());
                answer =
                    Some(infer(Kind::Answer, json!({"type": "control_response", "response": {"request_id": id}}), id));
            }
            Action::Write(.., role @ (Role::Turn | Role::Result { .. })) => {
                steps.extend((!in_turn).then(|| infer(Kind::Prompt, json!({"type": "user"}), &Value::Null)));
                in_turn = *role == Role::Turn;
            }
            _ => {}
        }
        steps.push(step);
        steps.extend(answer);
    }
    steps
}

/// Nothing waits for the answer to a request that was cancelled first.
fn drop_late_answers(steps: &mut Vec<RecordedStep>) {
    let mut cancels = HashMap::new();
    for (at, step) in steps.iter().enumerate() {
        if let Action::Write(.., Role::Cancel(id)) = &step.action {
            cancels.insert(id.clone(), at);
        }
    }
    let mut at = 0;
    steps.retain(|step| {
        at += 1;
        match &step.action {
            Action::Expect(sent) if sent.kind == Kind::Answer => {
                cancels.get(&sent.id).is_none_or(|cancel| *cancel >= at)
            }
            Action::Infer(sent) if sent.kind == Kind::Answer => !cancels.contains_key(&sent.id),
            _ => true,
        }
    });
}

/// A capture with no exit ends as the CLI does: when stdin closes, with status 1 if its last turn failed.
fn settle_ending(steps: &mut Vec<RecordedStep>) {
    let Some(last) = steps.last().cloned() else { return };
    let exit = steps.iter().position(|step| matches!(step.action, Action::Exit(_)));
    let exit = exit.and_then(|at| steps.drain(at..).next());
    let closing = steps.iter().rfind(|step| matches!(step.action, Action::Eof | Action::Signal(_)));
    let eof = match closing {
        Some(step) if matches!(step.action, Action::Eof) => Some(step.clone()),
        _ => exit.is_none().then(|| RecordedStep { action: Action::Eof, ..last.clone() }),
    };
    let failed = steps.iter().rev().find_map(|step| match step.action {
        Action::Write(.., Role::Result { failed }) => Some(failed),
        _ => None,
    });
    steps.retain(|step| !matches!(step.action, Action::Eof));
    steps.extend(eof);
    steps.push(
        exit.unwrap_or(RecordedStep { action: Action::Exit(Exit::Code(failed.unwrap_or(false).into())), ..last }),
    );
}

fn responses(steps: &[RecordedStep]) -> HashMap<usize, usize> {
    let (mut open, mut responses) = (HashMap::new(), HashMap::new());
    for (at, step) in steps.iter().enumerate() {
        match &step.action {
            Action::Expect(sent) | Action::Infer(sent) if matches!(sent.kind, Kind::Initialize | Kind::Request) => {
                open.insert(&sent.id, at);
            }
            Action::Write(.., Role::Response(id) | Role::Greeting(id)) => {
                responses.extend(open.remove(id).map(|request| (request, at)));
            }
            _ => {}
        }
    }
    responses
}
