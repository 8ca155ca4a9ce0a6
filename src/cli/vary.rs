//! `--vary`, on `replay` and `test`.

use std::path::Path;

use clap::builder::PossibleValuesParser;

use super::progress;
use crate::check::config::Config;
use crate::check::replay::Outcome;
use crate::check::vary::{CATALOGUE, FOLDER, News, Target, Vary};
use crate::text::{one_line, shell_word};

/// The flags that a saved failure needs again, since they say which client is judged and how.
const REPEATED: [&str; 11] = [
    "--start-timeout",
    "--jobs",
    "--cli",
    "--adapter",
    "--client",
    "--run",
    "--acp",
    "--driver",
    "--terminal",
    "--timeout",
    "--config",
];

#[derive(clap::Args)]
pub struct VaryFlags {
    /// Also try your client on this many legal variants of each session. A failure is shrunk, and saved in
    /// conform-failures. `test` with no filter tries each variation once, unless this is 0
    #[arg(long, value_name = "N")]
    vary: Option<u32>,
    /// Which variants to generate. The same seed gives the same run
    #[arg(long, value_name = "S", default_value_t = 0, requires = "vary")]
    seed: u64,
    /// Try only this variation: once, or as often as --vary says
    #[arg(long, value_name = "NAME", hide_possible_values = true, value_parser = variations())]
    variation: Option<String>,
}

fn variations() -> PossibleValuesParser {
    PossibleValuesParser::new(CATALOGUE.iter().map(|variation| variation.name))
}

impl VaryFlags {
    /// With `is_default`, each variation is tried once unless the flag says otherwise.
    pub fn settings(&self, is_default: bool) -> Option<Vary> {
        let (count, only) = (self.vary.map(|count| count as usize), self.variation.clone());
        let is_wanted = count.map_or(is_default || only.is_some(), |count| count > 0);
        is_wanted.then(|| Vary { count, only, seed: self.seed, folder: FOLDER.into() })
    }
}

/// Gives the command line that tries the same client on a saved failure.
pub fn rerun(command: &'static str) -> Box<dyn Fn(&Path) -> String> {
    let typed: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let is_repeated = |at: &usize| {
        let name = typed[*at].split('=').next().unwrap_or_default();
        REPEATED.contains(&name) || REPEATED.contains(&&*typed[at - 1]) || name == "--strict"
    };
    let flags: Vec<_> = (1..typed.len()).filter(is_repeated).map(|at| shell_word(&typed[at])).collect();
    Box::new(move |saved| {
        [&["conform".into(), command.into(), shell_word(&saved.to_string_lossy())], &flags[..]].concat().join(" ")
    })
}

pub fn run(vary: &Vary, config: &Config, outcome: &mut Outcome, target: &mut dyn Target) {
    let total = vary.count.map_or(CATALOGUE.len(), |count| count * outcome.captures.len());
    let bar = progress::counting(total, "Varying".into());
    let tell = |news: News| match news {
        News::Done(count) => {
            bar.set_message("Varying");
            bar.set_position(count as u64);
        }
        News::Shrinking(capture) => bar.set_message(format!("Shrinking a failed variant of {}", one_line(capture))),
    };
    progress::logged(&bar, || vary.run(config, outcome, target, &tell));
    bar.finish_and_clear();
}
