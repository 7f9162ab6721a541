//! `extern fn`: a function that converts its arguments, calls C, and converts the result.

use super::Lowerer;
use super::builder::{ONE, UNIT, ZERO, int};
use super::options::PAYLOAD;
use super::template::Template;
use super::world;
use crate::code::{self, Binary, CheckKind, FunctionId, Global, Kind, Op, Returns, Stmt, Value};
use smol_str::SmolStr;
use sspur_check::hir::{CType, Foreign, Item, ItemKind};
use sspur_check::interface::Signature;
use sspur_check::ty::Ty;
use sspur_library::abi::marker::NESTED;

/// A scalar type of an extern's signature.
struct Scalar {
    name: &'static str,
    in_c: code::CType,
    bytes: i64,
    /// The integers that it holds, if it does not hold every `Int`.
    range: Option<(i64, i64)>,
}

#[rustfmt::skip]
const SCALARS: [Scalar; 12] = [
    Scalar { name: "Int", in_c: code::CType::I64, bytes: 8, range: None },
    Scalar { name: "I8", in_c: code::CType::I8, bytes: 1, range: Some((i8::MIN as i64, i8::MAX as i64)) },
    Scalar { name: "I16", in_c: code::CType::I16, bytes: 2, range: Some((i16::MIN as i64, i16::MAX as i64)) },
    Scalar { name: "I32", in_c: code::CType::I32, bytes: 4, range: Some((i32::MIN as i64, i32::MAX as i64)) },
    Scalar { name: "U8", in_c: code::CType::U8, bytes: 1, range: Some((0, u8::MAX as i64)) },
    Scalar { name: "U16", in_c: code::CType::U16, bytes: 2, range: Some((0, u16::MAX as i64)) },
    Scalar { name: "U32", in_c: code::CType::U32, bytes: 4, range: Some((0, u32::MAX as i64)) },
    Scalar { name: "U64", in_c: code::CType::U64, bytes: 8, range: Some((0, i64::MAX)) },
    Scalar { name: "F64", in_c: code::CType::F64, bytes: 8, range: None },
    Scalar { name: "F32", in_c: code::CType::F32, bytes: 4, range: None },
    Scalar { name: "Bool", in_c: code::CType::Bool, bytes: 1, range: None },
    Scalar { name: "Unit", in_c: code::CType::Void, bytes: 0, range: None },
];

fn scalar(name: &str) -> &'static Scalar {
    SCALARS
        .iter()
        .find(|scalar| scalar.name == name)
        .expect("the checker allows only these in an extern")
}

fn in_c(ty: &CType) -> code::CType {
    match ty {
        CType::Scalar(name) => scalar(name).in_c,
        _ => code::CType::Pointer,
    }
}

/// The library that `item` needs, beyond the C library.
pub(super) fn library(item: &Item) -> Option<String> {
    match &item.kind {
        ItemKind::Extern { foreign, .. } => {
            foreign.library.clone().filter(|library| library != "c")
        }
        _ => None,
    }
}

impl Lowerer<'_> {
    pub fn foreign_function(
        &mut self,
        name: &SmolStr,
        signature: &Signature,
        foreign: &Foreign,
    ) -> FunctionId {
        self.name = name.clone();
        let (id, returns) = (self.reserve_function(), world::returns(signature));
        self.build_function(id, world::parameters(signature), returns, |this, params| {
            let declared = signature.params.iter().zip(&foreign.params).zip(params);
            let args = declared
                .map(|((param, ty), value)| this.convert_argument(&param.name, ty, *value))
                .collect();
            let params = foreign.params.iter().map(in_c).collect();
            let target = Global::Foreign {
                symbol: foreign.symbol.clone(),
                params,
                result: in_c(&foreign.result),
            };
            let target = this.constants.global(target);
            let result = this.call_foreign(target, args, world::kind(&signature.result));
            let result = this.convert_result(&foreign.result, result);
            this.emit(Stmt::Return(result));
        });
        id
    }

    /// Calls C through the runtime, which first writes out what was logged, and keeps collections
    /// from interrupting the call. It is given a thunk that makes the call, and the arguments.
    fn call_foreign(&mut self, target: Value, args: Vec<Value>, result: Kind) -> Value {
        let (id, returns) = (self.reserve_function(), Returns::Plain(Kind::Word));
        let thunk = self.build_function(id, vec![Kind::Word], returns, |this, params| {
            let args = (0..args.len())
                .map(|index| this.word(Op::Load(params[0], int(index))))
                .collect();
            let value = this.call(target, args, Returns::Plain(result));
            this.emit(Stmt::Return(value));
        });
        let args = self.scratch(args);
        let value = self.runtime("ss_ffi_call", &[thunk.code, args]);
        self.compute(result, Op::Copy(value))
    }

    fn about_function(&self, before: &str, after: &str) -> Template {
        Template::new("ffi: ")
            .text(before)
            .name(self.world.package(), &self.name)
            .text(after)
    }

    fn convert_argument(&mut self, param: &str, ty: &CType, value: Value) -> Value {
        let argument = format!("argument {param} of ");
        match ty {
            CType::Scalar(name) => {
                self.check_range(scalar(name), value, self.about_function(&argument, " is"));
                value
            }
            CType::Str => self.c_string(&argument, value),
            CType::OptStr => self.if_present(value, |this| {
                let text = this.word(Op::Load(value, PAYLOAD));
                this.c_string(&argument, text)
            }),
            CType::List(name) => {
                let element = scalar(name);
                if element.range.is_some() {
                    let length = self.length(value);
                    self.count(ZERO, length, |this, at, _| {
                        let number = this.word(Op::Element(value, at));
                        this.check_range(
                            element,
                            number,
                            this.about_function(&argument, " has an element"),
                        );
                    });
                }
                let is_float = Value::Int(name.starts_with('F').into());
                self.runtime(
                    "ss_ffi_array",
                    &[value, Value::Int(element.bytes), is_float],
                )
            }
        }
    }

    fn check_range(&mut self, ty: &Scalar, value: Value, subject: Template) {
        let Some((least, most)) = ty.range else {
            return;
        };
        let not_below = self.binary(Binary::Le, Value::Int(least), value);
        let not_above = self.binary(Binary::Le, value, Value::Int(most));
        let fits = self.binary(Binary::And, not_below, not_above);
        let message =
            subject
                .text(" out of range for ")
                .text(ty.name)
                .listing([("value", &Ty::Int, value)]);
        self.check(CheckKind::Entry, fits, |this| this.trap(message));
    }

    fn c_string(&mut self, argument: &str, text: Value) -> Value {
        let pointer = self.runtime("ss_ffi_text", &[text]);
        self.nonzero(
            pointer,
            self.about_function(argument, " contains a NUL byte"),
        )
    }

    fn nonzero(&mut self, value: Value, message: Template) -> Value {
        self.check(CheckKind::Other, value, |this| this.trap(message));
        value
    }

    /// Zero for zero, and otherwise what `convert` gives.
    fn if_present(&mut self, value: Value, convert: impl FnOnce(&mut Self) -> Value) -> Value {
        let result = self.var_with(Kind::Word, ZERO);
        self.when(value, |this| {
            let converted = convert(this);
            this.assign(result, converted);
        });
        Value::Var(result)
    }

    fn convert_result(&mut self, ty: &CType, value: Value) -> Value {
        let copied = |this: &mut Self| {
            let text = this.runtime("ss_ffi_str", &[value]);
            this.nonzero(
                text,
                this.about_function("", " returned a string that is not valid UTF-8"),
            )
        };
        match ty {
            CType::Str => {
                self.nonzero(value, self.about_function("", " returned a null string"));
                copied(self)
            }
            CType::OptStr => self.if_present(value, |this| {
                let text = copied(this);
                this.some(text)
            }),
            CType::Scalar(name) if name == "Unit" => UNIT,
            CType::Scalar(name) if name == "U64" => {
                let fits = self.binary(Binary::Le, ZERO, value);
                self.check(CheckKind::Other, fits, |this| this.trap_unsigned(value));
                value
            }
            _ => value,
        }
    }

    /// A number too big for `Int` is written as its tens and its last digit, which both fit.
    fn trap_unsigned(&mut self, value: Value) {
        let half = self.binary(Binary::Shr, value, ONE);
        let tens = self.binary(Binary::Div, half, Value::Int(5));
        let rounded = self.binary(Binary::WrappingMul, tens, Value::Int(10));
        let digit = self.binary(Binary::WrappingSub, value, rounded);
        let message = self.about_function("result of ", " is out of range for Int (value = ");
        self.trap(
            message
                .show(NESTED, &Ty::Int, tens)
                .show(NESTED, &Ty::Int, digit)
                .text(")"),
        );
    }
}
