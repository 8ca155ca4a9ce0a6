//! The fake programs of one test, and their processes.

use std::collections::BTreeMap;
use std::env::consts::EXE_EXTENSION;
use std::net::{SocketAddr, TcpListener};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use tempfile::TempDir;

use crate::fake_process::{Process, Role};
use crate::support::eventually;

type Behaviour = Arc<dyn Fn(&mut Process) + Send + Sync>;

/// How hard the third child is to find.
#[derive(Clone, Copy, PartialEq)]
pub enum Third {
    Plain,
    WithNoEnvironment,
    WithNoEnvironmentOrGroup,
}

pub struct Programs {
    /// On the disk of the built program, which is linked to and not copied: a fresh copy can be too busy to run.
    folder: TempDir,
    address: SocketAddr,
    behaviours: Mutex<BTreeMap<String, Behaviour>>,
    pub running: AtomicUsize,
    /// How many children of `start_children` have started.
    pub children: AtomicUsize,
}

impl Programs {
    pub fn new() -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (folder, address) =
            (tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap(), listener.local_addr().unwrap());
        let (behaviours, running, children) = Default::default();
        let programs = Arc::new(Self { folder, address, behaviours, running, children });
        let shared = Arc::downgrade(&programs);
        thread::spawn(move || {
            for (connection, programs) in listener.incoming().map_while(|it| it.ok().zip(shared.upgrade())) {
                programs.running.fetch_add(1, SeqCst);
                thread::spawn(move || {
                    let _ = catch_unwind(AssertUnwindSafe(|| programs.run(&mut Process::accept(connection))));
                    programs.running.fetch_sub(1, SeqCst);
                });
            }
        });
        programs
    }

    fn run(&self, process: &mut Process) {
        if process.has_arg("--child") {
            self.children.fetch_add(1, SeqCst);
            process.hang();
        } else if process.has_arg("--orphan") {
            process.spawn(&["--child"], true, false);
        } else {
            let behaviour = self.behaviours.lock().unwrap()[&process.start.role].clone();
            behaviour(process);
        }
        process.exit(0)
    }

    /// Starts three children that hang: one in the process group, an orphan outside it, and a third.
    pub fn start_children(&self, process: &mut Process, third: Third) {
        let before = self.children.load(SeqCst);
        process.spawn(&["--child"], false, false);
        process.spawn(&["--orphan"], false, false);
        process.spawn(&["--child"], third == Third::WithNoEnvironmentOrGroup, third != Third::Plain);
        eventually("the children", || self.children.load(SeqCst) == before + 3);
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name).with_extension(EXE_EXTENSION)
    }

    /// Adds the program, or changes what it does. It exits with status 0 when the closure returns.
    pub fn define(&self, name: &str, behaviour: impl Fn(&mut Process) + Send + Sync + 'static) {
        if self.behaviours.lock().unwrap().insert(name.into(), Arc::new(behaviour)).is_none() {
            let role = serde_json::to_vec(&Role { name: name.into(), test: self.address }).unwrap();
            fs::write(self.path(name).with_extension("role"), role).unwrap();
            fs::hard_link(env!("CARGO_BIN_EXE_fake"), self.path(name)).unwrap();
        }
    }

    /// Puts the program where npm puts the CLI.
    pub fn install(&self, name: &str, prefix: &Path) {
        let (scripts, package) =
            (prefix.join("node_modules/.bin"), prefix.join("node_modules/@anthropic-ai/claude-code/bin"));
        [&scripts, &package].map(fs::create_dir_all).into_iter().for_each(Result::unwrap);
        #[cfg(unix)]
        std::os::unix::fs::symlink(self.path(name), scripts.join("claude")).unwrap();
        #[cfg(windows)]
        {
            fs::write(scripts.join("claude.cmd"), "@echo conform should not run this script & exit 9\r\n").unwrap();
            fs::copy(self.path(name), package.join("claude.exe")).unwrap();
            fs::copy(self.path(name).with_extension("role"), package.join("claude.role")).unwrap();
        }
    }
}
