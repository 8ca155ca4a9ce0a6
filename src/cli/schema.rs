//! `conform schema`

use std::process::ExitCode;

use schemars::{JsonSchema, generate::SchemaSettings};

use crate::capture;
use crate::check::{config, exchange};
use crate::report::{drift, gate, json};
use crate::script::{client, scenario};

/// Print the JSON Schema of one of conform's formats, for an editor or a validator
#[derive(clap::Args)]
#[command(after_help = "Example:\n  conform schema scenario > scenario.schema.json")]
pub struct Args {
    /// The format
    name: Name,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Name {
    /// A scenario's YAML
    Scenario,
    /// conform.toml
    Config,
    /// One line of a capture
    Capture,
    /// One line to or from an adapter
    Adapter,
    /// One line to or from a driver
    Driver,
    /// What replay and test print with --format json
    Report,
    /// What drift prints with --format json
    Drift,
    /// What gate prints with --format json
    Gate,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    super::print(&match args.name {
        Name::Scenario => schema::<scenario::Script>(),
        Name::Config => schema::<config::Config>(),
        Name::Capture => schema::<capture::AnyLine>(),
        Name::Adapter => schema::<exchange::AnyLine>(),
        Name::Driver => schema::<client::AnyLine>(),
        Name::Report => schema::<json::Report>(),
        Name::Drift => schema::<drift::Report>(),
        Name::Gate => schema::<gate::Report>(),
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Draft 7 is the one that editors' YAML and TOML plug-ins all read.
fn schema<T: JsonSchema>() -> String {
    json::pretty(&SchemaSettings::draft07().into_generator().into_root_schema_for::<T>())
}
