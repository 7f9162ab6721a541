//! A persistent AVL tree. It knows nothing of keys: each search takes a function, `seek`, that says
//! how the wanted key compares with a stored one.

use std::cmp::Ordering;

use super::Entry;
use crate::memory;
use crate::values::W;

struct Node {
    entry: Entry,
    /// The lesser keys, then the greater.
    children: [Tree; 2],
    height: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Tree(Option<&'static Node>);

impl Tree {
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.is_none()
    }

    fn height(self) -> usize {
        self.0.map_or(0, |node| node.height)
    }

    /// A node with `child` on one side and `other` on the other.
    #[inline]
    fn node(entry: Entry, side: usize, child: Tree, other: Tree) -> Tree {
        let children = if side == 0 {
            [child, other]
        } else {
            [other, child]
        };
        Tree(Some(memory::boxed(Node {
            entry,
            children,
            height: 1 + child.height().max(other.height()),
        })))
    }

    /// As `node`, where the heights may differ by two.
    #[inline]
    fn balanced(entry: Entry, side: usize, child: Tree, other: Tree) -> Tree {
        match (child.0, other.0) {
            (Some(tall), _) if tall.height > other.height() + 1 => {
                Tree::rotated(entry, side, tall, other)
            }
            (_, Some(tall)) if tall.height > child.height() + 1 => {
                Tree::rotated(entry, 1 - side, tall, child)
            }
            _ => Tree::node(entry, side, child, other),
        }
    }

    fn rotated(entry: Entry, side: usize, tall: &Node, short: Tree) -> Tree {
        let (outer, inner) = (tall.children[side], tall.children[1 - side]);
        match inner.0 {
            Some(middle) if middle.height > outer.height() => {
                let near = Tree::node(tall.entry, side, outer, middle.children[side]);
                Tree::node(
                    middle.entry,
                    side,
                    near,
                    Tree::node(entry, side, middle.children[1 - side], short),
                )
            }
            _ => Tree::node(
                tall.entry,
                side,
                outer,
                Tree::node(entry, side, inner, short),
            ),
        }
    }

    pub fn from_sorted(entries: &[Entry]) -> Tree {
        let (lesser, rest) = entries.split_at(entries.len() / 2);
        rest.split_first().map_or(Tree(None), |(&entry, greater)| {
            Tree::node(
                entry,
                0,
                Tree::from_sorted(lesser),
                Tree::from_sorted(greater),
            )
        })
    }

    pub fn find(mut self, seek: impl Fn(W) -> Ordering) -> Option<&'static Entry> {
        loop {
            let node = self.0?;
            match seek(node.entry[0]) {
                Ordering::Equal => return Some(&node.entry),
                side => self = node.children[usize::from(side.is_gt())],
            }
        }
    }

    pub fn extreme(self, greatest: bool) -> Option<&'static Entry> {
        std::iter::successors(self.0, |node| node.children[usize::from(greatest)].0)
            .last()
            .map(|node| &node.entry)
    }

    /// Visits the entries in order.
    pub fn for_each(self, visit: &mut impl FnMut(&Entry)) {
        if let Some(node) = self.0 {
            node.children[0].for_each(visit);
            visit(&node.entry);
            node.children[1].for_each(visit);
        }
    }

    /// Where the key is there already, the stored one stays and `is_new` is cleared.
    pub fn insert(self, entry: Entry, seek: impl Fn(W) -> Ordering, is_new: &mut bool) -> Tree {
        let Some(node) = self.0 else {
            return Tree::node(entry, 0, self, self);
        };
        let side = match seek(node.entry[0]) {
            Ordering::Equal => {
                *is_new = false;
                return Tree::node(
                    [node.entry[0], entry[1]],
                    0,
                    node.children[0],
                    node.children[1],
                );
            }
            side => usize::from(side.is_gt()),
        };
        Tree::balanced(
            node.entry,
            side,
            node.children[side].insert(entry, seek, is_new),
            node.children[1 - side],
        )
    }

    pub fn remove(self, seek: impl Fn(W) -> Ordering) -> Tree {
        let Some(node) = self.0 else { return self };
        let [lesser, greater] = node.children;
        match seek(node.entry[0]) {
            Ordering::Less => Tree::balanced(node.entry, 0, lesser.remove(seek), greater),
            Ordering::Greater => Tree::balanced(node.entry, 0, lesser, greater.remove(seek)),
            Ordering::Equal => match greater.extreme(false) {
                Some(&next) => Tree::balanced(next, 0, lesser, greater.without_least()),
                None => lesser,
            },
        }
    }

    fn without_least(self) -> Tree {
        let Some(node) = self.0 else { return self };
        match node.children {
            [Tree(None), greater] => greater,
            [lesser, greater] => Tree::balanced(node.entry, 0, lesser.without_least(), greater),
        }
    }
}
