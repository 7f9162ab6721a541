//! Assembles functions into modules with tests, a root package over them, and a program that depends on it.

use super::Options;
use super::draft::{Draft, RESULT};
use super::eval::{Value, evaluate};
use super::model::*;
use super::number::Number;
use super::shapes::{COMPOSE, GROW_TREE, MAKE_RECORDS, SHAPES, Shape};
use super::{sspur, words};
use crate::Error;
use crate::random::Random;
use std::collections::{BTreeSet, HashSet};

/// The mean number of functions in four modules.
const FUNCTIONS_IN_FOUR_MODULES: usize = 175;
/// Tests are added until they reach one function in this many.
const TESTED_ONE_IN: usize = 7;
/// Each function of the root package covers this many modules.
const MODULES_PER_FEATURE: usize = 10;

pub struct Assembly {
    pub library: Library,
    pub tested: BTreeSet<FunctionId>,
    random: Random,
    bodies: HashSet<String>,
}

/// The modules come first in the library, then the root package, then the program.
pub fn assemble(options: &Options) -> Result<Assembly, Error> {
    let mut assembly = Assembly {
        library: Library::default(),
        tested: BTreeSet::new(),
        bodies: HashSet::new(),
        random: Random::new(options.seed),
    };
    let mut entries = Vec::new();
    for index in 0..options.modules {
        let due = (index + 1) * FUNCTIONS_IN_FOUR_MODULES / 4 - assembly.library.functions.len();
        let spread = if index + 1 == options.modules {
            0
        } else {
            assembly.random.between(-11, 11)
        };
        entries.push(assembly.add_module(due.saturating_add_signed(spread as isize)));
        assembly.add_tests(index)?;
    }
    let features = assembly.add_facade("big", entries.chunks(MODULES_PER_FEATURE));
    let used: Vec<_> = features
        .into_iter()
        .rev()
        .step_by(options.used_one_in)
        .collect();
    assembly.add_facade("app", [&used[..]].into_iter());
    Ok(assembly)
}

impl Assembly {
    fn add_function(
        &mut self,
        verbs: &[&str],
        public: bool,
        build: impl FnOnce(&mut Draft) -> Number,
    ) -> FunctionId {
        let (module, id) = (self.library.modules.len() - 1, self.library.functions.len());
        let (name, comment) = loop {
            let [verb, quality, thing] =
                [verbs, words::QUALITIES, words::THINGS].map(|list| self.random.pick(list));
            let mut name = format!("{verb}_{quality}_{thing}");
            if self.library.modules[module].fields.is_empty() {
                name += &self.library.modules[module].functions.len().to_string();
            }
            if self.library.modules[module]
                .functions
                .iter()
                .all(|other| self.library.functions[*other].name != name)
            {
                break (name, format!("How to {verb} the {quality} {thing}."));
            }
        };
        let mut draft = Draft::new(&self.library, module, &mut self.random);
        let Number { expr: result, span } = build(&mut draft);
        let Draft {
            parameters,
            pre,
            post,
            body,
            mut reach,
            ..
        } = draft;
        reach.insert(id);
        self.library.functions.push(Function {
            name,
            module,
            public,
            comment,
            parameters,
            pre,
            post,
            body,
            result,
            span,
            reach,
        });
        self.library.modules[module].functions.push(id);
        id
    }

    /// Adds a function of this shape whose body is unlike every other.
    fn add_shape(&mut self, (verbs, build): Shape, public: bool) -> FunctionId {
        loop {
            let id = self.add_function(verbs, public, build);
            let function = &self.library.functions[id];
            if self.bodies.insert(sspur::body(&self.library, function)) {
                return id;
            }
            self.library.modules[function.module].functions.pop();
            self.library.functions.pop();
        }
    }

    fn fields(&mut self) -> Vec<Slot> {
        let random = &mut self.random;
        let count = (
            words::COUNTS,
            Type::Int,
            Span::new(1, random.between(2, 50) * 10),
            Refinement::Both,
        );
        let refinement = random.pick(&[Refinement::Low, Refinement::Both]);
        let amount = (
            words::AMOUNTS,
            Type::Int,
            Span::new(0, random.between(5, 99) * 100),
            refinement,
        );
        let plain = |names, ty| (names, ty, Span::new(0, 99), Refinement::None);
        let mut fields = vec![
            count,
            amount,
            plain(words::LABELS, Type::Str),
            plain(words::RATES, Type::Float),
        ];
        if random.percent(40) {
            fields.push(plain(words::EXTRAS, Type::Int));
        }
        let slot = |(names, ty, span, refinement): (&[&str], _, _, _)| Slot {
            name: random.pick(names).into(),
            ty,
            span,
            refinement,
        };
        fields.into_iter().map(slot).collect()
    }

    /// Returns the module's last function, by which the root package uses it.
    fn add_module(&mut self, size: usize) -> FunctionId {
        let index = self.library.modules.len();
        let imports: BTreeSet<_> = (0..index.min(3))
            .map(|_| self.random.below(index))
            .collect();
        let module = Module {
            name: format!("{}{index}", self.random.pick(words::AREAS)),
            item: self.random.pick(words::RECORDS).into(),
            fields: self.fields(),
            imports: imports.into_iter().collect(),
            ..Module::default()
        };
        self.library.modules.push(module);
        let first = self.add_shape(MAKE_RECORDS, true);
        self.add_shape(GROW_TREE, true);
        for _ in 3..size {
            let (shape, public) = (self.random.weighted(SHAPES), self.random.percent(30));
            self.add_shape(shape, public);
        }
        let entry = self.add_shape(COMPOSE, true);
        // A private function that nothing calls would be dead code.
        for id in first..entry {
            let called = self.library.functions[id + 1..]
                .iter()
                .any(|caller| caller.reach.contains(&id));
            self.library.functions[id].public |= !called;
        }
        entry
    }

    /// A call of a function on random arguments, reduced to an `Int` or a `Str`, and all that it reaches.
    pub fn sample_call(&mut self, id: FunctionId) -> (Expr, BTreeSet<FunctionId>) {
        let function = &self.library.functions[id];
        let mut draft = Draft::new(&self.library, function.module, &mut self.random);
        let whole = function.result.ty == Type::Str || !function.has_summary();
        let call = if whole {
            draft.call(id, None)
        } else {
            draft.summary_of(id).expr
        };
        (call, draft.reach)
    }

    fn add_tests(&mut self, module: ModuleId) -> Result<(), Error> {
        let mut untested = self.library.modules[module].functions.clone();
        untested.retain(|id| self.library.functions[*id].has_summary());
        while self.library.modules[module].tests.is_empty()
            || self.tested.len() * TESTED_ONE_IN < self.library.functions.len()
        {
            let id = untested.swap_remove(self.random.below(untested.len()));
            let (actual, reach) = self.sample_call(id);
            let expected = match evaluate(&self.library, &actual)? {
                Value::Str(text) => Expr::str(&*text),
                number => Expr::int(number.int()),
            };
            let name = format!("{}_holds", self.library.functions[id].name);
            self.library.modules[module].tests.push(Test {
                name,
                actual,
                expected,
            });
            self.tested.extend(reach);
        }
        Ok(())
    }

    /// Adds a package with no types, each of whose functions chains the results of one group.
    fn add_facade<'a>(
        &mut self,
        name: &str,
        groups: impl Iterator<Item = &'a [FunctionId]> + Clone,
    ) -> Vec<FunctionId> {
        let imports: BTreeSet<_> = groups
            .clone()
            .flatten()
            .map(|id| self.library.functions[*id].module)
            .collect();
        self.library.modules.push(Module {
            name: name.into(),
            imports: imports.into_iter().collect(),
            ..Module::default()
        });
        let chain = |draft: &mut Draft, group: &[FunctionId]| {
            let mut state = draft.int_parameter("seed", RESULT, Refinement::None);
            for callee in group {
                let part = RESULT.of(draft.call(*callee, Some(state.clone())));
                let mixed = state.times(draft.constant()).plus(part);
                state = RESULT.of(draft.fit(mixed, RESULT).expr);
                state.expr = draft.bind("state", state.expr);
            }
            state
        };
        groups
            .map(|group| self.add_function(&["run"], true, |draft| chain(draft, group)))
            .collect()
    }
}
