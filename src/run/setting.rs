//! What surrounds one scenario: a sandbox, and the command lines and environments of the client and the CLI.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde_json::Value;
use tokio::process::Command;

use super::route::{self, is_route_variable};
use super::{LiveClient, RunError};
use crate::capture::Header;
use crate::check::config::ClientKind;
use crate::clients::terminal;
use crate::scenario::{Json, ScenarioFlags};
use crate::stand_in::link::Start;
use crate::system::platform::{children, files};
use crate::system::process::Sandbox;

/// Their values can be paths, which the client means from the folder in which it starts the CLI.
const PATH_FLAGS: [&str; 6] =
    ["--add-dir", "--append-system-prompt-file", "--mcp-config", "--plugin-dir", "--settings", "--system-prompt-file"];

const KEY: &str = "ANTHROPIC_API_KEY";

pub struct Setting {
    /// What the next CLI process gets from the scenario.
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// All that the scenario has laid down.
    pub files: BTreeMap<String, String>,
    pub sandbox: Sandbox,
}

impl Setting {
    pub fn new() -> io::Result<Self> {
        Ok(Self { args: Vec::new(), env: BTreeMap::new(), files: BTreeMap::new(), sandbox: Sandbox::new()? })
    }

    pub fn flags(&self) -> ScenarioFlags {
        ScenarioFlags::new(&self.args)
    }

    /// Apart from the client's own, whose settings lead to the API that refuses.
    pub fn config_folder(&self) -> PathBuf {
        self.sandbox.bin().with_file_name("config")
    }

    /// Where the client looks for the CLI's stored sessions.
    pub fn client_history(&self) -> PathBuf {
        self.sandbox.bin().with_file_name("home").join(".claude/projects")
    }

    /// `refusing_api` is the API of whatever else the client starts.
    pub fn client_command(
        &self,
        client: &LiveClient,
        stand_in: &Path,
        refusing_api: SocketAddr,
    ) -> io::Result<Command> {
        let mut command =
            if client.kind == ClientKind::Terminal { terminal::command()? } else { children::shell(&client.command) };
        self.sandbox.confine_client(&mut command, refusing_api)?;
        let history = self.config_folder().join("projects");
        fs::create_dir_all(&history)?;
        // Windows lets only some users make a link.
        let _ = files::link_folder(&history, &self.client_history());
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([self.sandbox.bin()].into_iter().chain(env::split_paths(&path)));
        command
            .current_dir(Path::new(".").join(&client.folder))
            .env("PATH", path.map_err(io::Error::other)?)
            .envs(["CONFORM_CLI", "CLAUDE_CODE_EXECUTABLE"].map(|name| (name, stand_in)));
        Ok(command)
    }

    /// The client's command line, with what the scenario adds to a session.
    pub fn argv_for(&self, start: &Start, is_session: bool) -> Vec<String> {
        let mut args = start.argv.get(1..).unwrap_or_default().to_vec();
        // The CLI runs in the scenario's project, wherever the client starts it, since its tools really run.
        let _ = change_values(&mut args, &PATH_FLAGS, |_, value| {
            let in_client = value.strip_prefix("/dev/fd/").map(|file| format!("/proc/{}/fd/{file}", start.process_id));
            let path = start.cwd.join(in_client.as_deref().unwrap_or(value));
            Ok(path.exists().then(|| path.to_string_lossy().into_owned()))
        });
        [vec!["claude".into()], if is_session { self.flags().apply(args) } else { args }].concat()
    }

    /// The CLI with the header's arguments. `start` tells how the user's client would have started it.
    pub fn cli_command(
        &self,
        cli: &Path,
        header: &Header,
        start: Option<&Start>,
        api: Option<SocketAddr>,
    ) -> Result<Command, RunError> {
        let (mut command, mut args) = (Command::new(cli), header.argv.get(1..).unwrap_or_default().to_vec());
        command.current_dir(self.sandbox.project());
        if let Some(api) = api {
            self.sandbox.confine(&mut command);
            if let Some(start) = start {
                let ours: Vec<_> = command.as_std().get_envs().map(|(name, _)| name.to_owned()).collect();
                let is_free = |name: &str| name == "PATH" || !ours.iter().any(|ours| ours == name);
                command.envs(start.env.iter().filter(|(name, _)| is_free(name) && !is_route_variable(name)));
                command.env("CLAUDE_CONFIG_DIR", self.config_folder());
            }
            // A scenario may play a subscriber, with a token of its own making.
            command.envs(self.env.iter().filter(|(name, _)| name.ends_with("_TOKEN") || !is_route_variable(name)));
            Sandbox::connect(&mut command, api);
            self.pin_settings(&mut args, api, header.is_session(), start.is_some())?;
        } else {
            command.envs(&self.env);
        }
        command.args(args);
        Ok(command)
    }

    /// Settings outrank the environment, and those of `--settings` outrank the project's. A user's client may write
    /// the project's at any time, so its sessions are always pinned.
    fn pin_settings(
        &self,
        args: &mut Vec<String>,
        api: SocketAddr,
        is_session: bool,
        always: bool,
    ) -> Result<(), RunError> {
        let project = self.sandbox.project();
        let others = ["settings.json", "settings.local.json"].map(|name| project.join(".claude").join(name));
        let others = others.map(|path| route::read_settings(&path).unwrap_or_default());
        let is_needed = always || others.iter().any(|settings| !route::routes_in(settings).is_empty());
        // In a file, since the settings may hold secrets that other users could read in a command line.
        let pinned = |mut settings: Json| {
            let has_no_key = settings.get("env").is_some_and(|env| env[KEY] == "");
            route::pin(&mut settings, &others, api, &self.config_folder());
            // The scenario's subscriber has a token in place of the key.
            if has_no_key && self.env.contains_key("CLAUDE_CODE_OAUTH_TOKEN") {
                settings["env"][KEY] = "".into();
            }
            let file = tempfile::Builder::new().suffix(".json").tempfile_in(project.with_file_name(""))?;
            let path = file.into_temp_path().keep().map_err(io::Error::from)?;
            fs::write(&path, Value::Object(settings).to_string()).map(|()| path.to_string_lossy().into_owned())
        };
        let mut is_given = false;
        change_values(args, &["--settings", "--managed-settings"], |flag, value| {
            is_given |= flag == "--settings";
            let settings = match serde_json::from_str::<Value>(value) {
                Ok(inline) => inline,
                // The CLI refuses it by itself.
                Err(_) if !project.join(value).exists() => return Ok(None),
                Err(_) => route::read_settings(&project.join(value)).ok_or_else(|| RunError::Settings(value.into()))?,
            };
            let is_harmless = route::routes_in(&settings).is_empty() && (!is_needed || flag != "--settings");
            let (Value::Object(mut settings), false) = (settings, is_harmless) else { return Ok(None) };
            if flag == "--settings" {
                return Ok(Some(pinned(settings)?));
            }
            route::remove_routes(&mut settings);
            Ok(Some(Value::Object(settings).to_string()))
        })?;
        if is_needed && is_session && !is_given {
            args.insert(0, format!("--settings={}", pinned(Json::new())?));
        }
        Ok(())
    }
}

/// Replaces each value of these flags for which `change` gives another.
fn change_values(
    args: &mut [String],
    flags: &[&'static str],
    mut change: impl FnMut(&str, &str) -> Result<Option<String>, RunError>,
) -> Result<(), RunError> {
    let mut flag = None;
    for arg in args {
        let mut start = 0;
        if arg.starts_with('-') {
            let name = arg.split('=').next().unwrap_or_default();
            (flag, start) = (flags.iter().find(|flag| **flag == name), name.len() + 1);
        }
        let Some((name, value)) = flag.zip(arg.get(start..).filter(|value| !value.is_empty())) else { continue };
        if let Some(value) = change(name, value)? {
            arg.replace_range(start.., &value);
        }
        // Only a list takes more than one value.
        flag = flag.filter(|name| start == 0 && matches!(**name, "--add-dir" | "--mcp-config"));
    }
    Ok(())
}
