//! What a program that takes one prompt should print, from the replies that its session was given.

use super::Process;
use crate::capture::{ApiRequest, Exit};
use crate::check::replay::Printed;
use crate::script::scenario::{Part, Reply, Scenario};

fn text_of(reply: &Reply) -> impl Iterator<Item = &String> {
    reply.parts().iter().filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None })
}

impl Scenario {
    /// All but the program's `stdout`.
    pub fn expected_output(&self, requests: &[ApiRequest], session: Option<&Process>) -> Printed {
        let served = requests.iter().filter_map(|request| self.script.replies.get(request.reply?.checked_sub(1)?));
        let is_broken = |reply: &&Reply| reply.parts().iter().any(|part| matches!(part, Part::Cut | Part::Error(_)));
        let (broken, whole): (Vec<_>, Vec<_>) = served.map(|reply| &reply.value).partition(is_broken);
        let last = whole.iter().rfind(|reply| reply.when.is_none() && reply.side.is_none());
        let answer = session.and_then(|process| match process.received.iter().rfind(|line| line["type"] == "result") {
            Some(result) if result["is_error"] == true || result.get("structured_output").is_some() => None,
            Some(result) => result["result"].as_str().map(str::to_owned),
            // The CLI printed plain text, and no `result`.
            None => text_of(last?).last().cloned().filter(|_| process.exit == Some(Exit::Code(0))),
        });
        let mut others: Vec<String> = whole.into_iter().flat_map(text_of).cloned().collect();
        others.iter().rposition(|text| Some(text) == answer.as_ref()).map(|at| others.remove(at));
        let prompts = session.into_iter().flat_map(|it| &it.sent).filter_map(super::Plan::typed_text);
        others
            .extend(prompts.chain(session.into_iter().flat_map(|it| &it.command.argv).map(|it| &**it)).map(Into::into));
        Printed {
            stdout: String::new(),
            answer,
            others,
            abandoned: broken.into_iter().flat_map(text_of).cloned().collect(),
        }
    }
}
