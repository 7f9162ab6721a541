//! The parts of elements that a body may move out of their list or map, as it puts others there.
//!
//! In `rows[i] := rows[i].push(x)`, nothing reads the old row again. To find that, liveness follows
//! `rows[i]` as a part of `rows`, whose path has a step for the key `i`. A read of `rows[j]` counts
//! as a read of it, since `j` may equal `i`. Only a store at the very same key does without it.

use super::forms::Spot;
use super::parts::Path;
use super::plan::{PartSet, Plan};
use super::sites::Site;
use crate::lower::analysis::Usage;
use crate::lower::tree;
use crate::lower::world::World;
use rustc_hash::FxHashMap;
use sspur_check::hir::{Callee, Expr, ExprKind, Local, LocalId, Step, Update};
use sspur_check::ty::Ty;
use sspur_library::Lower;

/// The step for key `n` is `FIRST_KEY + n`. Fields come before it.
const FIRST_KEY: u32 = 1 << 31;
/// The step for a key that is not known to equal any other.
const UNKNOWN_KEY: u32 = u32::MAX;
const MOST_KEYS: usize = 32;

struct Vacancy {
    bit: PartSet,
    local: LocalId,
    path: Path,
    /// The locals that its keys mention.
    keyed_by: Vec<LocalId>,
}

#[derive(Default)]
pub struct Vacancies<'a> {
    /// Expressions that give the same value for as long as their locals do.
    keys: Vec<(&'a Expr, Vec<LocalId>)>,
    all: Vec<Vacancy>,
    /// What storing each value puts an end to.
    filled_by: FxHashMap<*const Expr, PartSet>,
}

impl Vacancies<'_> {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    fn select(&self, test: impl Fn(&Vacancy) -> bool) -> PartSet {
        let selected = self.all.iter().filter(|it| test(it));
        selected.fold(0, |set, it| set | it.bit)
    }

    pub fn under(&self, local: LocalId, path: &[u32]) -> PartSet {
        self.select(|it| it.local == local && it.path.starts_with(path))
    }

    pub fn at(&self, local: LocalId, path: &[u32]) -> PartSet {
        self.select(|it| it.local == local && it.path == path)
    }

    /// Those that may lie on the way to `path`, or below it.
    pub fn met_by(&self, local: LocalId, path: &[u32]) -> PartSet {
        let may_equal = |(a, b): (&u32, &u32)| a == b || *a >= FIRST_KEY && *b >= FIRST_KEY;
        self.select(|it| it.local == local && it.path.iter().zip(path).all(may_equal))
    }

    /// Those that name another element once `local` changes, and whose own local passes `test`.
    pub fn keyed_by(&self, local: LocalId, test: impl Fn(LocalId) -> bool) -> PartSet {
        self.select(|it| it.keyed_by.contains(&local) && test(it.local))
    }

    /// `value` is that of an update or a `put`.
    pub fn filled_by(&self, value: &Expr) -> PartSet {
        let filled = self.filled_by.get(&std::ptr::from_ref(value));
        filled.map_or(0, |it| *it)
    }

    fn step(&self, key: &Expr) -> u32 {
        let known = self.keys.iter().position(|(it, _)| is_same(it, key));
        known.map_or(UNKNOWN_KEY, |at| FIRST_KEY + at as u32)
    }

    pub fn path_of(&self, site: &Site) -> Path {
        let mut path = site.spot.path.clone();
        for hop in &site.hops {
            path.push(self.step(hop.key));
            path.extend(&hop.fields);
        }
        path
    }

    fn mentioned_in(&self, path: &[u32]) -> Vec<LocalId> {
        let keys = path.iter().filter_map(|step| step.checked_sub(FIRST_KEY));
        let keys = keys.filter_map(|at| self.keys.get(at as usize));
        keys.flat_map(|(_, locals)| locals).copied().collect()
    }
}

struct Search<'a, 'p> {
    world: &'p World<'p>,
    locals: &'p [Local],
    usages: &'p [Usage],
    plan: &'p Plan<'a>,
    found: Vacancies<'a>,
    /// Each stored value, with the place that it goes to.
    stores: Vec<(&'a Expr, LocalId, Path)>,
    sites: Vec<Site<'a>>,
}

/// The parts that `body` both reads and stores over. They get the bits from `first` on.
pub fn find_vacancies<'a>(
    world: &World,
    (locals, usages): (&[Local], &[Usage]),
    plan: &Plan<'a>,
    body: &'a Expr,
    first: u32,
) -> Vacancies<'a> {
    let mut search = Search {
        world,
        locals,
        usages,
        plan,
        found: Vacancies::default(),
        stores: Vec::new(),
        sites: Vec::new(),
    };
    search.expr(body);
    let mut stored: Vec<_> = (search.stores.iter().map(|it| (it.1, &it.2))).collect();
    stored.sort();
    stored.dedup();
    let (mut found, mut bits) = (search.found, first..PartSet::BITS);
    for site in &search.sites {
        let (local, start) = (site.spot.local, found.path_of(site));
        for (_, rest) in site.reached().filter(|_| !start.contains(&UNKNOWN_KEY)) {
            let path = [&start[..], rest].concat();
            if (1..=path.len()).any(|end| {
                stored
                    .binary_search(&(local, &path[..end].to_vec()))
                    .is_ok()
            }) && found.at(local, &path) == 0
                && let Some(bit) = bits.next()
            {
                found.all.push(Vacancy {
                    bit: 1 << bit,
                    keyed_by: found.mentioned_in(&path),
                    local,
                    path,
                });
            }
        }
    }
    for (value, local, path) in &search.stores {
        let filled = found.under(*local, path);
        found.filled_by.insert(std::ptr::from_ref(*value), filled);
    }
    found
}

impl<'a> Search<'a, '_> {
    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Assign(local, update) if self.plan.has_nested(self.world, *local) => {
                self.update(expr, (*local, Path::new()), update)
            }
            ExprKind::With(base, updates) => {
                if let Some(place) = self.place(base) {
                    (updates.iter()).for_each(|update| self.update(expr, place.clone(), update));
                }
            }
            _ => {
                if let Some([map, key, value]) = put_operands(expr)
                    && let Some((local, mut path)) = self.place(map)
                {
                    path.push(self.key(key));
                    self.store(expr, value, local, path);
                }
                let site = Site::of(self.world, expr);
                let site = site.filter(|it| self.plan.has_nested(self.world, it.spot.local));
                self.sites.extend(site);
            }
        }
        tree::children(expr, &mut |child| self.expr(child));
    }

    fn place(&mut self, expr: &'a Expr) -> Option<(LocalId, Path)> {
        let place = match Spot::of(expr) {
            Some(spot) => (spot.local, spot.path),
            None => {
                let site = Site::of(self.world, expr)?;
                site.hops.iter().for_each(|hop| _ = self.key(hop.key));
                (site.spot.local, self.found.path_of(&site))
            }
        };
        self.plan.has_nested(self.world, place.0).then_some(place)
    }

    fn update(&mut self, whole: &'a Expr, (local, mut path): (LocalId, Path), update: &'a Update) {
        path.extend(update.path.iter().map(|step| match step {
            Step::Field(position) => *position,
            Step::Index(index) => self.key(index),
        }));
        self.store(whole, &update.value, local, path);
    }

    /// Notes that `whole` stores `value` at `path`, unless its operands could change a key.
    fn store(&mut self, whole: &Expr, value: &'a Expr, local: LocalId, path: Path) {
        if !path.iter().any(|step| *step >= FIRST_KEY) || path.contains(&UNKNOWN_KEY) {
            return;
        }
        let mut variables = self.found.mentioned_in(&path);
        variables.retain(|it| self.locals[it.0 as usize].mutable);
        let changes_key = |it: &Expr| matches!(&it.kind, ExprKind::Assign(target, _) if variables.contains(target));
        let mut is_steady = true;
        tree::children(whole, &mut |operand| {
            is_steady &= variables.is_empty() || !tree::contains(operand, &changes_key);
        });
        if is_steady {
            self.stores.push((value, local, path));
        }
    }

    fn key(&mut self, key: &'a Expr) -> u32 {
        let mut mentioned = Vec::new();
        if self.found.step(key) == UNKNOWN_KEY
            && self.found.keys.len() < MOST_KEYS
            && is_same(key, key)
            && self.is_steady(key, &mut mentioned)
        {
            self.found.keys.push((key, mentioned));
        }
        self.found.step(key)
    }

    /// Whether no closure can assign a local that `key` mentions.
    fn is_steady(&self, key: &Expr, mentioned: &mut Vec<LocalId>) -> bool {
        if let ExprKind::Local(local) = key.kind {
            mentioned.push(local);
            let at = local.0 as usize;
            return !(self.locals[at].mutable && self.usages[at].captured);
        }
        let mut is_steady = true;
        tree::children(key, &mut |it| is_steady &= self.is_steady(it, mentioned));
        is_steady
    }
}

/// The map, the key and the value, if `expr` is a `put`.
pub fn put_operands(expr: &Expr) -> Option<&[Expr; 3]> {
    let ExprKind::Call(call) = &expr.kind else {
        return None;
    };
    let is_put =
        matches!(tree::builtin(call)?.lower, Lower::Call { symbol, .. } if symbol == "ss_map_put");
    call.args[..].try_into().ok().filter(|_| is_put)
}

/// Whether both are the same computation, and its value depends on its locals alone.
fn is_same(a: &Expr, b: &Expr) -> bool {
    use ExprKind::*;
    let all =
        |a: &[Expr], b: &[Expr]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b));
    match (&a.kind, &b.kind) {
        (Int(a), Int(b)) => a == b,
        (Str(a), Str(b)) => a == b,
        (Local(a), Local(b)) => a == b,
        (Field(a, m), Field(b, n)) => m == n && is_same(a, b),
        (Tuple(a), Tuple(b)) => all(a, b),
        (Index(a, i), Index(b, j)) => is_same(a, b) && is_same(i, j),
        (Binary(op, a, x), Binary(other, b, y)) => {
            op == other && a.ty == Ty::Int && is_same(a, b) && is_same(x, y)
        }
        (Call(a), Call(b)) => match (&a.callee, &b.callee) {
            (Callee::Builtin { id, .. }, Callee::Builtin { id: other, .. }) => {
                id == other && sspur_library::get(*id).borrows && all(&a.args, &b.args)
            }
            _ => false,
        },
        _ => false,
    }
}
