//! Gives each member of a web a variable for every word of its object.
//!
//! A member also has a flag, which is set while its object is only in those variables. The member
//! itself then holds a stand-in that passes for an address in any test. Where the object must be
//! in the heap, it is allocated if the flag is set. So a web may also hold variants without
//! fields, and objects from elsewhere. Expansion drops whatever of this nothing reads.

use super::flow::{MAX_WORDS, Use};
use super::webs::Webs;
use crate::code::{Kind, Op, Stmt, Value, Var, walk};
use crate::edit::{self, Editor};
use rustc_hash::FxHashMap;

/// Above the index of every variant.
const STAND_IN: Value = Value::Int(i32::MAX as i64);
const ZERO: Value = Value::Int(0);

pub(super) fn split(editor: &mut Editor, body: Vec<Stmt>, webs: &Webs) -> Vec<Stmt> {
    let kinds = kinds(editor, &body, webs);
    let flags = webs.members.iter().map(|member| {
        let member = (*member)?;
        let flag = editor.var(Kind::Word);
        for kind in &kinds[&member.web][..member.width as usize] {
            editor.var(kind.unwrap_or(Kind::Word));
        }
        Some(flag)
    });
    let splitter = Splitter {
        webs,
        flags: flags.collect(),
    };
    editor.rewrite(body, &mut |editor, stmt| splitter.statement(editor, stmt))
}

/// For each web, the kind of each word. It is a float only if nothing else is ever put in it.
fn kinds(editor: &Editor, body: &[Stmt], webs: &Webs) -> FxHashMap<u32, [Option<Kind>; MAX_WORDS]> {
    let mut kinds = FxHashMap::<_, [_; MAX_WORDS]>::default();
    walk(body, &mut |stmt| {
        if let Use::Build(var, words) = Use::of(stmt, &editor.globals.list)
            && let Some(member) = webs.member(var)
        {
            for (known, word) in kinds.entry(member.web).or_default().iter_mut().zip(words) {
                let kind = match *word {
                    Value::Var(var) => editor.vars[var.0 as usize],
                    Value::Float(_) => Kind::Float,
                    Value::Int(_) | Value::Global(_) => Kind::Word,
                };
                if *known != Some(Kind::Word) {
                    *known = Some(kind);
                }
            }
        }
    });
    kinds
}

struct Splitter<'a> {
    webs: &'a Webs,
    /// The flag of each member. The variables of its words follow that.
    flags: Vec<Option<Var>>,
}

fn word_of(flag: Var, word: u32) -> Var {
    Var(flag.0 + 1 + word)
}

fn words_of(flag: Var, count: u32) -> Vec<Value> {
    (0..count).map(|at| Value::Var(word_of(flag, at))).collect()
}

impl Splitter<'_> {
    fn flag(&self, var: Var) -> Option<Var> {
        *self.flags.get(var.0 as usize)?
    }

    fn statement(&self, editor: &mut Editor, stmt: Stmt) {
        let assigned = stmt.assigned();
        match Use::of(&stmt, &editor.globals.list) {
            Use::Build(var, words) if self.flag(var).is_some() => {
                sspur_counters::count!("scalars.split");
                words.iter().for_each(|word| self.allocate(editor, *word));
                self.set(editor, var, Value::Int(1), words);
                return editor.assign(var, STAND_IN);
            }
            Use::Copy(var, value) => {
                let (flag, words) = self.contents(editor, value);
                self.set(editor, var, flag, &words);
                return editor.out.push(stmt);
            }
            Use::Read(var, object, word) => self.read(editor, var, object, word, stmt),
            Use::Test => editor.out.push(stmt),
            Use::Build(..) | Use::Pin | Use::Escape => {
                edit::operands(&stmt, |value| self.allocate(editor, value));
                editor.out.push(stmt);
            }
        }
        if let Some(var) = assigned {
            self.set(editor, var, ZERO, &[]);
        }
    }

    /// The flag and the known words that a copy of `value` gets.
    fn contents(&self, editor: &Editor, value: Value) -> (Value, Vec<Value>) {
        if let Value::Var(var) = value
            && let (Some(flag), Some(member)) = (self.flag(var), self.webs.member(var))
        {
            return (Value::Var(flag), words_of(flag, member.width));
        }
        let words = value.words(&editor.globals.list).unwrap_or_default();
        (ZERO, words.iter().take(MAX_WORDS).copied().collect())
    }

    /// Assigns the flag and all the words of `var`, if it is a member.
    fn set(&self, editor: &mut Editor, var: Var, is_unallocated: Value, words: &[Value]) {
        let (Some(flag), Some(member)) = (self.flag(var), self.webs.member(var)) else {
            return;
        };
        editor.assign(flag, is_unallocated);
        for at in 0..member.width {
            let word = words.get(at as usize).copied();
            editor.assign(word_of(flag, at), word.unwrap_or(ZERO));
        }
    }

    /// Emits `stmt`, which assigns a word of `object` to `var`, or a copy that does the same.
    fn read(&self, editor: &mut Editor, var: Var, object: Var, word: u32, stmt: Stmt) {
        let (Some(flag), Some(member)) = (self.flag(object), self.webs.member(object)) else {
            return editor.out.push(stmt);
        };
        let copy = Stmt::Let(var, Op::Copy(Value::Var(word_of(flag, word))));
        let may_have_changed = member.escapes && matches!(stmt, Stmt::Let(_, Op::Load(..)));
        editor
            .out
            .push(match member.may_be_opaque || may_have_changed {
                true => Stmt::If(Value::Var(flag), vec![copy], vec![stmt]),
                false => copy,
            });
    }

    /// Puts the object of `value` in the heap, if it is a member's and is not there yet.
    fn allocate(&self, editor: &mut Editor, value: Value) {
        if let Value::Var(var) = value
            && let (Some(flag), Some(member)) = (self.flag(var), self.webs.member(var))
        {
            let allocation = vec![
                Stmt::Let(var, Op::New(words_of(flag, member.size))),
                Stmt::Let(flag, Op::Copy(ZERO)),
            ];
            let stmt = Stmt::If(Value::Var(flag), allocation, Vec::new());
            editor.out.push(stmt);
        }
    }
}
