//! An app in a pseudo-terminal.

use std::io::{Read, Write};
use std::sync::mpsc::{self, Sender, SyncSender};
use std::{env, thread};

use portable_pty::{CommandBuilder, MasterPty, PtySize};

use super::emulator::{COLUMNS, ROWS};
use super::keyboard::Happening;
use crate::system::process::activity::Activity;

/// Dropping it closes the terminal, as a person closes its window.
pub struct App {
    id: Option<u32>,
    /// A thread does the writing, so that an app that doesn't read can't block the looks.
    input: Sender<String>,
    #[cfg_attr(windows, expect(dead_code))]
    terminal: Box<dyn MasterPty>,
}

impl App {
    pub fn start(line: &str, happenings: SyncSender<Happening>) -> anyhow::Result<Self> {
        let size = PtySize { rows: ROWS.get(), cols: COLUMNS.get(), ..PtySize::default() };
        let pair = portable_pty::native_pty_system().openpty(size)?;
        let mut child = pair.slave.spawn_command(command(line)?)?;
        let (mut reader, mut writer) = (pair.master.try_clone_reader()?, pair.master.take_writer()?);
        let ((input, typed), output, id) = (mpsc::channel::<String>(), happenings.clone(), child.process_id());
        thread::spawn(move || {
            let _ = typed.iter().try_for_each(|text| writer.write_all(text.as_bytes()).and_then(|()| writer.flush()));
            // Dropping it would press Enter and Ctrl+D.
            std::mem::forget(writer);
        });
        thread::spawn(move || {
            let mut buffer = [0; 1 << 14];
            while let Ok(count @ 1..) = reader.read(&mut buffer)
                && output.send(Happening::Output(buffer[..count].into())).is_ok()
            {}
        });
        thread::spawn(move || happenings.send(Happening::Exit(child.wait().map_or(1, |status| status.exit_code()))));
        Ok(Self { id, input, terminal: pair.master })
    }

    pub fn send(&self, text: String) {
        // If the app is gone, its exit says so.
        let _ = self.input.send(text);
    }

    /// Whether the terminal itself keeps what is typed, until the app reads a line.
    pub fn keeps_lines(&self) -> bool {
        #[cfg(unix)]
        return self.terminal.get_termios().is_some_and(|it| it.local_flags.iter_names().any(|(it, _)| it == "ICANON"));
        #[cfg(not(unix))]
        false
    }

    /// Whether it works, or waits for a processor.
    pub fn is_awake(&self) -> bool {
        Activity::of(self.id).is_some_and(|activity| activity.is_awake)
    }
}

fn command(line: &str) -> std::io::Result<CommandBuilder> {
    // The crate quotes arguments in a way that cmd.exe does not read, so there the line goes through a variable.
    let words = if cfg!(windows) { &["cmd", "/D", "/C", "%CONFORM_TERMINAL%"][..] } else { &["sh", "-c", line] };
    let mut command = CommandBuilder::from_argv(words.iter().map(Into::into).collect());
    // On Windows the crate adds the user's own variables, from the registry.
    command.env_clear();
    env::vars_os().for_each(|(name, value)| command.env(name, value));
    command.cwd(env::current_dir()?);
    command.env("TERM", "xterm-256color");
    // Without this, curses draws its frames with letters of a character set that the emulator lacks.
    command.env("NCURSES_NO_UTF8_ACS", "1");
    // With this, toolkits such as Ink draw nothing until they exit.
    command.env_remove("CI");
    if cfg!(windows) {
        command.env("CONFORM_TERMINAL", line);
    } else if ["LC_ALL", "LC_CTYPE", "LANG"].iter().all(|name| env::var_os(name).is_none()) {
        command.env("LANG", "C.UTF-8");
    }
    Ok(command)
}
