//! The kinds of function that a module is made of. Each draws its own structure, operations and constants.

use super::draft::{Draft, ELEMENT, MOST_ELEMENTS, RESULT};
use super::each::{AMOUNT, COUNT, Each, LABEL, RATE};
use super::model::*;
use super::number::Number;
use super::words;

/// Verbs for the function's name, and what builds its body. Only an `Int` result's span matters.
pub type Shape = (&'static [&'static str], fn(&mut Draft) -> Number);

pub const MAKE_RECORDS: Shape = (&["sample", "seed", "draw"], make_records);
pub const GROW_TREE: Shape = (&["grow", "branch"], grow_tree);
pub const COMPOSE: Shape = (&["review", "settle", "assess"], compose);

/// Every shape, with its weight.
pub const SHAPES: &[(usize, Shape)] = &[
    (9, (&["adjust", "scale", "grade"], arithmetic)),
    (8, (&["spread", "place", "bucket"], between_bounds)),
    (3, MAKE_RECORDS),
    (16, (&["total", "weigh", "count"], reduce_records)),
    (5, (&["revise", "select", "rank"], revise_records)),
    (4, (&["extract", "list"], collect_numbers)),
    (8, (&["scan", "probe", "trend"], index_numbers)),
    (6, (&["describe", "label"], describe)),
    (6, (&["render", "report"], render_records)),
    (2, GROW_TREE),
    (5, (&["walk", "measure"], fold_tree)),
    (2, (&["insert", "graft"], insert_in_tree)),
    (7, (&["tally", "group"], tally)),
    (7, (&["average", "estimate"], float_sum)),
    (7, (&["parse", "read"], parse)),
    (5, COMPOSE),
];

fn length(value: &Expr) -> Number {
    Span::new(0, MOST_ELEMENTS).of(value.clone().method(Builtin::Length, Type::Int))
}

fn is_empty(value: &Expr) -> Expr {
    value.clone().method(Builtin::IsEmpty, Type::Bool)
}

fn result_variable() -> Number {
    RESULT.of(Expr::variable("r", Type::Int))
}

fn arithmetic(draft: &mut Draft) -> Number {
    let first = draft.any_int_parameter();
    let second = draft.any_int_parameter();
    let mixed = draft.short_formula(first);
    let mixed = draft.bind_number(mixed);
    let mut result = draft.term(mixed.clone());
    for _ in 0..draft.random.between(1, 2) {
        let subject = draft.random.pick(&[mixed.clone(), second.clone()]);
        let condition = draft.condition(subject.clone());
        result = draft.formula(subject, 1).when(condition, result);
    }
    if draft.random.percent(30) {
        draft.post = Some(result_variable().compare(Operator::AtLeast, 0));
    }
    let result = draft.bind_number(result);
    draft.conclude(result)
}

/// Its checks follow from how two parameters relate, which intervals cannot see.
fn between_bounds(draft: &mut Draft) -> Number {
    let middle = draft.random.between(10, 60);
    let value = draft.int_parameter("amount", RESULT, Refinement::None);
    let low = draft.int_parameter("lo", Span::new(0, middle), Refinement::Low);
    let high = draft.int_parameter("hi", Span::new(middle + 1, 9_999), Refinement::None);
    draft.pre = Some(low.clone().compare(Operator::Less, high.clone()));
    let width = draft.bind_number(high.clone().minus(low.clone()));
    let mixed = draft.short_formula(value.clone());
    match draft.random.below(3) {
        0 => {
            let above = result_variable().compare(Operator::AtLeast, low.clone());
            draft.post = Some(above.binary(
                Operator::And,
                result_variable().compare(Operator::Less, high),
            ));
            low.plus(mixed.unsigned().modulo(width))
        }
        1 => {
            let inside = draft.bind_number(mixed.at_most(high).at_least(low.clone()));
            let share = inside.minus(low).times(draft.constant()).over(width);
            draft.conclude(share)
        }
        _ => {
            let condition = value.clone().compare(Operator::Greater, high.clone());
            let result = value
                .minus(high)
                .over(width.clone())
                .when(condition, mixed.modulo(width));
            let result = draft.bind_number(result);
            draft.conclude(result)
        }
    }
}

fn make_records(draft: &mut Draft) -> Number {
    let count = draft.int_parameter("count", Span::new(3, 40), Refinement::Low);
    draft.int_parameter("seed", RESULT, Refinement::Low);
    let each = Each::range(draft, 0.into(), count);
    let library = draft.library;
    let fields = library.modules[draft.module].fields.iter().map(|field| {
        each.with(draft, |draft, index| match field.ty {
            Type::Int => draft.formula_in(index, field.span).expr,
            Type::Float => index
                .expr
                .method(Builtin::ToFloat, Type::Float)
                .binary(Operator::Multiply, draft.float_constant()),
            _ => Expr::builtin(
                Builtin::Text,
                Type::Str,
                [Expr::str(draft.word()), index.modulo(draft.constant()).expr],
            ),
        })
    });
    let record = Kind::Record(fields.collect());
    let record = Expr::new(Type::Item(draft.module), record);
    RESULT.of(each.mapped(draft, 0, record, End::Collect))
}

fn reduce_records(draft: &mut Draft) -> Number {
    let each = Each::records(draft);
    draft.any_int_parameter();
    let size = length(&each.source);
    let reduced = match draft.random.below(8) {
        0 => {
            let stages = vec![each.filter(draft), each.filter(draft)];
            size.span.of(each.pipeline(stages, End::Count, Type::Int))
        }
        1 | 2 => {
            let (name, stages) = (draft.name("acc"), each.maybe_filter(draft, 60));
            let (state, term) = (
                RESULT.of(Expr::variable(&name, Type::Int)),
                each.with(draft, Draft::term),
            );
            let step = if draft.random.percent(40) {
                state.at_least(term)
            } else {
                state.times(draft.constant()).plus(term)
            };
            let end = End::Fold {
                name,
                start: Expr::int(draft.constant()),
                step: draft.fit(step, RESULT).expr,
            };
            RESULT.of(each.pipeline(stages, end, Type::Int))
        }
        3 => {
            let (term, name) = (each.with(draft, Draft::term), draft.name("n"));
            let keep = draft.condition(term.span.of(Expr::variable(&name, Type::Int)));
            let stages = vec![Stage::Map(term.expr, name), Stage::Filter(keep)];
            term.span
                .summed(MOST_ELEMENTS)
                .of(each.pipeline(stages, End::Sum, Type::Int))
        }
        _ => {
            let term = each.with(draft, Draft::term);
            term.span
                .summed(MOST_ELEMENTS)
                .of(each.mapped(draft, 75, term.expr, End::Sum))
        }
    };
    let reduced = draft.bind_number(reduced);
    let result = if draft.random.percent(25) {
        reduced.over(size.plus(1))
    } else {
        draft.formula(reduced, 1)
    };
    draft.conclude(result)
}

fn revise_records(draft: &mut Draft) -> Number {
    let each = Each::records(draft);
    draft.any_int_parameter();
    let (index, list) = (draft.random.pick(&[COUNT, AMOUNT]), each.source.ty.clone());
    let span = draft.library.field(&list, index).span;
    let value = each.with(draft, |draft, _| {
        draft.formula_in(span.of(each.field(index, Type::Int)), span)
    });
    let changed = Expr::new(
        each.element.ty.clone(),
        Kind::With(each.element.clone(), index, value.expr),
    );
    let mut records = each.mapped(draft, 60, changed, End::Collect);
    if draft.random.percent(30) {
        records = Expr::new(
            list.clone(),
            Kind::SortBy(records, draft.random.pick(&[COUNT, AMOUNT, LABEL])),
        );
    }
    if draft.random.percent(40) {
        records = Expr::builtin(
            Builtin::Take,
            list,
            [records, Expr::int(draft.random.between(3, 20))],
        );
    }
    RESULT.of(records)
}

fn collect_numbers(draft: &mut Draft) -> Number {
    let each = Each::records_or_numbers(draft);
    draft.any_int_parameter();
    let value = each.with(draft, Draft::term);
    let value = draft.fit(value, ELEMENT).expr;
    let list = if draft.random.percent(50) {
        each.mapped(draft, 70, value, End::Collect)
    } else {
        let (name, list) = draft.declare("out", Expr::builtin(Builtin::List, Type::Int.list(), []));
        each.run(draft, 70, vec![Statement::Push(name, value)]);
        list
    };
    RESULT.of(if draft.random.percent(25) {
        list.method(Builtin::Sort, Type::Int.list())
    } else {
        list
    })
}

/// Its indexes are in range because of how they relate to the length.
fn index_numbers(draft: &mut Draft) -> Number {
    let list = draft.parameter("values", Type::Int.list());
    let key = draft.int_parameter("key", RESULT, Refinement::Low);
    let at = |index: Number| {
        ELEMENT.of(Expr::builtin(
            Builtin::Index,
            Type::Int,
            [list.clone(), index.expr],
        ))
    };
    let size = length(&list);
    if draft.random.percent(25) {
        let size = Span::new(1, MOST_ELEMENTS).of(size.expr);
        let other = if draft.random.percent(50) {
            size.clone().minus(1)
        } else {
            size.clone().over(2)
        };
        let picked = draft.short_formula(at(key.modulo(size))).plus(at(other));
        let result = draft.bind_number(Number::from(0).when(is_empty(&list), picked));
        return draft.conclude(result);
    }
    let gap = draft.random.between(1, 2);
    let form = draft.random.below(3);
    let each = match form {
        0 => Each::range(draft, gap.into(), size.clone()),
        1 => Each::range(draft, 0.into(), size.clone().minus(gap)),
        _ => Each::range(draft, 0.into(), size.clone().over(2)),
    };
    let index = each.numbers[0].clone();
    let other = match form {
        0 => index.clone().minus(gap),
        1 => index.clone().plus(gap),
        _ => size.minus(1).minus(index.clone()),
    };
    let pair = if draft.random.percent(50) {
        at(index).minus(at(other))
    } else {
        at(index).times(at(other))
    };
    let term = each.with(draft, |draft, _| draft.formula(pair, 1));
    let span = term.span.summed(MOST_ELEMENTS);
    let (name, total) = draft.declare("total", Expr::int(0));
    each.run(
        draft,
        35,
        vec![Statement::Assign(
            name,
            total.clone().binary(Operator::Add, term.expr),
        )],
    );
    draft.conclude(span.of(total))
}

fn restyle(draft: &mut Draft, text: Expr) -> Expr {
    match draft.random.below(5) {
        0 => text.method(Builtin::Upper, Type::Str),
        1 => text.method(Builtin::Trim, Type::Str),
        _ => text,
    }
}

fn describe(draft: &mut Draft) -> Number {
    let name = draft.parameter("name", Type::Str);
    let number = draft.any_int_parameter();
    let number = draft.term(number);
    let number = draft.bind_number(number);
    let grade = draft
        .condition(number.clone())
        .choose(Expr::str(draft.word()), Expr::str(draft.word()));
    let grade = draft.bind("kind", grade);
    let name = if draft.random.percent(30) {
        let separator = Expr::str(draft.random.pick(words::SEPARATORS));
        draft.bind(
            "clean",
            Expr::builtin(
                Builtin::Replace,
                Type::Str,
                [name, Expr::str(","), separator],
            ),
        )
    } else {
        restyle(draft, name)
    };
    let shown = draft.formula(number, 1).expr;
    RESULT.of(draft.text([name, grade, shown]))
}

fn render_records(draft: &mut Draft) -> Number {
    let each = Each::records(draft);
    let heading = draft.parameter("heading", Type::Str);
    let (label, shown) = (
        restyle(draft, each.field(LABEL, Type::Str)),
        each.with(draft, Draft::short_formula),
    );
    let (line, size) = (draft.text([label, shown.expr]), length(&each.source).expr);
    if draft.random.percent(45) {
        let (name, text) = draft.declare("out", heading);
        each.run(
            draft,
            60,
            vec![Statement::Assign(
                name,
                text.clone().binary(Operator::Add, line),
            )],
        );
        return RESULT.of(text.binary(Operator::Add, size.method(Builtin::Show, Type::Str)));
    }
    let (lines, separator) = (
        each.mapped(draft, 50, line, End::Collect),
        draft.random.pick(words::SEPARATORS),
    );
    let joined = draft.bind(
        "body",
        Expr::builtin(Builtin::Join, Type::Str, [lines, Expr::str(separator)]),
    );
    RESULT.of(draft.text([heading, size, joined]))
}

fn grow_tree(draft: &mut Draft) -> Number {
    let ty = Type::Tree(draft.module);
    let depth = draft.int_parameter("depth", Span::new(0, 6), Refinement::Low);
    let seed = draft.int_parameter("seed", RESULT, Refinement::None);
    let [left, right] = [(); 2].map(|()| {
        let next = draft.formula_in(seed.clone(), RESULT);
        draft.recurse(ty.clone(), [depth.clone().minus(1).expr, next.expr])
    });
    let node = Expr::builtin(
        Builtin::Node,
        ty.clone(),
        [left, draft.formula_in(seed, ELEMENT).expr, right],
    );
    RESULT.of(depth
        .compare(Operator::Equal, 0)
        .choose(Expr::builtin(Builtin::Leaf, ty, []), node))
}

fn node_parts(ty: &Type) -> (Expr, Number, Expr) {
    let value = ELEMENT.of(Expr::variable("value", Type::Int));
    (
        Expr::variable("left", ty.clone()),
        value,
        Expr::variable("right", ty.clone()),
    )
}

fn fold_tree(draft: &mut Draft) -> Number {
    let tree = draft.parameter("tree", Type::Tree(draft.module));
    let carried = draft.int_parameter("carry", RESULT, Refinement::None);
    let (left, value, right) = node_parts(&tree.ty);
    let [left, right] = [left, right].map(|side| {
        let next = if draft.random.percent(35) {
            draft.formula_in(carried.clone(), RESULT)
        } else {
            carried.clone()
        };
        RESULT.of(draft.recurse(Type::Int, [side, next.expr]))
    });
    let own = draft.term(value.clone());
    let node = match draft.random.below(3) {
        0 => left.at_least(right).plus(own),
        1 => left
            .plus(own)
            .when(draft.condition(value), right.plus(draft.constant())),
        _ => left.plus(own).plus(right),
    };
    let (leaf, node) = (
        Expr::int(draft.random.between(0, 9)),
        draft.fit(node, RESULT).expr,
    );
    RESULT.of(Expr::new(Type::Int, Kind::MatchTree { tree, leaf, node }))
}

fn insert_in_tree(draft: &mut Draft) -> Number {
    let ty = Type::Tree(draft.module);
    let tree = draft.parameter("tree", ty.clone());
    let key = draft.int_parameter("key", ELEMENT, Refinement::None);
    let (left, value, right) = node_parts(&ty);
    let node = |parts: [Expr; 3]| Expr::builtin(Builtin::Node, ty.clone(), parts);
    let empty = Expr::builtin(Builtin::Leaf, ty.clone(), []);
    let leaf = node([
        empty.clone(),
        draft.formula_in(key.clone(), ELEMENT).expr,
        empty,
    ]);
    let [in_left, in_right] =
        [&left, &right].map(|side| draft.recurse(ty.clone(), [side.clone(), key.expr.clone()]));
    let goes_left = draft.formula(key, 1).compare(Operator::Less, value.clone());
    let node = goes_left.choose(
        node([in_left, value.expr.clone(), right]),
        node([left, value.expr, in_right]),
    );
    RESULT.of(Expr::new(ty, Kind::MatchTree { tree, leaf, node }))
}

fn tally(draft: &mut Draft) -> Number {
    let each = Each::records_or_numbers(draft);
    draft.any_int_parameter();
    let key = if matches!(each.element.ty, Type::Item(_)) && draft.random.percent(50) {
        each.field(LABEL, Type::Str)
    } else {
        draft
            .random
            .pick(&each.numbers)
            .modulo(draft.random.between(3, 17))
            .expr
    };
    let key_type = key.ty.clone();
    let (name, map) = draft.declare(
        "seen",
        Expr::builtin(
            Builtin::EmptyTally,
            Type::Tally(Box::new(key_type.clone())),
            [],
        ),
    );
    let term = each.with(draft, |draft, subject| draft.formula(subject, 1));
    let span = term.span.summed(MOST_ELEMENTS);
    let count_of = |key: Expr| {
        span.of(Expr::builtin(
            Builtin::CountOf,
            Type::Int,
            [map.clone(), key],
        ))
    };
    each.run(
        draft,
        25,
        vec![Statement::Put(
            name,
            key.clone(),
            count_of(key).plus(term).expr,
        )],
    );
    match draft.random.below(4) {
        0 => RESULT.of(map),
        1 => {
            let keys = Each::new(
                draft,
                map.clone().method(Builtin::Keys, key_type.list()),
                "k",
                ELEMENT,
            );
            let term = keys.with(draft, |draft, _| {
                draft.formula(count_of(keys.element.clone()), 1)
            });
            let sum =
                term.span
                    .summed(MOST_ELEMENTS)
                    .of(keys.mapped(draft, 0, term.expr, End::Sum));
            draft.conclude(sum)
        }
        _ => {
            let probe = if key_type == Type::Str {
                Expr::str(format!("{}1", draft.word()))
            } else {
                Expr::int(draft.random.between(0, 2))
            };
            let result = draft.formula(length(&map), 1).plus(count_of(probe));
            draft.conclude(result)
        }
    }
}

fn float_sum(draft: &mut Draft) -> Number {
    let each = Each::records_or_numbers(draft);
    let factor = draft.parameter("factor", Type::Float);
    let to_float = |number: Number| number.expr.method(Builtin::ToFloat, Type::Float);
    // Terms stay positive, so every square root has a value.
    let mut term = to_float(each.with(draft, |draft, subject| draft.formula_in(subject, RESULT)));
    for _ in 0..draft.random.between(1, 3) {
        term = match draft.random.below(5) {
            0 if matches!(each.element.ty, Type::Item(_)) => {
                term.binary(Operator::Add, each.field(RATE, Type::Float))
            }
            0 | 1 => term.binary(Operator::Multiply, factor.clone()),
            2 => term.binary(Operator::Divide, draft.float_constant()),
            3 => term.binary(Operator::Add, draft.float_constant()),
            _ => term.method(Builtin::Sqrt, Type::Float),
        };
    }
    let list = each.source.clone();
    let sum = each.mapped(draft, 40, term, End::Sum);
    let sum = draft.bind("total", sum);
    RESULT.of(if draft.random.percent(50) {
        is_empty(&list).choose(
            factor,
            sum.binary(Operator::Divide, to_float(length(&list))),
        )
    } else {
        sum.binary(Operator::Multiply, draft.float_constant())
            .binary(Operator::Subtract, factor)
    })
}

fn parse(draft: &mut Draft) -> Number {
    let outcome = |builtin, payload: Expr| Expr::builtin(builtin, Type::Parsed, [payload]);
    let mut text = draft.parameter("text", Type::Str);
    draft.any_int_parameter();
    let mut missing = None;
    if draft.random.percent(60) {
        let fields = draft.bind(
            "fields",
            Expr::builtin(Builtin::Split, Type::Str.list(), [text, Expr::str(",")]),
        );
        let index = draft.random.between(0, 2);
        missing = Some(length(&fields).compare(Operator::AtMost, index));
        text = Expr::builtin(Builtin::Index, Type::Str, [fields, Expr::int(index)]);
    } else if draft.random.percent(50) {
        missing = Some(is_empty(&text));
    }
    let (name, most) = (draft.name("n"), draft.random.between(30, 900));
    let parsed = Span::new(0, most).of(Expr::variable(&name, Type::Int));
    let negative = parsed.clone().compare(Operator::Less, 0);
    let outside = negative.binary(
        Operator::Or,
        parsed.clone().compare(Operator::Greater, most),
    );
    let value = draft.term(parsed.clone());
    let number = outside.choose(
        outcome(Builtin::OutOfRange, parsed.expr),
        outcome(Builtin::Ok, draft.fit(value, ELEMENT).expr),
    );
    let other = outcome(Builtin::NotNumber, text.clone());
    let result = Expr::new(
        Type::Parsed,
        Kind::MatchNumber {
            text,
            name,
            number,
            other,
        },
    );
    RESULT.of(match missing {
        Some(missing) => missing.choose(Expr::builtin(Builtin::Blank, Type::Parsed, []), result),
        None => result,
    })
}

fn compose(draft: &mut Draft) -> Number {
    let mut result = draft.int_parameter("seed", RESULT, Refinement::None);
    for _ in 0..draft.random.between(3, 4) {
        if let Some(callee) = draft.callee(Function::has_summary) {
            let part = draft.summary_of(callee);
            result = result.plus(draft.bind_number(part));
        }
    }
    draft.formula_in(result, RESULT)
}
