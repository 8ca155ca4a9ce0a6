//! The transcript's rows, as the page draws them.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::shown::shown;
use crate::capture::Entry;
use crate::check::session::{Call, Lines, Note};
use crate::check::transcript::{Language, Row};
use crate::check::view::BlockKind;
use crate::protocol::{Body, EventBody, Parser, Part, Raw};

#[derive(Default, Serialize)]
pub struct Blocks {
    blocks: Vec<PageBlock>,
    /// Where each call began to stream. The session knows a call only from the line that has it whole.
    #[serde(skip)]
    starts: FxHashMap<String, Lines>,
}

#[derive(Serialize)]
struct PageBlock {
    kind: &'static str,
    depth: usize,
    head: String,
    tags: Vec<String>,
    body: String,
    bad: bool,
    /// For a tool call: its id.
    call: String,
    file: usize,
    first: u64,
    last: u64,
}

impl PageBlock {
    fn new(kind: &'static str, depth: usize, Lines { file, first, last }: Lines, head: &str, body: &str) -> Self {
        let body = shown(body.trim_start_matches(['\r', '\n']).trim_end().replace("\r\n", "\n"));
        Self {
            kind,
            depth,
            head: shown(head),
            tags: Vec::new(),
            body,
            bad: false,
            call: String::new(),
            file,
            first,
            last,
        }
    }
}

impl Blocks {
    pub fn observe(&mut self, entry: &Entry) {
        let Some((_, message)) = entry.message() else { return };
        let here = Lines { file: entry.file, first: entry.line, last: entry.line };
        if let Body::Stream(event) = &message.body
            && let EventBody::BlockStart { part: Some(Part::ToolUse(call)), .. } = &event.body
        {
            self.starts.insert(call.id.to_string(), here);
        }
    }

    /// A call's result comes after its subagent's rows.
    pub fn extend(&mut self, rows: &[Row], language: Language) {
        let mut results: Vec<PageBlock> = Vec::new();
        for row in rows {
            self.blocks.extend(std::iter::from_fn(|| results.pop_if(|result| result.depth >= row.depth)));
            let block = self.blocks.push_mut(block(row, language));
            if let Some(start) = self.starts.remove(&row.block.id).filter(|start| start.file == block.file) {
                block.first = block.first.min(start.first);
            }
            results.extend(row.detail.call.as_ref().map(|call| result(row, call, language)));
        }
        self.blocks.extend(results.into_iter().rev());
    }
}

fn result(Row { depth, block, detail }: &Row, call: &Call, language: Language) -> PageBlock {
    let lines = call.result_at.map_or(detail.lines, |at| Lines { file: at.file, first: at.line, last: at.line });
    let text = block.result.as_deref().unwrap_or(language.unfinished());
    PageBlock { bad: call.failed, ..PageBlock::new("result", *depth, lines, "", text) }
}

fn block(Row { depth, block, detail }: &Row, language: Language) -> PageBlock {
    let new = |kind, head: &str, body: &str| PageBlock::new(kind, *depth, detail.lines, head, body);
    match (block.kind, &detail.call, detail.note) {
        (BlockKind::Prompt, ..) => new("prompt", "", &block.text),
        (BlockKind::Thinking, ..) => {
            new("thinking", &language.thinking(block, detail.streaming), if block.foldout { &block.text } else { "" })
        }
        (_, Some(call), _) => {
            let name = if call.name.is_empty() { language.earlier_call() } else { &call.name };
            let permission = call.permission.map(|permission| language.permission(permission).into());
            let model = call.model.as_ref().map(|model| shown(language.note(Note::ModelChanged, model)));
            let tags = permission.into_iter().chain(model).collect();
            PageBlock { tags, call: shown(&block.id), ..new("tool", name, &input(&call.input)) }
        }
        (_, _, Some(note)) => PageBlock { bad: note.is_bad(), ..new("note", "", &language.note(note, &block.text)) },
        _ => new("text", "", &block.text),
    }
}

/// A line for each argument, with strings as they read and not as JSON writes them.
fn input(json: &str) -> String {
    let Some(object) = Parser::at(json, 0).raw().ok().filter(|value| value.is_object()) else { return json.into() };
    let argument = |(key, value): (&str, Raw)| format!("{key}: {}", value.string().as_deref().unwrap_or(value.json));
    object.entries().into_iter().map(argument).collect::<Vec<_>>().join("\n")
}
