//! Values while a function is translated. What is cheap to make is made where it is used, so that it
//! takes no register in between and can become part of an instruction.

use crate::division;
use crate::elf::{Address, Symbol, WORD_BYTES};
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::immediates::Ieee64;
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{self, ExternalName, GlobalValueData, InstBuilder, StackSlot};
use cranelift_codegen::ir::{StackSlotData, StackSlotKind, UserExternalName};
use cranelift_frontend::FunctionBuilder;
use sspur_ir::code::Kind;

#[derive(Clone, Copy)]
pub(crate) enum Operand {
    Int(i64),
    /// By its bits.
    Float(u64),
    Address(Address),
    StackAddress(StackSlot),
    Compare(IntCC, ir::Value, ir::Value),
    FloatCompare(FloatCC, ir::Value, ir::Value),
    /// Of a division by a power of two.
    Remainder(ir::Value, i64),
    /// A byte that is 0 or 1.
    Bool(ir::Value),
    Value(ir::Value),
}

pub(crate) fn machine_type(kind: Kind) -> ir::Type {
    match kind {
        Kind::Word => I64,
        Kind::Float => F64,
    }
}

pub(crate) fn stack_slot(builder: &mut FunctionBuilder, words: usize) -> StackSlot {
    let (bytes, alignment) = (words as u32 * WORD_BYTES, WORD_BYTES.ilog2() as u8);
    builder.create_sized_stack_slot(StackSlotData::new(
        StackSlotKind::ExplicitSlot,
        bytes,
        alignment,
    ))
}

pub(crate) fn external_name(builder: &mut FunctionBuilder, symbol: Symbol) -> ExternalName {
    let name = UserExternalName::new(0, symbol.0);
    ExternalName::User(builder.func.declare_imported_user_function(name))
}

pub(crate) fn global_value(
    builder: &mut FunctionBuilder,
    address: Address,
    tls: bool,
) -> ir::GlobalValue {
    let name = external_name(builder, address.symbol);
    builder.create_global_value(GlobalValueData::Symbol {
        name,
        offset: address.offset.into(),
        colocated: true,
        tls,
    })
}

impl Operand {
    /// As a word or a float.
    pub fn value(self, builder: &mut FunctionBuilder) -> ir::Value {
        match self {
            Operand::Int(number) => builder.ins().iconst(I64, number),
            Operand::Float(bits) => builder.ins().f64const(Ieee64::with_bits(bits)),
            Operand::Address(address) => {
                let global = global_value(builder, address, false);
                builder.ins().symbol_value(I64, global)
            }
            Operand::StackAddress(slot) => builder.ins().stack_addr(I64, slot, 0),
            Operand::Compare(..) | Operand::FloatCompare(..) | Operand::Bool(_) => {
                let byte = self.condition(builder);
                builder.ins().uextend(I64, byte)
            }
            Operand::Remainder(dividend, divisor) => {
                division::remainder(builder, dividend, divisor)
            }
            Operand::Value(value) => value,
        }
    }

    /// As an integer of any width, which is zero if this is.
    pub fn condition(self, builder: &mut FunctionBuilder) -> ir::Value {
        match self {
            Operand::Compare(code, a, b) => builder.ins().icmp(code, a, b),
            Operand::FloatCompare(code, a, b) => builder.ins().fcmp(code, a, b),
            Operand::Bool(byte) => byte,
            _ => self.value(builder),
        }
    }

    /// Whether [`Operand::condition`] gives a byte that is 0 or 1.
    pub fn is_bool(self) -> bool {
        matches!(
            self,
            Operand::Compare(..) | Operand::FloatCompare(..) | Operand::Bool(_)
        )
    }

    /// 1 for 0, and 0 for anything else.
    pub fn not(self, builder: &mut FunctionBuilder) -> Operand {
        match self {
            Operand::Int(number) => Operand::Int((number == 0).into()),
            Operand::Compare(code, a, b) => Operand::Compare(code.complement(), a, b),
            Operand::FloatCompare(code, a, b) => Operand::FloatCompare(code.complement(), a, b),
            Operand::Bool(byte) => {
                Operand::Compare(IntCC::Equal, byte, builder.ins().iconst(I8, 0))
            }
            _ => Operand::Compare(
                IntCC::Equal,
                self.value(builder),
                builder.ins().iconst(I64, 0),
            ),
        }
    }
}
