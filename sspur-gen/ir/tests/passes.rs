//! The printer, the validator, and expansion to primitive form.

mod program;

use sspur_ir::code::{Call, Check, CheckId, CheckKind, Code, Global, GlobalId, Kind, Label};
use sspur_ir::code::{Op, Returns, Stmt, Value, Var, walk};
use sspur_ir::{Proofs, Role, Unit, primitive, print, validate};

/// The code of the function `f`.
fn lowered(source: &str) -> Code {
    let definitions = program::lower(source, &Default::default());
    let definition = definitions.iter().find(|it| it.name == "f");
    sspur_ir::decode(&mut &definition.unwrap().code[..]).unwrap()
}

fn expanded(code: Code, proved: &[u32]) -> primitive::Code {
    let proofs = Proofs {
        parts: vec![proved.iter().copied().map(CheckId).collect()],
    };
    let unit = Unit {
        parts: vec![(Role::Member, code)],
        keeps_frames: false,
    };
    primitive::expand(&unit, &proofs).remove(0).code
}

fn statements(code: &primitive::Code) -> Vec<&primitive::Stmt> {
    let mut all = Vec::new();
    walk(&code.functions[0].body, &mut |stmt| all.push(stmt));
    all
}

const PICK: &str = "fn f(xs: List[F64], i: Int) -> F64 = xs[i + 1]";

#[test]
fn a_function_prints_with_its_globals_and_checks() {
    let expected = r#"definition S_main__f
  g0 = runtime ss_trap_index(word, word) -> never
  g1 = function S_main__f
  g2 = "stack overflow in \xfamain\xfaf\xff"
  function S_main__f(v0, v1) -> float
    v2 = add v1, 1 checked #0
    v3 = length v0
    v4 = below v2, v3
    check #1 index v4, else
      v5 = call g0(v2, v3)
      unreachable
    v6: float = element v0, v2
    return v6
"#;
    assert_eq!(print(&lowered(PICK)).to_string(), expected);
}

#[test]
fn a_proved_check_goes_with_the_code_that_fed_only_it() {
    let all = expanded(lowered(PICK), &[]);
    assert!(
        statements(&all)
            .iter()
            .any(|it| matches!(it, Stmt::Check(_)))
    );
    let proved = expanded(lowered(PICK), &[0, 1]);
    let left = statements(&proved);
    assert!(
        matches!(
            left[..],
            [
                Stmt::Let(_, primitive::Op::Int(primitive::IntOp::Add, ..)),
                Stmt::Let(_, primitive::Op::LoadThrough { .. }),
                Stmt::Return(_)
            ]
        ),
        "{left:?}"
    );
}

#[test]
fn a_check_that_nothing_reads_stays_unless_it_is_proved() {
    let source = "fn f(n: Int) -> Int = do\n  _ = n + 1\n  0";
    let assignments = |proved| {
        let code = expanded(lowered(source), proved);
        let all = statements(&code);
        all.iter().filter_map(|stmt| stmt.assigned()).count()
    };
    assert_eq!([assignments(&[]), assignments(&[0])], [1, 0]);
}

#[test]
fn a_recursive_function_restores_the_depth_on_every_way_out() {
    let source = "type No = No\nfn f(n: Int) -> Int ! fail[No] = if n == 0 then raise No else if n == 1 then 1 else f(n - 2)";
    let code = expanded(lowered(source), &[]);
    let all = statements(&code);
    let Stmt::Let(counter, primitive::Op::ThreadLocal(_)) = all[0] else {
        panic!("{all:?}");
    };
    let leaves = |stmt: &primitive::Stmt| {
        matches!(stmt, Stmt::Return(_)) || stmt.break_label() == Some(Label::EXIT)
    };
    let before_exits: Vec<_> = all.windows(2).filter(|pair| leaves(pair[1])).collect();
    assert!(before_exits.len() >= 2);
    for pair in before_exits {
        assert!(
            matches!(pair[0], Stmt::Store { base, .. } if *base == Value::Var(*counter)),
            "{pair:?}"
        );
    }
}

#[test]
fn the_validator_names_each_broken_rule() {
    let call = |target, args| {
        Stmt::Call(Box::new(Call {
            result: None,
            target: Value::Global(GlobalId(target)),
            args,
            unwind: None,
            site: sspur_ir::code::Site::NONE,
        }))
    };
    let check = |id, trap| {
        Stmt::Check(Box::new(Check {
            id: CheckId(id),
            kind: CheckKind::Other,
            holds: Value::Int(1),
            trap,
        }))
    };
    let block = |body| Stmt::Block(Label(1), body);
    let cases = [
        (
            Stmt::Return(Value::Var(Var(1))),
            "v1 is read before any assignment",
        ),
        (Stmt::Let(Var(9), Op::Slot), "there is no variable v9"),
        (
            Stmt::Return(Value::Global(GlobalId(7))),
            "there is no global g7",
        ),
        (Stmt::Break(Label(3)), "L3 is no enclosing block"),
        (Stmt::Break(Label::EXIT), "L0 is no enclosing block"),
        (block(vec![block(vec![])]), "L1 is inside itself"),
        (
            block(vec![Stmt::Break(Label(1))]),
            "the function runs off its end",
        ),
        (call(0, vec![]), "g0 is called, but is data"),
        (call(1, vec![]), "g1 takes 1 arguments"),
        (check(0, vec![]), "the trap of check #0 comes back"),
        (check(5, vec![Stmt::Unreachable]), "there is no check #5"),
        (
            Stmt::Switch(Value::Int(0), vec![(vec![2, 2], vec![])]),
            "a switch lists a value twice",
        ),
    ];
    for (stmt, rule) in cases {
        let mut code = lowered("fn f(n: Int) -> Int = n");
        code.functions[0].vars = vec![Kind::Word; 2];
        code.functions[0].body = vec![stmt];
        code.globals = vec![
            Global::Bytes(Vec::new()),
            Global::Local(code.export.function().unwrap()),
        ];
        code.checks = 1;
        assert_eq!(validate(&code).unwrap_err().rule, rule);
    }
}

#[test]
fn a_call_of_the_runtime_must_agree_with_its_declared_signature() {
    let rule = |symbol: &str, params, returns| {
        let mut code = lowered("fn f(x: Int) -> Int = x");
        let symbol = symbol.into();
        code.globals.push(Global::Runtime {
            symbol,
            params,
            returns,
        });
        validate(&code).err().map(|invalid| invalid.rule)
    };
    let word = Returns::Plain(Kind::Word);
    assert_eq!(rule("ss_list_at", 2, word), None);
    assert_eq!(
        rule("ss_list_at", 3, word).unwrap(),
        "ss_list_at takes 2 words and returns Plain(Word)"
    );
    assert_eq!(
        rule("ss_log", 1, word).unwrap(),
        "ss_log takes 1 words and returns Status"
    );
    assert_eq!(
        rule("ss_absent", 0, word).unwrap(),
        "the runtime has no ss_absent"
    );
}

#[test]
fn only_primitive_form_must_say_where_a_word_is_read_as_a_float() {
    let mut code = lowered("fn f(x: F64) -> F64 = x");
    code.functions[0].vars[0] = Kind::Word;
    assert_eq!(validate(&code), Ok(()));
    let mut code = expanded(code, &[]);
    assert_eq!(validate(&code), Ok(()));
    code.functions[0].body = vec![Stmt::Return(Value::Var(Var(0)))];
    assert_eq!(
        validate(&code).unwrap_err().rule,
        "v0 is of the wrong kind, Word"
    );
}

#[test]
fn generic_code_says_what_it_shares_before_it_serves_requests() {
    let source = "fn serve[T: Show](x: T) -> Unit ! net, log\n\
                  = http.serve(0, _ => http.text(200, x.show))";
    let definitions = program::lower(source, &Default::default());
    let calls = definitions.iter().flat_map(|it| &it.runtime_calls);
    assert_eq!(calls.filter(|it| *it == "ss_share_with_tasks").count(), 1);
}
