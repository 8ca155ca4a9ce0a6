//! Fetches the types of the official TypeScript SDK. The package is only read, and never installed or run.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::GzDecoder;
use semver::Version;
use serde::Deserialize;

use super::{CliError, Npm};

const PACKAGE: &str = "@anthropic-ai/claude-agent-sdk";

/// The file is under 1 MiB.
const TYPES_BYTES: u64 = 32 << 20;

/// For each release of the CLI, the newest SDK that names it as its `claudeCodeVersion`.
pub fn releases() -> Result<BTreeMap<Version, Version>, CliError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Manifest {
        version: Version,
        claude_code_version: Option<Version>,
    }
    let mut sdks: Vec<Manifest> = Npm::new()?.view(&format!("{PACKAGE}@>=0.2.0"), &["version", "claudeCodeVersion"])?;
    sdks.sort_by(|a, b| a.version.cmp(&b.version));
    Ok(sdks.into_iter().filter_map(|sdk| Some((sdk.claude_code_version?, sdk.version))).collect())
}

/// The text of `sdk.d.ts`. The error says why it can't be had.
pub fn types(sdk: &Version) -> Result<String, String> {
    let npm = Npm::new().map_err(|error| error.to_string())?;
    let (package, folder) = (format!("{PACKAGE}@{sdk}"), npm.folder().to_string_lossy());
    npm.run(&["pack", &package, "--ignore-scripts", &npm.own_cache(), "--pack-destination", &folder])
        .map_err(|reason| format!("npm failed: {reason}"))?;
    types_in(&npm.folder().join(format!("anthropic-ai-claude-agent-sdk-{sdk}.tgz"))).map_err(|error| error.to_string())
}

fn types_in(package: &Path) -> io::Result<String> {
    for entry in tar::Archive::new(GzDecoder::new(File::open(package)?)).entries()? {
        let entry = entry?;
        if entry.path()? == Path::new("package/sdk.d.ts") {
            return io::read_to_string(entry.take(TYPES_BYTES));
        }
    }
    Err(io::Error::other("the package has no sdk.d.ts"))
}
