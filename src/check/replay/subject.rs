//! The client under test, and one pass of the rules over it.

use super::views::ViewLog;
use crate::capture::{Entry, ReadError, Record, Remark};
use crate::check::exchange::Event;
use crate::check::rules::{Judge, Profile, Tallies, Watch};
use crate::check::session::{Depth, Session};
use crate::check::view::{Occurrence, View};

/// The client could not be asked. The message says why.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ClientError(pub String);

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    Scrub(#[from] crate::scrub::ScrubError),
}

/// Whatever gives the view that the rules judge: conform's own session, or the user's code.
pub trait Subject {
    fn profile(&self) -> Profile;

    /// Gets ready for the next capture after a failure. Tells whether the run should go on.
    fn recover(&mut self) -> bool {
        false
    }

    /// Starts again with a new client.
    fn reset(&mut self) -> Result<(), ClientError>;

    fn send(&mut self, event: Event) -> Result<(), ClientError>;

    fn apply(&mut self, entry: &Entry) -> Result<(), ClientError> {
        Event::of(entry).map_or(Ok(()), |event| self.send(event))
    }

    fn undergo(&mut self, occurrence: Occurrence) -> Result<(), ClientError> {
        self.send(occurrence.into())
    }

    fn view(&mut self) -> Result<&View, ClientError>;
}

impl Subject for Session {
    fn profile(&self) -> Profile {
        if self.depth() == Depth::Details { Profile::complete() } else { Profile::brief() }
    }

    fn reset(&mut self) -> Result<(), ClientError> {
        *self = Session::new(self.depth());
        Ok(())
    }

    fn send(&mut self, event: Event) -> Result<(), ClientError> {
        if event == Event::Forget {
            self.take_blocks().for_each(drop);
        }
        Ok(())
    }

    #[inline]
    fn apply(&mut self, entry: &Entry) -> Result<(), ClientError> {
        Session::apply(self, entry);
        Ok(())
    }

    fn undergo(&mut self, occurrence: Occurrence) -> Result<(), ClientError> {
        Session::undergo(self, occurrence);
        Ok(())
    }

    fn view(&mut self) -> Result<&View, ClientError> {
        Ok(Session::view(self))
    }
}

pub struct Pass<'a> {
    /// A live client can't be asked. Its looks are in the capture.
    subject: Option<&'a mut dyn Subject>,
    pub judge: Judge,
    /// Keeps the client from being told to forget, for a probe that needs its blocks.
    pub keeps_blocks: bool,
    /// Only a user's client has one.
    pub log: Option<ViewLog>,
}

impl<'a> Pass<'a> {
    pub fn start(subject: &'a mut dyn Subject, watch: Watch, known: &[String]) -> Result<Self, ClientError> {
        subject.reset()?;
        let judge = Judge::new(subject.profile(), watch, known);
        Ok(Self { judge, subject: Some(subject), keeps_blocks: false, log: None })
    }

    pub fn live(profile: Profile, known: &[String]) -> Self {
        Self { judge: Judge::new(profile, Watch::Live, known), subject: None, keeps_blocks: true, log: None }
    }

    pub fn entry(&mut self, entry: &Entry) -> Result<(), ClientError> {
        if let Some(remark) = matches!(entry.record, Record::Aside).then(|| entry.remark()).flatten() {
            self.remark(remark, entry);
            return Ok(());
        }
        if self.judge.is_silent_before(entry) {
            self.undergo(Occurrence::Silence)?;
        }
        self.subject.as_mut().map_or(Ok(()), |subject| subject.apply(entry))?;
        self.log.iter_mut().for_each(|log| log.observe(entry));
        if self.judge.observe(entry) { self.inspect() } else { Ok(()) }
    }

    #[cold]
    fn remark(&mut self, remark: Remark, entry: &Entry) {
        let Remark::Look(json) = remark else { return self.judge.remark(remark, entry) };
        let Some(look) = self.subject.is_none().then(|| serde_json::from_value(json).ok()).flatten() else { return };
        self.judge.look(&look);
        if let Some(log) = &mut self.log {
            log.looked(look, &self.judge.broken_view_rules());
        }
    }

    pub fn undergo(&mut self, occurrence: Occurrence) -> Result<(), ClientError> {
        self.subject.as_mut().map_or(Ok(()), |subject| subject.undergo(occurrence))?;
        self.judge.undergo(occurrence);
        self.log.iter_mut().for_each(|log| log.undergo(occurrence));
        self.inspect()
    }

    fn inspect(&mut self) -> Result<(), ClientError> {
        let Some(subject) = &mut self.subject else { return Ok(()) };
        let view = subject.view()?;
        let forgets = self.judge.inspect(view) && !self.keeps_blocks;
        if let Some(log) = &mut self.log {
            log.judged(view, &self.judge.broken_view_rules());
            if forgets {
                log.keep(view);
            }
        }
        if forgets {
            self.judge.forget();
            subject.send(Event::Forget)?;
        }
        Ok(())
    }

    /// Asks for the view while the CLI is in the middle of something.
    pub fn look_midway(&mut self) -> Result<(), ClientError> {
        self.judge.pause();
        self.inspect()
    }

    /// Judges whatever has not been judged yet.
    pub fn catch_up(&mut self) -> Result<(), ClientError> {
        if self.judge.stop() { self.inspect() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<Tallies, ClientError> {
        self.catch_up()?;
        // An adapter gets its lines with the next question, so a crash on the last ones would hit another capture.
        self.subject.as_mut().map_or(Ok(()), |subject| subject.view().map(drop))?;
        Ok(self.judge.finish())
    }
}
