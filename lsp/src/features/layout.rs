//! Formatting a whole file, and indenting a line as it is typed.

use super::{Answer, Request, field};
use crate::source::scan::{self, Kind, Tokens, nesting};
use crate::source::text::{BOM, Text};
use serde_json::{Value, json};
use sspur_syntax::Span;

const LEVEL: &str = "  ";

/// The tokens after which a statement goes on.
#[rustfmt::skip]
const UNFINISHED: [&str; 23] = [
    "+", "-", "*", "/", "%", "**", "==", "!=", "<", "<=", ">", ">=", "and", "or", "&&", "||", "is",
    "=", ":=", "+=", "-=", "->", "with",
];

/// The editor owns a file's line endings and its byte order mark, so those are kept.
pub fn format(request: &mut Request) -> Answer {
    let text = request.text();
    let old = text.as_str().trim_start_matches(BOM);
    let Ok(new) = sspur_fmt::format(old) else {
        return Ok(Value::Null);
    };
    let new = new.replace('\n', text.line_ending());
    // Only the lines from the first difference to the last are replaced, which keeps the cursor.
    let same = |(old, new): (&str, &str)| (old == new).then_some(old.len());
    let head: usize = old
        .split_inclusive('\n')
        .zip(new.split_inclusive('\n'))
        .map_while(same)
        .sum();
    let (rest, new) = (&old[head..], &new[head..]);
    let tail: usize = rest
        .split_inclusive('\n')
        .rev()
        .zip(new.split_inclusive('\n').rev())
        .map_while(same)
        .sum();
    let length = text.as_str().len();
    let span = Span::new((length - rest.len()) as u32, (length - tail) as u32);
    Ok(json!(Vec::from_iter(
        (rest != new).then(|| text.edit(span, &new[..new.len() - tail]))
    )))
}

pub fn indent(request: &mut Request) -> Answer {
    let (text, line) = (request.text(), request.position()?.line);
    let typed: String = field(request.params, "ch")?;
    let (start, present) = (text.line(line).start, text.indent(line));
    let blanks = Span::new(start, start + present.len() as u32);
    let is_first = text.offset(request.position()?) <= blanks.end + 1;
    let wanted = wanted_indent(&text, line, typed == "\n")
        .filter(|it| it != present && (typed == "\n" || is_first));
    Ok(json!(Vec::from_iter(
        wanted.map(|it| text.edit(blanks, it))
    )))
}

/// Unless the line `is_new`, only a closing bracket at its start is moved.
fn wanted_indent(text: &Text, line: u32, is_new: bool) -> Option<String> {
    let before = &text.as_str()[..text.line(line).start as usize];
    let mut scanned = scan::scan(before);
    scanned.tokens.retain(|it| it.kind != Kind::Comment);
    let lines = Lines {
        text,
        tokens: scanned.of(before),
    };
    let opener = scanned.open.last().map(|it| lines.tokens.from(it.at));
    if text
        .slice(text.line(line))
        .trim_start()
        .starts_with([')', ']', '}'])
    {
        return Some(lines.indent(opener?).into());
    }
    let last = lines.tokens.list.len().checked_sub(1).filter(|_| is_new)?;
    // After a blank line, the writer knows best.
    if line - lines.line(last) > 1 && text.slice(text.line(line - 1)).trim().is_empty() {
        return None;
    }
    let (ending, statement) = (lines.tokens.text(last), lines.statement_start(last));
    let first_words = [0, 1].map(|at| lines.tokens.text(statement + at));
    let keyword = first_words[usize::from(first_words[0] == "pub")];
    let has_members = matches!(keyword, "for" | "while" | "trait" | "impl" | "rule")
        || keyword == "effect" && ending != ")";
    Some(match ending {
        "(" | "[" | "{" | "=>" | "do" | "then" | "else" => {
            lines.indent(lines.first_on_line(last)).to_owned() + LEVEL
        }
        "," if let Some(opener) = opener => match lines.line(opener) == lines.line(last) {
            true => lines.indent(opener).to_owned() + LEVEL,
            false => lines
                .indent(lines.tokens.from(text.line(lines.line(opener)).end))
                .into(),
        },
        "," => lines.indent(last).into(),
        _ if UNFINISHED.contains(&ending) => lines.indent(statement).to_owned() + LEVEL,
        _ if lines.tokens.text(lines.logical_start(last)) == "." => {
            lines.indent(lines.logical_start(last)).into()
        }
        _ if has_members => lines.indent(statement).to_owned() + LEVEL,
        _ => lines.indent(statement).into(),
    })
}

/// The code above the line that is being indented. Tokens are known by their places in it.
struct Lines<'a> {
    text: &'a Text,
    tokens: Tokens<'a>,
}

impl Lines<'_> {
    fn line(&self, token: usize) -> u32 {
        self.text.line_of(self.tokens.list[token].span.start)
    }

    fn indent(&self, token: usize) -> &str {
        self.text.indent(self.line(token))
    }

    fn first_on_line(&self, token: usize) -> usize {
        self.tokens.from(self.text.line(self.line(token)).start)
    }

    /// The start of the token's line, where brackets that it closes count as being on one line.
    fn logical_start(&self, mut token: usize) -> usize {
        loop {
            if nesting(self.tokens.text(token)) < 0 {
                token = self.tokens.partner(token).unwrap_or(token);
            }
            if token == self.first_on_line(token) {
                return token;
            }
            token -= 1;
        }
    }

    fn statement_start(&self, token: usize) -> usize {
        let mut start = self.logical_start(token);
        while start > 0
            && (UNFINISHED.contains(&self.tokens.before(start, 1))
                || self.tokens.text(start) == ".")
        {
            start = self.logical_start(start - 1);
        }
        start
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_line_is_indented_by_what_comes_before_it() {
        for (above, columns) in [
            ("fn f()\n= do", 2),
            ("  x = a +", 4),
            ("  x = a +\n    b + // more", 4),
            ("  x = a +\n    b", 2),
            ("  x = [", 4),
            ("  x = [\n    1,", 4),
            ("  x = [\n    1,\n  ]", 2),
            ("  x = xs\n    .map(f)", 4),
            ("  xs.each(x => do\n    log(x))", 2),
            ("  for x in xs", 4),
            ("  | some(x) =>", 4),
            ("pub trait Sized", 2),
            ("  x = \"(\"", 2),
        ] {
            let text = Text::new(format!("{above}\n"));
            let line = above.lines().count() as u32;
            assert_eq!(
                wanted_indent(&text, line, true),
                Some(" ".repeat(columns)),
                "{above}"
            );
        }
    }

    #[test]
    fn a_closing_bracket_goes_under_the_line_of_its_opener() {
        let text = Text::new("  x = f(\n    1,\n    )".into());
        assert_eq!(wanted_indent(&text, 2, false).as_deref(), Some("  "));
    }
}
