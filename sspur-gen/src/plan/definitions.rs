//! Turns lowered packages into a plan for one goal, and gives back the IR of the plan's units.

use super::{Project, lines};
use crate::front::Code;
use crate::packages::{Package, PackageId, Packages, Role};
use crate::session::{Error, Goal, TestCase};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use sspur_graph::plan::{self, Item, ItemId, ItemKind, Plan, Repetition};
use sspur_ir::exports::Exports;
use sspur_ir::instances::{self, Source};
use sspur_ir::{Definition, DefinitionKind, Main, entry};
use sspur_library::abi::sites;
use sspur_native::c::Library;
use sspur_syntax::LineIndex;

enum Part<'a> {
    /// As the front stage gave it, with its encoded IR.
    Lowered(&'a Definition, &'a [u8]),
    /// An instance, a function that was rewritten along with those, or the entry.
    Made(Box<Definition>),
}

/// The definitions behind a plan's items.
pub(crate) struct Definitions<'a> {
    /// One for each item. The last is the entry, if the goal is a program.
    parts: Vec<Part<'a>>,
    packages: &'a Packages,
    /// For each of the first parts, its row of the table of lines. `None` if the goal has no table.
    rows: Option<Vec<(&'a Package, &'a [u8])>>,
    has_entry: bool,
    keeps_frames: bool,
    /// The entry's table of tests.
    pub tests: Vec<TestCase>,
    /// The modules whose tests the goal leaves out, by name.
    pub untested_modules: Vec<SmolStr>,
    pub main: Option<Main>,
    /// What C may call, if the goal is a library.
    pub library: Option<Library>,
}

impl<'a> Definitions<'a> {
    /// One item for each definition and instance, with no units yet. It needs a large stack.
    pub fn plan(project: &'a Project, goal: &Goal, keeps_frames: bool) -> (Definitions<'a>, Plan) {
        let packages = &project.packages;
        let root = packages.root_id();
        let lowered = || {
            packages
                .iter()
                .filter_map(|(id, _)| Some((id, project.front.code(id)?)))
        };
        let main = project.front.code(root).and_then(|code| code.main);
        let tested = tested_packages(project, goal);
        let with_tests: FxHashSet<_> = tested.iter().map(|&(id, _)| id).collect();

        let (mut sources, mut owners, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        for (id, code) in lowered() {
            let has_tests = with_tests.contains(&id);
            for (index, definition) in code.definitions.iter().enumerate() {
                if has_tests || definition.kind != DefinitionKind::Test {
                    sources.push(Source {
                        package: &packages[id].name,
                        definition,
                        code: code.bytes(index),
                    });
                    owners.push(id);
                    rows.push((&packages[id], code.lines(index)));
                }
            }
        }
        let mut parts = with_instances(&sources, &mut owners);
        let (table, tests): (Vec<_>, Vec<_>) = tested
            .iter()
            .flat_map(|&(id, code)| tests_of(project, id, code))
            .unzip();
        let entry = match (goal, main) {
            (Goal::Test { .. }, _) => (!table.is_empty()).then(|| entry::tests(&table)),
            (Goal::Library { .. }, _) => None,
            (_, Some(Main::Runnable(returns))) => {
                Some(entry::program(&packages.root().name, returns))
            }
            _ => None,
        };
        let has_entry = entry.is_some();
        owners.extend(has_entry.then_some(root));
        parts.extend(entry.map(|entry| Part::Made(Box::new(entry))));

        let definitions = Definitions {
            parts,
            packages,
            // A test's report has a place only as part of a backtrace.
            rows: (keeps_frames || !matches!(goal, Goal::Test { .. })).then_some(rows),
            has_entry,
            keeps_frames,
            tests,
            untested_modules: untested_modules(project, goal),
            main,
            library: matches!(goal, Goal::Library { .. }).then(|| describe_library(project)),
        };
        let mut plan = Plan {
            items: definitions.items(project, &owners),
            ..Plan::default()
        };
        for (id, package) in packages.iter() {
            plan.packages.push(plan::Package {
                name: package.name.clone(),
                is_library: id != root || main.is_none(),
            });
        }
        plan.roots = match (has_entry, goal) {
            (true, _) => plan.ids().last().into_iter().collect(),
            (false, Goal::Build { .. }) => plan
                .ids()
                .filter(|id| packages[owners[id.index()]].role != Role::Dependency)
                .collect(),
            (false, _) => definitions.exported(&plan),
        };
        (definitions, plan)
    }

    fn items(&self, project: &Project, owners: &[PackageId]) -> Vec<Item> {
        let all = || (0..self.parts.len() as u32).map(|id| self.get(ItemId(id)));
        let ids: FxHashMap<&str, ItemId> = all()
            .zip(0..)
            .map(|(definition, id)| (definition.symbol.as_str(), ItemId(id)))
            .collect();
        let item = |(definition, owner): (&Definition, &PackageId)| Item {
            name: item_name(definition, &project.packages[*owner].name),
            package: owner.0,
            kind: match definition.kind {
                DefinitionKind::Function => ItemKind::Function,
                DefinitionKind::Test => ItemKind::Test,
                DefinitionKind::Data => ItemKind::Data,
                DefinitionKind::Entry => ItemKind::Entry,
            },
            size: definition.size,
            copyable: definition.inlinable,
            references: definition
                .references
                .iter()
                .filter_map(|symbol| ids.get(symbol.as_str()).copied())
                .collect(),
            repetition: match definition.repetition {
                sspur_ir::Repetition::None => Repetition::None,
                sspur_ir::Repetition::InRuntime => Repetition::InRuntime,
                sspur_ir::Repetition::FloatSum => Repetition::FloatSum,
                sspur_ir::Repetition::Recursion => Repetition::Recursion,
                sspur_ir::Repetition::Loop => Repetition::Loop,
            },
            huge: false,
            tier: None,
            reached: false,
        };
        all().zip(owners).map(item).collect()
    }

    fn exported(&self, plan: &Plan) -> Vec<ItemId> {
        let functions = self
            .library
            .iter()
            .flat_map(|library| &library.exports.functions);
        let symbols: FxHashSet<_> = functions.map(|function| &function.symbol).collect();
        plan.ids()
            .filter(|&id| symbols.contains(&self.get(id).symbol))
            .collect()
    }

    /// Fails if `main` takes parameters, as no program can be made of it then.
    pub fn refuse_parameters(&self, root: &Package) -> Result<(), Error> {
        match self.main {
            Some(Main::HasParameters) => Err(Error::MainHasParameters(root.path.clone())),
            _ => Ok(()),
        }
    }

    pub fn has_entry(&self) -> bool {
        self.has_entry
    }

    fn part(&self, id: ItemId) -> (&Definition, &[u8]) {
        match &self.parts[id.index()] {
            Part::Lowered(definition, code) => (definition, code),
            Part::Made(definition) => (definition, &definition.code),
        }
    }

    pub fn get(&self, id: ItemId) -> &Definition {
        self.part(id).0
    }

    /// The IR of these items as text. It needs a large stack.
    pub fn print(&self, items: impl Iterator<Item = ItemId>) -> String {
        let text = |id| {
            let code = sspur_ir::decode(&mut self.part(id).1).expect("lowering wrote this IR");
            format!("{}\n", sspur_ir::print(&code))
        };
        items.map(text).collect()
    }

    /// The table of lines for what `plan` reaches, if the goal has one.
    pub fn lines(&self, plan: &Plan) -> Option<Vec<u8>> {
        let rows = self.rows.as_ref()?;
        let instances = plan.ids().skip(rows.len()).filter(|&id| plan[id].reached);
        let generics: FxHashSet<_> = instances
            .map(|id| sites::written(&self.get(id).symbol))
            .collect();
        let is_used = |id: ItemId| plan[id].reached || generics.contains(&*self.get(id).symbol);
        let used = plan.ids().zip(rows).filter(|(id, _)| is_used(*id));
        Some(lines::table(self.packages, used.map(|(_, row)| *row)))
    }

    /// The IR file of a unit with these members and copies.
    pub fn unit_file(&self, members: &[ItemId], copies: &[ItemId]) -> Vec<u8> {
        let parts = members
            .iter()
            .map(|&id| (sspur_ir::Role::Member, id))
            .chain(copies.iter().map(|&id| (sspur_ir::Role::Copy, id)));
        let mut file = Vec::new();
        if self.keeps_frames {
            sspur_ir::Unit::keep_frames(&mut file);
        }
        for (role, id) in parts {
            sspur_counters::count!("plan.unit_parts");
            sspur_ir::Unit::append(&mut file, role, self.part(id).1);
        }
        file
    }
}

/// The parts for `sources` and then for their instances, whose packages are added to `owners`.
fn with_instances<'a>(sources: &[Source<'a>], owners: &mut Vec<PackageId>) -> Vec<Part<'a>> {
    let lowered = |source: &Source<'a>| Part::Lowered(source.definition, source.code);
    let mut parts: Vec<_> = sources.iter().map(lowered).collect();
    let made = instances::instantiate(sources);
    for (place, caller) in made.callers {
        parts[place] = Part::Made(Box::new(caller));
    }
    for (asker, instance) in made.instances {
        parts.push(Part::Made(Box::new(instance)));
        owners.push(owners[asker]);
    }
    parts
}

/// The packages whose tests the goal runs: the root, then its modules by name.
fn tested_packages<'a>(project: &'a Project, goal: &Goal) -> Vec<(PackageId, &'a Code)> {
    let Goal::Test { all } = *goal else {
        return Vec::new();
    };
    let packages = &project.packages;
    let mut modules: Vec<_> = packages
        .iter()
        .filter(|(_, package)| all && package.role == Role::Module)
        .collect();
    modules.sort_by_key(|(_, package)| &package.name);
    let ids = [packages.root_id()]
        .into_iter()
        .chain(modules.into_iter().map(|(id, _)| id));
    ids.filter_map(|id| Some((id, project.front.code(id)?)))
        .collect()
}

fn untested_modules(project: &Project, goal: &Goal) -> Vec<SmolStr> {
    if *goal != (Goal::Test { all: false }) {
        return Vec::new();
    }
    let has_tests = |code: &Code| {
        code.definitions
            .iter()
            .any(|it| it.kind == DefinitionKind::Test)
    };
    let modules = tested_packages(project, &Goal::Test { all: true })
        .into_iter()
        .skip(1);
    modules
        .filter(|(_, code)| has_tests(code))
        .map(|(id, _)| project.packages[id].name.clone())
        .collect()
}

fn tests_of<'a>(
    project: &'a Project,
    id: PackageId,
    code: &'a Code,
) -> Vec<(entry::Test<'a>, TestCase)> {
    let package = &project.packages[id];
    let text = String::from_utf8_lossy(&package.source);
    let lines = LineIndex::new(&text);
    let impure: FxHashSet<_> = project
        .front
        .summary(id)
        .iter()
        .flat_map(|summary| &summary.impure_tests)
        .collect();
    let describe = |test: &'a Definition| {
        let row = entry::Test {
            package: &package.name,
            name: &test.name,
            symbol: &test.symbol,
        };
        let case = TestCase {
            package: package.name.clone(),
            in_module: package.role == Role::Module,
            name: test.name.clone(),
            path: package.path.to_string_lossy().into(),
            line: lines.line(test.span.start),
            is_pure: !impure.contains(&test.name),
        };
        (row, case)
    };
    code.definitions
        .iter()
        .filter(|definition| definition.kind == DefinitionKind::Test)
        .map(describe)
        .collect()
}

/// A definition's symbol without its package, in characters that need no quoting in a path.
fn item_name(definition: &Definition, package: &str) -> SmolStr {
    if definition.kind == DefinitionKind::Entry {
        return "program-entry".into();
    }
    let symbol = definition.symbol.as_str();
    let name = symbol
        .strip_prefix("S_")
        .and_then(|rest| rest.strip_prefix(package)?.strip_prefix("__"))
        .unwrap_or(symbol);
    smol_str::StrExt::replace_smolstr(name, "$", ".")
}

/// The root's exports, named after its package or file.
fn describe_library(project: &Project) -> Library {
    let name = project.packages.root().program_name();
    let name = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    let interface = project
        .front
        .interface(project.packages.root_id())
        .unwrap_or_default();
    Library {
        name: if name.starts_with(|first: char| first.is_ascii_digit()) {
            format!("_{name}")
        } else {
            name
        },
        version: project.packages.root().version.clone(),
        exports: Exports::of(&interface),
    }
}
