//! Who started whom, among the machine's processes.

use rustc_hash::FxHashMap;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

fn refresh(system: &mut System, which: ProcessesToUpdate) {
    system.refresh_processes_specifics(which, false, ProcessRefreshKind::nothing().without_tasks());
}

/// Whether the process `pid` started this one, directly or not.
pub(crate) fn is_ancestor(pid: u32) -> bool {
    let mut system = System::new();
    let parent = Pid::from_u32(std::os::unix::process::parent_id());
    let mut ancestors = std::iter::successors(Some(parent), |&child| {
        refresh(&mut system, ProcessesToUpdate::Some(&[child]));
        system.process(child)?.parent()
    });
    ancestors.any(|ancestor| ancestor.as_u32() == pid)
}

pub(super) fn live_descendants() -> Vec<rustix::process::Pid> {
    let mut system = System::new();
    refresh(&mut system, ProcessesToUpdate::All);
    let mut children: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for process in system.processes().values() {
        children.entry(process.parent()).or_default().push(process);
    }
    let mut live = Vec::new();
    let mut parents = vec![Pid::from_u32(std::process::id())];
    while let Some(parent) = parents.pop() {
        for child in children.remove(&Some(parent)).unwrap_or_default() {
            parents.push(child.pid());
            if child.status() != ProcessStatus::Zombie {
                live.extend(rustix::process::Pid::from_raw(child.pid().as_u32() as i32));
            }
        }
    }
    live
}
