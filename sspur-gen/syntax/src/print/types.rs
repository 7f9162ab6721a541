//! Types and signatures, which are always on one line.

use crate::ast::*;
use std::fmt::{self, Display, Formatter};

/// Items with a separator between them.
struct Joined<'a, T>(&'a [T], &'static str);

fn commas<T>(items: &[T]) -> Joined<'_, T> {
    Joined(items, ", ")
}

impl<T: Display> Display for Joined<'_, T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (position, item) in self.0.iter().enumerate() {
            write!(f, "{}{item}", if position == 0 { "" } else { self.1 })?;
        }
        Ok(())
    }
}

/// A part that may be absent, after the text that introduces it.
struct After<'a, T>(&'static str, &'a Option<T>);

impl<T: Display> Display for After<'_, T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.1
            .iter()
            .try_for_each(|part| write!(f, "{}{part}", self.0))
    }
}

/// Items in square brackets, or nothing if there are none.
pub(super) struct Brackets<'a, T>(pub &'a [T]);

impl<T: Display> Display for Brackets<'_, T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.0.is_empty() {
            Ok(())
        } else {
            write!(f, "[{}]", commas(self.0))
        }
    }
}

impl Display for Ident {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Display for Named {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}{}", self.name, Brackets(&self.args))
    }
}

/// ` -> result ! row`. A result that is a function gets parentheses, so that the row is not read as
/// that function's.
pub(super) struct ResultAndRow<'a>(pub Option<&'a Type>, pub &'a [Named]);

impl Display for ResultAndRow<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self(result, row) = self;
        match result {
            Some(result) if matches!(result.kind, TypeKind::Function { .. }) && !row.is_empty() => {
                write!(f, " -> ({result})")?
            }
            result => After(" -> ", result).fmt(f)?,
        }
        for (position, effect) in row.iter().enumerate() {
            f.write_str(if position == 0 { " ! " } else { ", " })?;
            match effect.args.len() > 1 && effect.name.name == "fail" {
                true => write!(f, "fail[{}]", Joined(&effect.args, " | "))?,
                false => effect.fmt(f)?,
            }
        }
        Ok(())
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match &self.kind {
            TypeKind::Named(named) => named.fmt(f),
            TypeKind::Tuple(parts) => write!(f, "({})", commas(parts)),
            TypeKind::Function {
                params,
                result,
                row,
            } => {
                match params.as_slice() {
                    [only] if matches!(only.kind, TypeKind::Named(_)) => only.fmt(f)?,
                    _ => write!(f, "({})", commas(params))?,
                }
                ResultAndRow(Some(result), row).fmt(f)
            }
        }
    }
}

impl Display for Generic {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let colon = if self.bounds.is_empty() { "" } else { ": " };
        write!(f, "{}{colon}{}", self.name, Joined(&self.bounds, " + "))
    }
}

impl Display for Slot {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(
            f,
            "{}: {}{}",
            self.name,
            self.ty,
            After(" where ", &self.refinement)
        )
    }
}

/// The signature, without the keyword and the clauses.
impl Display for Header {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(
            f,
            "{}{}({})",
            self.name,
            Brackets(&self.generics),
            commas(&self.params)
        )?;
        ResultAndRow(self.result.as_ref(), &self.row).fmt(f)
    }
}
