//! Each rule about the client is handed a view with the very bug that it is named for, through the library.

use std::collections::BTreeSet;

use conform::{Block, BlockKind, Client, Event, Lacks, Shows, State, TurnOutcome, View};

use crate::edit::Edit;
use crate::support::repo;

#[path = "../../examples/rust/chat.rs"]
pub mod chat;
use chat::Chat;

/// A sound client that misses some events, and whose view is then spoilt.
struct Faulty {
    chat: Chat,
    misses: fn(&Event) -> bool,
    spoil: fn(&mut View),
}

impl Client for Faulty {
    const SHOWS: &[Shows] = Chat::SHOWS;
    const LACKS: &[Lacks] = Chat::LACKS;

    fn handle(&mut self, event: Event) {
        if !(self.misses)(&event) {
            self.chat.handle(event);
        }
    }

    fn view(&self) -> View {
        let mut view = self.chat.view();
        (self.spoil)(&mut view);
        view
    }
}

fn broken_rules(captures: &str, misses: fn(&Event) -> bool, spoil: fn(&mut View)) -> Vec<&'static str> {
    let new_client = || Faulty { chat: Chat::default(), misses, spoil };
    let report = conform::check(repo(&format!("captures/{captures}.jsonl")), new_client).unwrap();
    assert_eq!(report.passed(), report.findings().is_empty());
    report.findings().iter().map(|finding| finding.rule).collect::<BTreeSet<_>>().into_iter().collect()
}

fn spoilt(captures: &str, spoil: fn(&mut View)) -> Vec<&'static str> {
    broken_rules(captures, |_| false, spoil)
}

fn missing(captures: &str, misses: fn(&Event) -> bool) -> Vec<&'static str> {
    broken_rules(captures, misses, |_| {})
}

fn received(event: &Event, text: &str) -> bool {
    matches!(event, Event::Received { line, .. } if line.contains(text))
}

fn each(view: &mut View, kind: BlockKind) -> impl Iterator<Item = &mut Block> {
    view.blocks.iter_mut().filter(move |block| block.kind == kind)
}

#[test]
fn the_example_passes_every_capture_and_shows_all_but_streaming() {
    let report = conform::check(repo("captures"), Chat::default).unwrap();
    assert!(report.passed() && report.findings().is_empty(), "{report}");
    assert_eq!(report.not_checked(), ["streaming-shown"]);
}

fn join_texts(view: &mut View, between: &str) {
    view.blocks.retain(|block| block.kind != BlockKind::Note);
    view.blocks.sort_by_key(|block| !matches!(block.kind, BlockKind::Prompt | BlockKind::Text));
    view.blocks.dedup_by(|next, block| {
        let joins = [next.kind, block.kind] == [BlockKind::Text; 2] && next.parent == block.parent;
        block.text.extend([between, &next.text].into_iter().filter(|_| joins));
        joins
    });
}

fn label(view: &mut View) {
    each(view, BlockKind::Text).for_each(|block| block.text.insert_str(0, "Claude: "));
    each(view, BlockKind::Prompt).for_each(|block| block.text.insert_str(0, "❯ "));
}

#[test]
fn what_is_only_drawn_differently_is_no_fault() {
    assert_eq!(spoilt("*", |view| join_texts(view, " ")), [""; 0]);
    let decorate = |view: &mut View| {
        label(view);
        join_texts(view, "\n\n---\n\n");
        each(view, BlockKind::Text).for_each(|block| block.text.push('\n'));
        for result in each(view, BlockKind::Tool).filter_map(|call| call.result.as_mut()).filter(|it| it.len() > 10) {
            result.replace_range(result.ceil_char_boundary(10).., "… (more)");
        }
    };
    assert_eq!(spoilt("*", decorate), [""; 0]);
    let remark = |view: &mut View| each(view, BlockKind::Text).take(1).for_each(|it| it.text += " *[stopped]*");
    assert_eq!(spoilt("text", remark), ["text-altered"]);
}

#[test]
fn blocks_ordered() {
    for capture in ["text", "thinking-interleaved", "queued-messages"] {
        assert_eq!(spoilt(capture, |view| view.blocks.reverse()), ["blocks-ordered"], "{capture}");
    }
    let reverse_calls = |view: &mut View| {
        let calls: Vec<_> = view.blocks.extract_if(.., |block| block.kind == BlockKind::Tool).collect();
        view.blocks.extend(calls.into_iter().rev());
    };
    assert_eq!(spoilt("image-result", reverse_calls), ["blocks-ordered"]);
    assert_eq!(spoilt("tools-parallel", reverse_calls), [""; 0]);
}

#[test]
fn text_altered() {
    let rule = ["text-altered"];
    assert_eq!(spoilt("answer-markdown", |view| join_texts(view, "")), rule);
    assert_eq!(spoilt("document-prompt", |view| join_texts(view, "")), [""; 0]);
    assert_eq!(spoilt("text", |view| each(view, BlockKind::Text).for_each(|it| it.text += " Bye.")), rule);
    assert_eq!(spoilt("text", |view| each(view, BlockKind::Prompt).for_each(|it| it.text.insert_str(0, "Now "))), rule);
    assert_eq!(spoilt("text", |view| each(view, BlockKind::Text).for_each(|it| it.text.insert_str(0, "You: "))), rule);
    assert_eq!(spoilt("text", |view| each(view, BlockKind::Text).for_each(|it| it.text.insert_str(0, "null: "))), rule);
    let escape = |view: &mut View| each(view, BlockKind::Text).for_each(|it| it.text = it.text.replace('<', "&lt;"));
    assert_eq!(spoilt("answer-markdown", escape), rule);
    let new_client = || Faulty { chat: Chat::default(), misses: |_| false, spoil: escape };
    let report = conform::check(repo("captures/answer-markdown.jsonl"), new_client).unwrap().to_string();
    assert!(report.contains("`draft < height") && report.contains("`draft &lt; height"), "{report}");
}

#[test]
fn speaker_kept() {
    fn repeat(view: &mut View, kind: BlockKind, shown_as: BlockKind) {
        let copies: Vec<_> = each(view, kind).map(|block| Block::new(shown_as, &block.text)).collect();
        view.blocks.extend(copies);
    }
    assert_eq!(spoilt("thinking-summarized", |it| repeat(it, BlockKind::Thinking, BlockKind::Text)), ["speaker-kept"]);
    assert_eq!(spoilt("text", |view| repeat(view, BlockKind::Prompt, BlockKind::Text)), ["speaker-kept"]);
    let show_error = |view: &mut View| {
        let error = view.error.as_ref().filter(|_| !view.blocks.is_empty());
        view.blocks.extend(error.map(|it| Block::new(BlockKind::Text, format!("It went wrong, as {it}"))));
    };
    assert_eq!(spoilt("{max-turns,api-error}", show_error), [""; 0]);
}

#[test]
fn debris_shown() {
    assert_eq!(
        spoilt("text", |view| view.blocks.push(Block::new(BlockKind::Note, "Cost: undefined"))),
        ["debris-shown"]
    );
    let stringify = |view: &mut View| {
        each(view, BlockKind::Tool)
            .filter_map(|call| call.result.as_mut())
            .for_each(|it| *it = "[object Object]".into())
    };
    assert_eq!(spoilt("server-tools", stringify), ["debris-shown"]);
    let untitle = |view: &mut View| each(view, BlockKind::Tool).for_each(|call| call.text = "None".into());
    assert_eq!(spoilt("permission-allow", untitle), ["debris-shown"]);
}

#[test]
fn state_shown() {
    assert_eq!(spoilt("text", |view| view.state = State::Ready), ["state-shown"]);
    fn swap(view: &mut View, from: State, to: State) {
        view.state = if view.state == from { to } else { view.state };
    }
    assert_eq!(spoilt("text", |view| swap(view, State::Ready, State::Errored)), ["state-shown"]);
    assert_eq!(spoilt("text", |view| swap(view, State::Ready, State::Starting)), ["state-shown"]);
    assert_eq!(spoilt("text", |view| swap(view, State::Streaming, State::WaitingPermission)), ["state-shown"]);
    assert_eq!(spoilt("max-turns", |view| swap(view, State::Ready, State::Errored)), [""; 0]);
}

#[test]
fn call_shown() {
    let finish = |view: &mut View| each(view, BlockKind::Tool).for_each(|call| _ = call.result.get_or_insert_default());
    assert_eq!(spoilt("permission-allow", finish), ["call-shown"]);
    assert_eq!(
        spoilt("permission-allow", |view| each(view, BlockKind::Tool).for_each(|it| it.text = "Bash".into())),
        ["call-shown"]
    );
    let rename = |view: &mut View| each(view, BlockKind::Tool).for_each(|it| it.text = "● Read(list.txt)".into());
    assert_eq!(spoilt("permission-allow", rename), ["call-shown"]);
    let as_last = |view: &mut View| {
        let last = each(view, BlockKind::Tool).last().map(|call| format!("Read({})", call.input["file_path"]));
        each(view, BlockKind::Tool).for_each(|call| call.text = last.clone().unwrap());
    };
    assert_eq!(spoilt("permission-parallel", as_last), ["call-shown"]);
    let as_own = |view: &mut View| {
        each(view, BlockKind::Tool).for_each(|call| call.text = format!("{} {}", call.name, call.input))
    };
    assert_eq!(spoilt("*", as_own), [""; 0]);
    assert_eq!(
        spoilt("permission-allow", |view| each(view, BlockKind::Tool).for_each(|it| it.text = "Saving".into())),
        [""; 0]
    );
}

#[test]
fn tool_details_shown() {
    let spoils: [fn(&mut View); 4] = [
        |view| each(view, BlockKind::Tool).for_each(|call| call.name.clear()),
        |view| each(view, BlockKind::Tool).for_each(|call| call.input = serde_json::json!({})),
        |view| each(view, BlockKind::Tool).for_each(|call| call.failed = false),
        |view| {
            each(view, BlockKind::Tool).filter_map(|call| call.result.as_mut()).for_each(|it| *it = it.replace(' ', ""))
        },
    ];
    for spoil in spoils {
        assert_eq!(spoilt("permission-deny", spoil), ["tool-details-shown"]);
    }
    fn cut_content(view: &mut View, mark: &str) {
        each(view, BlockKind::Tool).for_each(|call| call.input["content"] = format!("ro{mark}").into());
    }
    assert_eq!(spoilt("permission-deny", |view| cut_content(view, "")), ["tool-details-shown"]);
    assert_eq!(spoilt("permission-deny", |view| cut_content(view, "…")), [""; 0]);
    let tidy = |view: &mut View| {
        for call in each(view, BlockKind::Tool) {
            call.name = call.name.replace("mcp__", "").replace("__", ": ");
            call.input.as_object_mut().and_then(|input| input.remove("description"));
            match (&*call.name, &mut call.result) {
                ("Read", Some(text)) => {
                    *text = text.lines().map(|line| &line[line.len().min(2)..]).collect::<Vec<_>>().join("\n")
                }
                (_, Some(text)) if text.len() > 9 => text.replace_range(..text.ceil_char_boundary(3), "…"),
                _ => {}
            }
        }
    };
    for captures in ["*mcp*", "subagent", "file-overwritten"] {
        assert_eq!(spoilt(captures, tidy), [""; 0], "{captures}");
    }
}

#[test]
fn error_shown() {
    let rule = ["error-shown"];
    assert_eq!(spoilt("api-error", |view| view.error = None), rule);
    assert_eq!(spoilt("interrupt-streaming", |view| view.error = Some("[ede_diagnostic] stop".into())), rule);
    assert_eq!(spoilt("api-error", |view| view.error.iter_mut().for_each(|it| it.insert_str(0, "success: "))), rule);
    assert_eq!(spoilt("text", |view| view.error = Some("Overloaded".into())), rule);
    let complain = |view: &mut View| view.blocks.push(Block::new(BlockKind::Note, "Error: the request failed"));
    assert_eq!(spoilt("text", complain), rule);
    assert_eq!(spoilt("{api-retry,stream-cut,permission-deny,cli-prints-text}", complain), [""; 0]);
    fn after_stop(view: &mut View, words: &str) {
        view.error = (view.outcome == Some(TurnOutcome::Interrupted)).then(|| words.into());
    }
    assert_eq!(spoilt("interrupt-streaming", |view| after_stop(view, "error_during_execution")), rule);
    assert_eq!(spoilt("interrupt-streaming", |view| after_stop(view, "Error: the request was aborted")), [""; 0]);
    assert_eq!(
        spoilt("api-error", |view| view.error.iter_mut().for_each(|it| *it = it.replace("API Error: 400", "Sorry!"))),
        [""; 0]
    );
}

#[test]
fn context_mode_model_and_images_shown() {
    assert_eq!(spoilt("context-size", |view| view.context_tokens = 200), ["context-shown"]);
    assert_eq!(spoilt("context-size", |view| view.context_tokens += 20), [""; 0]);
    assert_eq!(spoilt("permission-modes", |view| view.permission_mode = Some("default".into())), ["mode-shown"]);
    assert_eq!(spoilt("set-model", |view| view.model = Some("opus".into())), ["model-shown"]);
    assert_eq!(spoilt("text", |view| view.model = Some("opus".into())), [""; 0]);
    assert_eq!(spoilt("text", |view| view.model = Some("claude".into())), ["model-shown"]);
    for capture in ["image-prompt", "image-result"] {
        assert_eq!(spoilt(capture, |view| view.blocks.iter_mut().for_each(|it| it.images = 0)), ["images-shown"]);
    }
}

#[test]
fn nothing_dropped() {
    let rule = ["nothing-dropped"];
    assert_eq!(spoilt("text", |view| view.blocks.retain(|block| block.kind != BlockKind::Prompt)), rule);
    assert_eq!(spoilt("text", |view| each(view, BlockKind::Text).for_each(|block| _ = block.text.pop())), rule);
    assert_eq!(spoilt("tools-parallel", |view| view.blocks.retain(|block| block.kind != BlockKind::Tool)), rule);
    assert_eq!(spoilt("permission-allow", |view| view.permissions.clear()), rule);
    assert_eq!(missing("tools-parallel", |event| received(event, "tool_result")), rule);
}

#[test]
fn thinking_preserved() {
    let rule = ["thinking-preserved"];
    assert_eq!(
        spoilt("thinking-summarized", |view| each(view, BlockKind::Thinking).for_each(|it| it.text.clear())),
        rule
    );
    assert_eq!(missing("thinking-omitted", |event| received(event, r#""subtype":"thinking_tokens""#)), rule);
    let at_turn_end =
        |view: &mut View| view.blocks.retain(|it| it.kind != BlockKind::Thinking || view.state != State::Ready);
    assert_eq!(spoilt("thinking-summarized", at_turn_end), rule);
}

#[test]
fn compacting_cleared() {
    let rule = ["compacting-cleared"];
    assert_eq!(missing("compact-failed", |event| received(event, "compact_result")), rule);
    assert!(missing("killed-compacting", |event| *event == Event::Exit).contains(&rule[0]));
    assert!(missing("compact-auto", |event| *event == Event::Shutdown).contains(&rule[0]));
    assert!(missing("compact-auto", |event| *event == Event::Switch).contains(&rule[0]));
}

#[test]
fn empty_thinking_indicator() {
    let rule = ["empty-thinking-indicator"];
    assert_eq!(
        spoilt("thinking*", |view| each(view, BlockKind::Thinking).for_each(|block| block.foldout = true)),
        rule
    );
    assert_eq!(spoilt("thinking-omitted", |view| view.blocks.retain(|block| block.kind != BlockKind::Thinking)), rule);
}

#[test]
fn compacting_shown() {
    assert_eq!(missing("compact-auto", |event| received(event, r#""subtype":"status""#)), ["compacting-shown"]);
    assert_eq!(spoilt("text", |view| view.compacting = true), ["compacting-shown"]);
}

#[test]
fn a_command_that_waits_for_its_turn_is_no_compaction_yet() {
    /// Waits for the CLI's status, and does not say so.
    #[derive(Default)]
    struct Late(Chat);
    impl Client for Late {
        const SHOWS: &[Shows] = &[Shows::Compacting];
        const LACKS: &[Lacks] = &[Lacks::SilenceTimeout, Lacks::Reload];

        fn handle(&mut self, event: Event) {
            self.0.handle(event);
        }

        fn view(&self) -> View {
            self.0.view()
        }
    }
    let passes = |name| conform::check(repo(&format!("captures/{name}.jsonl")), Late::default).unwrap().passed();
    assert_eq!(["compact-manual", "compact-queued-block"].map(passes), [false, true]);
}

#[test]
fn a_change_of_permission_mode_does_not_end_compaction() {
    let change = Edit::of("permission-modes").record(r#""status":null,"permissionMode""#);
    let edit = Edit::of("compact-failed");
    let session = edit.record("compact_result")["msg"]["session_id"].take();
    let edit = edit.insert_before("compact_result", change).set(r#""status":null"#, "/session_id", session);
    assert_eq!(edit.run(&["show"]).stdout, Edit::of("compact-failed").run(&["show"]).stdout);
    let folder = edit.saved();
    let report = conform::check(folder.path(), Chat::default).unwrap();
    assert!(report.findings().is_empty(), "{report}");

    /// Takes every null status for the end.
    #[derive(Default)]
    struct Hasty(Chat);
    impl Client for Hasty {
        const SHOWS: &[Shows] = &[Shows::Compacting];
        const LACKS: &[Lacks] = Chat::LACKS;

        fn handle(&mut self, event: Event) {
            self.0.handle(if received(&event, r#""status":null"#) { Event::Exit } else { event });
        }

        fn view(&self) -> View {
            self.0.view()
        }
    }
    let report = conform::check(folder.path(), Hasty::default).unwrap();
    let found: Vec<_> = report.findings().iter().map(|finding| (finding.rule, finding.severity)).collect();
    assert_eq!(found, [("compacting-shown", conform::Severity::Error)], "{report}");
}

#[test]
fn redacted_thinking_noted() {
    assert_eq!(spoilt("thinking*", |view| view.blocks.retain(|block| !block.redacted)), ["redacted-thinking-noted"]);
    let swallow = |view: &mut View| {
        let swallowed = view.blocks.extract_if(.., |block| block.foldout).map(|block| block.text).collect();
        view.blocks
            .iter_mut()
            .find(|block| block.redacted)
            .into_iter()
            .for_each(|block| block.text.clone_from(&swallowed));
    };
    assert_eq!(spoilt("thinking-after-redacted", swallow), ["redacted-thinking-noted"]);
}

#[test]
fn text_duplicated() {
    let noted = |view: &mut View| {
        let notes: Vec<_> = each(view, BlockKind::Text).map(|it| Block::new(BlockKind::Note, &*it.text)).collect();
        view.blocks.extend(notes);
    };
    assert_eq!(spoilt("text", noted), ["text-duplicated"]);
    let abandoned = |view: &mut View| {
        if view.outcome.is_some() {
            view.blocks.push(Block::new(BlockKind::Note, "The ferry left at dawn with nobody at the"));
        }
    };
    assert_eq!(spoilt("stream-cut", abandoned), ["text-duplicated"]);
    assert_eq!(spoilt("text", |view| view.blocks.extend(view.blocks.clone())), ["text-duplicated"]);
    assert_eq!(
        spoilt("text", |view| each(view, BlockKind::Text).for_each(|it| it.text = it.text.repeat(2))),
        ["text-duplicated"]
    );
}

#[test]
fn a_new_session_starts_empty() {
    assert!(missing("permission-allow", |event| *event == Event::Switch).contains(&"nothing-invented"));
}

#[test]
fn subagent_nested() {
    assert_eq!(
        spoilt("subagent*", |view| view.blocks.iter_mut().for_each(|block| block.parent = None)),
        ["subagent-nested"]
    );
}

#[test]
fn turn_closed() {
    assert_eq!(spoilt("text", |view| view.state = State::ToolRunning), ["turn-closed"]);
    assert_eq!(missing("interrupt-permission", |event| received(event, "control_cancel_request")), ["turn-closed"]);
    assert_eq!(missing("killed-streaming", |event| *event == Event::Exit), ["turn-closed"]);
}

#[test]
fn outcome_shown() {
    assert_eq!(spoilt("killed-streaming", |view| view.outcome = Some(TurnOutcome::Success)), ["outcome-shown"]);
    let rule = ["outcome-shown"];
    assert_eq!(spoilt("api-error", |view| view.outcome = Some(TurnOutcome::Success)), rule);
    assert_eq!(spoilt("max-turns", |view| view.outcome = Some(TurnOutcome::Interrupted)), rule);
    assert_eq!(spoilt("interrupt-permission", |view| view.outcome = Some(TurnOutcome::Error)), rule);
    assert_eq!(spoilt("text", |view| view.outcome = None), rule);
    assert_eq!(spoilt("compact-nothing", |view| view.outcome = Some(TurnOutcome::Error)), [""; 0]);
}

#[test]
fn cost_shown() {
    assert_eq!(spoilt("queued-messages", |view| view.cost_usd *= 1.5), ["cost-shown"]);
    assert_eq!(spoilt("text", |view| view.cost_usd = 0.0), ["cost-shown"]);
    assert_eq!(spoilt("*", |view| view.cost_usd = (view.cost_usd * 1e4).round() / 1e4), [""; 0]);
}

#[test]
fn session_id_kept() {
    assert_eq!(spoilt("text", |view| view.session_id = None), ["session-id-kept"]);
    assert_eq!(spoilt("text", |view| view.session_id = Some("another".into())), ["session-id-kept"]);
}

#[test]
fn tasks_shown() {
    let rule = ["tasks-shown"];
    assert_eq!(spoilt("subagent-background", |view| view.tasks.clear()), rule);
    assert_eq!(spoilt("subagent", |view| view.tasks.clear()), [""; 0]);
    assert_eq!(
        missing("subagent", |event| received(event, "task_updated") || received(event, "task_notification")),
        rule
    );
    assert_eq!(missing("subagent*", |event| received(event, "task_updated")), [""; 0]);
}

#[test]
fn structured_output_shown() {
    let rule = ["structured-output-shown"];
    assert_eq!(spoilt("structured-output", |view| drop(view.structured_output.take())), rule);
    assert_eq!(spoilt("structured-output", |view| view.structured_output["capital"] = "Lima".into()), rule);
    assert_eq!(spoilt("text", |view| view.structured_output = true.into()), rule);
}

#[test]
fn nothing_invented() {
    let rule = ["nothing-invented"];
    assert_eq!(spoilt("text", |view| view.blocks.push(Block::new(BlockKind::Tool, "Bash"))), rule);
    assert_eq!(spoilt("text", |view| view.blocks.push(Block::new(BlockKind::Text, "Welcome!"))), rule);
    let repeat_calls = |view: &mut View| {
        let calls: Vec<Block> = each(view, BlockKind::Tool).map(|call| call.clone()).collect();
        view.blocks.extend(calls);
    };
    assert_eq!(spoilt("tools-parallel", repeat_calls), rule);
    assert_eq!(spoilt("*", |view| view.blocks.push(Block::new(BlockKind::Note, "Welcome!"))), [""; 0]);
}

#[test]
fn a_system_line_may_be_shown_as_a_call() {
    #[derive(Default)]
    struct Recalling(Chat, Vec<Block>);
    impl Client for Recalling {
        const SHOWS: &[Shows] = &[Shows::Text, Shows::Tools];
        fn handle(&mut self, event: Event) {
            if received(&event, "memory_recall") {
                self.1.push_mut(Block::new(BlockKind::Tool, "Recall")).id = "recall-1".into();
            }
            self.0.handle(event);
        }
        fn view(&self) -> View {
            let mut view = self.0.view();
            view.blocks.extend(self.1.clone());
            view
        }
    }
    let passes = |uuid: &str| {
        let line = serde_json::json!({"type": "system", "subtype": "memory_recall", "memories": [], "uuid": uuid});
        let folder = Edit::of("text").insert_before("message_start", crate::edit::said("cli", line)).saved();
        conform::check(folder.path(), Recalling::default).unwrap().passed()
    };
    assert_eq!(["recall-1", "another"].map(passes), [true, false]);
}

#[test]
fn a_client_that_shows_little_may_not_invent_either() {
    #[derive(Default)]
    struct Greeter(Chat);
    impl Client for Greeter {
        const SHOWS: &[Shows] = &[Shows::Text, Shows::Tools];
        fn handle(&mut self, event: Event) {
            self.0.handle(event);
        }
        fn view(&self) -> View {
            let mut view = self.0.view();
            view.blocks.extend([Block::new(BlockKind::Text, "Welcome!"), Block::new(BlockKind::Tool, "Setup")]);
            view
        }
    }
    let report = conform::check(repo("captures/tools-parallel.jsonl"), Greeter::default).unwrap();
    assert_eq!(Vec::from_iter(report.findings().iter().map(|it| it.rule)), ["nothing-invented"; 2]);
}

#[test]
fn a_client_that_shows_nothing_is_an_error() {
    struct Blank;
    impl Client for Blank {
        const SHOWS: &[Shows] = &[];
        fn handle(&mut self, _: Event) {}
        fn view(&self) -> View {
            View::default()
        }
    }
    let error = conform::check(repo("captures/text.jsonl"), || Blank).unwrap_err();
    assert!(error.to_string().starts_with("no rule could be checked"), "{error}");
    assert!(conform::check(repo("captures/nowhere"), Chat::default).is_err());
}
