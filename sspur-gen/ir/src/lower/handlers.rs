//! Effect handlers, generators and tasks: code that the runtime runs as closures.
//!
//! An arm is called on top of the stack that performed the operation. It resumes by returning,
//! and what it would do afterwards is left with the runtime as another closure, so no stack is
//! ever switched or copied.

use super::Lowerer;
use super::builder::{UNIT, ZERO, int};
use super::closures::Closure;
use super::expr::Dest;
use super::template::Template;
use super::world::kind;
use crate::code::{Binary, Kind, Label, Op, Returns, Stmt, Value};
use crate::symbols;
use sspur_check::hir::{Expr, ForLoop, Handler, Operation};
use sspur_check::ty::Ty;
use sspur_library::abi::{self, layout::Arm};

fn operation_id(operation: &Operation) -> Value {
    Value::Int(
        match (
            operation.name.package.as_str(),
            operation.name.name.as_str(),
        ) {
            ("", "log") => abi::LOG,
            ("", _) => abi::YIELD,
            (package, name) => symbols::id(package, name),
        },
    )
}

impl<'a> Lowerer<'a> {
    /// What tells the instances of a generic effect apart.
    fn instance(&mut self, types: &[Ty]) -> Value {
        match types {
            [] => ZERO,
            [only] => self.descriptor(only),
            several => self.descriptor(&Ty::Tuple(several.into())),
        }
    }

    pub fn perform(&mut self, operation: &Operation, args: &[Value]) -> Value {
        let id = operation_id(operation);
        if id == Value::Int(abi::LOG) {
            return self.runtime_call("ss_log", args.to_vec(), Returns::Status);
        }
        let instance = self.instance(&operation.types);
        let unhandled = Template::new("unhandled effect operation '");
        let unhandled = match operation.name.package.as_str() {
            "" => unhandled.text(&operation.name.name),
            package => unhandled.name(package, &operation.name.name),
        };
        let unhandled = self.message(unhandled.text("'"));
        let args = self.scratch(args.to_vec());
        self.runtime_call(
            "ss_perform",
            vec![id, instance, args, unhandled],
            Returns::Status,
        )
    }

    fn task(&mut self, body: &'a Expr) -> Closure {
        self.closure(0, |this, _| this.put(body, Dest::Return))
    }

    pub fn handle(&mut self, handler: &'a Handler) -> Value {
        let body = self.task(&handler.body);
        let on_return = handler.on_return.as_ref().map_or(ZERO, |(pattern, arm)| {
            let closure = self.closure(1, |this, args| {
                this.test_pattern(args[0], pattern, None);
                this.put(arm, Dest::Return);
            });
            closure.value
        });
        let mut arms = Vec::new();
        for arm in &handler.arms {
            let closure = self.closure(2, |this, args| {
                let frame = this.hold(args[0]);
                let outer = this.scope.handler.replace(frame);
                for (position, pattern) in arm.params.iter().enumerate() {
                    let argument =
                        this.compute(kind(&pattern.ty), Op::Load(args[1], int(position)));
                    this.test_pattern(argument, pattern, None);
                }
                this.put(&arm.body, Dest::Return);
                this.scope.handler = outer;
            });
            arms.push(Arm {
                operation: operation_id(&arm.operation),
                instance: self.instance(&arm.operation.types),
                code: closure.value,
            });
        }
        self.run_handler(body.value, on_return, arms, body.escapes)
    }

    pub fn generator_loop(&mut self, each: &'a ForLoop) {
        let generator = self.task(&each.source);
        let arm = self.closure(2, |this, args| {
            let element = this.compute(kind(&each.pattern.ty), Op::Load(args[1], ZERO));
            this.round(each, element);
            this.resume(UNIT);
        });
        let arms = vec![Arm {
            operation: Value::Int(abi::YIELD),
            instance: self.descriptor(&each.pattern.ty),
            code: arm.value,
        }];
        self.run_handler(
            generator.value,
            ZERO,
            arms,
            generator.escapes || arm.escapes,
        );
    }

    /// `escapes` says whether a `return` in one of the closures leaves the current function.
    fn run_handler(
        &mut self,
        body: Value,
        on_return: Value,
        arms: Vec<Arm<Value>>,
        escapes: bool,
    ) -> Value {
        let count = int(arms.len());
        let arms = self.scratch(arms.into_iter().flat_map(Arm::words).collect());
        let args = vec![body, on_return, count, arms];
        if !escapes {
            return self.runtime_call("ss_handle", args, Returns::Status);
        }
        let result = self.var(Kind::Word);
        self.block(|this, end| {
            this.intercepting(|this| {
                let value = this.runtime_call("ss_handle", args, Returns::Status);
                this.assign(result, value);
                this.emit(Stmt::Break(end));
            });
            let (value, status) = (this.word(Op::PendingValue), this.word(Op::PendingStatus));
            let is_return = this.binary(Binary::Eq, status, Value::Int(abi::RETURN));
            this.when(is_return, |this| this.early_return(value));
            this.unwind(value, status);
        });
        Value::Var(result)
    }

    pub fn resume(&mut self, value: Value) {
        self.emit(Stmt::Unwind {
            value,
            status: Value::Int(abi::RESUME),
            to: Label::EXIT,
        });
    }

    /// Resumes with `operand`, leaving `after` to run on the handler's value so far.
    pub fn resume_then(&mut self, operand: &'a Expr, after: impl FnOnce(&mut Self, Value)) {
        let value = self.value(operand);
        let waiting = self.closure(1, |this, args| after(this, args[0]));
        let frame = self
            .scope
            .handler
            .expect("the checker allows `resume` only in an arm");
        let frame = self.reach(frame);
        self.runtime("ss_after", &[frame, waiting.value]);
        self.resume(value);
    }

    /// Tells the runtime of the types that may bring closures into tasks unseen by the checker.
    pub fn share_type_arguments(&mut self) {
        for at in 0..self.scope.types.len() {
            let descriptor = self.reach(self.scope.types[at].descriptor);
            self.runtime("ss_share_with_tasks", &[descriptor]);
        }
    }

    pub fn par(&mut self, tasks: &'a [Expr]) -> Value {
        self.share_type_arguments();
        let closures = tasks.iter().map(|task| self.task(task).value).collect();
        let args = vec![int(tasks.len()), self.scratch(closures)];
        self.runtime_call("ss_par", args, Returns::Status)
    }

    pub fn task_loop(&mut self, each: &'a ForLoop) {
        let list = self.value(&each.source);
        self.share_type_arguments();
        let task = self.closure(1, |this, args| {
            this.round(each, args[0]);
            this.emit(Stmt::Return(UNIT));
        });
        self.runtime_call("ss_par_each", vec![list, task.value], Returns::Status);
    }
}
