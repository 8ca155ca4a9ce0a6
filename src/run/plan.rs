//! What is done in a scenario, move by move, and what a client must be able to do for that.

use std::collections::BTreeMap;

use semver::Version;
use serde_json::{Value, json};

use super::attachment::Attachment;
use crate::capture::Header;
use crate::check::exchange::Ability;
use crate::check::rules::Lacks;
use crate::check::skip::Skip;
use crate::clients::{Decision, Features};
use crate::protocol::ToolUse;
use crate::scenario::{Fault, Files, Json, Part, Pattern, Prompt, Scenario, ScenarioFlags, Step};

/// What conform does next, as the person or behind the scenes.
#[derive(Clone, Debug)]
pub enum Move {
    /// Lays down the files, sets the flags of the next CLI process, and has the client open a session.
    Open {
        args: Vec<String>,
        env: BTreeMap<String, String>,
        files: Files,
        resume: bool,
    },
    /// With the message's content.
    Prompt(Value),
    /// Answers the request that the last wait found, or else the oldest open one.
    Answer(Json),
    /// Answers the request with this id.
    AnswerTo(Value, Json),
    /// The same as `Answer`, with what the request suggests.
    AlwaysAllow,
    Request(Json),
    Send(String),
    Close,
    /// Kills the CLI, as a crash would.
    Kill,
    Fault(Fault),
    Wait(Vec<Pattern>),
    /// Waits until the CLI has sent so many messages that are no responses, after which no turn runs if it `rests`.
    WaitCount {
        count: usize,
        rests: bool,
    },
    WaitHeld(String),
    Release(String),
    Write(Files),
}

/// A move, as a person makes it with a client that is not conform's own.
pub enum Deed {
    Type(String, Vec<Attachment>),
    Decide,
    Stop,
    SetModel(String),
    SetMode(String),
    /// Gives the CLI time to read a prompt that it has to queue.
    Pause,
    /// It is the client's own affair.
    Nothing,
}

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// Each with its line in the scenario.
    pub moves: Vec<(Move, Option<u64>)>,
    /// What is answered whenever a request matches.
    pub standing_answers: Vec<(Pattern, Json)>,
    /// What the client's `initialize` must hold.
    pub initialize: Json,
    /// The tools that the replies call.
    pub tools: Vec<String>,
    /// The flags that the client need not pass.
    pub optional_flags: Vec<String>,
    /// Why no client can play it.
    pub obstacle: Option<Skip>,
}

impl Plan {
    pub fn new(scenario: &Scenario) -> Self {
        let spec = &scenario.spec;
        let open =
            Move::Open { args: spec.args.clone(), env: spec.env.clone(), files: spec.files.clone(), resume: false };
        let request = |body: Value| Move::Request(body.as_object().cloned().unwrap_or_default());
        let steps = spec.steps.iter().map(|step| {
            let next = match step.value.clone() {
                Step::Prompt(Prompt::Text(text)) => Move::Prompt(json!([{"type": "text", "text": text}])),
                Step::Prompt(Prompt::Blocks(blocks)) => Move::Prompt(json!(blocks)),
                Step::Wait(pattern) => Move::Wait(vec![pattern]),
                Step::WaitAll(patterns) => Move::Wait(patterns),
                Step::Answer(answer) => Move::Answer(answer),
                Step::AlwaysAllow => Move::AlwaysAllow,
                Step::Interrupt => request(json!({"subtype": "interrupt"})),
                Step::SetModel(model) => request(json!({"subtype": "set_model", "model": model})),
                Step::SetMode(mode) => request(json!({"subtype": "set_permission_mode", "mode": mode})),
                Step::Fault(fault) => Move::Fault(fault),
                Step::Request(request) => Move::Request(request),
                Step::Send(line) => Move::Send(line),
                Step::WaitHeld(name) => Move::WaitHeld(name),
                Step::Release(name) => Move::Release(name),
                Step::Write(files) => Move::Write(files),
                Step::Close => Move::Close,
                Step::Kill => Move::Kill,
                Step::Resume(resume) => Move::Open {
                    args: resume.args.unwrap_or_else(|| spec.args.clone()),
                    env: resume.env.unwrap_or_else(|| spec.env.clone()),
                    files: resume.files,
                    resume: true,
                },
            };
            (next, Some(step.referenced.line()))
        });
        let parts = spec.replies.iter().flat_map(|reply| reply.value.parts());
        let tools = parts.filter_map(|part| if let Part::Tool(call) = part { Some(call.name.clone()) } else { None });
        // The first faults are there from the CLI's start.
        let mut moves = Vec::from_iter(steps);
        moves.insert(moves.iter().take_while(|(next, _)| matches!(next, Move::Fault(_))).count(), (open, None));
        Self {
            moves,
            standing_answers: spec.answers.iter().map(|it| (it.value.to.clone(), it.value.with.clone())).collect(),
            initialize: spec.initialize.clone(),
            tools: tools.collect(),
            optional_flags: spec.optional_flags.iter().map(|flag| flag.value.clone()).collect(),
            obstacle: None,
        }
    }

    /// The error says why no person could make the move at this index.
    pub fn deed(&self, at: usize) -> Result<Deed, Skip> {
        let (before, no_one) = (self.moves[..at].last().map(|it| &it.0), |why: &str| Skip::NoPersonCan(why.into()));
        let follows = |is: fn(&Pattern) -> bool| matches!(before, Some(Move::Wait(lines)) if lines.iter().any(is));
        match &self.moves[at].0 {
            Move::Prompt(content) => {
                typed(content).ok_or_else(|| no_one("its prompt is more than a text with images and PDF files"))
            }
            Move::Send(line) => {
                let message: Value = serde_json::from_str(line).unwrap_or_default();
                let is_plain = message["type"] == "user" && message.as_object().is_some_and(|it| it.len() == 2);
                let deed = typed(&message["message"]["content"]).filter(|_| is_plain);
                deed.ok_or_else(|| no_one("it sends a line that no person could make a client send"))
            }
            Move::Answer(_) if follows(Pattern::is_for_cancel) => {
                Err(no_one("it answers a request that was cancelled, which a person can't"))
            }
            // Hooks and tools are the client's to answer.
            Move::Answer(answer) | Move::AnswerTo(_, answer) => {
                Ok(Decision::of(&json!(answer)).map_or(Deed::Nothing, |_| Deed::Decide))
            }
            Move::AlwaysAllow => Ok(Deed::Decide),
            Move::Request(request) => match request.get("subtype").and_then(Value::as_str).unwrap_or_default() {
                "interrupt" if request.len() == 1 => Ok(Deed::Stop),
                "set_model" if let Some(model) = request.get("model").and_then(Value::as_str) => {
                    Ok(Deed::SetModel(model.into()))
                }
                "set_permission_mode" if let Some(mode) = request.get("mode").and_then(Value::as_str) => {
                    Ok(Deed::SetMode(mode.into()))
                }
                // Scenarios send this to be sure that the CLI has read the prompt before it.
                "mcp_status" if matches!(before, Some(Move::Prompt(_))) => Ok(Deed::Pause),
                subtype => Err(no_one(&format!("a client can't be told to send the request `{subtype}`"))),
            },
            Move::Close if at + 1 < self.moves.len() || !follows(Pattern::is_for_result) => {
                Err(no_one("it closes the CLI's stdin during a turn"))
            }
            _ => Ok(Deed::Nothing),
        }
    }

    /// What the person does from this move until the next prompt.
    pub fn deeds_in_turn(&self, from: usize) -> impl Iterator<Item = (&Move, Deed)> {
        let deeds = (from..self.moves.len()).filter_map(|at| Some((&self.moves[at].0, self.deed(at).ok()?)));
        deeds.take_while(|(_, deed)| !matches!(deed, Deed::Type(..)))
    }

    /// The error says what the person would have to do that this client does not offer.
    pub fn check_features(&self, features: &Features) -> Result<(), Skip> {
        self.obstacle.clone().map_or(Ok(()), Err)?;
        let decides = self.standing_answers.iter().any(|(_, answer)| answer.contains_key("behavior"));
        let mut needs = Vec::from_iter(decides.then_some(Ability::Answer));
        let (mut has_prompted, mut is_in_turn, mut has_command, mut is_torn) = (false, false, false, false);
        for (at, (next, _)) in self.moves.iter().enumerate() {
            match (self.deed(at)?, next) {
                (Deed::Type(text, attachments), _) => {
                    needs.extend(attachments.first().map(|_| Ability::Attach));
                    needs.extend(has_prompted.then_some(Ability::Converse));
                    needs.extend(is_in_turn.then_some(Ability::Queue));
                    (has_prompted, is_in_turn, has_command) = (true, true, has_command || text.starts_with('/'));
                }
                (_, Move::AlwaysAllow) => needs.extend([Ability::Answer, Ability::AlwaysAllow]),
                (Deed::Decide, _) => needs.push(Ability::Answer),
                (Deed::SetModel(_), _) => needs.push(Ability::SetModel),
                (Deed::SetMode(_), _) => needs.push(Ability::SetMode),
                (_, Move::Fault(Fault::Lose(lines))) if lines.is_for_result() => needs.push(Ability::Interrupt),
                (_, Move::Fault(Fault::Die)) => is_in_turn = false,
                (_, Move::Fault(Fault::Tear(_))) => is_torn = true,
                (Deed::Stop, _) => needs.push(Ability::Interrupt),
                (_, Move::Wait(patterns)) => {
                    is_in_turn &= !std::mem::take(&mut is_torn) && !patterns.iter().any(Pattern::is_for_result)
                }
                (_, Move::WaitCount { rests, .. }) => is_in_turn &= !rests,
                (_, Move::Open { resume: true, .. }) => {
                    needs.push(Ability::Resume);
                    is_in_turn = false;
                }
                _ => {}
            }
        }
        match needs.into_iter().find(|need| !features.abilities.contains(need)) {
            _ if !has_prompted => Err(Skip::NoPersonCan("it has no prompt".into())),
            Some(ability) => Err(Skip::Ability(ability)),
            None if has_command && features.profile.lacks(Lacks::Commands) => Err(Skip::Commands),
            None => Ok(()),
        }
    }

    /// The error says what the client would have to ask of the CLI, in its command line or its `initialize` request.
    pub fn check_options(&self, command: &Header, initialize: &Value) -> Result<(), Skip> {
        for (next, _) in &self.moves {
            if let Move::Open { args, .. } = next
                && let Some(flag) =
                    ScenarioFlags::new(&ScenarioFlags::new(args).without(&self.optional_flags)).missing_from(command)
            {
                return Err(Skip::Flag(flag.into()));
            } else if let Move::Fault(Fault::Tear(lines) | Fault::Lose(lines) | Fault::Stray(lines)) = next
                && lines.is_for_stream()
                && !command.has_any(&["--include-partial-messages"])
            {
                return Err(Skip::Flag("--include-partial-messages".into()));
            }
        }
        let missing = self.initialize.iter().find_map(|(key, wanted)| match (&**key, wanted) {
            ("hooks", Value::Object(events)) => {
                events.keys().find(|event| initialize["hooks"].get(event).is_none()).cloned().map(Skip::Hook)
            }
            _ => (initialize[key] != *wanted).then(|| Skip::InitializeKey(key.clone())),
        });
        missing.map_or(Ok(()), Err)
    }

    /// Which tool the replies call, though the CLI's `init` line does not offer it.
    pub fn missing_tool(&self, init: &Value) -> Option<Skip> {
        let offered: Vec<_> = init["tools"].as_array()?.iter().filter_map(Value::as_str).collect();
        let is_same = |a: &str, b: &str| a == b || (ToolUse::is_subagent(a) && ToolUse::is_subagent(b));
        self.tools.iter().find(|tool| !offered.iter().any(|other| is_same(tool, other))).cloned().map(Skip::Tool)
    }
}

/// The error says why no client but conform's own can play the scenario with this release.
pub fn check_release(scenario: &Scenario, release: &Version) -> Result<(), Skip> {
    let is_refused = scenario.expected_findings(release).iter().any(|finding| finding.rule == "start-failed");
    if is_refused { Err(Skip::NoPersonCan("the CLI refuses to start with its flags".into())) } else { Ok(()) }
}

/// The answer to a permission request that takes up all its suggestions.
pub fn always_allowing(request: &Value) -> Json {
    let suggested = request["request"]["permission_suggestions"].as_array().cloned().unwrap_or_default();
    Json::from_iter([("behavior".into(), json!("allow")), ("updatedPermissions".into(), suggested.into())])
}

/// The texts of a message's content.
pub fn texts_of(content: &Value) -> Vec<&str> {
    let blocks = content.as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(blocks).collect()
}

/// Nothing unless a person could type and attach this content.
fn typed(content: &Value) -> Option<Deed> {
    let [text] = texts_of(content)[..] else { return None };
    let files = content.as_array().into_iter().flatten().filter(|block| block["type"] != "text").map(Attachment::of);
    Some(Deed::Type(text.into(), files.collect::<Option<_>>()?))
}
