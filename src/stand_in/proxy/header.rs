//! What a recording says of how the CLI was started.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use walkdir::WalkDir;

use crate::capture::Header;
use crate::protocol::models;
use crate::text;

const AGENTS: &str = ".claude/agents";

/// A larger agent file is left out, so that a stray one can't swell every capture.
const AGENT_FILE_BYTES: u64 = 256 << 10;

/// The command line, with `name` for the program, and what else chooses models: agent files and variables.
pub fn header_of(name: &OsStr, cli: &Command) -> Header {
    let lossy = |text: &OsStr| text.to_string_lossy().into_owned();
    let mut env: BTreeMap<_, _> = env::vars_os().map(|(name, value)| (lossy(&name), Some(lossy(&value)))).collect();
    env.extend(cli.get_envs().map(|(name, value)| (lossy(name), value.map(lossy))));
    let env = env
        .into_iter()
        .filter(|(name, _)| models::chooses_model(name))
        .filter_map(|(name, value)| Some((name, value?)));
    let argv = [name].into_iter().chain(cli.get_args()).map(lossy).collect();
    let mut header = Header { argv, env: env.collect(), ..Header::default() };
    if header.reads_agent_files() {
        header.files = agent_files(cli.get_current_dir().unwrap_or(Path::new(".")));
    }
    header
}

fn agent_files(project: &Path) -> BTreeMap<String, String> {
    let read = |entry: walkdir::DirEntry| {
        let path = entry.path();
        let is_agent = path.extension()? == "md" && entry.file_type().is_file();
        let name = path.strip_prefix(project).ok().filter(|_| is_agent)?.to_string_lossy().replace('\\', "/");
        Some((name, (entry.metadata().ok()?.len() <= AGENT_FILE_BYTES).then(|| text::read(path))?.ok()?))
    };
    WalkDir::new(project.join(AGENTS)).follow_links(true).into_iter().flatten().filter_map(read).collect()
}
