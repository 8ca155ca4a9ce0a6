//! Faults in the way that lines reach a client, from a capture or from the real CLI. The same seed gives the same faults.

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
/// More than any system's pipe and any runtime's buffer hold together.
const FLOOD_BYTES: usize = 1 << 20;
const STRAY_LINE: &str = "[debug] a line that is no message, as a wrapper script or a native module may print\n";
const LARGEST_MEGABYTES: f64 = 1024.0;
const LONGEST_SECONDS: f64 = 86_400.0;

/// `KIND[=AMOUNT][@LINE]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PipeFault {
    kind: FaultKind,
    /// A line of the capture. Without one, `split` takes every line and the seed chooses for the others.
    pub line: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FaultKind {
    Stall(Duration),
    Unknown,
    Die,
    Huge(usize),
    Split,
    Tear,
    Flood,
    Stray,
}

impl FaultKind {
    fn name(self) -> &'static str {
        match self {
            FaultKind::Stall(_) => "stall",
            FaultKind::Unknown => "unknown",
            FaultKind::Die => "die",
            FaultKind::Huge(_) => "huge",
            FaultKind::Split => "split",
            FaultKind::Tear => "tear",
            FaultKind::Flood => "flood",
            FaultKind::Stray => "stray",
        }
    }
}

impl FromStr for PipeFault {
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
            ("stall", _) => FaultKind::Stall(Duration::from_secs_f64(amount_of("seconds", 5.0, LONGEST_SECONDS)?)),
            ("huge", _) => FaultKind::Huge((amount_of("megabytes", 16.0, LARGEST_MEGABYTES)? * 1e6) as usize),
            ("unknown", None) => FaultKind::Unknown,
            ("die", None) => FaultKind::Die,
            ("split", None) => FaultKind::Split,
            ("tear", None) => FaultKind::Tear,
            ("flood", None) => FaultKind::Flood,
            ("stray", None) => FaultKind::Stray,
            _ => {
                let kinds = "split, unknown, stray, flood, huge[=MB], stall[=SECONDS], tear or die";
                return Err(format!("choose {kinds}, with @LINE if you like"));
            }
        };
        Ok(Self { kind, line })
    }
}

/// The name and place of each fault whose line the seed chooses in this process.
pub fn seeded<'a>(options: &Options, process: &'a Process) -> Vec<(&'static str, &'a FileLine)> {
    let plan = FaultPlan::new(&options.faults, options.seed, &process.stdout_lines().collect::<Vec<_>>());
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

pub struct FaultPlan {
    planned: Vec<PipeFault>,
    rng: Rng,
}

impl FaultPlan {
    /// `lines` are those of the CLI's stdout.
    pub fn new(faults: &[PipeFault], seed: u64, lines: &[u64]) -> Self {
        let mut rng = Rng::with_seed(seed);
        let place = |fault: &PipeFault| match fault {
            PipeFault { kind: FaultKind::Split, .. } | PipeFault { line: Some(_), .. } => *fault,
            _ => PipeFault { line: lines.get(below(&mut rng, lines.len())).copied(), ..*fault },
        };
        Self { planned: faults.iter().map(place).collect(), rng }
    }

    /// Queues the writing of one line of stdout.
    pub fn deliver(&mut self, number: u64, line: Vec<u8>, queue: &mut VecDeque<Delivery>) {
        let here = self.planned.iter().filter(|fault| fault.line.is_none_or(|line| line == number));
        queue.extend(deliveries(&Vec::from_iter(here.map(|fault| fault.kind)), line, &mut self.rng));
    }
}

/// How a line of stdout that meets these faults reaches the client.
pub fn deliveries(faults: &[FaultKind], mut line: Vec<u8>, rng: &mut Rng) -> Vec<Delivery> {
    let (mut deliveries, mut lines) = (Vec::new(), Vec::new());
    for fault in faults {
        match *fault {
            FaultKind::Stall(time) => deliveries.push(Delivery::Pause(time)),
            FaultKind::Flood => deliveries.push(Delivery::Write(Side::Stderr, flood())),
            FaultKind::Unknown => lines.push(unknown_message(rng)),
            FaultKind::Stray => lines.push(STRAY_LINE.into()),
            FaultKind::Huge(size) => pad(&mut line, size),
            FaultKind::Tear => line.truncate(line.len() / 2),
            FaultKind::Die | FaultKind::Split => {}
        }
    }
    let [dies, tears, splits] = [FaultKind::Die, FaultKind::Tear, FaultKind::Split].map(|kind| faults.contains(&kind));
    for mut line in lines.into_iter().chain((!dies).then_some(line)) {
        let cuts = if splits { cuts(&line, rng) } else { Vec::new() };
        let tails: Vec<_> = cuts.into_iter().rev().map(|cut| line.split_off(cut)).collect();
        deliveries.push(Delivery::Write(Side::Cli, line));
        deliveries.extend(
            tails.into_iter().rev().flat_map(|tail| [Delivery::Pause(SPLIT_GAP), Delivery::Write(Side::Cli, tail)]),
        );
    }
    deliveries.extend((dies || tears).then(|| Delivery::Exit(Exit::Signal("SIGKILL".into()))));
    deliveries
}

fn flood() -> Vec<u8> {
    let line = "[debug] conform has the CLI write a megabyte of this to its stderr\n";
    line.repeat(FLOOD_BYTES.div_ceil(line.len())).into()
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

fn is_inside_character(line: &[u8], at: usize) -> bool {
    line[at] & 0xc0 == 0x80
}

fn is_inside_spaces(line: &[u8], at: usize) -> bool {
    line[..=at].ends_with(b"  ")
}

/// Whether a cut could fall where a careless reader damages the line.
pub fn has_seam(line: &[u8]) -> bool {
    (0..line.len()).any(|at| is_inside_character(line, at) || is_inside_spaces(line, at))
}

/// One place anywhere, one inside a character if any takes several bytes, and one inside a run of spaces.
fn cuts(line: &[u8], rng: &mut Rng) -> Vec<usize> {
    let start = below(rng, line.len());
    let seams = [is_inside_character, is_inside_spaces]
        .map(|is_inside| (start..line.len()).chain(0..start).find(|at| is_inside(line, *at)));
    let mut cuts: Vec<_> = seams.into_iter().flatten().chain([1 + below(rng, line.len().saturating_sub(1))]).collect();
    cuts.retain(|cut| (1..line.len()).contains(cut));
    cuts.sort_unstable();
    cuts.dedup();
    cuts
}
