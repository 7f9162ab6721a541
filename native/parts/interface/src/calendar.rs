//! Time zones and locales. The functions of a locale take only a tag that `is_locale` has accepted.

use std::cmp::Ordering;

/// What is in force in a zone at some moment.
#[derive(Clone, Copy)]
pub struct Period {
    /// In seconds east of UTC.
    pub offset: i32,
    pub is_dst: bool,
    pub abbreviation: &'static str,
}

/// The contents of a zone's file.
pub trait Rules: Sync {
    fn at(&'static self, unix_seconds: i64) -> Period;
    /// Every offset that the zone ever has.
    fn offsets(&self) -> &[i32];
}

/// A date and a time of day.
#[derive(Clone, Copy)]
pub struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    pub hour: i64,
    pub minute: i64,
}

#[derive(Clone, Copy)]
pub enum Style {
    Date,
    LongDate,
    Time,
}

part! {
    calendar, export_calendar;
    /// The zone of that name among the system's.
    fn named_zone(name: &str) -> Option<&'static dyn Rules>;
    /// The name and the rules of the machine's own zone, or `None` if it has none.
    fn machine_zone() -> Option<Result<(String, &'static dyn Rules), String>>;
    fn is_locale(tag: &str) -> bool;
    /// `plain` is a number with no grouping and `.` for its decimal mark.
    fn number(tag: &str, plain: &str) -> String;
    fn moment(tag: &str, style: Style, at: Civil) -> String;
    fn collate(a: &str, b: &str) -> Ordering;
    /// The positions of `texts`, in the order of `collate`.
    fn collated(texts: &[&str]) -> Vec<usize>;
}
