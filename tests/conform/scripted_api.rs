//! `conform api`, spoken to over plain HTTP.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::fake_programs::Third;
use crate::fakes::Bench;
use crate::support::Ran;

struct Server {
    child: Child,
    address: String,
    _bench: Bench,
}

impl Server {
    fn start(yaml: &str) -> Self {
        let bench = Bench::new();
        bench.write("mine.yaml", &format!("description: Mine.\n{yaml}"));
        bench.fake("client", |client| {
            client.say(client.start.env["ANTHROPIC_BASE_URL"].replace("http://", "")).read_to_end()
        });
        let mut command = bench.conform("api mine.yaml -- client");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let address = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { child, address, _bench: bench }
    }

    /// HTTP/1.0 spares the test from reading chunks.
    fn response(&self, target: &str, body: &str) -> String {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        write!(socket, "{target} HTTP/1.0\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
        let mut response = String::new();
        socket.read_to_string(&mut response).unwrap();
        response
    }

    /// The status and the body.
    fn http(&self, target: &str, body: &str) -> (u16, String) {
        let response = self.response(target, body);
        (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn post(&self, messages: &[&str], extra: Value) -> (u16, String) {
        let messages: Vec<_> = messages.iter().map(|text| json!({"role": "user", "content": text})).collect();
        let mut request = json!({"model": "m", "messages": messages});
        request.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        self.http("POST /v1/messages?beta=true", &request.to_string())
    }

    fn message(&self, messages: &[&str]) -> Value {
        serde_json::from_str(&self.post(messages, json!({})).1).unwrap()
    }

    fn events(&self, display: &str) -> Vec<Value> {
        let body = self.post(&["Hi."], json!({"stream": true, "thinking": {"display": display}})).1;
        body.lines()
            .filter_map(|line| line.strip_prefix("data: "))
            .map(|it| serde_json::from_str(it).unwrap())
            .collect()
    }

    fn stop(self) -> Ran {
        Ran::from(self.child.wait_with_output().unwrap()).exits(0)
    }
}

fn outline(events: &[Value]) -> String {
    let name = |event: &Value| {
        let kinds = [&event["delta"]["type"], &event["content_block"]["type"], &event["type"]];
        kinds.into_iter().find_map(Value::as_str).unwrap().replace("content_block_", "")
    };
    events.iter().map(name).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_reply_streams_as_the_messages_api_does() {
    let content = "[thinking: Hm., redacted_thinking, text: a b c d e, tool: {name: Bash, input: {command: ls}}]";
    let server = Server::start(&format!("replies: [{{content: {content}, repeat: true}}]"));
    let (shown, omitted) = (server.events("summarized"), server.events("omitted"));
    assert_eq!(
        outline(&shown),
        "message_start thinking thinking_delta signature_delta stop redacted_thinking stop \
         text text_delta text_delta stop tool_use input_json_delta stop message_delta message_stop"
    );
    assert_eq!(shown[2]["delta"]["thinking"], "Hm.");
    assert_eq!(omitted[2]["delta"], json!({"type": "thinking_delta", "thinking": "", "estimated_tokens": 50}));
    assert_eq!(
        shown[12],
        json!({"type": "content_block_delta", "index": 3, "delta": {"type": "input_json_delta", "partial_json": r#"{"command":"ls"}"#}})
    );
    assert_eq!(shown[14]["delta"]["stop_reason"], "tool_use");

    let ids = |events: &[Value]| json!([events[0]["message"]["id"], events[11]["content_block"]["id"]]);
    assert_eq!(ids(&shown), json!(["msg_000000000000000000010000", "toolu_000000000000000100000003"]));
    assert_eq!(ids(&omitted), json!(["msg_000000000000000000010001", "toolu_000000000000000100010003"]));
    assert_eq!(server.message(&["Hi."])["content"][3]["input"], json!({"command": "ls"}));
    server.stop();
}

#[test]
fn a_conversation_gets_only_its_own_replies() {
    let server = Server::start(
        r#"replies: [{when: 'Count "é"', content: [text: child]}, content: [text: first], content: [text: second]]"#,
    );
    let text = |messages| server.message(messages)["content"][0]["text"].clone();
    assert_eq!(text(&["Warmup"]), Value::Null);
    assert_eq!(text(&["Hi.", r#"Count "é""#]), "first");
    assert_eq!(text(&[r#"Please: Count "é""#]), "child");
    assert_eq!(server.post(&[r#"Count "é""#], json!({})).0, 400);
    assert_eq!(text(&[&"long ".repeat(1 << 20)]), "second");
    server.stop().says(
        r#"no reply was left for API request 3; add one, or give the last `repeat: true`
  request 1 (m, after "Count "é"") took reply 2 (line 2: "first")
  request 2 (m, after "Please: Count "é"") took reply 1 (line 2: "child")
  request 3 (m, after "Count "é"") found none
"#,
    );
}

#[test]
fn a_side_request_takes_only_a_reply_that_is_kept_for_it() {
    let server = Server::start("replies: [content: [text: mine], {side: prompt_suggestion, content: [text: go on]}]");
    let text = |messages, extra| {
        serde_json::from_str::<Value>(&server.post(messages, extra).1).unwrap()["content"][0]["text"].clone()
    };
    let title = json!({"output_config": {"format": {"schema": {"required": ["title"]}}}});
    assert_eq!(text(&["Hi."], title), r#"{"title":"Scripted session"}"#);
    assert_eq!(text(&["quota"], json!({"max_tokens": 1})), "Hi");
    assert_eq!(text(&["Hi.", "[SUGGESTION MODE: …]"], json!({})), "go on");
    assert_eq!(text(&["Hi.", "[SUGGESTION MODE: …]"], json!({})), "run the tests");
    assert_eq!(server.http("POST /v1/messages/count_tokens?beta=true", "{}"), (200, r#"{"input_tokens":100}"#.into()));
    assert_eq!(text(&["Hi."], json!({})), "mine");
    assert_eq!(server.stop().stderr, "");
}

#[test]
fn a_reply_has_full_usage_and_headers() {
    let server =
        Server::start("replies: [{content: [], usage: {cache_read_input_tokens: 7}, headers: {x-a: b}, repeat: true}]");
    let response = server.response("POST /v1/messages", r#"{"model":"m","messages":[]}"#);
    assert!(response.contains("request-id: req_000000000000000000010000\r\n") && response.contains("x-a: b\r\n"));
    let events = server.events("");
    assert_eq!(outline(&events), "message_start message_delta message_stop");
    assert_eq!(events[0]["message"]["usage"]["cache_read_input_tokens"], 7);
    let iteration = &events[1]["usage"]["iterations"][0];
    assert_eq!(json!([iteration["cache_read_input_tokens"], iteration["output_tokens"]]), json!([7, 20]));
    server.stop();
}

#[test]
fn blocks_are_numbered_after_a_raw_one_and_text_without_spaces_is_split() {
    let start = r#"{"type":"content_block_start","index":0,"content_block":{"type":"new"}}"#;
    let server = Server::start(&format!("replies: [content: [event: '{start}', text: {}]]", "港".repeat(20)));
    let events = server.events("");
    assert_eq!(outline(&events), "message_start new text text_delta text_delta stop message_delta message_stop");
    assert_eq!(json!([events[4]["index"], events[4]["delta"]["text"]]), json!([1, "港港港港"]));
    server.stop();
}

#[test]
fn failures_come_as_the_scenario_says() {
    let server = Server::start(
        "replies:
  - error: {status: 529, message: Busy.}
  - content: [text: a, hold: released, cut, text: never]
  - content: [text: a, error: {status: 500, message: Broken.}]
  - error: {status: 402, message: Pay.}
  - error: {status: 504, message: Late.}
steps: [release: released]",
    );
    let overloaded = r#"{"type":"error","error":{"type":"overloaded_error","message":"Busy."}}"#;
    assert_eq!(server.post(&["Hi."], json!({})), (529, overloaded.to_owned()));
    assert_eq!(outline(&server.events("")), "message_start text text_delta");
    assert_eq!(outline(&server.events("")), "message_start text text_delta error");
    for kind in ["billing_error", "timeout_error"] {
        assert_eq!(server.message(&["Hi."])["error"]["type"], kind);
    }
    server.stop();
}

#[test]
fn all_else_is_refused() {
    let server = Server::start("replies: [content: [text: kept]]");
    assert_eq!(server.http(&format!("CONNECT {}", server.address), "").0, 404);
    assert_eq!(server.http("POST /v1/messages", "nonsense").0, 400);
    let half_a_pair = r#"{"model":"m","messages":[{"content":"\ud83d"}]}"#;
    assert!(server.http("POST /v1/messages", half_a_pair).1.contains("kept"));
    server.stop();
}

#[test]
fn the_command_gets_a_cleared_environment_and_gives_the_exit_status() {
    let bench = Bench::new();
    let programs = bench.programs.clone();
    bench.fake("client", move |client| {
        programs.start_children(client, Third::Plain);
        let (env, args) = (&client.start.env, &client.start.args);
        let seen = format!("{:?} {} {}", env.get("SECRET"), env["ANTHROPIC_API_KEY"], args[0]);
        client.say(seen).exit(7)
    });
    let output = bench.conform("api text -- client $HOME").env("SECRET", "mine").output().unwrap();
    assert_eq!(Ran::from(output).exits(7).stdout, "None conform-dummy-key $HOME\n");
    bench.assert_nothing_is_left();
    Ran::from(bench.conform("api text -- absent").output().unwrap()).exits(2).says("there is no program `absent`");
}

#[test]
#[cfg(unix)]
fn sigterm_ends_the_command_and_its_children() {
    let bench = Bench::new();
    bench.fake("client", bench.hang_with_children());
    let child = bench.conform("api text -- client").spawn().unwrap();
    assert_eq!(bench.signal(child, "TERM"), Some(143));
    bench.assert_nothing_is_left();
}
