//! What a program that takes one prompt should print, from the replies that its session was given.

use serde_json::Value;

use super::Process;
use crate::capture::{ApiRequest, Exit};
use crate::check::replay::Printed;
use crate::scenario::{Part, Reply, Scenario};

fn text_of(reply: &Reply) -> impl Iterator<Item = &String> {
    reply.parts().iter().filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None })
}

impl Scenario {
    /// All but the program's `stdout`.
    pub fn expected_output(&self, requests: &[ApiRequest], session: Option<&Process>) -> Printed {
        let served = requests.iter().filter_map(|request| self.spec.replies.get(request.reply?.checked_sub(1)?));
        let is_broken = |reply: &&Reply| reply.parts().iter().any(|part| matches!(part, Part::Cut | Part::Error(_)));
        let (broken, whole): (Vec<_>, Vec<_>) = served.map(|reply| &reply.value).partition(is_broken);
        let last = whole.iter().rfind(|reply| reply.when.is_none() && reply.side.is_none());
        let answer = session.and_then(|process| match process.received.iter().rfind(|line| line["type"] == "result") {
            Some(result) => answer_in(result),
            // The CLI printed plain text, and no `result`.
            None => text_of(last?).last().cloned().filter(|_| process.exit == Some(Exit::Code(0))),
        });
        let mut others: Vec<String> = whole.into_iter().flat_map(text_of).cloned().collect();
        others.iter().rposition(|text| Some(text) == answer.as_ref()).map(|at| others.remove(at));
        others.extend(session.into_iter().flat_map(Process::prompts_and_arguments));
        Printed {
            stdout: String::new(),
            answer,
            others,
            abandoned: broken.into_iter().flat_map(text_of).cloned().collect(),
        }
    }
}

impl Process {
    /// The same for a capture that was played back, where only the wire tells what the replies were.
    pub fn expected_output(&self) -> Printed {
        let result = self.received.iter().rfind(|line| line["type"] == "result" && line["origin"].is_null());
        let answer = result.and_then(answer_in);
        let finals = || self.received.iter().filter(|line| line["type"] == "assistant").map(|line| &line["message"]);
        let blocks = finals().filter_map(|message| message["content"].as_array()).flatten();
        let mut others: Vec<String> = blocks.filter_map(|block| Some(block["text"].as_str()?.into())).collect();
        others.iter().rposition(|text| Some(text) == answer.as_ref()).map(|at| others.remove(at));
        others.extend(self.prompts_and_arguments());
        let events = self.received.iter().filter(|line| line["type"] == "stream_event").map(|line| &line["event"]);
        let events: Vec<_> = events.collect();
        let mut attempts: Vec<_> = events.chunk_by(|_, next| next["type"] != "message_start").collect();
        attempts.pop();
        attempts.retain(|events| finals().all(|message| message["id"] != events[0]["message"]["id"]));
        let streamed = |events: &[&Value]| events.iter().filter_map(|it| it["delta"]["text"].as_str()).collect();
        let abandoned = attempts.into_iter().map(streamed).filter(|text: &String| !text.trim().is_empty()).collect();
        Printed { stdout: String::new(), answer, others, abandoned }
    }

    /// A program may print these too.
    fn prompts_and_arguments(&self) -> impl Iterator<Item = String> {
        self.sent.iter().filter_map(super::Plan::typed_text).map(str::to_owned).chain(self.command.argv.clone())
    }
}

fn answer_in(result: &Value) -> Option<String> {
    let is_text = result["is_error"] != true && result.get("structured_output").is_none();
    result["result"].as_str().filter(|_| is_text).map(str::to_owned)
}
