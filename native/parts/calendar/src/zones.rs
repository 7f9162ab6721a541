//! Finds and reads the system's TZif files.

use sspur_parts::calendar::{Period, Rules};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs};
use tz::TimeZone;
use tz::timezone::TransitionRule;

const MACHINE_ZONE: &str = "/etc/localtime";
/// Real zones take a few KB.
const LARGEST_FILE: u64 = 1 << 20;

/// Zones by the bytes of their files. None is freed, so loading one again must take no memory.
static LOADED: Mutex<BTreeMap<Vec<u8>, &'static Zone>> = Mutex::new(BTreeMap::new());

struct Zone {
    table: TimeZone,
    offsets: Vec<i32>,
}

impl Rules for Zone {
    fn at(&'static self, unix_seconds: i64) -> Period {
        let table = self.table.as_ref();
        // In a file without a rule at its end, the last transition holds for ever.
        let found = table
            .find_local_time_type(unix_seconds)
            .unwrap_or_else(|_| {
                let last = table.transitions().last();
                &table.local_time_types()[last.map_or(0, |last| last.local_time_type_index())]
            });
        Period {
            offset: found.ut_offset(),
            is_dst: found.is_dst(),
            abbreviation: found.time_zone_designation(),
        }
    }

    fn offsets(&self) -> &[i32] {
        &self.offsets
    }
}

impl Zone {
    fn parse(bytes: &[u8]) -> Option<Zone> {
        let table = TimeZone::from_tz_data(bytes).ok()?;
        let mut types = table.as_ref().local_time_types().to_vec();
        match table.as_ref().extra_rule() {
            Some(TransitionRule::Fixed(only)) => types.push(*only),
            Some(TransitionRule::Alternate(rule)) => types.extend([rule.std(), rule.dst()]),
            None => {}
        }
        let offsets = types.iter().map(|it| it.ut_offset()).collect();
        Some(Zone { table, offsets })
    }
}

/// Version 4 changes only what the table of leap seconds may hold, and tz-rs knows three versions.
fn label_as_version_3(bytes: &mut [u8]) {
    if bytes.starts_with(b"TZif4") {
        bytes[4] = b'3';
        if let Some(second_header) = bytes.windows(5).position(|it| it == b"TZif4") {
            bytes[second_header + 4] = b'3';
        }
    }
}

fn load(path: &Path) -> Option<&'static dyn Rules> {
    fs::metadata(path)
        .ok()
        .filter(|it| it.is_file() && it.len() <= LARGEST_FILE)?;
    let mut bytes = fs::read(path).ok()?;
    label_as_version_3(&mut bytes);
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&zone) = loaded.get(&bytes) {
        return Some(zone);
    }
    let zone = &*Box::leak(Box::new(Zone::parse(&bytes)?));
    loaded.insert(bytes, zone);
    Some(zone)
}

pub fn named_zone(name: &str) -> Option<&'static dyn Rules> {
    if name.starts_with('/') || name.contains("..") {
        return None;
    }
    let folder = env::var_os("TZDIR").filter(|folder| !folder.is_empty());
    load(&PathBuf::from(folder.unwrap_or("/usr/share/zoneinfo".into())).join(name))
}

pub fn machine_zone() -> Option<Result<(String, &'static dyn Rules), String>> {
    let path = Some(Path::new(MACHINE_ZONE)).filter(|path| path.exists())?;
    let target = fs::read_link(path).unwrap_or_default();
    let name = target.to_str().and_then(|it| it.rsplit_once("zoneinfo/"));
    let name = name.map_or("Local", |(_, name)| name);
    let zone = load(path).map(|rules| (name.into(), rules));
    Some(zone.ok_or_else(|| format!("{MACHINE_ZONE}: unknown time zone")))
}
