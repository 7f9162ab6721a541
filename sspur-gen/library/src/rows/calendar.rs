//! The rows of `Zone` and `Locale`.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "time_zone(name: Str) -> Res[Zone, Str] ! time", "ss_time_zone")
        .doc("The zone of a name such as `Europe/Paris`, `UTC` or `+05:30`."),
    call(GLOBAL, "local_zone() -> Res[Zone, Str] ! time", "ss_local_zone")
        .doc("The zone that this machine is set to."),
    call(GLOBAL, "fixed_zone(minutes: Int) -> Zone", "ss_fixed_zone")
        .doc("A zone that is always this many minutes east of UTC."),
    call("Zone", "offset(t: Time) -> Duration", "ss_zone_offset")
        .doc("How far the zone's clocks are ahead of UTC at that moment."),
    call("Zone", "abbr(t: Time) -> Str", "ss_zone_abbr")
        .doc("The zone's short name at that moment, such as `CEST`."),
    call("Zone", "is_dst(t: Time) -> Bool", "ss_zone_is_dst")
        .doc("Whether summer time is in force at that moment."),
    call("Zone", "local(t: Time) -> Time", "ss_zone_local")
        .doc("What the zone's clocks show at that moment."),
    call("Zone", "utc(wall: Time) -> Opt[Time]", "ss_zone_utc")
        .doc("The first moment at which the zone's clocks show this, or `none` if they skip it."),
    call("Time", "format_in(z: Zone, pat: Str) -> Str", "ss_time_format_in")
        .doc("Formats the time in a zone, with `%z` for the offset and `%Z` for the short name."),
    call("Time", "iso_in(z: Zone) -> Str", "ss_time_iso_in")
        .doc("The ISO 8601 text of the time in a zone, with its offset."),
    call(GLOBAL, "locale(tag: Str) -> Opt[Locale]", "ss_locale")
        .doc("The conventions of `en-US`, `en-GB`, `de-DE`, `fr-FR`, `ja-JP` or `hi-IN`."),
    call("Locale", "format_int(n: Int) -> Str", "ss_locale_format_int")
        .doc("The number with its digits grouped."),
    call("Locale", "format_f64(x: F64, digits: Int) -> Str", "ss_locale_format_f64")
        .doc("The number with its digits grouped, and this many decimals after the locale's mark."),
    call("Locale", "format_dec(d: Dec) -> Str", "ss_locale_format_dec")
        .doc("The number with its digits grouped, and its decimals after the locale's mark."),
    call("Locale", "format_date(t: Time) -> Str", "ss_locale_format_date")
        .doc("The date in figures."),
    call("Locale", "format_date_long(t: Time) -> Str", "ss_locale_format_date_long")
        .doc("The date with the month's name."),
    call("Locale", "format_time(t: Time) -> Str", "ss_locale_format_time")
        .doc("The hour and the minute."),
    call("Locale", "compare(a: Str, b: Str) -> Int", "ss_locale_compare")
        .doc("-1, 0 or 1 in dictionary order: by letters, then accents, then case."),
    call("Locale", "sort(xs: List[Str]) -> List[Str]", "ss_locale_sort")
        .doc("The texts in dictionary order."),
];
