//! What each name in a file was found to mean, for an editor. Only [`crate::trace`] records this.
//!
//! Unlike the typed tree, a trace covers types, clauses and code that has errors.

use crate::types::Ty;
use smol_str::SmolStr;
use sspur_library::BuiltinId;
use sspur_syntax::{Declaration, Span};

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// In the order of checking, which renaming does not change. A name may be here twice.
    pub mentions: Vec<Mention>,
    pub bindings: Vec<Binding>,
    /// The types whose values are turned into text, or read from it.
    pub conversions: Vec<(Form, Ty)>,
    /// The type arguments of calls, each with its callee and position. Whether a callee makes JSON
    /// of one is in its finished interface, and any callee may display one.
    pub type_arguments: Vec<(Declaration, usize, Ty)>,
    /// What the `use` lines bring in.
    pub imports: Vec<Declaration>,
    /// A made-up name that stands where the user is typing.
    pub probe: Option<SmolStr>,
    /// What could be written in place of the probe, apart from top-level names.
    pub choices: Option<Choices>,
    /// For each local of the current body, its place in `bindings`.
    pub(crate) locals: Vec<usize>,
    /// The types that are not final until the current body ends.
    pub(crate) pending: Vec<(Pending, Ty)>,
}

#[derive(Clone, Debug)]
pub struct Mention {
    pub name: SmolStr,
    /// The name is the first in this span or, if `after_dot`, the first so spelt after a dot.
    pub within: Span,
    pub after_dot: bool,
    pub meaning: Meaning,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    /// With a slot, it is a field.
    Declared(Declaration),
    Builtin(BuiltinId),
    /// A place in [`Trace::bindings`].
    Local(usize),
    /// A member that nothing declares: `.str`, `.raw`, a library type's field, or a mistake.
    Other,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub name: SmolStr,
    /// Of its name. The names that a `pre` or `post` is given have the span of the clause.
    pub span: Span,
    pub mutable: bool,
    /// Its type, as messages show it.
    pub ty: String,
}

/// A form of text in which the names of fields and variants appear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Display,
    Json,
}

#[derive(Clone, Debug)]
pub enum Choices {
    /// The probe stands as a value, and these are the locals in scope.
    Value(Vec<(SmolStr, Meaning)>),
    /// It stands after a value and a dot, or names a field.
    Member(Vec<(SmolStr, Meaning)>),
}

/// What waits for a type.
#[derive(Clone, Debug)]
pub(crate) enum Pending {
    Binding(usize),
    /// The mention of a member, which waits for the type of its receiver.
    Member(usize),
    Conversion(Form),
    TypeArgument(Declaration, usize),
}

impl Trace {
    pub(crate) fn mention(&mut self, name: &str, within: Span, after_dot: bool, meaning: Meaning) {
        self.mentions.push(Mention {
            name: name.into(),
            within,
            after_dot,
            meaning,
        });
    }

    pub(crate) fn is_probe(&self, name: &str) -> bool {
        self.probe.as_deref() == Some(name)
    }
}
