//! The normal form in which messages quote a clause.

use crate::ast::Expr;

pub fn clause(expr: &Expr) -> String {
    format!("{expr:?}")
}
