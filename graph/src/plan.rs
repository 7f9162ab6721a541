//! A build before it has commands: one light item per definition, and the units that transforms
//! gather them into.

mod copies;
mod dump;
mod reason;

pub use copies::Copying;
pub use reason::{Reason, Repetition};

use smol_str::SmolStr;

/// An item's place in [`Plan::items`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ItemId(pub u32);

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub packages: Vec<Package>,
    pub items: Vec<Item>,
    /// What the target is made of: an entry, or all of a library.
    pub roots: Vec<ItemId>,
    pub units: Vec<Unit>,
    pub copying: Copying,
}

#[derive(Clone, Debug)]
pub struct Package {
    pub name: SmolStr,
    /// Whether it is a library, as opposed to the program being worked on.
    pub is_library: bool,
}

#[derive(Clone, Debug)]
pub struct Item {
    /// Unique in its package. Only an entry's may hold a `-`.
    pub name: SmolStr,
    /// A place in [`Plan::packages`].
    pub package: u32,
    pub kind: ItemKind,
    /// The relative cost of compiling it.
    pub size: u32,
    /// Whether a caller's unit could gain from a copy of it.
    pub copyable: bool,
    pub references: Vec<ItemId>,
    pub repetition: Repetition,
    /// Set by `isolate`.
    pub huge: bool,
    /// Set by `tier`.
    pub tier: Option<Reason>,
    /// Set by `reach`.
    pub reached: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ItemKind {
    Function,
    Test,
    Data,
    /// The start of a program.
    Entry,
}

/// Items that are compiled together.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    /// Unique in its package.
    pub name: SmolStr,
    pub package: u32,
    /// Sorted by name, so that moving a definition in its file changes no unit.
    pub members: Vec<ItemId>,
}

impl Item {
    /// Whether the fast generator makes its code. All the members of a unit agree.
    pub fn is_fast(&self) -> bool {
        self.tier.is_some_and(Reason::is_fast)
    }
}

impl ItemId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl std::ops::Index<ItemId> for Plan {
    type Output = Item;

    fn index(&self, id: ItemId) -> &Item {
        &self.items[id.index()]
    }
}

impl Plan {
    pub fn ids(&self) -> impl Iterator<Item = ItemId> + use<> {
        (0..self.items.len() as u32).map(ItemId)
    }

    pub fn functions(&self) -> usize {
        self.items
            .iter()
            .filter(|item| item.kind == ItemKind::Function)
            .count()
    }

    /// `package/unit`.
    pub fn unit_label(&self, unit: &Unit) -> String {
        format!(
            "{}/{}",
            self.packages[unit.package as usize].name, unit.name
        )
    }

    /// `package.item`.
    pub fn item_label(&self, id: ItemId) -> String {
        format!(
            "{}.{}",
            self.packages[self[id].package as usize].name, self[id].name
        )
    }
}

/// Small plans for the tests of the transforms.
#[cfg(test)]
impl Plan {
    /// The package `app`, a program, and the library `lib`.
    pub(crate) fn sample() -> Plan {
        let package = |name: &str, is_library| Package {
            name: name.into(),
            is_library,
        };
        Plan {
            packages: vec![package("app", false), package("lib", true)],
            ..Plan::default()
        }
    }

    pub(crate) fn add(
        &mut self,
        package: u32,
        name: &str,
        size: u32,
        references: &[ItemId],
    ) -> ItemId {
        self.items.push(Item {
            name: name.into(),
            package,
            kind: ItemKind::Function,
            size,
            copyable: true,
            references: references.to_vec(),
            repetition: Repetition::None,
            huge: false,
            tier: None,
            reached: false,
        });
        ItemId(self.items.len() as u32 - 1)
    }

    pub(crate) fn add_unit(&mut self, name: &str, members: &[ItemId]) {
        self.units.push(Unit {
            name: name.into(),
            package: self[members[0]].package,
            members: members.to_vec(),
        });
    }
}
