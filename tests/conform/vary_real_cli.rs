//! The variants that stand for an odd reply of the API, held against what the real CLI makes of such a reply.

use std::cell::RefCell;
use std::fs;

use conform::{Client, Event, Lacks, Shows, Vary, View};
use serde_json::{Value, json};

use crate::client_rules::chat::Chat;
use crate::desk::{capture, parsed};
use crate::support::{PINNED_CLI, run};

/// The replies to one prompt, and what they bring about: lines in a row, each holding all the texts that `&` joins.
struct Oddity {
    replies: Vec<Value>,
    shape: Vec<String>,
}

fn oddity(replies: &[Value], shape: &[&str]) -> Oddity {
    Oddity { replies: replies.into(), shape: shape.iter().map(|line| line.to_string()).collect() }
}

impl Oddity {
    fn is_in(&self, lines: &[String]) -> bool {
        let fits = |(line, texts): (&String, &String)| texts.split(" & ").all(|text| line.contains(text));
        lines.windows(self.shape.len()).any(|lines| lines.iter().zip(&self.shape).all(fits))
    }
}

/// The lines that come of the API's replies.
fn of_replies<'a>(lines: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    let is_of_reply =
        |it: &&Value| it["type"] == "stream_event" || it["type"] == "assistant" || it["subtype"] == "api_retry";
    lines.into_iter().filter(is_of_reply).map(Value::to_string).collect()
}

fn event(event: Value) -> Value {
    json!({"event": event.to_string()})
}

fn opened(index: u8, block: Value, deltas: &[Value]) -> Vec<Value> {
    let start = json!({"type": "content_block_start", "index": index, "content_block": block});
    let deltas = deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta}));
    [start].into_iter().chain(deltas).map(event).collect()
}

fn streamed(index: u8, block: Value, deltas: &[Value]) -> Vec<Value> {
    [opened(index, block, deltas), vec![event(json!({"type": "content_block_stop", "index": index}))]].concat()
}

fn reply(first: &[Value], last: Value) -> Value {
    json!({"content": Vec::from_iter(first.iter().chain([&last]))})
}

fn answer(first: &[Value]) -> Value {
    reply(first, json!({"text": "Done."}))
}

fn delta(kind: &str, text: &str) -> Value {
    json!({"type": format!("{kind}_delta"), kind: text})
}

fn input(text: &str) -> Value {
    json!({"type": "input_json_delta", "partial_json": text})
}

fn empty(kind: &str) -> Value {
    json!({"type": kind, kind: ""})
}

fn call() -> Value {
    json!({"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}})
}

const LINE: &str = r#""type":"assistant""#;
const START: &str = "content_block_start";
const STOP: &str = "content_block_stop";
const GIVEN_UP: &str = "message_stop & abandoned_blocks";

fn retries() -> Vec<Oddity> {
    let (cut, busy) = (json!("cut"), json!({"error": {"status": 529, "message": "Busy."}}));
    let [text, thinking] = ["text", "thinking"].map(|kind| opened(0, empty(kind), &[delta(kind, "This attempt")]));
    let (call, done) = (opened(0, call(), &[input("{\"comm")]), answer(&[]));
    let broken = |parts: &[Value], ending: &Value| [reply(parts, ending.clone()), done.clone()];
    let again = |parts: &[Value]| [answer(&[parts, &[another_start(json!({}))]].concat())];
    vec![
        oddity(&broken(&text, &cut), &["text_delta", STOP, GIVEN_UP, "api_retry", "message_start"]),
        oddity(&broken(&text, &busy), &["text_delta", STOP, GIVEN_UP, LINE]),
        oddity(
            &[reply(&text, busy.clone()), busy.clone(), done.clone()],
            &["text_delta", STOP, GIVEN_UP, "api_retry", LINE],
        ),
        oddity(&again(&text), &[GIVEN_UP, "message_start"]),
        oddity(&broken(&thinking, &cut), &["thinking_delta", STOP, GIVEN_UP, "api_retry", "message_start"]),
        oddity(&broken(&call, &cut), &["input_json_delta", GIVEN_UP, "api_retry", "message_start"]),
        oddity(&broken(&call, &busy), &["input_json_delta", GIVEN_UP, LINE]),
    ]
}

/// The scripted API writes a reply's own `message_start`, so a message of another shape follows that one.
fn another_start(usage: Value) -> Value {
    let message = json!({
        "id": "chatcmpl-1", "type": "message", "role": "assistant", "model": "other", "content": [], "usage": usage,
    });
    event(json!({"type": "message_start", "message": message}))
}

fn blocks() -> Vec<Oddity> {
    let holding = |block: &Value| format!("{LINE} & \"type\":{}", block["type"]);
    let pair = |call: Value, deltas: &[Value], result: Value| {
        let parts = [streamed(0, call.clone(), deltas), streamed(1, result.clone(), &[])].concat();
        let (call, result) = (holding(&call), holding(&result));
        let shape = [START].into_iter().chain(deltas.iter().map(|_| "input_json_delta"));
        oddity(&[answer(&parts)], &Vec::from_iter(shape.chain([&call, STOP, START, &result, STOP, START])))
    };
    let tools =
        "web_search web_fetch advisor code_execution bash_code_execution text_editor_code_execution tool_search";
    let mut all = Vec::from_iter(tools.split(' ').map(|name| {
        let error = json!({"type": format!("{name}_tool_result_error"), "error_code": "unavailable"});
        let content = if name == "web_search" { json!([]) } else { error };
        let result = json!({"type": format!("{name}_tool_result"), "tool_use_id": name, "content": content});
        pair(json!({"type": "server_tool_use", "id": name, "name": name, "input": {}}), &[input("{}")], result)
    }));
    all.push(pair(
        json!({"type": "mcp_tool_use", "id": "mcp", "name": "find", "server_name": "tickets", "input": {}}),
        &[],
        json!({"type": "mcp_tool_result", "tool_use_id": "mcp", "content": "None found.", "is_error": false}),
    ));
    let listing = json!({"type": "mcp_tool_listing", "mcp_server_name": "tickets", "tools": []});
    for block in [json!({"type": "container_upload", "file_id": "file_1"}), listing] {
        all.push(oddity(&[answer(&streamed(0, block.clone(), &[]))], &[START, &holding(&block), STOP, START]));
    }
    let fallback =
        json!({"type": "fallback", "from": {"model": "claude-opus-5-6"}, "to": {"model": "claude-opus-5-5"}});
    all.push(oddity(&[answer(&streamed(0, fallback.clone(), &[]))], &["message_start", &holding(&fallback), START]));
    let summary = |kind| json!({"type": kind, "content": "A summary.", "encrypted_content": null});
    let parts = streamed(0, summary("compaction"), &[summary("compaction_delta")]);
    all.push(oddity(&[answer(&parts)], &[START, "compaction_delta", &holding(&summary("compaction")), STOP]));
    let cited = reply(&[json!({"text": "High tide."})], json!({"citation": {"type": "char_location"}}));
    all.push(oddity(&[cited], &["citations_delta", &format!("{LINE} & char_location")]));
    all
}

fn texts() -> Vec<Oddity> {
    let run = json!({"tool": {"name": "Bash", "input": {"command": "true"}}});
    let after_call = |text: &str| [reply(std::slice::from_ref(&run), json!({"text": text})), answer(&[])];
    let mut all = vec![
        oddity(&after_call(""), &["tool_use", STOP, START, STOP, "message_delta"]),
        oddity(&after_call("\n\n"), &["tool_use", STOP, START, r#""text":"\n\n""#, STOP, "message_delta"]),
        oddity(&after_call("Wait."), &["tool_use", STOP, START, "text_delta", LINE, STOP, "message_delta"]),
        oddity(&[answer(&[json!({"text": "Done."})])], &[LINE, STOP, START, "text_delta", LINE, STOP, "end_turn"]),
    ];
    let awkward = ["\u{2028}two\u{2029}three\u{85}", "🚢 𠮷 👩‍🔬", "\r\n\ntwo\t\u{0}\u{1b}[0m", r#"C:\users\ }{ {{ $&"#];
    let awkward = awkward.into_iter().chain(["\n{\"type\":\"result\"", "\"API Error: 500\""]);
    for kind in ["text", "thinking"] {
        let giving = |pieces: &[&str]| {
            [answer(&streamed(0, empty(kind), &Vec::from_iter(pieces.iter().map(|piece| delta(kind, piece)))))]
        };
        all.push(oddity(&giving(&["", "A"]), &[&format!("{kind}_delta & \"{kind}\":\"\""), &format!("{kind}_delta")]));
        for text in awkward.clone() {
            let quoted = json!(text).to_string();
            let shape = format!("{LINE} & \"type\":\"{kind}\" & {}", &quoted[1..quoted.len() - 1]);
            all.push(oddity(&giving(&["Say ", text, " end"]), &[&shape]));
        }
    }
    let pieces = ["", "{", "\"", "command\":\"true\"}"].map(input);
    let split = [json!({"content": streamed(0, call(), &pieces), "stop_reason": "tool_use"}), answer(&[])];
    all.push(oddity(&split, &[r#""partial_json":"{""#, r#""partial_json":"\"""#]));
    all
}

fn gateways() -> Vec<Oddity> {
    let with = |text: &str| format!("{LINE} & {text}");
    let thought = streamed(0, empty("thinking"), &[delta("thinking", "Hm.")]);
    let uncited = streamed(1, json!({"type": "text", "text": "", "citations": null}), &[delta("text", "Done.")]);
    let other = [answer(&[another_start(json!({"input_tokens": 0, "output_tokens": 0}))])];
    let renamed = json!({"block": {"type": "tool_use", "id": "call_1", "name": "Bash", "input": {"command": "true"}}});
    let mut all = vec![
        oddity(&[answer(&thought)], &["thinking_delta", &with(r#""signature":"""#)]),
        oddity(&[json!({"content": uncited})], &["message_start", &format!("{START} & \"index\":1")]),
        oddity(&[json!({"content": uncited})], &[&with(r#""citations":null"#)]),
        oddity(&other, &[&with(r#""usage":{"input_tokens":0,"output_tokens":0}"#)]),
        oddity(&other, &[&with(r#""id":"chatcmpl-"#)]),
        oddity(&[json!({"content": [renamed], "stop_reason": "tool_use"}), answer(&[])], &[&with(r#""id":"call_"#)]),
    ];
    for key in
        "cache_creation_input_tokens cache_read_input_tokens cache_creation server_tool_use service_tier".split(' ')
    {
        let start = another_start(json!({"input_tokens": 1, "output_tokens": 1, key: null}));
        all.push(oddity(&[answer(&[start])], &[&with(&format!("\"{key}\":null"))]));
    }
    for key in ["input_tokens", "cache_read_input_tokens"] {
        let end = json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {key: null}});
        let parts = streamed(0, empty("text"), &[delta("text", "Done.")]);
        all.push(oddity(&[reply(&parts, event(end))], &[&format!("message_delta & \"{key}\":null")]));
    }
    all
}

thread_local!(static SESSIONS: RefCell<Vec<Vec<Value>>> = RefCell::default());

/// Keeps the CLI's lines of each session in `SESSIONS`.
struct Listener(Chat);

impl Client for Listener {
    const SHOWS: &[Shows] = Chat::SHOWS;
    const LACKS: &[Lacks] = Chat::LACKS;

    fn handle(&mut self, event: Event) {
        if let Event::Received { line, .. } = &event {
            SESSIONS.with_borrow_mut(|all| all.last_mut().unwrap().push(serde_json::from_str(line).unwrap()));
        }
        self.0.handle(event);
    }

    fn view(&self) -> View {
        self.0.view()
    }
}

fn variants(recording: &str) -> Vec<Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.jsonl"), recording).unwrap();
    let listener = || {
        SESSIONS.with_borrow_mut(|all| all.push(Vec::new()));
        Listener(Chat::default())
    };
    let report = Vary::new(100).save_in(folder.path()).check(folder.path().join("in.jsonl"), listener).unwrap();
    assert!(report.passed(), "{report}");
    SESSIONS.take().iter().map(of_replies).collect()
}

/// The lines of each turn that the real CLI has for these prompts.
fn real_turns(prompts: &[&str], replies: &[&Value]) -> Vec<Vec<Value>> {
    let steps: Vec<_> = prompts.iter().flat_map(|text| [json!({"prompt": text}), json!({"wait": "result"})]).collect();
    let args = ["--allowedTools", "Bash", "--thinking-display", "summarized"];
    let scenario = json!({"description": "Odd replies.", "args": args, "replies": replies, "steps": steps});
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("odd.yaml"), scenario.to_string().replace('\u{85}', "\\u0085")).unwrap();
    run(folder.path(), ["record", "odd.yaml", "--cli", PINNED_CLI, "--out", "out"]).exits(0);
    let records = parsed(&fs::read_to_string(folder.path().join("out/odd.jsonl")).unwrap());
    let lines: Vec<_> =
        records.iter().filter(|it| it["from"] == "cli").filter_map(|it| it.get("msg").cloned()).collect();
    let turns = Vec::from_iter(lines.split_inclusive(|line| line["type"] == "result").map(Vec::from));
    assert_eq!(turns.len(), prompts.len());
    turns
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn the_real_cli_makes_of_each_odd_reply_what_a_variant_has() {
    let oddities: Vec<_> = [retries(), blocks(), texts(), gateways()].into_iter().flatten().collect();
    let turns = real_turns(&vec!["Go."; oddities.len()], &Vec::from_iter(oddities.iter().flat_map(|it| &it.replies)));
    let recordings = ["permission-allow", "thinking-summarized"].map(capture);
    let variants: Vec<_> = recordings.iter().flat_map(|recording| variants(recording)).collect();
    let recorded = of_replies(parsed(&recordings.concat()).iter().map(|record| &record["msg"]));
    for (oddity, turn) in oddities.iter().zip(&turns) {
        let (shape, real) = (&oddity.shape, of_replies(turn));
        assert!(oddity.is_in(&real), "the CLI does not send {shape:?}, but {real:#?}");
        assert_eq!(turn[turn.len() - 1]["is_error"], false, "the CLI fails a turn with {shape:?}");
        assert!(variants.iter().any(|lines| oddity.is_in(lines)), "no variant has {shape:?}");
        assert!(!oddity.is_in(&recorded), "{shape:?} takes no variant");
    }
}

#[test]
#[ignore = "installs the real CLI with npm"]
fn the_real_cli_passes_on_a_long_answer_a_free_one_and_prompts_that_look_like_commands() {
    let prompts =
        ["/compactor is the name of my tool", "/compact-notes", "/tmp/notes.txt is missing", "Explain:\n/compact"];
    let long = format!("Long{}", "  𠮷 é".repeat(1 << 17));
    let free = json!({"content": [{"text": "Done."}], "input_tokens": 0, "usage": {"output_tokens": 0}});
    let last = json!({"content": streamed(0, empty("text"), &[delta("text", &long)])});
    let turns = real_turns(&prompts, &[&free, &answer(&[]), &answer(&[]), &last]);
    let results = Vec::from_iter(turns.iter().map(|turn| &turn[turn.len() - 1]));
    assert_eq!(results[0]["total_cost_usd"], 0);
    assert!(Vec::from_iter(results.iter().map(|it| &it["result"])) == ["Done.", "Done.", "Done.", &long]);
}
