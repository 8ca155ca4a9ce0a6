//! The library's way to check a client that is written in Rust.

use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use crate::check::config::Config;
use crate::check::exchange::Event;
use crate::check::replay::{Checked, ClientError, Outcome, Replay, Subject};
use crate::check::rules::{Lacks, Profile, Severity, Shows};
use crate::check::vary::{self, Pace, Target};
use crate::check::view::View;
use crate::report::terminal;
use crate::{capture, text};

/// A client under test: it is told what happens, and asked what it shows.
pub trait Client {
    /// The parts of the [`View`] that it fills in. Rules about the other parts are not checked.
    const SHOWS: &[Shows];

    /// What it does without.
    const LACKS: &[Lacks] = &[];

    /// Takes in a line of the session, or something else that happens.
    fn handle(&mut self, event: Event<'_>);

    /// What it shows now.
    fn view(&self) -> View;
}

/// Replays the captures in a file, folder or glob through clients that `new_client` makes, and applies every rule.
///
/// Like `conform replay`, this reads the project's `conform.toml`. It leaves
/// snapshots alone.
///
/// # Errors
///
/// If the path matches no capture, a capture or `conform.toml` can't be read, or no rule could be checked
/// against the client. Broken rules are not errors: see [`Report::passed`].
pub fn check<C: Client>(path: impl AsRef<Path>, new_client: impl FnMut() -> C) -> Result<Report, Error> {
    run(path.as_ref(), new_client, None)
}

/// Like [`check`], and also tries the client on generated variants of each capture, as `conform replay --vary` does.
///
/// ```no_run
/// # fn test<Chat: conform::Client + Default>() -> Result<(), conform::Error> {
/// let report = conform::Vary::new(10).seed(7).check("captures", Chat::default)?;
/// assert!(report.passed(), "{report}");
/// # Ok(()) }
/// ```
///
/// A variant on which the client breaks a rule or panics is shrunk and saved as a capture. A client that never
/// returns can't be stopped.
#[derive(Clone, Debug)]
pub struct Vary(vary::Vary);

impl Vary {
    /// Tries this many variants of each capture.
    pub fn new(count: usize) -> Self {
        Self(vary::Vary { count: Some(count), only: None, seed: 0, folder: vary::FOLDER.into() })
    }

    /// Chooses other variants. The same seed gives the same run.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self(vary::Vary { seed, ..self.0 })
    }

    /// Saves failures in this folder, and not in `conform-failures`.
    #[must_use]
    pub fn save_in(self, folder: impl Into<PathBuf>) -> Self {
        Self(vary::Vary { folder: folder.into(), ..self.0 })
    }

    /// Checks the captures, and then their variants.
    ///
    /// # Errors
    ///
    /// As for [`check`], and if no variation fits the captures or a failure can't be saved.
    pub fn check<C: Client>(&self, path: impl AsRef<Path>, new_client: impl FnMut() -> C) -> Result<Report, Error> {
        run(path.as_ref(), new_client, Some(&self.0))
    }
}

fn run<C: Client>(path: &Path, mut new_client: impl FnMut() -> C, vary: Option<&vary::Vary>) -> Result<Report, Error> {
    let folder = std::env::current_dir().map_err(Error::from_any)?;
    let config =
        Config::find(None, &folder).map_err(Error::from_any)?.with_scenarios(crate::scenario::shown_on_purpose);
    let (captures, not_found) = capture::find(&[path.into()]);
    if let Some(error) = not_found.first() {
        return Err(Error::from_any(error));
    }
    let mut subject = InProcess { client: new_client(), new_client, view: View::default() };
    let mut outcome =
        Replay { quotes_captures: vary.is_some(), ..Replay::new(&config) }.run(&captures, Some(&mut subject));
    if let Some(vary) = vary.filter(|_| outcome.troubles.is_empty()) {
        vary.run(&config, &mut outcome, &mut Guarded { subject: &mut subject, config: &config }, &|_| {});
    }
    if outcome.troubles.is_empty() { Ok(Report(outcome)) } else { Err(Error(outcome.troubles.join("\n"))) }
}

/// What [`check`] found. It displays as `conform replay` prints it.
#[derive(Debug)]
pub struct Report(Outcome);

/// A rule that was broken.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's name, such as `compacting-cleared`.
    pub rule: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// The capture's file.
    pub file: PathBuf,
    /// The line of that file, from 1.
    pub line: u64,
    /// What is wrong, in a sentence whose wording may change.
    pub message: String,
}

impl Report {
    /// Whether there was no error, and every finding that `conform.toml` expects occurred.
    pub fn passed(&self) -> bool {
        self.0.exit_status() == 0
    }

    /// The errors and warnings, but for those that were expected.
    pub fn findings(&self) -> Vec<Finding> {
        let all = self.0.captures.iter().flat_map(|checked| checked.findings.iter().map(move |found| (checked, found)));
        all.map(|(checked, found)| Finding {
            rule: found.rule,
            severity: found.severity,
            file: checked.file_of(&found.place).into(),
            line: found.place.line,
            message: found.message.clone(),
        })
        .collect()
    }

    /// The rules about parts of the view that the client does not show.
    pub fn not_checked(&self) -> Vec<&'static str> {
        self.0.unchecked_rules()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        anstream::adapter::strip_str(&terminal::render(&self.0)).fmt(f)
    }
}

/// Why [`check`] could not do its job.
#[derive(Debug, thiserror::Error)]
#[error("{}", text::printable(.0))]
pub struct Error(String);

impl Error {
    fn from_any(error: impl fmt::Display) -> Self {
        Self(error.to_string())
    }
}

struct InProcess<C, F> {
    client: C,
    new_client: F,
    view: View,
}

impl<C: Client, F: FnMut() -> C> Subject for InProcess<C, F> {
    fn profile(&self) -> Profile {
        Profile::new(C::SHOWS.to_vec(), C::LACKS.to_vec())
    }

    fn reset(&mut self) -> Result<(), ClientError> {
        self.client = (self.new_client)();
        Ok(())
    }

    fn send(&mut self, event: Event) -> Result<(), ClientError> {
        self.client.handle(event);
        Ok(())
    }

    fn view(&mut self) -> Result<&View, ClientError> {
        self.view = self.client.view();
        Ok(&self.view)
    }
}

/// Takes a client's panic for a failure. Each session has a new client, so no broken state is seen again.
struct Guarded<'a> {
    subject: &'a mut dyn Subject,
    config: &'a Config,
}

fn guarded<T>(work: impl FnOnce() -> Result<T, ClientError>) -> Result<T, ClientError> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(ClientError(format!("the client panicked: {}", message.unwrap_or("(no message)"))))
    })
}

impl Subject for Guarded<'_> {
    fn profile(&self) -> Profile {
        self.subject.profile()
    }

    fn reset(&mut self) -> Result<(), ClientError> {
        guarded(|| self.subject.reset())
    }

    fn send(&mut self, event: Event) -> Result<(), ClientError> {
        guarded(|| self.subject.send(event))
    }

    fn view(&mut self) -> Result<&View, ClientError> {
        let subject = &mut *self.subject;
        guarded(move || { subject }.view())
    }
}

impl Target for Guarded<'_> {
    fn check(&mut self, session: &capture::Capture, _: Pace) -> Result<Checked, String> {
        vary::replayed(self.config, session, self)
    }

    fn command(&self, saved: &Path) -> String {
        format!("conform::check({saved:?}, new_client)")
    }
}
