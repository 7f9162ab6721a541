//! The definition that starts a program, and tells the runtime which package is the root.

use crate::code::{Call, Code, Export, Function, FunctionId, Global, GlobalId, Kind, Label};
use crate::code::{Returns, Site, Stmt, Value, Var};
use crate::lower::Constants;
use crate::{Definition, DefinitionKind, symbols};
use smol_str::SmolStr;
use sspur_library::abi::layout;

/// The symbol of every entry.
const SYMBOL: &str = "S__entry";

/// A test to put in the harness's table.
pub struct Test<'a> {
    pub package: &'a str,
    pub name: &'a str,
    pub symbol: &'a str,
}

/// Runs the `main` of `package`.
pub fn program(package: &str, main: Returns) -> Definition {
    let mut constants = Constants::default();
    let root = constants.string(package);
    let target = no_arguments(&mut constants, symbols::function(package, "main"), main);
    let call = Call {
        result: None,
        target,
        args: Vec::new(),
        unwind: (main == Returns::Status).then_some(Label::EXIT),
        site: Site::NONE,
    };
    let body = vec![Stmt::Call(Box::new(call)), Stmt::Return(Value::Int(0))];
    let start = function(0, Returns::Status, body);
    let code = constants.global(Global::Local(FunctionId(1)));
    entry(constants, "ss_main", &[root, code], Some(start))
}

/// Runs the test harness over `tests`.
pub fn tests(tests: &[Test]) -> Definition {
    let mut constants = Constants::default();
    let mut table = vec![Value::Int(tests.len() as i64)];
    for test in tests {
        let row = layout::Test {
            package: constants.string(test.package),
            name: constants.string(test.name),
            code: no_arguments(&mut constants, test.symbol.into(), Returns::Status),
        };
        table.extend(row.words());
    }
    let table = constants.global(Global::Words(table));
    entry(constants, "ss_test_main", &[table], None)
}

fn no_arguments(constants: &mut Constants, symbol: SmolStr, returns: Returns) -> Value {
    constants.global(Global::Function {
        symbol,
        params: Vec::new(),
        returns,
    })
}

fn function(params: u32, returns: Returns, body: Vec<Stmt>) -> Function {
    let vars = vec![Kind::Word; params as usize + 1];
    Function {
        params,
        vars,
        names: Vec::new(),
        returns,
        overflow: None,
        body,
    }
}

fn entry(
    constants: Constants,
    runner: &str,
    extra: &[Value],
    helper: Option<Function>,
) -> Definition {
    let returns = Returns::Plain(Kind::Word);
    let args = [&[Value::Var(Var(0)), Value::Var(Var(1))], extra].concat();
    let mut globals = constants.finish();
    let target = Value::Global(GlobalId(globals.len() as u32));
    globals.push(Global::Runtime {
        symbol: runner.into(),
        params: args.len() as u32,
        returns,
    });
    let exit_code = Var(2);
    let call = Call {
        result: Some(exit_code),
        target,
        args,
        unwind: None,
        site: Site::NONE,
    };
    let body = vec![
        Stmt::Call(Box::new(call)),
        Stmt::Return(Value::Var(exit_code)),
    ];
    let code = Code {
        symbol: SYMBOL.into(),
        export: Export::Main(FunctionId(0)),
        functions: [function(2, returns, body)]
            .into_iter()
            .chain(helper)
            .collect(),
        globals,
        checks: 0,
        file: None,
    };
    Definition::new(
        "entry".into(),
        DefinitionKind::Entry,
        Default::default(),
        &code,
    )
}
