//! The ways in which every program is built.

pub struct Mode {
    pub name: &'static str,
    /// Flags of `sspur build`.
    pub flags: &'static [&'static str],
    pub environment: &'static [(&'static str, &'static str)],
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
    }
}

/// A new mode needs a row here and nothing else.
pub const MODES: &[Mode] = &[
    mode("debug", &["--debug"], &[("SSPUR_SMT", "off")]),
    mode("default", &[], &[]),
    mode("group-function", &["--group", "function"], &[]),
    mode("group-package", &["--group", "package"], &[]),
    mode("group-program", &["--group", "program"], &[]),
];
