//! The `[cli]` table: how the project's client starts the CLI.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};
use serde_json::{Map, Value};

/// What your client passes to the CLI. It is added to every scenario that conform's own client plays.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CliTable {
    /// Arguments, each flag and each value in quotes of its own.
    #[serde(deserialize_with = "arguments")]
    pub args: Vec<String>,
    /// Environment variables.
    pub env: BTreeMap<String, String>,
    /// Keys of the `initialize` request.
    pub initialize: Map<String, Value>,
}

impl CliTable {
    pub fn is_empty(&self) -> bool {
        self.args.is_empty() && self.env.is_empty() && self.initialize.is_empty()
    }
}

fn arguments<'de, D: Deserializer<'de>>(toml: D) -> Result<Vec<String>, D::Error> {
    let args = Vec::<String>::deserialize(toml)?;
    let is_two = |arg: &&String| arg.starts_with("--") && arg.split('=').next().is_some_and(|flag| flag.contains(' '));
    if args.first().is_some_and(|first| !first.starts_with('-')) {
        return Err(de::Error::custom("`args` must begin with a flag; leave out the name of the program"));
    }
    match args.iter().find(is_two) {
        Some(_) => Err(de::Error::custom(r#"a flag and its value need quotes of their own: ["--model", "opus"]"#)),
        None => Ok(args),
    }
}
