//! `conform schema`

use std::process::ExitCode;

use schemars::{JsonSchema, generate::SchemaSettings, transform::RestrictFormats};

use crate::capture;
use crate::check::{config, exchange};
use crate::releases::history::release_named;
use crate::report::{drift, gate, history, json};
use crate::{clients, scenario};

/// Print the JSON Schema of one of conform's formats or of the protocol's lines, for an editor or a validator
#[derive(clap::Args)]
#[command(after_help = "Examples:
  conform schema scenario > scenario.schema.json
  conform schema messages --release 2.1.358 > messages.schema.json")]
pub struct Args {
    /// The format
    name: Name,
    /// For `messages`: the release of the CLI [default: the newest in the history]
    #[arg(long, value_name = "VERSION")]
    release: Option<String>,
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
    /// What history prints with --format json
    History,
    /// One line to or from the CLI
    Messages,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let is_for_release = matches!(args.name, Name::Messages);
    anyhow::ensure!(is_for_release || args.release.is_none(), "only `conform schema messages` takes --release");
    super::print(&match args.name {
        Name::Scenario => schema::<scenario::Spec>(),
        Name::Config => schema::<config::Config>(),
        Name::Capture => schema::<capture::AnyLine>(),
        Name::Adapter => schema::<exchange::AnyLine>(),
        Name::Driver => schema::<clients::AnyLine>(),
        Name::Report => schema::<json::Report>(),
        Name::Drift => schema::<drift::Report>(),
        Name::Gate => schema::<gate::Report>(),
        Name::History => schema::<history::Report>(),
        Name::Messages => {
            let known = super::history::load(&super::flags::nearest_project()?)?;
            let release = release_named(&known, args.release.as_deref().unwrap_or("latest"))?;
            json::pretty(&history::schema::messages(&known, &release))
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Draft 7 is the one that editors' YAML and TOML plug-ins all read.
fn schema<T: JsonSchema>() -> String {
    // Ajv refuses a format that it has not been taught, such as `uint64`.
    let mut no_formats = RestrictFormats::default();
    no_formats.infer_from_meta_schema = false;
    json::pretty(&SchemaSettings::draft07().with_transform(no_formats).into_generator().into_root_schema_for::<T>())
}
