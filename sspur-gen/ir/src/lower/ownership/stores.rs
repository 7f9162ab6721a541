//! Stores into the elements of lists that have states, at any depth.

use super::parts::Path;
use super::states::Owned;
use crate::code::{Binary, Kind, Op, Stmt, Value};
use crate::lower::Lowerer;
use crate::lower::builder::{ZERO, int};
use crate::lower::updates::{At, field_steps};
use sspur_check::ty::Ty;
use sspur_library::abi::layout;

/// One list on the way to what a store replaces.
struct Level {
    /// The value that `fields` lead from to the list: an element of the level before, or the base.
    holder: (Value, Ty),
    fields: Path,
    /// Which of the parts of that element the list is.
    part: usize,
    list: Value,
    index: Value,
    /// How many parts each of its elements has.
    stride: usize,
}

/// An element that is ready to be stored in a list, with its indexes checked.
pub struct Store {
    /// At least one.
    levels: Vec<Level>,
    element: Value,
    /// The new states of those of its parts that were replaced.
    states: Vec<(usize, Value)>,
}

impl Lowerer<'_> {
    /// Prepares to put `new` at `path` in `base`. The path has an index.
    pub fn prepare_store(&mut self, base: (Value, Ty), mut path: &[At], new: Owned) -> Store {
        let (mut levels, mut holder, mut parts) = (Vec::new(), base, None);
        loop {
            let fields = At::leading_fields(path);
            let part = match &parts {
                Some(parts) => part_at(parts, &fields),
                None => Some(0),
            };
            let (Some(At::Index(index)), Some(part)) = (path.get(fields.len()), part) else {
                break;
            };
            path = &path[fields.len() + 1..];
            let (list, ty) = self.along(holder.0, &holder.1, &fields);
            let element = (
                self.index(list, *index, &ty.args()[0]),
                ty.args()[0].clone(),
            );
            let inner = self.world.element_parts(&ty);
            levels.push(Level {
                holder: std::mem::replace(&mut holder, element),
                fields,
                part,
                list,
                index: *index,
                stride: inner.len(),
            });
            parts = Some(inner);
        }
        let (fields, mut states) = (At::leading_fields(path), Vec::new());
        for (at, part) in parts.iter().flat_map(|it| it.iter()).enumerate() {
            if let Some(rest) = part.path.strip_prefix(&fields[..]) {
                let state = self
                    .state_at(&new, rest)
                    .filter(|_| fields.len() == path.len());
                states.push((at, state.unwrap_or(ZERO)));
            }
        }
        Store {
            element: self.replaced(holder.0, &holder.1, path, new.value),
            levels,
            states,
        }
    }

    /// A plain store if nothing else sees any list on the way. Otherwise the runtime gives other
    /// lists, and the records around them are built anew.
    pub fn store_element(&mut self, base: &mut Owned, mut store: Store) {
        // An earlier update of the same `with` may have replaced the base or the outermost list.
        let first = &mut store.levels[0];
        first.holder.0 = base.value;
        first.list = self.along(base.value, &first.holder.1, &first.fields).0;
        let fields = first.fields.clone();
        let before = self.state_at(base, &fields).unwrap_or(ZERO);
        let whole = self.var_with(Kind::Word, base.value);
        let outermost = self.var_with(Kind::Word, before);
        self.block(|this, stored| {
            this.block(|this, shared| {
                let (mut state, mut home) = (before, None);
                for [outer, inner] in store.levels.array_windows() {
                    let has_elements = this.has_elements(state);
                    this.break_on(has_elements, false, shared);
                    let word = this.word_of(outer, inner.part);
                    (home, state) = (Some((state, word)), this.word(Op::Load(state, word)));
                }
                let is_exclusive = this.binary(Binary::Lt, ZERO, state);
                this.break_on(is_exclusive, false, shared);
                this.store_in_place(&store, state, |this, state| match home {
                    Some((states, word)) => this.store(states, word, state),
                    None => this.assign(outermost, state),
                });
                this.emit(Stmt::Break(stored));
            });
            let (rebuilt, after) = this.store_by_runtime(&store, before);
            this.assign(whole, rebuilt);
            this.assign(outermost, after);
        });
        base.value = Value::Var(whole);
        base.set_state(&fields, Value::Var(outermost));
    }

    /// The number of the state word of one part of a level's element.
    fn word_of(&mut self, level: &Level, part: usize) -> Value {
        let first = self.first_word(level.index, level.stride);
        self.word_after(first, part)
    }

    /// `state` is that of the innermost list, and `keep` is given any new one.
    fn store_in_place(&mut self, store: &Store, state: Value, keep: impl FnOnce(&mut Self, Value)) {
        let last = &store.levels[store.levels.len() - 1];
        let elements = self.word(Op::Load(last.list, Value::Int(layout::DATA.into())));
        self.store(elements, last.index, store.element);
        if store.states.is_empty() {
            return;
        }
        let write = |this: &mut Self| {
            for &(part, inner) in &store.states {
                let word = this.word_of(last, part);
                this.store(state, word, inner);
            }
        };
        let count = |this: &mut Self| {
            let known = store.states.iter().filter(|(_, inner)| *inner != ZERO);
            let after = known.fold(state, |state, &(part, inner)| {
                this.note_state(last, last.list, state, part, inner)
            });
            if after != state {
                keep(this, after);
            }
        };
        let has_elements = self.has_elements(state);
        self.branch(has_elements, write, count);
    }

    fn note_state(
        &mut self,
        at: &Level,
        list: Value,
        state: Value,
        part: usize,
        inner: Value,
    ) -> Value {
        let args = [list, state, int(at.stride), self.word_of(at, part), inner];
        self.runtime("ss_list_note_state", &args)
    }

    /// Gives the new base and the state of the outermost list. The innermost list is shared, so its
    /// elements have no states to set.
    fn store_by_runtime(&mut self, store: &Store, outermost: Value) -> (Value, Value) {
        let mut states = vec![outermost];
        for [outer, inner] in store.levels.array_windows() {
            let (around, state) = (states[states.len() - 1], self.var_with(Kind::Word, ZERO));
            let has_elements = self.has_elements(around);
            self.when(has_elements, |this| {
                let word = this.word_of(outer, inner.part);
                let found = this.word(Op::Load(around, word));
                this.assign(state, found);
            });
            states.push(Value::Var(state));
        }
        let (mut element, mut inner) = (store.element, None);
        for (level, state) in store.levels.iter().zip(states).rev() {
            let args = [level.list, level.index, element];
            let (list, mut state) = self.call_owned("ss_list_set", &args, state);
            if let Some((part, inner)) = inner {
                state = self.note_state(level, list, state, part, inner);
            }
            let (holder, ty) = &level.holder;
            element = self.replaced(*holder, ty, &field_steps(&level.fields), list);
            inner = Some((level.part, state));
        }
        (element, inner.map_or(ZERO, |(_, state)| state))
    }
}

fn part_at(parts: &super::parts::Parts, path: &[u32]) -> Option<usize> {
    parts.iter().position(|part| part.path == path)
}
