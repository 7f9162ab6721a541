//! `Time` and `Duration`, both counts of milliseconds.

mod calendar;
mod text;
pub mod zone;

pub use text::{duration_text, iso, iso_with_millis, parse_displayed};

use crate::machine::trap::{ss_trap_division, ss_trap_overflow, trap};
use crate::values::{Str, W, opt};
use calendar::{DAY, Date, HOUR, MINUTE, SECOND};

fn checked(result: Option<W>) -> W {
    result.unwrap_or_else(|| ss_trap_overflow())
}

fn add_months(time: W, months: i128) -> W {
    let date = Date::of(time);
    let months = i128::from(date.year * 12 + date.month - 1) + months;
    let (year, month) = (
        checked(months.div_euclid(12).try_into().ok()),
        months.rem_euclid(12) as W + 1,
    );
    let day = date.day.min(calendar::month_length(year, month));
    checked(Date { year, month, day }.at(time.rem_euclid(DAY)))
}

macro_rules! on_words {
    ($($symbol:ident($($argument:ident),*) = $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $symbol($($argument: W),*) -> W {
            $body
        }
    )*};
}

on_words! {
    ss_date(year, month, day) = ss_datetime(year, month, day, 0, 0, 0);
    ss_datetime(year, month, day, hour, minute, second) = {
        let parts = Date::valid(year, month, day).zip(calendar::clock(hour, minute, second));
        opt(parts.map(|(date, clock)| checked(date.at(clock))))
    };
    ss_time_year(time) = Date::of(time).year;
    ss_time_month(time) = Date::of(time).month;
    ss_time_day(time) = Date::of(time).day;
    ss_time_yday(time) = Date::of(time).day_of_year();
    ss_time_hour(time) = time.rem_euclid(DAY) / HOUR;
    ss_time_minute(time) = time.rem_euclid(HOUR) / MINUTE;
    ss_time_second(time) = time.rem_euclid(MINUTE) / SECOND;
    ss_time_milli(time) = time.rem_euclid(SECOND);
    // 1970 began on a Thursday.
    ss_time_weekday(time) = (time.div_euclid(DAY) + 3).rem_euclid(7) + 1;
    ss_time_date(time) = checked(time.checked_sub(time.rem_euclid(DAY)));
    ss_time_iso(time) = Str::new(&iso(time)).word();
    ss_time_add(a, b) = checked(a.checked_add(b));
    ss_time_sub(a, b) = checked(a.checked_sub(b));
    ss_time_add_months(time, months) = add_months(time, months.into());
    ss_time_add_years(time, years) = add_months(time, i128::from(years) * 12);

    ss_secs(count) = ss_duration_mul(SECOND, count);
    ss_mins(count) = ss_duration_mul(MINUTE, count);
    ss_hours(count) = ss_duration_mul(HOUR, count);
    ss_days(count) = ss_duration_mul(DAY, count);
    ss_duration_secs(duration) = duration / SECOND;
    ss_duration_mins(duration) = duration / MINUTE;
    ss_duration_hours(duration) = duration / HOUR;
    ss_duration_days(duration) = duration / DAY;
    ss_duration_mul(duration, factor) = checked(duration.checked_mul(factor));
    ss_duration_div(duration, divisor) = if divisor == 0 { ss_trap_division() } else { checked(duration.checked_div(divisor)) };
    ss_duration_neg(duration) = checked(duration.checked_neg());
    ss_duration_abs(duration) = checked(duration.checked_abs());
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_parse_time(text: Str) -> W {
    opt(text::parse(text.as_str()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_time_format(time: W, pattern: Str) -> Str {
    let pattern = pattern.as_str();
    Str::new(
        &text::format(time, pattern)
            .unwrap_or_else(|| trap(format_args!("bad time format '{pattern}'"))),
    )
}
