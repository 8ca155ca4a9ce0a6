//! Ties a child, and all that it starts, to conform's life.

use std::io;
use std::process::Command;

use super::members;
use super::watchdog::Watch;
use crate::system::platform::children::{self, Job};

/// The CLI runs its tools in sessions of their own, out of a process group's reach. So the child gets an environment
/// variable with a random name, by which its descendants are known even after their parent has died.
pub struct Tether {
    mark: String,
    child: Option<(u32, Job)>,
    watch: Watch,
}

impl Tether {
    /// Call this before the command starts, and `tie` after.
    pub fn new(command: &mut Command) -> Self {
        let name = format!("CONFORM_CHILD_{:016X}", fastrand::u64(..));
        let tether = Self { mark: format!("{name}=1"), child: None, watch: Watch::begin() };
        command.env(name, "1");
        tether.watch.marked(&tether.mark);
        tether
    }

    pub fn tie(&mut self, child: &impl children::Started) -> io::Result<()> {
        let (id, job) = child.job()?;
        self.watch.process(id);
        self.child = Some((id, job));
        Ok(())
    }

    /// `running` is the child's id, unless it has been waited for and so may be another's.
    pub(super) fn kill(self, running: Option<u32>) {
        members::kill(&[self.mark], running.as_slice());
        self.child.into_iter().for_each(|(leader, _job)| children::kill_group(leader));
    }
}
