//! What the runtime asks of the regular expression engine, which is linked only where it is used.

use std::ops::Range;

/// Each function takes a pattern first. The searches take only one that `check` has accepted.
pub struct RegexEngine {
    /// How many groups there are, with the whole match, or else the language's message.
    pub check: fn(&str) -> Result<usize, &'static str>,
    pub is_match: fn(&str, &str) -> bool,
    /// The first match in a text that starts at this offset or later.
    pub find: fn(&str, &str, usize) -> Option<Range<usize>>,
    /// Stores the first groups of a match that `find` gave. One that was not used is empty.
    pub groups: fn(&str, &str, Range<usize>, &mut [Range<usize>]),
}
