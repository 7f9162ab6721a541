//! Calls: of the language's functions, of C's, and those that are inlined.

use crate::Error;
use crate::elf::Symbol;
use crate::function::{Frame, Frequency, Translator};
use crate::inline::{self, Candidate};
use crate::operand::{Operand, external_name, machine_type};
use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{self, AbiParam, ExtFuncData, FuncRef, InstBuilder, MemFlagsData};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;
use sspur_ir::code::{CType, Call, Global, Kind, Returns, Signature, Value};

fn c_signature(params: impl IntoIterator<Item = ir::Type>, results: &[ir::Type]) -> ir::Signature {
    ir::Signature {
        params: params.into_iter().map(AbiParam::new).collect(),
        returns: results.iter().copied().map(AbiParam::new).collect(),
        call_conv: CallConv::SystemV,
    }
}

/// A value and a status come back in two registers, as does the C struct of the two.
pub(crate) fn machine_signature(signature: &Signature) -> ir::Signature {
    let results: &[_] = match signature.returns {
        Returns::Plain(kind) => &[machine_type(kind)],
        Returns::Status => &[I64, I64],
        Returns::Never => &[],
    };
    c_signature(signature.params.iter().copied().map(machine_type), results)
}

/// The signature of a function that takes `count` words.
pub(crate) fn words(count: usize, returns: Returns) -> ir::Signature {
    let params = vec![Kind::Word; count];
    machine_signature(&Signature { params, returns })
}

/// The signature of a function of C's `math.h`.
pub(crate) fn float_function() -> ir::Signature {
    c_signature([F64], &[F64])
}

pub(crate) fn preserving_signature() -> ir::Signature {
    ir::Signature {
        call_conv: CallConv::PreserveAll,
        ..words(3, Returns::Never)
    }
}

/// Starts a function, and gives its parameters.
pub(crate) fn begin(builder: &mut FunctionBuilder, signature: ir::Signature) -> Vec<ir::Value> {
    builder.func.signature = signature;
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    builder.seal_block(entry);
    builder.block_params(entry).to_vec()
}

fn import(builder: &mut FunctionBuilder, symbol: Symbol, signature: ir::Signature) -> FuncRef {
    let function = ExtFuncData {
        name: external_name(builder, symbol),
        signature: builder.import_signature(signature),
        colocated: true,
        patchable: false,
    };
    builder.import_function(function)
}

fn call_for_word(builder: &mut FunctionBuilder, callee: Symbol, args: &[ir::Value]) -> ir::Value {
    let callee = import(
        builder,
        callee,
        words(args.len(), Returns::Plain(Kind::Word)),
    );
    let call = builder.ins().call(callee, args);
    builder.inst_results(call)[0]
}

pub(crate) fn define_main(builder: &mut FunctionBuilder, entry: Symbol) {
    let params = begin(builder, c_signature([I32, I64], &[I32]));
    let count = builder.ins().sextend(I64, params[0]);
    let code = call_for_word(builder, entry, &[count, params[1]]);
    let code = builder.ins().ireduce(I32, code);
    builder.ins().return_(&[code]);
}

/// A function of `(a, b, place)` that stores `callee(a, b)` at `place` and changes no register. Around
/// an ordinary call, even one that never happens, a loop would keep its floats on the stack.
pub(crate) fn define_preserving_call(builder: &mut FunctionBuilder, callee: Symbol) {
    let params = begin(builder, preserving_signature());
    let result = call_for_word(builder, callee, &params[..2]);
    builder
        .ins()
        .store(MemFlagsData::trusted(), result, params[2], 0);
    builder.ins().return_(&[]);
}

/// How C passes a value of this type. An integer argument is in range, so it is already extended.
fn foreign_type(ty: CType, is_result: bool) -> ir::Type {
    match ty {
        CType::F32 => F32,
        CType::I8 | CType::U8 | CType::Bool if is_result => I8,
        CType::I16 | CType::U16 if is_result => I16,
        CType::I32 | CType::U32 if is_result => I32,
        _ => machine_type(ty.kind()),
    }
}

impl Translator<'_, '_, '_> {
    pub fn call_symbol(
        &mut self,
        symbol: Symbol,
        signature: ir::Signature,
        args: &[ir::Value],
    ) -> &[ir::Value] {
        let callee = self.callees.entry((symbol, signature));
        let callee = *callee
            .or_insert_with_key(|(_, signature)| import(self.builder, symbol, signature.clone()));
        let call = self.builder.ins().call(callee, args);
        self.builder.inst_results(call)
    }

    /// For the arguments of a cold call. The register allocator does not know that a block is cold,
    /// and would move the originals into the argument registers on the usual path.
    pub fn copies(&mut self, args: &[ir::Value]) -> Vec<ir::Value> {
        let copy = |&arg: &ir::Value| match self.builder.func.dfg.value_type(arg) {
            I64 => {
                let zero = self.builder.ins().iconst(I64, 0);
                self.builder.ins().iadd(arg, zero)
            }
            _ => arg,
        };
        args.iter().map(copy).collect()
    }

    pub fn call(&mut self, call: &Call) -> Result<(), Error> {
        let code = &self.unit.parts[self.frame.part].code;
        let callee = code.callee(call).expect("only functions are called");
        let signature = machine_signature(&callee);
        let results = match call.target {
            Value::Global(id) => {
                let global = &code.globals[id.0 as usize];
                if let Some(candidate) = self.inlinable(global) {
                    return self.inline(call, candidate);
                }
                let (symbol, args) = (self.address(id)?.symbol, self.values(&call.args)?);
                let args = match self.frequency {
                    Frequency::Cold => self.copies(&args),
                    _ => args,
                };
                self.at(call.site, |this| match global {
                    Global::Foreign { params, result, .. } => {
                        vec![this.call_foreign(symbol, params, *result, args)]
                    }
                    _ => this.call_symbol(symbol, signature, &args).to_vec(),
                })
            }
            target => {
                let (target, args) = (self.value(target)?, self.values(&call.args)?);
                let signature = self.builder.import_signature(signature);
                let call = self.at(call.site, |this| {
                    this.builder.ins().call_indirect(signature, target, &args)
                });
                self.builder.inst_results(call).to_vec()
            }
        };
        if let [value, status] = results[..] {
            self.unwind_if_failed(call, value, status);
        }
        self.take_result(call, &results);
        Ok(())
    }

    fn unwind_if_failed(&mut self, call: &Call, value: ir::Value, status: ir::Value) {
        if let Some(label) = call.unwind {
            self.set_pending(value, status);
            let block = self.label(label);
            let succeeded = Operand::Value(status).not(self.builder);
            self.go_on_if(succeeded, block);
        }
    }

    fn take_result(&mut self, call: &Call, results: &[ir::Value]) {
        if let [value, status] = *results {
            self.set_pending(value, status);
        }
        match (results.first(), call.result) {
            (None, _) => self.end_unreachable(),
            (Some(value), Some(var)) => self.assign(var, Operand::Value(*value)),
            (Some(_), None) => {}
        }
    }

    fn call_foreign(
        &mut self,
        symbol: Symbol,
        params: &[CType],
        result: CType,
        mut args: Vec<ir::Value>,
    ) -> ir::Value {
        for (arg, _) in args
            .iter_mut()
            .zip(params)
            .filter(|(_, ty)| **ty == CType::F32)
        {
            *arg = self.builder.ins().fdemote(F32, *arg);
        }
        let params = params.iter().map(|param| foreign_type(*param, false));
        let signature = c_signature(params, &[foreign_type(result, true)]);
        let value = self.call_symbol(symbol, signature, &args)[0];
        match result {
            CType::I8 | CType::I16 | CType::I32 => self.builder.ins().sextend(I64, value),
            CType::U8 | CType::U16 | CType::U32 | CType::Bool => {
                self.builder.ins().uextend(I64, value)
            }
            CType::F32 => self.builder.ins().fpromote(F64, value),
            CType::I64 | CType::U64 | CType::F64 | CType::Pointer | CType::Void => value,
        }
    }

    fn inlinable(&self, callee: &Global) -> Option<Candidate> {
        match callee {
            Global::Function { symbol, .. } if self.inlining_depth < inline::MAX_DEPTH => {
                let candidates = &self.unit.candidates;
                candidates.choose(
                    symbol,
                    self.frequency == Frequency::Often,
                    self.inlining_budget,
                )
            }
            _ => None,
        }
    }

    fn inline(&mut self, call: &Call, callee: Candidate) -> Result<(), Error> {
        self.unit.inlined.push(callee.part);
        let function = &self.unit.parts[callee.part].code.functions[callee.function.0 as usize];
        let args = call.args.iter().map(|arg| self.operand(*arg));
        let args = args.collect::<Result<Vec<_>, _>>()?;
        let continuation = self.builder.create_block();
        let results = machine_signature(&function.signature()).returns.into_iter();
        let results: Vec<_> = results
            .map(|result| {
                self.builder
                    .append_block_param(continuation, result.value_type)
            })
            .collect();

        let mut frame = Frame::new(callee.part, function, self.builder);
        frame.continuation = Some(continuation);
        let caller = std::mem::replace(&mut self.frame, frame);
        self.inlining_budget -= callee.size;
        self.inlining_depth += 1;
        let unwound = self.run(args.into_iter())?;
        self.inlining_depth -= 1;
        self.frame = caller;

        if let Some([value, status]) = unwound {
            self.unwind_if_failed(call, value, status);
            self.jump(continuation, &[value.into(), status.into()]);
        }
        self.enter(continuation);
        self.take_result(call, &results);
        Ok(())
    }
}
