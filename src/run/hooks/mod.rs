//! Leads an app's start of the CLI in an SDK's package to the stand-in, from inside the app's Node.js or Python.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tokio::process::Command;

/// Writes the hooks into `folder`, and has the command load them. They find the stand-in in `../bin`.
pub fn install(command: &mut Command, folder: &Path) -> io::Result<()> {
    let script = folder.join("node.cjs");
    fs::create_dir_all(folder)?;
    fs::write(&script, include_str!("node.cjs"))?;
    fs::write(folder.join("sitecustomize.py"), include_str!("sitecustomize.py"))?;

    // Node.js reads backslashes and quotes in this variable as JSON does.
    let require = format!("--require {}", serde_json::to_string(&script)?);
    let options = env::var("NODE_OPTIONS").map_or(require.clone(), |others| format!("{require} {others}"));
    let others = env::var_os("PYTHONPATH").filter(|others| !others.is_empty());
    let folders = [PathBuf::from(folder)].into_iter().chain(others.iter().flat_map(env::split_paths));
    command.env("NODE_OPTIONS", options).env("PYTHONPATH", env::join_paths(folders).map_err(io::Error::other)?);
    Ok(())
}
