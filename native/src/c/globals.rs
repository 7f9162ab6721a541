//! Declares each function and constant that a unit uses, once, when it is first used.

use super::literal;
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_ir::code::{CType, FunctionId, Global, GlobalId, Kind, Returns, Value};
use sspur_ir::primitive::Code;
use std::fmt::Write;

/// The top of a unit's C.
#[derive(Default)]
pub(super) struct Declarations {
    pub text: String,
    symbols: FxHashSet<String>,
    /// Equal constants share a name, whichever definitions they come from.
    constants: FxHashMap<String, String>,
    names: u32,
}

impl Declarations {
    /// Adds `declaration` unless `symbol` has one.
    pub fn declare(&mut self, symbol: &str, declaration: impl FnOnce() -> String) {
        if !self.symbols.contains(symbol) {
            self.symbols.insert(symbol.to_owned());
            self.text += &declaration();
            self.text += ";\n";
        }
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("G{}", self.names)
    }

    fn constant(&mut self, elements: String) -> String {
        if let Some(name) = self.constants.get(&elements) {
            return name.clone();
        }
        let name = self.fresh_name();
        // C has no empty array.
        let filler = if elements.is_empty() { "0" } else { "" };
        let _ = writeln!(self.text, "static const W {name}[]={{{elements}{filler}}};");
        self.constants.insert(elements, name.clone());
        name
    }
}

pub(super) fn c_type(kind: Kind) -> &'static str {
    match kind {
        Kind::Word => "W",
        Kind::Float => "double",
    }
}

pub(super) fn foreign_type(ty: CType) -> &'static str {
    match ty {
        CType::I8 => "signed char",
        CType::I16 => "short",
        CType::I32 => "int",
        CType::I64 => "long long",
        CType::U8 => "unsigned char",
        CType::U16 => "unsigned short",
        CType::U32 => "unsigned",
        CType::U64 => "unsigned long long",
        CType::F32 => "float",
        CType::F64 => "double",
        CType::Bool => "_Bool",
        CType::Pointer => "void*",
        CType::Void => "void",
    }
}

pub(super) fn result_type(returns: Returns) -> &'static str {
    match returns {
        Returns::Plain(kind) => c_type(kind),
        Returns::Status => "R",
        // With `noreturn`, the mark after the call would be dropped.
        Returns::Never => "__attribute__((cold))void",
    }
}

/// A parenthesised list of parameters.
pub(super) fn parameter_list(params: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let params: Vec<_> = params
        .into_iter()
        .map(|param| param.as_ref().to_owned())
        .collect();
    format!(
        "({})",
        if params.is_empty() {
            "void".into()
        } else {
            params.join(",")
        }
    )
}

fn prototype(name: &str, params: &[Kind], returns: Returns) -> String {
    format!(
        "{} {name}{}",
        result_type(returns),
        parameter_list(params.iter().map(|kind| c_type(*kind)))
    )
}

/// Above this many globals, a definition's constants are pooled.
const POOLED_FROM: usize = 256;

/// All of one definition's constants, as an array of words and an array of bytes. A C compiler
/// spends far more on each object than on each element.
struct Pool {
    name: String,
    words: String,
    length: usize,
    bytes: Vec<u8>,
}

/// The globals of one definition.
pub(super) struct Globals<'a> {
    code: &'a Code,
    pub declarations: &'a mut Declarations,
    /// The C expression for each that has been declared.
    names: Vec<Option<String>>,
    declared: Vec<bool>,
    undefined: Vec<FunctionId>,
    pool: Option<Pool>,
}

impl<'a> Globals<'a> {
    pub fn new(code: &'a Code, declarations: &'a mut Declarations) -> Self {
        let (names, declared) = (
            vec![None; code.globals.len()],
            vec![false; code.functions.len()],
        );
        let pool = (code.globals.len() > POOLED_FROM).then(|| Pool {
            name: declarations.fresh_name(),
            words: String::new(),
            length: 0,
            bytes: Vec::new(),
        });
        Globals {
            pool,
            code,
            declarations,
            names,
            declared,
            undefined: Vec::new(),
        }
    }

    /// Declares the pool, now that nothing more will use it.
    pub fn finish(self) {
        if let Some(Pool {
            name, words, bytes, ..
        }) = self.pool
        {
            let bytes = literal::string(&bytes);
            let _ = writeln!(
                self.declarations.text,
                "static const char {name}B[]={bytes};\nstatic const W {name}[]={{{words}0}};"
            );
        }
    }

    /// A function of this definition that something has used and that is not yet written.
    pub fn next_undefined(&mut self) -> Option<FunctionId> {
        self.undefined.pop()
    }

    pub fn local_function(&mut self, id: FunctionId) -> String {
        let name = self.code.function_symbol(id).to_string();
        if !std::mem::replace(&mut self.declared[id.0 as usize], true) {
            let is_exported = self.code.export.function() == Some(id);
            let storage = if is_exported { "" } else { "static " };
            let signature = self.code.functions[id.0 as usize].signature();
            self.declarations.declare(&name, || {
                storage.to_owned() + &prototype(&name, &signature.params, signature.returns)
            });
            self.undefined.push(id);
        }
        name
    }

    /// An expression of pointer or function type for the global's address.
    pub fn name(&mut self, id: GlobalId) -> &str {
        if self.names[id.0 as usize].is_none() {
            self.names[id.0 as usize] = Some(self.declare(&self.code.globals[id.0 as usize]));
        }
        self.names[id.0 as usize].as_deref().unwrap_or_default()
    }

    /// The name of a function of two words that has no effect and is seldom called.
    pub fn fallback(&mut self, id: GlobalId) -> &str {
        if let Global::Runtime { symbol, .. } = &self.code.globals[id.0 as usize] {
            self.declarations.declare(symbol, || {
                format!("__attribute__((pure,cold))W {symbol}(W,W)")
            });
        }
        self.name(id)
    }

    fn declare(&mut self, global: &Global) -> String {
        match global {
            Global::Function {
                symbol,
                params,
                returns,
            } => {
                self.declarations
                    .declare(symbol, || prototype(symbol, params, *returns));
                symbol.to_string()
            }
            Global::Runtime {
                symbol,
                params,
                returns,
            } => {
                self.declarations.declare(symbol, || {
                    prototype(symbol, &vec![Kind::Word; *params as usize], *returns)
                });
                symbol.to_string()
            }
            // Under a name of our own, so that C's idea of the symbol cannot conflict.
            Global::Foreign {
                symbol,
                params,
                result,
            } => {
                let name = self.declarations.fresh_name();
                let params = parameter_list(params.iter().map(|param| foreign_type(*param)));
                let (result, symbol) = (foreign_type(*result), literal::string(symbol.as_bytes()));
                let declaration = format!(
                    "__attribute__((visibility(\"default\"))){result} {name}{params}__asm__({symbol})"
                );
                self.declarations.declare(&name, || declaration);
                name
            }
            Global::Local(id) => self.local_function(*id),
            Global::Data { symbol, offset } => {
                self.declarations
                    .declare(symbol, || format!("extern const W {symbol}[]"));
                if *offset == 0 {
                    symbol.to_string()
                } else {
                    format!("({symbol}+{offset})")
                }
            }
            Global::Words(words) => {
                let elements = self.elements(words);
                let Some(pool) = &mut self.pool else {
                    return self.declarations.constant(elements);
                };
                pool.words += &elements;
                pool.length += words.len();
                format!("({}+{})", pool.name, pool.length - words.len())
            }
            Global::Bytes(bytes) => {
                let Some(pool) = &mut self.pool else {
                    return literal::string(bytes);
                };
                pool.bytes.extend(bytes);
                format!("({}B+{})", pool.name, pool.bytes.len() - bytes.len())
            }
            Global::Flag(_) => {
                let name = self.declarations.fresh_name();
                self.declarations
                    .declare(&name, || format!("static W {name}[1]"));
                name
            }
        }
    }

    /// Each word, with a comma after it.
    pub fn elements(&mut self, words: &[Value]) -> String {
        let mut text = String::new();
        for word in words {
            match *word {
                Value::Int(n) => text += &literal::int(n),
                Value::Float(bits) => text += &literal::int(bits as i64),
                Value::Global(id) => drop(write!(text, "(W){}", self.name(id))),
                Value::Var(_) => unreachable!("static data holds only constants"),
            }
            text.push(',');
        }
        text
    }
}
