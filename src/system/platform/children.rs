//! Starting and ending child processes, and hearing that conform itself is to end.

pub use system::*;

/// A child that has just been started.
pub trait Started {
    /// Its id, and a job that it has been put into.
    fn job(&self) -> std::io::Result<(u32, Job)>;
}

#[cfg(unix)]
mod system {
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::path::PathBuf;

    use rustix::process::{Pid, Signal, kill_process_group};
    use tokio::process::Command;
    use tokio::signal::unix::{SignalKind, signal};

    /// The variables that programs can't do without.
    pub const ESSENTIAL_VARIABLES: &[&str] = &["PATH"];
    pub const HOME_VARIABLES: &[&str] = &["HOME"];
    pub const TEMP_VARIABLES: &[&str] = &["TMPDIR"];

    /// Keeps the terminal's Ctrl-C away from the child, and lets `kill_group` reach its children.
    pub fn lead_group(command: &mut std::process::Command) {
        command.process_group(0);
    }

    /// A command line that the user typed, for the system's shell.
    pub fn shell(line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", line]);
        command
    }

    /// What to start for a command that a user names.
    pub fn executable(command: PathBuf) -> PathBuf {
        command
    }

    /// Whether the CLI's Bash tool has a shell to run.
    pub fn has_posix_shell() -> bool {
        true
    }

    /// Only Windows has jobs.
    pub struct Job;

    impl super::Started for std::process::Child {
        fn job(&self) -> io::Result<(u32, Job)> {
            Ok((self.id(), Job))
        }
    }

    impl super::Started for tokio::process::Child {
        fn job(&self) -> io::Result<(u32, Job)> {
            Ok((self.id().ok_or(io::ErrorKind::NotFound)?, Job))
        }
    }

    pub fn kill_group(leader: u32) {
        if let Some(leader) = i32::try_from(leader).ok().filter(|id| *id > 1).and_then(Pid::from_raw) {
            // The group may be empty by now, or the process may never have led one.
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
    use std::os::windows::io::{AsRawHandle, RawHandle};
    use std::os::windows::process::CommandExt;
    use std::path::{Path, PathBuf};
    use std::{env, io};

    use tokio::process::Command;
    use tokio::signal::windows::{ctrl_break, ctrl_c};

    /// The variables that programs can't do without.
    pub const ESSENTIAL_VARIABLES: &[&str] =
        &["PATH", "PATHEXT", "SystemRoot", "SystemDrive", "ComSpec", "ProgramFiles", "CLAUDE_CODE_GIT_BASH_PATH"];
    pub const HOME_VARIABLES: &[&str] = &["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"];
    pub const TEMP_VARIABLES: &[&str] = &["TEMP", "TMP"];

    /// Keeps the console's Ctrl-C away from the child.
    pub fn lead_group(command: &mut std::process::Command) {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
    }

    /// A command line that the user typed, for the system's shell.
    pub fn shell(line: &str) -> Command {
        let mut command = Command::new("cmd");
        command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
        command
    }

    /// What to start for a command that a user names. npm installs the CLI behind `claude.cmd`, through which cmd.exe
    /// would see the user's text, and no argument could hold a newline. So this gives the program behind it.
    pub fn executable(command: PathBuf) -> PathBuf {
        let found = which::which(&command).unwrap_or(command);
        let is_script = found.file_name().is_some_and(|name| name.eq_ignore_ascii_case("claude.cmd"));
        let folder = found.parent().filter(|_| is_script);
        // A global install has the script beside node_modules, and a project has it in node_modules\.bin.
        let modules =
            folder.map(|it| if it.ends_with(".bin") { it.with_file_name("") } else { it.join("node_modules") });
        let program = modules.map(|modules| modules.join(r"@anthropic-ai\claude-code\bin\claude.exe"));
        program.filter(|program| program.is_file()).unwrap_or(found)
    }

    /// Whether the CLI's Bash tool has a shell to run. Git for Windows brings one.
    pub fn has_posix_shell() -> bool {
        let exists = |variable, rest| env::var_os(variable).is_some_and(|at| Path::new(&at).join(rest).exists());
        env::var_os("CLAUDE_CODE_GIT_BASH_PATH").is_some()
            || exists("ProgramFiles", r"Git\bin\bash.exe")
            || which::which("git").is_ok()
    }

    /// A process and its descendants, which Windows kills when this is dropped or conform dies.
    pub struct Job {
        _handle: win32job::Job,
    }

    fn job_of(process: RawHandle) -> io::Result<Job> {
        let job = win32job::Job::create_with_limit_info(win32job::ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        // This fails if the process has ended already.
        let _ = job.assign_process(process as isize);
        Ok(Job { _handle: job })
    }

    impl super::Started for std::process::Child {
        fn job(&self) -> io::Result<(u32, Job)> {
            Ok((self.id(), job_of(self.as_raw_handle())?))
        }
    }

    impl super::Started for tokio::process::Child {
        fn job(&self) -> io::Result<(u32, Job)> {
            let (id, handle) = self.id().zip(self.raw_handle()).ok_or(io::ErrorKind::NotFound)?;
            Ok((id, job_of(handle)?))
        }
    }

    /// The job does this.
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
