//! The Gregorian calendar over the whole range of `Time`, some 292 million years each way, which
//! is more than the date crates cover.

use crate::values::W;

pub const SECOND: W = 1000;
pub const MINUTE: W = 60 * SECOND;
pub const HOUR: W = 60 * MINUTE;
pub const DAY: W = 24 * HOUR;

const DAYS_IN_400_YEARS: i128 = 146_097;
/// From the first day of year 0 to that of 1970.
const EPOCH: i128 = 719_528;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Date {
    pub year: W,
    pub month: W,
    pub day: W,
}

pub fn month_length(year: W, month: W) -> W {
    match month {
        2 => 28 + W::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// The days from the start of 1970 to the start of `year`.
fn year_start(year: W) -> i128 {
    let year = i128::from(year);
    let multiples_below = |step: i128| (year + step - 1).div_euclid(step);
    365 * year + multiples_below(4) - multiples_below(100) + multiples_below(400) - EPOCH
}

impl Date {
    pub fn valid(year: W, month: W, day: W) -> Option<Date> {
        ((1..=12).contains(&month) && (1..=month_length(year, month)).contains(&day))
            .then_some(Date { year, month, day })
    }

    pub fn of(time: W) -> Date {
        let days = i128::from(time.div_euclid(DAY));
        // Dividing by the mean length of a year gives the year, or one next to it.
        let mut year = ((days + EPOCH) * 400).div_euclid(DAYS_IN_400_YEARS) as W + 1;
        while year_start(year) > days {
            year -= 1;
        }
        let (mut month, mut day) = (1, (days - year_start(year)) as W + 1);
        while day > month_length(year, month) {
            day -= month_length(year, month);
            month += 1;
        }
        Date { year, month, day }
    }

    pub fn day_of_year(self) -> W {
        (1..self.month)
            .map(|month| month_length(self.year, month))
            .sum::<W>()
            + self.day
    }

    /// The time `clock` milliseconds after this day's midnight, if `Time` reaches it.
    pub fn at(self, clock: W) -> Option<W> {
        let days = year_start(self.year) + i128::from(self.day_of_year() - 1);
        W::try_from(days * i128::from(DAY) + i128::from(clock)).ok()
    }
}

/// The milliseconds since midnight, if there is such a time of day.
pub fn clock(hour: W, minute: W, second: W) -> Option<W> {
    let valid = (0..24).contains(&hour) && (0..60).contains(&minute) && (0..60).contains(&second);
    valid.then(|| hour * HOUR + minute * MINUTE + second * SECOND)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_day_is_the_one_after_the_last() {
        let mut expected = Date {
            year: -401,
            month: 1,
            day: 1,
        };
        for day in expected.at(0).unwrap() / DAY..20_000 {
            assert_eq!(
                (Date::of(day * DAY), expected.at(0)),
                (expected, Some(day * DAY))
            );
            let Date { year, month, day } = expected;
            let first_of_next = || Date::valid(year, month + 1, 1).or(Date::valid(year + 1, 1, 1));
            expected = Date::valid(year, month, day + 1)
                .or_else(first_of_next)
                .unwrap();
        }
        assert_eq!(
            Date::of(0),
            Date {
                year: 1970,
                month: 1,
                day: 1
            }
        );
    }
}
