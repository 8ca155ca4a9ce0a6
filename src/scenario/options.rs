//! The person's settings, and the flags that stand for them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Json;
use crate::check::exchange::OptionName;
use crate::protocol::models;

/// The agents that every session has, so that a client need only choose their models.
const BUILT_IN_AGENTS: [&str; 3] = ["general-purpose", "Explore", "Plan"];

/// Settings of the person's, which the client must turn into flags, requests or files that the CLI heeds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// An alias such as `haiku`, or a model's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// How thinking is to be shown: `summarized` or `omitted`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking: Option<String>,
    /// Words that the system prompt must hold, beside the CLI's own or in their place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system_prompt: Option<String>,
    /// The model of each kind of subagent, by its name, such as `Explore`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub subagent_models: BTreeMap<String, String>,
}

impl Options {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The arguments that bring them about.
    pub(super) fn args(&self) -> Vec<String> {
        let agent = |model| json!({"description": "Does what it is asked.", "prompt": "Be brief.", "model": model});
        let agents: Json = self.subagent_models.iter().map(|(name, model)| (name.clone(), agent(model))).collect();
        let flags = [
            ("--model", self.model.clone()),
            ("--thinking-display", self.thinking.clone()),
            ("--append-system-prompt", self.system_prompt.clone()),
            ("--agents", (!agents.is_empty()).then(|| Value::Object(agents).to_string())),
        ];
        flags.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?))).collect()
    }

    /// Takes the flag if one of the `offered` options stands for it, and tells whether one did.
    pub(super) fn take(&mut self, flag: &str, value: &str, offered: &[OptionName]) -> bool {
        let (name, option) = match flag {
            "--model" if models::names_one(value) => (OptionName::Model, &mut self.model),
            "--thinking-display" => (OptionName::Thinking, &mut self.thinking),
            "--append-system-prompt" => (OptionName::SystemPrompt, &mut self.system_prompt),
            "--agents" if offered.contains(&OptionName::SubagentModels) => {
                return subagent_models(value).map(|models| self.subagent_models = models).is_some();
            }
            _ => return false,
        };
        offered.contains(&name).then(|| *option = Some(value.into())).is_some()
    }
}

/// Nothing unless all that `--agents` does is to give built-in agents a model, in the way that the CLI heeds.
fn subagent_models(agents: &str) -> Option<BTreeMap<String, String>> {
    let agents: BTreeMap<String, BTreeMap<String, String>> = serde_json::from_str(agents).ok()?;
    let model_of = |(name, mut agent): (String, BTreeMap<String, String>)| {
        let is_plain = BUILT_IN_AGENTS.contains(&&*name) && agent.keys().eq(["description", "model", "prompt"]);
        Some((name, agent.remove("model").filter(|model| is_plain && models::names_one(model))?))
    };
    agents.into_iter().map(model_of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::ScenarioFlags;

    const ALL: [OptionName; 4] =
        [OptionName::Model, OptionName::Thinking, OptionName::SystemPrompt, OptionName::SubagentModels];

    #[test]
    fn a_client_is_given_the_options_that_it_takes_and_the_stand_in_the_rest() {
        let options = Options {
            model: Some("haiku".into()),
            thinking: Some("summarized".into()),
            system_prompt: Some("Say a=b.".into()),
            subagent_models: [("Explore".into(), "opus".into())].into(),
        };
        let args = options.args();
        assert_eq!(ScenarioFlags::new(&args).split(&ALL), (options.clone(), Vec::new()));
        let (taken, rest) = ScenarioFlags::new(&args).split(&ALL[..1]);
        assert_eq!((taken, &rest[..]), (Options { model: options.model, ..Options::default() }, &args[1..]));
    }

    #[test]
    fn a_flag_whose_effect_no_option_has_stays_a_flag() {
        for arg in [
            "--model=opusplan",
            r#"--agents={"Plan":{"model":"haiku"}}"#,
            r#"--agents={"clerk":{"description":"a","prompt":"b","model":"haiku"}}"#,
            r#"--agents={"Plan":{"description":"a","prompt":"b","model":"haiku","tools":[]}}"#,
        ] {
            assert_eq!(ScenarioFlags::new(&[arg.into()]).split(&ALL), (Options::default(), vec![arg.into()]));
        }
    }
}
