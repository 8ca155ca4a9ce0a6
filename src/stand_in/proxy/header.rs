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
    let argv = [name].into_iter().chain(cli.get_args()).map(lossy).collect();
    let header = Header { argv, env: model_variables(env::vars_os()), ..Header::default() };
    Header { files: agent_files(&header, Path::new(".")), ..header }
}

fn lossy(text: impl AsRef<OsStr>) -> String {
    text.as_ref().to_string_lossy().into_owned()
}

pub fn model_variables<T: AsRef<OsStr>>(env: impl IntoIterator<Item = (T, T)>) -> BTreeMap<String, String> {
    let env = env.into_iter().map(|(name, value)| (lossy(name), lossy(value)));
    env.filter(|(name, _)| models::chooses_model(name)).collect()
}

pub fn agent_files(command: &Header, project: &Path) -> BTreeMap<String, String> {
    if !command.reads_project() {
        return BTreeMap::new();
    }
    let read = |entry: walkdir::DirEntry| {
        let path = entry.path();
        let is_agent = path.extension()? == "md" && entry.file_type().is_file();
        let name = path.strip_prefix(project).ok().filter(|_| is_agent)?.to_string_lossy().replace('\\', "/");
        Some((name, (entry.metadata().ok()?.len() <= AGENT_FILE_BYTES).then(|| text::read(path))?.ok()?))
    };
    WalkDir::new(project.join(AGENTS)).follow_links(true).into_iter().flatten().filter_map(read).collect()
}
