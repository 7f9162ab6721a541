//! Where in outside data an error lies, and the type that was wanted there.

use std::fmt::{Display, Formatter, Result};

use sspur_library::abi::Kind;

use crate::values::Type;

#[derive(Clone, Copy)]
pub enum Path<'a> {
    Root,
    Field(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl Display for Path<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Path::Root => f.write_str("value"),
            Path::Field(Path::Root, name) => f.write_str(name),
            Path::Field(outer, name) => write!(f, "{outer}.{name}"),
            Path::Index(Path::Root, index) => write!(f, "[{index}]"),
            Path::Index(outer, index) => write!(f, "{outer}[{index}]"),
        }
    }
}

/// A type as a program writes it.
pub struct Notation(pub Type);

impl Display for Notation {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let ty = self.0.bare();
        let arguments = ty
            .arguments()
            .iter()
            .map(|&argument| Notation(argument).to_string());
        let arguments = arguments.collect::<Vec<_>>().join(", ");
        match ty.kind() {
            Kind::Tuple => return write!(f, "({arguments})"),
            Kind::Named => f.write_str(ty.definition().name())?,
            // The other kinds are named after their types.
            kind => write!(f, "{kind:?}")?,
        }
        if arguments.is_empty() {
            Ok(())
        } else {
            write!(f, "[{arguments}]")
        }
    }
}
