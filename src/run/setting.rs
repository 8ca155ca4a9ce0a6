//! What surrounds a client in one scenario: a sandbox, the stand-in, and the environments of the client and the CLI.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use tokio::process::Command;

use super::LiveClient;
use crate::capture::Header;
use crate::scenario::ScenarioFlags;
use crate::stand_in::link::{Launch, Start};
use crate::stand_in::player::Options;
use crate::stand_in::shim::{Settings, Shim};
use crate::system::platform::children;
use crate::system::process::Sandbox;

/// What would lead the CLI to an account or another provider, if a client passed it on from a file of its own.
const ACCOUNT_VARIABLES: [&str; 11] = [
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_UNIX_SOCKET",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_VERTEX",
    "ALL_PROXY",
    "all_proxy",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

/// Their values can be paths, which the client means from the folder in which it starts the CLI.
const PATH_FLAGS: [&str; 6] =
    ["--add-dir", "--append-system-prompt-file", "--mcp-config", "--plugin-dir", "--settings", "--system-prompt-file"];

pub struct Setting {
    shim: Shim,
    /// What takes the place of the real CLI in a session, if a capture is played back.
    pub player: Option<Shim>,
    /// What the next CLI process gets from the scenario.
    pub flags: ScenarioFlags,
    pub env: BTreeMap<String, String>,
    /// conform's own variables of the client's, by which the CLI's tools are found and ended.
    marks: BTreeMap<String, String>,
    pub sandbox: Sandbox,
}

impl Setting {
    /// The stand-in is a link to `original`, and reports to `listener`.
    pub fn new(original: &Shim, listener: SocketAddr) -> io::Result<Self> {
        let sandbox = Sandbox::new()?;
        let shim = original.link(&sandbox.bin(), &Settings::Test { listener })?;
        Ok(Self {
            shim,
            player: None,
            flags: ScenarioFlags::default(),
            env: BTreeMap::new(),
            marks: BTreeMap::new(),
            sandbox,
        })
    }

    pub fn play_back(&mut self, original: &Shim, capture: &[u8]) -> io::Result<()> {
        let [path, folder] = ["played.jsonl", "player"].map(|name| self.sandbox.bin().with_file_name(name));
        fs::write(&path, capture)?;
        // The person's waits decide when a client is too slow.
        let timeout = Duration::from_secs(3600);
        let options = Options { pace: false, timeout, faults: Vec::new(), seed: 0, lenient: true };
        self.player = Some(original.link(&folder, &Settings::Play { captures: vec![path], options })?);
        Ok(())
    }

    pub fn stand_in(&self) -> PathBuf {
        self.shim.path().into()
    }

    /// `refusing_api` is the API of whatever else the client starts.
    pub fn client_command(&self, client: &LiveClient, refusing_api: SocketAddr) -> io::Result<Command> {
        let mut command = children::shell(&client.command);
        self.sandbox.confine_client(&mut command, refusing_api)?;
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([self.sandbox.bin()].into_iter().chain(env::split_paths(&path)));
        command
            .current_dir(Path::new(".").join(&client.folder))
            .env("PATH", path.map_err(io::Error::other)?)
            .envs(["CONFORM_CLI", "CLAUDE_CODE_EXECUTABLE"].map(|name| (name, self.shim.path())));
        Ok(command)
    }

    /// A client may start the CLI with an environment of its own making.
    pub fn inherit_marks(&mut self, started: &Command) {
        self.marks = variables(started).filter(|(name, _)| name.starts_with("CONFORM_CHILD")).collect();
    }

    /// `header` holds all but the command line.
    pub fn launch(&self, start: &Start, cli: &Path, api: SocketAddr, header: Header) -> Launch {
        let cli = self.player.as_ref().filter(|_| start.command.is_session()).map_or(cli, Shim::path);
        let mut confined = Command::new(cli);
        self.sandbox.confine(&mut confined);
        // The settings in the client's home would lead to the API that refuses.
        confined.env("CLAUDE_CONFIG_DIR", self.sandbox.bin().with_file_name("config"));
        Sandbox::connect(confined.env_remove("PATH").envs(&self.env).envs(&self.marks), api);
        let removed = ACCOUNT_VARIABLES.map(|name| (name.to_owned(), None));
        let env = removed.into_iter().chain(variables(&confined).map(|(name, value)| (name, Some(value)))).collect();
        let (cwd, mut argv) = (self.sandbox.project(), start.command.argv.clone());
        if start.command.is_session() {
            let args = with_absolute_paths(argv.split_off(argv.len().min(1)), &start.cwd);
            argv.extend(self.flags.apply(args));
        }
        Launch { cli: cli.into(), header: Header { argv, ..header }, cwd, env }
    }
}

fn variables(command: &Command) -> impl Iterator<Item = (String, String)> {
    let text = |value: &std::ffi::OsStr| value.to_string_lossy().into_owned();
    command.as_std().get_envs().filter_map(move |(name, value)| Some((text(name), text(value?))))
}

/// The CLI runs in the scenario's project, wherever the client starts it, since its tools really run.
fn with_absolute_paths(mut args: Vec<String>, folder: &Path) -> Vec<String> {
    let mut takes_path = false;
    for arg in &mut args {
        let mut start = 0;
        if arg.starts_with('-') {
            let name = arg.split('=').next().unwrap_or_default();
            (takes_path, start) = (PATH_FLAGS.contains(&name), name.len() + 1);
        }
        let path = arg.get(start..).filter(|value| takes_path && !value.is_empty()).map(|value| folder.join(value));
        if let Some(path) = path.filter(|path| path.exists()) {
            arg.replace_range(start.., &path.to_string_lossy());
        }
    }
    args
}
