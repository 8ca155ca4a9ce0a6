use rustc_hash::FxHashMap;

use crate::check::rules::ledger::AgentModels;
use crate::check::rules::prelude::*;
use crate::protocol::{Raw, Str, ToolUse, release};

#[derive(Default)]
pub struct ModelOverrideIgnored {
    models: AgentModels,
    /// The agent that each call starts.
    calls: FxHashMap<String, (String, Place)>,
    /// The call that each of the CLI's open requests is about.
    requests: FxHashMap<String, String>,
    /// Held to the end of the turn, since a fallback may be announced late.
    suspects: Vec<Suspect>,
    has_fallback: bool,
}

struct Suspect {
    call: String,
    message: String,
    place: Place,
    start: Place,
}

impl Rule for ModelOverrideIgnored {
    const ABOUT: About = About {
        name: "model-override-ignored",
        level: Error,
        judges: &[],
        broken_when: "A subagent ran on another model than `--agents`, the initialize request's `agents`, or an agent \
            file in the header's `files` asked for. `haiku`, `sonnet` and `opus` match any id that holds \
            the word, and a suffix such as `[1m]` is ignored.",
        but_not: "`inherit` and unknown aliases. A reason that the capture shows: a `model` in the tool call, or put \
            there by a hook or a permission's answer; an alias that stands for another model; a fallback; or \
            `CLAUDE_CODE_SUBAGENT_MODEL`.",
        why: "The user pays for, or relies on, a model that they did not choose, and nothing says so.",
        fix: "Give the override a `description` and a `prompt`, or the agent file a `name` and a `description`: \
            `model` alone is not enough. If it has them, look for what a capture may not show: an alias that \
            `ANTHROPIC_DEFAULT_HAIKU_MODEL` or its like remaps, a fallback model in the settings, a hook that changes \
            the call, or the variable `CLAUDE_CODE_SUBAGENT_MODEL`, which wins before 2.1.251 and with \
            `CLAUDE_CODE_SUBAGENT_MODEL_FORCE`.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, _: &Ledger, _: &mut Tally) {
        if let Record::Start(header) = entry.record {
            self.models = AgentModels::new(header);
        }
    }

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        match &message.body {
            Body::Request(request) if side == Side::Client && &*request.subtype == "initialize" => {
                self.models.read_agents(request.fields.get("agents").map_or("", |agents| agents.json));
            }
            _ if self.models.is_empty() => {}
            Body::Request(request) => {
                let call = request.fields.string_at("tool_use_id").filter(|call| self.calls.contains_key(&**call));
                self.requests.extend(call.map(|call| (request.id.to_string(), call.to_string())));
            }
            Body::Response(response) => {
                let (Some(payload), call) = (response.payload, self.requests.remove(&*response.id)) else { return };
                payload.get("models").into_iter().for_each(|offered| self.models.read_aliases(offered));
                call.into_iter().for_each(|call| self.change_input(&call, payload));
            }
            // A command hook's line does not say which call it changed.
            Body::System(System::Hook) if message.string("output").is_some_and(|it| it.contains("updatedInput")) => {
                self.calls.clear();
            }
            Body::System(System::Fallback) => self.has_fallback = true,
            Body::Result(_) => self.end(ledger, tally),
            Body::Assistant(_) | Body::User(_) => self.follow(message, entry, ledger, tally),
            _ => {}
        }
    }

    fn end(&mut self, _: &Ledger, tally: &mut Tally) {
        let has_fallback = std::mem::take(&mut self.has_fallback);
        for Suspect { message, place, start, .. } in self.suspects.drain(..).filter(|_| !has_fallback) {
            tally
                .report(Blame::Cli, place, message)
                .label("the model that ran")
                .related(&start, "the subagent starts here");
        }
    }
}

/// The agent that a call's input starts, unless the input names its own model.
fn agent_of(input: Option<Raw>) -> Option<String> {
    let string = |key| input.and_then(|input| input.string_at(key));
    string("model").is_none().then(|| string("subagent_type").as_deref().unwrap_or("general-purpose").to_owned())
}

impl ModelOverrideIgnored {
    fn change_input(&mut self, call: &str, answer: Raw) {
        let output = answer.get("hookSpecificOutput");
        let holders = [Some(answer), output, output.and_then(|output| output.get("decision"))];
        let Some(input) = holders.into_iter().flatten().find_map(|holder| holder.get("updatedInput")) else { return };
        if let Some(((_, start), agent)) = self.calls.remove(call).zip(agent_of(Some(input))) {
            self.calls.insert(call.to_owned(), (agent, start));
        }
    }

    fn follow(&mut self, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        if let (Body::Assistant(assistant), Some(call)) = (&message.body, message.parent()) {
            self.ran(call, assistant.model.clone().filter(|_| !assistant.is_synthetic()), entry, ledger, tally);
        }
        for part in message.parts() {
            match part {
                Part::ToolUse(call) if ToolUse::is_subagent(&call.name) => {
                    let start = Place::new(entry, call.name.span);
                    self.calls.extend(agent_of(call.input).map(|agent| (call.id.to_string(), (agent, start))));
                }
                Part::ToolResult(result) if !self.suspects.is_empty() || self.calls.contains_key(&*result.id) => {
                    let field = |key| message.get("tool_use_result").and_then(|outcome| outcome.get(key));
                    self.ran(&result.id, field("resolvedModel").and_then(Raw::string), entry, ledger, tally);
                    if field("modelsUsed").is_some_and(|used| used.items().len() > 1) {
                        self.suspects.retain(|suspect| suspect.call != *result.id);
                    }
                }
                Part::Other(kind) => self.has_fallback |= &**kind == "fallback",
                _ => {}
            }
        }
    }

    fn ran(&mut self, call: &str, model: Option<Str>, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        let Some(model) = model else { return };
        let Some((agent, start)) = self.calls.remove(call) else { return };
        let Some(asked) = self.models.asked_for(&agent) else { return };
        let variable_wins = ledger.is_before(release::AGENT_MODEL_WINS) != Some(false);
        if !tally.passes(self.models.allows(asked, &model, variable_wins)) {
            let (agent, ran, asked) = (quoted(&agent), quoted(&model), quoted(asked));
            let message = format!("the subagent {agent} ran on {ran}, though {asked} was asked for");
            self.suspects.push(Suspect { call: call.into(), message, place: Place::new(entry, model.span), start });
        }
    }
}
