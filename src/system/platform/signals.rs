//! Signals by name: hearing them, passing them on and dying by them. Windows has none.

use std::process;

use crate::capture::Exit;

pub use system::{catch, exit_of, send, survive_file_size_limit};

/// The signals that one process sends to another, and that can be caught.
pub const CATCHABLE: [&str; 7] = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM"];

/// A signal that this process caught.
pub struct Caught {
    pub name: &'static str,
    /// A key such as Ctrl-C sent it, so the rest of the process group has it too.
    pub typed: bool,
}

/// Ends this process in the way that another ended.
pub fn end_as(exit: &Exit) -> ! {
    match exit {
        // Windows has statuses that only fit as unsigned numbers, and the cast keeps their bits.
        Exit::Code(code) => process::exit(*code as i32),
        Exit::Signal(name) => system::die_by(name),
    }
}

#[cfg(unix)]
mod system {
    use std::io;
    use std::os::unix::process::ExitStatusExt;
    use std::process::{self, ExitStatus};
    use std::sync::Arc;
    use std::thread;

    use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, setrlimit};
    use signal_hook::consts::{SIGINT, SIGQUIT, SIGXFSZ};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithRawSiginfo;
    use signal_hook::low_level::{emulate_default_handler, signal_name};

    use super::{Caught, Exit};

    /// Linux's `si_code` for a signal that no process sent.
    #[cfg(not(target_os = "macos"))]
    const SI_KERNEL: i32 = 0x80;

    /// macOS has no such code. It names the terminal's own program as the sender of a key's signal, and unlike a
    /// client, that is outside this session.
    #[cfg(any(target_os = "macos", test))]
    pub(super) fn is_outside_session(sender: i32) -> bool {
        // rustix's `getsid` can't return 0, which is the session of init and of what it starts directly.
        let session = |id: u32| {
            let (id, mut system) = (sysinfo::Pid::from_u32(id), sysinfo::System::new().ok()?);
            system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[id]), false);
            system.process(id)?.session_id()
        };
        sender <= 0 || session(sender.unsigned_abs()).is_some_and(|it| Some(it) != session(process::id()))
    }

    fn name_of(number: i32) -> String {
        signal_name(number).map_or_else(|| format!("SIG{number}"), str::to_owned)
    }

    fn number_of(name: &str) -> Option<i32> {
        (1..128).find(|number| name_of(*number) == name)
    }

    /// From now on these signals go to `heard`, on a thread of its own, and no longer end the process.
    pub fn catch(names: &[&str], heard: impl Fn(Caught) + Send + 'static) -> io::Result<()> {
        let mut signals = SignalsInfo::<WithRawSiginfo>::new(names.iter().filter_map(|name| number_of(name)))?;
        thread::spawn(move || {
            for info in &mut signals {
                #[cfg(not(target_os = "macos"))]
                let is_from_terminal = info.si_code == SI_KERNEL;
                #[cfg(target_os = "macos")]
                let is_from_terminal = std::fs::File::open("/dev/tty").is_ok() && is_outside_session(info.si_pid);
                let typed = is_from_terminal && matches!(info.si_signo, SIGINT | SIGQUIT);
                if let Some(name) = signal_name(info.si_signo) {
                    heard(Caught { name, typed });
                }
            }
        });
        Ok(())
    }

    /// Makes a write past `ulimit -f` an error, like one to a full disk.
    pub fn survive_file_size_limit() -> io::Result<()> {
        signal_hook::flag::register(SIGXFSZ, Arc::default()).map(drop)
    }

    /// A process that has already gone needs no signal, so this cannot fail.
    pub fn send(process: u32, name: &str) {
        let pid = i32::try_from(process).ok().and_then(Pid::from_raw);
        if let Some((pid, signal)) = pid.zip(number_of(name).and_then(Signal::from_named_raw)) {
            let _ = kill_process(pid, signal);
        }
    }

    pub fn exit_of(status: ExitStatus) -> Exit {
        match status.signal() {
            Some(number) => Exit::Signal(name_of(number)),
            None => Exit::Code(status.code().unwrap_or_default().into()),
        }
    }

    pub fn die_by(name: &str) -> ! {
        let number = number_of(name).unwrap_or(Signal::KILL.as_raw());
        // A core file of this process would replace the one that matters.
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        if !matches!(name, "SIGSTOP" | "SIGTSTP" | "SIGTTIN" | "SIGTTOU") {
            let _ = emulate_default_handler(number);
        }
        process::exit(128 + number)
    }
}

#[cfg(windows)]
mod system {
    use std::io;
    use std::process::{self, ExitStatus};

    use super::{Caught, Exit};

    pub fn catch(_names: &[&str], _heard: impl Fn(Caught) + Send + 'static) -> io::Result<()> {
        Ok(())
    }

    pub fn survive_file_size_limit() -> io::Result<()> {
        Ok(())
    }

    pub fn send(_process: u32, _name: &str) {}

    pub fn exit_of(status: ExitStatus) -> Exit {
        Exit::Code(status.code().unwrap_or_default().into())
    }

    /// A terminated process has status 1.
    pub fn die_by(_name: &str) -> ! {
        process::exit(1)
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::Read;
    use std::process::{Command, Stdio};

    use super::system::is_outside_session;

    #[test]
    fn only_a_living_sender_in_another_session_can_be_the_terminal() {
        let mut command = Command::new("setsid");
        command.args(["sh", "-c", "echo; read line"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut other = command.spawn().unwrap();
        other.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        assert!(is_outside_session(other.id() as i32));
        other.wait().unwrap();
        assert!(!is_outside_session(other.id() as i32) && !is_outside_session(std::process::id() as i32));
        // On many systems this one is in session 0.
        let init = std::fs::read_to_string("/proc/1/stat").unwrap();
        let own = std::fs::read_to_string("/proc/self/stat").unwrap();
        let session = |stat: &str| stat.rsplit(") ").next().unwrap().split(' ').nth(3).unwrap().to_owned();
        assert_eq!(is_outside_session(1), session(&init) != session(&own));
    }
}
