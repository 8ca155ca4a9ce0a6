use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "hook-lines",
    layer: Layer::Traffic,
    summary: "A hook runs in each state. It may fail. On resume its lines may carry another session id",
    source: "`SDKHookStartedMessage` and its two siblings; a resume on 2.1.112, as in openclaw/openclaw#69363",
    cases,
};

const OTHER_SESSION: &str = "00000000-0000-4000-8000-0000000000ff";

fn cases() -> Vec<Case> {
    let mut cases = in_each(&Phase::ALL, "a hook fails", |session, _| hook(session, "Notification", "error", 1));
    cases.push(Case::new("a resumed process begins with a hook's lines that carry another session id", |session, at| {
        require(session[at].is_message() && !session[at].is_from_client())?;
        let start = session.last_before(at, |line| line.is("start"))?;
        require(session[start].header()?.resumes())?;
        require(session[start..at].iter().all(|line| !line.is_message() || line.is_from_client()))?;
        session.next_from(at, |line| line.is("system/init"))?;
        let lines = hook(session, "SessionStart", "success", 0).into_iter();
        Some(Edit::default().insert(at, lines.map(|line| line.with(|line| _ = set(line, "/session_id", OTHER_SESSION)))))
    }));
    cases
}

fn hook(session: &Variant, event: &str, outcome: &str, exit_code: u8) -> Vec<Line> {
    let output = json!({"output": "Checked.", "stdout": "Checked.", "stderr": ""});
    let mut response = output.clone();
    set(&mut response, "/outcome", outcome);
    set(&mut response, "/exit_code", exit_code);
    let line = |(subtype, mut line): (&str, Value)| {
        set(&mut line, "/hook_name", event);
        set(&mut line, "/hook_event", event);
        set(&mut line, "/hook_id", session.id("hook"));
        system(subtype, line)
    };
    [("hook_started", json!({})), ("hook_progress", output), ("hook_response", response)].map(line).into()
}
