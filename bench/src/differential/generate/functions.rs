//! The functions with contracts, and the entry.

use super::Generator;
use crate::differential::tree::*;
use crate::differential::types::Type;

/// How often a program asks for something that the compiler has to refuse. Few have an impl that allows the second.
const UNDECODABLE_PERCENT: usize = 6;
const INCOMPARABLE_PERCENT: usize = 30;

impl Generator {
    /// Adds a function with contracts, whose first parameter is an `Int`.
    pub fn add_helper(&mut self, name: String) {
        let function = self.nested(|this| {
            (this.effects, this.may_return) = (this.random.percent(35), true);
            let blank = blank();
            let refinement = match this.random.below(6) {
                0 => Refinement::Pct,
                1 => Refinement::Where(this.within(&blank, 0, 100, 0)),
                2 => Refinement::Where(this.at_least(&blank, 0)),
                _ => Refinement::None,
            };
            let ty = this.random.pick(&[Type::INT, Type::LIST, Type::CELL]);
            let (first, second) = (this.declare(Type::INT, false), this.declare(ty, false));
            let subject = Expr::from(&first);
            let pre = this.random.percent(40).then(|| match ty {
                Type::INT => binary(&subject, this.random.pick(&["<", "<=", "!="]), &second),
                Type::LIST => binary(
                    &subject,
                    this.random.pick(&["<", "<="]),
                    Expr::from(&second).get("len"),
                ),
                _ => binary(&subject, "<=", Expr::from(&second).read(Step::Field(0))),
            });
            let result = Expr::Name("r".into());
            let post = this.random.percent(50).then(|| match this.random.below(3) {
                0 => this.at_least(&result, 0),
                1 => this.within(&result, -2, 100, 1),
                _ => binary(result, this.random.pick(&[">=", "<=", "!="]), &subject),
            });
            let count = this.random.below(3);
            let body = this.block(count, 1, |this| {
                if this.random.percent(50) {
                    this.hazard(&subject).1
                } else {
                    this.int(2)
                }
            });
            let pre = pre.map(|clause| (clause, vec![first.clone(), second.clone()]));
            let parameters = vec![
                (first, Type::INT, refinement),
                (second, ty, Refinement::None),
            ];
            Function {
                pre,
                post,
                ..this.function(name, parameters, Type::INT, body)
            }
        });
        self.tree.functions.push(function);
    }

    /// Adds the function that takes the three inputs. It ends by showing every variable.
    pub fn add_entry(&mut self, name: String) {
        (self.effects, self.may_return) = (true, true);
        let parameters = (0..3)
            .map(|_| (self.declare(Type::INT, false), Type::INT, Refinement::None))
            .collect();
        let mut body = vec![
            self.declaration(Type::INT, 0),
            self.declaration(Type::LIST, 0),
        ];
        for _ in 0..self.random.between(3, 4) {
            body.extend(self.statement(2));
        }
        if self.random.percent(UNDECODABLE_PERCENT) {
            body.extend(self.undecodable());
        } else if self.random.percent(INCOMPARABLE_PERCENT) {
            body.extend(self.incomparable());
        }
        let shown = self.scope[3..].iter().filter(|variable| variable.is_data());
        body.extend(shown.map(|variable| log(&variable.name)));
        let body = Expr::Block(body, Box::new(self.int(1)));
        let entry = self.function(name, parameters, Type::INT, body);
        self.tree.functions.push(entry);
    }
}
