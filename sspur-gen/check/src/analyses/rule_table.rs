//! Tries a rule's table on sample inputs, to find gaps and rows that never apply.

use crate::analyses::coverage::Constructors;
use crate::hir::{BinaryOp, Expr, ExprKind, Pattern, PatternKind};
use crate::types::Ty;
use sspur_counters::count;
use std::collections::BTreeSet;

/// The most combinations of samples that are tried.
pub(crate) const MAX_COMBINATIONS: usize = 20_000;

/// One parameter of the rule. The parameter of column `n` is the local numbered `n`.
pub(crate) struct Column<'a> {
    pub name: &'a str,
    pub ty: &'a Ty,
    /// For a record, sum, `Opt` or `Res`.
    pub constructors: Option<Constructors<'a>>,
}

pub(crate) enum TableCoverage {
    TooManyCombinations,
    Undecided(sspur_syntax::Span),
    Tried {
        /// An input that no row takes.
        gap: Option<String>,
        shadowed: Vec<usize>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sample<'a> {
    Int(i64),
    Bool(bool),
    Str(&'a str),
    Variant(u32),
    /// A value that no cell names.
    Other,
}

/// Each row is given as its cells other than `_`, each with the number of its column.
pub(crate) fn try_samples(columns: &[Column], rows: &[Vec<(usize, &Expr)>]) -> TableCoverage {
    let mut constants = vec![BTreeSet::new(); columns.len()];
    for (column, cell) in rows.iter().flatten() {
        constants[*column].insert(Sample::Other);
        collect_constants(cell, &mut constants[*column]);
    }
    let samples: Vec<_> = columns
        .iter()
        .zip(constants)
        .map(|(column, constants)| samples(column, constants))
        .collect();
    let total = samples
        .iter()
        .try_fold(1usize, |total, samples| total.checked_mul(samples.len()));
    let Some(total) = total.filter(|total| *total <= MAX_COMBINATIONS) else {
        return TableCoverage::TooManyCombinations;
    };
    let (mut gap, mut used) = (None, vec![false; rows.len()]);
    for mut number in 0..total {
        let digit = |samples: &Vec<_>| {
            let sample = samples[number % samples.len()];
            number /= samples.len();
            sample
        };
        let input: Vec<Sample> = samples.iter().map(digit).collect();
        match first_match(rows, &input) {
            Ok(Some(row)) => used[row] = true,
            Ok(None) => drop(gap.get_or_insert_with(|| describe(columns, &input))),
            Err(cell) => return TableCoverage::Undecided(cell.span),
        }
    }
    TableCoverage::Tried {
        gap,
        shadowed: (0..rows.len()).filter(|row| !used[*row]).collect(),
    }
}

/// Fails with a cell that cannot be decided.
fn first_match<'e>(
    rows: &[Vec<(usize, &'e Expr)>],
    input: &[Sample],
) -> Result<Option<usize>, &'e Expr> {
    'rows: for (at, cells) in rows.iter().enumerate() {
        count!("check.rule_rows");
        for (column, cell) in cells {
            if !holds(cell, *column, input).ok_or(*cell)? {
                continue 'rows;
            }
        }
        return Ok(Some(at));
    }
    Ok(None)
}

fn samples<'a>(column: &Column, constants: BTreeSet<Sample<'a>>) -> Vec<Sample<'a>> {
    match (column.ty, column.constructors) {
        (Ty::Bool, _) => vec![Sample::Bool(true), Sample::Bool(false)],
        _ if constants.is_empty() => vec![Sample::Other],
        (_, Some(constructors)) => (0..constructors.count()).map(Sample::Variant).collect(),
        (Ty::Int, _)
            if constants
                .iter()
                .any(|sample| matches!(sample, Sample::Int(_))) =>
        {
            constants
                .into_iter()
                .filter(|sample| matches!(sample, Sample::Int(_)))
                .collect()
        }
        (Ty::Str, _) => constants
            .into_iter()
            .filter(|sample| !matches!(sample, Sample::Int(_)))
            .collect(),
        _ => vec![Sample::Other],
    }
}

fn literal(expr: &Expr) -> Option<i64> {
    match &expr.kind {
        ExprKind::Int(value) => Some(*value),
        ExprKind::Negate(inner) => literal(inner)?.checked_neg(),
        _ => None,
    }
}

fn around<'a>(value: i64) -> [Sample<'a>; 3] {
    [value.saturating_sub(1), value, value.saturating_add(1)].map(Sample::Int)
}

fn collect_constants<'a>(cell: &'a Expr, constants: &mut BTreeSet<Sample<'a>>) {
    fn in_pattern<'a>(pattern: &'a Pattern, constants: &mut BTreeSet<Sample<'a>>) {
        match &pattern.kind {
            PatternKind::Int(value) => constants.extend(around(*value)),
            PatternKind::Str(text) => constants.extend([Sample::Str(text)]),
            PatternKind::Or(alternatives) => alternatives
                .iter()
                .for_each(|each| in_pattern(each, constants)),
            _ => {}
        }
    }
    match &cell.kind {
        ExprKind::Is(_, pattern) => in_pattern(pattern, constants),
        ExprKind::Not(inner) => collect_constants(inner, constants),
        ExprKind::Binary(_, left, right) => {
            collect_constants(left, constants);
            collect_constants(right, constants);
        }
        _ => constants.extend(literal(cell).into_iter().flat_map(around)),
    }
}

fn holds(cell: &Expr, column: usize, input: &[Sample]) -> Option<bool> {
    let is_own =
        |expr: &Expr| matches!(expr.kind, ExprKind::Local(local) if local.0 as usize == column);
    match &cell.kind {
        ExprKind::Bool(value) => Some(*value),
        ExprKind::Local(local) => match input.get(local.0 as usize)? {
            Sample::Bool(value) => Some(*value),
            _ => None,
        },
        ExprKind::Is(subject, pattern) if is_own(subject) => matches(pattern, input[column]),
        ExprKind::Not(inner) => Some(!holds(inner, column, input)?),
        ExprKind::Binary(BinaryOp::And, left, right) => {
            Some(holds(left, column, input)? && holds(right, column, input)?)
        }
        ExprKind::Binary(BinaryOp::Or, left, right) => {
            Some(holds(left, column, input)? || holds(right, column, input)?)
        }
        ExprKind::Binary(operator, left, right) => {
            let Sample::Int(value) = input[column] else {
                return None;
            };
            let operand = |expr: &Expr| {
                if is_own(expr) {
                    Some(value)
                } else {
                    literal(expr)
                }
            };
            let order = operand(left)?.cmp(&operand(right)?);
            match operator {
                BinaryOp::Eq => Some(order.is_eq()),
                BinaryOp::Ne => Some(order.is_ne()),
                BinaryOp::Lt => Some(order.is_lt()),
                BinaryOp::Le => Some(order.is_le()),
                BinaryOp::Gt => Some(order.is_gt()),
                BinaryOp::Ge => Some(order.is_ge()),
                _ => None,
            }
        }
        _ => None,
    }
}

fn matches(pattern: &Pattern, sample: Sample) -> Option<bool> {
    match &pattern.kind {
        PatternKind::Wildcard | PatternKind::Bind(_) => Some(true),
        PatternKind::Int(value) => Some(sample == Sample::Int(*value)),
        PatternKind::Bool(value) => Some(sample == Sample::Bool(*value)),
        PatternKind::Str(text) => Some(sample == Sample::Str(text)),
        PatternKind::Construct { variant, .. } if sample != Sample::Variant(*variant) => {
            Some(false)
        }
        PatternKind::Construct { fields, .. } => fields
            .iter()
            .all(|(_, field)| matches!(field.kind, PatternKind::Wildcard | PatternKind::Bind(_)))
            .then_some(true),
        PatternKind::Or(alternatives) => alternatives
            .iter()
            .try_fold(false, |any, each| Some(any || matches(each, sample)?)),
        PatternKind::Tuple(_) | PatternKind::List { .. } => None,
    }
}

fn describe(columns: &[Column], input: &[Sample]) -> String {
    let part = |(column, sample): (&Column, &Sample)| {
        let value = match sample {
            Sample::Int(value) => value.to_string(),
            Sample::Bool(value) => value.to_string(),
            Sample::Str(text) => format!("{text:?}"),
            Sample::Variant(variant) => column
                .constructors
                .map_or("_", |all| all.name(*variant))
                .to_owned(),
            Sample::Other => "_".to_owned(),
        };
        format!("{} = {value}", column.name)
    };
    columns
        .iter()
        .zip(input)
        .map(part)
        .collect::<Vec<_>>()
        .join(", ")
}
