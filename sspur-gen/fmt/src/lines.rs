//! Writes the words of one definition as indented lines, with its comments.

use crate::breaks::{Breaker, Layout, Line};
use crate::comments::Placed;
use sspur_syntax::print::{Gap, Role, Word};

/// The spaces in one level of indent.
pub const LEVEL: usize = 2;

/// The text, with no line feed at its end.
pub fn write(words: &[Word], mut comments: &[Placed], layout: Layout) -> String {
    let breaker = Breaker::new(words, comments);
    let mut text = String::new();
    // The indent of the line of each word that has been written.
    let mut indents: Vec<usize> = Vec::with_capacity(words.len());
    for unbroken in words.chunk_by(|_, next| !matches!(next.before, Gap::Line { .. })) {
        let mut pending = vec![Line {
            start: indents.len(),
            end: indents.len() + unbroken.len(),
            indent: match unbroken[0].before {
                Gap::Line { anchor, levels } => indents[anchor] + levels * LEVEL,
                _ => 0,
            },
        }];
        while let Some(line) = pending.pop() {
            if layout == Layout::Broken
                && let Some(pieces) = breaker.split(line)
            {
                pending.extend(pieces.into_iter().rev());
                continue;
            }
            indents.resize(line.end, line.indent);
            let is_here = |it: &&Placed| match it.comment.alone {
                true => it.before < line.end || line.end == words.len(),
                false => it.before <= line.end,
            };
            let here;
            (here, comments) = comments.split_at(comments.iter().take_while(is_here).count());
            write_line(&mut text, words, line, here);
        }
    }
    text.pop();
    text
}

/// Only one comment can follow the code, so any others go above it.
fn write_line(text: &mut String, words: &[Word], line: Line, comments: &[Placed]) {
    let (above, after) = match comments {
        [above @ .., last] if !last.comment.alone && last.before > line.start => {
            (above, Some(last))
        }
        _ => (comments, None),
    };
    let indent = " ".repeat(line.indent);
    for placed in above {
        text.extend([&indent, placed.comment.text, "\n"]);
    }
    text.push_str(&indent);
    for (at, word) in words.iter().enumerate().take(line.end).skip(line.start) {
        let is_written = match word.role {
            Role::LeadingBar => at == line.start,
            Role::TrailingComma => at + 1 == line.end,
            _ => true,
        };
        if is_written && at > line.start && word.before == Gap::Space {
            text.push(' ');
        }
        if is_written {
            text.push_str(&word.text);
        }
    }
    if let Some(placed) = after {
        text.extend([" ", placed.comment.text]);
    }
    text.push('\n');
}
