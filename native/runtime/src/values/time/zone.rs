//! `Zone`. The part `calendar` reads the system's zones.

use sspur_parts::calendar::{Period, Rules, machine_zone, named_zone};

use super::calendar::{self, DAY, MINUTE, SECOND};
use super::{checked, iso, text};
use crate::machine::trap::trap;
use crate::memory;
use crate::values::{Str, W, opt, res};

/// Generated code reads `name` as the field of a record.
#[repr(C)]
pub struct Zone {
    name: Str,
    /// Without them the zone is always in the period `fixed`.
    rules: Option<&'static dyn Rules>,
    fixed: Period,
}

const UTC: Period = Period {
    offset: 0,
    is_dst: false,
    abbreviation: "UTC",
};

impl Zone {
    fn new(name: &str, rules: Option<&'static dyn Rules>, fixed: Period) -> &'static Zone {
        memory::boxed(Zone {
            name: Str::new(name),
            rules,
            fixed,
        })
    }

    fn at_offset(name: &str, offset: i32) -> &'static Zone {
        // The zone holds this address, and so keeps the text alive.
        let abbreviation = Str::new(&offset_text(offset, ":")).as_str();
        Zone::new(
            name,
            None,
            Period {
                offset,
                abbreviation,
                ..UTC
            },
        )
    }

    fn named(name: &str) -> Option<&'static Zone> {
        match name {
            "UTC" | "Z" => Some(Zone::new(name, None, UTC)),
            _ if name.starts_with(['+', '-']) => Some(Zone::at_offset(name, parse_offset(name)?)),
            _ => Some(Zone::new(
                name,
                Some(memory::parked(|| named_zone(name))?),
                UTC,
            )),
        }
    }

    fn word(&'static self) -> W {
        std::ptr::from_ref(self) as W
    }

    fn at(&self, time: W) -> Period {
        self.rules
            .map_or(self.fixed, |rules| rules.at(time.div_euclid(SECOND)))
    }
}

/// `+HH` or `+HH:MM`, or the same with `-`, in seconds.
fn parse_offset(text: &str) -> Option<i32> {
    let (hours, minutes) = text[1..].split_once(':').unwrap_or((&text[1..], "00"));
    let pair = |digits: &str| match digits.as_bytes() {
        [b'0'..=b'9', b'0'..=b'9'] => digits.parse().ok(),
        _ => None,
    };
    let seconds = (calendar::clock(pair(hours)?, pair(minutes)?, 0)? / SECOND) as i32;
    Some(if text.starts_with('-') {
        -seconds
    } else {
        seconds
    })
}

/// Seconds are written only if there are any, as in the local mean times before zones.
fn offset_text(offset: i32, separator: &str) -> String {
    let (sign, size) = (if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
    let text = format!("{sign}{:02}{separator}{:02}", size / 3600, size / 60 % 60);
    match size % 60 {
        0 => text,
        seconds => format!("{text}{separator}{seconds:02}"),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_time_zone(name: Str) -> W {
    let zone = Zone::named(name.as_str()).map(Zone::word);
    res(zone.ok_or_else(|| format!("{}: unknown time zone", name.as_str())))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_local_zone() -> W {
    let chosen = std::env::var("TZ").ok();
    let zone = match chosen.and_then(|name| Zone::named(name.trim_start_matches(':'))) {
        Some(zone) => Ok(zone),
        None => match memory::parked(machine_zone) {
            Some(found) => found.map(|(name, rules)| Zone::new(&name, Some(rules), UTC)),
            None => Ok(Zone::new("UTC", None, UTC)),
        },
    };
    res(zone.map(Zone::word))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_fixed_zone(minutes: W) -> &'static Zone {
    if minutes.unsigned_abs() >= (DAY / MINUTE) as u64 {
        trap(format_args!(
            "fixed_zone needs less than a day, got {minutes} minutes"
        ));
    }
    let offset = minutes as i32 * 60;
    Zone::at_offset(&offset_text(offset, ":"), offset)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_zone_offset(zone: &Zone, time: W) -> W {
    W::from(zone.at(time).offset) * SECOND
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_zone_abbr(zone: &Zone, time: W) -> Str {
    Str::new(zone.at(time).abbreviation)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_zone_is_dst(zone: &Zone, time: W) -> W {
    zone.at(time).is_dst.into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_zone_local(zone: &Zone, time: W) -> W {
    checked(time.checked_add(ss_zone_offset(zone, time)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_zone_utc(zone: &Zone, wall: W) -> W {
    let only = [zone.fixed.offset];
    let offsets = zone.rules.map_or(&only[..], Rules::offsets);
    let moments = offsets.iter().filter_map(|&offset| {
        let time = checked(wall.checked_sub(W::from(offset) * SECOND));
        (zone.at(time).offset == offset).then_some(time)
    });
    opt(moments.min())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_time_format_in(time: W, zone: &Zone, pattern: Str) -> Str {
    let (period, wall, pattern) = (zone.at(time), ss_zone_local(zone, time), pattern.as_str());
    let directive = |letter| match letter {
        'z' => Some(offset_text(period.offset, "")),
        'Z' => Some(period.abbreviation.into()),
        _ => text::directive(wall, letter),
    };
    let text = text::expand(pattern, &directive);
    Str::new(&text.unwrap_or_else(|| trap(format_args!("bad time format '{pattern}'"))))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_time_iso_in(time: W, zone: &Zone) -> Str {
    let text = iso(ss_zone_local(zone, time));
    Str::new(&match zone.at(time).offset {
        0 => text,
        offset => text.replace('Z', &offset_text(offset, ":")),
    })
}
