//! Faults in the way that lines reach a client. The same seed gives the same faults.

use std::collections::VecDeque;
use std::str::FromStr;
use std::time::Duration;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::Options;
use super::processes::{FileLine, Process};
use crate::capture::{Exit, Side};

/// Long enough for a client's read to return what has come so far.
const SPLIT_GAP: Duration = Duration::from_millis(2);
const LARGEST_MEGABYTES: f64 = 1024.0;
const LONGEST_SECONDS: f64 = 86_400.0;

/// `KIND[=AMOUNT][@LINE]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    kind: Kind,
    /// A line of the capture. Without one, `split` takes every line and the seed chooses for the others.
    pub line: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Stall(Duration),
    Unknown,
    Die,
    Huge(usize),
    Split,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Kind::Stall(_) => "stall",
            Kind::Unknown => "unknown",
            Kind::Die => "die",
            Kind::Huge(_) => "huge",
            Kind::Split => "split",
        }
    }
}

impl FromStr for Fault {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (text, line) = text.split_once('@').map_or((text, None), |(text, line)| (text, Some(line)));
        let line = line.map(str::parse).transpose().map_err(|_| "put a line number after `@`, as in `die@12`")?;
        let (name, amount) = text.split_once('=').map_or((text, None), |(name, amount)| (name, Some(amount)));
        let amount_of = |unit, default, largest| {
            let amount = amount.map_or(Some(default), |amount| amount.parse().ok());
            let amount = amount.filter(|amount: &f64| *amount > 0.0 && *amount <= largest);
            amount.ok_or_else(|| format!("give `{name}` a number of {unit} above 0 and up to {largest}"))
        };
        let kind = match (name, amount) {
            ("stall", _) => Kind::Stall(Duration::from_secs_f64(amount_of("seconds", 5.0, LONGEST_SECONDS)?)),
            ("huge", _) => Kind::Huge((amount_of("megabytes", 16.0, LARGEST_MEGABYTES)? * 1e6) as usize),
            ("unknown", None) => Kind::Unknown,
            ("die", None) => Kind::Die,
            ("split", None) => Kind::Split,
            _ => return Err("choose split, unknown, huge[=MB], stall[=SECONDS] or die, with @LINE if you like".into()),
        };
        Ok(Self { kind, line })
    }
}

/// The name and place of each fault whose line the seed chooses in this process.
pub fn seeded<'a>(options: &Options, process: &'a Process) -> Vec<(&'static str, &'a FileLine)> {
    let plan = Faults::plan(&options.faults, options.seed, &process.stdout_lines().collect::<Vec<_>>());
    let chosen = options.faults.iter().zip(plan.planned).filter(|(typed, _)| typed.line.is_none());
    let place = |line| process.stdout_places().find(|place| place.line == line);
    chosen.filter_map(|(_, fault)| Some((fault.kind.name(), place(fault.line?)?))).collect()
}

/// What the player does next.
pub enum Delivery {
    Write(Side, Vec<u8>),
    Pause(Duration),
    Exit(Exit),
}

pub struct Faults {
    planned: Vec<Fault>,
    rng: Rng,
}

impl Faults {
    /// `lines` are those of the CLI's stdout.
    pub fn plan(faults: &[Fault], seed: u64, lines: &[u64]) -> Self {
        let mut rng = Rng::with_seed(seed);
        let place = |fault: &Fault| match fault {
            Fault { kind: Kind::Split, .. } | Fault { line: Some(_), .. } => *fault,
            _ => Fault { line: lines.get(below(&mut rng, lines.len())).copied(), ..*fault },
        };
        Self { planned: faults.iter().map(place).collect(), rng }
    }

    /// Queues the writing of one line of stdout.
    pub fn deliver(&mut self, number: u64, mut line: Vec<u8>, deliveries: &mut VecDeque<Delivery>) {
        let here = self.planned.iter().filter(|fault| fault.line.is_none_or(|line| line == number));
        let (mut lines, mut splits, mut dies) = (Vec::new(), false, false);
        for fault in here {
            match fault.kind {
                Kind::Stall(time) => deliveries.push_back(Delivery::Pause(time)),
                Kind::Unknown => lines.push(unknown_message(&mut self.rng)),
                Kind::Die => dies = true,
                Kind::Huge(size) => pad(&mut line, size),
                Kind::Split => splits = true,
            }
        }
        for mut line in lines.into_iter().chain((!dies).then_some(line)) {
            let cuts = if splits { cuts(&line, &mut self.rng) } else { Vec::new() };
            let tails: Vec<_> = cuts.into_iter().rev().map(|cut| line.split_off(cut)).collect();
            deliveries.push_back(Delivery::Write(Side::Cli, line));
            deliveries.extend(
                tails.into_iter().rev().flat_map(|tail| [Delivery::Pause(SPLIT_GAP), Delivery::Write(Side::Cli, tail)]),
            );
        }
        deliveries.extend(dies.then(|| Delivery::Exit(Exit::Signal("SIGKILL".into()))));
    }
}

/// Draws 64 bits whatever the machine's word size, so that a seed means the same everywhere.
fn below(rng: &mut Rng, limit: usize) -> usize {
    rng.u64(..limit.max(1) as u64) as usize
}

fn unknown_message(rng: &mut Rng) -> Vec<u8> {
    let name = format!("conform_unknown_{:04x}", rng.u16(..));
    let kind =
        if rng.bool() { format!(r#""type":"{name}""#) } else { format!(r#""type":"system","subtype":"{name}""#) };
    format!("{{{kind},\"note\":\"from a later release ✓\"}}\n").into()
}

/// An unknown field, so that the message still means the same. A line that is no object gets spaces.
fn pad(line: &mut Vec<u8>, size: usize) {
    let (at, padding) = match line.starts_with(b"{\"") {
        true => (1, format!("\"conform_padding\":\"{}\",", "pad ✓ ".repeat(size.div_ceil(8)))),
        false => (0, " ".repeat(size)),
    };
    *line = [&line[..at], padding.as_bytes(), &line[at..]].concat();
}

/// One place anywhere, and one inside a character if any takes several bytes.
fn cuts(line: &[u8], rng: &mut Rng) -> Vec<usize> {
    let start = below(rng, line.len());
    let inside = (start..line.len()).chain(0..start).find(|at| line[*at] & 0xc0 == 0x80);
    let mut cuts: Vec<_> = inside.into_iter().chain([1 + below(rng, line.len().saturating_sub(1))]).collect();
    cuts.retain(|cut| (1..line.len()).contains(cut));
    cuts.sort_unstable();
    cuts.dedup();
    cuts
}
