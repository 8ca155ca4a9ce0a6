//! The temporary folder and the environment in which the CLI needs no key and sees nothing of its user.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::{env, fs, io};

use tempfile::TempDir;
use tokio::process::Command;

use super::Cleanup;
use crate::live::platform::children::{ESSENTIAL_VARIABLES, HOME_VARIABLES, TEMP_VARIABLES};

/// `conform-XXXXXX/{project,home,tmp}`, removed on drop. Transcripts mask paths by that name.
pub struct Sandbox {
    root: TempDir,
    _cleanup: Cleanup,
}

impl Sandbox {
    pub fn new() -> io::Result<Self> {
        let cleanup = Cleanup::begin()?;
        let root = tempfile::Builder::new().prefix("conform-").tempdir()?;
        for folder in ["project", "home", "tmp"] {
            fs::create_dir(root.path().join(folder))?;
        }
        Ok(Self { root, _cleanup: cleanup })
    }

    pub fn project(&self) -> PathBuf {
        self.root.path().join("project")
    }

    /// Replaces the command's environment with one that leads only into the sandbox.
    pub fn confine(&self, command: &mut Command) {
        let (home, temp) = (self.root.path().join("home"), self.root.path().join("tmp"));
        command
            .env_clear()
            .envs(ESSENTIAL_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?))))
            .envs(HOME_VARIABLES.iter().map(|name| (name, &home)))
            .envs(TEMP_VARIABLES.iter().map(|name| (name, &temp)))
            .env("CLAUDE_CONFIG_DIR", home.join(".claude"))
            .env("CLAUDE_CODE_TMPDIR", &temp)
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    }

    /// Makes the scripted API both the command's API and its proxy, which refuses every other host.
    pub fn connect(command: &mut Command, api: SocketAddr) {
        let url = format!("http://{api}");
        command
            .envs(["ANTHROPIC_BASE_URL", "HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, &url)))
            .env("NO_PROXY", "127.0.0.1,localhost")
            .env("ANTHROPIC_API_KEY", "conform-dummy-key");
    }
}
