//! Adds one message to a tree.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Example, ITEMS, Id, NO_WORD, NODE_LIMIT, Node, Tree, VALUES};
use crate::capture::Entry;
use crate::protocol::fields::{self, Holds, Meaning};
use crate::protocol::shape::Types;
use crate::protocol::{Body, EventBody, Message, Parser, Raw, SyntaxError, without_lone_surrogates};
use crate::text;

/// How many different words, and how many different ids, are kept for one place.
pub const KEPT: usize = 64;

/// How many values of one place can be traced to their lines.
const TRAIL: usize = 256;

const EXAMPLE_CHARACTERS: usize = 90;

/// A message, with what the walk can't tell from it alone.
pub struct Seen<'a> {
    pub files: &'a [PathBuf],
    pub entry: &'a Entry<'a>,
    pub kind: &'a str,
    pub message: &'a Message<'a>,
    /// It answers a call of a tool that is not the CLI's own.
    pub has_foreign_result: bool,
}

impl Tree {
    pub fn observe(&mut self, seen: &Seen) {
        let Seen { entry, message, .. } = seen;
        let Some(Ok(json)) = entry.source.get(message.whole.range()).map(simdutf8::basic::from_utf8) else { return };
        let json = if entry.lone_surrogate.is_some() { without_lone_surrogates(json) } else { json.into() };
        let streamed = match &message.body {
            Body::Stream(event) => match &event.body {
                EventBody::BlockStart { part: Some(part), .. } => Some(("content_block", part.kind())),
                EventBody::BlockDelta { kind, .. } => Some(("delta", &**kind)),
                _ => None,
            },
            _ => None,
        };
        let mut walk = Walk { seen, streamed, nodes: &mut self.nodes };
        // The reader has parsed this text already, so it holds no error.
        let _ = walk.child(&mut self.kinds, seen.kind, Default::default(), &mut Parser::at(&json, 0));
    }
}

struct Walk<'a> {
    seen: &'a Seen<'a>,
    /// The key of a stream event's block or delta, and its kind.
    streamed: Option<(&'a str, &'a str)>,
    nodes: &'a mut usize,
}

type Walked = Result<(), SyntaxError>;

impl Walk<'_> {
    fn child(
        &mut self,
        nodes: &mut BTreeMap<String, Node>,
        key: &str,
        new: (Holds, Meaning),
        json: &mut Parser,
    ) -> Walked {
        match nodes.get_mut(key) {
            Some(node) => self.value(node, key, json),
            None if *self.nodes >= NODE_LIMIT => json.skip(),
            None => {
                *self.nodes += 1;
                let node = Node { holds: new.0, meaning: new.1, ..Node::default() };
                self.value(nodes.entry(key.into()).or_insert(node), key, json)
            }
        }
    }

    fn value(&mut self, node: &mut Node, key: &str, json: &mut Parser) -> Walked {
        let first = json.peek()?;
        let types = if node.holds == Holds::Data { Types::ANY } else { Types::starting_with(first) };
        let of_items = (Holds::Protocol, node.meaning);
        let ((), raw) = json.spanned(|json| match first {
            _ if node.holds.is_opaque() => json.skip(),
            b'[' => json.array(|json| self.child(&mut node.fields, ITEMS, of_items, json)).map(drop),
            b'{' => self.object(node, key, json),
            _ => json.skip(),
        })?;
        node.count += 1;
        if node.trail.len() < TRAIL {
            node.trail.push((self.seen.entry.position(), None));
        }
        if !node.types.has(types) {
            node.types = node.types.with(types);
            node.examples.push((types, self.example(raw)));
        }
        match types {
            Types::ANY | Types::NULL => {}
            Types::BOOLEAN => self.word(node, raw.json, raw),
            _ if is_empty(raw.json, types) => node.empty += 1,
            _ => {
                node.filled += 1;
                if types == Types::STRING {
                    self.string(node, raw);
                }
            }
        }
        Ok(())
    }

    fn string(&self, node: &mut Node, raw: Raw) {
        let text = raw.json.trim_matches('"');
        match node.meaning {
            Meaning::Choice if fields::depends_on_timing(text) => {}
            Meaning::Choice | Meaning::Name => {
                let is_word = fields::is_word(text) && !text.contains("scrubbed-");
                self.word(node, if is_word { text } else { NO_WORD }, raw);
            }
            Meaning::Id if node.ids.len() < KEPT && text.len() < 100 && node.ids.iter().all(|id| id.text != text) => {
                let is_in_subagent = self.seen.message.parent.is_some();
                node.ids.push(Id { text: text.into(), is_in_subagent, example: self.example(raw) });
            }
            _ => {}
        }
    }

    fn word(&self, node: &mut Node, word: &str, raw: Raw) {
        if let Some((_, own)) = node.trail.get_mut(node.count as usize - 1) {
            *own = Some(word.into());
        }
        if let Some((count, _)) = node.words.get_mut(word) {
            *count += 1;
        } else if node.words.len() < KEPT {
            node.words.insert(word.into(), (1, self.example(raw)));
        }
    }

    fn example(&self, raw: Raw) -> Example {
        Example::new(self.seen.files, self.seen.entry.position(), text::clipped(raw.json, EXAMPLE_CHARACTERS))
    }

    fn object(&mut self, node: &mut Node, key: &str, json: &mut Parser) -> Walked {
        if let Some((_, variant)) = self.streamed.take_if(|(streamed, _)| *streamed == key) {
            return self.child(&mut node.variants, variant, Default::default(), json);
        }
        if key != ITEMS {
            return self.fields(node, key, json);
        }
        let item = json.raw()?;
        match item.string_at("type").filter(|variant| !fields::is_data_key(variant)) {
            Some(variant) => self.child(&mut node.variants, &variant, Default::default(), &mut item.parser()),
            None => self.fields(node, key, &mut item.parser()),
        }
    }

    fn fields(&mut self, node: &mut Node, within: &str, json: &mut Parser) -> Walked {
        node.objects += 1;
        let read = json.object(|json, key| match node.fields.get_mut(key) {
            _ if self.seen.has_foreign_result && key == fields::TOOL_USE_RESULT => json.skip(),
            Some(known) if key != ITEMS => self.value(known, key, json),
            _ if node.holds != Holds::Protocol || fields::is_data_key(key) => {
                self.child(&mut node.fields, VALUES, Default::default(), json)
            }
            _ => {
                let new = (fields::holds(self.seen.kind, within, key), fields::meaning(within, key));
                self.child(&mut node.fields, key, new, json)
            }
        });
        read.map(drop)
    }
}

fn is_empty(json: &str, types: Types) -> bool {
    match types {
        Types::NUMBER => json.parse() == Ok(0.0),
        Types::STRING => json.len() == 2,
        _ => json.get(1..json.len() - 1).is_some_and(|inside| inside.trim_ascii().is_empty()),
    }
}
