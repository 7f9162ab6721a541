//! A `var` that holds a list of lists and is assigned at `[i][j]`, as tables and matrices are.
//!
//! Beside the state word of `updates.rs` it has the address of one more for each row, which
//! counts only while the first says that the outer list is the variable's alone. So whatever may
//! let a row be seen zeroes that first word, and every other change does too.

use super::locals::Place;
use super::updates::At;
use super::{Lowerer, tree};
use crate::code::Value;
use sspur_check::hir::{Expr, ExprKind, LocalId, Step, Update};

/// The one update that an assignment to `local` makes, if it is to a place inside a row.
pub(super) fn cell_update(local: LocalId, assignment: &Update) -> Option<&Update> {
    let update = match (&assignment.path[..], &assignment.value.kind) {
        ([], ExprKind::With(base, updates)) => match (&base.kind, &updates[..]) {
            (ExprKind::Local(same), [only]) if *same == local => only,
            _ => return None,
        },
        _ => assignment,
    };
    matches!(update.path[..], [Step::Index(_), Step::Index(_), ..]).then_some(update)
}

impl<'a> Lowerer<'a> {
    /// Makes the assignment in place, and says so, if it is to a cell of a grid.
    pub fn assign_cell(&mut self, local: LocalId, assignment: &'a Update) -> bool {
        let (Place::Grid { var, state, rows }, Some(update)) =
            (*self.scope.place(local), cell_update(local, assignment))
        else {
            return false;
        };
        if tree::operands(update).any(|operand| tree::assigns(operand, local)) {
            return false;
        }
        let (path, value) = self.evaluate_update(update);
        if let [At::Index(i), At::Index(j), rest @ ..] = &path[..] {
            let (grid, row_ty) = (self.snapshot(var), &self.scope.local(local).ty.args()[0]);
            let row = self.index(grid, *i, row_ty);
            let cell = self.replaced_element(row, row_ty, *j, rest, value);
            let updated = self.runtime("ss_grid_set_owned", &[grid, *i, *j, cell, state, rows]);
            self.assign(var, updated);
        }
        true
    }

    /// The value of `expr`, if it is a grid that `later` leaves alone, for a use that keeps no row.
    pub fn borrow_grid(
        &mut self,
        expr: &Expr,
        mut later: impl Iterator<Item = &'a Expr>,
    ) -> Option<Value> {
        let ExprKind::Local(local) = expr.kind else {
            return None;
        };
        let Place::Grid { var, .. } = *self.scope.place(local) else {
            return None;
        };
        let is_steady =
            self.scope.already(expr).is_none() && !later.any(|later| tree::assigns(later, local));
        is_steady.then(|| self.snapshot(var))
    }

    /// The value of `expr`, if it is a row of such a grid, for a use that does not keep it.
    pub fn borrow_row(
        &mut self,
        expr: &'a Expr,
        later: impl Iterator<Item = &'a Expr>,
    ) -> Option<Value> {
        let (ExprKind::Index(grid, index), None) = (&expr.kind, self.scope.already(expr)) else {
            return None;
        };
        let grid = self.borrow_grid(grid, later.chain([&**index]))?;
        let index = self.value(index);
        Some(self.index(grid, index, &expr.ty))
    }
}
