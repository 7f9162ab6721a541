//! The expressions that pass states on. The plan and the code both go by this one reading.

use super::convention::Convention;
use super::parts::Path;
use super::plan::Plan;
use super::sites::Site;
use super::vacancies::put_operands;
use crate::lower::tree;
use crate::lower::world::{World, library_kind};
use sspur_check::hir::{BinaryOp, Call, Callee, Expr, ExprKind, LocalId, Step, Update};
use sspur_check::ty::Ty;
use sspur_library::{Inline, Lower, abi::Kind};
use std::rc::Rc;

/// A local, or a field of one at any depth.
#[derive(PartialEq)]
pub struct Spot {
    pub local: LocalId,
    pub path: Path,
}

impl Spot {
    pub fn of(expr: &Expr) -> Option<Spot> {
        match &expr.kind {
            ExprKind::Local(local) => Some(Spot::whole(*local)),
            ExprKind::Field(base, field) => {
                let mut spot = Spot::of(base)?;
                spot.path.push(*field);
                Some(spot)
            }
            _ => None,
        }
    }

    pub fn whole(local: LocalId) -> Spot {
        Spot {
            local,
            path: Path::new(),
        }
    }
}

/// An operand of a form.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub expr: &'a Expr,
    /// Whether its states go on into the form.
    pub carried: bool,
}

pub enum Form<'a> {
    Spot(Spot),
    Site(Site<'a>),
    /// A tuple, record, variant, `some` or `ok`, with the position of each member.
    Group(Vec<(u32, Operand<'a>)>),
    /// A function of the runtime that has an `_owned` form, for its first operand.
    Method {
        symbol: &'static str,
        operands: Vec<Operand<'a>>,
        types: &'a [Ty],
    },
    With(&'a Expr, &'a [Update]),
    Call(&'a Call, Rc<Convention>),
    /// A call of one of [`Plan::callees`].
    Apply(&'a Expr, &'a [Expr], Rc<Convention>),
    /// A field of something that is not a local.
    Field(&'a Expr, u32),
    /// `.get` on an `Opt`.
    Payload(&'a Expr),
    Other,
}

impl<'a> Form<'a> {
    pub fn of(world: &World, plan: &Plan<'a>, expr: &'a Expr) -> Form<'a> {
        if let Some(spot) = Spot::of(expr) {
            return Form::Spot(spot);
        }
        if let Some(site) = plan.vacating(world, expr) {
            return Form::Site(site);
        }
        let member = |position: u32, member| {
            let step = world.step(&expr.ty, variant_of(expr), position);
            let carried = world.has_part_under(&expr.ty, &[step]);
            let expr = member;
            (position, Operand { expr, carried })
        };
        // The value of a `put` brings its states if it may have been taken from that very place.
        let puts_back = put_operands(expr).is_some_and(|it| plan.vacancies.filled_by(&it[2]) != 0);
        let method = |symbol, args: &mut dyn Iterator<Item = &'a Expr>, types| Form::Method {
            symbol,
            operands: operands(args, |at| at == 0 || at == 2 && puts_back),
            types,
        };
        let passes_on = |it| !is_chain(it) || plan.vacating(world, it).is_some();
        let kind = library_kind(&expr.ty);
        match &expr.kind {
            ExprKind::Tuple(members) => {
                Form::Group((0..).zip(members).map(|(at, it)| member(at, it)).collect())
            }
            ExprKind::Construct { variant: 1, .. } if kind == Some(Kind::Res) => Form::Other,
            ExprKind::Construct { fields, .. } => {
                Form::Group(fields.iter().map(|(at, it)| member(*at, it)).collect())
            }
            ExprKind::Binary(BinaryOp::Add, left, right) => {
                let mut sides = [&**left, right].into_iter();
                match (&expr.ty, kind) {
                    (Ty::Str, _) if matches!(left.kind, ExprKind::Local(_)) => {
                        method("ss_str_concat", &mut sides, &[])
                    }
                    (_, Some(Kind::List)) => method("ss_list_concat", &mut sides, &[]),
                    _ => Form::Other,
                }
            }
            ExprKind::With(base, updates) if with_moves_base(updates) => Form::With(base, updates),
            ExprKind::Field(base, field) => Form::Field(base, *field),
            ExprKind::Call(call) => match (&call.callee, tree::builtin(call)) {
                (Callee::Builtin { types, .. }, Some(row)) => match row.lower {
                    Lower::Call { symbol, .. } if row.owned && passes_on(&call.args[0]) => {
                        method(symbol, &mut call.args.iter(), types)
                    }
                    Lower::Inline(Inline::OptGet) if passes_on(&call.args[0]) => {
                        Form::Payload(&call.args[0])
                    }
                    _ => Form::Other,
                },
                (callee, _) => match world.passing_states(callee) {
                    Some(convention) => Form::Call(call, convention),
                    None => Form::Other,
                },
            },
            ExprKind::Apply(function, args) => match plan.callee(function) {
                Some(convention) => Form::Apply(function, args, convention),
                None => Form::Other,
            },
            _ => Form::Other,
        }
    }
}

pub fn variant_of(group: &Expr) -> u32 {
    match group.kind {
        ExprKind::Construct { variant, .. } => variant,
        _ => 0,
    }
}

/// The list, the start and the function, if `expr` is a `fold` by a named function that takes the
/// states of its first parameter.
pub fn fold_by_name<'a>(world: &World, expr: &'a Expr) -> Option<(&'a [Expr; 3], Rc<Convention>)> {
    let (Inline::ListFold, args) = tree::inline_call(expr)? else {
        return None;
    };
    let ExprKind::Callable(callee) = &args.last()?.kind else {
        return None;
    };
    let convention = world.passing_states(callee).filter(|it| it.takes(0))?;
    Some((args.try_into().ok()?, convention))
}

/// Whether `expr` is a built-in that passes no state on, and is best lowered with what consumes it.
fn is_chain(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Call(call) => tree::builtin(call).is_some_and(|row| !row.owned),
        other => matches!(other, ExprKind::Range(..)),
    }
}

pub fn operands<'a>(
    args: impl IntoIterator<Item = &'a Expr>,
    carries: impl Fn(usize) -> bool,
) -> Vec<Operand<'a>> {
    let operand = |(at, expr)| Operand {
        expr,
        carried: carries(at),
    };
    args.into_iter().enumerate().map(operand).collect()
}

/// The steps of an update's path before its first index.
pub fn leading_fields(update: &Update) -> Path {
    let fields = update.path.iter().map_while(|step| match step {
        Step::Field(position) => Some(*position),
        Step::Index(_) => None,
    });
    fields.collect()
}

/// Whether the updates of one `with` can be made in place. Elements are stored only once all
/// operands are known, so no update may need what an earlier one made.
fn with_moves_base(updates: &[Update]) -> bool {
    const MOST_UPDATES: usize = 16;
    if updates.len() == 1 || updates.len() > MOST_UPDATES {
        return updates.len() == 1;
    }
    let targets: Vec<(Path, usize)> = updates
        .iter()
        .map(|update| (leading_fields(update), update.path.len()))
        .collect();
    targets.iter().enumerate().all(|(at, (fields, steps))| {
        let is_element = *steps == fields.len() + 1;
        targets[..at].iter().all(|earlier| {
            let overlaps = fields.starts_with(&earlier.0) || earlier.0.starts_with(fields);
            !overlaps || is_element && earlier.0 == *fields && earlier.1 == *steps
        })
    })
}

/// Whether `expr` gives a flat list that nothing else has seen.
pub fn is_fresh(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Call(call) => tree::builtin(call).is_some_and(|row| row.fresh),
        other => matches!(other, ExprKind::Range(..)),
    }
}
