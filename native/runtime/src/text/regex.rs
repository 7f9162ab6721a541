//! `Regex`. A value is only its pattern's text, and `native/parts/regex` does the searching.

use std::ops::Range;

use sspur_parts::regex as engine;

use crate::collections::list::List;
use crate::values::{Str, W, object, opt, res};

/// The groups that a replacement can name: `$0` to `$9`.
const NAMED_GROUPS: usize = 10;

fn find(pattern: Str, text: &str, from: usize) -> Option<Range<usize>> {
    engine::find(pattern.as_str(), text, from)
}

/// Room for each group, with the whole match.
fn no_groups(pattern: Str) -> Vec<Range<usize>> {
    let count = engine::check(pattern.as_str());
    vec![0..0; count.expect("the pattern compiled when the value was made")]
}

/// Every match. An empty one may follow right after another.
fn matches(pattern: Str, text: &str) -> impl Iterator<Item = Range<usize>> {
    std::iter::successors(find(pattern, text, 0), move |last| {
        let step = if last.is_empty() {
            text[last.end..].chars().next()?.len_utf8()
        } else {
            0
        };
        find(pattern, text, last.end + step)
    })
}

fn part(text: Str, range: Range<usize>) -> W {
    text.part(&text.as_str()[range]).word()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex(pattern: Str) -> W {
    let checked = engine::check(pattern.as_str());
    res(checked.map(|_| pattern.word()).map_err(String::from))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex_is_match(pattern: Str, text: Str) -> W {
    engine::is_match(pattern.as_str(), text.as_str()).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex_find(pattern: Str, text: Str) -> W {
    opt(find(pattern, text.as_str(), 0).map(|found| part(text, found)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex_span(pattern: Str, text: Str) -> W {
    let position = |offset| text.as_str()[..offset].chars().count() as W;
    opt(find(pattern, text.as_str(), 0).map(|found| object([found.start, found.end].map(position))))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex_find_all(pattern: Str, text: Str) -> List {
    matches(pattern, text.as_str())
        .map(|range| part(text, range))
        .collect()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex_captures(pattern: Str, text: Str) -> W {
    opt(find(pattern, text.as_str(), 0).map(|found| {
        let mut groups = no_groups(pattern);
        engine::groups(pattern.as_str(), text.as_str(), found, &mut groups);
        let parts = groups.into_iter().map(|range| part(text, range));
        parts.collect::<List>().word()
    }))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex_split(pattern: Str, text: Str) -> List {
    let (end, mut from) = (text.as_str().len(), 0);
    let cuts = matches(pattern, text.as_str()).chain(std::iter::once(end..end));
    cuts.map(|cut| part(text, std::mem::replace(&mut from, cut.end)..cut.start))
        .collect()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex_replace(pattern: Str, text: Str, replacement: Str) -> Str {
    let (text, mut out, mut from) = (text.as_str(), String::new(), 0);
    let mut groups = Vec::new();
    if replacement.as_str().contains('$') {
        groups = no_groups(pattern);
        groups.truncate(NAMED_GROUPS);
    }
    for found in matches(pattern, text) {
        out.push_str(&text[from..found.start]);
        from = found.end;
        match &mut groups[..] {
            [] => {}
            [whole] => *whole = found,
            groups => engine::groups(pattern.as_str(), text, found, groups),
        }
        let mut rest = replacement.as_str();
        while let Some((before, after)) = rest.split_once('$') {
            let digit = after.get(..1).and_then(|digit| digit.parse::<usize>().ok());
            let group = digit.and_then(|digit| groups.get(digit));
            out.extend([before, group.map_or("$", |group| &text[group.clone()])]);
            rest = &after[usize::from(group.is_some() || after.starts_with('$'))..];
        }
        out.push_str(rest);
    }
    Str::join(&[&out, &text[from..]])
}
