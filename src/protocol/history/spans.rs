//! A set of releases, in a form that stays the same when a newer release is like the last.

use std::fmt;

use semver::Version;

/// Each span runs from a release that is in the set up to, and without, the next recorded one that is not. It says
/// nothing of a release that was not recorded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spans(pub Vec<(Version, Option<Version>)>);

impl Spans {
    /// Reads what `Display` writes: `2.1.20..2.1.45,2.1.50..`, or `-` for none.
    pub fn parse(text: &str) -> Option<Self> {
        let span = |span: &str| {
            let (start, end) = span.split_once("..")?;
            Some((start.parse().ok()?, if end.is_empty() { None } else { Some(end.parse().ok()?) }))
        };
        text.split(',').filter(|span| *span != "-").map(span).collect::<Option<_>>().map(Self)
    }

    pub fn contains(&self, release: &Version) -> bool {
        self.0.iter().any(|(start, end)| start <= release && end.as_ref().is_none_or(|end| release < end))
    }

    /// From each recorded release in order, and whether it is in the set.
    pub fn of<'a>(recorded: impl Iterator<Item = (&'a Version, bool)>) -> Self {
        let mut spans: Vec<(Version, Option<Version>)> = Vec::new();
        for (release, is_in) in recorded {
            match spans.last_mut().filter(|(_, end)| end.is_none()) {
                Some((_, end)) if !is_in => *end = Some(release.clone()),
                None if is_in => spans.push((release.clone(), None)),
                _ => {}
            }
        }
        Self(spans)
    }

    /// `recorded` lists the releases in order, this one among them.
    pub fn set(&mut self, release: &Version, is_in: bool, recorded: &[Version]) {
        if self.contains(release) != is_in {
            *self = Self::of(recorded.iter().map(|it| (it, if it == release { is_in } else { self.contains(it) })));
        }
    }
}

impl fmt::Display for Spans {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, (start, end)) in self.0.iter().enumerate() {
            write!(f, "{}{start}..", if at == 0 { "" } else { "," })?;
            end.iter().try_for_each(|end| write!(f, "{end}"))?;
        }
        f.write_str(if self.0.is_empty() { "-" } else { "" })
    }
}
