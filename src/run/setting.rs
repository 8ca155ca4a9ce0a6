//! What surrounds one scenario: a sandbox, and the command lines and environments of the client and the CLI.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde_json::Value;
use tokio::process::Command;

use super::route::{self, is_route_variable};
use super::{LiveClient, RunError, hooks};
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

    fn hooks(&self) -> PathBuf {
        self.sandbox.bin().with_file_name("hooks")
    }

    /// The one that the client uses. Outside the sandbox it could be the user's own, with their login and sessions, and
    /// a link can lead there too.
    pub fn config_folder(&self, start: Option<&Start>) -> PathBuf {
        let named = start.and_then(|start| Some(start.cwd.join(start.env.get("CLAUDE_CONFIG_DIR")?)));
        let is_ours = |folder: &PathBuf| {
            // Below a folder that is yet to be made, `..` can't be followed.
            let mut made = folder.ancestors().skip_while(|it| !it.exists() && !it.is_symlink() && !it.ends_with(".."));
            made.next().is_some_and(|it| self.sandbox.holds(it))
        };
        let shared = named.into_iter().chain([self.sandbox.config()]).find(is_ours);
        shared.unwrap_or_else(|| self.sandbox.bin().with_file_name("config"))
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
        hooks::install(&mut command, &self.hooks())?;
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
                hooks::remove(&mut command, &start.env, &self.hooks());
                command.env("CLAUDE_CONFIG_DIR", self.config_folder(Some(start)));
                share_sessions(&self.config_folder(Some(start)), &self.sandbox.project(), &start.cwd);
            }
            // A scenario may play a subscriber, with a token of its own making.
            command.envs(self.env.iter().filter(|(name, _)| name.ends_with("_TOKEN") || !is_route_variable(name)));
            Sandbox::connect(&mut command, api);
            self.pin_settings(&mut args, api, header, start)?;
        } else {
            command.envs(&self.env);
        }
        command.args(args);
        Ok(command)
    }

    /// Settings outrank the environment, and those of `--settings` outrank the project's and the config folder's.
    /// A user's client may write those at any time, so its CLIs are always pinned.
    fn pin_settings(
        &self,
        args: &mut Vec<String>,
        api: SocketAddr,
        header: &Header,
        start: Option<&Start>,
    ) -> Result<(), RunError> {
        let (project, config) = (self.sandbox.project(), self.config_folder(start));
        let files = [project.join(".claude"), config.clone()].into_iter().flat_map(fs::read_dir).flatten().flatten();
        let files =
            files.map(|file| file.path()).filter(|path| path.is_file() && path.extension() == Some("json".as_ref()));
        let others: Vec<_> = files.filter_map(|path| route::read_settings(&path)).collect();
        let is_needed = start.is_some() || others.iter().any(|settings| !route::routes_in(settings).is_empty());
        // In a file, since the settings may hold secrets that other users could read in a command line.
        let pinned = |mut settings: Json| {
            let has_no_key = settings.get("env").is_some_and(|env| env[KEY] == "");
            route::pin(&mut settings, &others, api, &config);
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
        let reads_settings = header.is_session() || !header.has_any(&["--version", "-v", "--help", "-h"]);
        if is_needed && reads_settings && !is_given {
            args.insert(0, format!("--settings={}", pinned(Json::new())?));
        }
        Ok(())
    }
}

/// The CLI files its sessions under the folder that it runs in, and the client looks under the one that it asked for.
fn share_sessions(config: &Path, project: &Path, asked: &Path) {
    let [real, alias] = [project, asked].map(|folder| {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
        let kept = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
        let name: String = folder.to_string_lossy().trim_start_matches(r"\\?\").encode_utf16().map(kept).collect();
        config.join("projects").join(name)
    });
    // An earlier start may have made the link, and Windows allows links only in its developer mode.
    let _ = fs::create_dir_all(&real).and_then(|()| files::link_folder(&real, &alias));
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
