use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "awkward-text",
    layer: Layer::Content,
    summary: "Text, thinking, a prompt or a tool's result holds characters or words that readers trip on",
    source: "The CLI passes any text on, and writes U+2028 as it is",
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
            Case::new(format!("the model's {kind} holds {what}"), move |session, at| extended(session, at, kind, || more.into()))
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
