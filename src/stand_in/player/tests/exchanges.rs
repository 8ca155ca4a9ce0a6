//! What clients do, in step with the recording and out of it.

use super::*;

#[test]
fn each_line_waits_for_what_the_client_sent_before_it() {
    let mut rig = Rig::new(&one_turn());
    assert_eq!(rig.seen(), NOTHING);
    assert_eq!(rig.send(ask("mine", "initialize")), [ok("mine")]);
    assert_eq!(rig.send("\r"), NOTHING);
    let respelt = r#"{"session_id":"", "message":{"content":[{"text":"Hi","type":"text"}]}, "type":"user"}"#;
    assert_eq!(rig.send(format!("{respelt}\r")), [INIT, RESULT]);
    assert_eq!(rig.take(Input::Eof), ["exit status 0"]);
}

#[test]
fn initialize_may_be_left_out_or_come_late_or_be_missing_from_the_capture() {
    let mut rig = Rig::new(&one_turn());
    assert_eq!(rig.send(prompt("Hi")), [INIT, RESULT]);
    assert_eq!(rig.send(ask("late", "initialize")), [ok("late")]);

    let mut rig = Rig::new(&one_turn()[2..]);
    assert!(rig.send(ask("new", "initialize"))[0].contains(r#""request_id":"new","response":{"commands":[]"#));
    assert_eq!(rig.send(prompt("Hi")), [INIT, RESULT]);
}

#[test]
fn a_client_may_wait_for_a_handshake_that_the_recorded_one_did_not() {
    let mcp = request("m", json!({"subtype": "mcp_message", "message": {"method": "initialize"}}));
    let records =
        [client(ask("1", "initialize")), client(prompt("Hi")), cli(&mcp), client(ok("m")), cli(ok("1")), cli(INIT)];
    let mut rig = Rig::new(&records);
    assert_eq!(rig.send(ask("1", "initialize")), [mcp]);
    assert_eq!(rig.send(ok("m")), [ok("1")]);
    assert_eq!(rig.send(prompt("Hi")), [INIT]);
}

#[test]
fn independent_requests_and_answers_go_in_either_order() {
    let mut rig = Rig::new(&[client(ask("1", "a")), cli(ok("1")), client(ask("2", "b")), cli(ok("2"))]);
    assert_eq!(rig.send(ask("1", "b")), [ok("1")]);
    assert_eq!(rig.send(ask("2", "a")), [ok("2")]);

    let [a, b] = ["a", "b"].map(|id| ask(id, "can_use_tool"));
    let mut rig = Rig::new(&[cli(&a), cli(&b), client(ok("a")), client(ok("b")), cli(RESULT)]);
    assert_eq!(rig.send(ok("b")), [a, b]);
    assert_eq!(rig.send(ok("a")), [RESULT]);
    assert_departs(rig.send(ok("a")), "a control response in place of the end of stdin");
}

#[test]
fn a_request_is_not_answered_before_the_prompt_that_it_followed() {
    let mut rig = Rig::new(&[client(prompt("Hi")), cli(INIT), client(ask("1", "interrupt")), cli(ok("1"))]);
    assert_eq!(rig.send(ask("x", "interrupt")), NOTHING);
    assert_departs(rig.after(TIMEOUT), "(line 4, a control request, came early)");
}

#[test]
fn hook_callbacks_mcp_ids_and_uuids_become_the_live_clients() {
    let hooks = |pre, stop| json!({"Stop": [{"hookCallbackIds": [stop]}], "PreToolUse": [{"hookCallbackIds": [pre]}]});
    let initialize = |hooks| request("1", json!({"subtype": "initialize", "hooks": hooks}));
    let callback = |id| request("c", json!({"subtype": "hook_callback", "callback_id": id, "input": "a"}));
    let named = |uuid| json!({"type": "user", "uuid": uuid, "message": {"content": "Hi"}}).to_string();
    let result = |uuid| format!(r#"{{"type":"result", "result":"\ud83d", "user_message_uuid":"{uuid}"}}"#);
    let mcp = |id| {
        request("2", json!({"subtype": "mcp_message", "server_name": "s", "message": {"id": id, "method": "ping"}}))
    };
    let pong = |id| response("2", json!({"mcp_response": {"result": {"id": 1}, "id": id}}));
    let cancel = |uuid| request("3", json!({"subtype": "cancel_async_message", "message_uuid": uuid}));
    let records = [
        [client(initialize(hooks("a", "b"))), cli(callback("a"))],
        [client(named("u1")), cli(result("u1"))],
        [client(mcp(1)), cli(pong(1))],
        [client(cancel("u1")), cli(ok("3"))],
    ];
    let mut rig = Rig::new(&records.concat());
    assert_eq!(rig.send(initialize(hooks("b", "a"))), [callback("b")]);
    assert_eq!(rig.send(named("u2")), [result("u2")]);
    assert_eq!(rig.send(mcp(7)), [pong(7)]);
    assert_eq!(rig.send(cancel("u2")), [ok("3")]);
    assert_departs(Rig::new(&records.concat()).send(ask("1", "initialize")), "differs in `request.hooks`");
}

#[test]
fn an_echo_carries_the_live_uuid_and_a_response_keeps_its_lone_surrogate() {
    let echo = |uuid| format!(r#"{{"type":"user","message":{{"content":"\ud83d"}},"uuid":"{uuid}","isReplay":true}}"#);
    let odd = |id| {
        format!(r#"{{"type":"control_response", "x":"\udc00", "response":{{"request_id": {id},"subtype":"success"}}}}"#)
    };
    let unnamed = r#"{"type":"user","message":{"content":"\ud83d"}}"#;
    let mut rig = Rig::new(&[client(unnamed), cli(echo("cli")), client(ask("1", "a")), cli(odd("\"1\""))]);
    assert_eq!(rig.send(echo("mine")), [echo("mine")]);
    assert_eq!(rig.send(r#"{"type":"control_request","request_id":5,"request":{"subtype":"a"}}"#), [odd("5")]);
}

#[test]
fn an_answer_is_ignored_only_once_its_request_is_cancelled() {
    let cancel = r#"{"type":"control_cancel_request","request_id":"p"}"#;
    let records =
        [cli(ask("p", "can_use_tool")), client(ask("1", "interrupt")), cli(cancel), client(ok("p")), cli(RESULT)];
    let mut rig = Rig::new(&records);
    assert_eq!(rig.send(ask("1", "interrupt"))[1..], [cancel, RESULT]);
    assert_eq!(rig.send(ok("p")), NOTHING);
    assert_departs(Rig::new(&records).send(ok("p")), "a control response in place of a control request");
}

#[test]
fn a_departure_shows_both_sides_where_they_differ() {
    let long = |end| prompt(&format!("{}\u{1b} {end}", "word ".repeat(40)));
    let seen = Rig::new(&[client(long("日本")), cli(RESULT)]).send(long("Japan"));
    insta::assert_snapshot!(seen[0], @r#"
    the client sent a prompt that differs in `message.content[0].text`
      --> c.jsonl:2
      expected                                                 | received
      {                                                        | {
        "message": {                                           |   "message": {
          "content": [                                         |     "content": [
            {                                                  |       {
      … word word \u001b 日本",                                ! … word word \u001b Japan",
              "type": "text"                                   |         "type": "text"
            }                                                  |       }
          ]                                                    |     ]
        },                                                     |   },
        "type": "user"                                         |   "type": "user"
      }                                                        | }
      = help: if the client is right, record the session again with `conform shim --record`
    "#);
}

#[test]
fn silence_and_an_early_end_say_what_was_awaited() {
    let mut rig = Rig::new(&one_turn());
    rig.send(ask("1", "initialize"));
    assert_eq!(rig.after(TIMEOUT / 2), NOTHING);
    rig.send(r#"{"type":"keep_alive"}"#);
    assert_departs(rig.after(TIMEOUT / 2), "waited 10 s for a prompt");
    assert_departs(Rig::new(&one_turn()).take(Input::Eof), "closed stdin without sending a prompt");
    assert_departs(Rig::new(&one_turn()).send("Hi"), "a line that is no message in place of a prompt");
}

#[test]
fn no_line_waits_for_stdin_to_close() {
    let mut rig = Rig::new(&[client(prompt("Hi")), EOF.into(), cli(RESULT)]);
    assert_eq!(rig.send(prompt("Hi")), [RESULT]);
    assert_departs(rig.after(TIMEOUT), "waited 10 s for the end of stdin");
}

#[test]
fn the_recorded_pace_leaves_out_the_recorded_clients_delays() {
    let gap = Duration::from_millis(100);
    let mut rig = Rig::with(&one_turn()[2..], STREAMING, Options { pace: true, ..options() });
    rig.after(gap * 30);
    assert_eq!(rig.send(prompt("Hi")), NOTHING);
    assert_eq!(rig.after(gap / 2), NOTHING);
    assert_eq!(rig.after(gap), [INIT]);
    assert_eq!(rig.after(gap / 2), [RESULT]);
}

#[test]
fn a_recorded_signal_is_awaited_and_an_early_one_ends_the_process() {
    let records = [client(prompt("Hi")), r#""from":"client","signal":"SIGINT""#.into(), cli(RESULT)];
    let mut rig = Rig::new(&records);
    assert_eq!(rig.player.signals().collect::<Vec<_>>(), ["SIGINT"]);
    assert_eq!(rig.send(prompt("Hi")), NOTHING);
    assert_eq!(rig.take(Input::Signal("SIGINT".into())), [RESULT]);

    let mut rig = Rig::new(&records);
    assert_eq!(rig.take(Input::Signal("SIGINT".into())), NOTHING);
    assert_eq!(rig.after(GRACE), ["signal SIGINT"]);
}

#[test]
fn a_refusal_needs_nothing_from_the_client() {
    let (stderr, failed) = (r#""from":"stderr","text":"no""#, r#"{"type":"result","is_error":true}"#);
    for (record, line) in [(stderr.into(), "no"), (cli(failed), failed)] {
        let records = ["$claude".into(), client(prompt("Hi")), record, EOF.into(), r#""from":"cli","exit":1"#.into()];
        let mut rig = Rig::playing(capture(&records).remove(0), STREAMING, options());
        assert_eq!(rig.seen(), NOTHING);
        assert_eq!(rig.after(GRACE * 2), [line, "exit status 1"]);
    }
}

#[test]
fn plain_stdout_plays_a_turn_for_each_prompt() {
    let (permission, failed) = (ask("p", "can_use_tool"), r#"{"type":"result","is_error":true}"#);
    let lines = [INIT, &permission, RESULT, INIT, &ok("theirs"), failed];
    let mut rig = Rig::plain(&lines, STREAMING);
    assert_eq!(rig.send(ask("1", "initialize")).len(), 1);
    assert_eq!(rig.send(ask("2", "set_model")), [ok("2")]);
    assert_eq!(rig.send(prompt("Any")), [INIT, &permission]);
    assert_eq!(rig.send(ok("p")), [RESULT]);
    assert_eq!(rig.send(prompt("Other")), [INIT]);
    assert_eq!(rig.send(ask("3", "interrupt")), [&ok("3"), failed]);
    assert_eq!(rig.take(Input::Eof), ["exit status 1"]);

    assert_eq!(Rig::plain(&lines, STREAMING).take(Input::Eof), ["exit status 0"]);
}

#[test]
fn print_mode_takes_its_prompt_from_the_arguments_or_from_stdin() {
    let mut rig = Rig::plain(&[INIT, RESULT], "claude -p Any");
    assert_eq!(rig.seen(), [INIT, RESULT]);
    assert_eq!(rig.after(GRACE), ["exit status 0"]);
    assert_eq!(Rig::with(&one_turn(), "claude -p Hi", options()).seen(), [INIT, RESULT]);
    assert_departs(Rig::with(&one_turn(), "claude -p Bye", options()).take(Input::Eof), "Bye");

    let mut rig = Rig::with(&[client(prompt("Hi\n\n you")), cli(INIT), cli(RESULT)], "claude -p", options());
    assert_eq!(["Hi\r", "", " you"].map(|line| rig.send(line)).concat(), NOTHING);
    assert_eq!(rig.take(Input::Eof), [INIT, RESULT, "exit status 0"]);
}

#[test]
fn a_start_chooses_its_process_by_its_arguments_and_then_in_turn() {
    let [recorded, mine] = [1, 2].map(|last| format!("00000000-0000-0000-0000-00000000000{last}"));
    let starts = ["$claude --model a".into(), "$claude --model b".into(), format!("$claude --resume {recorded}")];
    let processes = capture(&[0, 1, 2, 2].map(|at| [starts[at].clone(), cli(INIT)]).concat());
    let mut earlier = Vec::new();
    let mut start = |arguments: &str| {
        earlier.push(choose(&processes, &command(arguments), &earlier).ok()?);
        earlier.last().map(|choice| (choice.process, choice.session_id.clone()))
    };
    assert_eq!(start("claude --model=b"), Some((1, None)));
    assert_eq!(start(&format!("claude --resume={recorded}")), Some((2, None)));
    assert_eq!(start("claude --continue"), Some((3, None)));
    assert_eq!(start(&format!("claude --resume {mine}")), None);
    assert_eq!(start(&format!("claude --model a --session-id {mine}")), Some((0, Some(mine.clone()))));
    assert_eq!(start(&format!("claude -r {mine}")), Some((2, Some(mine.clone()))));

    let player = Player::new(processes[0].clone(), command("claude -p"), Some(&mine), options());
    assert_eq!(Rig { player, now: Duration::ZERO }.seen(), [INIT.replace(&recorded, &mine)]);
}

proptest::proptest! {
    #[test]
    fn any_client_against_any_capture_comes_to_an_end(
        recorded in proptest::collection::vec((0..12usize, 0..7usize), 1..12),
        live in proptest::collection::vec(0..12usize, 0..8),
        arguments in proptest::sample::select(&[STREAMING, "claude -p Hi", "claude"]),
        closes: bool,
    ) {
        let cancel = r#"{"type":"control_cancel_request","request_id":"2"}"#;
        let lines = [
            [ask("1", "initialize"), ask("2", "interrupt"), ok("1"), ok("2")],
            [prompt("Hi"), response("1", json!({"models": []})), cancel.into(), "7".into()],
            [INIT, RESULT, r#"{"type":"control_request","request_id":"1","request":7}"#, "{}"].map(String::from),
        ]
        .concat();
        let ends = [EOF, EXIT, r#""from":"client","signal":"SIGINT""#];
        let record = |(line, side): (usize, usize)| match side {
            0..3 => client(&lines[line]),
            3..6 => cli(&lines[line]),
            _ => ends[line % 3].to_owned(),
        };
        let records: Vec<_> = [format!("${arguments}")].into_iter().chain(recorded.into_iter().map(record)).collect();
        let mut player = Player::new(capture(&records).remove(0), command(arguments), None, options());
        live.into_iter().for_each(|line| player.receive(Input::Line(lines[line].clone().into())));
        closes.then(|| player.receive(Input::Eof));
        let ends = (0..100).any(|step| matches!(player.poll(TIMEOUT * step), Ok(Output::Exit(_)) | Err(_)));
        proptest::prop_assert!(ends);
    }
}
