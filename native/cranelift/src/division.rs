//! Divides by a constant with a multiplication, as Granlund and Montgomery showed. Cranelift does so
//! only in its optimiser, and a division instruction is several times slower.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_frontend::FunctionBuilder;

/// The quotient, rounded toward zero. The divisor is not zero, and the quotient fits.
pub(crate) fn quotient(builder: &mut FunctionBuilder, dividend: Value, divisor: i64) -> Value {
    let magnitude = divisor.unsigned_abs();
    let quotient = if magnitude == 1 {
        dividend
    } else if magnitude.is_power_of_two() {
        // A shift rounds down, so a negative dividend is first raised by `magnitude - 1`.
        let sign = shift_right(builder, dividend, 63);
        let count = builder.ins().iconst(I64, i64::from(64 - magnitude.ilog2()));
        let bias = builder.ins().ushr(sign, count);
        let raised = builder.ins().iadd(dividend, bias);
        shift_right(builder, raised, magnitude.ilog2())
    } else {
        // The multiplier lies between 2^63 and 2^64. Read as signed it is 2^64 less, which the addition makes good.
        let shift = magnitude.ilog2();
        let multiplier = (1u128 << (64 + shift)) / u128::from(magnitude) + 1;
        let multiplier = builder.ins().iconst(I64, multiplier as i64);
        let high = builder.ins().smulhi(dividend, multiplier);
        let high = builder.ins().iadd(high, dividend);
        let (floor, sign) = (
            shift_right(builder, high, shift),
            shift_right(builder, dividend, 63),
        );
        builder.ins().isub(floor, sign)
    };
    if divisor < 0 {
        builder.ins().ineg(quotient)
    } else {
        quotient
    }
}

pub(crate) fn remainder(builder: &mut FunctionBuilder, dividend: Value, divisor: i64) -> Value {
    let (quotient, divisor) = (
        quotient(builder, dividend, divisor),
        builder.ins().iconst(I64, divisor),
    );
    let multiple = builder.ins().imul(quotient, divisor);
    builder.ins().isub(dividend, multiple)
}

fn shift_right(builder: &mut FunctionBuilder, value: Value, count: u32) -> Value {
    let count = builder.ins().iconst(I64, i64::from(count));
    builder.ins().sshr(value, count)
}
