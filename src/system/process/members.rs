//! Finds and kills the processes of a family, wherever they have gone.

use std::iter::successors;
use std::path::Path;
use std::time::Duration;

use rustc_hash::FxHashSet;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// Kills the `roots`, the processes that have one of the `marks` in their environment, and their descendants.
pub fn kill(marks: &[String], roots: &[u32]) {
    // There a job holds them all. The search would read the memory of every process, which can hang under Wine.
    if cfg!(windows) {
        return;
    }
    // A member can start another between the look and the kill.
    for _ in 0..50 {
        if (marks.is_empty() && roots.is_empty()) || kill_once(marks, roots) == 0 {
            break;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// macOS hides the environment of its own programs, such as `sh` and `sleep`, and with it their marks. Once their parent
/// has died, they are known only by working in a temporary folder of conform's.
pub fn kill_hidden_in(folder: &Path) {
    if cfg!(target_os = "macos") {
        kill(&[], &hidden_in(folder, Pid::from_u32(1)));
    }
}

/// `adopter` is the parent of all orphans, which spares the shell of a user who is looking around.
fn hidden_in(folder: &Path, adopter: Pid) -> Vec<u32> {
    let (Ok(mut system), Ok(folder)) = (System::new(), folder.canonicalize()) else { return Vec::new() };
    let facts =
        ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always).with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, facts);
    let orphans = system.processes().values().filter(|it| it.parent() == Some(adopter) && it.environ().is_empty());
    orphans.filter(|it| it.cwd().is_some_and(|cwd| cwd.starts_with(&folder))).map(|it| it.pid().as_u32()).collect()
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

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::Read;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn an_orphan_with_no_environment_is_known_by_its_folder() {
        let folder = tempfile::tempdir().unwrap();
        let start = |cwd: &Path, variable: Option<(&str, &str)>| {
            let mut command = Command::new("/bin/sh");
            command.args(["-c", "echo; read line"]).current_dir(cwd).env_clear().envs(variable);
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
            child
        };
        let children = [start(folder.path(), None), start(folder.path(), Some(("A", "1"))), start("/".as_ref(), None)];
        assert!(hidden_in(folder.path(), Pid::from_u32(children[1].id())).is_empty());
        let hidden = hidden_in(folder.path(), Pid::from_u32(std::process::id()));
        assert_eq!(hidden, [children[0].id()]);
        kill(&[], &hidden);
        assert_eq!(children.map(|mut child| child.wait().unwrap().code().is_none()), [true, false, false]);
    }
}
