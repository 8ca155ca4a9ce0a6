//! Changes a sound view, or a sound client's line, at random. Each change must give a finding unless it is legal.

use fastrand::Rng;
use serde_json::{Value, json};

use super::properties::CAPTURES;
use crate::capture::{Capture, LiveReader};
use crate::check::config::Config;
use crate::check::look::Look;
use crate::check::replay::{LiveJudge, Replay};
use crate::check::rules::{self, Blame, Profile};
use crate::check::session::{Depth, Detail, Session};
use crate::check::view::{Block, BlockKind, View};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    Swap,
    Drop,
    Double,
    Append,
    Replace,
}

const CHANGES: [Change; 5] = [Change::Swap, Change::Drop, Change::Double, Change::Append, Change::Replace];

fn message(line: &str) -> Value {
    crate::protocol::value(line).unwrap_or_default()["msg"].take()
}

fn capture(lines: &[String]) -> Capture {
    Capture::in_memory("a", lines.concat().into_bytes())
}

fn words(random: &mut Rng) -> String {
    (0..random.usize(3..12))
        .map(|_| random.choice(['a', 'b', 'x', ' ', '0', '9', '港']).unwrap())
        .chain(['q'])
        .collect()
}

/// A block of the sound view, with the lines of the capture that began and ended it.
#[derive(Clone)]
struct Sourced {
    block: Block,
    last: Value,
    is_sent_in_turn: bool,
}

impl Sourced {
    /// Which list it is ordered in.
    fn list(&self) -> (Option<String>, BlockKind) {
        (
            self.block.parent.clone(),
            if self.block.kind == BlockKind::Prompt { BlockKind::Text } else { self.block.kind },
        )
    }
}

/// The legal changes to a view. `other` is the block that it is swapped with: a neighbour in its list.
fn is_legal(change: Change, it: &Sourced, other: &Sourced, lines: &[String]) -> bool {
    let Sourced { block, last, .. } = it;
    let message_of = |call: &Block| {
        let line = lines.iter().find(|line| line.contains(r#""type":"assistant""#) && line.contains(&call.id));
        line.map(|line| message(line)["message"]["id"].take())
    };
    let is_result_only_text = || {
        let is_text = |part: &Value| part["content"].is_string() || part["content"][0]["type"] == "text";
        last["type"] == "user" && is_text(&last["message"]["content"][0])
    };
    match change {
        // Notes are the client's own.
        _ if block.kind == BlockKind::Note => true,
        // Equal blocks, the calls of one message, and a prompt that was sent during a turn have no order.
        Change::Swap => {
            *block == other.block
                || (block.kind == BlockKind::Tool && message_of(block) == message_of(&other.block))
                || (block.kind != other.block.kind && (it.is_sent_in_turn || other.is_sent_in_turn))
        }
        // What the CLI wrote itself, such as an error, may be worded in any way.
        _ if last["message"]["model"] == "<synthetic>" => true,
        // So may the notes for redacted thinking and for attachments, and a result that is not text.
        Change::Append | Change::Replace => {
            block.redacted || block.images > 0 || (block.kind == BlockKind::Tool && !is_result_only_text())
        }
        // The CLI has sent it again and retracted that, which a client need not heed.
        Change::Double => {
            let is_copy = |line: &&String| message(line)["message"]["content"] == last["message"]["content"];
            lines.iter().any(|line| line.contains("supersedes")) && lines.iter().filter(is_copy).count() > 1
        }
        Change::Drop => false,
    }
}

fn changed_view(change: Change, at: usize, other: usize, view: &View, random: &mut Rng) -> View {
    let mut view = view.clone();
    let block = &mut view.blocks[at];
    let text = if block.kind == BlockKind::Tool { block.result.get_or_insert_default() } else { &mut block.text };
    match change {
        Change::Append => *text += &words(random),
        Change::Replace => {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            text.replace_range(start..text.ceil_char_boundary(start + random.usize(..20)), &words(random));
        }
        Change::Swap => view.blocks.swap(at, other),
        Change::Drop => drop(view.blocks.remove(at)),
        Change::Double => view.blocks.insert(random.usize(..=view.blocks.len()), view.blocks[at].clone()),
    }
    view
}

#[test]
fn a_change_to_a_sound_view_is_found_unless_it_is_legal() {
    let (mut random, mut missed, mut found) = (Rng::with_seed(1), Vec::new(), 0);
    for lines in &*CAPTURES {
        // After a new process or conversation, a client may drop its blocks.
        let is_anew = |line: &&String| line.starts_with(r#"{"conform""#) || line.contains("conversation_reset");
        let first = lines[1..].iter().take_while(|line| !is_anew(line)).count();
        let Some(end) = lines[..=first].iter().rposition(|line| line.contains(r#""type":"result""#)) else { continue };
        let (lines, mut session) = (&lines[..=end], Session::new(Depth::Details));
        let mut reader = LiveReader::default();
        lines.iter().for_each(|line| reader.read(line.as_bytes(), |entry| session.apply(entry)));
        let view = session.view().clone();
        let sourced = |(block, detail): (Block, Detail)| {
            let mut before =
                lines[..detail.lines.first as usize - 1].iter().rev().map(|line| message(line)["type"].take());
            let is_sent_in_turn = block.kind == BlockKind::Prompt
                && before.find(|it| it == "result" || it == "user").is_some_and(|it| it == "user");
            Sourced { block, last: message(&lines[detail.lines.last as usize - 1]), is_sent_in_turn }
        };
        let blocks: Vec<_> = session.take_blocks().map(sourced).collect();
        let mut judge = LiveJudge::new(Profile::complete(), &Config::default());
        let look = |view: View| Look { view, stderr: None, is_midway: false };
        let (mut so_far, mut again) = (Session::new(Depth::Details), LiveReader::default());
        for (at, line) in lines.iter().enumerate() {
            judge.feed(line.as_bytes());
            again.read(line.as_bytes(), |entry| so_far.apply(entry));
            if at < end && line.contains(r#""type":"result""#) {
                judge.feed(format!("{}\n", json!({"from": "conform", "look": look(so_far.view().clone())})).as_bytes());
            }
        }
        assert!(judge.trial(&look(view.clone())).is_empty(), "{}", lines[0]);
        for change in CHANGES.repeat(8).into_iter().filter(|_| !blocks.is_empty()) {
            let at = random.usize(..blocks.len());
            let other = (at + 1..blocks.len()).find(|other| blocks[*other].list() == blocks[at].list()).unwrap_or(at);
            let changed = changed_view(change, at, other, &view, &mut random);
            let findings = judge.trial(&look(changed.clone()));
            for finding in &findings {
                assert!(
                    finding.blame == Blame::Client
                        && !finding.label.is_empty()
                        && !rules::named(finding.rule).unwrap().fix.is_empty()
                );
            }
            found += usize::from(!findings.is_empty());
            if findings.is_empty() && !is_legal(change, &blocks[at], &blocks[other], lines) {
                missed.push(format!(
                    "{}: {change:?} of {:?}",
                    crate::protocol::value(&lines[0]).unwrap()["scenario"],
                    blocks[at].block
                ));
            }
        }
    }
    missed.dedup();
    assert!(missed.is_empty() && found > 2000, "{found} found, and missed:\n{}", missed.join("\n"));
}

/// The keys that a client's line can't do without.
fn needed_keys(sent: &Value) -> &'static [&'static str] {
    match sent["type"].as_str() {
        Some("user") => &["/type", "/message", "/message/content"],
        Some("control_request") => &["/type", "/request_id", "/request", "/request/subtype"],
        _ => &["/type", "/response", "/response/request_id", "/response/subtype"],
    }
}

#[test]
fn a_change_to_a_sound_clients_line_is_found_unless_it_is_legal() {
    let (mut random, mut missed, mut found, config) = (Rng::with_seed(1), Vec::new(), 0, Config::default());
    let findings = |lines: &[String]| Replay::new(&config).check(&capture(lines), None).unwrap().findings.len();
    for lines in CAPTURES.iter().filter(|lines| findings(lines) == 0) {
        let sent: Vec<_> = (0..lines.len()).filter(|at| lines[*at].contains(r#""from":"client","msg""#)).collect();
        for change in CHANGES.into_iter().filter(|_| !sent.is_empty()) {
            let at = sent[random.usize(..sent.len())];
            let (mut changed, mut line) = (lines.clone(), message(&lines[at]));
            let id =
                line["response"]["request_id"].as_str().or(line["request_id"].as_str()).unwrap_or("none").to_owned();
            let with_id = |line: &String| line.contains(&format!("\"{id}\""));
            // The wire does not tell what the person did, so prompts may come and go, and so may a request's place.
            // An answer or a request that was cancelled, or cut off by a signal or a fault, may too.
            let is_moot = lines.iter().any(|it| {
                (with_id(it) && it.contains("control_cancel_request"))
                    || it.contains(r#""signal""#)
                    || it.contains(r#""fault":"#)
            });
            let is_legal = match change {
                Change::Swap => line["type"] != "control_response" || is_moot,
                // Without its first line, a capture looks like one of stdout alone.
                Change::Drop if line["request"]["subtype"] == "initialize" => true,
                Change::Drop | Change::Double => line["type"] == "user" || is_moot,
                Change::Append | Change::Replace => false,
            };
            match change {
                Change::Swap => changed.swap(at, lines.iter().position(with_id).unwrap_or(at)),
                Change::Drop => drop(changed.remove(at)),
                Change::Double => changed.insert(at, lines[at].clone()),
                Change::Append => {
                    changed[at] =
                        format!("{}\n", json!({"from": "client", "text": format!("{line}{}", words(&mut random))}))
                }
                Change::Replace => {
                    let key = random.choice(needed_keys(&line)).unwrap();
                    line.pointer_mut(key).into_iter().for_each(|value| *value = random.u32(..).into());
                    changed[at] = format!("{}\n", json!({"from": "client", "msg": line}));
                }
            }
            match findings(&changed) {
                0 if !is_legal => missed.push(format!(
                    "{}: {change:?} of {}",
                    crate::protocol::value(&lines[0]).unwrap()["scenario"],
                    lines[at]
                )),
                count => found += count.min(1),
            }
        }
    }
    assert!(missed.is_empty() && found > 250, "{found} found, and missed:\n{}", missed.join("\n"));
}
