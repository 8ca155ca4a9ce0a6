//! Starting and ending child processes, and hearing that conform itself is to end.

pub use system::*;

#[cfg(unix)]
mod system {
    use std::io;

    use rustix::process::{Pid, Signal, kill_process_group};
    use tokio::process::Command;
    use tokio::signal::unix::{SignalKind, signal};

    /// The variables that programs can't do without.
    pub const ESSENTIAL_VARIABLES: &[&str] = &["PATH"];
    pub const HOME_VARIABLES: &[&str] = &["HOME"];
    pub const TEMP_VARIABLES: &[&str] = &["TMPDIR"];

    /// Keeps the terminal's Ctrl-C away from the child, and lets `kill_group` reach its children.
    pub fn lead_group(command: &mut Command) {
        command.process_group(0);
    }

    /// A command line that the user typed, for the system's shell.
    pub fn shell(line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", line]);
        command
    }

    pub fn kill_group(leader: u32) {
        if let Some(leader) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
            // The group may be empty by now.
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }

    /// Takes over Ctrl-C and SIGTERM. The future gives the exit status for the first that comes.
    pub fn termination() -> io::Result<impl Future<Output = i32>> {
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        Ok(async move {
            tokio::select! {
                _ = interrupt.recv() => 130,
                _ = terminate.recv() => 143,
            }
        })
    }
}

#[cfg(windows)]
mod system {
    use std::io;

    use tokio::process::Command;
    use tokio::signal::windows::{ctrl_break, ctrl_c};

    /// The variables that programs can't do without.
    pub const ESSENTIAL_VARIABLES: &[&str] =
        &["PATH", "PATHEXT", "SystemRoot", "SystemDrive", "ComSpec", "ProgramFiles", "CLAUDE_CODE_GIT_BASH_PATH"];
    pub const HOME_VARIABLES: &[&str] = &["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"];
    pub const TEMP_VARIABLES: &[&str] = &["TEMP", "TMP"];

    /// Keeps the console's Ctrl-C away from the child.
    pub fn lead_group(command: &mut Command) {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
    }

    /// A command line that the user typed, for the system's shell.
    pub fn shell(line: &str) -> Command {
        let mut command = Command::new("cmd");
        command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
        command
    }

    /// Windows can't kill a group: its members are found by their environment alone.
    pub fn kill_group(_leader: u32) {}

    /// Takes over Ctrl-C and Ctrl-Break. The future gives the exit status for the first that comes.
    pub fn termination() -> io::Result<impl Future<Output = i32>> {
        let (mut interrupt, mut terminate) = (ctrl_c()?, ctrl_break()?);
        Ok(async move {
            tokio::select! {
                _ = interrupt.recv() => 130,
                _ = terminate.recv() => 143,
            }
        })
    }
}
