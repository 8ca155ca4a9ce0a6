//! The catalogue of kinds that the CLI is known to send. A new kind needs only a row here.

use super::json::Str;
use super::message::Oddity;

/// The kinds that one field can name.
pub struct KindTable {
    prefix: &'static str,
    /// Each kind, and what it tells a client.
    kinds: &'static [(&'static str, &'static str)],
}

impl KindTable {
    pub fn knows(&self, kind: &str) -> bool {
        self.kinds.iter().any(|(known, _)| *known == kind)
    }

    pub(super) fn members(&self) -> impl Iterator<Item = &'static str> {
        self.kinds.iter().map(|(kind, _)| *kind)
    }

    pub(super) fn name(&self, kind: &str) -> String {
        format!("{}{kind}", self.prefix)
    }

    pub(super) fn check(&self, kind: &Str) -> Option<Oddity> {
        (!self.knows(kind)).then(|| Oddity::Unknown { name: self.name(kind), span: kind.span })
    }
}

/// For a kind that the CLI declares for its own hosts, and that no capture or document explains.
const NAME_ONLY: &str = "(known by name only)";

const FAMILIES: [&KindTable; 6] = [&MESSAGES, &SYSTEM, &REQUESTS, &EVENTS, &DELTAS, &BLOCKS];

/// Every known kind's full name, such as `system/init`, and its meaning.
pub fn all() -> impl Iterator<Item = (String, &'static str)> {
    FAMILIES.into_iter().flat_map(|family| family.kinds.iter().map(|(kind, meaning)| (family.name(kind), *meaning)))
}

/// What may stand before the slash in a kind's name, with the slash.
pub fn prefixes() -> impl Iterator<Item = &'static str> {
    FAMILIES.into_iter().map(|family| family.prefix).filter(|prefix| !prefix.is_empty())
}

/// Whether a line's `type` is one of the protocol's.
pub fn is_message_type(kind: &str) -> bool {
    MESSAGES.knows(kind) || matches!(kind, "system" | "stream_event" | "control_request")
}

/// Whether the CLI sends control requests of this subtype.
pub fn is_request_of_cli(subtype: &str) -> bool {
    REQUESTS.knows(subtype)
}

/// The types of line that the CLI reads on its stdin. It skips any other in silence.
pub const CLIENT_TYPES: [&str; 9] = [
    "user",
    "control_request",
    "control_response",
    "control_cancel_request",
    "keep_alive",
    "update_environment_variables",
    "bash_command",
    "assistant",
    "system",
];

pub(super) const MESSAGES: KindTable = KindTable {
    prefix: "",
    kinds: &[
        ("assistant", "A finished block of the model's reply"),
        ("user", "A tool result, an echoed prompt, a note from the CLI or a subagent's prompt"),
        ("result", "The turn is over"),
        ("control_response", "The answer to a control request"),
        ("control_cancel_request", "A control request needs no answer any more"),
        ("conversation_reset", "The conversation was cleared"),
        ("active_goal", "The goal that the session works towards"),
        ("auth_status", "How signing in is going"),
        ("autocompact_state", "The settings for automatic compaction"),
        ("command_lifecycle", "A prompt with a uuid was queued, started or finished"),
        ("keep_alive", "Nothing; the process is alive"),
        ("prompt_suggestion", "What the user might type next"),
        ("rate_limit_event", "How near the account is to its limits"),
        ("tool_progress", "A tool is still running"),
        ("tool_use_summary", "A sentence about the last tool calls"),
        ("transcript_mirror", "Lines of the on-disk history, for a session store"),
    ],
};

pub(super) const SYSTEM: KindTable = KindTable {
    prefix: "system/",
    kinds: &[
        ("init", "A turn starts, with this model and these tools"),
        ("status", "Compacting, requesting, or neither"),
        ("compact_boundary", "A summary has replaced the earlier conversation"),
        ("thinking_tokens", "The running size of the current thinking block"),
        ("api_retry", "An API call failed and will be tried again"),
        ("background_tasks_changed", "The list of background tasks"),
        ("commands_changed", "The list of slash commands"),
        ("control_request_progress", "A slow control request is under way"),
        ("elicitation_complete", "An MCP server has the input that it asked for"),
        ("files_persisted", "Output files were saved"),
        ("hook_started", "A hook began"),
        ("hook_progress", "A hook's output so far"),
        ("hook_response", "A hook ended"),
        ("informational", "A notice for the user"),
        ("local_command_output", "What a slash command printed"),
        ("memory_recall", "Memories were brought into the turn"),
        ("mirror_error", "A session store could not be written"),
        ("model_fallback", "Another model took over after an error"),
        ("model_refusal_fallback", "Another model took over after a refusal"),
        ("model_refusal_no_fallback", "The model refused, and none took over"),
        ("notification", "A passing message for the user"),
        ("permission_denied", "A tool call was refused without a prompt"),
        ("plugin_install", "How a plugin's installation is going"),
        ("post_turn_summary", "Where the turn left things"),
        ("session_metadata", "Facts about the session changed"),
        ("session_state_changed", "Idle, running, or waiting for the user"),
        ("session_writes_lost", "The disk was too full to save the session"),
        ("subagent_file_changes", "The files that a subagent changed"),
        ("task_started", "A subagent or background command began"),
        ("task_progress", "What a task is doing"),
        ("task_updated", "A task's status changed"),
        ("task_notification", "A task ended"),
        ("task_summary", "A line about the work in hand"),
        ("turn_duration", "How long the turn took"),
        ("worker_shutting_down", "The process is about to stop"),
        ("vcs_state_changed", "A tool committed or pushed"),
        ("code_change_published", "A pull request was opened or changed"),
        ("session_title_changed", "The session was named"),
        ("model_consent_fallback", "Another model took over, for want of consent"),
        ("agents_killed", NAME_ONLY),
        ("api_error", NAME_ONLY),
        ("away_summary", NAME_ONLY),
        ("cloud_session_delta", NAME_ONLY),
        ("dev_intent", NAME_ONLY),
        ("feedback_draft_queued", NAME_ONLY),
        ("file_attachments_missing", NAME_ONLY),
        ("file_snapshot", NAME_ONLY),
        ("init_milestone", NAME_ONLY),
        ("instruction_size_warning", NAME_ONLY),
        ("memory_saved", NAME_ONLY),
        ("peer_message_hold", NAME_ONLY),
        ("per_turn_effort_changed", NAME_ONLY),
        ("permission_check_status", NAME_ONLY),
        ("permission_retry", NAME_ONLY),
        ("scheduled_task_fire", NAME_ONLY),
        ("stop_hook_summary", NAME_ONLY),
        ("thinking", NAME_ONLY),
        ("turn_handoff_available", NAME_ONLY),
        ("turn_preempted", NAME_ONLY),
        ("ui_focus", NAME_ONLY),
        ("ui_invalidate", NAME_ONLY),
        ("ui_log", NAME_ONLY),
        ("ui_panes", NAME_ONLY),
        ("ui_scroll", NAME_ONLY),
        ("ui_status", NAME_ONLY),
        ("ui_toast", NAME_ONLY),
        ("upgrade_relay_marker", NAME_ONLY),
    ],
};

pub(super) const REQUESTS: KindTable = KindTable {
    prefix: "control_request/",
    kinds: &[
        ("can_use_tool", "May this tool run?"),
        ("hook_callback", "Run one of the client's hooks"),
        ("mcp_message", "A message for one of the client's MCP servers"),
        ("elicitation", "An MCP server wants input from the user"),
        ("request_user_dialog", "Show the user a dialog"),
        ("oauth_token_refresh", "Supply a fresh OAuth token"),
        ("host_auth_token_refresh", "Supply a fresh token of the host's"),
        ("remote_control_work_secret", "Supply a secret for remote control"),
        ("ui_copy", "Copy text to the clipboard"),
        ("ui_prompt_fill", "Put text in the prompt box"),
        ("ui_prompt_paint", "Decorate the prompt box"),
        ("ui_prompt_read", "Report the prompt box's text"),
        ("ui_prompt_suggest", "Suggest text in the prompt box"),
        ("ui_read_selection", "Report the selected text"),
        ("ui_view", NAME_ONLY),
        ("voice_call_talk", NAME_ONLY),
    ],
};

pub(super) const EVENTS: KindTable = KindTable {
    prefix: "stream_event/",
    kinds: &[
        ("message_start", "The model begins a message"),
        ("content_block_start", "A block begins"),
        ("content_block_delta", "More of a block"),
        ("content_block_stop", "A block ends"),
        ("message_delta", "Why the message stopped, and its usage"),
        ("message_stop", "The message ends"),
        ("ping", "Nothing; the stream is alive"),
        ("error", "The stream failed"),
    ],
};

pub(super) const DELTAS: KindTable = KindTable {
    prefix: "delta/",
    kinds: &[
        ("input_json_delta", "More of a tool call's input"),
        ("text_delta", "More text"),
        ("thinking_delta", "More thinking text, or only its size"),
        ("signature_delta", "A thinking block's signature, which shows nothing"),
        ("citations_delta", "A citation for the text"),
        ("compaction_delta", "A summary made by the API"),
    ],
};

pub(super) const BLOCKS: KindTable = KindTable {
    prefix: "block/",
    kinds: &[
        ("tool_result", "What a tool gave back"),
        ("text", "Text"),
        ("thinking", "Thinking, with or without its text"),
        ("redacted_thinking", "Thinking that was withheld"),
        ("tool_use", "A call of one of the CLI's tools"),
        ("image", "An image"),
        ("document", "A document"),
        ("search_result", "A search result that can be cited"),
        ("fallback", "The API switched to another model"),
        ("compaction", "A summary made by the API"),
        ("container_upload", "A file for the API's container"),
        ("server_tool_use", "A call of one of the API's tools"),
        ("advisor_tool_result", "The result of the API's advisor"),
        ("bash_code_execution_tool_result", "The result of the API's shell"),
        ("code_execution_tool_result", "The result of the API's code runner"),
        ("text_editor_code_execution_tool_result", "The result of the API's editor"),
        ("tool_search_tool_result", "The result of the API's tool search"),
        ("web_fetch_tool_result", "The result of the API's web fetch"),
        ("web_search_tool_result", "The result of the API's web search"),
        ("mcp_tool_use", "An MCP call made by the API"),
        ("mcp_tool_result", "The result of an MCP call made by the API"),
        ("mcp_tool_listing", "The tools of an MCP server that the API reaches"),
        ("tool_addition", "A tool became available"),
        ("tool_removal", "A tool is no longer available"),
    ],
};
