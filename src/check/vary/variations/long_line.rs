use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "long-line",
    stage: Stage::Size,
    summary: "For `conform test` only: a line is just past 64 KiB, 1 MiB or 16 MiB, the usual limits of line readers",
    source: "A line holds a whole file or image, and has no limit of its own",
    cases,
};

fn cases() -> Vec<Case> {
    let case = |(name, limit): (&str, usize)| {
        Case::new(format!("a line is longer than {name}"), move |session, at| {
            require(session[at].is("assistant"))?;
            // An unknown field, so that what the client should show stays short.
            let padding = "x".repeat(limit.checked_sub(session[at].size())?);
            Some(Edit::default().replace(at, session[at].with(|line| _ = set(line, "/padding", padding))))
        })
    };
    [("64 KiB", 64 << 10), ("1 MiB", 1 << 20), ("16 MiB", 16 << 20)].map(case).into()
}
