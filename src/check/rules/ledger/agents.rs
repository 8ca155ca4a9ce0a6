//! Which model each subagent should run on, by all that the capture shows.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::capture::Header;
use crate::protocol::{Raw, models};

#[derive(Default)]
pub struct AgentModels {
    /// The model that was asked for, by agent.
    overrides: FxHashMap<String, String>,
    /// The id that the CLI says each alias stands for.
    aliases: FxHashMap<String, String>,
    env: BTreeMap<String, String>,
    fallbacks: Vec<String>,
}

impl AgentModels {
    pub fn new(header: &Header) -> Self {
        let fallbacks = header.flag("--fallback-model").into_iter().flat_map(|list| list.split(','));
        let mut new =
            Self { env: header.env.clone(), fallbacks: fallbacks.map(str::to_owned).collect(), ..Self::default() };
        new.overrides.extend(header.files.iter().filter_map(|(path, text)| agent_file(path, text)));
        new.read_agents(header.flag("--agents").unwrap_or(""));
        let files = header.files.iter().filter(|(path, _)| path.ends_with(".json")).map(|(_, text)| text.as_str());
        for settings in
            files.chain(header.flag("--settings")).filter_map(|text| serde_json::from_str::<Value>(text).ok())
        {
            let env = settings["env"].as_object().into_iter().flatten();
            new.env.extend(env.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))));
        }
        new
    }

    pub fn is_empty(&self) -> bool {
        self.overrides.is_empty()
    }

    pub fn read_agents(&mut self, json: &str) {
        for (agent, fields) in serde_json::from_str::<serde_json::Map<_, _>>(json).unwrap_or_default() {
            self.overrides.insert(agent, fields["model"].as_str().unwrap_or("inherit").into());
        }
    }

    /// Takes the `models` of a control response.
    pub fn read_aliases(&mut self, offered: Raw) {
        let pair = |it: Raw| Some((it.string_at("value")?.to_string(), it.string_at("resolvedModel")?.to_string()));
        self.aliases.extend(offered.items().into_iter().filter_map(pair));
    }

    /// The model that was asked for, unless its name says nothing of which it is.
    pub fn asked_for(&self, agent: &str) -> Option<&str> {
        let asked = self.overrides.get(agent)?;
        models::names_one(asked).then_some(asked)
    }

    /// `variable_wins` is about `CLAUDE_CODE_SUBAGENT_MODEL` on this release.
    pub fn allows(&self, asked: &str, ran: &str, variable_wins: bool) -> bool {
        let is_forced =
            self.env.get(models::FORCE_VARIABLE).is_some_and(|value| !matches!(&**value, "" | "0" | "false"));
        let variable = self.env.get(models::SUBAGENT_VARIABLE).filter(|_| variable_wins || is_forced);
        let others = self.fallbacks.iter().chain(variable).map(|name| name.trim());
        // With no variable to force, the flag forces the main thread's model.
        (is_forced && variable.is_none()) || [asked].into_iter().chain(others).any(|name| self.names(name, ran))
    }

    fn names(&self, name: &str, id: &str) -> bool {
        let alias = name.split('[').next().unwrap_or(name);
        let resolved = self.aliases.get(alias).or_else(|| self.env.get(&models::alias_variable(alias)));
        match resolved {
            _ if models::fits(name, id) => true,
            Some(resolved) => models::fits(resolved, id),
            // A gateway's own name could stand for any model.
            None => models::is_alias(name) && !id.contains("claude"),
        }
    }
}

/// The agent and the model that a file's front matter names. People write descriptions that are not valid YAML.
fn agent_file(path: &str, text: &str) -> Option<(String, String)> {
    let path = path.replace('\\', "/");
    let stem = path.split_once(".claude/agents/")?.1.strip_suffix(".md")?.rsplit('/').next()?;
    let (front, _) = crate::text::front_matter(text)?;
    let value = |key| serde_saphyr::from_str::<String>(front.lines().find_map(|line| line.strip_prefix(key))?).ok();
    Some((value("name:").unwrap_or_else(|| stem.into()), value("model:")?))
}
