//! The formatter. Each definition is printed from its syntax tree, its long lines are broken, and
//! its comments are put back. The result is used only if it is the same program with the same comments.
//!
//! Like the parser, it needs a stack as deep as the source nests.

#![forbid(unsafe_code)]

mod breaks;
mod comments;
mod lines;

use breaks::Layout;
use comments::{Comment, Source};
use sspur_syntax::{ALLOW, Diagnostic, Span, ast, parse, parse_without_layout, print};

/// A comment that had to move may ask for another break where it then stands. So the text is
/// formatted until it stays the same, at most this many times.
const ROUNDS: usize = 5;

/// The formatted text, with line feeds and no byte order mark, or the first syntax error.
pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    let mut formatted = text.to_string();
    for _ in 0..ROUNDS {
        let next = format_once(&formatted).map_err(|error| vec![*error])?;
        if next == formatted {
            return Ok(next);
        }
        formatted = next;
    }
    Err(vec![*failure()])
}

fn failure() -> Box<Diagnostic> {
    let message = "the formatter found no layout that keeps this program as it is";
    Diagnostic::error("E_UNSUPPORTED", Span::default(), message).into()
}

fn format_once(text: &str) -> Result<String, Box<Diagnostic>> {
    let file = parse(text)?;
    let source = Source::new(text)?;
    let usual = join(&source, &file, |item| {
        lay_out(&source, item, Layout::Broken)
    });
    if usual == text || source.is_same_program(&usual) {
        return Ok(usual);
    }
    let careful = join(&source, &file, |item| lay_out_carefully(&source, item));
    match source.is_same_program(&careful) {
        true => Ok(careful),
        false => Err(failure()),
    }
}

fn lay_out(source: &Source, item: &ast::Item, layout: Layout) -> String {
    let words = print::item(item, source.text);
    let comments = source.place_comments(source.extent(item), &words);
    // Such a comment is about one line, and a break could move the code that it is meant for.
    let allows = comments.iter().any(|it| it.comment.text.starts_with(ALLOW));
    lines::write(
        &words,
        &comments,
        if allows { Layout::Unbroken } else { layout },
    )
}

/// The best layout that reads back as the same definition, or else the definition as it was written.
fn lay_out_carefully(source: &Source, item: &ast::Item) -> String {
    let written = source.with_indent(source.extent(item));
    let tree = parse_without_layout(written).ok();
    let layouts = [Layout::Broken, Layout::Unbroken].into_iter();
    layouts
        .map(|layout| lay_out(source, item, layout))
        .find(|text| tree.is_some() && parse_without_layout(text).ok() == tree)
        .unwrap_or_else(|| {
            let indent = &written[..written.len() - written.trim_start().len()];
            let lines = written.lines().map(str::trim_end);
            let lines = lines.map(|line| line.strip_prefix(indent).unwrap_or(line));
            lines.collect::<Vec<_>>().join("\n")
        })
}

/// The whole file: the definitions, and the comments between them.
fn join(source: &Source, file: &ast::File, lay_out: impl Fn(&ast::Item) -> String) -> String {
    let profile = source.profile().map(|span| (span, "profile app".into()));
    let items = file
        .items
        .iter()
        .map(|item| (source.extent(item), lay_out(item)));
    let (mut text, mut end) = (String::new(), 0);
    for (span, definition) in profile.into_iter().chain(items) {
        let comments = source.comments_in(Span::new(end, span.start));
        let is_apart = write_between(&mut text, comments, true);
        if !text.is_empty() {
            let after_a_gap = comments.last().is_some_and(|last| last.blank_after);
            text += if is_apart && !after_a_gap {
                "\n"
            } else {
                "\n\n"
            };
        }
        text += &definition;
        end = span.end;
    }
    let last = source.comments_in(Span::new(end, source.text.len() as u32));
    write_between(&mut text, last, false);
    if !text.is_empty() {
        text.push('\n');
    }
    text
}

/// Adds the comments that follow a definition. Says whether the last stands apart from it.
fn write_between(text: &mut String, comments: &[Comment], more_follows: bool) -> bool {
    let last_line = text.rsplit('\n').next().unwrap_or_default();
    let indent = (last_line.len() - last_line.trim_start().len()).max(lines::LEVEL);
    let mut is_apart = text.is_empty();
    for comment in comments {
        let stays = !is_apart && comment.indented && !comment.blank_before;
        if !comment.alone {
            text.push(' ');
        } else if stays {
            text.push('\n');
            text.extend(std::iter::repeat_n(' ', indent));
        } else if !text.is_empty() {
            let blank = comment.blank_before || !is_apart && more_follows;
            *text += if blank { "\n\n" } else { "\n" };
            is_apart = true;
        }
        *text += comment.text;
    }
    is_apart
}
