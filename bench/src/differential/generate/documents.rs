//! JSON text for a type that is often wrong in one place: in its syntax, in its shape, or against a clause.
//!
//! Some of its numbers are the program's variables, so that the choice of inputs decides which clause breaks.

use super::Generator;
use crate::differential::tree::*;
use crate::differential::types::*;

const MISFITS: &[&str] = &[
    "null",
    "true",
    "[]",
    "{}",
    "\"3\"",
    "[1,2,3,4]",
    "[[1]]",
    "1.0",
    "1e2",
    "-0",
    "7",
    "9223372036854775808",
    "-9223372036854775809",
    "{\"tag\":\"Gone\"}",
    "{\"tag\":1}",
];
const NOT_JSON: &[&str] = &[
    "",
    "01",
    "+1",
    ".5",
    "5.",
    "[1,]",
    "nul",
    "\"\\ud800\"",
    "\"\\x\"",
    "\"\t\"",
    "{\"m\"}",
    "1 1",
    "[",
];
const STRINGS: &[&str] = &[
    "\"a\"",
    "\"b\"",
    "\"\"",
    "\"é\"",
    "\"\\u0061\"",
    "\"\\n\\\"\\\\\\/\"",
    "\"\\ud83d\\ude00\"",
    "\"\\u0000\"",
];
const EXTREMES: &[i64] = &[i64::MAX, i64::MIN, 100_000_000_000, -100_000_000_000, 0];

type Text = Vec<Expr>;

fn literal(text: impl Into<String>) -> Text {
    vec![Expr::Str(text.into())]
}

fn member(key: &str, value: Text) -> Text {
    [literal(format!("{key}:")), value].concat()
}

impl Generator {
    pub fn document(&mut self, ty: Type) -> Expr {
        Expr::Text(self.json(ty, Promise::Nothing)).typed(Type::STR)
    }

    fn enclosed(&mut self, open: &str, items: Vec<Text>, close: &str) -> Text {
        let comma = Expr::Str(self.random.pick(&[",", ",", ",", " ,\n\t"]).into());
        [literal(open), items.join(&comma), literal(close)].concat()
    }

    fn json(&mut self, ty: Type, promise: Promise) -> Text {
        if let Some(alias) = self.tree.alias(ty) {
            return self.json(alias.ty, alias.promise);
        }
        let count = self.random.pick(&[0, 1, 1, 1, 2, 2, 3]);
        match (ty.head, ty.arguments, self.random.below(200)) {
            (_, _, 0 | 1) => literal(self.random.pick(NOT_JSON)),
            (_, _, 2..=7) => literal(self.random.pick(MISFITS)),
            (Head::Int, ..) => self.json_number(promise),
            (Head::Bool, ..) => literal(self.random.pick(&["true", "false"])),
            (Head::Str, ..) => literal(self.random.pick(STRINGS)),
            (Head::Opt, [payload], 50..) => self.json(*payload, Promise::Nothing),
            (Head::List | Head::Set | Head::HashSet | Head::Heap, [element], _) => {
                self.json_array(&vec![*element; count])
            }
            (Head::Tuple, parts, _) => self.json_array(parts),
            (Head::Map | Head::HashMap, [key, value], _) if self.tree.is_text(*key) => {
                let members = (0..count)
                    .map(|_| {
                        member(
                            self.random.pick(STRINGS),
                            self.json(*value, Promise::Nothing),
                        )
                    })
                    .collect();
                self.enclosed("{", members, "}")
            }
            (Head::Map | Head::HashMap, entry, _) => {
                self.json_array(&vec![Head::Tuple.of(entry); count])
            }
            (Head::Declared(index), ..) => self.json_declared(ty, index),
            _ => literal("null"),
        }
    }

    fn json_array(&mut self, elements: &[Type]) -> Text {
        let items = elements
            .iter()
            .map(|element| self.json(*element, Promise::Nothing))
            .collect();
        self.enclosed("[", items, "]")
    }

    fn json_number(&mut self, promise: Promise) -> Text {
        let (least, most) = match promise {
            Promise::Between(least, most) => (least, most),
            _ => (1, 5),
        };
        // The first variables are the parameters, which in the entry are the inputs.
        let early = self
            .scope
            .iter()
            .take(4)
            .filter(|variable| variable.ty == Type::INT);
        let variable = self.random.pick_any(&early.collect::<Vec<_>>());
        let number = match (self.random.below(20), variable) {
            (0..=7, Some(variable)) => return vec![Expr::from(&variable.name).typed(Type::INT)],
            (8 | 9, _) => self.random.pick(&[least - 1, most + 1]),
            (10, _) => self.random.pick(EXTREMES),
            _ => self.random.between(least, most),
        };
        literal(number.to_string())
    }

    fn json_declared(&mut self, ty: Type, index: usize) -> Text {
        let Declaration {
            shape, variants, ..
        } = self.tree.declarations[index].clone();
        let variant = self.random.below(variants.len());
        let (tag, fields) = (
            literal(format!("\"{}\"", variants[variant].name)),
            variants[variant].fields.len(),
        );
        let field = |this: &mut Self, field: usize| {
            let (ty, promise) = this.slot(ty, variant, field);
            this.json(ty, promise)
        };
        let mut members = match shape {
            Shape::Newtype => return field(self, 0),
            Shape::Sum if self.random.percent(if fields == 0 { 70 } else { 8 }) => return tag,
            Shape::Sum => vec![member("\"tag\"", tag)],
            _ => Vec::new(),
        };
        for (position, name) in FIELDS.iter().enumerate().take(fields) {
            for _ in 0..self.random.weighted(&[(1, 0), (30, 1), (2, 2)]) {
                let place = self.random.below(members.len() + 1);
                members.insert(place, member(&format!("\"{name}\""), field(self, position)));
            }
        }
        if self.random.percent(6) {
            // Some of these lie on either side of the limit on nesting.
            let levels = self.random.pick(&[1, 1, 1, 2, 2, 254, 255, 256]);
            members.push(member(
                "\"other\"",
                literal("[".repeat(levels) + &"]".repeat(levels)),
            ));
        }
        self.enclosed("{", members, "}")
    }
}
