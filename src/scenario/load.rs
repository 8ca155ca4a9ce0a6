//! Reads a scenario, and reports its first mistake with the line.

use std::io;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde_saphyr::{Error as YamlError, Location, MessageFormatter, UserMessageFormatter};

use super::format::{Spec, StandingAnswer, Step};
use super::pattern::Pattern;
use super::{Scenario, spelling};
use crate::text::{self, unknown};

/// The name and text of each file in `scenarios/`, sorted by name.
pub const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/scenarios.rs"));

/// Where a project keeps its own scenarios.
pub const FOLDER: &str = "scenarios";
pub const EXTENSIONS: [&str; 2] = ["yaml", "yml"];

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("can't read the scenario {origin}")]
    Read { origin: String, source: io::Error },
    /// The message, followed by the place and an excerpt.
    #[error("{0}")]
    Mistake(String),
}

impl Scenario {
    /// Reads a row of `BUILT_IN`.
    pub fn built_in(name: &str, yaml: &str) -> Result<Self, LoadError> {
        Self::parse(name, &format!("{name} (built in)"), yaml)
    }

    /// The project's own of that name, or else the built-in one.
    pub fn named(name: &Path, project: &Path) -> Result<Option<Self>, LoadError> {
        let own = EXTENSIONS.map(|extension| project.join(FOLDER).join(name).with_added_extension(extension));
        let built_in = || BUILT_IN.iter().find(|(it, _)| name == *it).map(|(name, yaml)| Self::built_in(name, yaml));
        own.iter().find(|path| path.is_file()).map(|path| Self::load(path)).or_else(built_in).transpose()
    }

    pub fn load(path: &Path) -> Result<Self, LoadError> {
        let origin = text::path(path);
        match text::read(path) {
            Ok(yaml) => Self::parse(&path.file_stem().unwrap_or_default().to_string_lossy(), &origin, &yaml),
            Err(source) => Err(LoadError::Read { origin: text::place_of(&source, &origin), source }),
        }
    }

    /// `origin` is what messages call the file.
    pub fn parse(name: &str, origin: &str, yaml: &str) -> Result<Self, LoadError> {
        let options = serde_saphyr::options! { strict_booleans: true, leading_zero_numbers_as_strings: true };
        let (place, message) = match serde_saphyr::from_str_with_options::<Spec>(yaml, options) {
            Ok(spec) => match mistake_in(&spec) {
                None => {
                    return Ok(Self { name: name.into(), origin: origin.into(), spec: spec.with_options_as_args() });
                }
                Some((place, message)) => (Some(place), message),
            },
            Err(error) => (error.location(), explained(error.original_error(), follows_comma(yaml, error.location()))),
        };
        Err(LoadError::Mistake(rendered(origin, yaml, place, &message)))
    }
}

/// Puts the parser's commonest complaints in a scenario's terms.
fn explained(error: &YamlError, follows_comma: bool) -> String {
    let message = UserMessageFormatter.format_message(error);
    let advice = match error {
        YamlError::SerdeUnknownField { field: typed, expected, .. }
        | YamlError::SerdeUnknownVariant { variant: typed, expected, .. }
            if follows_comma && expected.iter().all(|known| strsim::damerau_levenshtein(typed, known) > 1) =>
        {
            &format!("the comma before `{typed}` ends the text; put quotes around text with a comma")
        }
        YamlError::SerdeUnknownField { field, expected, .. } => &unknown("key", field, expected),
        YamlError::SerdeUnknownVariant { variant, expected, .. } => &unknown("word", variant, expected),
        YamlError::ExternalMessage { .. } => {
            &format!("{message}; check the indentation, and put quotes around text that holds `: ` or other YAML signs")
        }
        YamlError::Eof { .. } => "the file is empty; begin with `description: …`",
        YamlError::Unexpected { expected: "sequence start", .. } => "expected a list, as in `[one, two]`",
        YamlError::Unexpected { expected: "mapping start", .. } => "expected keys and values, as in `{key: value}`",
        YamlError::ExpectedMappingEndAfterEnumVariantValue { .. } => "each step or part needs its own `- ` before it",
        YamlError::UnexpectedValueForUnitEnumVariant { .. } => "this takes no value; write the word alone",
        YamlError::SerdeInvalidType { unexpected, .. } if unexpected == "unit variant" => {
            "this needs a value after a colon, as in `wait: result` or `resume: {}`"
        }
        YamlError::InvalidScalar { ty: "u16" | "u32" | "u64" | "usize" | "i64", .. } => {
            "expected a whole number, without quotes"
        }
        _ => &message,
    };
    advice.to_owned()
}

/// Whether the place holds bare words after `key: text,`, which inside brackets are an item of their own.
fn follows_comma(yaml: &str, place: Option<Location>) -> bool {
    let (_, source, start) = locate(yaml, place);
    let (before, after) = source.split_at(start);
    let earlier = before.trim_end().strip_suffix(',').and_then(|before| before.rsplit(['[', '{', ',']).next());
    let is_bare = after.split([',', ']', '}']).next().is_some_and(|item| !item.contains(": "));
    is_bare && earlier.is_some_and(|item| item.contains(": ") && !item.ends_with(['"', '\'', ']', '}']))
}

/// The line's number, its text, and the offset in it.
fn locate(yaml: &str, place: Option<Location>) -> (usize, &str, usize) {
    let (line, column) = place.map_or((1, 1), |place| (place.line().max(1) as usize, place.column() as usize));
    let source = yaml.lines().nth(line - 1).unwrap_or_default();
    (line, source, source.char_indices().nth(column.saturating_sub(1)).map_or(source.len(), |(at, _)| at))
}

fn rendered(origin: &str, yaml: &str, place: Option<Location>, message: &str) -> String {
    let (line, source, start) = locate(yaml, place);
    let word = source[start..].find([':', ' ', ',']).unwrap_or(source.len() - start);
    let mark = AnnotationKind::Primary.span(start..start + word);
    let excerpt = Snippet::source(source).path(origin).line_start(line).annotation(mark);
    let title = Level::ERROR.no_name().primary_title(text::one_line(message));
    Renderer::plain().render(&[title.element(excerpt)])
}

/// The first mistake that the types alone can't rule out.
fn mistake_in(spec: &Spec) -> Option<(Location, String)> {
    let reply = spec.replies.iter().find_map(|it| Some((it.referenced, it.value.mistake()?)));
    let expectation = || spec.expect.iter().find_map(|it| Some((it.referenced, it.value.mistake()?)));
    let answer = || {
        let slip = |answer: &StandingAnswer| answer.to.mistake().or_else(|| spelling::in_answer(&answer.with));
        spec.answers.iter().find_map(|it| Some((it.referenced, slip(&it.value)?)))
    };
    let flag = || {
        let names = spec.args.iter().filter(|arg| arg.starts_with('-')).filter_map(|arg| arg.split('=').next());
        let names = Vec::from_iter(names);
        let stray = spec.optional_flags.iter().find(|flag| !names.contains(&&*flag.value))?;
        let message = match names.is_empty() {
            true => "an optional flag must be among `args` too".into(),
            false => unknown("flag", &stray.value, &names),
        };
        Some((stray.referenced, message))
    };
    reply.or_else(flag).or_else(answer).or_else(|| mistake_in_steps(spec)).or_else(expectation)
}

fn mistake_in_steps(spec: &Spec) -> Option<(Location, String)> {
    let holds: Vec<&str> = spec.holds().collect();
    let mut running = true;
    spec.steps.iter().find_map(|step| {
        let message = match &step.value {
            Step::WaitHeld(name) | Step::Release(name) if holds.is_empty() => {
                Some(format!("no reply has a hold; add `- hold: {name}` to the content of one"))
            }
            Step::WaitHeld(name) | Step::Release(name) => {
                (!holds.contains(&name.as_str())).then(|| unknown("hold", name, &holds))
            }
            Step::Resume(_) => {
                running = true;
                None
            }
            _ if !running => Some("the CLI has ended by this step; start it again with `- resume: {}`".to_owned()),
            Step::Wait(pattern) => pattern.mistake(),
            Step::Fault(fault) => fault.mistake(),
            Step::Answer(answer) => spelling::in_answer(answer),
            Step::WaitAll(patterns) => patterns.iter().find_map(Pattern::mistake),
            Step::Close | Step::Kill => {
                running = false;
                None
            }
            _ => None,
        };
        Some((step.referenced, message?))
    })
}
