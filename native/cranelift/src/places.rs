//! Decides where each variable of a function is kept.
//!
//! Building SSA form and allocating registers both take time in proportion to the live variables
//! times the length of the code. So in a function with very many, most are kept on the stack.

use crate::elf::WORD_BYTES;
use crate::operand::{Operand, machine_type, stack_slot};
use cranelift_codegen::ir::StackSlot;
use cranelift_frontend::{FunctionBuilder, Variable};
use sspur_ir::code::{Kind, Value, Var};
use sspur_ir::primitive::{Function, Usage};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A variable that is live for at most this many statements is never kept on the stack.
const SHORT_LIFE: u32 = 32;
/// How many longer-lived variables may be outside the stack at a statement, on average.
const AVERAGE_LIVE: u64 = 32;
/// Each of Cranelift's variables takes memory for every block. Past this many, they are shared.
const UNSHARED_VARIABLES: usize = 64;

#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// It is assigned once, before every read, so it is simply a name for this.
    Fixed(Operand),
    Variable(Variable),
    /// At this offset.
    Stack(StackSlot, i32),
}

/// For each variable of `function`.
pub(crate) fn choose(
    function: &Function,
    usage: &[Usage],
    builder: &mut FunctionBuilder,
) -> Vec<Place> {
    let on_stack = spilled(usage);
    let mut places = vec![Place::Fixed(Operand::Int(0)); usage.len()];
    if !on_stack.is_empty() {
        let slots = shared_slots(usage, on_stack);
        let words = slots.iter().map(|(_, slot)| slot + 1).max();
        let area = stack_slot(builder, words.unwrap_or_default());
        for (var, slot) in slots {
            places[var.0 as usize] = Place::Stack(area, (slot as u32 * WORD_BYTES) as i32);
        }
    }
    for kind in [Kind::Word, Kind::Float] {
        let varies = |var: &Var| {
            let Usage {
                writes, escapes, ..
            } = usage[var.0 as usize];
            (escapes || writes + u32::from(var.0 < function.params) > 1)
                && function.kind(Value::Var(*var)) == kind
                && matches!(places[var.0 as usize], Place::Fixed(_))
        };
        let vars: Vec<Var> = (0..usage.len() as u32).map(Var).filter(varies).collect();
        let slots = match vars.len() > UNSHARED_VARIABLES {
            true => shared_slots(usage, vars),
            false => vars.into_iter().zip(0..).collect(),
        };
        let mut variables = Vec::new();
        for (var, slot) in slots {
            if slot == variables.len() {
                variables.push(builder.declare_var(machine_type(kind)));
            }
            places[var.0 as usize] = Place::Variable(variables[slot]);
        }
    }
    places
}

/// The long-lived variables that do not fit. Those that are mentioned most are the last to go.
fn spilled(usage: &[Usage]) -> Vec<Var> {
    let life = |var: &Var| usage[var.0 as usize].last - usage[var.0 as usize].first;
    let statements = usage.iter().map(|usage| usage.last).max();
    let mut room = AVERAGE_LIVE * u64::from(statements.unwrap_or_default());
    let vars = (0..usage.len() as u32).map(Var);
    let mut long_lived: Vec<Var> = vars.filter(|var| life(var) > SHORT_LIFE).collect();
    long_lived.sort_by_key(|var| Reverse(usage[var.0 as usize].weight));
    long_lived.retain(|var| match room.checked_sub(life(var).into()) {
        Some(left) => {
            room = left;
            false
        }
        None => true,
    });
    long_lived
}

/// Gives each of `vars` a slot, numbered from 0. Variables that are never live together may share one.
///
/// Without sharing, a huge function would need tens of kilobytes of stack for each call.
fn shared_slots(usage: &[Usage], mut vars: Vec<Var>) -> Vec<(Var, usize)> {
    vars.sort_by_key(|var| usage[var.0 as usize].first);
    let mut in_use = BinaryHeap::new();
    let place = |var: Var| {
        let Usage { first, last, .. } = usage[var.0 as usize];
        let slot = match in_use.peek() {
            Some(&Reverse((free_after, slot))) if free_after < first => {
                in_use.pop();
                slot
            }
            _ => in_use.len(),
        };
        in_use.push(Reverse((last, slot)));
        (var, slot)
    };
    vars.into_iter().map(place).collect()
}
