//! Time zones from the system's files, and the built-in locales.

mod collation;
mod locales;
mod zones;

use collation::{collate, collated};
use locales::{is_locale, moment, number};
use zones::{machine_zone, named_zone};

sspur_parts::export_calendar!();
