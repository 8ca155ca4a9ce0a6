//! Whether processes are asleep or want to run, which tells a client that is stuck from one that is kept waiting.

use std::fs;
use std::time::Duration;

/// Linux reports processor time in these units on every architecture that Rust supports.
const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Default)]
pub struct Activity {
    /// Some thread runs, or waits for a processor or the disk, or has been stopped.
    pub is_awake: bool,
    /// The processor time of those that still live.
    pub used: Duration,
}

impl Activity {
    /// Of these processes and their descendants. Only Linux tells.
    pub fn of(roots: impl IntoIterator<Item = u32>) -> Option<Self> {
        cfg!(target_os = "linux").then_some(())?;
        let (mut activity, mut processes) = (Self::default(), Vec::from_iter(roots));
        while let Some(process) = processes.pop() {
            for thread in fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten() {
                let read = |name| fs::read_to_string(thread.path().join(name)).unwrap_or_default();
                processes.extend(read("children").split_whitespace().filter_map(|id| id.parse::<u32>().ok()));
                // The name comes before the state, in brackets, and may hold anything.
                let stat = read("stat");
                let mut fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
                activity.is_awake |= matches!(fields.next(), Some("R" | "D" | "T"));
                activity.used += TICK * fields.skip(10).take(2).filter_map(|it| it.parse::<u32>().ok()).sum();
            }
        }
        Some(activity)
    }
}

/// The share of its time that a process can expect to run, where nothing tells of the process itself.
pub fn share_of_processor() -> f64 {
    let cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
    sysinfo::System::load_average().map_or(1.0, |load| cores / load.one.max(cores))
}
