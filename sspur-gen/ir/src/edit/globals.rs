//! A table of globals that takes in those of other definitions.

use super::{operands, values_mut, walk_mut};
use crate::code::{Code, Function, Global, GlobalId, Stmt, Value, walk};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Globals {
    pub list: Vec<Global>,
    ids: FxHashMap<Global, GlobalId>,
}

/// Where the globals of one other table are in this one.
pub(super) type Moved = FxHashMap<GlobalId, Value>;

impl Globals {
    pub fn new(list: Vec<Global>) -> Globals {
        let ids = list.iter().cloned().zip((0..).map(GlobalId)).collect();
        Globals { list, ids }
    }

    pub fn add(&mut self, global: Global) -> Value {
        let id = self.ids.entry(global).or_insert_with_key(|global| {
            self.list.push(global.clone());
            GlobalId(self.list.len() as u32 - 1)
        });
        Value::Global(*id)
    }

    /// What `value`, which refers to the table `from`, is in this one.
    pub(super) fn import(&mut self, value: Value, from: &[Global], moved: &mut Moved) -> Value {
        let Value::Global(id) = value else {
            return value;
        };
        if let Some(known) = moved.get(&id) {
            return *known;
        }
        let mut global = from[id.0 as usize].clone();
        if let Global::Words(words) = &mut global {
            for word in words {
                *word = self.import(*word, from, moved);
            }
        }
        let value = self.add(global);
        moved.insert(id, value);
        value
    }

    /// The table with only what `functions` use, which are made to refer to it.
    pub fn used_by(self, functions: &mut [Function]) -> Vec<Global> {
        let (mut used, mut moved) = (Globals::default(), Moved::default());
        let mut keep = |value: &mut Value| *value = used.import(*value, &self.list, &mut moved);
        for function in functions {
            function.overflow.iter_mut().for_each(&mut keep);
            walk_mut(&mut function.body, &mut |stmt| values_mut(stmt, &mut keep));
        }
        used.list
    }
}

impl Value {
    /// The global that this is the address of.
    pub(crate) fn global(self, globals: &[Global]) -> Option<&Global> {
        match self {
            Value::Global(id) => globals.get(id.0 as usize),
            _ => None,
        }
    }

    /// The words of the static object that this is the address of.
    pub(crate) fn words(self, globals: &[Global]) -> Option<&[Value]> {
        match self.global(globals)? {
            Global::Words(words) => Some(words),
            _ => None,
        }
    }
}

/// Whether `body` means the same in another definition: it names no function or flag of `code`.
pub(crate) fn can_move(code: &Code, body: &[Stmt]) -> bool {
    let mut pending = Vec::new();
    walk(body, &mut |stmt| operands(stmt, |it| pending.push(it)));
    let mut is_seen = vec![false; code.globals.len()];
    while let Some(value) = pending.pop() {
        if let Value::Global(id) = value
            && !std::mem::replace(&mut is_seen[id.0 as usize], true)
        {
            match &code.globals[id.0 as usize] {
                Global::Local(_) | Global::Flag(_) => return false,
                Global::Words(words) => pending.extend(words),
                _ => {}
            }
        }
    }
    true
}
