//! The name of a place in the protocol, such as `assistant.message.content[text].text`.

use std::fmt;

/// What the kinds of a client's lines begin with.
pub const CLIENT: &str = "client/";

/// One step into a message.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Segment {
    Field(String),
    /// `[]`: a list's items.
    Items,
    /// `*`: a map's values.
    Values,
    /// `[text]`: an object, or those of a list's items, whose `type` is this.
    Variant(String),
}

/// A kind of message, or a place inside it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldPath {
    pub kind: String,
    pub segments: Vec<Segment>,
}

impl FieldPath {
    pub fn of_kind(kind: &str) -> Self {
        Self { kind: kind.into(), segments: Vec::new() }
    }

    /// Reads what `Display` writes.
    pub fn parse(name: &str) -> Self {
        let mut parts = name.split('.');
        let mut path = Self::of_kind(parts.next().unwrap_or(""));
        for part in parts {
            let mut pieces = part.split('[');
            let key = pieces.next().unwrap_or("");
            path.segments.push(if key == "*" { Segment::Values } else { Segment::Field(key.into()) });
            path.segments.extend(pieces.map(|piece| match piece.trim_end_matches(']') {
                "" => Segment::Items,
                variant => Segment::Variant(variant.into()),
            }));
        }
        path
    }

    pub fn join(&self, segment: Segment) -> Self {
        let mut path = self.clone();
        // A list's items of one type are `list[text]`, and not `list[][text]`.
        path.segments.pop_if(|last| *last == Segment::Items && matches!(segment, Segment::Variant(_)));
        path.segments.push(segment);
        path
    }

    pub fn parent(&self) -> Option<Self> {
        Some(Self { kind: self.kind.clone(), segments: self.segments.split_last()?.1.to_vec() })
    }

    /// The kind of message, block or delta that it is, if it is no field.
    pub fn last_kind(&self) -> Option<&str> {
        match self.segments.last() {
            None => Some(&self.kind),
            Some(Segment::Variant(kind)) => Some(kind),
            Some(_) => None,
        }
    }

    pub fn is_from_client(&self) -> bool {
        self.kind.starts_with(CLIENT)
    }

    /// The keys and types on the way to the place. The first tells its kind from others: `init` for `system/init`.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let inside = self.segments.iter().filter_map(|segment| match segment {
            Segment::Field(word) | Segment::Variant(word) => Some(word.as_str()),
            Segment::Items | Segment::Values => None,
        });
        self.kind.rsplit('/').take(1).chain(inside)
    }

    /// The part after the kind, if there is one.
    pub fn inside(&self) -> Option<String> {
        self.to_string().get(self.kind.len() + 1..).map(str::to_owned)
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind)?;
        self.segments.iter().try_for_each(|segment| match segment {
            Segment::Field(key) => write!(f, ".{key}"),
            Segment::Items => f.write_str("[]"),
            Segment::Values => f.write_str(".*"),
            Segment::Variant(variant) => write!(f, "[{variant}]"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_reads_back_as_it_was_written() {
        for name in ["system/init", "result.modelUsage.*.costUSD", "user.message.content[text].rows[][]", "a.*[]"] {
            assert_eq!(FieldPath::parse(name).to_string(), name);
        }
        let text = FieldPath::parse("user.content[]").join(Segment::Variant("text".into()));
        assert_eq!(text, FieldPath::parse("user.content[text]"));
        assert_eq!(text.words().collect::<Vec<_>>(), ["user", "content", "text"]);
    }
}
