//! The `[client]` table: how conform starts the user's client, and where its source is.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::check::rules::Lacks;

/// A way into a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClientKind {
    Run,
    Acp,
    Driver,
    Adapter,
}

impl ClientKind {
    /// Its key under `[client]`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Acp => "acp",
            Self::Driver => "driver",
            Self::Adapter => "adapter",
        }
    }
}

/// Your client. Give at most one command; it runs in the system's shell, in this file's folder.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClientTable {
    /// A program that takes one prompt, which is in `CONFORM_PROMPT`.
    run: Option<String>,
    /// An agent of the Agent Client Protocol.
    acp: Option<String>,
    /// A driver, which is told what a person does.
    driver: Option<String>,
    /// An adapter, which is handed the lines of a capture.
    adapter: Option<String>,
    /// Globs or folders, from this file's folder, that hold the client's source.
    pub sources: Vec<String>,
    /// What a client that starts the CLI itself does without, such as "commands".
    pub lacks: Vec<Lacks>,
}

impl ClientTable {
    pub fn commands(&self) -> impl Iterator<Item = (ClientKind, &str)> {
        use ClientKind::*;
        let commands = [(Run, &self.run), (Acp, &self.acp), (Driver, &self.driver), (Adapter, &self.adapter)];
        commands.into_iter().filter_map(|(kind, command)| Some((kind, command.as_deref()?)))
    }

    pub(super) fn mistake(&self) -> Option<String> {
        match self.commands().collect::<Vec<_>>()[..] {
            [(first, _), (second, _), ..] => {
                Some(format!("[client] has both `{}` and `{}`; keep one", first.name(), second.name()))
            }
            [(kind, command)] if command.trim().is_empty() => {
                Some(format!("`{}` under [client] is empty; give the command that starts it", kind.name()))
            }
            _ => None,
        }
    }
}
