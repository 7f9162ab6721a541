//! The comment `// allow CODE`, which silences a warning on one line.

use rustc_hash::FxHashSet;
use sspur_syntax::{ALLOW, Diagnostic, LineIndex, Severity};

/// Drops each warning that a comment allows. A comment on a line of its own is about the next line.
pub(crate) fn drop_allowed(source: &str, lists: [&mut Vec<Diagnostic>; 2]) {
    if lists.iter().all(|list| list.is_empty()) || !source.contains(ALLOW) {
        return;
    }
    let mut allowed = FxHashSet::default();
    for (number, line) in (1..).zip(source.lines()) {
        if let Some((code, comment)) = line.split_once(ALLOW) {
            let about = number + u32::from(code.trim_matches([' ', '\t', '\u{feff}']).is_empty());
            allowed.extend(comment.split([' ', ',', ':']).map(|word| (about, word)));
        }
    }
    let lines = LineIndex::new(source);
    for list in lists {
        list.retain(|found| {
            found.severity != Severity::Warning
                || !allowed.contains(&(lines.line(found.span.start), found.code.as_str()))
        });
    }
}
