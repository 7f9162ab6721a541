//! How many cores and how much memory a build may use.

use std::fs;
use std::path::{Path, PathBuf};

/// What the user asked for; the machine decides the rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    /// By default a jobserver's tokens if there is one, else what affinity and cgroups allow.
    pub jobs: Option<usize>,
    /// In bytes. By default half of what is available.
    pub memory: Option<u64>,
    /// Start no second command while the load average is above this.
    pub load: Option<f64>,
    /// Offer commands our jobserver as a named pipe, which Ninja needs and make before 4.4 refuses.
    pub fifo_jobserver: bool,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("`{0}` is not a size; write bytes, or a number and K, M, G or T, such as 512M")]
pub struct SizeError(String);

/// Reads `1500`, `512M`, `1.5G`, `2GB` or `2GiB`. Units are powers of 1024.
pub fn parse_size(text: &str) -> Result<u64, SizeError> {
    let lower = text.trim().to_ascii_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let power = match unit {
        "" | "b" => Some(0),
        _ => ["k", "m", "g", "t"]
            .iter()
            .position(|prefix| matches!(unit.strip_prefix(prefix), Some("" | "b" | "ib")))
            .map(|position| position as i32 + 1),
    };
    match (number.trim().parse::<f64>(), power) {
        (Ok(number), Some(power)) if number >= 0.0 => Ok((number * 1024f64.powi(power)) as u64),
        _ => Err(SizeError(text.into())),
    }
}

/// A size for people, in the units that [`parse_size`] reads.
pub fn format_size(bytes: u64) -> String {
    match (bytes.max(1).ilog2() / 10).min(4) {
        0 => format!("{bytes} B"),
        power => {
            let unit = ["KiB", "MiB", "GiB", "TiB"][power as usize - 1];
            format!("{:.1} {unit}", bytes as f64 / 1024f64.powi(power as i32))
        }
    }
}

/// The lowest of the affinity mask and the CPU quotas along the cgroup chain, which `std` reads.
pub fn default_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Half of the least that the machine and any enclosing cgroup have left.
pub fn default_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let in_cgroups = cgroup_memory(&read("/proc/self/cgroup"), &read("/proc/self/mountinfo"));
    system
        .available_memory()
        .min(in_cgroups.unwrap_or(u64::MAX))
        / 2
}

/// The names under which one version of cgroups accounts for memory.
struct Controller {
    limits: &'static [&'static str],
    usage: &'static str,
    reclaimable: [&'static str; 2],
}

const V1: Controller = Controller {
    limits: &["memory.limit_in_bytes"],
    usage: "memory.usage_in_bytes",
    reclaimable: ["total_inactive_file", "total_active_file"],
};
const V2: Controller = Controller {
    limits: &["memory.max", "memory.high"],
    usage: "memory.current",
    reclaimable: ["inactive_file", "active_file"],
};

impl Controller {
    /// What is left under this group's own limit. The page cache gives way, so it is not in use.
    fn available(&self, group: &Path) -> Option<u64> {
        let read = |name: &str| fs::read_to_string(group.join(name)).ok();
        let number = |name: &str| read(name)?.trim().parse::<u64>().ok();
        let limit = self.limits.iter().filter_map(|name| number(name)).min()?;
        let statistics = read("memory.stat").unwrap_or_default();
        let cache = (statistics.lines().filter_map(|line| line.split_once(' ')))
            .filter(|(name, _)| self.reclaimable.contains(name))
            .filter_map(|(_, bytes)| bytes.parse::<u64>().ok());
        Some(limit.saturating_sub(number(self.usage).unwrap_or(0).saturating_sub(cache.sum())))
    }
}

/// The least memory left in any group from ours up, given `/proc/self/cgroup` and `mountinfo`.
fn cgroup_memory(membership: &str, mounts: &str) -> Option<u64> {
    let least_in_mount = |line: &str| {
        let (mount, file_system) = line.split_once(" - ")?;
        let (controller, name) = match file_system.split(' ').collect::<Vec<_>>()[..] {
            ["cgroup2", ..] => (V2, ""),
            ["cgroup", _, options] if options.split(',').any(|option| option == "memory") => {
                (V1, "memory")
            }
            _ => return None,
        };
        let mut fields = mount.split(' ').skip(3);
        let (root, mount_point) = (fields.next()?, PathBuf::from(fields.next()?));
        let (_, group) = (membership
            .lines()
            .filter_map(|line| line.split_once(':')?.1.split_once(':')))
        .find(|(controllers, _)| controllers.split(',').any(|controller| controller == name))?;
        let chain = Path::new(group).strip_prefix(root).ok()?.ancestors();
        chain
            .filter_map(|group| controller.available(&mount_point.join(group)))
            .min()
    };
    mounts.lines().filter_map(least_in_mount).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[(&str, &str)]) -> tempfile::TempDir {
        let dir = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = dir.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        dir
    }

    #[test]
    fn a_parents_limit_binds_in_cgroup_v2() {
        let dir = tree(&[
            ("a/memory.max", "1000\n"),
            ("a/memory.current", "700\n"),
            (
                "a/memory.stat",
                "anon 200\ninactive_file 400\nactive_file 100\n",
            ),
            ("a/b/memory.max", "max\n"),
            ("a/b/c/memory.high", "5000\n"),
        ]);
        let mounts = format!("1 2 0:3 / {} rw - cgroup2 cgroup2 rw", dir.path().display());
        assert_eq!(cgroup_memory("0::/a/b/c\n", &mounts), Some(800));
        assert_eq!(cgroup_memory("0::/\n", &mounts), None);
    }

    #[test]
    fn the_lowest_limit_binds_in_cgroup_v1_mounted_below_its_root() {
        let dir = tree(&[
            ("memory.limit_in_bytes", "9000\n"),
            ("job/memory.limit_in_bytes", "600\n"),
        ]);
        let mounts = format!(
            "1 2 0:3 /box {} rw - cgroup cgroup rw,memory",
            dir.path().display()
        );
        assert_eq!(
            cgroup_memory("5:cpu:/\n4:memory:/box/job\n", &mounts),
            Some(600)
        );
    }

    #[test]
    fn sizes_take_the_usual_units() {
        for (text, bytes) in [
            ("15", 15),
            ("2k", 2048),
            ("1.5G", 3 << 29),
            ("3 MB", 3 << 20),
            ("1TiB", 1 << 40),
        ] {
            assert_eq!(parse_size(text), Ok(bytes));
        }
        for text in ["", "G", "-1", "2X", "1e9", "2Gi B"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
