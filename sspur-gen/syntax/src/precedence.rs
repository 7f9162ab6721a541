//! How tightly each form binds, for reading expressions and for printing them.

use crate::ast::{BinaryOp, Expr, ExprKind, UnaryOp};

/// Loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Whole,
    Or,
    And,
    Not,
    Comparison,
    With,
    Range,
    Sum,
    Product,
    Power,
    Negation,
    Postfix,
}

impl Level {
    pub fn of(expr: &Expr) -> Self {
        use ExprKind::*;
        match &expr.kind {
            Binary(op, ..) => op.level(),
            Unary(UnaryOp::Not, _) => Self::Not,
            Unary(UnaryOp::Neg, _) => Self::Negation,
            With { .. } => Self::With,
            Section(body) => Self::of(body),
            Is { .. } | Lambda { .. } | If { .. } | Match { .. } | Catch { .. } | Handle { .. } => {
                Self::Whole
            }
            Block(_) | Raise(_) | Return(_) => Self::Whole,
            _ => Self::Postfix,
        }
    }
}

impl BinaryOp {
    pub(crate) fn level(self) -> Level {
        match self {
            Self::Or => Level::Or,
            Self::And => Level::And,
            Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge => Level::Comparison,
            Self::Range => Level::Range,
            Self::Add | Self::Sub => Level::Sum,
            Self::Mul | Self::Div | Self::Rem => Level::Product,
            Self::Pow => Level::Power,
        }
    }

    /// The loosest forms that need no parentheses on the left and on the right.
    pub(crate) fn operand_levels(self) -> (Level, Level) {
        match self.level() {
            Level::Or => (Level::Or, Level::And),
            Level::And => (Level::And, Level::Not),
            Level::Comparison => (Level::Comparison, Level::With),
            Level::Range => (Level::Sum, Level::Sum),
            Level::Sum => (Level::Sum, Level::Product),
            Level::Product => (Level::Product, Level::Power),
            _ => (Level::Negation, Level::Power),
        }
    }
}
