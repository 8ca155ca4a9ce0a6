//! The transcript's rows, as the page draws them.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::shown::shown;
use crate::capture::{Content, Entry, Line, Record, Remark, Side};
use crate::check::session::{Call, Lines, Note};
use crate::check::transcript::{Language, Row};
use crate::check::view::BlockKind;
use crate::protocol::{Body, EventBody, Message, Parser, Part, Raw};

#[derive(Default, Serialize)]
pub struct Blocks {
    blocks: Vec<PageBlock>,
    /// Where each call began to stream. The session knows a call only from the line that has it whole.
    #[serde(skip)]
    starts: FxHashMap<String, Lines>,
    /// The process prints its answer as plain text, of which the session knows nothing.
    #[serde(skip)]
    pub prints_text: bool,
    /// What the person typed, until such a process answers.
    #[serde(skip)]
    typed: Option<(String, Lines)>,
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
        let here = Lines { file: entry.file, first: entry.line, last: entry.line };
        match (&entry.record, entry.remark()) {
            (Record::Start(header), _) => self.prints_text = header.prints_text(),
            (_, Some(Remark::Typed(text))) if self.prints_text => self.typed = Some((text, here)),
            (Record::Line(Line { side: Side::Cli, content: Content::Text, bytes, .. }), _) if self.prints_text => {
                self.printed(&String::from_utf8_lossy(bytes), here)
            }
            // A prompt that comes through stdin is the session's to show.
            (Record::Line(Line { side: Side::Client, .. }), _) => self.typed = None,
            _ => {}
        }
        entry.message().into_iter().for_each(|(_, message)| self.note_start(message, here));
    }

    fn printed(&mut self, line: &str, here: Lines) {
        self.blocks.extend(self.typed.take().map(|(text, lines)| PageBlock::new("prompt", 0, lines, "", &text)));
        match self.blocks.last_mut().filter(|last| last.kind == "text" && last.last + 1 == here.last) {
            Some(last) => (last.body, last.last) = (std::mem::take(&mut last.body) + "\n" + &shown(line), here.last),
            None => self.blocks.push(PageBlock::new("text", 0, here, "", line)),
        }
    }

    fn note_start(&mut self, message: &Message, here: Lines) {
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
