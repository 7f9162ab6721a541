//! Operations that can trap, each with a guard that is either just enough or off by one.
//!
//! A prover may remove the check under the first kind of guard and must keep it under the second.

use super::Generator;
use crate::differential::tree::*;
use crate::differential::types::Type;

impl Generator {
    /// A guard about `subject`, and an `Int` that is nearly or wholly safe under it.
    pub fn hazard(&mut self, subject: &Expr) -> (Expr, Expr) {
        let slack = i64::from(self.random.percent(50));
        match self.random.below(10) {
            0..=2 => self.overflow_hazard(subject, slack),
            3..=5 => self.index_hazard(subject, slack),
            6 | 7 => self.division_hazard(subject, slack),
            _ => self.contract_hazard(subject, slack),
        }
    }

    /// `subject <= most`, in one of its spellings.
    pub fn at_most(&mut self, subject: &Expr, most: i64) -> Expr {
        match (self.random.below(4), self.edge(most).checked_add(1)) {
            (0, Some(beyond)) => binary(subject, "<", beyond),
            (1, _) => binary(most, ">=", subject),
            (2, _) => binary(subject, ">", most).inverted(),
            _ => binary(subject, "<=", most),
        }
    }

    /// `subject >= least`, in one of its spellings.
    pub fn at_least(&mut self, subject: &Expr, least: i64) -> Expr {
        match (self.random.below(4), self.edge(least).checked_sub(1)) {
            (0, Some(beyond)) => binary(subject, ">", beyond),
            (1, _) => binary(least, "<=", subject),
            (2, _) => binary(subject, "<", least).inverted(),
            _ => binary(subject, ">=", least),
        }
    }

    /// The bounds, of which one is widened by `slack`.
    pub fn within(&mut self, subject: &Expr, least: i64, most: i64, slack: i64) -> Expr {
        let (least, most) = if self.random.percent(50) {
            (least - slack, most)
        } else {
            (least, most + slack)
        };
        binary(
            self.at_least(subject, least),
            "and",
            self.at_most(subject, most),
        )
    }

    fn overflow_hazard(&mut self, subject: &Expr, slack: i64) -> (Expr, Expr) {
        let (k, other) = (self.random.between(2, 9), self.leaf());
        match self.random.below(9) {
            0 => (
                self.at_most(subject, i64::MAX - k + slack),
                binary(subject, "+", k),
            ),
            1 => (
                self.at_least(subject, i64::MIN + k - slack),
                binary(subject, "-", k),
            ),
            2 => (
                self.within(subject, i64::MIN / k, i64::MAX / k, slack),
                binary(subject, "*", k),
            ),
            3 => (
                self.within(subject, -3_037_000_499, 3_037_000_499, slack),
                binary(subject, "*", subject),
            ),
            4 => (
                self.at_least(subject, i64::MIN + 1 - slack),
                Expr::Negate(Box::new(subject.clone())),
            ),
            5 => (
                self.at_least(subject, i64::MIN + 1 - slack),
                subject.get("abs"),
            ),
            6 => (
                binary(subject, ["<", "<="][slack as usize], other),
                binary(subject, "+", 1),
            ),
            7 => (self.within(subject, 0, 62, slack), binary(2, "**", subject)),
            _ => {
                let ordered = binary(
                    self.at_least(subject, -slack),
                    "and",
                    binary(subject, "<=", &other),
                );
                (ordered, binary(other, "-", subject))
            }
        }
    }

    fn index_hazard(&mut self, subject: &Expr, slack: i64) -> (Expr, Expr) {
        let list = self.of_type(Type::LIST, 0);
        let length = list.get("len");
        let below = |index: &Expr, slack: i64| binary(index, ["<", "<="][slack as usize], &length);
        match self.random.below(7) {
            0 => (
                binary(self.at_least(subject, 0), "and", below(subject, slack)),
                list.at(subject),
            ),
            1 => (
                binary(self.at_least(subject, -slack), "and", below(subject, 0)),
                list.at(subject),
            ),
            2 => (
                binary(self.at_least(subject, 1 - slack), "and", below(subject, 1)),
                list.at(binary(subject, "-", 1)),
            ),
            3 => (
                binary(
                    self.at_least(subject, -slack),
                    "and",
                    binary(&length, ">", 0),
                ),
                list.at(binary(subject, "%", length)),
            ),
            4 => (
                self.at_least(subject, -1 - slack),
                Expr::List(vec![7.into(), 8.into()]).at(binary(binary(subject, "/", 2), "%", 2)),
            ),
            5 => {
                let shorter = list.method(self.random.pick(&["drop", "take"]), [1.into()]);
                (
                    binary(self.at_least(subject, 0), "and", below(subject, 0)),
                    shorter.at(subject),
                )
            }
            _ => (
                binary(&length, ">", 1 - slack),
                list.at(binary(length, "-", 2)),
            ),
        }
    }

    fn division_hazard(&mut self, subject: &Expr, slack: i64) -> (Expr, Expr) {
        let (operator, dividend, other) = (self.random.pick(&["/", "%"]), self.leaf(), self.leaf());
        let (guard, divisor) = match self.random.below(7) {
            0 => (self.at_least(subject, 1 - slack), subject.clone()),
            1 => (self.at_most(subject, slack - 2), subject.clone()),
            2 => (binary(subject, "!=", 0), subject.clone()),
            3 => (
                binary(subject, [">", ">="][slack as usize], &other),
                binary(subject, "-", other),
            ),
            4 => (
                binary(subject, "!=", other),
                binary(binary(subject, "%", 4), "+", 4 - slack),
            ),
            5 => (
                self.at_most(subject, 9),
                binary(subject.method("band", [3.into()]), "-", 5 - 2 * slack),
            ),
            _ => (
                self.at_least(subject, 0),
                binary(self.of_type(Type::CELL, 0).read(Step::Field(1)), "+", slack),
            ),
        };
        (guard, binary(dividend, operator, divisor))
    }

    fn contract_hazard(&mut self, subject: &Expr, slack: i64) -> (Expr, Expr) {
        if self.random.percent(50)
            && let Some((name, parameters)) = self.helper()
        {
            let rest = parameters[1..].iter().map(|ty| self.of_type(*ty, 0));
            let arguments: Vec<_> = std::iter::once(subject.clone()).chain(rest).collect();
            return (self.within(subject, 0, 100, slack), call(&name, arguments));
        }
        let cell = Expr::With(
            Box::new(self.of_type(Type::CELL, 0)),
            vec![Step::Field(0)],
            Box::new(subject.clone()),
        );
        (
            self.within(subject, 0, 99, slack),
            cell.read(Step::Field(0)),
        )
    }
}
