//! Lets a scenario begin whenever a core is free, so that one which only waits holds up no other.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Below those that the system gives out by itself, so no other socket takes one before the client listens on it.
const PORTS: Range<u16> = 20000..32000;

pub struct Slots {
    jobs: usize,
    counts: Mutex<Counts>,
    freed: Condvar,
}

#[derive(Default)]
struct Counts {
    running: usize,
    busy: usize,
    /// How far into `PORTS` the next search begins.
    port_offset: usize,
}

/// The place of one scenario that is being played.
pub struct Slot<'a> {
    slots: &'a Slots,
    is_busy: bool,
    /// It was free when the slot was taken, and no scenario soon after gets it.
    pub port: u16,
}

impl Slots {
    /// At most `jobs` scenarios run at once.
    pub fn new(jobs: usize) -> Self {
        // Another conform may run beside this one.
        let port_offset = RandomState::new().hash_one(()) as usize % PORTS.len();
        Self { jobs, counts: Mutex::new(Counts { port_offset, ..Counts::default() }), freed: Condvar::new() }
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take(&self) -> io::Result<Slot<'_>> {
        // A CLI spends part of its time in short waits, so one more than there are cores keeps them busy.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let is_full = |counts: &mut Counts| counts.running >= self.jobs || counts.busy > cores;
        let mut counts = self.freed.wait_while(self.counts(), is_full).unwrap_or_else(PoisonError::into_inner);
        let mut ports = PORTS.cycle().skip(counts.port_offset).take(PORTS.len());
        let port = ports.find(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok());
        let port = port.ok_or(io::Error::other("no port on loopback is free"))?;
        counts.port_offset = usize::from(port - PORTS.start) + 1;
        (counts.running, counts.busy) = (counts.running + 1, counts.busy + 1);
        Ok(Slot { slots: self, is_busy: true, port })
    }
}

impl Slot<'_> {
    pub fn set_busy(&mut self, is_busy: bool) {
        if std::mem::replace(&mut self.is_busy, is_busy) != is_busy {
            let mut counts = self.slots.counts();
            counts.busy = if is_busy { counts.busy + 1 } else { counts.busy - 1 };
            self.slots.freed.notify_one();
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.slots.counts().running -= 1;
        self.set_busy(false);
        self.slots.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_slot_gets_another_port_and_none_that_is_in_use() {
        let slots = Slots::new(1);
        let first = slots.take().unwrap().port;
        let _listener = TcpListener::bind((Ipv4Addr::LOCALHOST, first)).unwrap();
        slots.counts().port_offset -= 1;
        let [second, third] = [(); 2].map(|()| slots.take().unwrap().port);
        assert!(second != first && third != second && PORTS.contains(&second), "{first} {second} {third}");
    }
}
