//! The `[client]` table: how conform starts the user's client, and where its source is.

use schemars::JsonSchema;
use serde::Deserialize;

use super::keys::KeysTable;
use crate::check::rules::{Lacks, Shows};

/// What `shows` may name.
pub const SEEN_IN_TERMINAL: [(Shows, &str); 6] = [
    (Shows::Prompts, "prompts"),
    (Shows::Streaming, "streaming"),
    (Shows::Thinking, "thinking"),
    (Shows::Tools, "tools"),
    (Shows::Subagents, "subagents"),
    (Shows::Error, "error"),
];

/// A way into a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClientKind {
    Run,
    Acp,
    Driver,
    Terminal,
    Adapter,
}

impl ClientKind {
    /// Its key under `[client]`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Acp => "acp",
            Self::Driver => "driver",
            Self::Terminal => "terminal",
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
    /// A terminal app, into which conform types.
    terminal: Option<String>,
    /// An adapter, which is handed the lines of a capture.
    adapter: Option<String>,
    /// Globs or folders, from this file's folder, that hold the client's source.
    pub sources: Vec<String>,
    /// What a client that starts the CLI itself does without, such as "commands".
    pub lacks: Vec<Lacks>,
    /// What a terminal app's screen shows besides answers: "prompts", "streaming", "thinking", "tools", "subagents" or
    /// "error".
    pub shows: Vec<Shows>,
    pub keys: KeysTable,
}

impl ClientTable {
    pub fn commands(&self) -> impl Iterator<Item = (ClientKind, &str)> {
        use ClientKind::*;
        let commands = [
            (Run, &self.run),
            (Acp, &self.acp),
            (Driver, &self.driver),
            (Terminal, &self.terminal),
            (Adapter, &self.adapter),
        ];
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
            [(kind, _)] if kind != ClientKind::Terminal && !self.shows.is_empty() => Some(
                "`shows` under [client] is only for `terminal`; a driver or an adapter has it in its greeting".into(),
            ),
            _ => self.keys.mistake().or_else(|| self.unseen_part()),
        }
    }

    fn unseen_part(&self) -> Option<String> {
        let has_pattern = self.keys.busy.is_some() || self.keys.ready.is_some();
        let is_seen = |part: &Shows| match part {
            Shows::Text | Shows::Screen => true,
            Shows::State => has_pattern,
            _ => SEEN_IN_TERMINAL.iter().any(|(seen, _)| seen == part),
        };
        let (part, names) = (self.shows.iter().find(|part| !is_seen(part))?, SEEN_IN_TERMINAL.map(|(_, name)| name));
        Some(format!(
            "`shows` under [client] can't have {}; a terminal's screen tells only of {}. Its state and permissions \
             are judged by [client.keys]",
            serde_json::json!(part),
            names.join(", ")
        ))
    }
}
