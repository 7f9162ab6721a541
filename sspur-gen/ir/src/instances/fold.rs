//! Rewrites one definition for the descriptors that are known in it.

use super::Package;
use super::descriptor::{Descriptor, Scalar};
use crate::code::{Binary, Code, Function, FunctionId, Global, Kind, Op, Stmt, Unary};
use crate::code::{Value, Var, walk};
use crate::edit::{self, Editor};
use rustc_hash::FxHashMap;
use sspur_library::abi::FIRST_ARGUMENT;
use std::rc::Rc;

/// What is known of a variable that is assigned once.
#[derive(Clone)]
pub(super) enum Known {
    /// It is this constant, and its assignment is gone.
    Descriptor(Value),
    /// It is the address of this thunk of that definition, and its assignment is gone.
    Method(Rc<Code>, Rc<Function>),
    /// It is a closure of this function.
    Closure(FunctionId),
    /// It is the sign of comparing these two.
    Sign(Scalar, Value, Value),
}

pub(super) struct Folder<'a, 'p> {
    pub package: &'a mut Package<'p>,
    pub editor: Editor,
    pub known: FxHashMap<Var, Known>,
    /// How often each variable is assigned. A parameter's value counts.
    assignments: Vec<u32>,
    /// The descriptors among the words of each closure.
    captures: FxHashMap<(FunctionId, u32), Value>,
    function: FunctionId,
    /// Whether a call has been replaced.
    pub has_gained: bool,
}

/// `code` where its exported function has these descriptors as parameters, and whether that
/// replaced any call.
pub(super) fn fold(
    package: &mut Package,
    mut code: Code,
    parameters: impl Iterator<Item = (u32, Descriptor)>,
) -> (Code, bool) {
    let mut folder = Folder {
        package,
        editor: Editor::new(&code),
        known: FxHashMap::default(),
        assignments: Vec::new(),
        captures: FxHashMap::default(),
        function: FunctionId(0),
        has_gained: false,
    };
    let globals = &mut folder.editor.globals;
    let parameters = parameters.map(|(var, it)| (Var(var), Known::Descriptor(it.value(globals))));
    let parameters: FxHashMap<_, _> = parameters.collect();
    // A function comes before the closures that it makes.
    for (id, function) in (0..).map(FunctionId).zip(&mut code.functions) {
        folder.function = id;
        folder.known = match code.export.function() == Some(id) {
            true => parameters.clone(),
            false => FxHashMap::default(),
        };
        let body = folder.editor.open(function);
        folder.assignments = vec![1; function.params as usize];
        let body = folder.fresh(body);
        folder.editor.close(function, body);
        find_floats(function);
    }
    code.checks = folder.editor.checks;
    code.globals = folder.editor.globals.used_by(&mut code.functions);
    (code, folder.has_gained)
}

impl Folder<'_, '_> {
    /// Folds statements that have not been seen before.
    pub fn fresh(&mut self, body: Vec<Stmt>) -> Vec<Stmt> {
        self.assignments.resize(self.editor.vars.len(), 0);
        walk(&body, &mut |stmt| {
            if let Some(var) = stmt.assigned() {
                self.assignments[var.0 as usize] += 1;
            }
        });
        self.body(body)
    }

    fn body(&mut self, body: Vec<Stmt>) -> Vec<Stmt> {
        let outer = std::mem::take(&mut self.editor.out);
        for mut stmt in body {
            if !self.replace(&stmt) {
                edit::values_mut(&mut stmt, |value| *value = self.resolve(*value));
                edit::bodies_mut(&mut stmt, |it| *it = self.body(std::mem::take(it)));
                self.editor.out.push(stmt);
            }
        }
        std::mem::replace(&mut self.editor.out, outer)
    }

    /// Whether `value` is the same wherever it is read.
    pub fn is_fixed(&self, value: Value) -> bool {
        !matches!(value, Value::Var(var) if self.assignments.get(var.0 as usize) != Some(&1))
    }

    /// Notes a fact about `var`, and says so, if it is assigned once.
    pub fn learn(&mut self, var: Var, fact: Known) -> bool {
        let is_fixed = self.is_fixed(Value::Var(var));
        if is_fixed {
            self.known.insert(var, fact);
        }
        is_fixed
    }

    pub fn fact(&self, value: Value) -> Option<&Known> {
        match value {
            Value::Var(var) => self.known.get(&var),
            _ => None,
        }
    }

    /// The constant that a variable is known to be.
    fn constant(&self, value: Value) -> Option<Value> {
        match self.fact(value)? {
            Known::Descriptor(constant) => Some(*constant),
            _ => None,
        }
    }

    pub fn resolve(&self, value: Value) -> Value {
        self.constant(value).unwrap_or(value)
    }

    pub fn descriptor(&self, value: Value) -> Option<Descriptor> {
        Descriptor::of(self.resolve(value), &self.editor.globals.list)
    }

    /// Emits something better for `stmt`, if there is anything, and says whether it did.
    fn replace(&mut self, stmt: &Stmt) -> bool {
        match *stmt {
            Stmt::Let(var, ref op) => match self.derived_descriptor(var, op) {
                Some(constant) => self.learn(var, Known::Descriptor(constant)),
                None => self.direct_order(var, op).is_some(),
            },
            Stmt::Store {
                base,
                index: Value::Int(word),
                value,
            } => {
                if let Some(&Known::Closure(id)) = self.fact(base) {
                    self.capture(id, word as u32, value);
                }
                false
            }
            Stmt::Call(ref call) => {
                let is_replaced = self.call(call).is_some();
                self.has_gained |= is_replaced;
                is_replaced
            }
            _ => false,
        }
    }

    fn capture(&mut self, closure: FunctionId, word: u32, value: Value) {
        if let Some(constant) = self.constant(value) {
            self.captures.insert((closure, word), constant);
        }
    }

    /// The result of `op`, if it follows from known descriptors.
    fn derived_descriptor(&mut self, var: Var, op: &Op) -> Option<Value> {
        let globals = &self.editor.globals.list;
        match *op {
            Op::Copy(value) => self.constant(value),
            Op::Field(object, word) => match self.constant(object) {
                Some(descriptor) => descriptor.words(globals)?.get(word as usize).copied(),
                None if object == Value::Var(Var(0)) => {
                    self.captures.get(&(self.function, word)).copied()
                }
                None => None,
            },
            Op::New(ref words) => {
                if let Some(&Global::Local(id)) = words.first()?.global(globals) {
                    self.learn(var, Known::Closure(id));
                    (0..)
                        .zip(words)
                        .for_each(|(at, it)| self.capture(id, at, *it));
                    return None;
                }
                // Only a descriptor or a closure holds a descriptor.
                words.iter().find_map(|word| self.constant(*word))?;
                let words: Vec<_> = words.iter().map(|word| self.resolve(*word)).collect();
                let arguments = words.len().checked_sub(FIRST_ARGUMENT as usize)?;
                let is_descriptor = words[1] == Value::Int(arguments as i64)
                    && !words.iter().any(|word| matches!(word, Value::Var(_)));
                is_descriptor.then(|| self.editor.globals.add(Global::Words(words)))
            }
            _ => None,
        }
    }

    /// Emits `a < b` for `sign < 0`, and so on.
    fn direct_order(&mut self, var: Var, op: &Op) -> Option<()> {
        use Binary::{Le, Lt};
        let (op, sign, is_reversed) = match *op {
            Op::Binary(op @ (Lt | Le), sign, Value::Int(0)) => (op, sign, false),
            Op::Binary(op @ (Lt | Le), Value::Int(0), sign) => (op, sign, true),
            Op::Binary(Lt, sign, Value::Int(1)) => (Le, sign, false),
            _ => return None,
        };
        let &Known::Sign(scalar, a, b) = self.fact(sign)? else {
            return None;
        };
        let (a, b) = if is_reversed { (b, a) } else { (a, b) };
        let direct = Op::Binary(scalar.order(op)?, a, b);
        self.editor.out.push(Stmt::Let(var, direct));
        Some(())
    }
}

/// Makes floats of the variables that generic code kept as words, and that now prove to hold them.
fn find_floats(function: &mut Function) {
    use Binary::{FloatAdd, FloatDiv, FloatEq, FloatLe, FloatLt, FloatMul, FloatSub};
    let mut is_float: Vec<_> = function.vars.iter().map(|it| *it == Kind::Float).collect();
    let mut copies = Vec::new();
    walk(&function.body, &mut |stmt| match *stmt {
        Stmt::Let(to, Op::Copy(Value::Var(from))) => copies.push((from.0, to.0)),
        Stmt::Let(
            _,
            ref op @ (Op::Binary(FloatAdd | FloatSub | FloatMul | FloatDiv, ..)
            | Op::Binary(FloatEq | FloatLt | FloatLe, ..)
            | Op::Unary(Unary::FloatNegate, _)),
        ) => op.operands(|value| {
            if let Value::Var(var) = value {
                is_float[var.0 as usize] = true;
            }
        }),
        _ => {}
    });
    edit::spread(&mut is_float, copies.into_iter());
    let vars = function.vars.iter_mut().zip(is_float);
    for (kind, _) in vars.skip(function.params as usize).filter(|it| it.1) {
        *kind = Kind::Float;
    }
}
