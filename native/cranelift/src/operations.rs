//! Translates operations to Cranelift's instructions.

use crate::elf::{Visibility, WORD_BYTES};
use crate::function::Translator;
use crate::operand::{Operand, global_value, machine_type, stack_slot};
use crate::places::Place;
use crate::{Error, calls, division};
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};
use object::SymbolKind;
use sspur_ir::code::{GlobalId, Kind, Returns, Site, Unary, Value, Var};
use sspur_ir::primitive::{CheckedOp, Comparison, FloatOp, IntOp, Op};

const TRUSTED: MemFlagsData = MemFlagsData::trusted();

impl Translator<'_, '_, '_> {
    pub fn assignment(&mut self, var: Var, op: &Op) -> Result<(), Error> {
        let result = self.operation(op, machine_type(self.frame.function.kind(Value::Var(var))))?;
        match op {
            Op::Slot => self.frame.places[var.0 as usize] = Place::Fixed(result),
            _ => self.assign(var, result),
        }
        Ok(())
    }

    /// The result is of type `ty`.
    fn operation(&mut self, op: &Op, ty: ir::Type) -> Result<Operand, Error> {
        let value = match *op {
            Op::Copy(a) => return self.operand(a),
            Op::Unary(op, a) => return self.unary(op, a),
            Op::Int(op, a, b) => return self.integer(op, a, b),
            Op::Compare(comparison, a, b) => return self.compare(comparison, a, b),
            Op::Slot => return Ok(Operand::StackAddress(stack_slot(self.builder, 1))),
            Op::Scratch(ref words) => return self.scratch(words),
            Op::Reinterpret(a) => {
                let a = self.value(a)?;
                self.builder.ins().bitcast(ty, MemFlagsData::new(), a)
            }
            Op::Float(op, a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                match op {
                    FloatOp::Add => self.builder.ins().fadd(a, b),
                    FloatOp::Sub => self.builder.ins().fsub(a, b),
                    FloatOp::Mul => self.builder.ins().fmul(a, b),
                    FloatOp::Div => self.builder.ins().fdiv(a, b),
                }
            }
            Op::Checked {
                op,
                left,
                right,
                trap,
                site,
            } => self.checked(op, left, right, trap, site)?,
            Op::Select(condition, a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                let condition = self.operand(condition)?.condition(self.builder);
                self.builder.ins().select(condition, a, b)
            }
            Op::Load(base, index) => {
                let (base, index) = (self.value(base)?, self.operand(index)?);
                self.load(ty, base, index)
            }
            Op::LoadByte(base, index) => {
                let (base, index) = (self.value(base)?, self.value(index)?);
                let address = self.builder.ins().iadd(base, index);
                self.builder.ins().uload8(I64, TRUSTED, address, 0)
            }
            Op::LoadThrough {
                object,
                word,
                index,
                fallback,
            } => self.load_through(ty, object, word, index, fallback)?,
            Op::Allocate {
                allocator,
                ref arguments,
                ref fill,
            } => {
                let (allocator, arguments) =
                    (self.address(allocator)?.symbol, self.values(arguments)?);
                let signature = calls::words(arguments.len(), Returns::Plain(Kind::Word));
                let object = self.call_symbol(allocator, signature, &arguments)[0];
                self.fill(object, fill)?;
                object
            }
            Op::ThreadLocal(ref name) => {
                let symbol = self
                    .unit
                    .object
                    .symbol(name, SymbolKind::Tls, Visibility::Hidden);
                let global = global_value(self.builder, symbol.into(), true);
                self.builder.ins().tls_value(I64, global)
            }
            Op::PendingValue | Op::PendingStatus => {
                let [value, status] = self.pending_variables();
                self.builder.use_var(if matches!(op, Op::PendingValue) {
                    value
                } else {
                    status
                })
            }
        };
        Ok(Operand::Value(value))
    }

    fn unary(&mut self, op: Unary, a: Value) -> Result<Operand, Error> {
        let operand = self.operand(a)?;
        if op == Unary::Not {
            return Ok(operand.not(self.builder));
        }
        let a = operand.value(self.builder);
        Ok(Operand::Value(match op {
            Unary::IntToFloat => self.builder.ins().fcvt_from_sint(F64, a),
            Unary::FloatToInt => self.builder.ins().fcvt_to_sint_sat(I64, a),
            Unary::FloatNegate => self.builder.ins().fneg(a),
            Unary::FloatAbs => self.builder.ins().fabs(a),
            Unary::Sqrt => self.builder.ins().sqrt(a),
            // Cranelift's own rounding sends halves to the even neighbour, and would call libm for the others.
            Unary::Floor => self.call_math("floor", a),
            Unary::Ceil => self.call_math("ceil", a),
            Unary::Round => self.call_math("round", a),
            Unary::Not => unreachable!("it needs no instruction"),
        }))
    }

    fn call_math(&mut self, name: &str, a: ir::Value) -> ir::Value {
        let symbol = self.unit.foreign_function(name);
        self.call_symbol(symbol, calls::float_function(), &[a])[0]
    }

    fn integer(&mut self, op: IntOp, a: Value, b: Value) -> Result<Operand, Error> {
        let (left, right) = (self.operand(a)?, self.operand(b)?);
        let builder = &mut *self.builder;
        if matches!(op, IntOp::And | IntOp::Or) && left.is_bool() && right.is_bool() {
            let (a, b) = (left.condition(builder), right.condition(builder));
            return Ok(Operand::Bool(match op {
                IntOp::And => builder.ins().band(a, b),
                _ => builder.ins().bor(a, b),
            }));
        }
        if let (IntOp::Rem, Operand::Int(divisor @ 1..)) = (op, right)
            && divisor.count_ones() == 1
            && let Operand::Value(dividend) = left
        {
            return Ok(Operand::Remainder(dividend, divisor));
        }
        let (a, b) = (left.value(builder), right.value(builder));
        Ok(Operand::Value(match (op, right) {
            (IntOp::Div, Operand::Int(divisor)) if divisor != 0 => {
                division::quotient(builder, a, divisor)
            }
            (IntOp::Rem, Operand::Int(divisor)) if divisor != 0 => {
                division::remainder(builder, a, divisor)
            }
            (IntOp::Div, _) => builder.ins().sdiv(a, b),
            (IntOp::Rem, _) => builder.ins().srem(a, b),
            (IntOp::Add | IntOp::WrappingAdd, _) => builder.ins().iadd(a, b),
            (IntOp::Sub | IntOp::WrappingSub, _) => builder.ins().isub(a, b),
            (IntOp::Mul | IntOp::WrappingMul, _) => builder.ins().imul(a, b),
            (IntOp::And, _) => builder.ins().band(a, b),
            (IntOp::Or, _) => builder.ins().bor(a, b),
            (IntOp::Xor, _) => builder.ins().bxor(a, b),
            (IntOp::Shl, _) => builder.ins().ishl(a, b),
            (IntOp::Shr, _) => builder.ins().ushr(a, b),
        }))
    }

    fn compare(&mut self, comparison: Comparison, a: Value, b: Value) -> Result<Operand, Error> {
        let left = match (comparison, self.operand(a)?, b) {
            // Whether a number is a multiple of a power of two shows in its low bits.
            (
                Comparison::Eq | Comparison::Ne,
                Operand::Remainder(dividend, divisor),
                Value::Int(0),
            ) => {
                let mask = self.builder.ins().iconst(I64, divisor - 1);
                Operand::Value(self.builder.ins().band(dividend, mask))
            }
            (_, left, _) => left,
        };
        let is_constant_first = matches!(left, Operand::Int(_));
        let (a, b) = (left.value(self.builder), self.value(b)?);
        // Only the second operand of an instruction can be a constant.
        let integers = |code: IntCC| match is_constant_first {
            true => Operand::Compare(code.swap_args(), b, a),
            false => Operand::Compare(code, a, b),
        };
        Ok(match comparison {
            Comparison::Eq => integers(IntCC::Equal),
            Comparison::Ne => integers(IntCC::NotEqual),
            Comparison::Lt => integers(IntCC::SignedLessThan),
            Comparison::Le => integers(IntCC::SignedLessThanOrEqual),
            Comparison::Below => integers(IntCC::UnsignedLessThan),
            Comparison::FloatEq => Operand::FloatCompare(FloatCC::Equal, a, b),
            Comparison::FloatNe => Operand::FloatCompare(FloatCC::NotEqual, a, b),
            Comparison::FloatLt => Operand::FloatCompare(FloatCC::LessThan, a, b),
            Comparison::FloatLe => Operand::FloatCompare(FloatCC::LessThanOrEqual, a, b),
        })
    }

    fn checked(
        &mut self,
        op: CheckedOp,
        a: Value,
        b: Value,
        trap: GlobalId,
        site: Site,
    ) -> Result<ir::Value, Error> {
        let right = self.operand(b)?;
        let (a, b) = (self.value(a)?, right.value(self.builder));
        let builder = &mut *self.builder;
        // Cranelift cannot branch on the overflow flag, so with a constant it is quicker to compare.
        let (result, fits) = match (op, right) {
            (CheckedOp::Add, Operand::Int(0..)) => {
                let sum = builder.ins().iadd(a, b);
                (
                    sum,
                    Operand::Compare(IntCC::SignedGreaterThanOrEqual, sum, a),
                )
            }
            (CheckedOp::Sub, Operand::Int(constant @ 0..)) => {
                let negated = builder.ins().iconst(I64, -constant);
                let difference = builder.ins().iadd(a, negated);
                (
                    difference,
                    Operand::Compare(IntCC::SignedLessThanOrEqual, difference, a),
                )
            }
            _ => {
                let (result, overflowed) = match op {
                    CheckedOp::Add => builder.ins().sadd_overflow(a, b),
                    CheckedOp::Sub => builder.ins().ssub_overflow(a, b),
                    CheckedOp::Mul => builder.ins().smul_overflow(a, b),
                };
                (result, Operand::Bool(overflowed).not(builder))
            }
        };
        let (block, trap) = (self.cold_block(), self.address(trap)?.symbol);
        self.overflows.push((block, site, trap));
        self.go_on_if(fits, block);
        Ok(result)
    }

    /// The address of `base[index]`, as a value and a constant offset.
    fn element(&mut self, base: ir::Value, index: Operand) -> (ir::Value, i32) {
        if let Operand::Int(index) = index
            && let Some(offset) = index.checked_mul(WORD_BYTES.into())
            && let Ok(offset) = i32::try_from(offset)
        {
            return (base, offset);
        }
        let index = index.value(self.builder);
        let scale = self
            .builder
            .ins()
            .iconst(I64, i64::from(WORD_BYTES.ilog2()));
        let offset = self.builder.ins().ishl(index, scale);
        (self.builder.ins().iadd(base, offset), 0)
    }

    fn load(&mut self, ty: ir::Type, base: ir::Value, index: Operand) -> ir::Value {
        let (address, offset) = self.element(base, index);
        self.builder.ins().load(ty, TRUSTED, address, offset)
    }

    fn store_at(&mut self, base: ir::Value, index: Operand, value: Value) -> Result<(), Error> {
        let value = self.value(value)?;
        let (address, offset) = self.element(base, index);
        self.builder.ins().store(TRUSTED, value, address, offset);
        Ok(())
    }

    pub fn store(&mut self, base: Value, index: Value, value: Value) -> Result<(), Error> {
        let (base, index) = (self.value(base)?, self.operand(index)?);
        self.store_at(base, index, value)
    }

    fn fill(&mut self, base: ir::Value, words: &[Value]) -> Result<(), Error> {
        (0..)
            .zip(words)
            .try_for_each(|(at, word)| self.store_at(base, Operand::Int(at), *word))
    }

    fn scratch(&mut self, words: &[Value]) -> Result<Operand, Error> {
        let slot = *self
            .frame
            .scratch
            .get_or_insert_with(|| stack_slot(self.builder, 1));
        let size = &mut self.builder.func.sized_stack_slots[slot].size;
        *size = (words.len() as u32 * WORD_BYTES).max(*size);
        let area = Operand::StackAddress(slot);
        let base = area.value(self.builder);
        self.fill(base, words)?;
        Ok(area)
    }

    fn load_through(
        &mut self,
        ty: ir::Type,
        object: Value,
        word: u32,
        index: Value,
        fallback: GlobalId,
    ) -> Result<ir::Value, Error> {
        let (object, index) = (self.operand(object)?, self.operand(index)?);
        let base = object.value(self.builder);
        let data = self.load(I64, base, Operand::Int(word.into()));
        let (usual, rare, after) = (
            self.builder.create_block(),
            self.cold_block(),
            self.builder.create_block(),
        );
        self.builder.ins().brif(data, usual, &[], rare, &[]);

        self.enter(usual);
        let element = self.load(ty, data, index);
        self.jump(after, &[element.into()]);

        self.enter(rare);
        let slot = *self
            .result_slot
            .get_or_insert_with(|| stack_slot(self.builder, 1));
        let args = [object, index, Operand::StackAddress(slot)].map(|arg| arg.value(self.builder));
        let args = self.copies(&args);
        let fallback = self.unit.preserving_call(self.frame.part, fallback)?;
        self.call_symbol(fallback, calls::preserving_signature(), &args);
        let element = self.builder.ins().stack_load(I64, ty, slot, 0);
        self.jump(after, &[element.into()]);

        let element = self.builder.append_block_param(after, ty);
        self.enter(after);
        Ok(element)
    }
}
