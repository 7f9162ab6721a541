//! A function under construction: its scope, and random expressions over that scope.

use super::model::*;
use super::number::Number;
use super::words;
use crate::random::Random;
use std::collections::BTreeSet;

/// No list, map or tree of the library has more elements.
pub const MOST_ELEMENTS: i64 = 128;
/// The span of a number in a list, a tree or a parsed result.
pub const ELEMENT: Span = Span::new(0, 9_999);
/// The span of what a function returns, unless it says otherwise.
pub const RESULT: Span = Span::new(0, 999_999);
/// Operands stay below this, so that a product of two fits.
const MOST_OPERAND: i64 = 1_000_000_000;
/// A callee reaches at most this many functions, which bounds the running time of any call.
const MOST_REACH: usize = 6;

pub struct Draft<'a> {
    pub library: &'a Library,
    pub module: ModuleId,
    pub random: &'a mut Random,
    pub parameters: Vec<Slot>,
    pub pre: Option<Expr>,
    pub post: Option<Expr>,
    pub body: Vec<Statement>,
    pub reach: BTreeSet<FunctionId>,
    /// The integers in scope.
    pub numbers: Vec<Number>,
    /// The other variables in scope.
    values: Vec<Expr>,
    names: BTreeSet<String>,
}

impl<'a> Draft<'a> {
    pub fn new(library: &'a Library, module: ModuleId, random: &'a mut Random) -> Draft<'a> {
        Draft {
            library,
            module,
            random,
            parameters: Vec::new(),
            pre: None,
            post: None,
            body: Vec::new(),
            reach: BTreeSet::new(),
            numbers: Vec::new(),
            values: Vec::new(),
            names: BTreeSet::new(),
        }
    }

    pub fn name(&mut self, base: &str) -> String {
        let mut name = base.to_string();
        let mut copies = 1;
        while !self.names.insert(name.clone()) {
            copies += 1;
            name = format!("{base}{copies}");
        }
        name
    }

    pub fn parameter(&mut self, base: &str, ty: Type) -> Expr {
        let name = self.name(base);
        let value = Expr::variable(&name, ty.clone());
        self.parameters.push(Slot {
            name,
            ty,
            span: RESULT,
            refinement: Refinement::None,
        });
        self.values.push(value.clone());
        value
    }

    pub fn int_parameter(&mut self, base: &str, span: Span, refinement: Refinement) -> Number {
        let name = self.name(base);
        let number = span.of(Expr::variable(&name, Type::Int));
        self.parameters.push(Slot {
            name,
            ty: Type::Int,
            span,
            refinement,
        });
        self.numbers.push(number.clone());
        number
    }

    pub fn any_int_parameter(&mut self) -> Number {
        let base = self.random.pick(words::PARAMETERS);
        match self.random.below(10) {
            0 | 1 => self.int_parameter(base, RESULT, Refinement::Low),
            2 => {
                let span = Span::new(self.random.between(0, 1), self.random.between(2, 90) * 100);
                self.int_parameter(base, span, Refinement::Both)
            }
            _ => self.int_parameter(base, RESULT, Refinement::None),
        }
    }

    /// Binds a value. Go insists that the caller then uses it.
    pub fn bind(&mut self, base: &str, value: Expr) -> Expr {
        let name = self.name(base);
        let variable = Expr::variable(&name, value.ty.clone());
        self.body.push(Statement::Let(name, value));
        variable
    }

    pub fn bind_number(&mut self, number: Number) -> Number {
        let (base, number) = (self.random.pick(words::LOCALS), self.tame(number));
        let bound = number.span.of(self.bind(base, number.expr));
        self.numbers.push(bound.clone());
        bound
    }

    pub fn declare(&mut self, base: &str, start: Expr) -> (String, Expr) {
        let name = self.name(base);
        let variable = Expr::variable(&name, start.ty.clone());
        self.body.push(Statement::Var(name.clone(), start));
        (name, variable)
    }

    /// Builds something with more integers in scope.
    pub fn seeing<T>(&mut self, numbers: &[Number], build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.numbers.len();
        self.numbers.extend_from_slice(numbers);
        let built = build(self);
        self.numbers.truncate(outer);
        built
    }

    pub fn constant(&mut self) -> i64 {
        let high = self.random.pick(&[9, 40, 500]);
        self.random.between(2, high)
    }

    /// An integer in scope other than `subject`, or a constant.
    pub fn operand(&mut self, subject: &Number) -> Number {
        let same = |other: &Number| match (&*other.expr.kind, &*subject.expr.kind) {
            (Kind::Variable(a), Kind::Variable(b)) => a == b,
            (Kind::Field(_, a), Kind::Field(_, b)) => a == b,
            _ => false,
        };
        match self.random.pick_any(&self.numbers) {
            Some(number) if !same(&number) && self.random.percent(80) => number,
            _ => self.constant().into(),
        }
    }

    pub fn tame(&mut self, number: Number) -> Number {
        if number.span.magnitude() <= MOST_OPERAND {
            return number;
        }
        number.modulo(self.random.between(5_000, 500_000) * 2 - 1)
    }

    /// Brings a number into a span.
    pub fn fit(&mut self, number: Number, span: Span) -> Number {
        let number = if span.covers(number.span) {
            number
        } else {
            number.unsigned()
        };
        if span.covers(number.span) {
            return number;
        }
        let width = span.high - span.low + 1;
        let wrapped = number.modulo(self.random.between(width / 2 + 1, width));
        if span.low == 0 {
            wrapped
        } else {
            wrapped.plus(span.low)
        }
    }

    /// Applies `steps` random operations to `subject`.
    pub fn formula(&mut self, subject: Number, steps: usize) -> Number {
        let mut number = self.tame(subject);
        for _ in 0..steps {
            let (operand, constant) = (self.operand(&number), self.constant());
            number = match self.random.below(12) {
                0..=2 => number.plus(operand),
                3 | 4 => number.times(constant).plus(operand),
                5 => number.minus(operand),
                6 => number.times(operand),
                7 => number.over(constant % 7 + 2),
                8 if operand.span.low > 0 => number.times(constant).over(operand),
                8 | 9 => number.modulo(constant + 10),
                10 => number.at_least(operand),
                _ if operand.span.low == operand.span.high => number.at_most(constant * 10),
                _ => number.at_most(operand.plus(constant * 10)),
            };
            number = self.tame(number);
        }
        number
    }

    pub fn short_formula(&mut self, subject: Number) -> Number {
        let steps = 1 + self.random.below(3);
        self.formula(subject, steps)
    }

    pub fn formula_in(&mut self, subject: Number, span: Span) -> Number {
        let number = self.formula(subject, 1);
        self.fit(number, span)
    }

    /// A short formula, or a call of a function that takes only integers and calls nothing.
    pub fn term(&mut self, subject: Number) -> Number {
        let simple = |callee: &Function| {
            callee.reach.len() == 1
                && callee.result.ty == Type::Int
                && callee.parameters.iter().all(|slot| slot.ty == Type::Int)
        };
        if self.random.percent(20)
            && let Some(callee) = self.callee(simple)
        {
            return self.library.functions[callee]
                .span
                .of(self.call(callee, Some(subject)));
        }
        self.short_formula(subject)
    }

    pub fn condition(&mut self, subject: Number) -> Expr {
        if self.random.percent(35) {
            let (divisor, operator) = (
                self.random.between(2, 7),
                self.random.pick(&[Operator::Equal, Operator::Unequal]),
            );
            return subject
                .modulo(divisor)
                .compare(operator, self.random.between(0, 1));
        }
        let bound = self.operand(&subject);
        let operator = self.random.pick(&[
            Operator::Less,
            Operator::AtMost,
            Operator::Greater,
            Operator::AtLeast,
        ]);
        let test = subject.compare(operator, bound);
        match self.random.pick_any(&self.numbers) {
            Some(other) if self.random.percent(15) => {
                let second = other.compare(Operator::Greater, self.constant());
                test.binary(self.random.pick(&[Operator::And, Operator::Or]), second)
            }
            _ => test,
        }
    }

    pub fn float_constant(&mut self) -> Expr {
        Expr::new(
            Type::Float,
            Kind::Float(self.random.between(11, 950) as f64 / 100.0),
        )
    }

    pub fn word(&mut self) -> &'static str {
        self.random.pick(words::QUALITIES)
    }

    /// A string that shows each of `pieces`.
    pub fn text(&mut self, pieces: impl IntoIterator<Item = Expr>) -> Expr {
        let mut parts = Vec::new();
        for piece in pieces {
            let separator = if parts.is_empty() {
                ""
            } else {
                self.random.pick(words::SEPARATORS)
            };
            let label = if self.random.percent(60) {
                format!("{}=", self.word())
            } else {
                String::new()
            };
            parts.extend([Expr::str(format!("{separator}{label}")), piece]);
        }
        Expr::builtin(Builtin::Text, Type::Str, parts)
    }

    /// An earlier function of this module, or a public one of an import.
    pub fn callee(&mut self, wanted: impl Fn(&Function) -> bool) -> Option<FunctionId> {
        let Library { modules, functions } = self.library;
        let import = self
            .random
            .pick_any(&modules[self.module].imports)
            .filter(|_| self.random.percent(45));
        let candidates = modules[import.unwrap_or(self.module)]
            .functions
            .iter()
            .copied()
            .filter(|id| {
                let function = &functions[*id];
                (function.public || import.is_none())
                    && function.reach.len() <= MOST_REACH
                    && wanted(function)
            });
        self.random.pick_any(&candidates.collect::<Vec<_>>())
    }

    /// Calls a function with arguments that meet its contract. The first integer comes from `subject`.
    pub fn call(&mut self, id: FunctionId, mut subject: Option<Number>) -> Expr {
        let callee = &self.library.functions[id];
        self.reach.extend(&callee.reach);
        let mut arguments = Vec::new();
        for slot in &callee.parameters {
            if slot.ty != Type::Int {
                arguments.push(self.value_of(&slot.ty));
                continue;
            }
            let in_scope = self
                .random
                .pick_any(&self.numbers)
                .filter(|_| self.random.percent(55));
            arguments.push(match subject.take().or(in_scope) {
                Some(number) => self.fit(number, slot.span).expr,
                None => Expr::int(
                    self.random
                        .between(slot.span.low, slot.span.high.min(slot.span.low + 300)),
                ),
            });
        }
        Expr::new(callee.result.ty.clone(), Kind::Call(id, arguments))
    }

    /// A call of the function being drafted, which will get the next id.
    pub fn recurse(&self, ty: Type, arguments: impl Into<Vec<Expr>>) -> Expr {
        Expr::new(
            ty,
            Kind::Call(self.library.functions.len(), arguments.into()),
        )
    }

    fn value_of(&mut self, ty: &Type) -> Expr {
        if let Some(variable) = self.values.iter().find(|value| value.ty == *ty) {
            return variable.clone();
        }
        match ty {
            Type::Float => self.float_constant(),
            Type::Str => {
                let fields = (0..self.random.between(1, 4)).map(|_| {
                    if self.random.percent(75) {
                        self.constant().to_string()
                    } else {
                        self.word().into()
                    }
                });
                Expr::str(fields.collect::<Vec<_>>().join(","))
            }
            Type::List(element) if **element == Type::Int => {
                let elements = (0..self.random.between(3, 6)).map(|_| Expr::int(self.constant()));
                Expr::builtin(Builtin::List, ty.clone(), elements.collect::<Vec<_>>())
            }
            Type::Tree(owner) => self.made_by(*owner, ty),
            _ => {
                let Type::Item(owner) = ty.element() else {
                    unreachable!("no parameter is a {ty:?}")
                };
                self.made_by(*owner, ty)
            }
        }
    }

    /// Every module opens with public functions that make its records and its tree from integers.
    fn made_by(&mut self, owner: ModuleId, ty: &Type) -> Expr {
        let makers = self.library.modules[owner]
            .functions
            .iter()
            .copied()
            .filter(|id| {
                let maker = &self.library.functions[*id];
                maker.public
                    && maker.result.ty == *ty
                    && maker.parameters.iter().all(|slot| slot.ty == Type::Int)
            });
        let maker = self.random.pick(&makers.collect::<Vec<_>>());
        self.call(maker, None)
    }

    /// Calls a function and reduces whatever it returns to an integer.
    pub fn summary_of(&mut self, callee: FunctionId) -> Number {
        let value = self.call(callee, None);
        match value.ty.clone() {
            Type::Int => self.library.functions[callee].span.of(value),
            Type::Float => {
                let rounded =
                    Span::new(i64::MIN + 1, i64::MAX).of(value.method(Builtin::Round, Type::Int));
                self.tame(rounded)
            }
            Type::Parsed => ELEMENT.of(Expr::builtin(
                Builtin::OrElse,
                Type::Int,
                [value, Expr::int(self.constant())],
            )),
            Type::List(element) if *element == Type::Int => {
                let sum = Pipeline {
                    source: value,
                    name: self.name("n"),
                    stages: Vec::new(),
                    end: End::Sum,
                };
                ELEMENT
                    .summed(MOST_ELEMENTS)
                    .of(Expr::new(Type::Int, Kind::Pipeline(sum)))
            }
            _ => RESULT.of(value.method(Builtin::Length, Type::Int)),
        }
    }

    /// Finishes an integer result, sometimes mixing in another function's.
    pub fn conclude(&mut self, mut number: Number) -> Number {
        if self.random.percent(45)
            && let Some(callee) = self.callee(Function::has_summary)
        {
            let other = self.summary_of(callee);
            number = self.tame(number).plus(other);
        }
        self.fit(number, RESULT)
    }
}

impl Function {
    /// Whether `Draft::summary_of` can reduce the result. A tree is only ever passed on.
    pub fn has_summary(&self) -> bool {
        !matches!(self.result.ty, Type::Tree(_))
    }
}
