//! Iteration over a list in a drafted function, as a pipeline or a loop.

use super::draft::{Draft, ELEMENT};
use super::model::*;
use super::number::Number;

// Every record has these fields first, and may have more integers after them.
pub const COUNT: usize = 0;
pub const AMOUNT: usize = 1;
pub const LABEL: usize = 2;
pub const RATE: usize = 3;

/// A list being iterated, with what its element offers.
pub struct Each {
    pub source: Expr,
    pub name: String,
    pub element: Expr,
    pub numbers: Vec<Number>,
}

impl Each {
    pub fn new(draft: &mut Draft, source: Expr, base: &str, span: Span) -> Each {
        let name = draft.name(base);
        let element = Expr::variable(&name, source.ty.element().clone());
        let mut each = Each {
            source,
            name,
            element,
            numbers: Vec::new(),
        };
        each.numbers = match each.element.ty {
            Type::Item(module) => {
                let fields = draft.library.modules[module].fields.iter().enumerate();
                let integers = fields.filter(|(_, field)| field.ty == Type::Int);
                integers
                    .map(|(index, field)| field.span.of(each.field(index, Type::Int)))
                    .collect()
            }
            Type::Str => vec![ELEMENT.of(each.element.clone().method(Builtin::Length, Type::Int))],
            _ => vec![span.of(each.element.clone())],
        };
        each
    }

    pub fn records(draft: &mut Draft) -> Each {
        let source = draft.parameter("items", Type::Item(draft.module).list());
        Each::new(draft, source, "it", ELEMENT)
    }

    pub fn records_or_numbers(draft: &mut Draft) -> Each {
        if draft.random.percent(60) {
            return Each::records(draft);
        }
        let source = draft.parameter("values", Type::Int.list());
        Each::new(draft, source, "v", ELEMENT)
    }

    pub fn range(draft: &mut Draft, from: Number, to: Number) -> Each {
        let span = Span::new(from.span.low, to.span.high);
        Each::new(
            draft,
            Expr::builtin(Builtin::Range, Type::Int.list(), [from.expr, to.expr]),
            "i",
            span,
        )
    }

    pub fn field(&self, index: usize, ty: Type) -> Expr {
        Expr::new(ty, Kind::Field(self.element.clone(), index))
    }

    /// Builds something from one of the element's integers, with the others in scope.
    pub fn with<'a, T>(
        &self,
        draft: &mut Draft<'a>,
        build: impl FnOnce(&mut Draft<'a>, Number) -> T,
    ) -> T {
        let subject = draft.random.pick(&self.numbers);
        draft.seeing(&self.numbers, |draft| build(draft, subject))
    }

    pub fn filter(&self, draft: &mut Draft) -> Stage {
        if matches!(self.element.ty, Type::Item(_)) && draft.random.percent(12) {
            let (test, letter) = (
                draft.random.pick(&[Builtin::Contains, Builtin::StartsWith]),
                &draft.word()[..1],
            );
            return Stage::Filter(Expr::builtin(
                test,
                Type::Bool,
                [self.field(LABEL, Type::Str), Expr::str(letter)],
            ));
        }
        Stage::Filter(self.with(draft, Draft::condition))
    }

    pub fn maybe_filter(&self, draft: &mut Draft, chance: usize) -> Vec<Stage> {
        draft
            .random
            .percent(chance)
            .then(|| self.filter(draft))
            .into_iter()
            .collect()
    }

    pub fn pipeline(self, stages: Vec<Stage>, end: End, ty: Type) -> Expr {
        Expr::new(
            ty,
            Kind::Pipeline(Pipeline {
                source: self.source,
                name: self.name,
                stages,
                end,
            }),
        )
    }

    /// Perhaps filters, then maps, and collects the results or sums them.
    pub fn mapped(self, draft: &mut Draft, filter_chance: usize, value: Expr, end: End) -> Expr {
        let ty = if matches!(end, End::Collect) {
            value.ty.clone().list()
        } else {
            value.ty.clone()
        };
        let mut stages = self.maybe_filter(draft, filter_chance);
        stages.push(Stage::Map(value, draft.name("next")));
        self.pipeline(stages, end, ty)
    }

    /// A loop, whose body may be under a condition.
    pub fn run(self, draft: &mut Draft, condition_chance: usize, mut body: Vec<Statement>) {
        if let Some(Stage::Filter(condition)) = self.maybe_filter(draft, condition_chance).pop() {
            body = vec![Statement::When(condition, body)];
        }
        draft
            .body
            .push(Statement::For(self.name, self.source, body));
    }
}
