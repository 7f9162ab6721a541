//! A definition's table of globals, each held once.

use crate::code::{Global, GlobalId, Value};
use rustc_hash::FxHashMap;
use sspur_library::abi::layout;

#[derive(Default)]
pub(crate) struct Constants {
    ids: FxHashMap<Global, GlobalId>,
    /// The length of each constant string and list.
    lengths: FxHashMap<Value, Value>,
}

impl Constants {
    pub fn global(&mut self, global: Global) -> Value {
        let next = GlobalId(self.ids.len() as u32);
        Value::Global(*self.ids.entry(global).or_insert(next))
    }

    pub fn string(&mut self, text: &str) -> Value {
        let data = self.global(Global::Bytes(text.into()));
        let [len, characters] = [text.len(), text.chars().count()].map(|n| Value::Int(n as i64));
        let buffer = Value::Int(0);
        self.sequence(
            layout::Text {
                len,
                data,
                characters,
                buffer,
            }
            .words(),
        )
    }

    pub fn list(&mut self, elements: Vec<Value>) -> Value {
        let (len, form) = (Value::Int(elements.len() as i64), Value::Int(0));
        let data = self.global(Global::Words(elements));
        self.sequence(layout::List { len, data, form }.words())
    }

    fn sequence(&mut self, header: Vec<Value>) -> Value {
        let length = header[layout::LENGTH as usize];
        let address = self.global(Global::Words(header));
        self.lengths.insert(address, length);
        address
    }

    pub fn length(&self, sequence: Value) -> Option<Value> {
        self.lengths.get(&sequence).copied()
    }

    pub fn flag(&mut self) -> Value {
        self.global(Global::Flag(self.ids.len() as u32))
    }

    pub fn finish(self) -> Vec<Global> {
        let mut globals: Vec<_> = self.ids.into_iter().collect();
        globals.sort_unstable_by_key(|(_, id)| id.0);
        globals.into_iter().map(|(global, _)| global).collect()
    }
}
