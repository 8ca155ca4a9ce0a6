//! Finds and kills the processes of a family, wherever they have gone.

use std::iter::successors;
use std::time::Duration;

use rustc_hash::FxHashSet;
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// Kills the `roots`, the processes that have one of the `marks` in their environment, and their descendants.
pub fn kill(marks: &[String], roots: &[u32]) {
    // There a job holds them all. The search would read the memory of every process, which can hang under Wine.
    if cfg!(windows) {
        return;
    }
    // A member can start another between the look and the kill.
    for _ in 0..50 {
        if marks.is_empty() || kill_once(marks, roots) == 0 {
            break;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn kill_once(marks: &[String], roots: &[u32]) -> usize {
    let Ok(mut system) = System::new() else { return 0 };
    let environment = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, environment);
    let living = || system.processes().values().filter(|process| process.status() != ProcessStatus::Zombie);
    let is_marked = |process: &Process| process.environ().iter().any(|entry| marks.iter().any(|mark| entry == &**mark));
    let known = living().filter(|process| roots.contains(&process.pid().as_u32()) || is_marked(process));
    let mut members: FxHashSet<_> = known.map(Process::pid).collect();
    while let Some(child) =
        living().find(|it| !members.contains(&it.pid()) && it.parent().is_some_and(|id| members.contains(&id)))
    {
        members.insert(child.pid());
    }
    // Parents go first, so that none can react to its child's death.
    let mut doomed: Vec<_> = living().filter(|process| members.contains(&process.pid())).collect();
    let depth = |id| successors(Some(id), |id| system.process(*id)?.parent()).take(system.processes().len()).count();
    doomed.sort_by_cached_key(|process| depth(process.pid()));
    doomed.into_iter().filter(|process| process.kill()).count()
}
