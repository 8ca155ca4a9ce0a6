//! The history as text: one record a line, with tabs between its columns.

use std::fmt;

use super::spans::Spans;
use super::{Behaviour, Detail, Fact, History, Record, Release, Runs, Source};
use crate::protocol::path::FieldPath;
use crate::protocol::shape::Types;
use crate::text::one_line;

const HEADING: &str = "\
# The history of the stream-json protocol. `conform history --update` writes this file.
# It is whole only if its last line is `# end`.
# A..B is the recorded releases from A up to, and without, B. It says nothing of a release that was not recorded.
#
# release    VERSION  observed or -  the SDK whose types were read, or -
# scenario   NAME  where it ran  where it failed
# behaviour  BEFORE  AFTER  NAME  SCENARIO  MESSAGE  KINDS AND FIELDS...
# observed   NAME  where it is, and a scenario  each type, =value and `optional`, with its own releases if they differ
# declared   the same, with no scenario
";

const END: &str = "# end";

#[derive(Debug, PartialEq, Eq)]
pub enum Damage {
    /// The number of the first line that makes no sense.
    Line(usize),
    CutShort,
}

impl History {
    /// An empty text is an empty history.
    pub fn parse(text: &str) -> Result<Self, Damage> {
        let mut history = Self::default();
        let has_end = text.trim_end().ends_with(&format!("\n{END}"));
        let is_unmarked = !has_end && !text.is_empty();
        if is_unmarked && (text.contains(&format!("`{END}`")) || !text.ends_with('\n')) {
            return Err(Damage::CutShort);
        }
        for (number, line) in (1..).zip(text.lines()).filter(|(_, it)| !it.trim().is_empty() && !it.starts_with('#')) {
            history.read(&line.trim_end().split('\t').collect::<Vec<_>>()).ok_or(Damage::Line(number))?;
        }
        if is_unmarked && !history.seems_whole() { Err(Damage::CutShort) } else { Ok(history) }
    }

    /// For a file in version 1, which has no end mark. Records are sorted, so the built-in history tells which must
    /// be the last for the releases that the file claims.
    fn seems_whole(&self) -> bool {
        let Some(source) = Source::BOTH.into_iter().rfind(|it| self.recorded(*it).next().is_some()) else {
            return false;
        };
        let known = Self::built_in();
        let shared: Vec<_> = self.recorded(source).filter(|release| known.has(source, release)).collect();
        let is_due = |(_, record): &(_, &Record)| shared.iter().any(|release| record.presence.spans.contains(release));
        let last_due = known.records(source).iter().rfind(is_due).map(|(path, _)| path);
        self.records(source).keys().next_back().is_some_and(|last| Some(last) >= last_due)
    }

    fn read(&mut self, columns: &[&str]) -> Option<()> {
        match *columns {
            ["release", version, observed @ ("observed" | "-"), sdk] => {
                let sdk = if sdk == "-" { None } else { Some(sdk.parse().ok()?) };
                self.releases.insert(version.parse().ok()?, Release { is_observed: observed != "-", sdk });
            }
            ["scenario", name, all, failed] => {
                self.scenarios.insert(name.into(), Runs { all: Spans::parse(all)?, failed: Spans::parse(failed)? });
            }
            ["behaviour", before, release, name, scenario, message, ref places @ ..] => {
                self.behaviour.push(Behaviour {
                    before: before.parse().ok()?,
                    release: release.parse().ok()?,
                    name: name.into(),
                    scenario: scenario.into(),
                    message: message.into(),
                    places: places.iter().map(|place| FieldPath::parse(place)).collect(),
                })
            }
            [source, name, presence, ref details @ ..] => {
                let source = Source::BOTH.into_iter().find(|it| it.word() == source)?;
                let presence = fact(presence)?;
                let details = details.iter().map(|column| match column.split_once(' ') {
                    Some((word, own)) => detail(word).zip(fact(own)),
                    None => Some((detail(column)?, presence.clone())),
                });
                let details = details.collect::<Option<_>>()?;
                self.places[source as usize].insert(FieldPath::parse(name), Record { presence, details });
            }
            _ => return None,
        }
        Some(())
    }
}

fn fact(text: &str) -> Option<Fact> {
    let (spans, scenario) = text.split_once(' ').unwrap_or((text, ""));
    Some(Fact { spans: Spans::parse(spans)?, scenario: scenario.into() })
}

fn detail(word: &str) -> Option<Detail> {
    match word.strip_prefix('=') {
        Some(value) => Some(Detail::Value(value.into())),
        None if word == "optional" => Some(Detail::Optional),
        None => Types::named(word).map(Detail::Type),
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.spans, if self.scenario.is_empty() { "" } else { " " }, one_line(&self.scenario))
    }
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Detail::Type(one) => one.words().try_for_each(|word| f.write_str(word)),
            Detail::Optional => f.write_str("optional"),
            Detail::Value(value) => write!(f, "={}", one_line(value)),
        }
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(HEADING)?;
        for (version, Release { is_observed, sdk }) in &self.releases {
            let sdk = sdk.as_ref().map_or("-".into(), ToString::to_string);
            writeln!(f, "release\t{version}\t{}\t{sdk}", if *is_observed { "observed" } else { "-" })?;
        }
        for (name, Runs { all, failed }) in &self.scenarios {
            writeln!(f, "scenario\t{}\t{all}\t{failed}", one_line(name))?;
        }
        for Behaviour { before, release, name, scenario, message, places } in &self.behaviour {
            let texts = [name, scenario, message].map(|text| one_line(text)).join("\t");
            write!(f, "behaviour\t{before}\t{release}\t{texts}")?;
            places.iter().try_for_each(|place| write!(f, "\t{place}"))?;
            writeln!(f)?;
        }
        for source in Source::BOTH {
            for (path, Record { presence, details }) in self.records(source) {
                write!(f, "{}\t{}\t{presence}", source.word(), one_line(&path.to_string()))?;
                details.iter().try_for_each(|(detail, fact)| match fact == presence {
                    true => write!(f, "\t{detail}"),
                    false => write!(f, "\t{detail} {fact}"),
                })?;
                writeln!(f)?;
            }
        }
        writeln!(f, "{END}")
    }
}
