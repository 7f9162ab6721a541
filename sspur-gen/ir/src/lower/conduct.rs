//! What an expression may do besides giving a value, which decides whether it can be reordered.

use super::contracts::is_by_constant;
use super::{Lowerer, tree};
use sspur_check::hir::{BinaryOp, Expr, ExprKind};
use sspur_check::ty::Ty;
use sspur_library::Inline;

/// What evaluating something may do, besides giving a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Conduct {
    /// Nothing, and its value does not depend on when it runs.
    Total,
    /// It may overflow, or read a `var`.
    Overflows,
    Anything,
}

impl Conduct {
    /// The conduct of both in one loop, if they can share one.
    pub fn fused(self, other: Conduct) -> Option<Conduct> {
        let worse = self.max(other);
        (worse != Conduct::Anything || self.min(other) == Conduct::Total).then_some(worse)
    }
}

impl Lowerer<'_> {
    pub fn is_total(&self, expr: &Expr) -> bool {
        self.conduct(expr) == Conduct::Total
    }

    pub fn function_conduct(&self, function: &Expr) -> Conduct {
        match &function.kind {
            ExprKind::Lambda { body, .. } => self.conduct(body),
            _ => Conduct::Anything,
        }
    }

    pub fn conduct(&self, expr: &Expr) -> Conduct {
        let mut worst = self.own_conduct(expr);
        tree::children(expr, &mut |child| {
            if worst != Conduct::Anything {
                worst = worst.max(self.conduct(child));
            }
        });
        worst
    }

    /// The conduct of `expr`, leaving its operands aside.
    fn own_conduct(&self, expr: &Expr) -> Conduct {
        use Conduct::{Anything, Overflows, Total};
        use ExprKind::*;
        match &expr.kind {
            Local(local) if self.scope.local(*local).mutable => Overflows,
            Local(local)
                if matches!(
                    self.scope.places[local.0 as usize],
                    super::locals::Place::Late(_)
                ) =>
            {
                Anything
            }
            Int(_) | Float(_) | Bool(_) | Unit | Str(_) | Text(_) | Local(_) | Tuple(_)
            | List(_) => Total,
            Field(..) | Not(_) | Is(..) | If(..) | Match(..) | Block(_) => Total,
            Construct { variant, .. } if self.refined(&expr.ty, *variant).is_none() => Total,
            Negate(operand) if expr.ty == Ty::F64 || matches!(operand.kind, Int(0..)) => Total,
            Negate(_) if expr.ty == Ty::Int => Overflows,
            Binary(op, left, _) => match (op, &left.ty) {
                (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, Ty::Int) => Overflows,
                (BinaryOp::Div | BinaryOp::Rem | BinaryOp::Pow, Ty::Int)
                    if !is_by_constant(expr) =>
                {
                    Anything
                }
                (_, Ty::Int | Ty::F64 | Ty::Bool | Ty::Str) => Total,
                _ => Anything,
            },
            _ => match tree::inline_call(expr).map(|(inline, _)| inline) {
                Some(
                    Inline::IntAbs | Inline::Round | Inline::Floor | Inline::Ceil | Inline::Trunc,
                ) => Overflows,
                Some(
                    Inline::StrByte
                    | Inline::OptGet
                    | Inline::OkOr
                    | Inline::ResGet
                    | Inline::ListSum,
                )
                | None => Anything,
                Some(inline) if tree::takes_function(inline) => Anything,
                Some(_) => Total,
            },
        }
    }
}
