use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "awkward-text",
    stage: Stage::Content,
    summary: "Text, thinking, a prompt or a tool's result holds characters or words that readers trip on",
    source: "Any string is allowed, and `JSON.stringify` writes U+2028 as it is",
    cases,
};

const TEXTS: [(&str, &str); 6] = [
    ("U+2028, U+2029 and U+0085", " one\u{2028}two\u{2029}three\u{85}four"),
    ("characters beyond U+FFFF", " 🚢 𠮷 👩‍🔬 end"),
    ("line breaks and control characters", " one\r\n\ntwo\t\u{0}\u{1b}[0m end"),
    ("quotes, backslashes and unmatched braces", r#" "one" \n C:\users\ }{ {{ $& %s <b> end"#),
    ("a line of the protocol", "\n{\"type\":\"result\",\"subtype\":\"success\",\"is_error\":true}\nend"),
    ("the words of an error", " The log says \"API Error: 500\" and \"[Request interrupted by user]\" there."),
];

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for (what, more) in TEXTS {
        cases.extend(["text", "thinking"].map(|kind| {
            Case::new(format!("the model's {kind} holds {what}"), move |session, at| extended(session, at, kind, more))
        }));
        cases.push(Case::new(format!("a prompt holds {what}"), move |session, at| {
            require(session[at].is("client/user"))?;
            retyped(session, at, &format!("{}{more}", session[at].only_text().filter(|old| !old.starts_with('/'))?))
        }));
        cases.push(Case::new(format!("a tool's result holds {what}"), move |session, at| {
            require(session[at].kind() == "user")?;
            let text = format!("{}{more}", session[at].only_block("tool_result")?["content"].as_str()?);
            Some(Edit::default().replace(at, session[at].with(|it| _ = set(it, "/message/content/0/content", text))))
        }));
    }
    cases
}

fn extended(session: &Variant, at: usize, kind: &str, more: &str) -> Option<Edit> {
    require(session[at].is("assistant") && session[at].get("error").is_none())?;
    let old = &session[at].only_block(kind)?[kind];
    let text = format!("{}{more}", old.as_str().filter(|old| !old.is_empty())?);
    let open = session.under_way_at(at);
    let mut edit = Edit::default();
    if open.message.is_some() {
        let block = open.block.filter(|block| *old == block.text)?;
        let last = session.last_before(at, |line| line.is_streamed() && line["event"]["delta"][kind].is_string())?;
        edit = edit.insert(last + 1, [text_delta(&block.index, kind, more)]);
    }
    let line = session[at].with(|line| _ = set(line, &format!("/message/content/0/{kind}"), &*text));
    Some(with_result_text(session, at, edit.replace(at, line), old, &text))
}
