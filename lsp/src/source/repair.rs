//! Makes half-written code parse, so that the rest of it can still be understood.
//!
//! A repair adds to the end of a line, or blanks a part of one. So all that it keeps stays at the
//! same line and column. Each definition is repaired by itself.

use super::scan::{self, DEFINING, Kind};
use super::text::BOM;
use sspur_syntax::{ast, parse};

/// How many errors of one definition are repaired before its body is given up.
const MAX_ERRORS: usize = 6;

/// What may finish a line, in two parts: before the brackets that it leaves open, and after them.
const ENDINGS: [(&str, &str); 15] = [
    ("", ""),
    (" ?", ""),
    ("", " then ?"),
    (" ?", " then ?"),
    (" then ?", ""),
    (" := ?", ""),
    ("", " => ?"),
    ("", " | _ => ?"),
    ("", " do ?"),
    ("", " = ?"),
    (" Unit", ""),
    (" Unit", " = ?"),
    (": Unit", " = ?"),
    ("", " _ => ?"),
    ("", " in ? do ?"),
];

/// The tree of `source`. If it does not parse, then the repaired text and its tree.
pub fn parse_leniently(source: &str) -> (Option<String>, ast::File) {
    if let Ok(file) = parse(source) {
        return (None, file);
    }
    let mut lines: Vec<_> = source.split('\n').map(String::from).collect();
    // Trials stop once they have parsed this many bytes, which keeps the time in step with the size.
    let mut allowance = (1 << 20) + 8 * source.len();
    for lines in lines.chunk_by_mut(|_, next| !starts_definition(next)) {
        let allowance = &mut allowance;
        Definition { lines, allowance }.repair();
    }
    let repaired = lines.join("\n");
    let file = parse(&repaired).unwrap_or_default();
    (Some(repaired), file)
}

pub fn starts_definition(line: &str) -> bool {
    let first = line.trim_start_matches(BOM).split([' ', '[', '\r']).next();
    first.is_some_and(|word| DEFINING.contains(&word))
}

/// A line without its comment, and without a last dot that no name follows yet.
fn code_of(line: &str) -> &str {
    let comment = scan::scan(line)
        .tokens
        .pop_if(|it| it.kind == Kind::Comment);
    let code = line[..comment.map_or(line.len(), |it| it.span.start as usize)].trim_end();
    code.strip_suffix('.')
        .filter(|it| !it.ends_with('.'))
        .unwrap_or(code)
}

/// A line and the offset in it.
type Place = (usize, usize);

struct Definition<'a> {
    lines: &'a mut [String],
    allowance: &'a mut usize,
}

impl Definition<'_> {
    fn place(text: &str, offset: usize) -> Place {
        let before = &text[..text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        (before.matches('\n').count(), before.len() - line_start)
    }

    fn first_error(&self) -> Option<Place> {
        let text = self.lines.join("\n");
        Some(Self::place(&text, parse(&text).err()?.span.start as usize))
    }

    fn repair(mut self) {
        for _ in 0..MAX_ERRORS {
            match self.first_error() {
                None => return,
                Some(error) if self.mend(error) => {}
                Some(_) => break,
            }
        }
        // Its header is worth keeping, as other definitions call it.
        let body = (self.lines.iter()).position(|line| line.starts_with('='));
        let kept = body.unwrap_or(1);
        if self.first_error().is_some() && kept > 0 {
            self.lines[kept..].fill(String::new());
            let header = code_of(&self.lines[kept - 1]);
            let header = header
                .split_once(" = ")
                .map_or(header, |(before, _)| before);
            self.lines[kept - 1] = format!("{header} = ?");
        }
        if self.first_error().is_some() {
            self.lines.fill(String::new());
        }
    }

    /// Makes the first change after which the definition parses, or else the first that gets past `error`.
    fn mend(&mut self, error: Place) -> bool {
        let size: usize = self.lines.iter().map(|line| line.len() + 1).sum();
        for changes in self.changes(error) {
            let mut progress = None;
            for (at, mut line) in changes {
                let Some(left) = self.allowance.checked_sub(size) else {
                    return false;
                };
                *self.allowance = left;
                std::mem::swap(&mut self.lines[at], &mut line);
                let Some(next) = self.first_error() else {
                    return true;
                };
                std::mem::swap(&mut self.lines[at], &mut line);
                if next.0 > error.0 && progress.is_none() {
                    progress = Some((at, line));
                }
            }
            if let Some((at, line)) = progress {
                self.lines[at] = line;
                return true;
            }
        }
        false
    }

    /// Lines to try in place of others: those that keep nearly all, and those that keep nothing.
    fn changes(&self, (line, column): Place) -> [Vec<(usize, String)>; 2] {
        let text = self.lines.join("\n");
        let unclosed = scan::scan(&text);
        // A line that is left unfinished takes in the next, and the error is then found there.
        let opener = (unclosed.open.last()).map(|it| Self::place(&text, it.at as usize).0);
        let written = (0..=line)
            .rev()
            .filter(|at| !self.lines[*at].trim().is_empty());
        let mut suspects = Vec::from_iter(opener.filter(|at| *at <= line));
        suspects.extend(written.take(3).filter(|at| Some(*at) != opener));

        let (mut gentle, mut harsh) = (Vec::new(), Vec::new());
        for &at in &suspects {
            let code = code_of(&self.lines[at]);
            let closers = scan::scan(code).closers();
            let ended = ENDINGS.map(|(inner, outer)| format!("{code}{inner}{closers}{outer}"));
            gentle.extend(ended.map(|text| (at, text)));
            gentle.push((at, format!("{code}{}", unclosed.closers())));

            let indent = &code[..code.len() - code.trim_start().len()];
            let stub = match code.trim_start().bytes().next() {
                Some(b'=') => "= ?",
                Some(b'|') => "| _ => ?",
                _ => "?",
            };
            harsh.extend([format!("{indent}{stub}"), String::new()].map(|text| (at, text)));
        }
        // The token before the error, as in `f(xs., 1)`, or the one at it.
        let scanned = scan::scan(&self.lines[line]);
        let at_error = scanned.of(&self.lines[line]).from(column as u32);
        for token in scanned
            .tokens
            .iter()
            .take(at_error + 1)
            .skip(at_error.saturating_sub(1))
        {
            let mut blanked = self.lines[line].clone();
            let width = blanked[token.span.range()].encode_utf16().count();
            blanked.replace_range(token.span.range(), &" ".repeat(width));
            gentle.push((line, blanked));
        }
        gentle.retain(|(at, text)| *text != self.lines[*at]);
        [gentle, harsh]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What becomes of a line in the middle of a body.
    fn repaired(line: &str) -> String {
        let source = format!("fn f(xs: List[Int])\n= do\n  {line}\n  y = 1\n  ()\nfn g() = ()\n");
        let (text, file) = parse_leniently(&source);
        assert_eq!(file.items.len(), 2, "{text:?}");
        let text = text.unwrap_or(source);
        assert_eq!(text.lines().nth(3), Some("  y = 1"), "{text}");
        text.lines().nth(2).unwrap().trim().into()
    }

    #[test]
    fn an_unfinished_line_is_finished_and_its_neighbours_are_kept() {
        for (line, expected) in [
            ("n = xs.", "n = xs"),
            ("n = // soon", "n = ?"),
            ("log(xs.map(x => x +", "log(xs.map(x => x + ?))"),
            ("log(\"é {xs.len", "log(\"é {xs.len}\")"),
            ("if xs.len >", "if xs.len > ? then ?"),
            ("min(xs., 1)", "min(xs , 1)"),
            ("n = ) ( $", "?"),
        ] {
            assert_eq!(repaired(line), expected);
        }
    }

    #[test]
    fn a_body_beyond_repair_leaves_its_header() {
        let source = format!("fn f() -> Int\n= do\n{}", "  $ $ $\n".repeat(20));
        let (text, _) = parse_leniently(&source);
        assert_eq!(text.unwrap().trim_end(), "fn f() -> Int = ?");
    }
}
