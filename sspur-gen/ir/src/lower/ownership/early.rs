//! Reads of an old list that are made early, so that the list can move before they are due.
//!
//! In `var ys = xs`, `ys[i] := xs[j]`, `ys[j] := xs[i]`, the last read of `xs` follows a store.
//! But `xs` and `i` never change, so the element can be fetched as soon as both are bound. The
//! index is still computed and checked where it is written.

use super::forms::Spot;
use super::plan::{PartSet, Plan};
use crate::code::{Binary, CheckKind, Value};
use crate::lower::analysis::Usage;
use crate::lower::builder::ZERO;
use crate::lower::world::{kind, library_kind};
use crate::lower::{Lowerer, tree};
use sspur_check::hir::{BinaryOp, Expr, ExprKind, Local, LocalId};
use sspur_library::{Inline, abi};

/// `xs[index]`, `xs.len` or `xs.is_empty`.
#[derive(Clone, Copy)]
pub struct EarlyRead<'a> {
    pub expr: &'a Expr,
    list: &'a Expr,
    index: Option<&'a Expr>,
    pub part: PartSet,
    /// Of the locals that it mentions, the one that is bound last.
    pub anchor: LocalId,
    /// Whether the list may move first. If not, the read stays where it is.
    pub needed: bool,
    /// The length and the element, once they have been fetched.
    fetched: [Value; 2],
}

impl<'a> EarlyRead<'a> {
    pub fn of(expr: &'a Expr, plan: &Plan, locals: &[Local], usages: &[Usage]) -> Option<Self> {
        let (list, index) = match (&expr.kind, tree::inline_call(expr)) {
            (ExprKind::Index(list, index), _) => (&**list, Some(&**index)),
            (_, Some((Inline::Length | Inline::IsEmpty, [list]))) => (list, None),
            _ => return None,
        };
        let spot = Spot::of(list).filter(|_| library_kind(&list.ty) == Some(abi::Kind::List))?;
        if index.is_some() && plan.vacancies.under(spot.local, &spot.path) != 0 {
            return None;
        }
        let part = plan.outermost(&spot);
        let mut mentioned = vec![spot.local];
        let is_steady = |local: &LocalId| {
            let usage = usages[local.0 as usize];
            let varies = locals[local.0 as usize].mutable || usage.accumulates;
            !(varies || usage.captured || usage.bound_out_of_order)
        };
        let is_known = index.is_none_or(|index| is_arithmetic(index, &spot, &mut mentioned));
        if part == 0 || !is_known || !mentioned.iter().all(is_steady) {
            return None;
        }
        let order = |local: &LocalId| (usages[local.0 as usize].order, *local);
        Some(EarlyRead {
            expr,
            list,
            index,
            part,
            anchor: mentioned.into_iter().max_by_key(order)?,
            needed: false,
            fetched: [ZERO; 2],
        })
    }
}

/// Whether `index` only adds and subtracts numbers, locals and the length of `list`.
fn is_arithmetic(index: &Expr, list: &Spot, mentioned: &mut Vec<LocalId>) -> bool {
    match (&index.kind, tree::inline_call(index)) {
        (ExprKind::Int(_), _) => true,
        (ExprKind::Local(local), _) => {
            mentioned.push(*local);
            true
        }
        (ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, left, right), _) => {
            is_arithmetic(left, list, mentioned) && is_arithmetic(right, list, mentioned)
        }
        (_, Some((Inline::Length, [measured]))) => Spot::of(measured).as_ref() == Some(list),
        _ => false,
    }
}

impl<'a> Lowerer<'a> {
    /// Makes the reads that were waiting for `local` to be bound.
    pub fn fetch_early(&mut self, local: LocalId) {
        for at in 0..self.scope.ownership.plan.early.len() {
            let read = self.scope.ownership.plan.early[at];
            if !read.needed || read.anchor != local {
                continue;
            }
            let list = self.unshared(read.list);
            let length = self.length(list);
            let element = read.index.map_or(ZERO, |index| {
                if self.world.is_nested(&read.list.ty) {
                    self.share_elements(read.part);
                }
                let index = self.wrapping(index, length);
                self.element_if_inside(kind(&read.expr.ty), [list, index, length])
            });
            self.scope.ownership.plan.early[at].fetched = [length, element];
        }
    }

    /// The value of an index, if computing it does not overflow.
    fn wrapping(&mut self, index: &'a Expr, length: Value) -> Value {
        match &index.kind {
            ExprKind::Binary(op, left, right) => {
                let (a, b) = (self.wrapping(left, length), self.wrapping(right, length));
                self.wrapping_binary(*op == BinaryOp::Add, a, b)
            }
            ExprKind::Call(_) => length,
            _ => self.value(index),
        }
    }

    pub(super) fn made_early(&self, expr: &Expr) -> Option<EarlyRead<'a>> {
        let mut early = self.scope.ownership.plan.early.iter().copied();
        early.find(|it| it.needed && std::ptr::eq(it.expr, expr))
    }

    /// The value of `expr`, if it was fetched early.
    pub fn fetched(&mut self, expr: &Expr) -> Option<Value> {
        let read = self.made_early(expr)?;
        let [length, element] = read.fetched;
        Some(match (read.index, tree::inline_call(expr)) {
            (Some(index), _) => {
                let index = self.value(index);
                let inside = self.binary(Binary::Below, index, length);
                self.check(CheckKind::Index, inside, |this| {
                    this.runtime_trap("ss_trap_index", &[index, length])
                });
                element
            }
            (_, Some((Inline::IsEmpty, _))) => self.binary(Binary::Eq, length, ZERO),
            _ => length,
        })
    }
}
