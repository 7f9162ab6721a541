//! How many cores and how much memory a build may use.

use crate::process::cgroup::Cgroups;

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
    let in_cgroups = Cgroups::current().available_memory();
    system
        .available_memory()
        .min(in_cgroups.unwrap_or(u64::MAX))
        / 2
}

/// How many threads with this much stack fit in a third of the address space that `ulimit -v` allows.
pub(crate) fn most_threads(stack_size: usize) -> usize {
    /// What glibc's allocator reserves for each thread.
    const ARENA: usize = 64 << 20;
    let limit = rustix::process::getrlimit(rustix::process::Resource::As).current;
    limit.map_or(usize::MAX, |limit| {
        limit as usize / 3 / (stack_size + ARENA)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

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
