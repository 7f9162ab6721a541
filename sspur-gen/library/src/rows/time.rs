//! The rows of `Time` and `Duration`.

use crate::builtin::{Builtin, GLOBAL, Inline, call, inline};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "now() -> Time ! time", "ss_now_ms")
        .doc("The present moment."),
    inline(GLOBAL, "time_ms(ms: Int) -> Time", Inline::Identity)
        .doc("The moment that is `ms` milliseconds after the start of 1970 in UTC."),
    call(GLOBAL, "date(y: Int, m: Int, d: Int) -> Opt[Time]", "ss_date")
        .doc("Midnight UTC at the start of that year, month and day, or `none` if there is no such date."),
    call(GLOBAL, "datetime(y: Int, mo: Int, d: Int, h: Int, mi: Int, s: Int) -> Opt[Time]", "ss_datetime")
        .doc("That date and time of day in UTC, or `none` if there is no such moment."),
    call(GLOBAL, "parse_time(s: Str) -> Opt[Time]", "ss_parse_time")
        .doc("Reads an ISO 8601 date, with or without a time and an offset, or gives `none`."),
    inline("Time", "unix_ms() -> Int", Inline::Identity)
        .doc("The milliseconds since the start of 1970 in UTC."),
    call("Time", "year() -> Int", "ss_time_year")
        .doc("The year, in UTC."),
    call("Time", "month() -> Int", "ss_time_month")
        .doc("The month in UTC, from 1 to 12."),
    call("Time", "day() -> Int", "ss_time_day")
        .doc("The day of the month in UTC, from 1 to 31."),
    call("Time", "hour() -> Int", "ss_time_hour")
        .doc("The hour in UTC, from 0 to 23."),
    call("Time", "minute() -> Int", "ss_time_minute")
        .doc("The minute of the hour, from 0 to 59."),
    call("Time", "second() -> Int", "ss_time_second")
        .doc("The second of the minute, from 0 to 59."),
    call("Time", "milli() -> Int", "ss_time_milli")
        .doc("The millisecond of the second, from 0 to 999."),
    call("Time", "weekday() -> Int", "ss_time_weekday")
        .doc("The day of the week in UTC, from 1 for Monday to 7 for Sunday."),
    call("Time", "yday() -> Int", "ss_time_yday")
        .doc("The day of the year in UTC, from 1 to 366."),
    call("Time", "date() -> Time", "ss_time_date")
        .doc("Midnight UTC at the start of the same day."),
    call("Time", "iso() -> Str", "ss_time_iso")
        .doc("The moment in ISO 8601 form, such as `2030-01-31T08:15:00Z`."),
    call("Time", "format(pat: Str) -> Str", "ss_time_format")
        .doc("Writes the moment in UTC by a pattern such as `\"%Y-%m-%d %H:%M\"`; traps on a code that it does not know."),
    call("Time", "add(d: Duration) -> Time", "ss_time_add")
        .doc("The moment that is `d` later."),
    call("Time", "sub(d: Duration) -> Time", "ss_time_sub")
        .doc("The moment that is `d` earlier."),
    call("Time", "add_months(n: Int) -> Time", "ss_time_add_months")
        .doc("The same day and time `n` months later, or that month's last day if it is too short."),
    call("Time", "add_years(n: Int) -> Time", "ss_time_add_years")
        .doc("The same date and time `n` years later, with 28 February for a 29th that the year lacks."),
    call("Time", "since(u: Time) -> Duration", "ss_time_sub")
        .doc("How long after `u` this moment is, which is negative if it is before."),

    inline(GLOBAL, "millis(n: Int) -> Duration", Inline::Identity)
        .doc("A duration of `n` milliseconds."),
    call(GLOBAL, "secs(n: Int) -> Duration", "ss_secs")
        .doc("A duration of `n` seconds."),
    call(GLOBAL, "mins(n: Int) -> Duration", "ss_mins")
        .doc("A duration of `n` minutes."),
    call(GLOBAL, "hours(n: Int) -> Duration", "ss_hours")
        .doc("A duration of `n` hours."),
    call(GLOBAL, "days(n: Int) -> Duration", "ss_days")
        .doc("A duration of `n` days of 24 hours."),
    inline("Duration", "ms() -> Int", Inline::Identity)
        .doc("The length in milliseconds."),
    call("Duration", "add(d: Duration) -> Duration", "ss_time_add")
        .doc("The two durations added together."),
    call("Duration", "sub(d: Duration) -> Duration", "ss_time_sub")
        .doc("This duration less `d`."),
    call("Duration", "secs() -> Int", "ss_duration_secs")
        .doc("The length in whole seconds, rounded toward zero."),
    call("Duration", "mins() -> Int", "ss_duration_mins")
        .doc("The length in whole minutes, rounded toward zero."),
    call("Duration", "hours() -> Int", "ss_duration_hours")
        .doc("The length in whole hours, rounded toward zero."),
    call("Duration", "days() -> Int", "ss_duration_days")
        .doc("The length in whole days, rounded toward zero."),
    call("Duration", "mul(k: Int) -> Duration", "ss_duration_mul")
        .doc("The duration `k` times over."),
    call("Duration", "div(k: Int) -> Duration", "ss_duration_div")
        .doc("The duration divided by `k`, rounded toward zero to a millisecond; traps if `k` is 0."),
    call("Duration", "neg() -> Duration", "ss_duration_neg")
        .doc("The duration with the opposite sign."),
    call("Duration", "abs() -> Duration", "ss_duration_abs")
        .doc("The duration without its sign."),
];
