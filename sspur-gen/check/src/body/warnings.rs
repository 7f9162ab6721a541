//! Warns of code that is legal and almost surely wrong. docs/warnings.md lists the warnings.
//!
//! They are noted while a body is checked, and reported at its end only if it has no error.

use super::Checker;
use crate::analyses::flow::{self, Resumes};
use crate::analyses::format_specs;
use crate::hir::{BinaryOp, Expr, ExprKind, LocalId, Statement};
use crate::types::Ty;
use sspur_syntax::{Diagnostic, Namespace, Span, ast};

/// What the code does with a local.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// Where it was last read.
    pub read_at: Option<u32>,
    pub is_assigned: bool,
    /// What to call it in a warning. A local that has no noun need not be used.
    pub noun: Option<&'static str>,
}

/// A binding `x = ...` that hides an earlier `x` of the same type.
struct Rebinding {
    new: LocalId,
    old: LocalId,
    /// Whether `old` belongs to an enclosing block, and so is seen again when this one ends.
    is_outer: bool,
    reads_old: bool,
}

/// What has been noted in the body being checked.
#[derive(Default)]
pub(super) struct Suspicions {
    /// Each with whether it is on by default.
    found: Vec<(Diagnostic, bool)>,
    rebindings: Vec<Rebinding>,
}

impl Checker<'_> {
    fn suspect(
        &mut self,
        by_default: bool,
        code: &'static str,
        span: Span,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        let warning = Diagnostic {
            def: self.report.def.clone(),
            ..Diagnostic::warning(code, span, message)
        };
        &mut self.suspicions.found.push_mut((warning, by_default)).0
    }

    pub(super) fn usage(&mut self, local: LocalId) -> &mut Usage {
        &mut self.usages[local.0 as usize]
    }

    /// Ends a body. Its suspicions are reported if it `is_sound`, and forgotten otherwise.
    pub(super) fn report_suspicions(&mut self, is_sound: bool) {
        for rebinding in std::mem::take(&mut self.suspicions.rebindings) {
            self.judge_rebinding(rebinding);
        }
        for at in (0..self.locals.len()).filter(|_| is_sound) {
            self.suspect_unused(at);
        }
        let found = &mut self.suspicions.found;
        found.sort_by_key(|(warning, _)| warning.span.start);
        for (warning, by_default) in found.drain(..).filter(|_| is_sound) {
            match by_default {
                true => self.report.found.push(warning),
                false => self.report.lints.push(warning),
            }
        }
    }

    fn suspect_unused(&mut self, at: usize) {
        let (usage, name) = (self.usages[at], &self.locals[at].name);
        if let (Some(noun), None, false) = (usage.noun, usage.read_at, name.starts_with('_')) {
            let what = match usage.is_assigned {
                true => "is assigned but never read",
                false => "is never used",
            };
            let message = format!("the {noun} '{name}' {what}");
            self.suspect(false, "W_UNUSED_NAME", self.local_spans[at], message)
                .hint("remove it, or start its name with '_'");
        }
    }

    /// Notes the names that a binding has just hidden, which are those of `shadowed` from `mark`
    /// on. `block_start` is the first local of the binding's block.
    pub(super) fn note_rebindings(&mut self, mark: usize, value: Span, block_start: LocalId) {
        for at in mark..self.shadowed.len() {
            let (name, Some(old)) = &self.shadowed[at] else {
                continue;
            };
            let (old, new) = (*old, self.visible[name]);
            let [was, is] = [old, new].map(|local| &self.locals[local.0 as usize]);
            let is_outer = old < block_start;
            if (was.mutable || is_outer) && self.table.could_unify(&was.ty, &is.ty) {
                let read_at = self.usage(old).read_at;
                self.suspicions.rebindings.push(Rebinding {
                    new,
                    old,
                    is_outer,
                    reads_old: read_at.is_some_and(|at| at >= value.start),
                });
            }
        }
    }

    fn judge_rebinding(&mut self, rebinding: Rebinding) {
        let [new, old] = [rebinding.new, rebinding.old].map(|local| local.0 as usize);
        // The locals of a local function's clauses are gone by now.
        let (Some(_), Some(earlier)) = (self.locals.get(new), self.locals.get(old)) else {
            return;
        };
        let (name, is_var) = (earlier.name.clone(), earlier.mutable);
        let is_unread = self.usages[new].read_at.is_none();
        let meant_to_assign = rebinding.is_outer
            && match is_var {
                true => rebinding.reads_old || is_unread || !self.usages[old].is_assigned,
                false => rebinding.reads_old && is_unread,
            };
        if !(is_var || meant_to_assign) || name.starts_with('_') {
            return;
        }
        // One warning is enough for it.
        self.usages[new].noun = None;
        let hint = match is_var {
            true => format!("to assign, write '{name} := ...'; otherwise choose another name"),
            false => format!("to change it, declare it with 'var' and write '{name} := ...'"),
        };
        let message = format!("this declares a new '{name}', and leaves the earlier one unchanged");
        let (span, declared) = (self.local_spans[new], self.local_spans[old]);
        self.suspect(meant_to_assign, "W_SHADOWED_VAR", span, message)
            .hint(hint)
            .label(declared, "the earlier one is declared here");
    }

    /// `value` is a statement whose value is thrown away. `acts` says whether anything in it
    /// performs an effect or assigns, if only inside a lambda.
    pub(super) fn suspect_idle(&mut self, value: &Expr, acts: bool) {
        let ty = self.table.shallow(&value.ty);
        let is_function = matches!(ty, Ty::Function(_));
        // An expression of type `Unit` is there for a contract that it checks, or fills a gap.
        let is_idle = match value.kind {
            ExprKind::Lambda { .. } => true,
            ExprKind::Hole | ExprKind::Call(_) => false,
            _ => !acts && *ty != Ty::Unit,
        };
        if !is_idle {
            return;
        }
        let hint = match value.kind {
            ExprKind::Callable(_) | ExprKind::Local(_) if is_function => {
                "naming a function does not call it; add the parentheses"
            }
            ExprKind::Binary(BinaryOp::Eq, ..) => "'==' only compares; to assign, write ':='",
            ExprKind::With(..) => "'with' makes a changed copy; keep it with ':=' or '='",
            _ => "use its value or remove it; '_ = ...' says that it is deliberate",
        };
        self.suspect(
            true,
            "W_NO_EFFECT",
            value.span,
            "this statement has no effect",
        )
        .hint(hint);
    }

    /// Looks for statements behind one that always leaves. Local functions are not run in turn.
    pub(super) fn suspect_dead_code(&mut self, checked: &[Statement], written: &[ast::Statement]) {
        let before_last = &checked[..checked.len().saturating_sub(1)];
        let Some(exit) = before_last.iter().find_map(|statement| match statement {
            Statement::Expr(expr) if flow::always_leaves(expr) => Some(expr.span),
            _ => None,
        }) else {
            return;
        };
        let is_dead = |statement: &&ast::Statement| {
            statement.span.start >= exit.end
                && !matches!(statement.kind, ast::StatementKind::Function(_))
        };
        if let Some(dead) = written.iter().find(is_dead) {
            self.suspect(
                true,
                "W_UNREACHABLE_CODE",
                dead.span,
                "this code never runs",
            )
            .label(exit, "the block is always left here");
        }
    }

    /// `body` is that of a handler's arm. `answer` is the result type of its operation.
    pub(super) fn suspect_no_resume(&mut self, operation: &ast::Ident, body: &Expr, answer: &Ty) {
        if flow::resumes(body) != Resumes::Never || flow::never_gives_a_value(body) {
            return;
        }
        // An arm whose value is no possible answer was more likely written to end the `handle`.
        let looks_like_an_answer = self.table.could_unify(&body.ty, answer);
        let message = format!(
            "this arm never resumes, so the first '{}' ends the whole 'handle'",
            operation.name
        );
        let resume = self.resume_call(answer);
        self.suspect(looks_like_an_answer, "W_NO_RESUME", operation.span, message)
            .hint(format!(
                "end the arm with '{resume}' to go on, or write '// allow W_NO_RESUME' above it"
            ));
    }

    /// How an arm gives an answer of that type.
    pub(super) fn resume_call(&self, answer: &Ty) -> &'static str {
        match self.table.shallow(answer) {
            Ty::Unit => "resume()",
            _ => "resume(value)",
        }
    }

    /// Looks for `{price:.2f}` in the text of a string, whose interpolated values are `segments`.
    pub(super) fn suspect_format_specs(&mut self, span: Span, segments: &[ast::Segment]) {
        let values = segments.iter().filter_map(|segment| match segment {
            ast::Segment::Value(value) => Some(value.span),
            ast::Segment::Text(_) => None,
        });
        for group in format_specs::find(self.source, span, values) {
            if !self.is_a_value(group.first_name) {
                continue;
            }
            let (value, spec) = (group.value, group.spec);
            let message = format!("'{{{value}:{spec}}}' is printed as it stands");
            let is_operand = value.contains([' ', '+', '-', '*', '/', '%']);
            let receiver = match is_operand {
                true => format!("({value})"),
                false => value.to_owned(),
            };
            let meant = match spec.ends_with('?') {
                true => format!("{{{value}}}"),
                false => format!("{{{receiver}.format(\"{spec}\")}}"),
            };
            self.suspect(true, "W_FORMAT_SPEC", group.span, message)
                .hint(format!(
                    "write '{meant}', or put a backslash before a brace that is text"
                ));
        }
    }

    /// Whether an expression could start with `name` here. A local then counts as used.
    fn is_a_value(&mut self, name: &str) -> bool {
        if let Some(&local) = self.visible.get(name) {
            self.usage(local).noun = None;
            return true;
        }
        (name == "_" && self.context.placeholder.is_some())
            || (self.names.declaring_package(Namespace::Function, name)).is_some()
            || self.names.imported.dependencies.contains_key(name)
            || sspur_library::function(name).is_some()
    }

    /// Gives the locals from `first` on a noun, so that they have to be used.
    pub(super) fn expect_use(&mut self, first: LocalId, noun: &'static str) {
        let usages = &mut self.usages[first.0 as usize..self.locals.len()];
        usages.iter_mut().for_each(|usage| usage.noun = Some(noun));
    }
}
