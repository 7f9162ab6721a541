//! `Locale`. The conventions of each are in the part `calendar`.

use sspur_parts::calendar::{self, Civil, Style};

use crate::collections::list::List;
use crate::memory;
use crate::text::specifier::ss_f64_fmt;
use crate::values::exact::Dec;
use crate::values::{F64, Str, W, object, opt, time};

/// Generated code reads this as the field of a record.
#[repr(C)]
pub struct Locale {
    tag: Str,
}

impl Locale {
    fn number(&self, plain: &str) -> Str {
        Str::new(&calendar::number(self.tag.as_str(), plain))
    }

    fn moment(&self, style: Style, at: W) -> Str {
        let civil = Civil {
            year: time::ss_time_year(at),
            month: time::ss_time_month(at),
            day: time::ss_time_day(at),
            hour: time::ss_time_hour(at),
            minute: time::ss_time_minute(at),
        };
        Str::new(&calendar::moment(self.tag.as_str(), style, civil))
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_locale(tag: Str) -> W {
    opt(calendar::is_locale(tag.as_str()).then(|| object([tag.word()])))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_locale_format_int(locale: &Locale, number: W) -> Str {
    locale.number(itoa::Buffer::new().format(number))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_locale_format_f64(locale: &Locale, number: F64, digits: W) -> Str {
    locale.number(ss_f64_fmt(number, digits).as_str())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_locale_format_dec(locale: &Locale, number: Dec) -> Str {
    locale.number(&number.text())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_locale_format_date(locale: &Locale, at: W) -> Str {
    locale.moment(Style::Date, at)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_locale_format_date_long(locale: &Locale, at: W) -> Str {
    locale.moment(Style::LongDate, at)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_locale_format_time(locale: &Locale, at: W) -> Str {
    locale.moment(Style::Time, at)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_locale_compare(_: &Locale, a: Str, b: Str) -> W {
    calendar::collate(a.as_str(), b.as_str()) as W
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_locale_sort(_: &Locale, list: List) -> List {
    // SAFETY: the elements are strings.
    let strings = unsafe { list.as_slice_of::<Str>() };
    let texts: Vec<_> = strings.iter().map(|text| text.as_str()).collect();
    let order = calendar::collated(&texts);
    let sorted = List::exactly(order.len(), order.into_iter().map(|at| strings[at].word()));
    memory::keep_alive(list);
    sorted
}
