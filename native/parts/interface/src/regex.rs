//! Regular expressions. The searches take only a pattern that `check` has accepted.

use std::ops::Range;

part! {
    regex, export_regex;
    /// How many groups there are, with the whole match, or else the language's message.
    fn check(pattern: &str) -> Result<usize, &'static str>;
    fn is_match(pattern: &str, text: &str) -> bool;
    /// The first match that starts at `from` or later.
    fn find(pattern: &str, text: &str, from: usize) -> Option<Range<usize>>;
    /// Stores the first groups of a match that `find` gave. One that was not used is empty.
    fn groups(pattern: &str, text: &str, found: Range<usize>, groups: &mut [Range<usize>]);
}
