//! Expressions that reach into an element of a list or map whose elements have parts.

use super::forms::Spot;
use super::parts::{Parts, Path};
use crate::lower::tree;
use crate::lower::world::World;
use sspur_check::hir::{Expr, ExprKind};
use sspur_library::{Inline, Lower};

/// A site has at most this many links.
const MOST_LINKS: usize = 16;

/// How one expression of a site is made from the one before.
#[derive(Clone, Copy)]
pub enum Link<'a> {
    Field(u32),
    /// `[index]`.
    Index(&'a Expr),
    /// `.get(key)`, of a list or a map.
    Lookup(&'a Expr),
    /// `.get`, right after a lookup.
    Found,
    /// `.or(default)`, right after a lookup.
    FoundOr(&'a Expr),
}

/// A step from a collection into one of its elements.
pub struct Hop<'a> {
    /// Which part of the element before this collection is. The first hop has 0.
    pub part: usize,
    pub key: &'a Expr,
    /// The parts of the element.
    pub parts: Parts,
    /// The fields that are read from the element.
    pub fields: Path,
}

/// Such as `nodes[i].edges` or `groups.get(key).or([])`.
pub struct Site<'a> {
    /// The outermost collection.
    pub root: &'a Expr,
    pub spot: Spot,
    /// Each with the expression that it gives, from the root on.
    pub links: Vec<(&'a Expr, Link<'a>)>,
    /// At least one.
    pub hops: Vec<Hop<'a>>,
}

impl<'a> Link<'a> {
    fn of(expr: &'a Expr) -> Option<(&'a Expr, Link<'a>)> {
        let call = match &expr.kind {
            ExprKind::Field(base, field) => return Some((base, Link::Field(*field))),
            ExprKind::Index(list, index) => return Some((list, Link::Index(index))),
            ExprKind::Call(call) => call,
            _ => return None,
        };
        match (&tree::builtin(call)?.lower, &call.args[..]) {
            (Lower::Inline(Inline::OptGet), [option]) => Some((option, Link::Found)),
            (Lower::Inline(Inline::OptOr), [option, default]) => {
                Some((option, Link::FoundOr(default)))
            }
            (Lower::Call { symbol, .. }, [collection, key])
                if matches!(*symbol, "ss_map_get" | "ss_list_get") =>
            {
                Some((collection, Link::Lookup(key)))
            }
            _ => None,
        }
    }
}

impl<'a> Site<'a> {
    pub fn of(world: &World, expr: &'a Expr) -> Option<Site<'a>> {
        let (mut root, mut links) = (expr, Vec::new());
        let spot = loop {
            if let Some(spot) = Spot::of(root) {
                break spot;
            }
            let (base, link) = Link::of(root).filter(|_| links.len() < MOST_LINKS)?;
            links.push((root, link));
            root = base;
        };
        links.reverse();
        let (mut hops, mut before) = (Vec::<Hop>::new(), (root, Link::Found));
        for &(expr, link) in &links {
            match (link, before.1) {
                (Link::Found | Link::FoundOr(_), Link::Lookup(_)) => {}
                (Link::Found | Link::FoundOr(_), _) => return None,
                (Link::Field(field), _) => hops.last_mut()?.fields.push(field),
                (Link::Index(key) | Link::Lookup(key), _) => {
                    let part = match hops.last() {
                        Some(hop) => hop.parts.iter().position(|it| it.path == hop.fields)?,
                        None => 0,
                    };
                    let parts = Some(world.element_parts(&before.0.ty));
                    hops.push(Hop {
                        part,
                        key,
                        parts: parts.filter(|it| !it.is_empty())?,
                        fields: Path::new(),
                    });
                }
            }
            before = (expr, link);
        }
        (!hops.is_empty()).then_some(Site {
            root,
            spot,
            links,
            hops,
        })
    }

    /// Whether it gives the `Opt` of a lookup, and not what is in it.
    pub fn is_optional(&self) -> bool {
        matches!(self.links.last(), Some((_, Link::Lookup(_))))
    }

    /// Its keys and defaults, in the order of evaluation.
    pub fn operands(&self) -> impl DoubleEndedIterator<Item = &'a Expr> {
        self.links.iter().filter_map(|(_, link)| match *link {
            Link::Index(it) | Link::Lookup(it) | Link::FoundOr(it) => Some(it),
            Link::Field(_) | Link::Found => None,
        })
    }

    /// Whether evaluating its operands moves nothing.
    pub fn is_plain(&self) -> bool {
        use ExprKind::*;
        let may_move = |it: &Expr| {
            matches!(
                it.kind,
                Assign(..) | Block(_) | Is(..) | Match(..) | Lambda { .. } | Callable(_)
            )
        };
        !self.operands().any(|it| tree::contains(it, &may_move))
    }

    pub fn last_hop(&self) -> &Hop<'a> {
        &self.hops[self.hops.len() - 1]
    }

    /// Which parts of the last element it reaches, each with its path from where the site ends.
    pub fn reached(&self) -> impl Iterator<Item = (usize, &[u32])> {
        let hop = self.last_hop();
        let parts = hop.parts.iter().enumerate();
        parts.filter_map(|(at, part)| Some((at, part.path.strip_prefix(&hop.fields[..])?)))
    }

    /// The path in its value of a part that it reaches.
    pub fn path_in_value(&self, reached: &[u32]) -> Path {
        let payload = self.is_optional().then_some(0);
        payload.into_iter().chain(reached.iter().copied()).collect()
    }
}
