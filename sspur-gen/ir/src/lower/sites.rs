//! Numbers the places where a definition may trap, and notes where in the source each one is.

use super::Lowerer;
use crate::code::{FunctionId, Site};
use crate::positions::{Owner, Start};
use smol_str::{SmolStr, format_smolstr};
use sspur_check::hir::{Expr, ExprKind};
use sspur_syntax::Span;

/// The code being lowered.
#[derive(Clone, Copy, Default)]
pub(super) struct Here {
    /// `None` in a function that the user did not write.
    pub owner: Option<Owner>,
    pub offset: u32,
}

impl<'a> Lowerer<'a> {
    /// The site of what is emitted next.
    pub fn site(&mut self) -> Site {
        let Some(owner) = self.here.owner else {
            return Site::NONE;
        };
        let sites = &mut self.positions.sites;
        if sites.last() != Some(&(owner, self.here.offset)) {
            sites.push((owner, self.here.offset));
        }
        Site {
            origin: 0,
            number: sites.len() as u32,
        }
    }

    /// Calls `build`, whose sites are those of `expr`.
    pub fn at<T>(&mut self, expr: &Expr, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.here.offset;
        self.move_to(expr);
        let result = build(self);
        self.here.offset = outer;
        result
    }

    /// An operator or a method is where it is written, which may be lines below its first operand.
    pub fn move_to(&mut self, expr: &Expr) {
        let first = match &expr.kind {
            ExprKind::Binary(_, first, _) | ExprKind::Index(first, _) => Some(first.span),
            ExprKind::Call(call) => {
                let is_receiver = |it: &Span| call.method.is_some() || it.start == expr.span.start;
                call.args.first().map(|it| it.span).filter(is_receiver)
            }
            _ => None,
        };
        let first = first.filter(|it| it.end < expr.span.end);
        if !self.scope.in_clause {
            self.here.offset = first.map_or(expr.span.start, |first| first.end);
        }
    }

    /// Says that the function `id`, which is being built, is one that the user wrote. It is the
    /// definition itself, or else is called `name` within the function around it.
    pub fn name_function(&mut self, id: FunctionId, around: Option<Owner>, name: &str) {
        if !self.scope.in_clause && (around.is_some() || id.0 == 0) {
            let start = self.start(around, name);
            let functions = &mut self.positions.functions;
            functions.resize(functions.len().max(id.0 as usize + 1), Start::default());
            functions[id.0 as usize] = start;
            self.here.owner = Some(Owner::Function(id));
        }
    }

    /// Calls `build` for the body of a lambda that gets no function of its own.
    pub fn in_lambda<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.here.owner;
        if outer.is_some() && !self.scope.in_clause {
            let start = self.start(outer, LAMBDA);
            self.here.owner = Some(Owner::Inlined(self.positions.inlined.len()));
            self.positions.inlined.push(start);
        }
        let result = build(self);
        self.here.owner = outer;
        result
    }

    fn start(&self, around: Option<Owner>, name: &str) -> Start {
        let name = match around {
            Some(owner) => format_smolstr!("{}.{name}", self.positions.start(owner).name),
            None => SmolStr::new(name),
        };
        let offset = self.here.offset;
        Start { name, offset }
    }
}

/// The name of a lambda that no variable names.
pub(super) const LAMBDA: &str = "<lambda>";
/// The name of a handler's body or arm, or of a task.
pub(super) const BLOCK: &str = "<block>";
