//! What a client says of itself, so that it is judged only on what it has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::check::view::{BlockKind, View};

/// A part of the [`View`](crate::View) that a client fills in. Rules about the other parts are not checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Shows {
    /// `prompt` blocks.
    Prompts,
    /// `text` blocks.
    Text,
    /// Text and thinking as they stream, which stay when a turn is cut off.
    Streaming,
    /// `thinking` blocks, with `redacted` and `foldout`.
    Thinking,
    /// The `tokens` of thinking blocks.
    ThinkingTokens,
    /// `tool` blocks, with `id` and `result`.
    Tools,
    /// Subagents' blocks, with `parent`.
    Subagents,
    /// The `compacting` flag.
    Compacting,
    /// The `state`.
    State,
    /// The list of `permissions`.
    Permissions,
    /// The `outcome` of the last turn.
    Outcome,
    /// The `cost_usd`.
    Cost,
    /// The `session_id`.
    Session,
    /// The list of running `tasks`.
    Tasks,
    /// The `structured_output`.
    StructuredOutput,
    /// The `name`, `input` and `failed` of tool blocks, and as their `result` the result's text or its start.
    ToolDetails,
    /// The `error` of the last turn.
    Error,
    /// The `context_tokens`.
    Context,
    /// The `permission_mode`.
    Mode,
    /// The `model`.
    Model,
    /// The `images` of prompts and tool blocks.
    Images,
    /// The `screen`, in place of `blocks`. It shows `text`, and the other kinds of blocks that are listed.
    Screen,
}

impl Shows {
    /// False if the view has left this part empty.
    pub(crate) fn is_in(self, view: &View) -> bool {
        match self {
            Self::Outcome => view.outcome.is_some(),
            Self::Cost => view.cost_usd != 0.0,
            Self::Error => view.error.is_some(),
            Self::Context => view.context_tokens > 0,
            Self::Mode => view.permission_mode.is_some(),
            Self::Model => view.model.is_some(),
            Self::Images => view.blocks.iter().any(|block| block.images > 0 && block.kind == BlockKind::Tool),
            _ => true,
        }
    }
}

/// Something that a sound client may do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Lacks {
    /// It does not end a turn after ten minutes of silence.
    SilenceTimeout,
    /// It does not show compacting as soon as it sends `/compact`.
    EarlyCompacting,
    /// It does not save and reload its transcript.
    Reload,
    /// It does not switch between sessions.
    Switch,
    /// It does not pass slash commands on to the CLI.
    Commands,
    /// Its driver can only allow or deny the oldest request. It can't choose a later one, or answer a question.
    Choices,
}

#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub shows: Vec<Shows>,
    pub lacks: Vec<Lacks>,
    /// Rules that this way into a client can't check, whatever it shows.
    pub unchecked_rules: &'static [&'static str],
    /// Parts that are judged only as far as a view has them, since this way into a client leaves them optional.
    pub optional_parts: &'static [Shows],
    /// It may stay busy after a `result` for as long as a background task runs.
    pub waits_for_tasks: bool,
}

impl Profile {
    pub fn new(shows: Vec<Shows>, lacks: Vec<Lacks>) -> Self {
        Self { shows, lacks, ..Self::default() }
    }

    /// A client with everything.
    pub fn complete() -> Self {
        use Shows::*;
        let parts =
            [Prompts, Text, Streaming, Thinking, ThinkingTokens, Tools, Subagents, Compacting, State, Permissions];
        let more = [Outcome, Cost, Session, Tasks, StructuredOutput, ToolDetails, Error, Context, Mode, Model, Images];
        Self::new([&parts[..], &more].concat(), Vec::new())
    }

    /// The same without what takes a second reading of each tool's input and result.
    pub fn brief() -> Self {
        let mut profile = Self::complete();
        profile.shows.retain(|part| !matches!(part, Shows::ToolDetails | Shows::Images));
        profile
    }

    pub fn shows(&self, part: Shows) -> bool {
        self.shows.contains(&part) || (part == Shows::Text && self.shows.contains(&Shows::Screen))
    }

    pub fn may_omit(&self, part: Shows) -> bool {
        self.optional_parts.contains(&part)
    }

    pub fn lacks(&self, policy: Lacks) -> bool {
        self.lacks.contains(&policy)
    }
}
