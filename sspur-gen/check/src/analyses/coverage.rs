//! Finds the values that a list of arms leaves uncovered, and the arms that no value reaches.
//!
//! All arms are examined in one pass. Their patterns form a matrix with a row for each arm, and the
//! matrix is split into one case for each constructor in its first column.
//!
//! Suppose that no row names some constructor. A row with a wildcard in that column has the fewest
//! rivals in that constructor's case, so if it is reachable anywhere, it is reachable there. It is
//! therefore tested in that case alone, which keeps ordinary matches far from the exponential worst
//! case.

use crate::hir::interface::Variant;
use crate::hir::{Pattern, PatternKind};
use crate::types::Ty;
use rustc_hash::FxHashSet;
use sspur_counters::count;
use sspur_syntax::Span;
use std::collections::BTreeMap;
use std::ops::Range;

/// The most rows and columns that the analysis of one list of arms may go through.
pub const MAX_PATTERN_STEPS: usize = 10_000_000;

/// How many missing patterns are named.
const MAX_MISSING: usize = 8;

/// The constructors of a record, sum, `Opt` or `Res`.
#[derive(Clone, Copy)]
pub(crate) enum Constructors<'a> {
    Declared(&'a [Variant]),
    Opt,
    Res,
}

impl<'a> Constructors<'a> {
    pub fn count(self) -> u32 {
        match self {
            Constructors::Declared(variants) => variants.len() as u32,
            _ => 2,
        }
    }

    pub fn name(self, variant: u32) -> &'a str {
        match self {
            Constructors::Declared(variants) => variants
                .get(variant as usize)
                .map_or("_", |found| &found.name),
            Constructors::Opt => ["none", "some"][variant.min(1) as usize],
            Constructors::Res => ["ok", "err"][variant.min(1) as usize],
        }
    }
}

pub(crate) struct Coverage {
    /// Some patterns that no unguarded arm covers.
    pub missing: Vec<String>,
    /// The arms and alternatives that nothing reaches.
    pub unreachable: Vec<Span>,
}

/// Each arm is given as its pattern and whether it has a guard. If the analysis passes
/// [`MAX_PATTERN_STEPS`], it calls no arm unreachable, and returns `None` unless some arm matches
/// everything.
pub(crate) fn analyse<'p>(
    arms: &[(&'p Pattern, bool)],
    constructors: &'p dyn Fn(&Ty) -> Constructors<'p>,
) -> Option<Coverage> {
    let mut analysis = Analysis {
        constructors,
        cells: Vec::new(),
        chosen: Vec::new(),
        reached: FxHashSet::default(),
        steps: 0,
    };
    let mut rows = Vec::with_capacity(arms.len());
    for &(pattern, guarded) in arms {
        let empty = Row {
            columns: END,
            tests: 0,
            choices: END,
            guarded,
            judged: true,
        };
        let row = analysis.choose(empty, pattern);
        rows.push(analysis.push(row, Some(pattern)));
    }
    let witnesses = analysis.solve(rows, 1, true);
    count!("check.pattern_rows", analysis.steps);
    let mut unreachable = Vec::new();
    if analysis.steps > MAX_PATTERN_STEPS {
        let has_catch_all = arms
            .iter()
            .any(|(pattern, guarded)| !guarded && !is_test(pattern));
        return has_catch_all.then_some(Coverage {
            missing: Vec::new(),
            unreachable,
        });
    }
    for (pattern, _) in arms {
        analysis.collect_unreached(pattern, true, &mut unreachable);
    }
    let missing = witnesses
        .into_iter()
        .map(|mut columns| columns.pop().unwrap_or_else(wildcard))
        .collect();
    Some(Coverage {
        missing,
        unreachable,
    })
}

const END: u32 = u32::MAX;

/// Rows share their tails, so their columns and choices are linked lists.
#[derive(Clone, Copy)]
struct Row {
    columns: u32,
    /// How many of the columns are not wildcards.
    tests: u32,
    /// The arm, and the alternatives taken in it.
    choices: u32,
    guarded: bool,
    /// Whether this part of the analysis has to find out if the row is reached.
    judged: bool,
}

/// A value that no row covers, as the text of a pattern for each column. The columns are in reverse
/// order, and any that are left out are wildcards.
type Witness = Vec<String>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Case<'p> {
    Int(i64),
    Str(&'p str),
    Bool(bool),
    Variant(u32),
    Tuple(u32),
    Length(u32),
}

struct Analysis<'p> {
    constructors: &'p dyn Fn(&Ty) -> Constructors<'p>,
    /// `None` is a wildcard.
    cells: Vec<(Option<&'p Pattern>, u32)>,
    chosen: Vec<(&'p Pattern, u32)>,
    reached: FxHashSet<*const Pattern>,
    steps: usize,
}

fn wildcard() -> String {
    "_".to_owned()
}

/// The one case that a pattern stands for. A list pattern with a rest has several.
fn case_of(pattern: &Pattern) -> Option<Case<'_>> {
    Some(match &pattern.kind {
        PatternKind::Int(value) => Case::Int(*value),
        PatternKind::Str(text) => Case::Str(text),
        PatternKind::Bool(value) => Case::Bool(*value),
        PatternKind::Construct { variant, .. } => Case::Variant(*variant),
        PatternKind::Tuple(parts) => Case::Tuple(parts.len() as u32),
        PatternKind::List {
            before,
            rest: None,
            after,
        } => Case::Length((before.len() + after.len()) as u32),
        _ => return None,
    })
}

fn is_test(pattern: &Pattern) -> bool {
    !matches!(pattern.kind, PatternKind::Wildcard | PatternKind::Bind(_))
}

/// The parts of `pattern` that test something under `case`, with their positions.
fn tested_parts<'p>(pattern: &'p Pattern, case: Case) -> Vec<(u32, &'p Pattern)> {
    let mut parts: Vec<_> = match (&pattern.kind, case) {
        (PatternKind::Tuple(parts), _) => (0..).zip(parts).collect(),
        (PatternKind::Construct { fields, .. }, _) => {
            fields.iter().map(|(at, field)| (*at, field)).collect()
        }
        (PatternKind::List { before, after, .. }, Case::Length(length)) => (0..)
            .zip(before)
            .chain((length - after.len() as u32..).zip(after))
            .collect(),
        _ => Vec::new(),
    };
    parts.retain(|(_, part)| is_test(part));
    parts.sort_by_key(|(at, _)| *at);
    parts
}

impl<'p> Analysis<'p> {
    fn push(&mut self, row: Row, pattern: Option<&'p Pattern>) -> Row {
        let test = pattern.filter(|pattern| is_test(pattern));
        self.cells.push((test, row.columns));
        Row {
            columns: self.cells.len() as u32 - 1,
            tests: row.tests + u32::from(test.is_some()),
            ..row
        }
    }

    fn choose(&mut self, row: Row, alternative: &'p Pattern) -> Row {
        self.chosen.push((alternative, row.choices));
        Row {
            choices: self.chosen.len() as u32 - 1,
            ..row
        }
    }

    fn choices(&self, row: &Row) -> impl Iterator<Item = *const Pattern> {
        let next = |(_, at): &&(&Pattern, u32)| self.chosen.get(*at as usize);
        std::iter::successors(self.chosen.get(row.choices as usize), next)
            .map(|(pattern, _)| std::ptr::from_ref(*pattern))
    }

    /// Whether there is nothing left to find out about the row itself.
    fn is_settled(&self, row: &Row) -> bool {
        !row.judged
            || self
                .choices(row)
                .all(|choice| self.reached.contains(&choice))
    }

    fn mark_reached(&mut self, row: &Row) {
        let mut at = row.choices;
        while let Some(&(pattern, next)) = self.chosen.get(at as usize) {
            self.reached.insert(pattern);
            at = next;
        }
    }

    /// Takes the first column off `row`, giving one row for each of its alternatives.
    fn split(&mut self, row: Row, out: &mut Vec<(Option<&'p Pattern>, Row)>) {
        let (first, columns) = self.cells[row.columns as usize];
        let rest = Row {
            columns,
            tests: row.tests - u32::from(first.is_some()),
            ..row
        };
        let Some(PatternKind::Or(alternatives)) = first.map(|pattern| &pattern.kind) else {
            return out.push((first, rest));
        };
        for alternative in alternatives {
            let chosen = self.choose(rest, alternative);
            let chosen = self.push(chosen, Some(alternative));
            self.split(chosen, out);
        }
    }

    /// Marks the rows that are reached and, if `wanted`, gives values that none of them covers.
    fn solve(&mut self, mut rows: Vec<Row>, width: usize, wanted: bool) -> Vec<Witness> {
        self.steps += rows.len() + 1;
        if self.steps > MAX_PATTERN_STEPS {
            return Vec::new();
        }
        let total = rows.iter().position(|row| row.tests == 0 && !row.guarded);
        let wanted = wanted && total.is_none();
        rows.truncate(total.map_or(rows.len(), |at| at + 1));
        let leading = rows.iter().take_while(|row| row.tests == 0).count();
        for row in rows.drain(..leading) {
            self.mark_reached(&row);
        }
        while !wanted && rows.pop_if(|row| self.is_settled(row)).is_some() {}
        if rows.is_empty() {
            return if wanted {
                vec![vec![wildcard(); width]]
            } else {
                Vec::new()
            };
        }

        let marks = (self.cells.len(), self.chosen.len());
        let mut heads = Vec::with_capacity(rows.len());
        for row in rows {
            self.split(row, &mut heads);
        }
        let witnesses = self.solve_cases(&heads, width, wanted);
        self.cells.truncate(marks.0);
        self.chosen.truncate(marks.1);
        witnesses
    }

    fn solve_cases(
        &mut self,
        heads: &[(Option<&'p Pattern>, Row)],
        width: usize,
        wanted: bool,
    ) -> Vec<Witness> {
        let mut cases: BTreeMap<Case, Vec<usize>> = BTreeMap::new();
        let mut several = Vec::new();
        for (at, (head, _)) in heads.iter().enumerate() {
            match head.and_then(case_of) {
                Some(case) => cases.entry(case).or_default().push(at),
                None => several.push(at),
            }
        }
        let sample = heads.iter().find_map(|(head, _)| *head);
        let rests = add_open_lengths(heads, &mut cases);
        let open_length = rests.as_ref().map(|rests| rests.end);
        let absent = sample.map_or_else(
            || vec![wildcard()],
            |sample| self.absent(sample, &cases, rests),
        );

        let mut witnesses = Vec::new();
        if !absent.is_empty() {
            let rows = heads
                .iter()
                .filter(|(head, _)| head.is_none())
                .map(|(_, row)| *row)
                .collect();
            if let Some(rest) = self.solve(rows, width - 1, wanted).first() {
                witnesses.extend(
                    absent
                        .iter()
                        .map(|text| rest.iter().chain([text]).cloned().collect()),
                );
            }
        }
        let complete = absent.is_empty();
        for (case, mut members) in cases {
            if self.steps > MAX_PATTERN_STEPS {
                break;
            }
            // Two kinds of row cannot affect this case, so they are not copied into it: rows after
            // one that matches the whole case, and guarded rows whose reachability is tested in
            // another case.
            let takes_all = |at: &&usize| match &heads[**at] {
                (Some(head), row) => {
                    row.tests == 0 && !row.guarded && tested_parts(head, case).is_empty()
                }
                (None, _) => false,
            };
            let last_judged = members
                .last()
                .filter(|_| !complete && open_length.is_none());
            let last = members
                .iter()
                .find(takes_all)
                .or(last_judged)
                .copied()
                .unwrap_or(usize::MAX);
            let is_spent = |at: &mut usize| match &heads[*at] {
                (None, row) => row.guarded && (!complete || self.is_settled(row)),
                (Some(_), _) => false,
            };
            let end = several.partition_point(|at| *at < last);
            let kept = end - several.extract_if(..end, is_spent).count();
            members.extend(
                several[..kept]
                    .iter()
                    .filter(|at| heads[**at].0.is_none_or(|head| admits(head, case))),
            );
            let wanted = wanted && complete && witnesses.len() < MAX_MISSING;
            members.sort();
            let (rows, positions) =
                self.specialise(members.iter().map(|at| heads[*at]), case, complete);
            for mut witness in self.solve(rows, width - 1 + positions.len(), wanted) {
                let parts = positions
                    .iter()
                    .map(|at| (*at, witness.pop().unwrap_or_else(wildcard)))
                    .collect();
                witness.extend(sample.map(|sample| self.show(sample, case, &parts, open_length)));
                witnesses.push(witness);
            }
        }
        witnesses.truncate(MAX_MISSING);
        witnesses
    }

    /// The rows of one case, with a column for each position that some row tests, and those positions.
    fn specialise(
        &mut self,
        members: impl Iterator<Item = (Option<&'p Pattern>, Row)>,
        case: Case,
        judge_wildcards: bool,
    ) -> (Vec<Row>, Vec<u32>) {
        let members: Vec<_> = members
            .map(|(head, row)| match head {
                Some(head) => (tested_parts(head, case), row),
                None => (
                    Vec::new(),
                    Row {
                        judged: row.judged && judge_wildcards,
                        ..row
                    },
                ),
            })
            .collect();
        let mut positions: Vec<u32> = members
            .iter()
            .flat_map(|(parts, _)| parts)
            .map(|(at, _)| *at)
            .collect();
        positions.sort_unstable();
        positions.dedup();
        self.steps += members.len() * positions.len();
        if self.steps > MAX_PATTERN_STEPS {
            return (Vec::new(), Vec::new());
        }
        let widen = |(mut parts, row): (Vec<(u32, &'p Pattern)>, Row)| {
            positions.iter().rev().fold(row, |row, position| {
                self.push(
                    row,
                    parts.pop_if(|(at, _)| at == position).map(|(_, part)| part),
                )
            })
        };
        (members.into_iter().map(widen).collect(), positions)
    }

    /// Patterns for the cases of the column's type that no row names.
    fn absent(
        &self,
        sample: &Pattern,
        cases: &BTreeMap<Case, Vec<usize>>,
        rests: Option<Range<u32>>,
    ) -> Vec<String> {
        let longest = match cases.last_key_value() {
            Some((Case::Length(length), _)) => length + 1,
            _ => 0,
        };
        let (untaken, open) =
            rests.map_or((longest + 1, longest), |rests| (rests.start, rests.end));
        let all: &mut dyn Iterator<Item = Case> = match &sample.kind {
            PatternKind::Tuple(_) => return Vec::new(),
            PatternKind::Bool(_) => &mut [true, false].map(Case::Bool).into_iter(),
            PatternKind::Construct { .. } => {
                &mut (0..(self.constructors)(&sample.ty).count()).map(Case::Variant)
            }
            PatternKind::List { .. } => &mut (0..untaken).map(Case::Length),
            _ => return vec![wildcard()],
        };
        let absent = all
            .filter(|case| !cases.contains_key(case))
            .take(MAX_MISSING);
        absent
            .map(|case| self.show(sample, case, &BTreeMap::new(), Some(open)))
            .collect()
    }

    fn show(
        &self,
        sample: &Pattern,
        case: Case,
        parts: &BTreeMap<u32, String>,
        open_length: Option<u32>,
    ) -> String {
        let first = |count: u32| {
            (0..count)
                .map(|at| parts.get(&at).map_or("_", String::as_str))
                .collect::<Vec<_>>()
                .join(", ")
        };
        match case {
            Case::Int(value) => value.to_string(),
            Case::Str(text) => format!("{text:?}"),
            Case::Bool(value) => value.to_string(),
            Case::Tuple(size) => format!("({})", first(size)),
            Case::Length(length) if length > 0 && open_length == Some(length) => {
                format!("[{}, ..]", first(length))
            }
            Case::Length(length) => format!("[{}]", first(length)),
            Case::Variant(variant) => match (self.constructors)(&sample.ty) {
                Constructors::Opt if variant == 0 => "none".to_owned(),
                all @ Constructors::Declared(variants) => {
                    let fields = variants
                        .get(variant as usize)
                        .map_or(&[][..], |found| &found.fields);
                    let named = parts.iter().filter(|(_, text)| *text != "_");
                    let named = named.filter_map(|(at, text)| {
                        Some(format!("{}: {text}", fields.get(*at as usize)?.name))
                    });
                    match named.collect::<Vec<_>>().join(", ") {
                        fields if fields.is_empty() => all.name(variant).to_owned(),
                        fields => format!("{}{{{fields}}}", all.name(variant)),
                    }
                }
                all => format!("{}({})", all.name(variant), first(1)),
            },
        }
    }

    fn collect_unreached(&self, pattern: &Pattern, is_choice: bool, out: &mut Vec<Span>) {
        if is_choice && !self.reached.contains(&std::ptr::from_ref(pattern)) {
            return out.push(pattern.span);
        }
        match &pattern.kind {
            PatternKind::Or(parts) => parts
                .iter()
                .for_each(|part| self.collect_unreached(part, true, out)),
            PatternKind::Tuple(parts) => parts
                .iter()
                .for_each(|part| self.collect_unreached(part, false, out)),
            PatternKind::Construct { fields, .. } => fields
                .iter()
                .for_each(|(_, part)| self.collect_unreached(part, false, out)),
            PatternKind::List { before, after, .. } => {
                before
                    .iter()
                    .chain(after)
                    .for_each(|part| self.collect_unreached(part, false, out));
            }
            _ => {}
        }
    }
}

/// Whether a list pattern with a rest takes lists of the length of `case`.
fn admits(pattern: &Pattern, case: Case) -> bool {
    matches!((&pattern.kind, case), (PatternKind::List { before, after, .. }, Case::Length(length))
        if before.len() + after.len() <= length as usize)
}

/// Adds a case for each list length that the patterns with `..` can tell apart. Returns the range
/// of those lengths. It starts at the shortest list that such a pattern matches, and its last
/// length stands for all longer lists too.
fn add_open_lengths(
    heads: &[(Option<&Pattern>, Row)],
    cases: &mut BTreeMap<Case, Vec<usize>>,
) -> Option<Range<u32>> {
    let ends = heads.iter().filter_map(|(head, _)| match &(*head)?.kind {
        PatternKind::List {
            before,
            rest: Some(_),
            after,
        } => Some((before.len() as u32, after.len() as u32)),
        _ => None,
    });
    let shortest = ends.clone().map(|(before, after)| before + after).min()?;
    let (before, after) = ends.fold((0, 0), |most, ends| {
        (most.0.max(ends.0), most.1.max(ends.1))
    });
    let open = match cases.last_key_value() {
        Some((Case::Length(longest), _)) => (before + after).max(longest + 1),
        _ => before + after,
    };
    for length in (shortest..=before + after).chain([open]) {
        cases.entry(Case::Length(length)).or_default();
    }
    Some(shortest..open)
}
