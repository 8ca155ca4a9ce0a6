//! The rules about what an ACP agent tells its editor. conform is that editor: it notes each breach in the recording
//! as it reads the agent's line, and the judge reports it under one of these rules.

mod breach;

pub use breach::{Breach, BreachKind};

use super::prelude::*;

macro_rules! rules {
    ($($module:ident::$rule:ident $name:literal { $($field:ident: $text:literal,)* })*) => {$(
        pub mod $module {
            use super::*;

            #[derive(Default)]
            pub struct $rule;

            impl Rule for $rule {
                const ABOUT: About = About { name: $name, level: Error, judges: &[], $($field: $text),* };
            }
        }
    )*};
}

rules! {
    acp_message::AcpMessage "acp-message" {
        broken_when: "A message does not fit ACP's schema, needs a capability that the editor did not offer, or is \
            a chunk with no text.",
        but_not: "Keys that the schema does not know. Methods and updates whose names start with `_`.",
        why: "An editor drops what it can't read, or the whole connection. It draws an empty chunk as an empty \
            message.",
        fix: "Build messages with the types of an ACP SDK, and send no chunk for an empty delta.",
    }
    acp_path::AcpPath "acp-path" {
        broken_when: "A call's location or diff, or a request for a file or a terminal, has a relative path.",
        but_not: "A path in a title, or in `rawInput`.",
        why: "The editor can't open the file, or opens another.",
        fix: "The CLI takes relative paths from the model, so resolve each against the session's `cwd`.",
    }
    acp_session::AcpSession "acp-session" {
        broken_when: "A message names another session. Or the current mode or setting is none of those offered, an \
            answer leaves settings out, or the context's `size` is not the model's.",
        but_not: "An update that comes before the answer to `session/new`, and names that session.",
        why: "The editor drops the message, or shows a state that the session is not in.",
        fix: "Use the id that you gave the editor, and never the CLI's, which `/clear` changes. Answer with all \
            settings. The size is the `contextWindow` in the CLI's `modelUsage`, or the `rawMaxTokens` of \
            `get_context_usage`.",
    }
    acp_turn::AcpTurn "acp-turn" {
        broken_when: "A prompt's answer does not say how the turn ended: `cancelled` after `session/cancel`, \
            `max_tokens`, `max_turn_requests` or `refusal` for those, and an error for any other failure. Or the \
            turn's output, or its subagent's, comes after that answer.",
        but_not: "A turn that ended before the agent could read the cancel. A turn that the CLI starts by itself \
            for a background command, which may never end.",
        why: "The user takes half an answer for the whole, and many editors drop what comes between turns.",
        fix: "Take the reason from the `result`'s `is_error`, `subtype` and `stop_reason`. Send every update first, \
            and keep the turn open while a subagent runs.",
    }
    acp_call::AcpCall "acp-call" {
        broken_when: "An update or a permission request names a call that was not announced, a call is announced \
            twice, or its diff is not the change that was made. Or a permission request has no option that allows, \
            has none that rejects, or shows a command's description and not the command.",
        but_not: "A diff of only the lines that changed.",
        why: "The editor drops the update, or asks the user to allow something that it can't show.",
        fix: "The CLI's permission request can overtake its call, so announce the call at whichever comes first. A \
            heartbeat's call is its `parent_tool_use_id`. The old text of a file is in the `tool_use_result`.",
    }
    acp_plan::AcpPlan "acp-plan" {
        broken_when: "The last plan lacks a task that is still to do, or has one in another status than the CLI. Or a \
            plan that waits for approval is shown twice, as a plan and as a call.",
        but_not: "A plan that leaves out what is done. An agent that sends no plan, and shows the calls.",
        why: "The user loses track of what is left to do, or reads a plan twice.",
        fix: "Apply each `TaskCreate`, `TaskUpdate` and `TodoWrite` to one list, and send all of it. Restore that list \
            from the history when a session is resumed.",
    }
    acp_replay::AcpReplay "acp-replay" {
        broken_when: "`session/load` fails, leaves out a prompt, an answer or a call, changes their order, or adds \
            what the editor was never shown. Or history comes after its answer, or with `session/resume`.",
        but_not: "Thinking, a subagent's work, a turn that failed or was stopped, and all before a compaction may \
            be left out.",
        why: "The user opens a conversation again, and finds another.",
        fix: "Send the history through the same code as a live turn, and leave out the lines that the CLI wrote \
            itself.",
    }
}
