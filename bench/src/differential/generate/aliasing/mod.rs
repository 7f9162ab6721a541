//! Writes programs that update collections again and again, while old copies of them are kept and later shown.
//!
//! These programs are meant to run to their end. So every `Int` is small and not negative, every `Opt` is `some`, and
//! every list and map has at least the positions or keys below `LEAST`.

mod arithmetic;
mod changes;
mod crossings;
mod elements;
mod helpers;
mod others;
mod places;
mod shapes;
mod values;
mod work;

use super::Generator;
use crate::differential::tree::*;
use crate::differential::types::Type;

const LEAST: i64 = 3;

impl Generator {
    pub(super) fn add_aliasing_program(&mut self, name: &str) {
        let types = self.add_shapes();
        for ty in &types {
            self.several(1, 2, |this| this.add_changer(*ty, false));
            self.add_changer(*ty, true);
            self.add_other_helpers(*ty);
        }
        let entry = self.define(name, Vec::new(), true, &[Type::INT; 3], |this, inputs| {
            this.scope.clear();
            let mut body = vec![this.start_check(0.into())];
            for input in inputs {
                body.push(this.binding(Type::INT, input.method("band", [15.into()])));
            }
            body.extend(this.then_show(|this| {
                let mut body = Vec::new();
                for ty in &types {
                    let value = this.fresh_value(*ty, 1);
                    body.push(Statement::Var(this.declare(*ty, true), value));
                }
                for _ in 0..this.random.between(2, 3) {
                    body.extend(this.episode(2));
                }
                body
            }));
            (Expr::Block(body, Box::new(this.check())), Type::INT)
        });
        self.tree.functions.push(entry);
    }
}
