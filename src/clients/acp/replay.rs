//! Holds what `session/load` replays against the conversation as the editor saw it.

use super::message::{Faults, quoted};
use super::transcript::Transcript;
use super::wire::{Overheard, Part};
use crate::check::rules::BreachKind;
use crate::check::view::{Block, BlockKind};

/// The tags around what the CLI stores in `user` lines for the model.
const CLI_TAGS: [&str; 4] = ["<system-reminder>", "<command-name>", "<local-command-", "<task-notification>"];

/// An agent may join texts in other ways than it did when they streamed.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

fn words_of(transcript: &Transcript, counts: impl Fn(&Block) -> bool) -> String {
    transcript.blocks.iter().filter(|block| counts(block)).map(|block| squeezed(&block.text)).collect()
}

/// The first part that the editor was shown and the CLI has kept, and that the replay does not have in its place.
pub fn lack(replay: &Transcript, live: &Transcript, wire: &Overheard) -> Option<String> {
    let live_text = words_of(live, |block| block.kind == BlockKind::Text);
    // A message's chunks are joined past its calls, so calls are held to an order only among themselves.
    let (mut place, mut call_at) = ((0, 0), 0);
    for part in &wire.history {
        let (kind, name, text) = match part {
            Part::Prompt(text) => (BlockKind::Prompt, "the prompt", text),
            Part::Text(text) if live_text.contains(&squeezed(text)) => (BlockKind::Text, "the answer", text),
            Part::Call(id) if live.calls.contains_key(id) && wire.call(id).is_some_and(|it| it.entries().is_none()) => {
                let Some(call) = replay.calls.get(id).filter(|call| call.at >= call_at) else {
                    return Some(format!("the call {} is not in its place", quoted(id)));
                };
                let (was, is) = (&live.blocks[live.calls[id].at], &replay.blocks[call.at]);
                if was.result.is_some() && (is.result.is_none() || is.failed != was.failed) {
                    return Some(format!("the call {} does not end as it did", quoted(id)));
                }
                call_at = call.at;
                continue;
            }
            _ => continue,
        };
        let wanted = squeezed(text);
        let mut blocks = replay.blocks.iter().enumerate().skip(place.0).filter(|(_, block)| block.kind == kind);
        let found = blocks.find_map(|(at, block)| {
            let from = if at == place.0 { place.1 } else { 0 };
            Some((at, from + squeezed(&block.text).get(from..)?.find(&wanted)? + wanted.len()))
        });
        match found {
            Some(end) => place = end,
            None if wanted.is_empty() => {}
            None => return Some(format!("{name} {} is not in its place", quoted(text))),
        }
    }
    None
}

/// `typed` holds the person's prompts, and the names of the files that were attached.
pub fn check_additions(
    replay: &Transcript,
    live: &Transcript,
    typed: &[String],
    wire: &Overheard,
    faults: &mut Faults,
) {
    let stands_for_sign_in =
        |block: &Block| block.kind == BlockKind::Note && wire.sign_in_failure.as_ref() == Some(&block.text);
    let known = words_of(live, |block| block.kind != BlockKind::Prompt && !stands_for_sign_in(block))
        + &squeezed(&wire.all_said);
    let is_typed = |line: &str| typed.iter().map(|it| squeezed(it)).any(|it| it.contains(line) || line.contains(&it));
    for block in replay.blocks.iter().filter(|block| block.parent.is_none()) {
        let detail = match block.kind {
            BlockKind::Prompt
                if CLI_TAGS.iter().any(|tag| block.text.contains(tag) && !typed.concat().contains(tag)) =>
            {
                "is shown as a prompt, with the CLI's own markup"
            }
            // An agent may add context to a prompt.
            BlockKind::Prompt if !is_typed(&squeezed(&block.text)) => "is shown as a prompt, and nobody typed it",
            BlockKind::Text | BlockKind::Thinking if !is_made_of(&squeezed(&block.text), &known) => {
                "is shown as the model's, and the editor never saw it"
            }
            BlockKind::Tool if wire.call(&block.id).is_none() && block.id.contains("toolu_") => {
                "is a call that was never made"
            }
            _ => continue,
        };
        faults.add(BreachKind::ReplayAdds, format!("{} {detail}", quoted(&block.text)));
    }
    let said = squeezed(&wire.all_said);
    let texts = words_of(replay, |block| block.kind == BlockKind::Text);
    let prompts = words_of(replay, |block| block.kind == BlockKind::Prompt);
    let all_typed: String = typed.iter().map(|it| squeezed(it)).collect();
    let repeated = wire.history.iter().find_map(|part| {
        let (text, shown, right) = match part {
            Part::Prompt(text) => (text, &prompts, &all_typed),
            Part::Text(text) => (text, &texts, &said),
            Part::Call(_) => return None,
        };
        let wanted = squeezed(text);
        (!wanted.is_empty() && shown.matches(&wanted).count() > right.matches(&wanted).count()).then_some(text)
    });
    repeated
        .into_iter()
        .for_each(|text| faults.add(BreachKind::ReplayAdds, format!("{} is shown twice", quoted(text))));
}

/// Whether the text is a run of pieces of what is known, none of them too short to tell.
fn is_made_of(mut text: &str, known: &str) -> bool {
    const SHORTEST_PIECE: usize = 8;
    while !known.contains(text) {
        let ends: Vec<_> = text.char_indices().map(|(at, _)| at).collect();
        let length = ends[ends.partition_point(|end| known.contains(&text[..*end])) - 1];
        if length < SHORTEST_PIECE {
            return false;
        }
        text = &text[length..];
    }
    true
}
