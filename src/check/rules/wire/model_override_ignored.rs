use rustc_hash::FxHashMap;

use crate::check::rules::prelude::*;
use crate::protocol::{SYNTHETIC_MODEL, Str, ToolUse};

#[derive(Default)]
pub struct ModelOverrideIgnored {
    /// The model for each agent.
    overrides: FxHashMap<String, String>,
    /// The agent that each call starts.
    calls: FxHashMap<String, (String, Place)>,
    /// Held to the end of the turn, since a fallback may be announced late.
    suspects: Vec<(String, Place, Place)>,
    has_fallback: bool,
}

impl Rule for ModelOverrideIgnored {
    const ABOUT: About = About {
        name: "model-override-ignored",
        level: Error,
        judges: &[],
        broken_when: "A subagent ran on another model than `--agents`, the initialize request's `agents`, or an agent \
            file in the header's `files` asked for. `haiku`, `sonnet` and `opus` match any id that holds \
            the word, and a suffix such as `[1m]` is ignored.",
        but_not: "`inherit` and unknown aliases. A `model` in the tool call. A fallback that the CLI announced.",
        why: "The user pays for, or relies on, a model that they did not choose, and nothing says so.",
        fix: "Give the override a `description` and a `prompt`, or the agent file a `name` and a `description`: \
            `model` alone is not enough.",
    };

    #[inline]
    fn entry(&mut self, entry: &Entry, _: &Ledger, _: &mut Tally) {
        if let Record::Start(header) = entry.record {
            self.overrides.extend(header.files.iter().filter_map(|(path, text)| agent_file(path, text)));
            self.read_agents(header.flag("--agents").unwrap_or(""));
        }
    }

    #[inline]
    fn message(&mut self, side: Side, message: &Message, entry: &Entry, ledger: &Ledger, tally: &mut Tally) {
        match &message.body {
            Body::Request(request) if side == Side::Client && &*request.subtype == "initialize" => {
                self.read_agents(request.fields.get("agents").map_or("", |agents| agents.json));
            }
            _ if self.overrides.is_empty() => {}
            Body::System(System::Fallback) => self.has_fallback = true,
            Body::Result(_) => self.end(ledger, tally),
            Body::Assistant(_) | Body::User(_) => self.follow(message, entry, tally),
            _ => {}
        }
    }

    fn end(&mut self, _: &Ledger, tally: &mut Tally) {
        let has_fallback = std::mem::take(&mut self.has_fallback);
        for (message, place, call) in self.suspects.drain(..).filter(|_| !has_fallback) {
            tally
                .report(Blame::Cli, place, message)
                .label("the model that ran")
                .related(&call, "the subagent starts here");
        }
    }
}

impl ModelOverrideIgnored {
    fn read_agents(&mut self, json: &str) {
        for (agent, fields) in serde_json::from_str::<serde_json::Map<_, _>>(json).unwrap_or_default() {
            self.overrides.insert(agent, fields["model"].as_str().unwrap_or("inherit").into());
        }
    }

    fn follow(&mut self, message: &Message, entry: &Entry, tally: &mut Tally) {
        if let (Body::Assistant(assistant), Some(call)) = (&message.body, message.parent()) {
            self.ran(call, assistant.model.clone().filter(|model| &**model != SYNTHETIC_MODEL), entry, tally);
        }
        for part in message.parts() {
            match part {
                Part::ToolUse(call) if ToolUse::is_subagent(&call.name) => {
                    let input = |key| call.input.and_then(|input| input.string_at(key));
                    if input("model").is_none() {
                        let agent = input("subagent_type").as_deref().unwrap_or("general-purpose").to_owned();
                        self.calls.insert(call.id.to_string(), (agent, Place::new(entry, call.name.span)));
                    }
                }
                Part::ToolResult(result) if self.calls.contains_key(&*result.id) => {
                    let model = message.get("tool_use_result").and_then(|outcome| outcome.string_at("resolvedModel"));
                    self.ran(&result.id, model, entry, tally);
                }
                Part::Other(kind) => self.has_fallback |= &**kind == "fallback",
                _ => {}
            }
        }
    }

    fn ran(&mut self, call: &str, model: Option<Str>, entry: &Entry, tally: &mut Tally) {
        let Some(model) = model else { return };
        let Some((agent, call)) = self.calls.remove(call) else { return };
        let Some(asked) = self.overrides.get(&agent) else { return };
        let (wanted, ran) = (bare_model(asked), bare_model(&model));
        let is_alias = matches!(&*wanted, "haiku" | "sonnet" | "opus");
        if (is_alias || wanted.starts_with("claude-"))
            && !tally.passes(if is_alias { ran.contains(&wanted) } else { ran == wanted })
        {
            let message = format!(
                "the subagent {} ran on {}, though {} was asked for",
                quoted(&agent),
                quoted(&model),
                quoted(asked)
            );
            self.suspects.push((message, Place::new(entry, model.span), call));
        }
    }
}

/// A model's id without what providers and releases add to it: `us.anthropic.`, a date, `-v1:0`, `[1m]`.
fn bare_model(id: &str) -> String {
    let id = id.to_lowercase();
    let name = id[id.find("claude-").unwrap_or(0)..].split(['[', '@', ':']).next().unwrap_or("");
    let is_added =
        |word: &&str| matches!(*word, "latest" | "0" | "v1" | "v2") || (word.len() == 8 && word.starts_with("20"));
    name.split('-').filter(|word| !is_added(word)).collect::<Vec<_>>().join("-")
}

/// The agent and the model that a file's front matter names. People write descriptions that are not valid YAML.
fn agent_file(path: &str, text: &str) -> Option<(String, String)> {
    let path = path.replace('\\', "/");
    let stem = path.split_once(".claude/agents/")?.1.strip_suffix(".md")?.rsplit('/').next()?;
    let (front, _) = text.trim_start_matches('\u{feff}').strip_prefix("---")?.split_once("\n---")?;
    let value = |key| serde_saphyr::from_str::<String>(front.lines().find_map(|line| line.strip_prefix(key))?).ok();
    Some((value("name:").unwrap_or_else(|| stem.into()), value("model:")?))
}
