//! `Regex`. A value is only the text of its pattern. Each thread caches up to `CACHED` compiled ones.

mod pattern;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use regex_lite::{Regex, RegexBuilder};

use crate::collections::list::List;
use crate::values::{Str, W, object, opt, res};

const CACHED: usize = 256;
const MAX_NESTING: u32 = 1000;

struct Program {
    regex: Regex,
    /// How many groups there are, with the whole match. `regex` forgets a last one like `(a){0}`.
    groups: usize,
}

thread_local! {
    static COMPILED: RefCell<BTreeMap<String, Rc<Program>>> = const { RefCell::new(BTreeMap::new()) };
}

fn compile(pattern: &str) -> Result<Rc<Program>, &'static str> {
    COMPILED.with_borrow_mut(|compiled| {
        if let Some(program) = compiled.get(pattern) {
            return Ok(program.clone());
        }
        let (translated, captures) = pattern::translate(pattern)?;
        let built = RegexBuilder::new(&translated)
            .nest_limit(MAX_NESTING)
            .build();
        let program = Rc::new(Program {
            regex: built.map_err(|_| "regex too large")?,
            groups: 1 + captures,
        });
        if compiled.len() == CACHED {
            compiled.clear();
        }
        compiled.insert(pattern.into(), program.clone());
        Ok(program)
    })
}

fn program(pattern: Str) -> Rc<Program> {
    compile(pattern.as_str()).expect("the pattern compiled when the value was made")
}

/// Every match. Unlike in `Regex::find_iter`, an empty one may follow right after another.
fn matches(regex: &Regex, text: &str) -> impl Iterator<Item = Range<usize>> {
    std::iter::successors(regex.find(text), move |last| {
        let step = if last.is_empty() {
            text[last.end()..].chars().next()?.len_utf8()
        } else {
            0
        };
        regex.find_at(text, last.end() + step)
    })
    .map(|found| found.range())
}

fn part(text: Str, range: Range<usize>) -> W {
    text.part(&text.as_str()[range]).word()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex(pattern: Str) -> W {
    res(compile(pattern.as_str())
        .map(|_| pattern.word())
        .map_err(String::from))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex_is_match(pattern: Str, text: Str) -> W {
    program(pattern).regex.is_match(text.as_str()).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex_find(pattern: Str, text: Str) -> W {
    opt(program(pattern)
        .regex
        .find(text.as_str())
        .map(|found| part(text, found.range())))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex_span(pattern: Str, text: Str) -> W {
    let position = |offset| text.as_str()[..offset].chars().count() as W;
    opt(program(pattern)
        .regex
        .find(text.as_str())
        .map(|found| object([found.start(), found.end()].map(position))))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex_find_all(pattern: Str, text: Str) -> List {
    matches(&program(pattern).regex, text.as_str())
        .map(|range| part(text, range))
        .collect()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex_captures(pattern: Str, text: Str) -> W {
    let program = program(pattern);
    opt(program.regex.captures(text.as_str()).map(|groups| {
        let ranges =
            (0..program.groups).map(|group| groups.get(group).map_or(0..0, |it| it.range()));
        ranges
            .map(|range| part(text, range))
            .collect::<List>()
            .word()
    }))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex_split(pattern: Str, text: Str) -> List {
    let (program, end, mut from) = (program(pattern), text.as_str().len(), 0);
    let cuts = matches(&program.regex, text.as_str()).chain(std::iter::once(end..end));
    cuts.map(|cut| part(text, std::mem::replace(&mut from, cut.end)..cut.start))
        .collect()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_regex_replace(pattern: Str, text: Str, replacement: Str) -> Str {
    let (program, text) = (program(pattern), text.as_str());
    let regex = &program.regex;
    let (mut out, mut from) = (String::new(), 0);
    let mut groups = regex.capture_locations();
    for found in matches(regex, text) {
        out.push_str(&text[from..found.start]);
        from = found.end;
        let mut rest = replacement.as_str();
        if rest.contains('$') {
            regex.captures_read_at(&mut groups, text, found.start);
        }
        while let Some((before, after)) = rest.split_once('$') {
            let group = after
                .get(..1)
                .and_then(|digit| digit.parse().ok())
                .filter(|&group| group < program.groups);
            let inserted = group.map_or("$", |group| {
                groups
                    .get(group)
                    .map_or("", |(start, end)| &text[start..end])
            });
            out.extend([before, inserted]);
            rest = &after[usize::from(group.is_some() || after.starts_with('$'))..];
        }
        out.push_str(rest);
    }
    Str::join(&[&out, &text[from..]])
}
