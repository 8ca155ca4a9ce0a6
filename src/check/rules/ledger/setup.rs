//! What the client asked of the session, in its flags and its `initialize`.

use crate::capture::Header;
use crate::protocol::{Body, Message, Raw, System};

const DISPLAY_HOOK: &str = "MessageDisplay";

#[derive(Default)]
pub struct Setup {
    /// The event and the matcher of each hook that the client registered.
    hooks: Vec<(String, String)>,
    pub dialog_kinds: Vec<String>,
    pub is_initialized: bool,
    /// A JSON Schema was given for the result.
    pub wants_structured_output: bool,
    /// A hook may replace the text that was streamed.
    pub replaces_text: bool,
}

impl Setup {
    pub fn new(header: &Header) -> Self {
        let mut settings = header.files.values().map(String::as_str).chain(header.flag("--settings"));
        Self {
            wants_structured_output: header.has_any(&["--json-schema"]),
            replaces_text: settings.any(|text| text.contains(DISPLAY_HOOK)),
            ..Self::default()
        }
    }

    /// Whether a hook of the client's is certain to be called for the event. `tool` is empty if it is about none.
    pub fn has_hook(&self, event: &str, tool: &str) -> bool {
        let matches = |matcher: &str| matches!(matcher, "" | "*" | ".*") || matcher.split('|').any(|name| name == tool);
        self.hooks.iter().any(|(registered, matcher)| registered == event && matches(matcher))
    }

    pub fn initialize(&mut self, fields: Raw) {
        let items = |key| fields.get(key).map(Raw::items).unwrap_or_default();
        self.dialog_kinds =
            items("supportedDialogKinds").into_iter().filter_map(|it| Some(it.string()?.to_string())).collect();
        self.wants_structured_output |= fields.get("jsonSchema").is_some_and(Raw::is_object);
        self.is_initialized = true;
        self.hooks.clear();
        for (event, hooks) in fields.get("hooks").map(Raw::entries).unwrap_or_default() {
            let matchers = hooks.items().into_iter().map(|hook| hook.string_at("matcher").unwrap_or_default());
            self.hooks.extend(matchers.map(|matcher| (event.to_owned(), matcher.to_string())));
        }
    }

    #[inline]
    pub fn observe(&mut self, message: &Message, client_spoke: bool) {
        let is_display = |event: Option<Raw>| event.and_then(Raw::string).as_deref() == Some(DISPLAY_HOOK);
        self.replaces_text |= match &message.body {
            Body::System(System::Hook) => is_display(message.get("hook_event")),
            Body::Request(request) if !client_spoke => {
                is_display(request.fields.get("input").and_then(|input| input.get("hook_event_name")))
            }
            Body::Response(response) => {
                response.payload.and_then(|it| it.get("hookSpecificOutput")?.get("displayContent")).is_some()
            }
            _ => false,
        };
    }
}
