//! One unit as an object. It defines what the unit exports, and then whatever that turns out to use.

use crate::elf::{Address, Constants, Object, Symbol, Visibility, Word};
use crate::inline::Candidates;
use crate::{Error, Generated, calls, function, x86_64};
use cranelift_codegen::Context;
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use object::SymbolKind;
use rustc_hash::FxHashSet;
use sspur_ir::Role;
use sspur_ir::code::{Export, FunctionId, Global, GlobalId, Site, Value};
use sspur_ir::primitive::Part;
use std::time::Instant;

/// A part's place in its unit.
pub(crate) type PartId = usize;

/// A function that has a symbol and no code yet.
enum Body {
    Function(PartId, FunctionId),
    /// C's `main`, which calls the entry.
    Main(Symbol),
    /// See [`calls::define_preserving_call`].
    PreservingCall(Symbol),
}

pub(crate) struct Unit<'a> {
    pub parts: &'a [Part],
    pub object: Object,
    pub candidates: Candidates<'a>,
    /// The parts that have been inlined in the current function.
    pub inlined: Vec<PartId>,
    /// Those of the current function's calls.
    pub sites: Vec<Site>,
    /// For each part, the address of each global that has been used.
    addresses: Vec<Vec<Option<Address>>>,
    constants: Vec<Option<Constants>>,
    defined: FxHashSet<Symbol>,
    undefined: Vec<(Symbol, Body)>,
}

pub(crate) fn compile(parts: &[Part], keeps_frames: bool) -> Result<Generated, Error> {
    let isa = x86_64::isa()?;
    let unused = |part: &Part| vec![None; part.code.globals.len()];
    let mut unit = Unit {
        parts,
        object: Object::new(&*isa)?,
        candidates: Candidates::among(if keeps_frames { &[] } else { parts }),
        inlined: Vec::new(),
        sites: Vec::new(),
        addresses: parts.iter().map(unused).collect(),
        constants: vec![None; parts.len()],
        defined: FxHashSet::default(),
        undefined: Vec::new(),
    };
    let (mut context, mut builder_context) = (Context::new(), FunctionBuilderContext::new());
    let (mut times, mut inlined) = (Vec::new(), Vec::new());
    for part in (0..parts.len()).filter(|&part| parts[part].role != Role::Copy) {
        unit.export(part)?;
        while let Some((symbol, body)) = unit.undefined.pop() {
            let (start, name) = (Instant::now(), unit.object.name(symbol));
            context.clear();
            context.func.signature.call_conv = CallConv::SystemV;
            let mut builder = FunctionBuilder::new(&mut context.func, &mut builder_context);
            match body {
                Body::Function(part, id) => function::define(&mut unit, &mut builder, part, id)?,
                Body::Main(entry) => calls::define_main(&mut builder, entry),
                Body::PreservingCall(callee) => calls::define_preserving_call(&mut builder, callee),
            }
            builder.finalize(isa.frontend_config());
            unit.object
                .define_function(symbol, &mut context, &unit.sites, &*isa)?;
            unit.sites.clear();
            let callees = unit
                .inlined
                .drain(..)
                .map(|callee| &parts[callee].code.symbol);
            inlined.extend(callees.map(|callee| (callee.clone(), name.clone())));
            times.push((name, start..Instant::now()));
        }
    }
    Ok(Generated {
        object: unit.object.finish()?,
        times,
        inlined,
    })
}

impl Unit<'_> {
    fn export(&mut self, part: PartId) -> Result<(), Error> {
        let code = &self.parts[part].code;
        match &code.export {
            Export::Function(id) | Export::Once(id) => drop(self.function(part, *id)),
            Export::Main(id) => {
                let entry = self.function(part, *id);
                self.need("main", Visibility::Hidden, Body::Main(entry));
            }
            Export::Data(values) => {
                let symbol = self
                    .object
                    .symbol(&code.symbol, SymbolKind::Data, Visibility::Hidden);
                let (words, section) = (self.words(part, values)?, self.constants(part));
                self.object.define_words(symbol, section, &words)?;
            }
        }
        Ok(())
    }

    fn need(&mut self, name: &str, visibility: Visibility, body: Body) -> Symbol {
        let symbol = self.object.symbol(name, SymbolKind::Text, visibility);
        if self.defined.insert(symbol) {
            self.undefined.push((symbol, body));
        }
        symbol
    }

    fn function(&mut self, part: PartId, id: FunctionId) -> Symbol {
        let Part { role, code, .. } = &self.parts[part];
        let (name, body) = (code.function_symbol(id), Body::Function(part, id));
        match (code.export.function() == Some(id), role) {
            (true, Role::Copy) => self.hidden_function(&name),
            (true, _) => self.need(&name, Visibility::Hidden, body),
            (false, _) => self.need(&name, Visibility::Local, body),
        }
    }

    fn hidden_function(&mut self, name: &str) -> Symbol {
        self.object
            .symbol(name, SymbolKind::Text, Visibility::Hidden)
    }

    /// A function that may be in a shared library.
    pub fn foreign_function(&mut self, name: &str) -> Symbol {
        self.object
            .symbol(name, SymbolKind::Text, Visibility::Default)
    }

    /// A function of this object that calls the runtime's function `id`, and changes no register.
    pub fn preserving_call(&mut self, part: PartId, id: GlobalId) -> Result<Symbol, Error> {
        let callee = self.address(part, id)?.symbol;
        let name = format!("{}$preserving", self.object.name(callee));
        Ok(self.need(&name, Visibility::Local, Body::PreservingCall(callee)))
    }

    fn constants(&mut self, part: PartId) -> Constants {
        let owner = &self.parts[part].code.symbol;
        *self.constants[part].get_or_insert_with(|| self.object.constants(owner))
    }

    pub fn address(&mut self, part: PartId, id: GlobalId) -> Result<Address, Error> {
        if let Some(address) = self.addresses[part][id.0 as usize] {
            return Ok(address);
        }
        let address = match &self.parts[part].code.globals[id.0 as usize] {
            Global::Function { symbol, .. } | Global::Runtime { symbol, .. } => {
                self.hidden_function(symbol).into()
            }
            Global::Foreign { symbol, .. } => self.foreign_function(symbol).into(),
            Global::Local(id) => self.function(part, *id).into(),
            Global::Data { symbol, offset } => Address {
                symbol: self
                    .object
                    .symbol(symbol, SymbolKind::Data, Visibility::Hidden),
                offset: i64::from(*offset) * i64::from(crate::elf::WORD_BYTES),
            },
            Global::Words(values) => {
                let (words, section) = (self.words(part, values)?, self.constants(part));
                self.object.add_words(section, &words)?
            }
            Global::Bytes(bytes) => {
                let section = self.constants(part);
                self.object.add_bytes(section, bytes)
            }
            Global::Flag(_) => self.object.add_flag(),
        };
        self.addresses[part][id.0 as usize] = Some(address);
        Ok(address)
    }

    /// Never empty, so that two constants never have one address.
    fn words(&mut self, part: PartId, values: &[Value]) -> Result<Vec<Word>, Error> {
        let word = |value: &Value| match *value {
            Value::Int(number) => Ok(Word::Bits(number)),
            Value::Float(bits) => Ok(Word::Bits(bits as i64)),
            Value::Global(id) => self.address(part, id).map(Word::Address),
            Value::Var(_) => unreachable!("static data holds only constants"),
        };
        let values = if values.is_empty() {
            &[Value::Int(0)]
        } else {
            values
        };
        values.iter().map(word).collect()
    }
}
