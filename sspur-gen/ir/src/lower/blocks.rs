//! Blocks: bindings, guards, local functions and the statements that wait for a `resume`.

use super::builder::{UNIT, ZERO, int};
use super::expr::Dest;
use super::locals::Place;
use super::patterns::Subject;
use super::{Lowerer, tree};
use crate::code::{Kind, Label, Op, Returns, Stmt, Value};
use sspur_check::hir::{Expr, LocalFunction, Pattern, Statement};
use sspur_library::abi::layout;

fn local_function(statement: &Statement) -> Option<&LocalFunction> {
    match statement {
        Statement::Function(function) => Some(function),
        _ => None,
    }
}

impl<'a> Lowerer<'a> {
    pub fn statements(&mut self, statements: &'a [Statement], dest: Dest) {
        let functions = statements.iter().filter_map(local_function);
        let Some(first) = statements
            .iter()
            .position(|statement| local_function(statement).is_some())
        else {
            return self.sequence(statements, None, dest);
        };
        let early = functions
            .into_iter()
            .any(|function| self.scope.usage(function.local).early);
        let functions_at = Some(if early { 0 } else { first });
        if let Dest::Verdict(verdict) = dest {
            // A failed test does not look inside a block that has a local function.
            let result = self.var(Kind::Word);
            self.sequence(statements, functions_at, Dest::Var(result));
            return self.unexplained(Value::Var(result), verdict);
        }
        self.sequence(statements, functions_at, dest);
    }

    /// Runs `statements`, making their local functions before the one at `functions_at`.
    fn sequence(&mut self, statements: &'a [Statement], functions_at: Option<usize>, dest: Dest) {
        self.block(|this, end| this.sequence_to(end, statements, functions_at, dest));
    }

    fn sequence_to(
        &mut self,
        end: Label,
        statements: &'a [Statement],
        functions_at: Option<usize>,
        dest: Dest,
    ) {
        for (position, statement) in statements.iter().enumerate() {
            if functions_at == Some(position) {
                self.local_functions(&statements[position..]);
            }
            let rest = &statements[position + 1..];
            match (statement, tree::resumed(statement)) {
                (Statement::Expr(last), _) if rest.is_empty() => return self.put(last, dest),
                (_, Some(operand)) => {
                    let functions_at = functions_at.and_then(|at| at.checked_sub(position + 1));
                    return self.resume_then(operand, |this, result| {
                        this.block(|this, end| {
                            if let Statement::Let {
                                pattern, otherwise, ..
                            } = statement
                            {
                                this.binding(
                                    &Subject::Whole(result),
                                    pattern,
                                    otherwise.as_deref(),
                                    end,
                                    Dest::Return,
                                );
                            }
                            this.sequence_to(end, rest, functions_at, Dest::Return);
                        });
                    });
                }
                (Statement::Expr(expr), _) => self.put(expr, Dest::Discard),
                (
                    Statement::Let {
                        pattern,
                        value,
                        otherwise,
                    },
                    _,
                ) => {
                    self.mark_line(value.span);
                    let subject = match tree::named_closure(statement) {
                        Some((local, params, body)) => {
                            Subject::Whole(self.named_lambda(local, params, body))
                        }
                        None => self.subject(value, [pattern], []),
                    };
                    self.binding(&subject, pattern, otherwise.as_deref(), end, dest);
                }
                (Statement::Function(_), _) => {}
            }
        }
        self.deliver(UNIT, dest);
    }

    /// Binds `pattern`. If that fails, `otherwise` is the value of the block that ends at `end`.
    fn binding(
        &mut self,
        subject: &Subject,
        pattern: &'a Pattern,
        otherwise: Option<&'a Expr>,
        end: Label,
        dest: Dest,
    ) {
        let Some(otherwise) = otherwise else {
            return self.destructure(subject, pattern, None);
        };
        self.block(|this, bound| {
            this.block(|this, failed| {
                this.destructure(subject, pattern, Some(failed));
                this.emit(Stmt::Break(bound));
            });
            this.put_arm(subject, &pattern.ty, otherwise, dest);
            this.emit(Stmt::Break(end));
        });
    }

    /// Makes the closures of all the local functions among `statements`, so that they can call each other.
    fn local_functions(&mut self, statements: &'a [Statement]) {
        let last = statements
            .iter()
            .rposition(|statement| local_function(statement).is_some());
        for statement in &statements[..last.unwrap_or(0)] {
            let Statement::Let { pattern, .. } = statement else {
                continue;
            };
            tree::bindings(pattern, &mut |local| {
                if self.scope.usage(local).captured {
                    *self.scope.place(local) = Place::Late(self.new_cell(local, vec![ZERO, ZERO]));
                }
            });
        }
        let mut declared = Vec::new();
        for function in statements.iter().filter_map(local_function) {
            let (closure, id) = (self.var(Kind::Word), self.reserve_function());
            *self.scope.place(function.local) = Place::Function(self.hold(Value::Var(closure)), id);
            declared.push((function, closure, id));
        }
        let mut environments = Vec::new();
        for (function, closure, id) in declared {
            let outer_name = std::mem::replace(
                &mut self.name,
                self.scope.local(function.local).name.clone(),
            );
            let arity = function.params.len();
            let params = vec![Kind::Word; 1 + arity + self.state_words_of(function.local)];
            self.span = function.body.span;
            let (name, outer_offset) = (self.name.clone(), self.here.offset);
            self.here.offset = function.body.span.start;
            let built =
                self.build_named(id, Some(&name), params, Returns::Status, |this, params| {
                    this.with_parameters(function.local, &function.params, &params[1..], |this| {
                        this.guarded_body(
                            &function.signature,
                            &params[1..=arity],
                            &function.clause_captures,
                            &function.body,
                        )
                    });
                });
            (self.name, self.here.offset) = (outer_name, outer_offset);
            let words = layout::Closure { code: built.code }
                .words()
                .into_iter()
                .chain(built.captures.iter().map(|_| ZERO));
            self.emit(Stmt::Let(closure, Op::New(words.collect())));
            environments.push((closure, built.captures));
        }
        for (closure, captures) in environments {
            for (word, capture) in (layout::FIRST_CAPTURE as usize..).zip(captures) {
                self.store(Value::Var(closure), int(word), capture);
            }
        }
    }
}
