use super::prelude::*;

pub const VARIATION: Variation = Variation {
    name: "delta-split",
    layer: Layer::Order,
    summary: "Text, thinking and a tool's input are cut into other deltas",
    source: "The real CLI, given such a reply. The API promises no size of a delta",
    cases,
};

/// How many characters of a delta get one of their own.
const SINGLE_CHARACTERS: usize = 40;

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for (what, key) in [("text", "text"), ("thinking", "thinking"), ("a tool's input", "partial_json")] {
        cases.push(Case::new(format!("{what} streams a character at a time"), move |session, at| {
            let text = piece(&session[at], key)?;
            let starts = text.char_indices().map(|(at, _)| at).take(SINGLE_CHARACTERS).chain([text.len()]);
            let starts: Vec<_> = starts.collect();
            require(starts.len() > 2)?;
            let deltas = starts.windows(2).map(|ends| like(&session[at], key, &text[ends[0]..ends[1]]));
            Some(Edit::default().remove([at]).insert(at, deltas))
        }));
        cases.push(Case::new(format!("{what} has an empty delta"), move |session, at| {
            piece(&session[at], key).map(|_| Edit::default().insert(at, [like(&session[at], key, "")]))
        }));
        cases.push(Case::new(format!("two deltas of {what} come as one"), move |session, at| {
            let first = piece(&session[at], key)?;
            let next = session.next_from(at + 1, |line| !line.is("system/thinking_tokens"))?;
            let joined = format!("{first}{}", piece(&session[next], key)?);
            Some(Edit::default().remove([at]).replace(next, like(&session[next], key, &joined)))
        }));
    }
    cases
}

/// A delta that counts its own tokens can't be cut, since the counts would then be wrong.
fn piece<'a>(line: &'a Line, key: &str) -> Option<&'a str> {
    require(line.is("stream_event/content_block_delta"))?;
    let delta = &line["event"]["delta"];
    delta[key].as_str().filter(|text| !text.is_empty() && delta["estimated_tokens"].is_null())
}

fn like(line: &Line, key: &str, text: &str) -> Line {
    let mut event = line["event"].clone();
    set(&mut event, &format!("/delta/{key}"), text);
    Line::stream(event)
}
