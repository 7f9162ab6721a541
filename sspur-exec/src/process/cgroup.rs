//! The memory that this process's control groups have left, and the kills for lack of it.

use std::fs;
use std::path::{Path, PathBuf};

/// The names under which one version of cgroups accounts for memory.
struct Controller {
    limits: &'static [&'static str],
    usage: &'static str,
    reclaimable: [&'static str; 2],
    /// The file with the line `oom_kill N`.
    events: &'static str,
}

const V1: Controller = Controller {
    limits: &["memory.limit_in_bytes"],
    usage: "memory.usage_in_bytes",
    reclaimable: ["total_inactive_file", "total_active_file"],
    events: "memory.oom_control",
};
const V2: Controller = Controller {
    limits: &["memory.max", "memory.high"],
    usage: "memory.current",
    reclaimable: ["inactive_file", "active_file"],
    events: "memory.events",
};

/// The folders of our own group and of those around it, innermost first.
pub(crate) struct Cgroups(Vec<(&'static Controller, PathBuf)>);

impl Cgroups {
    pub fn current() -> Self {
        let read = |path| fs::read_to_string(path).unwrap_or_default();
        Self::parse(&read("/proc/self/cgroup"), &read("/proc/self/mountinfo"))
    }

    fn parse(membership: &str, mounts: &str) -> Self {
        let in_mount = |line: &str| {
            let (mount, file_system) = line.split_once(" - ")?;
            let (controller, name) = match file_system.split(' ').collect::<Vec<_>>()[..] {
                ["cgroup2", ..] => (&V2, ""),
                ["cgroup", _, options] if options.split(',').any(|option| option == "memory") => {
                    (&V1, "memory")
                }
                _ => return None,
            };
            let mut fields = mount.split(' ').skip(3);
            let (root, mount_point) = (fields.next()?, Path::new(fields.next()?));
            let (_, group) = (membership.lines())
                .filter_map(|line| line.split_once(':')?.1.split_once(':'))
                .find(|(controllers, _)| controllers.split(',').any(|other| other == name))?;
            let chain = Path::new(group).strip_prefix(root).ok()?.ancestors();
            Some(Vec::from_iter(
                chain.map(|group| (controller, mount_point.join(group))),
            ))
        };
        Self(mounts.lines().filter_map(in_mount).flatten().collect())
    }

    /// The least that any of the groups has left, if one has a limit.
    pub fn available_memory(&self) -> Option<u64> {
        let available = |(controller, group): &(&Controller, PathBuf)| {
            let read = |name: &str| fs::read_to_string(group.join(name)).unwrap_or_default();
            let number = |name: &str| read(name).trim().parse::<u64>().ok();
            let statistics = read("memory.stat");
            // In version 1 this is the only sign of a limit on a group that a container hides.
            let inherited = labelled_number(&statistics, "hierarchical_memory_limit");
            let own = controller.limits.iter().filter_map(|name| number(name));
            let limit = own.chain(inherited).min()?;
            // The kernel gives the page cache up when memory is needed, so it does not count as used.
            let cache = (controller.reclaimable.iter())
                .filter_map(|name| labelled_number(&statistics, name));
            let used = number(controller.usage)
                .unwrap_or(0)
                .saturating_sub(cache.sum());
            Some(limit.saturating_sub(used))
        };
        self.0.iter().filter_map(available).min()
    }

    /// The file whose line `oom_kill N` counts the kernel's kills for memory: that of the innermost
    /// group with such a count, or else the whole machine's.
    pub fn kill_counter(&self) -> PathBuf {
        (self
            .0
            .iter()
            .map(|(controller, group)| group.join(controller.events)))
        .find(|file| read_number(file, "oom_kill").is_some())
        .unwrap_or_else(|| "/proc/vmstat".into())
    }
}

/// The number after `label`, in a file of the kernel's that has a label and a number on each line.
pub(super) fn read_number(file: &Path, label: &str) -> Option<u64> {
    labelled_number(&fs::read_to_string(file).ok()?, label)
}

fn labelled_number(text: &str, label: &str) -> Option<u64> {
    let mut lines = text.lines().map(str::split_whitespace);
    lines.find_map(|mut words| (words.next()? == label).then(|| words.next()?.parse().ok())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The groups of a process with this `membership`, where `files` are mounted in the given way.
    fn groups(
        membership: &str,
        mount: &str,
        files: &[(&str, &str)],
    ) -> (Cgroups, tempfile::TempDir) {
        let dir = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = dir.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let mounts = format!(
            "1 2 0:3 {}",
            mount.replace("DIR", dir.path().to_str().unwrap())
        );
        (Cgroups::parse(membership, &mounts), dir)
    }

    const MOUNT_V1: &str = "/box DIR rw - cgroup cgroup rw,memory";
    const MOUNT_V2: &str = "/ DIR rw - cgroup2 cgroup2 rw";
    const IN_V1: &str = "5:cpu:/\n4:memory:/box/job\n";

    #[test]
    fn a_parents_limit_binds_in_cgroup_v2() {
        let files = [
            ("a/memory.max", "1000\n"),
            ("a/memory.current", "700\n"),
            (
                "a/memory.stat",
                "anon 200\ninactive_file 400\nactive_file 100\n",
            ),
            ("a/b/memory.max", "max\n"),
            ("a/b/c/memory.high", "5000\n"),
        ];
        assert_eq!(
            groups("0::/a/b/c\n", MOUNT_V2, &files).0.available_memory(),
            Some(800)
        );
        assert_eq!(
            groups("0::/\n", MOUNT_V2, &files).0.available_memory(),
            None
        );
    }

    #[test]
    fn the_lowest_limit_binds_in_cgroup_v1_even_if_its_group_is_hidden() {
        let files = [
            ("memory.limit_in_bytes", "9000\n"),
            ("job/memory.limit_in_bytes", "600\n"),
            ("job/memory.stat", "rss 0\nhierarchical_memory_limit 500\n"),
        ];
        assert_eq!(
            groups(IN_V1, MOUNT_V1, &files[..2]).0.available_memory(),
            Some(600)
        );
        assert_eq!(
            groups(IN_V1, MOUNT_V1, &files).0.available_memory(),
            Some(500)
        );
    }

    #[test]
    fn kills_are_counted_in_the_innermost_group_that_counts_them() {
        let kills = |(groups, _dir): (Cgroups, _)| read_number(&groups.kill_counter(), "oom_kill");
        let v2 = [
            ("a/memory.events", "oom 9\noom_kill 7\n"),
            ("a/b/memory.events", "oom 9\noom_kill 2\n"),
        ];
        assert_eq!(kills(groups("0::/a/b/c\n", MOUNT_V2, &v2)), Some(2));
        let v1 = [("job/memory.oom_control", "oom_kill_disable 0\noom_kill 3\n")];
        assert_eq!(kills(groups(IN_V1, MOUNT_V1, &v1)), Some(3));
        assert_eq!(
            groups("0::/\n", MOUNT_V2, &v2).0.kill_counter(),
            Path::new("/proc/vmstat")
        );
    }
}
