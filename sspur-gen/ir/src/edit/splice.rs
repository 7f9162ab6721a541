//! Puts a callee's code in the place of a call.

use super::globals::Moved;
use super::{Editor, highest_label, values_mut, walk_mut};
use crate::code::{Call, Code, Function, Label, Op, Site, Stmt, Value, Var, walk};
use sspur_library::abi::sites;

impl Editor {
    /// Emits `callee`, a function of `code`, for `call`. Its checks are numbered on from ours.
    ///
    /// It must not count its calls or catch anything, and [`super::can_move`] must hold of it.
    pub fn splice(&mut self, code: &Code, callee: &Function, call: &Call) {
        let first_var = self.vars.len() as u32;
        self.vars.extend(&callee.vars);
        for (param, arg) in (first_var..).zip(&call.args) {
            self.assign(Var(param), *arg);
        }
        let exit = call.unwind.unwrap_or_else(|| self.label());
        let mut body = self.renumbered(code, callee, first_var, exit, call.site);

        let (mut returns, mut unwinds) = (0, false);
        walk(&body, &mut |stmt| {
            returns += u32::from(matches!(stmt, Stmt::Return(_)));
            unwinds |= stmt.break_label() == Some(exit);
        });
        let ignores_status = unwinds && call.unwind.is_none();
        let deliver = |op| call.result.map(|result| Stmt::Let(result, op));
        if let (1, false, Some(&Stmt::Return(value))) = (returns, ignores_status, body.last()) {
            body.pop();
            self.out.extend(body);
            return self.out.extend(deliver(Op::Copy(value)));
        }
        let end = self.label();
        let mut body = self.rewrite(body, &mut |this, stmt| match stmt {
            Stmt::Return(value) => {
                this.out.extend(deliver(Op::Copy(value)));
                this.out.push(Stmt::Break(end));
            }
            other => this.out.push(other),
        });
        if ignores_status {
            body = vec![Stmt::Block(exit, body)];
            body.extend(deliver(Op::PendingValue));
        }
        self.out.push(Stmt::Block(end, body));
    }

    /// The body of `callee`, in terms of our variables, labels, checks, sites and globals.
    fn renumbered(
        &mut self,
        code: &Code,
        callee: &Function,
        first_var: u32,
        exit: Label,
        caller: Site,
    ) -> Vec<Stmt> {
        let (first_check, last_label) = (self.checks, self.label);
        self.label += highest_label(&callee.body);
        let relabel = |label: &mut Label| match *label {
            Label::EXIT => *label = exit,
            _ => label.0 += last_label,
        };
        let origin = sites::origin(&code.symbol);
        let place = |site: &mut Site| match *site {
            Site::NONE => *site = caller,
            _ => *site = site.within(origin),
        };
        let (mut body, mut moved) = (callee.body.clone(), Moved::default());
        walk_mut(&mut body, &mut |stmt| {
            values_mut(stmt, |value| match value {
                Value::Var(var) => var.0 += first_var,
                _ => *value = self.globals.import(*value, &code.globals, &mut moved),
            });
            let mut check = None;
            match stmt {
                Stmt::Let(var, op) => {
                    var.0 += first_var;
                    if let Op::Checked(id, .., site) = op {
                        place(site);
                        check = Some(id);
                    }
                }
                Stmt::Call(call) => {
                    call.result.iter_mut().for_each(|var| var.0 += first_var);
                    call.unwind.iter_mut().for_each(relabel);
                    place(&mut call.site);
                }
                Stmt::Block(to, _) | Stmt::Break(to) | Stmt::Unwind { to, .. } => relabel(to),
                Stmt::Check(it) => check = Some(&mut it.id),
                _ => {}
            }
            if let Some(id) = check {
                id.0 += first_check;
                self.checks = first_check + code.checks;
            }
        });
        body
    }
}
