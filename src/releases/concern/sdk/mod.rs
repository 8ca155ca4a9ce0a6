//! What an official SDK needs of the protocol, whether or not the app on top of it names that.

use std::path::Path;

use crate::protocol::path::FieldPath;
use crate::releases::drift::{Change, Verb};

const CONTROL: &str = include_str!("control.txt");
const PARSED: &str = include_str!("parsed.txt");

/// The names by which a source imports one.
pub const PACKAGES: [&str; 2] = ["claude_agent_sdk", "claude_code_sdk"];

pub struct Sdk {
    pub language: &'static str,
    needs: Vec<FieldPath>,
}

impl Sdk {
    /// For a file that names one of the `PACKAGES`. The TypeScript SDK hands messages on as they are.
    pub fn imported_in(file: &Path) -> Option<Self> {
        let (language, lists): (_, &[&str]) = match file.extension()?.to_str()? {
            "py" | "pyw" | "ipynb" => ("Python", &[CONTROL, PARSED]),
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" | "vue" | "svelte" => {
                ("TypeScript", &[CONTROL])
            }
            _ => return None,
        };
        let lines = lists.iter().flat_map(|list| list.lines()).filter(|line| !line.starts_with('#'));
        Some(Self { language, needs: lines.map(FieldPath::parse).collect() })
    }

    /// It passes a plain value on whatever its type, but looks into an object or a list.
    pub fn is_broken_by(&self, change: &Change) -> bool {
        let is_hit = |path: &FieldPath, need: &FieldPath| {
            let is_of_kind = path.kind.strip_prefix(&need.kind).is_some_and(|it| it.is_empty() || it.starts_with('/'));
            is_of_kind
                && match change.name.verb {
                    Verb::Vanished => need.segments == path.segments && change.name.value().is_none(),
                    Verb::Retyped => {
                        need.segments.len() > path.segments.len() && need.segments.starts_with(&path.segments)
                    }
                    _ => false,
                }
        };
        change.places.iter().any(|path| self.needs.iter().any(|need| is_hit(path, need)))
    }
}
