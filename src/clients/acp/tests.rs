//! An agent's lines, sound and with one fault each, beside the CLI's.

use super::*;
use crate::check::rules::BreachKind::{self, *};
use crate::clients::Decision;

/// An editor whose agent has opened the session `s`.
struct Editor {
    acp: Acp,
    effects: Effects,
    project: tempfile::TempDir,
}

fn models(current: &str) -> Value {
    let options = ["default", "haiku"].map(|id| json!({"value": id, "name": id}));
    json!([{"id": "m", "name": "Model", "category": "model", "type": "select", "currentValue": current, "options": options}])
}

fn chunk(kind: &str, text: &str) -> Value {
    json!({"sessionUpdate": format!("{kind}_message_chunk"), "content": {"type": "text", "text": text}})
}

fn call(more: Value) -> Value {
    let mut call = json!({"sessionUpdate": "tool_call", "toolCallId": "toolu_1", "title": "call"});
    more.as_object().into_iter().flatten().for_each(|(key, value)| call[key] = value.clone());
    call
}

fn permission(kinds: &[&str]) -> Value {
    let options = Vec::from_iter(kinds.iter().map(|kind| json!({"optionId": kind, "name": kind, "kind": kind})));
    json!({"sessionId": "s", "toolCall": {"toolCallId": "toolu_1"}, "options": options})
}

fn decision(always: bool, answers: Option<Value>) -> Action {
    Action::Answer { call: "toolu_1".into(), decision: Decision { allow: true, always, message: None, answers } }
}

impl Editor {
    fn new() -> Self {
        let mut editor =
            Self { acp: Acp::new(None), effects: Effects::default(), project: tempfile::tempdir().unwrap() };
        editor.tell(Action::Hello { version: 1 });
        let session = json!({"close": {}, "resume": {}});
        let offered =
            json!({"loadSession": true, "sessionCapabilities": session, "promptCapabilities": {"image": true}});
        editor.answer(json!({"protocolVersion": 1, "agentCapabilities": offered})).open(false);
        let modes = ["ask", "plan"].map(|id| json!({"id": id, "name": id}));
        let modes = json!({"currentModeId": "ask", "availableModes": modes});
        editor.answer(json!({"sessionId": "s", "modes": modes, "configOptions": models("default")}));
        editor
    }

    /// In a turn in which the model has said `Hello.`
    fn in_turn() -> Self {
        let mut editor = Self::new();
        editor.tell(Action::Prompt { text: "Hi.".into(), attachments: Vec::new() });
        editor.cli(json!({"type": "system", "subtype": "init"})).model(json!({"type": "text", "text": "Hello."}));
        editor
    }

    fn open(&mut self, resume: bool) -> &mut Self {
        self.tell(Action::Open { cli: "".into(), cwd: self.project.path().into(), resume, options: Options::default() })
    }

    fn tell(&mut self, action: Action) -> &mut Self {
        self.acp.tell(&action, &mut self.effects);
        self
    }

    fn cli(&mut self, message: Value) -> &mut Self {
        self.acp.overhear(&message);
        self
    }

    fn model(&mut self, block: Value) -> &mut Self {
        self.cli(json!({"type": "assistant", "message": {"content": [block]}}))
    }

    fn tool(&mut self, name: &str, input: Value, outcome: Value) -> &mut Self {
        self.model(json!({"type": "tool_use", "id": "toolu_1", "name": name, "input": input}));
        self.cli(
            json!({"type": "user", "message": {"content": [{"tool_use_id": "toolu_1"}]}, "tool_use_result": outcome}),
        )
    }

    fn hear(&mut self, mut line: Value) -> &mut Self {
        line["jsonrpc"] = "2.0".into();
        self.acp.hear(line, &mut self.effects).unwrap();
        self
    }

    fn answer(&mut self, result: Value) -> &mut Self {
        self.hear(json!({"id": self.acp.requests_sent, "result": result}))
    }

    fn fail(&mut self) -> &mut Self {
        let error = json!({"code": -32603, "message": "Internal error", "data": {"details": "No credit."}});
        self.hear(json!({"id": self.acp.requests_sent, "error": error}))
    }

    fn update(&mut self, update: Value) -> &mut Self {
        self.hear(json!({"method": "session/update", "params": {"sessionId": "s", "update": update}}))
    }

    fn ask(&mut self, method: &str, params: Value) -> &mut Self {
        self.hear(json!({"id": "r", "method": method, "params": params}))
    }

    fn end(&mut self, mut result: Value, reason: &str) -> &mut Self {
        result["type"] = "result".into();
        self.cli(result).answer(json!({"stopReason": reason}))
    }

    fn review(&mut self) -> &mut Self {
        self.acp.review(true, &mut self.effects);
        self
    }

    fn sent(&self) -> &Value {
        self.effects.lines.last().unwrap()
    }

    fn breaches(&self) -> Vec<BreachKind> {
        self.effects.breaches.iter().map(|breach| breach.kind).collect()
    }

    fn texts(&self) -> Vec<String> {
        self.acp.view().blocks.into_iter().skip(1).map(|block| block.text).collect()
    }

    async fn served(&mut self, method: &str, mut params: Value) -> Value {
        params["sessionId"] = "s".into();
        self.ask(method, params).acp.later.1.recv().await.unwrap()
    }
}

#[test]
fn an_update_is_held_to_the_schema_and_to_the_calls_before_it() {
    let usage = json!({"sessionUpdate": "usage_update", "used": 5, "size": 9});
    for (update, expected) in [
        (chunk("agent", "Hello."), &[][..]),
        (call(json!({"locations": [{"path": "/a"}, {"path": "C:\\a"}], "novel": 1})), &[]),
        (json!({"sessionUpdate": "_own"}), &[]),
        (usage, &[]),
        (chunk("agent", ""), &[EmptyChunk]),
        (json!({"sessionUpdate": "usage_update", "used": 5}), &[Schema]),
        (json!({"sessionUpdate": "novel"}), &[Schema]),
        (json!({"sessionUpdate": "plan", "entries": [{"content": "Sail"}]}), &[Schema]),
        (call(json!({"status": "done"})), &[Schema]),
        (call(json!({"content": [{"type": "text", "text": "Hello."}]})), &[Schema]),
        (call(json!({"locations": [{"path": "a.txt"}]})), &[RelativePath]),
        (call(json!({"sessionUpdate": "tool_call_update"})), &[UnknownCall]),
        (json!({"sessionUpdate": "current_mode_update", "currentModeId": "yolo"}), &[UnknownMode]),
        (json!({"sessionUpdate": "config_option_update", "configOptions": models("opus")}), &[UnknownValue]),
        (json!({"sessionUpdate": "subagent_update", "sessionId": "child"}), &[Unoffered]),
    ] {
        assert_eq!(Editor::in_turn().update(update.clone()).breaches(), expected, "{update}");
    }
    assert_eq!(Editor::in_turn().update(call(json!({}))).update(call(json!({}))).breaches(), [RepeatedCall]);
}

#[test]
fn an_update_for_another_session_is_not_shown() {
    let mut editor = Editor::in_turn();
    editor.hear(json!({"method": "session/update", "params": {"sessionId": "t", "update": chunk("agent", "Hello.")}}));
    assert_eq!((editor.breaches(), editor.texts()), (vec![OtherSession], vec![]));
}

#[test]
fn the_answer_says_how_the_turn_ended() {
    for (result, right, wrong) in [
        (json!({}), "end_turn", "refusal"),
        (json!({}), "end_turn", "cancelled"),
        (json!({"is_error": true, "stop_reason": "max_tokens"}), "max_tokens", "end_turn"),
        (json!({"is_error": true, "stop_reason": "refusal"}), "refusal", "max_tokens"),
        (json!({"is_error": true, "subtype": "error_max_turns"}), "max_turn_requests", "end_turn"),
    ] {
        assert_eq!(Editor::in_turn().end(result.clone(), right).breaches(), []);
        assert_eq!(Editor::in_turn().end(result, wrong).breaches(), [StopReason], "{wrong}");
    }
    assert_eq!(Editor::in_turn().end(json!({"is_error": true}), "end_turn").breaches(), [StopReason]);
    assert_eq!(Editor::in_turn().answer(json!({})).breaches(), [Schema]);
    assert_eq!(Editor::in_turn().hear(json!({"id": 3, "error": "No."})).breaches(), [Response]);
    let view = Editor::in_turn().fail().acp.view();
    assert_eq!((view.outcome, view.error.as_deref()), (Some(TurnOutcome::Error), Some("Internal error\nNo credit.")));
}

#[test]
fn the_code_for_signing_in_stands_only_for_that_failure() {
    for (failure, shown) in [("authentication_failed", "Not logged in"), ("billing_error", "Sign in")] {
        let (mut editor, content) = (Editor::in_turn(), json!([{"type": "text", "text": "Not logged in"}]));
        editor.cli(json!({"type": "assistant", "error": failure, "message": {"content": content}}));
        editor.hear(json!({"id": 3, "error": {"code": -32000, "message": "Sign in"}}));
        assert_eq!(editor.acp.view().error.unwrap(), shown);
    }
}

#[test]
fn the_code_for_signing_in_stands_for_the_clis_advice_to_do_so() {
    let (mut editor, content) = (Editor::in_turn(), json!([{"type": "text", "text": "Please run /login"}]));
    editor
        .cli(json!({"type": "assistant", "error": "unknown", "message": {"model": "<synthetic>", "content": content}}));
    editor.hear(json!({"id": 3, "error": {"code": -32000, "message": "Sign in"}}));
    assert_eq!(editor.acp.view().error.unwrap(), "Please run /login");
}

#[test]
fn a_cancelled_turn_ends_as_cancelled_and_then_says_no_more() {
    let cancelled = || {
        let mut editor = Editor::in_turn();
        editor.tell(Action::Interrupt).cli(json!({"type": "control_response"}));
        editor
    };
    assert_eq!(cancelled().end(json!({}), "cancelled").breaches(), []);
    assert_eq!(cancelled().end(json!({}), "end_turn").breaches(), [NotCancelled]);
    assert_eq!(cancelled().fail().breaches(), [NotCancelled]);
    assert_eq!(cancelled().end(json!({}), "cancelled").update(chunk("agent", "Hello.")).breaches(), [AfterCancel]);
    // The result may have reached the agent first.
    assert_eq!(Editor::in_turn().tell(Action::Interrupt).end(json!({}), "end_turn").breaches(), []);
}

#[test]
fn the_editor_marks_the_calls_that_a_cancel_has_left_unfinished() {
    for (reason, is_marked) in [("cancelled", true), ("end_turn", false)] {
        let mut editor = Editor::in_turn();
        editor.update(call(json!({}))).tool("Bash", json!({}), json!({}));
        is_marked.then(|| editor.tell(Action::Interrupt));
        assert_eq!(editor.end(json!({}), reason).acp.view().blocks[1].result.is_some(), is_marked);
    }
}

#[test]
fn output_belongs_in_a_turn_unless_a_background_command_caused_it() {
    assert_eq!(Editor::in_turn().end(json!({}), "end_turn").update(chunk("agent", "Hello.")).breaches(), [OutsideTurn]);
    for (task, expected) in [("local_bash", &[][..]), ("local_agent", &[OutsideTurn])] {
        let mut editor = Editor::in_turn();
        editor.cli(json!({"subtype": "task_started", "task_id": "t", "task_type": task})).end(json!({}), "end_turn");
        editor.cli(json!({"subtype": "task_notification", "task_id": "t"})).cli(json!({"subtype": "init"}));
        editor.model(json!({"type": "text", "text": "It is done."})).update(chunk("agent", "It is done."));
        assert_eq!(editor.breaches(), expected);
    }
}

#[test]
fn a_permission_follows_its_call_and_is_answered_as_the_person_chose() {
    let (method, all) = ("session/request_permission", permission(&["allow_always", "allow_once", "reject_once"]));
    assert_eq!(Editor::in_turn().ask(method, all.clone()).update(call(json!({}))).breaches(), [UnannouncedCall]);
    for (always, option) in [(false, "allow_once"), (true, "allow_always")] {
        let mut editor = Editor::in_turn();
        editor.update(call(json!({}))).ask(method, all.clone()).tell(decision(always, None));
        assert_eq!((editor.breaches(), &editor.sent()["result"]["outcome"]["optionId"]), (vec![], &json!(option)));
    }
    let mut editor = Editor::in_turn();
    assert_eq!(editor.update(call(json!({}))).ask(method, permission(&["allow_once"])).breaches(), [NoChoice]);
    assert!(editor.acp.offers(&decision(false, None)) && !editor.acp.offers(&decision(true, None)));
}

#[test]
fn the_answers_to_questions_fill_a_form() {
    let fields = json!({
        "way": {"type": "string", "oneOf": [{"const": "f", "title": "Ferry"}]},
        "bags": {"type": "array", "items": {"type": "string", "enum": ["Rope", "Tea", "Map"]}},
        "name": {"type": "string"},
    });
    let schema = json!({"type": "object", "properties": fields});
    let mut form =
        json!({"sessionId": "s", "toolCallId": "toolu_1", "mode": "form", "message": "?", "requestedSchema": schema});
    let mut editor = Editor::in_turn();
    assert_eq!(editor.ask("elicitation/create", form.clone()).acp.view().permissions, ["toolu_1"]);
    editor.tell(decision(false, Some(json!({"Who?": "Ada", "How?": "Ferry", "With?": "Rope, Map"}))));
    assert_eq!(editor.sent()["result"]["content"], json!({"name": "Ada", "way": "f", "bags": ["Rope", "Map"]}));

    let typed = decision(false, Some(json!({"With?": "Rope, a lamp"})));
    editor.ask("elicitation/create", form.clone()).tell(typed.clone());
    assert_eq!(editor.sent()["result"]["content"], json!({"name": "a lamp", "bags": ["Rope"]}));
    form["requestedSchema"]["properties"]["name"] = json!({"type": "boolean"});
    assert!(!editor.ask("elicitation/create", form).acp.offers(&typed));
    assert!(editor.acp.offers(&decision(false, Some(json!({"With?": "Rope, Map"})))));
}

#[test]
fn the_person_sees_the_command_that_they_allow() {
    let (input, asked) =
        (json!({"command": "rm log", "description": "Tidy"}), permission(&["allow_once", "reject_once"]));
    let content = json!([{"type": "content", "content": {"type": "text", "text": "`rm log`"}}]);
    for (title, content, expected) in
        [("rm log", None, &[][..]), ("Tidy", Some(content), &[]), ("Tidy", None, &[HiddenCommand])]
    {
        let mut editor = Editor::in_turn();
        editor.update(call(json!({"title": title, "rawInput": input, "content": content.unwrap_or(json!([]))})));
        assert_eq!(editor.ask("session/request_permission", asked.clone()).breaches(), expected, "{title}");
    }
}

#[test]
fn a_call_shows_the_images_in_its_content() {
    let image = json!({"type": "content", "content": {"type": "image", "mimeType": "image/png", "data": "cG5n"}});
    let view = Editor::in_turn().update(call(json!({"content": [image], "status": "completed"}))).acp.view();
    assert_eq!(view.blocks[1].images, 1);
}

#[test]
fn default_stands_for_the_model_of_the_first_turn() {
    let mut editor = Editor::new();
    for model in ["claude-opus", "claude-sonnet"] {
        assert_eq!(editor.cli(json!({"subtype": "init", "model": model})).acp.view().model.unwrap(), "claude-opus");
    }
    editor.tell(Action::SetModel { model: "haiku".into() }).answer(json!({"configOptions": models("haiku")}));
    editor.open(true).answer(json!({})).answer(json!({"configOptions": models("default")}));
    assert_eq!(
        editor.cli(json!({"subtype": "init", "model": "claude-haiku"})).acp.view().model.unwrap(),
        "claude-opus"
    );
}

#[test]
fn the_mode_the_model_and_attachments_go_by_what_is_offered() {
    let mut editor = Editor::new();
    let (plan, haiku) = (Action::SetMode { mode: "plan".into() }, Action::SetModel { model: "haiku".into() });
    assert!(editor.acp.offers(&plan) && !editor.acp.offers(&Action::SetMode { mode: "dontAsk".into() }));
    assert_eq!(editor.tell(plan.clone()).fail().acp.view().permission_mode, None);
    assert_eq!(editor.tell(plan).sent()["params"], json!({"modeId": "plan", "sessionId": "s"}));
    assert_eq!(editor.answer(json!({})).acp.view().permission_mode.unwrap(), "plan");
    assert_eq!(
        editor.tell(haiku.clone()).sent()["params"],
        json!({"configId": "m", "value": "haiku", "sessionId": "s"})
    );
    assert_eq!(editor.answer(json!({"configOptions": models("haiku")})).acp.view().model.unwrap(), "haiku");
    assert_eq!(editor.tell(haiku).answer(json!({"configOptions": []})).breaches(), [SettingsLeftOut]);

    let attaching =
        |name: &str| Action::Prompt { text: "See.".into(), attachments: vec![editor.project.path().join(name)] };
    let (image, document) = (attaching("a.png"), attaching("a.pdf"));
    fs::write(editor.project.path().join("a.png"), "png").unwrap();
    assert!(editor.acp.offers(&image) && !editor.acp.offers(&document));
    assert_eq!(
        editor.tell(image).sent()["params"]["prompt"][1],
        json!({"type": "image", "mimeType": "image/png", "data": "cG5n"})
    );
}

#[test]
fn a_diff_is_the_change_that_was_made() {
    for (path, old, new, expected) in [
        ("/p/list.txt", json!("tea\nrope\n"), "tea\nmap\n", &[][..]),
        ("/p/list.txt", json!("rope"), "map", &[]),
        ("/p/list.txt", json!(null), "tea\nmap\n", &[Diff]),
        ("/p/list.txt", json!("tea\nmap\n"), "tea\nrope\n", &[Diff]),
        ("/p/list.txt", json!("rope"), "map\nsalt", &[Diff]),
        ("/p/other.txt", json!("rope"), "map", &[Diff]),
    ] {
        let mut editor = Editor::in_turn();
        editor.tool(
            "Write",
            json!({"file_path": "list.txt", "content": "tea\nmap\n"}),
            json!({"originalFile": "tea\nrope\n"}),
        );
        editor.update(call(json!({"content": [{"type": "diff", "path": path, "oldText": old, "newText": new}]})));
        assert_eq!(editor.review().breaches(), expected, "{path} {old} {new}");
    }
}

#[test]
fn the_diff_of_an_edit_has_only_the_files_lines() {
    for (old, new, expected) in [
        ("tar", "lamp", &[][..]),
        ("rope\nhot tar", "rope\nhot lamp", &[]),
        ("hot tar\n No newline at end of file", "hot lamp", &[Diff]),
        ("hot tar", "hot lamp\n No newline at end of file", &[Diff]),
    ] {
        let (mut editor, input) =
            (Editor::in_turn(), json!({"file_path": "a", "old_string": "tar", "new_string": "lamp"}));
        editor.tool("Edit", input, json!({"originalFile": "rope\nhot tar"}));
        editor.update(call(json!({"content": [{"type": "diff", "path": "/a", "oldText": old, "newText": new}]})));
        assert_eq!(editor.review().breaches(), expected, "{old} {new}");
    }
}

#[test]
fn a_slash_command_is_a_part_of_the_conversation_if_the_model_answers_it() {
    for (model, is_part) in [("claude-opus", true), ("<synthetic>", false)] {
        let (mut editor, content) = (Editor::new(), json!([{"type": "text", "text": "Hello."}]));
        editor.tell(Action::Prompt { text: "/greet me".into(), attachments: Vec::new() });
        editor.cli(json!({"type": "assistant", "message": {"model": model, "content": content}}));
        let Acp { replay, transcript, wire, .. } = &editor.acp;
        assert_eq!(replay::lack(replay, transcript, wire).is_some_and(|it| it.contains("`/greet`")), is_part);
    }
}

#[test]
fn a_prompt_that_a_hook_blocks_need_not_be_replayed() {
    for is_kept in [true, false] {
        let mut editor = Editor::new();
        editor.tell(Action::Prompt { text: "Hi.".into(), attachments: Vec::new() });
        editor.cli(json!({"type": "system", "prompt_submit_outcome": {"prompt_kept": is_kept}}));
        let Acp { replay, transcript, wire, .. } = &editor.acp;
        assert_eq!(replay::lack(replay, transcript, wire).is_some(), is_kept);
    }
}

#[test]
fn usage_is_shown_and_its_size_is_the_models() {
    for (size, expected) in [(1000, &[][..]), (400, &[]), (200, &[ContextSize])] {
        let (mut editor, cost) = (Editor::in_turn(), json!({"amount": 0.5, "currency": "USD"}));
        editor.cli(json!({"type": "control_response", "response": {"response": {"rawMaxTokens": 400}}}));
        editor.update(json!({"sessionUpdate": "usage_update", "used": 70, "size": size, "cost": cost}));
        let view = editor.end(json!({"modelUsage": {"m": {"contextWindow": 1000}}}), "end_turn").acp.view();
        assert_eq!((view.context_tokens, view.cost_usd), (70, 0.5));
        assert_eq!(editor.review().breaches(), expected);
    }
}

#[test]
fn the_context_is_empty_only_if_the_cli_does_not_say_otherwise() {
    let reply =
        |model, tokens| json!({"type": "assistant", "message": {"model": model, "usage": {"input_tokens": tokens}}});
    let compacted =
        |left| json!({"type": "system", "subtype": "compact_boundary", "compact_metadata": {"post_tokens": left}});
    for (last, expected) in [
        (reply("<synthetic>", 0), &[ContextEmpty][..]),
        (reply("m", 0), &[]),
        (compacted(None), &[]),
        (compacted(Some(30)), &[ContextEmpty]),
    ] {
        let mut editor = Editor::in_turn();
        editor.cli(reply("m", 70)).cli(last).update(json!({"sessionUpdate": "usage_update", "used": 0, "size": 1000}));
        assert_eq!(editor.end(json!({}), "end_turn").breaches(), expected);
    }
}

#[test]
fn the_size_may_be_a_guess_only_until_the_person_chooses_a_model() {
    for (has_chosen, expected) in [(false, &[][..]), (true, &[ContextSize])] {
        let mut editor = Editor::new();
        if has_chosen {
            editor.tell(Action::SetModel { model: "haiku".into() }).answer(json!({"configOptions": models("haiku")}));
        }
        editor.tell(Action::Prompt { text: "Hi.".into(), attachments: Vec::new() });
        for size in [200, 1000] {
            editor.update(json!({"sessionUpdate": "usage_update", "used": 70, "size": size}));
        }
        editor.end(json!({"modelUsage": {"m": {"contextWindow": 1000}}}), "end_turn");
        assert_eq!(editor.review().breaches(), expected);
    }
}

#[test]
fn a_call_that_still_streams_is_the_models_whatever_its_id() {
    let kinds = |streamed: &str| {
        let mut editor = Editor::in_turn();
        editor.cli(json!({"type": "system", "subtype": "task_notification"}));
        editor.cli(json!({"type": "stream_event", "event": {"content_block": {"id": streamed}}}));
        editor.update(call(json!({"toolCallId": "call_1"}))).acp.view().blocks.pop().unwrap().kind
    };
    assert_eq!(["call_1", "call_2"].map(kinds), [BlockKind::Tool, BlockKind::Note]);
}

#[test]
fn a_plan_stands_for_the_call_that_makes_it() {
    for (name, input) in [
        ("TaskCreate", json!({"subject": "Sail"})),
        ("TodoWrite", json!({"todos": [{"content": "Sail"}]})),
        ("TodoWrite", json!({"todos": [{"content": "Set out", "activeForm": "Sail"}]})),
    ] {
        let mut editor = Editor::in_turn();
        assert_eq!(editor.tool(name, input, json!({})).texts(), [""; 0]);
        editor.update(
            json!({"sessionUpdate": "plan", "entries": [{"content": "Sail", "priority": "low", "status": "pending"}]}),
        );
        assert_eq!(editor.texts(), ["plan"]);
    }
}

#[test]
fn the_last_plan_is_the_clis_list() {
    let breaches = |entries: &[[&str; 2]]| {
        let mut editor = Editor::in_turn();
        for (id, subject) in [("1", "Sail"), ("2", "Moor")] {
            editor.tool("TaskCreate", json!({"subject": subject}), json!({"task": {"id": id}}));
        }
        editor.tool("TaskUpdate", json!({"taskId": "1", "status": "completed"}), json!({"success": true}));
        let entry = |[content, status]: &[&str; 2]| json!({"content": content, "priority": "low", "status": status});
        editor.update(json!({"sessionUpdate": "plan", "entries": Vec::from_iter(entries.iter().map(entry))}));
        editor.end(json!({}), "end_turn");
        editor.acp.review(false, &mut editor.effects);
        editor.breaches()
    };
    assert_eq!(breaches(&[["Sail", "completed"], ["Moor", "pending"]]), []);
    assert_eq!(breaches(&[["Moor", "pending"]]), []);
    assert_eq!(breaches(&[["Sail", "pending"], ["Moor", "pending"]]), [StalePlan]);
    assert_eq!(breaches(&[["Sail", "completed"]]), [StalePlan]);
}

#[test]
fn a_plan_that_waits_for_approval_is_shown_once() {
    let plan = json!({"sessionUpdate": "plan_update", "plan": {"type": "markdown", "planId": "p", "content": "Sail."}});
    let (proposal, asked) = (call(json!({"rawInput": {"plan": "Sail."}})), permission(&["allow_once", "reject_once"]));
    let method = "session/request_permission";
    assert_eq!(
        Editor::in_turn().update(proposal.clone()).ask(method, asked.clone()).update(plan.clone()).breaches(),
        []
    );
    assert_eq!(Editor::in_turn().update(plan).update(proposal).ask(method, asked).breaches(), [RepeatedPlan]);
}

#[test]
fn a_message_goes_on_past_other_blocks_only_if_it_has_an_id() {
    let shown = |id: Value| {
        let (mut editor, mut first, mut last) = (Editor::in_turn(), chunk("agent", "Hel"), chunk("agent", "lo."));
        (first["messageId"], last["messageId"]) = (id.clone(), id);
        editor.update(first).update(call(json!({}))).update(last).texts()
    };
    assert_eq!(shown("a".into()), ["Hello.", "call"]);
    assert_eq!(shown(Value::Null), ["Hel", "call", "lo."]);
}

#[tokio::test]
async fn a_replay_is_the_conversation() {
    let (prompt, answer) = (chunk("user", "Hi."), chunk("agent", "Hello."));
    for (replay, expected) in [
        (vec![&prompt, &answer], &[][..]),
        (vec![&answer], &[ReplayLacks]),
        (vec![&answer, &prompt], &[ReplayLacks]),
        (vec![&prompt, &answer, &prompt, &answer], &[ReplayAdds]),
        (vec![&prompt, &answer, &chunk("user", "<command-name>/model")], &[ReplayAdds]),
        (vec![&prompt, &chunk("user", "<system-reminder>Be brief.</system-reminder>"), &answer], &[ReplayAdds]),
        (vec![&prompt, &chunk("agent", "Please run /login"), &answer], &[ReplayAdds]),
    ] {
        let mut editor = Editor::in_turn();
        editor.update(answer.clone()).end(json!({}), "end_turn").review();
        while let Some(request) = editor.acp.requests.values().next() {
            if matches!(request, Request::Load(_)) {
                replay.iter().for_each(|update| _ = editor.update((*update).clone()));
            }
            editor.answer(json!({}));
        }
        assert_eq!((editor.breaches(), editor.texts()), (expected.into(), vec!["Hello.".into()]), "{replay:?}");
        assert_eq!(editor.update(answer.clone()).breaches().last(), Some(&AfterLoad));
    }
    assert_eq!(Editor::new().review().fail().answer(json!({})).fail().fail().breaches(), [LoadFailed]);
    assert_eq!(Editor::new().open(true).answer(json!({})).update(prompt).breaches(), [ReplayOnResume]);
}

#[tokio::test]
async fn files_are_read_and_written_only_in_the_project() {
    let (mut editor, elsewhere) = (Editor::new(), tempfile::tempdir().unwrap());
    let path = editor.project.path().join("new/list.txt");
    assert_eq!(
        editor.served("fs/write_text_file", json!({"path": path, "content": "a\nb\nc\n"})).await["result"],
        json!({})
    );
    let read = editor.served("fs/read_text_file", json!({"path": path, "line": 2, "limit": 1})).await;
    assert_eq!(read["result"]["content"], "b\n");
    let outside = elsewhere.path().join("a");
    let round_about = editor.project.path().join("none/../..").join(elsewhere.path().file_name().unwrap()).join("a");
    for path in [&outside, &round_about] {
        assert!(editor.served("fs/write_text_file", json!({"path": path, "content": ""})).await["error"].is_object());
    }
    assert!(!outside.exists() && editor.breaches().is_empty());
    editor.served("fs/read_text_file", json!({"path": "new/list.txt"})).await;
    assert_eq!(editor.breaches(), [RelativePath]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_terminal_runs_a_command_with_the_agents_variables() {
    let (mut editor, id) = (Editor::new(), json!({"terminalId": "0"}));
    editor.acp.inherit(vec![("WORD".into(), "éé".into())]);
    let create = json!({"command": "printf \"$WORD$HOME\"; exit 3", "outputByteLimit": 3});
    assert_eq!(editor.served("terminal/create", create).await["result"], id);
    assert_eq!(editor.served("terminal/wait_for_exit", id.clone()).await["result"]["exitCode"], 3);
    let output = editor.served("terminal/output", id.clone()).await;
    assert_eq!(output["result"], json!({"output": "é", "truncated": true, "exitStatus": {"exitCode": 3}}));
    editor.served("terminal/release", id.clone()).await;
    assert!(editor.served("terminal/output", id).await["error"].is_object());

    let id = editor.served("terminal/create", json!({"command": "while :; do :; done"})).await["result"].take();
    editor.served("terminal/kill", id.clone()).await;
    assert_eq!(editor.served("terminal/wait_for_exit", id).await["result"]["signal"], "SIGKILL");
}
