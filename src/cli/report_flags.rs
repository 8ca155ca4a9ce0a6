//! The flags of every command that judges something and prints a report.

use crate::report::Format;

#[derive(clap::Args)]
pub struct ReportFlags {
    /// Fail also on what is otherwise only reported: warnings, and changes that break nothing
    #[arg(long)]
    pub strict: bool,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

/// For the commands that report changes.
#[derive(clap::Args)]
pub struct ChangeFlags {
    /// Show every change with its example or diff, however many there are
    #[arg(long)]
    pub full: bool,
}
