//! Variables and their parts: how to read one, and how to assign it.

use super::{Generator, LEAST};
use crate::differential::generate::Variable;
use crate::differential::tree::*;
use crate::differential::types::{Head, Type};

/// A variable, or a part of one that a path of fields and indexes leads to.
#[derive(Clone)]
pub struct Place {
    pub root: Variable,
    pub path: Vec<Step>,
    pub ty: Type,
}

impl Place {
    pub fn of(root: Variable) -> Place {
        Place {
            ty: root.ty,
            root,
            path: Vec::new(),
        }
    }

    pub fn read(&self) -> Expr {
        let steps = self.path.iter().cloned();
        steps.fold(Expr::from(&self.root.name), |base, step| base.read(step))
    }

    pub fn assign(&self, value: Expr) -> Statement {
        Statement::Assign(self.root.name.clone(), self.path.clone(), value)
    }
}

/// Whether a value of the type can hold a collection or a record.
pub fn is_structured(ty: Type) -> bool {
    !matches!(ty.head, Head::Int | Head::F64) && !ty.head.is_opaque()
}

impl Generator {
    /// A position or key that every list and map has.
    pub(super) fn sure_index(&mut self) -> Expr {
        match self.named(Type::INT) {
            Some(number) if self.random.percent(60) => binary(number, "%", LEAST),
            _ => self.random.between(0, LEAST - 1).into(),
        }
    }

    /// The step to one of the `readable` parts, if assignment can take it.
    fn step_to(&mut self, ty: Type, part: usize) -> Option<Step> {
        match ty.head {
            Head::List => Some(Step::Index(self.sure_index())),
            _ => self.is_record(ty).then_some(Step::Field(part)),
        }
    }

    pub(super) fn read_part(&mut self, whole: Expr, ty: Type, part: usize) -> Expr {
        let is_seldom = self.random.percent(20);
        match (self.step_to(ty, part), ty.head) {
            (Some(Step::Index(index)), _) if is_seldom => self.looked_up(&whole, ty, index),
            (Some(step), _) => whole.read(step),
            (_, Head::Opt) => whole.get("get"),
            (_, Head::Tuple) if is_seldom => {
                let mut names = vec!["_".to_string(); 2];
                names[part] = self.fresh("f");
                let value = Expr::from(&names[part]);
                Expr::Match(Box::new(whole), vec![(Pattern::Tuple(names), value)])
            }
            (_, Head::Tuple) => whole.get(["0", "1"][part]),
            (_, Head::Declared(_)) => {
                self.match_variants(whole, ty, |_, _, fields| fields[0].clone())
            }
            _ => {
                let key = self.sure_index();
                self.looked_up(&whole, ty, key)
            }
        }
    }

    /// A `match` on a sum. `arm` is given each variant's position and fields.
    pub(super) fn match_variants(
        &mut self,
        whole: Expr,
        ty: Type,
        arm: impl Fn(&mut Self, usize, Vec<Expr>) -> Expr,
    ) -> Expr {
        let declared = self.tree.declaration(ty).cloned();
        let variants = declared.into_iter().flat_map(|declared| declared.variants);
        let arms = variants.enumerate().map(|(index, variant)| {
            let names: Vec<_> = variant.fields.iter().map(|_| self.fresh("f")).collect();
            let value = arm(self, index, names.iter().map(Expr::from).collect());
            (Pattern::Variant(variant.name, names), value)
        });
        Expr::Match(Box::new(whole), arms.collect())
    }

    fn part_towards(&mut self, ty: Type, wanted: Type) -> (usize, Type) {
        let parts = self.readable(ty).into_iter().enumerate();
        let parts: Vec<_> = parts
            .filter(|(_, part)| self.leads_to(*part, wanted))
            .collect();
        self.random.pick(&parts)
    }

    /// Reads a part of the type `wanted`, to which `ty` leads.
    pub(super) fn dig(&mut self, mut value: Expr, mut ty: Type, wanted: Type) -> Expr {
        while ty != wanted {
            let (index, part) = self.part_towards(ty, wanted);
            (value, ty) = (self.read_part(value, ty, index), part);
        }
        value
    }

    fn root_towards(
        &mut self,
        wanted: Type,
        allowed: impl Fn(&Variable) -> bool,
    ) -> Option<Variable> {
        let roots = self
            .scope
            .iter()
            .filter(|root| allowed(root) && self.leads_to(root.ty, wanted));
        let roots: Vec<_> = roots.cloned().collect();
        self.random.pick_any(&roots)
    }

    /// Reads a value that some variable also holds.
    pub(super) fn shared(&mut self, ty: Type) -> Option<Expr> {
        let root = self.root_towards(ty, |_| true)?;
        Some(self.dig(Expr::from(&root.name), root.ty, ty))
    }

    /// A place of this type that can be assigned.
    pub(super) fn place_for(
        &mut self,
        ty: Type,
        allowed: impl Fn(&Variable) -> bool,
    ) -> Option<Place> {
        let mut place = Place::of(self.root_towards(ty, |root| root.mutable && allowed(root))?);
        while place.ty != ty {
            let (index, part) = self.part_towards(place.ty, ty);
            place.path.push(self.step_to(place.ty, index)?);
            place.ty = part;
        }
        Some(place)
    }

    /// The place itself or, with this chance at each step, a part of it that is `wanted`.
    pub(super) fn inside(
        &mut self,
        mut place: Place,
        percent: usize,
        wanted: fn(Type) -> bool,
    ) -> Place {
        while self.random.percent(percent) {
            let parts = self.readable(place.ty).into_iter().enumerate();
            let parts: Vec<_> = parts.filter(|(_, part)| wanted(*part)).collect();
            let Some((index, part)) = self.random.pick_any(&parts) else {
                break;
            };
            let Some(step) = self.step_to(place.ty, index) else {
                break;
            };
            place.path.push(step);
            place.ty = part;
        }
        place
    }

    /// The place, one around it, or one inside it: an update of any may show in the others.
    pub(super) fn overlapping(&mut self, place: &Place) -> Place {
        let mut around = Place::of(place.root.clone());
        let cut = if self.random.percent(65) {
            place.path.len()
        } else {
            self.random.below(place.path.len() + 1)
        };
        for step in &place.path[..cut] {
            let part = if let Step::Field(field) = step {
                *field
            } else {
                0
            };
            around.ty = self.readable(around.ty)[part];
            around.path.push(step.clone());
        }
        self.inside(around, 25, is_structured)
    }
}
