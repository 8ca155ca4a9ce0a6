//! `conform rules`

use std::process::ExitCode;

use crate::check::rules;
use crate::report::catalogue;

/// List the rules, or explain one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  conform rules compacting-cleared")]
pub struct Args {
    /// The rule to explain
    rule: Option<String>,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Markdown,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    super::print(&match (args.rule.as_deref().map(rules::named).transpose()?, args.format) {
        (Some(about), Format::Text) => catalogue::explanation(about),
        (Some(about), Format::Markdown) => catalogue::markdown(about),
        (None, Format::Text) => catalogue::list(),
        (None, Format::Markdown) => catalogue::markdown_list(),
    })?;
    Ok(ExitCode::SUCCESS)
}
