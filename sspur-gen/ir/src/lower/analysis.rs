//! Finds how each local of a body is used, which decides where it is kept.

use super::tree;
use sspur_check::hir::{Body, Expr, ExprKind, LocalId, Pattern, PatternKind, Source, Statement};
use sspur_check::interface::Signature;
use sspur_check::ty::Ty;
use sspur_library::Inline;

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub mentioned: bool,
    /// A closure uses it, and it was declared outside that closure.
    pub captured: bool,
    /// It is the accumulator of a `fold`.
    pub accumulates: bool,
    /// It names a lambda, or a local function that has no clause.
    names_closure: bool,
    /// It is mentioned other than to be called.
    is_value: bool,
    /// Of two locals in one scope, the one that is bound later has the greater number.
    pub order: u32,
    /// But this does not hold for it, as it is in a pattern with lists or alternatives.
    pub bound_out_of_order: bool,
    /// It is a local function that is mentioned above its declaration.
    pub early: bool,
    /// How many closures stand around its declaration.
    depth: u32,
    declared: bool,
}

impl Usage {
    /// Whether it names a closure of which every call is in sight.
    pub fn is_only_called(&self) -> bool {
        self.names_closure && !self.is_value
    }
}

pub(super) fn usages(body: &Body) -> Vec<Usage> {
    let mut analysis = Analysis {
        usages: vec![Usage::default(); body.locals.len()],
        depth: 0,
        declared: 0,
    };
    analysis.expr(&body.expr);
    analysis.usages
}

struct Analysis {
    usages: Vec<Usage>,
    depth: u32,
    declared: u32,
}

fn binds_in_order(pattern: &Pattern) -> bool {
    match &pattern.kind {
        PatternKind::Tuple(parts) => parts.iter().all(binds_in_order),
        PatternKind::Construct { fields, .. } => fields.iter().all(|it| binds_in_order(&it.1)),
        other => !matches!(other, PatternKind::List { .. } | PatternKind::Or(_)),
    }
}

fn has_no_clause(signature: &Signature) -> bool {
    let is_plain = |ty: &Ty| !matches!(ty, Ty::Refined(_));
    let mut params = signature.params.iter();
    signature.pre.is_empty()
        && signature.post.is_empty()
        && is_plain(&signature.result)
        && params.all(|param| param.clause.is_none() && is_plain(&param.ty))
}

impl Analysis {
    fn declare(&mut self, local: LocalId) {
        self.declared += 1;
        let usage = &mut self.usages[local.0 as usize];
        (usage.depth, usage.order) = (self.depth, self.declared);
    }

    fn pattern(&mut self, pattern: &Pattern) {
        let in_order = binds_in_order(pattern);
        tree::bindings(pattern, &mut |local| {
            self.declare(local);
            self.usages[local.0 as usize].bound_out_of_order = !in_order;
        });
    }

    fn mention(&mut self, local: LocalId) {
        self.usages[local.0 as usize].is_value = true;
        self.mention_callee(local);
    }

    fn mention_callee(&mut self, local: LocalId) {
        let usage = &mut self.usages[local.0 as usize];
        usage.mentioned = true;
        usage.captured |= usage.depth != self.depth;
        usage.early |= !usage.declared;
    }

    fn closure(&mut self, inside: impl FnOnce(&mut Self)) {
        self.depth += 1;
        inside(self);
        self.depth -= 1;
    }

    fn lambda(&mut self, params: &[LocalId], body: &Expr) {
        params.iter().for_each(|param| self.declare(*param));
        self.expr(body);
    }

    fn arm<'p>(&mut self, patterns: impl IntoIterator<Item = &'p Pattern>, body: &Expr) {
        patterns
            .into_iter()
            .for_each(|pattern| self.pattern(pattern));
        self.expr(body);
    }

    fn expr(&mut self, expr: &Expr) {
        if let Some((
            inline,
            [
                others @ ..,
                Expr {
                    kind: ExprKind::Lambda { params, body },
                    ..
                },
            ],
        )) = tree::inline_call(expr)
            && tree::takes_function(inline)
        {
            others.iter().for_each(|other| self.expr(other));
            if inline == Inline::ListFold {
                self.usages[params[0].0 as usize].accumulates = true;
            }
            return self.lambda(params, body);
        }
        match &expr.kind {
            ExprKind::Lambda { params, body } => {
                return self.closure(|this| this.lambda(params, body));
            }
            ExprKind::Block(statements) => return self.block(statements),
            ExprKind::Par(_) => return self.closure(|this| this.children(expr)),
            ExprKind::Handle(handler) => {
                return self.closure(|this| {
                    this.expr(&handler.body);
                    handler
                        .arms
                        .iter()
                        .for_each(|arm| this.arm(&arm.params, &arm.body));
                    handler
                        .on_return
                        .iter()
                        .for_each(|(pattern, body)| this.arm([pattern], body));
                });
            }
            ExprKind::For(each) if matches!(each.over, Source::Generator | Source::Tasks) => {
                match each.over {
                    Source::Generator => self.closure(|this| this.expr(&each.source)),
                    _ => self.expr(&each.source),
                }
                return self.closure(|this| this.arm([&each.pattern], &each.body));
            }
            ExprKind::Apply(function, args) if let ExprKind::Local(local) = function.kind => {
                self.mention_callee(local);
                return args.iter().for_each(|arg| self.expr(arg));
            }
            ExprKind::For(each) => self.pattern(&each.pattern),
            ExprKind::Is(_, pattern) => self.pattern(pattern),
            ExprKind::Match(_, arms) | ExprKind::Catch { arms, .. } => {
                arms.iter().for_each(|arm| self.pattern(&arm.pattern));
            }
            ExprKind::Local(local) | ExprKind::Assign(local, _) => self.mention(*local),
            _ => {}
        }
        self.children(expr);
    }

    fn children(&mut self, expr: &Expr) {
        tree::children(expr, &mut |child| self.expr(child));
    }

    fn block(&mut self, statements: &[Statement]) {
        let outer = self.depth;
        for statement in statements {
            if let Some((local, ..)) = tree::named_closure(statement) {
                self.usages[local.0 as usize].names_closure = match statement {
                    Statement::Function(function) => has_no_clause(&function.signature),
                    _ => true,
                };
            }
            if let Some(operand) = tree::resumed(statement) {
                self.expr(operand);
                self.depth += 1;
            }
            match statement {
                Statement::Expr(_) if tree::resumed(statement).is_some() => {}
                Statement::Expr(expr) => self.expr(expr),
                Statement::Let {
                    pattern,
                    value,
                    otherwise,
                } => {
                    if tree::resumed(statement).is_none() {
                        self.expr(value);
                    }
                    otherwise.iter().for_each(|otherwise| self.expr(otherwise));
                    self.pattern(pattern);
                }
                Statement::Function(function) => {
                    self.usages[function.local.0 as usize].declared = true;
                    // Deeper than any declaration in this block, as it may be made before them all.
                    self.closure(|this| {
                        function
                            .clause_captures
                            .iter()
                            .for_each(|local| this.mention(*local));
                        this.lambda(&function.params, &function.body);
                    });
                }
            }
        }
        self.depth = outer;
    }
}
