//! Which of a package's functions C can call, and how each is called.

use crate::code::Returns;
use crate::lower::{descriptor_count, returns};
use crate::symbols;
use smol_str::SmolStr;
use sspur_check::interface::{Interface, Signature};
use sspur_check::ty::{Effect, Ty};

/// A type that passes to and from C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Int,
    F64,
    Bool,
    Str,
    Unit,
}

#[derive(Clone, Debug)]
pub struct Exported {
    pub name: SmolStr,
    pub symbol: SmolStr,
    pub params: Vec<(SmolStr, Scalar)>,
    pub result: Scalar,
    pub returns: Returns,
}

/// The `pub` functions of a package, by name.
#[derive(Clone, Debug, Default)]
pub struct Exports {
    pub package: SmolStr,
    pub functions: Vec<Exported>,
    /// Those that C cannot call, each with the reason.
    pub left_out: Vec<(SmolStr, String)>,
}

impl Exports {
    pub fn of(interface: &Interface) -> Exports {
        let mut exports = Exports {
            package: interface.package.clone(),
            ..Exports::default()
        };
        for (name, signature) in interface
            .functions
            .iter()
            .filter(|(_, signature)| signature.public)
        {
            match export(&interface.package, name, signature) {
                Ok(function) => exports.functions.push(function),
                Err(reason) => exports.left_out.push((name.clone(), reason)),
            }
        }
        exports
    }
}

fn scalar(ty: &Ty) -> Option<Scalar> {
    match ty.bare() {
        Ty::Int => Some(Scalar::Int),
        Ty::F64 => Some(Scalar::F64),
        Ty::Bool => Some(Scalar::Bool),
        Ty::Str => Some(Scalar::Str),
        Ty::Unit => Some(Scalar::Unit),
        _ => None,
    }
}

fn export(package: &str, name: &SmolStr, signature: &Signature) -> Result<Exported, String> {
    if descriptor_count(signature) > 0 {
        return Err("it is generic".into());
    }
    if signature
        .row
        .effects
        .iter()
        .any(|effect| matches!(effect, Effect::Yield(_) | Effect::Declared(..)))
    {
        return Err("it performs an effect that needs a handler".into());
    }
    let params = signature
        .params
        .iter()
        .map(|param| match scalar(&param.ty) {
            Some(Scalar::Unit) | None => Err(format!(
                "its parameter '{}' is not an Int, F64, Bool or Str",
                param.name
            )),
            Some(scalar) => Ok((param.name.clone(), scalar)),
        });
    Ok(Exported {
        name: name.clone(),
        symbol: symbols::function(package, name),
        params: params.collect::<Result<_, _>>()?,
        result: scalar(&signature.result)
            .ok_or("its result is not an Int, F64, Bool, Str or Unit")?,
        returns: returns(signature),
    })
}
