//! Makes instances of generic functions, for the types at which each package calls them.
//!
//! An instance is the generic function's IR with its descriptors as constants, so it behaves the
//! same, and takes the same arguments. It is made if the function applies an operator or a trait's
//! method through a descriptor, or calls one that does. It belongs to the package that asks for it,
//! and follows from that package and its dependencies alone. Tests ask for none, so a package has
//! the same instances with its tests and without.
//!
//! The same rewriting compares records and tuples field by field in code that is not generic.

mod calls;
mod descriptor;
mod fold;
mod natural;

pub use calls::Dispatching;

use crate::code::Code;
use crate::{Definition, DefinitionKind, Repetition, edit};
use descriptor::Descriptor;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};
use sspur_counters::count;
use sspur_library::abi::sites::{INSTANCE, INSTANCE_DIGITS};
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

/// The size of the largest function that has instances.
const MAX_SIZE: u32 = 1500;
/// The most instances on the way from a package's own function to another instance.
const MAX_DEPTH: u32 = 8;
/// The sizes of a package's instances add up to at most this and the size of its own functions.
const ALLOWANCE: u32 = 20_000;

/// A definition of a program.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub package: &'a str,
    pub definition: &'a Definition,
    /// Its encoded IR.
    pub code: &'a [u8],
}

/// What changes in a program. Each number is a place among its [`Source`]s.
#[derive(Default)]
pub struct Instances {
    /// The definitions that have changed, as by calling instances.
    pub callers: Vec<(usize, Definition)>,
    /// Each instance, after a definition of the package that it belongs to.
    pub instances: Vec<(usize, Definition)>,
}

/// The instances of a program, whose `sources` come package by package. It recurses as deeply as
/// the source nests.
pub fn instantiate(sources: &[Source]) -> Instances {
    let mut made = Instances::default();
    let data = (0..sources.len()).filter(|&at| sources[at].definition.kind == DefinitionKind::Data);
    let mut package = Package {
        sources,
        generics: generics_that_gain(sources),
        data: by_symbol(sources, data),
        decoded: FxHashMap::default(),
        asker: 0,
        depth: 0,
        allowance: 0,
        requested: FxHashSet::default(),
        pending: VecDeque::new(),
    };
    let mut start = 0;
    for members in sources.chunk_by(|a, b| a.package == b.package) {
        package.instantiate(start..start + members.len(), &mut made);
        start += members.len();
    }
    made
}

type Places<'a> = FxHashMap<&'a str, usize>;

fn by_symbol<'a>(sources: &[Source<'a>], places: impl Iterator<Item = usize>) -> Places<'a> {
    places
        .map(|at| (sources[at].definition.symbol.as_str(), at))
        .collect()
}

fn generics_that_gain<'a>(sources: &[Source<'a>]) -> Places<'a> {
    let definition = |at: usize| sources[at].definition;
    let fits =
        |&at: &usize| !definition(at).descriptors.is_empty() && definition(at).size <= MAX_SIZE;
    let mut generics = by_symbol(sources, (0..sources.len()).filter(fits));
    let calls = generics.values().flat_map(|&caller| {
        let references = definition(caller).references.iter();
        let callees = references.filter_map(|symbol| generics.get(symbol.as_str()));
        callees.map(move |&callee| (callee as u32, caller as u32))
    });
    let mut gains: Vec<_> = sources
        .iter()
        .map(|it| it.definition.dispatching.by_variable)
        .collect();
    edit::spread(&mut gains, calls);
    generics.retain(|_, at| gains[*at]);
    generics
}

/// An instance that something calls, and that is still to be made.
struct Request {
    symbol: SmolStr,
    generic: usize,
    descriptors: Vec<Descriptor>,
    asker: usize,
    depth: u32,
}

/// The program, and the instances of the package whose turn it is.
struct Package<'a> {
    sources: &'a [Source<'a>],
    generics: Places<'a>,
    /// Types, and tables of impls.
    data: Places<'a>,
    decoded: FxHashMap<usize, Rc<Code>>,
    /// The package's function that has led to the code being folded, through `depth` instances.
    asker: usize,
    depth: u32,
    allowance: u32,
    requested: FxHashSet<SmolStr>,
    pending: VecDeque<Request>,
}

impl Package<'_> {
    fn instantiate(&mut self, members: Range<usize>, made: &mut Instances) {
        let sources = self.sources;
        let functions =
            members.filter(|&at| sources[at].definition.kind == DefinitionKind::Function);
        let sizes = functions.clone().map(|at| sources[at].definition.size);
        (self.allowance, self.depth) = (sizes.fold(ALLOWANCE, u32::saturating_add), 0);
        for at in functions {
            let old = sources[at].definition;
            let may_run_often = old.inlinable || old.repetition != Repetition::None;
            if (may_run_often && old.dispatching.on_object)
                || old.references.iter().any(|it| self.generic(it).is_some())
            {
                self.asker = at;
                if let (code, true) = fold::fold(self, self.decode(at), std::iter::empty()) {
                    count!("plan.callers_rewritten");
                    let new = Definition::new(old.name.clone(), old.kind, old.span, &code);
                    made.callers.push((at, new));
                }
            }
        }
        while let Some(request) = self.pending.pop_front() {
            made.instances.push((request.asker, self.make(request)));
        }
    }

    fn make(&mut self, request: Request) -> Definition {
        count!("plan.instances");
        (self.asker, self.depth) = (request.asker, request.depth);
        let parameters = self.descriptors(request.generic).zip(request.descriptors);
        let (mut code, _) = fold::fold(self, self.decode(request.generic), parameters);
        code.symbol = request.symbol;
        let [generic, asker] = [request.generic, request.asker].map(|at| self.sources[at]);
        // A position is one in the source of the package that holds the definition.
        let span = match generic.package == asker.package {
            true => generic.definition.span,
            false => asker.definition.span,
        };
        let name = generic.definition.name.clone();
        Definition::new(name, DefinitionKind::Function, span, &code)
    }

    fn decode(&self, at: usize) -> Code {
        crate::decode(&mut { self.sources[at].code }).expect("lowering wrote this IR")
    }

    /// The place of the function `symbol`, if it gains from instances.
    fn generic(&self, symbol: &str) -> Option<usize> {
        self.generics.get(symbol).copied()
    }

    fn descriptors(&self, generic: usize) -> Range<u32> {
        self.sources[generic].definition.descriptors.clone()
    }

    /// The code of a type, or of a table of impls.
    fn data(&mut self, symbol: &str) -> Option<Rc<Code>> {
        let at = *self.data.get(symbol)?;
        if !self.decoded.contains_key(&at) {
            self.decoded.insert(at, Rc::new(self.decode(at)));
        }
        self.decoded.get(&at).cloned()
    }

    /// The symbol of an instance, which will be made. `None` if that would pass a limit.
    fn instance(&mut self, generic: usize, descriptors: Vec<Descriptor>) -> Option<SmolStr> {
        let definition = self.sources[generic].definition;
        let identity = (self.sources[self.asker].package, &descriptors);
        let digest = blake3::hash(&crate::encode(&identity)).to_hex();
        let symbol = format_smolstr!(
            "{}{INSTANCE}{}",
            definition.symbol,
            &digest[..INSTANCE_DIGITS]
        );
        if !self.requested.contains(&symbol) {
            let left = self.allowance.checked_sub(definition.size);
            self.allowance = left.filter(|_| self.depth < MAX_DEPTH)?;
            self.requested.insert(symbol.clone());
            self.pending.push_back(Request {
                symbol: symbol.clone(),
                generic,
                descriptors,
                asker: self.asker,
                depth: self.depth + 1,
            });
        }
        Some(symbol)
    }
}
