//! The temporary folder and the environment in which the CLI needs no key and sees nothing of its user.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tempfile::TempDir;
use tokio::process::Command;

use super::{Cleanup, toolchain};
use crate::system::platform::children::{ESSENTIAL_VARIABLES, HOME_VARIABLES, TEMP_VARIABLES};
use crate::system::platform::files;
use crate::text;

/// `conform-XXXXXX/{project,home,tmp}`, removed on drop. Transcripts mask paths by that name.
pub struct Sandbox {
    root: TempDir,
    _cleanup: Cleanup,
}

impl Sandbox {
    pub fn new() -> io::Result<Self> {
        let cleanup = Cleanup::begin()?;
        let mut builder = tempfile::Builder::new();
        // It holds copies of a client's settings, and the key to its run.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let root = builder.prefix("conform-").tempdir()?;
        cleanup.cover(root.path());
        for folder in ["project", "home", "tmp"] {
            fs::create_dir(root.path().join(folder))?;
        }
        Ok(Self { root, _cleanup: cleanup })
    }

    pub fn project(&self) -> PathBuf {
        self.root.path().join("project")
    }

    /// Where the stand-in goes. It does not exist until then.
    pub fn bin(&self) -> PathBuf {
        self.root.path().join("bin")
    }

    /// The CLI's config folder, unless its client chooses another.
    pub fn config(&self) -> PathBuf {
        self.root.path().join("home").join(".claude")
    }

    /// Whether the path exists, and is in the sandbox once its links are followed.
    pub fn holds(&self, path: &Path) -> bool {
        let resolved = path.canonicalize().ok().zip(self.root.path().canonicalize().ok());
        resolved.is_some_and(|(path, root)| path.starts_with(root))
    }

    /// Writes a scenario's files into the project.
    pub fn lay_down(&self, files: &BTreeMap<impl AsRef<Path>, String>) -> io::Result<()> {
        files.iter().try_for_each(|(name, content)| {
            let path = self.project().join(name);
            let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content));
            let name = text::path(name);
            written.map_err(|why| io::Error::other(format!("can't lay down the scenario's file {name}: {why}")))
        })
    }

    /// `confine` and `connect` for the user's own client, whose toolchain must still work. The settings in its home
    /// lead to the API too, for a client that passes the CLI only a few of its variables.
    pub fn confine_client(&self, command: &mut Command, api: SocketAddr) -> io::Result<()> {
        self.confine(command);
        Self::connect(command.envs(toolchain::variables()), api);
        let folder = self.config();
        let settings = serde_json::json!({"env": BTreeMap::from(Self::api_variables(api))});
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join("settings.json"), settings.to_string()))
    }

    /// Replaces the command's environment with one that leads only into the sandbox.
    pub fn confine(&self, command: &mut Command) {
        let (home, temp) = (self.root.path().join("home"), self.root.path().join("tmp"));
        command
            .env_clear()
            .envs(ESSENTIAL_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?))))
            .envs(HOME_VARIABLES.iter().map(|name| (name, &home)))
            .envs(TEMP_VARIABLES.iter().map(|name| (name, &temp)))
            .env("CLAUDE_CONFIG_DIR", self.config())
            .env("CLAUDE_CODE_TMPDIR", &temp)
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    }

    /// Makes the scripted API both the command's API and its proxy, which refuses every other host.
    pub fn connect(command: &mut Command, api: SocketAddr) {
        command.envs(Self::api_variables(api));
    }

    pub fn api_variables(api: SocketAddr) -> [(&'static str, String); 5] {
        let url = format!("http://{api}");
        [
            ("ANTHROPIC_BASE_URL", url.clone()),
            ("HTTP_PROXY", url.clone()),
            ("HTTPS_PROXY", url),
            ("NO_PROXY", "127.0.0.1,localhost".into()),
            ("ANTHROPIC_API_KEY", "conform-dummy-key".into()),
        ]
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        super::members::kill_hidden_in(self.root.path());
        files::remove(self.root.path());
    }
}
