//! Live clients' recordings, made by putting remarks into real captures.

use serde_json::{Value, json};

use crate::capture::{Capture, Remark, Writer};
use crate::check::config::Config;
use crate::check::look::Look;
use crate::check::replay::{LiveJudge, Replay};
use crate::check::rules::{Profile, Shows};
use crate::check::view::View;

const RESULT: &str = r#""type":"result""#;
const PROMPT: &str = r#""type":"user""#;

#[derive(Clone)]
struct Recording(Vec<String>);

fn view(view: Value) -> Look {
    Look { view: serde_json::from_value(view).unwrap(), stderr: None, is_midway: false }
}

fn printed(stdout: &str, stderr: &str) -> Look {
    Look {
        view: View { screen: Some(stdout.into()), ..View::default() },
        stderr: Some(stderr.into()),
        is_midway: false,
    }
}

fn profile(shows: &[Shows]) -> Profile {
    Profile::new(shows.into(), Vec::new())
}

impl Recording {
    fn of(name: &str) -> Self {
        let text = std::fs::read_to_string(format!("{}/captures/{name}.jsonl", env!("CARGO_MANIFEST_DIR"))).unwrap();
        Self(text.split_inclusive('\n').map(str::to_owned).collect())
    }

    fn at(&self, text: &str) -> usize {
        self.0.iter().position(|line| line.contains(text)).expect(text)
    }

    fn message(&self, text: &str) -> Value {
        serde_json::from_str::<Value>(&self.0[self.at(text)]).unwrap()["msg"].take()
    }

    fn answer(&self) -> String {
        self.message(RESULT)["result"].as_str().unwrap().into()
    }

    fn before(mut self, text: &str) -> Self {
        self.0.truncate(self.at(text));
        self
    }

    fn through(mut self, text: &str) -> Self {
        self.0.truncate(self.at(text) + 1);
        self
    }

    fn remark(mut self, at: usize, remark: Remark) -> Self {
        let mut writer = Writer::new(Vec::new());
        writer.remark(0, &remark).unwrap();
        self.0.insert(at.min(self.0.len()), String::from_utf8(writer.into_inner()).unwrap());
        self
    }

    fn remark_before(self, text: &str, remark: Remark) -> Self {
        let at = self.at(text);
        self.remark(at, remark)
    }

    /// The rules that a last look breaks, with a `!` where waiting can't help. A trial and the judge must agree.
    fn broken_by(&self, shows: &[Shows], look: Look) -> Vec<String> {
        let config = Config::default();
        let mut live = LiveJudge::new(profile(shows), &config);
        self.0.iter().for_each(|record| live.feed(record.as_bytes()));
        let (tried, again) = (live.trial(&look), live.trial(&look));
        assert_eq!(tried.len(), again.len());
        let capture = Capture::in_memory("a", self.clone().remark(usize::MAX, look.remark()).0.concat().into_bytes());
        let checked = Replay::new(&config).check_recording(&capture, &profile(shows), None).unwrap();
        let judged = checked.findings.iter().filter(|it| it.is_about_view());
        assert_eq!(judged.count(), tried.len());
        assert!(Replay::new(&config).check(&capture, None).unwrap().findings.iter().all(|it| !it.is_about_view()));
        tried.iter().map(|it| format!("{}{}", it.rule, if it.may_be_lag { "" } else { "!" })).collect()
    }
}

const NONE: [&str; 0] = [];

#[test]
fn a_trial_tells_lag_from_what_no_wait_mends() {
    let recording = Recording::of("text").through(RESULT);
    let text = json!({"kind": "text", "text": recording.answer()});
    let broken = |blocks| recording.broken_by(&[Shows::Text], view(json!({"blocks": blocks})));
    assert_eq!(broken(json!([text])), NONE);
    assert_eq!(broken(json!([])), ["nothing-dropped"]);
    assert_eq!(broken(json!([text, text])), ["text-duplicated!"]);
    assert_eq!(broken(json!([text, {"kind": "text", "text": "Welcome!"}])), ["nothing-invented!"]);
}

#[test]
fn a_view_may_show_what_was_typed_or_all_that_was_sent() {
    let recording = Recording::of("text").through(RESULT);
    let sent = recording.message(PROMPT)["message"]["content"].take();
    let sent = sent.as_str().or(sent[0]["text"].as_str()).unwrap();
    let typed = sent.split_once(' ').unwrap().1;
    let shown = |text| view(json!({"blocks": [{"kind": "prompt", "text": text}]}));
    assert_eq!(recording.broken_by(&[Shows::Prompts], shown(typed)), ["nothing-dropped", "nothing-invented!"]);
    let recording = recording.remark_before(PROMPT, Remark::Typed(typed.into()));
    assert_eq!(recording.broken_by(&[Shows::Prompts], shown(typed)), NONE);
    assert_eq!(recording.broken_by(&[Shows::Prompts], shown(sent)), NONE);
    assert_eq!(recording.broken_by(&[Shows::Prompts], view(json!({}))), ["nothing-dropped"]);
}

#[test]
fn nothing_of_a_turn_or_a_process_of_the_clients_own_need_be_shown() {
    let (shows, recording) = ([Shows::Prompts, Shows::Text, Shows::Outcome], Recording::of("text").through(RESULT));
    assert_eq!(recording.broken_by(&shows, view(json!({}))).len(), 3);
    let own_turn = recording.clone().remark_before(PROMPT, Remark::OwnPrompt(true));
    assert_eq!(own_turn.broken_by(&shows, view(json!({}))), NONE);
    let own_process = recording.clone().remark(1, Remark::OwnPrompt(true));
    assert_eq!(own_process.broken_by(&shows, view(json!({}))), NONE);
    let both = Recording([recording.0, own_process.0].concat());
    assert_eq!(both.broken_by(&[Shows::Text], view(json!({}))), ["nothing-dropped"]);
}

#[test]
fn a_kill_by_conform_is_nobodys_fault_and_ends_the_turn() {
    let mut recording = Recording::of("killed-streaming");
    let signal = recording.at(r#""from":"client","signal""#);
    recording.0.remove(signal);
    let mut recording = recording.remark(signal, Remark::Fault("kill".into()));
    for _ in ["ended", "started again"] {
        let capture = Capture::in_memory("a", recording.0.concat().into_bytes());
        let checked = Replay::new(&Config::default()).check_recording(&capture, &profile(&[]), None).unwrap();
        assert!(checked.findings.is_empty(), "{:?}", checked.findings);
        assert_eq!(recording.broken_by(&[Shows::State], view(json!({"state": "errored"}))), NONE);
        assert_eq!(recording.broken_by(&[Shows::State], view(json!({"state": "streaming"}))), ["turn-closed"]);
        recording.0.extend(Recording::of("text").before(PROMPT).0);
    }
}

#[test]
fn a_program_prints_the_answer_once_whatever_the_cli_prints() {
    let stream = Recording::of("stream-cut");
    let (answer, result) = (stream.answer(), stream.message(RESULT));
    let one_shot = |format: &str, line: Value| {
        let header = json!({"conform": 1, "argv": ["claude", "-p", "Hi", "--output-format", format]});
        Recording([header, line, json!({"from": "cli", "exit": 0})].map(|record| format!("{record}\n")).into())
    };
    for recording in [
        stream.clone(),
        one_shot("text", json!({"from": "cli", "text": answer})),
        one_shot("json", json!({"from": "cli", "msg": result})),
        one_shot("json", json!({"from": "cli", "text": json!([stream.message("system"), result]).to_string()})),
    ] {
        let broken = |stdout: &str| recording.broken_by(&[Shows::Screen], printed(stdout, ""));
        assert_eq!(broken(&answer.replace(' ', "\n  ")), NONE);
        assert_eq!(broken(&json!({"answer": answer.replace(' ', "\n")}).to_string()), NONE);
        assert_eq!(broken(&answer[..answer.len() / 2]), ["nothing-dropped"]);
        assert_eq!(broken(&answer.repeat(2)), ["text-duplicated!"]);
        assert_eq!(broken(&format!("{answer}\n[object Object]")), ["debris-shown!"]);
    }
    let messages = stream.0.iter().map(|line| serde_json::from_str::<Value>(line).unwrap()["msg"].take());
    let deltas: String =
        messages.clone().filter_map(|it| Some(it["event"]["delta"]["text"].as_str()?.to_owned())).collect();
    assert_eq!(stream.broken_by(&[Shows::Screen], printed(&deltas, "")), ["text-duplicated"]);
    let passed_on: String = messages.map(|message| format!("{message}\n")).collect();
    assert_eq!(stream.broken_by(&[Shows::Screen], printed(&passed_on, "")), NONE);
}

#[test]
fn a_program_tells_why_a_turn_failed() {
    let recording = Recording::of("max-turns");
    let broken = |stdout, stderr| recording.broken_by(&[Shows::Screen], printed(stdout, stderr));
    assert_eq!(broken("", "error: reached maximum number\nof turns"), NONE);
    assert_eq!(broken("Reached maximum number of turns (2)", ""), NONE);
    assert_eq!(broken("", "exit status 1"), ["nothing-dropped"]);
}

#[test]
fn in_the_middle_of_a_turn_much_may_be_missing_and_nothing_may_be_wrong() {
    let recording = Recording::of("answer-markdown").before(r###""content":[{"type":"text","text":"## High"###);
    let shows = [Shows::Prompts, Shows::Text, Shows::Streaming, Shows::Tools, Shows::State];
    let broken = |state, text: &str| {
        let look = view(json!({"state": state, "blocks": [{"kind": "text", "text": text}]}));
        recording.broken_by(&shows, Look { is_midway: true, ..look })
    };
    assert_eq!(broken("streaming", "## High wa▌"), NONE);
    assert_eq!(broken("streaming", "I'll read"), ["streaming-shown"]);
    assert_eq!(broken("ready", "I'll read `tides.csv` first:\n\n## High"), ["state-shown"]);
    assert_eq!(broken("streaming", "I'll read `tides.csv` first:## High"), ["text-altered!"]);
    assert_eq!(broken("streaming", "Low water"), ["nothing-invented!"]);
}

#[test]
fn a_permission_that_is_named_by_its_call_goes_at_its_cancel() {
    let recording = Recording::of("interrupt-permission").through("control_cancel_request");
    let call = recording.message("can_use_tool")["request"]["tool_use_id"].take();
    let asking = |calls| {
        recording.broken_by(&[Shows::Permissions], Look { is_midway: true, ..view(json!({"permissions": calls})) })
    };
    assert_eq!(asking(json!([])), NONE);
    assert_eq!(asking(json!([call])), ["turn-closed"]);
}
