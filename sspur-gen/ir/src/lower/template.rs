//! Text with holes, which the runtime fills in: interpolated strings and the messages of traps.

use super::Lowerer;
use crate::code::{Global, Value};
use sspur_check::hir::{Expr, ExprKind};
use sspur_check::ty::Ty;
use sspur_library::abi::marker;

/// The most words that the runtime takes as arguments of their own.
const IN_REGISTERS: usize = 5;

#[derive(Default)]
pub(super) struct Template {
    bytes: Vec<u8>,
    holes: Vec<Hole>,
}

enum Hole {
    Word(Value),
    /// The descriptor is made only where the template is used.
    Type(Ty),
}

impl Template {
    pub fn new(text: &str) -> Self {
        Template::default().text(text)
    }

    pub fn text(mut self, text: &str) -> Self {
        self.bytes.extend(text.as_bytes());
        self
    }

    /// A name, which has its package in front unless that is the program's root.
    pub fn name(mut self, package: &str, name: &str) -> Self {
        self.bytes.push(marker::PACKAGE);
        self.bytes.extend(package.as_bytes());
        self.bytes.push(marker::PACKAGE);
        self.text(name)
    }

    /// A value, displayed in the `form` of one of the markers that take a type.
    pub fn show(mut self, form: u8, ty: &Ty, value: Value) -> Self {
        match ty.bare() {
            Ty::Int => self.bytes.push(marker::INT),
            Ty::Str if form == marker::PLAIN => self.bytes.push(marker::STR),
            other => {
                self.bytes.push(form);
                self.holes.push(Hole::Type(other.clone()));
            }
        }
        self.holes.push(Hole::Word(value));
        self
    }

    /// As [`Self::show`], for a type that is known only at run time.
    pub fn show_dynamic(mut self, form: u8, descriptor: Value, value: Value) -> Self {
        self.bytes.push(form);
        self.holes
            .extend([Hole::Word(descriptor), Hole::Word(value)]);
        self
    }

    pub fn string(self, value: Value) -> Self {
        self.show(marker::PLAIN, &Ty::Str, value)
    }

    /// ` (a = V, b = V)`, or nothing if there are no values.
    pub fn listing<'t>(
        mut self,
        values: impl IntoIterator<Item = (&'t str, &'t Ty, Value)>,
    ) -> Self {
        let mut close = "";
        for (name, ty, value) in values {
            self = self.text(if close.is_empty() { " (" } else { ", " });
            self = self.text(name).text(" = ").show(marker::NESTED, ty, value);
            close = ")";
        }
        self.text(close)
    }
}

impl<'a> Lowerer<'a> {
    /// The variant of the runtime's `function` to call, and its arguments. A few words go in
    /// registers, which takes the C compiler less work than an array.
    fn template_call(&mut self, function: &str, template: Template) -> (String, Vec<Value>) {
        let Template { mut bytes, holes } = template;
        bytes.push(marker::END);
        let mut args = vec![self.constants.global(Global::Bytes(bytes))];
        args.extend(holes.into_iter().map(|hole| match hole {
            Hole::Word(word) => word,
            Hole::Type(ty) => self.descriptor(&ty.unrefined()),
        }));
        if let words @ 1..=IN_REGISTERS = args.len() - 1 {
            return (format!("{function}{words}"), args);
        }
        let words = args.split_off(1);
        args.push(self.scratch(words));
        (function.to_owned(), args)
    }

    pub fn format(&mut self, template: Template) -> Value {
        let (symbol, args) = self.template_call("ss_format", template);
        self.runtime(&symbol, &args)
    }

    pub fn trap(&mut self, template: Template) {
        let (symbol, args) = self.template_call("ss_trap", template);
        self.runtime_trap(&symbol, &args);
    }

    pub fn overflow_message(&mut self) -> Value {
        self.message(Template::new("stack overflow in ").name(self.world.package(), &self.name))
    }

    /// A template with no holes, for the runtime to trap with.
    pub fn message(&mut self, template: Template) -> Value {
        let mut bytes = template.bytes;
        bytes.push(marker::END);
        self.constants.global(Global::Bytes(bytes))
    }

    /// The plain displays of `parts`, joined.
    pub fn text(&mut self, parts: &[&'a Expr]) -> Value {
        if let [only] = parts
            && only.ty == Ty::Str
        {
            return self.value(only);
        }
        let template = parts
            .iter()
            .fold(Template::default(), |template, part| match &part.kind {
                ExprKind::Str(text) => template.text(text),
                _ => template.show(marker::PLAIN, &part.ty, self.value(part)),
            });
        self.format(template)
    }
}
