use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "long-line",
    layer: Layer::Size,
    summary: "For `conform test` only: a line is past a usual limit of line readers. An answer passes 64 KiB or 1 MiB, and \
        any cut in it parts a character or touches a space. A document in a tool's result passes 16 MiB",
    source: "The real CLI, given such a reply. A line holds a whole file or image, and has no limit of its own",
    cases,
};

/// A cut anywhere in this parts a character or touches a space. Its 9 bytes share no factor with the size of a pipe's
/// chunks, so both happen within a few chunks.
const WORDS: &str = "  𠮷 é";

fn cases() -> Vec<Case> {
    // Some readers count characters, and not bytes.
    let answer = |(limit, characters): (&str, usize)| {
        Case::new(format!("an answer is longer than {limit}"), move |session, at| {
            require(session[at].only_block("text")?["text"].as_str()?.len() < 64 << 10)?;
            extended(session, at, "text", || WORDS.repeat(characters.div_ceil(WORDS.chars().count())))
        })
    };
    // So much text would make every view slow.
    let document = Case::new("a tool's result is longer than 16 MiB", |session, at| {
        require(session[at].is("user") && session[at].only_block("tool_result")?["content"].is_string())?;
        let source = json!({"type": "base64", "media_type": "application/pdf", "data": "A".repeat(16 << 20)});
        let content = json!([{"type": "document", "source": source}]);
        Some(Edit::default().replace(at, session[at].with(|line| _ = set(line, "/message/content/0/content", content))))
    });
    [("64 KiB", 4 * (64 << 10)), ("1 MiB", 1 << 20)].map(answer).into_iter().chain([document]).collect()
}
