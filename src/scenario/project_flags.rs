//! Adds what conform.toml has under `[cli]` to a scenario.

use std::collections::BTreeMap;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Scenario, Step};
use crate::check::config::CliTable;
use crate::scenario::ScenarioFlags;

const PARTIAL_MESSAGES: &str = "--include-partial-messages";

impl Scenario {
    /// The error says how the flags contradict the scenario.
    pub fn with_flags(&self, flags: &CliTable) -> Result<Self, String> {
        let mut scenario = self.clone();
        let spec = &mut scenario.spec;
        if flags.is_empty() || !spec.project_flags {
            return Ok(scenario);
        }
        if !spec.partial_messages && flags.args.iter().any(|arg| arg == PARTIAL_MESSAGES) {
            return Err(format!("[cli] has `{PARTIAL_MESSAGES}`"));
        }
        add_args(&mut spec.args, flags)?;
        add_env(&mut spec.env, flags)?;
        for (key, value) in &flags.initialize {
            if spec.initialize.entry(key).or_insert_with(|| value.clone()) != value {
                return Err(other_value(key));
            }
        }
        for step in &mut spec.steps {
            if let Step::Resume(resume) = &mut step.value {
                resume.args.iter_mut().try_for_each(|args| add_args(args, flags))?;
                resume.env.iter_mut().try_for_each(|env| add_env(env, flags))?;
            }
        }
        let hash = Sha256::digest(json!([flags.args, flags.env, flags.initialize]).to_string());
        spec.client = Some(format!("conform-{:02x}{:02x}{:02x}", hash[0], hash[1], hash[2]));
        Ok(scenario)
    }
}

fn other_value(name: &str) -> String {
    format!("[cli] gives `{name}` another value")
}

fn add_args(args: &mut Vec<String>, flags: &CliTable) -> Result<(), String> {
    if let Some(flag) = ScenarioFlags::new(args).at_odds_with(&ScenarioFlags::new(&flags.args)) {
        return Err(other_value(flag));
    }
    args.extend(flags.args.iter().cloned());
    Ok(())
}

fn add_env(env: &mut BTreeMap<String, String>, flags: &CliTable) -> Result<(), String> {
    for (name, value) in &flags.env {
        if env.entry(name.clone()).or_insert_with(|| value.clone()) != value {
            return Err(other_value(name));
        }
    }
    Ok(())
}
