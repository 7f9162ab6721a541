//! Lowers a checked package to IR, one self-contained [`Code`] per definition.
//!
//! A [`Lowerer`] makes one definition. Each file here gives it one part of the language; the
//! layout of the values that they build is described in `docs/runtime.md`.

mod analysis;
mod blocks;
mod builder;
mod builtins;
mod calls;
mod closures;
mod conditions;
mod conduct;
mod constants;
mod contracts;
mod control;
mod data;
mod descriptors;
mod explain;
mod expr;
mod foreign;
mod functions;
mod handlers;
mod invariants;
mod locals;
mod loops;
mod operators;
mod options;
mod ownership;
mod patterns;
mod pipelines;
mod refinements;
mod shortcuts;
mod sites;
mod streams;
mod template;
mod traits;
mod tree;
mod updates;
mod world;

pub(crate) use constants::Constants;
pub(crate) use world::{descriptor_count, returns};

use crate::code::{Code, Export, Function, FunctionId, Stmt, Value, walk};
use crate::{Claim, Definition, DefinitionKind, Lowered, Main, Positions, symbols};
use builder::Frame;
use locals::Scope;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};
use sspur_check::hir::{Contract, Item, ItemKind};
use sspur_check::interface::{Head, Interface, Interfaces, Shape};
use sspur_check::ty::Name;
use sspur_counters::count;
use sspur_syntax::Span;
use world::World;

#[derive(Default)]
pub struct Options<'a> {
    /// Adds lines and variable names, and leaves out fusion and updates in place.
    pub debug: Option<DebugSource<'a>>,
    /// Also checks each callee's entry conditions at the call, and records [`Claim`]s.
    pub verify: bool,
}

pub struct DebugSource<'a> {
    pub path: String,
    pub text: &'a str,
}

/// Lowers the items of a package that checked without errors. It recurses as deeply as the source nests.
pub fn lower(
    items: &[Item],
    interface: &Interface,
    dependencies: &dyn Interfaces,
    options: &Options,
) -> Lowered {
    let world = World::new(interface, dependencies, options);
    let mut drafts: Vec<Draft> = in_running_order(items, interface)
        .map(|item| lower_item(&world, item))
        .collect();
    drafts.extend(type_descriptors(&world));
    drafts.extend(impl_tables(&world));
    count_recursive_calls(&mut drafts);

    let mut libraries: Vec<String> = items.iter().filter_map(foreign::library).collect();
    libraries.sort();
    libraries.dedup();
    let main = interface
        .functions
        .get("main")
        .map(|main| match world::parameters(main).len() {
            0 => Main::Runnable(world::returns(main)),
            _ => Main::HasParameters,
        });
    let definitions = drafts.into_iter().map(Draft::encode).collect();
    Lowered {
        definitions,
        main,
        libraries,
    }
}

/// Examples by their function's name, then everything else as written. The examples of a function
/// with bounds count as ordinary tests, as they do in the public compiler's reports.
fn in_running_order<'a>(
    items: &'a [Item],
    interface: &Interface,
) -> impl Iterator<Item = &'a Item> {
    let has_bounds = |function: &str| {
        let generics = interface
            .functions
            .get(function)
            .map_or(&[][..], |signature| &signature.generics);
        generics.iter().any(|generic| !generic.bounds.is_empty())
    };
    let mut items: Vec<&Item> = items.iter().collect();
    items.sort_by_key(|item| match &item.kind {
        ItemKind::Example {
            function, number, ..
        } if !has_bounds(function) => (false, function.as_str(), *number),
        _ => (true, "", 0),
    });
    items.into_iter()
}

fn lower_item<'a>(world: &'a World<'a>, item: &'a Item) -> Draft {
    let package = world.package();
    let mut lowerer = Lowerer::new(world, item.span);
    let (name, symbol, kind, function) = match &item.kind {
        ItemKind::Function { name, body } => {
            let function = lowerer.named_function(name, &world.own.functions[name], body);
            (
                name.clone(),
                symbols::function(package, name),
                DefinitionKind::Function,
                function,
            )
        }
        ItemKind::Extern { name, foreign } => {
            let function = lowerer.foreign_function(name, &world.own.functions[name], foreign);
            (
                name.clone(),
                symbols::function(package, name),
                DefinitionKind::Function,
                function,
            )
        }
        ItemKind::ImplMethod {
            head,
            of_trait,
            name,
            body,
        } => {
            let found = world
                .find_impl(of_trait, head)
                .and_then(|found| found.method(name));
            let signature = found.expect("the interface lists each written method");
            let function = lowerer.named_function(name, signature, body);
            let symbol = symbols::impl_method(package, name, head, of_trait);
            let (Head::Builtin(owner) | Head::Named(Name { name: owner, .. })) = head;
            (
                format_smolstr!("{owner}.{name}"),
                symbol,
                DefinitionKind::Function,
                function,
            )
        }
        ItemKind::DefaultMethod {
            of_trait,
            name,
            body,
        } => {
            let signature = world.trait_method(&world.own_name(of_trait), name);
            let function = lowerer.named_function(name, signature, body);
            let symbol = symbols::default_method(package, name);
            (
                format_smolstr!("{of_trait}.{name}"),
                symbol,
                DefinitionKind::Function,
                function,
            )
        }
        ItemKind::Test { name, body } => {
            let function = lowerer.test(name, body);
            (
                name.clone(),
                symbols::function(package, name),
                DefinitionKind::Test,
                function,
            )
        }
        ItemKind::Example {
            function,
            number,
            body,
        } => {
            let name = format_smolstr!("{function}.ex{number}");
            let symbol = symbols::example(package, function, *number);
            let function = lowerer.test(&name, body);
            (name, symbol, DefinitionKind::Test, function)
        }
    };
    let runs_once = kind == DefinitionKind::Test && lowerer.has_no_loop();
    let export = if runs_once {
        Export::Once(function)
    } else {
        Export::Function(function)
    };
    Draft {
        descriptors: descriptors::among_parameters(world, item),
        ..lowerer.finish(name, symbol, kind, export)
    }
}

fn type_descriptors<'a>(world: &'a World<'a>) -> impl Iterator<Item = Draft> {
    let types = world.own.types.iter();
    types
        .filter(|(_, def)| !matches!(def.shape, Shape::Alias { .. }))
        .map(|(name, def)| {
            let mut lowerer = Lowerer::new(world, Span::default());
            let qualified = world.own_name(name);
            let export = Export::Data(lowerer.type_definition(&qualified, def));
            lowerer.finish(
                name.clone(),
                symbols::type_descriptor(&qualified),
                DefinitionKind::Data,
                export,
            )
        })
}

fn impl_tables<'a>(world: &'a World<'a>) -> impl Iterator<Item = Draft> {
    world.own.traits.iter().flat_map(move |(name, def)| {
        def.methods.iter().map(move |method| {
            let mut lowerer = Lowerer::new(world, Span::default());
            let export = Export::Data(lowerer.impl_table(&world.own_name(name), &method.name));
            let symbol = symbols::impl_table(world.package(), &method.name);
            lowerer.finish(
                format_smolstr!("{name}.{}", method.name),
                symbol,
                DefinitionKind::Data,
                export,
            )
        })
    })
}

/// Makes every function on a cycle of references count its nested calls. Packages have no cycles,
/// so any other runaway recursion passes through a call of a function value, which counts too.
fn count_recursive_calls(drafts: &mut [Draft]) {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: FxHashMap<SmolStr, NodeIndex> = drafts
        .iter()
        .map(|draft| (draft.code.symbol.clone(), graph.add_node(())))
        .collect();
    for (from, draft) in drafts.iter().enumerate() {
        for to in draft
            .code
            .references()
            .iter()
            .filter_map(|symbol| nodes.get(symbol))
        {
            count!("lower.edges");
            graph.add_edge(NodeIndex::new(from), *to, ());
        }
    }
    for cycle in petgraph::algo::kosaraju_scc(&graph) {
        if cycle.len() > 1 || graph.contains_edge(cycle[0], cycle[0]) {
            cycle
                .iter()
                .for_each(|node| drafts[node.index()].count_calls());
        }
    }
}

/// A definition before it is known whether it is recursive.
struct Draft {
    name: SmolStr,
    kind: DefinitionKind,
    span: Span,
    positions: Positions,
    claims: Vec<Claim>,
    overflow: Option<Value>,
    descriptors: std::ops::Range<u32>,
    code: Code,
}

impl Draft {
    fn count_calls(&mut self) {
        if let Export::Function(id) = self.code.export {
            self.code.functions[id.0 as usize].overflow = self.overflow;
        }
    }

    fn encode(self) -> Definition {
        let definition = Definition::new(self.name, self.kind, self.span, &self.code);
        count!("lower.instructions", definition.size);
        Definition {
            positions: self.positions,
            claims: self.claims,
            descriptors: self.descriptors,
            ..definition
        }
    }
}

/// The state of lowering one definition.
struct Lowerer<'a> {
    world: &'a World<'a>,
    constants: Constants,
    /// A function's place is reserved before its body is made.
    functions: Vec<Option<Function>>,
    /// The functions under construction, each a closure of the one before.
    frames: Vec<Frame>,
    scope: Scope<'a>,
    /// The named function that the current code stands in.
    name: SmolStr,
    /// The position of the expression being lowered, for claims.
    span: Span,
    item_span: Span,
    here: sites::Here,
    positions: Positions,
    checks: u32,
    claims: Vec<Claim>,
    /// The functions that check refinements out of line: by type, variant and, for a `with`, field.
    checkers: FxHashMap<(Name, u32, Option<usize>), FunctionId>,
    /// The static data of each refinement that a descriptor mentions.
    clauses: FxHashMap<*const Contract, Value>,
    /// Whether the current code may be given records whose refinements do not hold.
    on_outside_data: bool,
}

impl<'a> Lowerer<'a> {
    fn new(world: &'a World<'a>, span: Span) -> Self {
        Lowerer {
            world,
            constants: Constants::default(),
            functions: Vec::new(),
            frames: Vec::new(),
            scope: Scope::default(),
            name: SmolStr::default(),
            span,
            item_span: span,
            here: sites::Here {
                owner: None,
                offset: span.start,
            },
            positions: Positions::default(),
            checks: 0,
            claims: Vec::new(),
            checkers: FxHashMap::default(),
            clauses: FxHashMap::default(),
            on_outside_data: false,
        }
    }

    /// Whether the definition is one function, without a loop.
    fn has_no_loop(&self) -> bool {
        let [Some(only)] = &self.functions[..] else {
            return false;
        };
        let mut loops = false;
        walk(&only.body, &mut |stmt| {
            loops |= matches!(stmt, Stmt::Loop(_))
        });
        !loops
    }

    fn finish(
        mut self,
        name: SmolStr,
        symbol: SmolStr,
        kind: DefinitionKind,
        export: Export,
    ) -> Draft {
        let overflow = (kind == DefinitionKind::Function).then(|| self.overflow_message());
        // The other functions are numbered before the lambdas that have none.
        if !self.positions.functions.is_empty() {
            self.positions
                .functions
                .resize(self.functions.len(), Default::default());
        }
        let functions = self.functions.into_iter();
        let code = Code {
            symbol,
            export,
            functions: functions
                .map(|slot| slot.expect("each reserved function is built"))
                .collect(),
            globals: self.constants.finish(),
            checks: self.checks,
            file: self
                .world
                .options
                .debug
                .as_ref()
                .map(|source| source.path.clone()),
        };
        Draft {
            name,
            kind,
            span: self.item_span,
            positions: self.positions,
            claims: self.claims,
            overflow,
            descriptors: 0..0,
            code,
        }
    }
}
