//! The vocabulary of generated names and text. No list holds a word that either language reserves.

pub const AREAS: &[&str] = &[
    "billing", "ledger", "routing", "stock", "payroll", "fleet", "catalog", "audit", "tariff",
    "roster", "harbor", "claims", "metering", "booking", "customs", "leasing",
];
pub const RECORDS: &[&str] = &[
    "Order", "Parcel", "Invoice", "Shift", "Reading", "Ticket", "Batch", "Trip",
];
pub const COUNTS: &[&str] = &["qty", "units", "seats", "boxes", "days"];
pub const AMOUNTS: &[&str] = &["price", "cents", "fee", "grams", "meters"];
pub const EXTRAS: &[&str] = &["rank", "zone", "age", "level"];
pub const LABELS: &[&str] = &["tag", "code", "owner", "title"];
pub const RATES: &[&str] = &["weight", "ratio", "load", "share"];
pub const PARAMETERS: &[&str] = &[
    "limit", "base", "bonus", "offset", "rate", "margin", "quota", "step", "budget",
];
pub const LOCALS: &[&str] = &[
    "net", "gross", "extra", "part", "score", "due", "spare", "gain",
];
pub const QUALITIES: &[&str] = &[
    "late", "open", "daily", "spare", "local", "urgent", "paid", "held", "bulk", "prior", "mixed",
    "final", "draft", "peak", "idle", "shared",
];
pub const THINGS: &[&str] = &[
    "orders", "fees", "loads", "routes", "slots", "rates", "lines", "stops", "lots", "dues",
    "runs", "bids",
];
pub const SEPARATORS: &[&str] = &[", ", "; ", " ", "/", " | ", "-", ": "];
