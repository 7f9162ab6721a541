//! The ways in which every program is built.

pub struct Mode {
    pub name: &'static str,
    /// Flags of `sspur build`.
    pub flags: &'static [&'static str],
    pub environment: &'static [(&'static str, &'static str)],
    /// Whether each unit's code generator is drawn at random.
    pub drawn: bool,
}

const fn mode(
    name: &'static str,
    flags: &'static [&'static str],
    environment: &'static [(&'static str, &'static str)],
) -> Mode {
    Mode {
        name,
        flags,
        environment,
        drawn: false,
    }
}

/// A new mode needs a row here and nothing else.
pub const MODES: &[Mode] = &[
    mode("fast", &["--tier", "fast"], &[]),
    mode("mixed", &["--tier", "mixed"], &[]),
    mode("full", &["--tier", "full"], &[]),
    Mode {
        drawn: true,
        ..mode("drawn", &["--group", "function"], &[])
    },
    mode("debug", &["--debug"], &[("SSPUR_SMT", "off")]),
    mode(
        "group-program",
        &["--tier", "fast", "--group", "program"],
        &[],
    ),
];
