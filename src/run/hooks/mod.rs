//! Leads an app's start of the CLI in an SDK's package to the stand-in, from inside the app's Node.js or Python.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tokio::process::Command;

/// Writes the hooks into `folder`, and has the command load them. They find the stand-in in `../bin`.
pub fn install(command: &mut Command, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("node.cjs"), include_str!("node.cjs"))?;
    fs::write(folder.join("sitecustomize.py"), include_str!("sitecustomize.py"))?;

    let require = option_for(folder);
    let options = env::var("NODE_OPTIONS").map_or(require.clone(), |others| format!("{require} {others}"));
    let others = env::var_os("PYTHONPATH").filter(|others| !others.is_empty());
    let folders = [PathBuf::from(folder)].into_iter().chain(others.iter().flat_map(env::split_paths));
    command.env("NODE_OPTIONS", options).env("PYTHONPATH", env::join_paths(folders).map_err(io::Error::other)?);
    Ok(())
}

/// Keeps the hooks in `folder` out of a CLI that gets its client's variables. A launcher of the real CLI would be led
/// back to the stand-in, without end.
pub fn remove(command: &mut Command, inherited: &BTreeMap<String, String>, folder: &Path) {
    if let Some(options) = inherited.get("NODE_OPTIONS") {
        command.env("NODE_OPTIONS", options.replace(&option_for(folder), "").trim());
    }
    let others = inherited.get("PYTHONPATH").map(|all| env::split_paths(all).filter(|it| it != folder));
    command.envs(others.and_then(|others| env::join_paths(others).ok()).map(|others| ("PYTHONPATH", others)));
}

/// Node.js reads backslashes and quotes in its variable as JSON does.
fn option_for(folder: &Path) -> String {
    format!("--require {}", serde_json::json!(folder.join("node.cjs").to_string_lossy()))
}
