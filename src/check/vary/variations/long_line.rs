use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "long-line",
    stage: Stage::Size,
    summary: "For `conform test` only: an answer is longer than 64 KiB, 1 MiB or 16 MiB, the usual limits of line readers. \
        Wherever it is cut, the cut is in a character or at a space",
    source: "The CLI passes any text on, and a line has no limit of its own",
    cases,
};

/// A cut anywhere in this parts a character or touches a space. Its 9 bytes share no factor with the size of a pipe's
/// chunks, so both happen within a few chunks.
const WORDS: &str = "  𠮷 é";

fn cases() -> Vec<Case> {
    let case = |(limit, bytes): (&str, usize)| {
        Case::new(format!("an answer is longer than {limit}"), move |session, at| {
            require(session[at].only_block("text")?["text"].as_str()?.len() < 64 << 10)?;
            extended(session, at, "text", || WORDS.repeat(bytes.div_ceil(WORDS.len())))
        })
    };
    [("64 KiB", 6 * (64 << 10)), ("1 MiB", 1 << 20), ("16 MiB", 16 << 20)].map(case).into()
}
