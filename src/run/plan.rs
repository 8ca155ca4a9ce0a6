//! Turns a scenario's steps into what a person does, and tells why a scenario can't happen with a client.

use std::collections::BTreeMap;

use semver::Version;
use serde_json::{Value, json};

use crate::capture::Header;
use crate::clients::{Ability, Decision, Features};
use crate::protocol::ToolUse;
use crate::scenario::ScenarioFlags;
use crate::scenario::{Files, Json, Part, Pattern, Prompt, Scenario, Spec, Step};

/// What conform does next, as the person or behind the scenes.
#[derive(Clone, Debug)]
pub enum Move {
    /// Lays down the files, sets the flags of the next CLI process, and has the client open a session.
    Open {
        flags: ScenarioFlags,
        env: BTreeMap<String, String>,
        files: Files,
        resume: bool,
    },
    Prompt(String),
    /// Answers the permission request that the last wait found, or else the oldest open one.
    Answer(Decision),
    AnswerTo(Value, Decision),
    Interrupt,
    /// Kills the CLI, as a crash would.
    Kill,
    Wait(Vec<Pattern>),
    /// Waits until the process's `unrequested_count` has come to this.
    WaitCount(usize),
    WaitHeld(String),
    Release(String),
    /// Gives the CLI time to read a prompt that it has to queue.
    Pause,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub moves: Vec<Move>,
    /// What the person answers whenever a permission request matches.
    pub standing_answers: Vec<(Pattern, Decision)>,
    /// What the client's own `initialize` must hold.
    pub(super) initialize: Json,
    /// The tools that the replies call.
    pub(super) tools: Vec<String>,
}

impl Plan {
    /// The error says why no client can play the scenario.
    pub fn new(scenario: &Scenario, release: &Version) -> Result<Self, String> {
        let spec = &scenario.spec;
        if scenario.expected_findings(release).iter().any(|finding| finding.rule == "start-failed") {
            return Err("the CLI refuses to start with its flags".into());
        }
        let (flags, env, files) = (ScenarioFlags::new(&spec.args), spec.env.clone(), spec.files.clone());
        let mut moves = vec![Move::Open { flags, env, files, resume: false }];
        for (at, step) in spec.steps.iter().enumerate() {
            let is_last = at + 1 == spec.steps.len();
            let next = next_move(&step.value, spec, &moves, is_last)?;
            moves.extend(next);
        }
        let answers =
            spec.answers.iter().filter_map(|it| Some((it.value.to.clone(), Decision::of(&json!(it.value.with))?)));
        let parts = spec.replies.iter().flat_map(|reply| reply.value.parts());
        let tools = parts.filter_map(|part| if let Part::Tool(call) = part { Some(call.name.clone()) } else { None });
        let initialize = spec.initialize.clone();
        let plan = Self { moves, standing_answers: answers.collect(), initialize, tools: tools.collect() };
        if plan.has_prompt() { Ok(plan) } else { Err("it has no prompt".into()) }
    }

    /// The text of a client's line, if that is a prompt of one text.
    pub fn typed_text(line: &Value) -> Option<&str> {
        one_text(&line["message"]["content"]).filter(|_| line["type"] == "user")
    }

    fn flag_sets(&self) -> impl Iterator<Item = &ScenarioFlags> {
        self.moves.iter().filter_map(|it| if let Move::Open { flags, .. } = it { Some(flags) } else { None })
    }

    /// Says what the person would have to do that this client does not offer.
    pub fn missing_ability(&self, features: &Features) -> Option<String> {
        let mut needs = Vec::from_iter((!self.standing_answers.is_empty()).then_some(Ability::Answer));
        let (mut has_prompted, mut is_in_turn) = (false, false);
        for step in &self.moves {
            match step {
                Move::Prompt(_) => {
                    needs.extend(has_prompted.then_some(Ability::Converse));
                    needs.extend(is_in_turn.then_some(Ability::Queue));
                    (has_prompted, is_in_turn) = (true, true);
                }
                Move::Wait(patterns) => is_in_turn &= !patterns.iter().any(Pattern::is_for_result),
                Move::Answer(_) | Move::AnswerTo(..) => needs.push(Ability::Answer),
                Move::Interrupt => needs.push(Ability::Interrupt),
                Move::Open { resume: true, .. } => {
                    needs.push(Ability::Resume);
                    is_in_turn = false;
                }
                _ => {}
            }
        }
        let what = match needs.into_iter().find(|need| !features.abilities.contains(need))? {
            Ability::Answer => "answer a permission request",
            Ability::Interrupt => "interrupt",
            Ability::Resume => "resume",
            Ability::Converse => "take a second prompt",
            Ability::Queue => "take a prompt during a turn",
        };
        Some(format!("the client can't {what}"))
    }

    /// Says what the client would have to ask of the CLI, in its command line or its `initialize` request.
    pub fn missing_option(&self, command: &Header, initialize: &Value) -> Option<String> {
        if let Some(flag) = self.flag_sets().find_map(|flags| flags.missing_from(command)) {
            return Some(format!("the client does not pass the scenario's {flag}"));
        }
        self.initialize.iter().find_map(|(key, wanted)| match (&**key, wanted) {
            ("hooks", Value::Object(events)) => {
                let event = events.keys().find(|event| initialize["hooks"].get(event).is_none())?;
                Some(format!("the client has no {event} hook"))
            }
            _ => {
                (initialize[key] != *wanted).then(|| format!("the client's `initialize` lacks the scenario's `{key}`"))
            }
        })
    }

    /// Says which tool the replies call, though the CLI's `init` line does not offer it.
    pub fn missing_tool(&self, init: &Value) -> Option<String> {
        let offered: Vec<_> = init["tools"].as_array()?.iter().filter_map(Value::as_str).collect();
        let is_same = |a: &str, b: &str| a == b || (ToolUse::is_subagent(a) && ToolUse::is_subagent(b));
        let tool = self.tools.iter().find(|tool| !offered.iter().any(|other| is_same(tool, other)))?;
        Some(format!("the client's session has no tool {tool}"))
    }
}

fn next_move(step: &Step, spec: &Spec, earlier: &[Move], is_last: bool) -> Result<Option<Move>, String> {
    // Many clients start the CLI only for a prompt, so there is nothing to wait for before one.
    let has_begun = !matches!(earlier.last(), Some(Move::Open { .. }));
    Ok(match step {
        Step::Prompt(Prompt::Text(text)) => Some(Move::Prompt(text.clone())),
        Step::Prompt(Prompt::Blocks(blocks)) => Some(prompt(&json!(blocks)).ok_or("its prompt is more than text")?),
        Step::Send(line) => {
            let message: Value = serde_json::from_str(line).unwrap_or_default();
            let is_plain = message["type"] == "user" && message.as_object().is_some_and(|fields| fields.len() == 2);
            let typed = prompt(&message["message"]["content"]).filter(|_| is_plain);
            Some(typed.ok_or("it sends a line that no person could make a client send")?)
        }
        Step::Wait(pattern) => has_begun.then(|| Move::Wait(vec![pattern.clone()])),
        Step::WaitAll(patterns) => has_begun.then(|| Move::Wait(patterns.clone())),
        Step::Answer(_) if matches!(earlier.last(), Some(Move::Wait(lines)) if lines.iter().any(Pattern::is_for_cancel)) =>
        {
            return Err("it answers a request that was cancelled, which a person can't".into());
        }
        // Hooks and tools are the client's to answer.
        Step::Answer(answer) => Decision::of(&json!(answer)).map(Move::Answer),
        Step::Request(request) => match request.get("subtype").and_then(Value::as_str).unwrap_or_default() {
            "interrupt" if request.len() == 1 => Some(Move::Interrupt),
            // Scenarios send this to be sure that the CLI has read the prompt before it.
            "mcp_status" if matches!(earlier.last(), Some(Move::Prompt(_))) => Some(Move::Pause),
            subtype => return Err(format!("a client can't be told to send the request `{subtype}`")),
        },
        Step::WaitHeld(name) => Some(Move::WaitHeld(name.clone())),
        Step::Release(name) => Some(Move::Release(name.clone())),
        Step::Kill => Some(Move::Kill),
        Step::Close => match earlier.last() {
            Some(Move::Wait(patterns)) if is_last && patterns.iter().any(Pattern::is_for_result) => None,
            _ => return Err("it closes the CLI's stdin during a turn".into()),
        },
        Step::Resume(resume) => {
            let flags = ScenarioFlags::new(resume.args.as_ref().unwrap_or(&spec.args));
            let env = resume.env.as_ref().unwrap_or(&spec.env).clone();
            Some(Move::Open { flags, env, files: resume.files.clone(), resume: true })
        }
    })
}

fn prompt(content: &Value) -> Option<Move> {
    one_text(content).map(|text| Move::Prompt(text.into()))
}

fn one_text(content: &Value) -> Option<&str> {
    match content.as_array().map(Vec::as_slice) {
        Some([block]) => block["text"].as_str(),
        _ => content.as_str(),
    }
}
