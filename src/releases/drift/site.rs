//! Where a pair of captures shows a change. Whatever finds a change notes its lines too.

use super::change::{Change, Example};
use crate::capture::Position;
use crate::protocol::path::{FieldPath, Segment};

/// A side that only lacks something has no line.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub old: Option<MarkedLine>,
    pub new: Option<MarkedLine>,
}

#[derive(Clone, Debug)]
pub struct MarkedLine {
    pub at: Position,
    /// The text to point at, where the line has it. It may be empty.
    pub mark: String,
}

/// A change, as one pair of captures shows it.
pub type Found = (Change, Site);

impl Site {
    pub fn in_old(line: Option<MarkedLine>) -> Self {
        Self { old: line, new: None }
    }

    pub fn in_new(line: Option<MarkedLine>) -> Self {
        Self { old: None, new: line }
    }
}

impl MarkedLine {
    pub fn new(at: Position, mark: impl Into<String>) -> Option<Self> {
        (at.line > 0).then(|| Self { at, mark: mark.into() })
    }

    pub fn of(example: &Example) -> Option<Self> {
        Self::new(example.position(), "")
    }

    /// Marks a field's key, or one of its values, as JSON has them.
    pub fn of_field(at: Position, path: &FieldPath, value: Option<&str>) -> Option<Self> {
        let key = path.words().last().unwrap_or_default();
        let mark = match (value, path.segments.last()) {
            (Some(value @ ("true" | "false")), Some(Segment::Field(_))) => format!("\"{key}\":{value}"),
            (Some(super::tree::NO_WORD) | None, _) => format!("\"{key}\""),
            (Some(value), Some(Segment::Field(_))) => format!("\"{key}\":\"{value}\""),
            (Some(value), _) => format!("\"{value}\""),
        };
        Self::new(at, mark)
    }
}

impl Change {
    pub fn seen_in(self, capture: &str, site: Site) -> Self {
        Self { captures: vec![capture.into()], sites: [(capture.into(), site)].into(), ..self }
    }

    /// Takes in the sites of the same change in other captures.
    pub(super) fn add_sites(&mut self, sites: impl IntoIterator<Item = (String, Site)>) {
        sites.into_iter().for_each(|(capture, site)| _ = self.sites.entry(capture).or_insert(site));
    }
}
