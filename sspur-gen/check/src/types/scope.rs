//! The names of the type and row parameters that are in scope.

use crate::types::Ty;
use smol_str::SmolStr;
use sspur_syntax::ast;

/// The type and row parameters that can be named at some place.
#[derive(Clone, Default)]
pub(crate) struct TypeScope {
    pub types: Vec<SmolStr>,
    pub rows: Vec<SmolStr>,
    /// What `Self` is in an impl. In a trait it is the first of `types`.
    pub this: Option<Ty>,
}

impl TypeScope {
    pub fn of(generics: &[ast::Generic]) -> TypeScope {
        TypeScope::default().with(generics)
    }

    pub fn of_trait(generics: &[ast::Generic]) -> TypeScope {
        TypeScope {
            types: vec!["Self".into()],
            ..TypeScope::default()
        }
        .with(generics)
    }

    pub fn with(mut self, generics: &[ast::Generic]) -> TypeScope {
        for ast::Generic { name, .. } in generics {
            let list = if ast::is_upper(&name.name) {
                &mut self.types
            } else {
                &mut self.rows
            };
            list.push(name.name.clone());
        }
        self
    }
}
