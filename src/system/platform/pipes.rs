//! This process's standard streams with no buffer, and a child's output up to the child's end.

use std::fs::File;
use std::io::{self, PipeReader};

use crate::capture::Side;

/// The standard stream of this process that carries a side's lines. It blocks, whatever the parent set it to.
pub struct Standard {
    file: File,
    side: Side,
}

/// What a child writes to a pipe, which its own children may keep open long after it has ended.
pub struct ChildOutput {
    pipe: PipeReader,
    #[cfg(unix)]
    ended: PipeReader,
    /// What is left to read of all that was in the pipe when the child ended.
    #[cfg(unix)]
    left: Option<u64>,
}

#[cfg(unix)]
mod system {
    use std::io::{Read, Write};
    use std::os::fd::AsFd;
    use std::process::{Command, Stdio};

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::io::{ioctl_fionread, retry_on_intr};
    use rustix::stdio;

    use super::{ChildOutput, File, PipeReader, Side, Standard, io};

    impl Standard {
        pub fn open(side: Side) -> io::Result<Self> {
            let handle = match side {
                Side::Client => io::stdin().as_fd().try_clone_to_owned(),
                Side::Cli => io::stdout().as_fd().try_clone_to_owned(),
                Side::Stderr => io::stderr().as_fd().try_clone_to_owned(),
            };
            Ok(Self { file: handle?.into(), side })
        }

        /// A child never holds a copy of a stream that it was not given.
        pub fn keep_from_children() -> io::Result<()> {
            Ok(())
        }

        /// Lets the other end see that the stream is closed. Stderr stays open for conform's own warnings.
        pub fn close(self) -> io::Result<()> {
            let null = File::options().read(true).write(true).open("/dev/null")?;
            match self.side {
                Side::Client => Ok(stdio::dup2_stdin(null)?),
                Side::Cli => Ok(stdio::dup2_stdout(null)?),
                Side::Stderr => Ok(()),
            }
        }

        /// Waits until there is something to read, or else the other end of `stop` has been closed.
        pub fn has_input_before(&self, stop: &PipeReader) -> bool {
            let mut either = [PollFd::new(&self.file, PollFlags::IN), PollFd::new(stop, PollFlags::IN)];
            retry_on_intr(|| poll(&mut either, None)).is_err() || either[1].revents().is_empty()
        }

        fn when(&self, ready: PollFlags, mut transfer: impl FnMut(&File) -> io::Result<usize>) -> io::Result<usize> {
            loop {
                match transfer(&self.file) {
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                        retry_on_intr(|| poll(&mut [PollFd::new(&self.file, ready)], None))?;
                    }
                    done => return done,
                }
            }
        }
    }

    impl Read for Standard {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.when(PollFlags::IN, |mut file| file.read(buffer))
        }
    }

    impl Write for Standard {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.when(PollFlags::OUT, |mut file| file.write(bytes))
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    impl ChildOutput {
        /// The other end of `ended` must be closed when the child has ended.
        pub fn new(pipe: PipeReader, ended: &PipeReader) -> io::Result<Self> {
            Ok(Self { pipe, ended: ended.try_clone()?, left: None })
        }

        /// Lets what the child's children still write reach `sink`, even after this process has ended.
        pub fn hand_over(self, sink: &Standard) -> io::Result<()> {
            let mut pipe = [PollFd::new(&self.pipe, PollFlags::IN)];
            retry_on_intr(|| poll(&mut pipe, Some(&Timespec::default())))?;
            if pipe[0].revents().contains(PollFlags::HUP) && ioctl_fionread(&self.pipe)? == 0 {
                return Ok(());
            }
            let sink = sink.file.try_clone()?;
            Command::new("/bin/cat").stdin(self.pipe).stdout(sink).stderr(Stdio::null()).spawn().map(drop)
        }
    }

    impl Read for ChildOutput {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            if self.left.is_none() {
                let mut either = [&self.pipe, &self.ended].map(|pipe| PollFd::new(pipe, PollFlags::IN));
                retry_on_intr(|| poll(&mut either, None))?;
                if !either[1].revents().is_empty() {
                    self.left = Some(ioctl_fionread(&self.pipe)?);
                }
            }
            let count = (&self.pipe).take(self.left.unwrap_or(u64::MAX)).read(buffer)?;
            self.left = self.left.map(|left| left - count as u64);
            Ok(count)
        }
    }
}

/// Here a pipe is read until its last writer has gone, which the end of the child's job sees to.
#[cfg(windows)]
mod system {
    use std::io::{Read, Write};
    use std::os::windows::io::AsHandle;

    use filedescriptor::{FileDescriptor, StdioDescriptor};

    use super::{ChildOutput, File, PipeReader, Side, Standard, io};

    /// Closes the standard handle, and puts in its place a copy of `file` that children don't inherit.
    fn replace(side: Side, file: &File) -> io::Result<()> {
        let stream = match side {
            Side::Client => StdioDescriptor::Stdin,
            Side::Cli => StdioDescriptor::Stdout,
            Side::Stderr => return Ok(()),
        };
        FileDescriptor::redirect_stdio(file, stream).map(drop).map_err(io::Error::other)
    }

    impl Standard {
        pub fn open(side: Side) -> io::Result<Self> {
            let handle = match side {
                Side::Client => io::stdin().as_handle().try_clone_to_owned(),
                Side::Cli => io::stdout().as_handle().try_clone_to_owned(),
                Side::Stderr => io::stderr().as_handle().try_clone_to_owned(),
            };
            Ok(Self { file: handle?.into(), side })
        }

        /// A child inherits the standard handles even when it is given others, and would keep them open.
        pub fn keep_from_children() -> io::Result<()> {
            [Side::Client, Side::Cli].into_iter().try_for_each(|side| replace(side, &Self::open(side)?.file))
        }

        pub fn close(self) -> io::Result<()> {
            replace(self.side, &File::options().read(true).write(true).open("NUL")?)
        }

        /// Here a read that waits can't be called off.
        pub fn has_input_before(&self, _stop: &PipeReader) -> bool {
            true
        }
    }

    impl Read for Standard {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.file.read(buffer)
        }
    }

    impl Write for Standard {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.file.write(bytes)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    impl ChildOutput {
        pub fn new(pipe: PipeReader, _ended: &PipeReader) -> io::Result<Self> {
            Ok(Self { pipe })
        }

        pub fn hand_over(self, _sink: &Standard) -> io::Result<()> {
            Ok(())
        }
    }

    impl Read for ChildOutput {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.pipe.read(buffer)
        }
    }
}
