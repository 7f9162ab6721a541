//! What instances and scalar replacement leave of a program's calls and allocations.

mod program;

use sspur_ir::code::{Global, Stmt, Value};
use sspur_ir::instances::{Source, instantiate};
use sspur_ir::{DebugSource, Definition, Options, Role, Unit, primitive};

/// The definitions of a program, and then its instances.
fn definitions(source: &str, options: &Options) -> Vec<Definition> {
    let mut definitions = program::lower(source, options);
    let sources = definitions.iter().map(|definition| Source {
        package: "main",
        definition,
        code: &definition.code,
    });
    let made = instantiate(&sources.collect::<Vec<_>>());
    for (place, caller) in made.callers {
        definitions[place] = caller;
    }
    definitions.extend(made.instances.into_iter().map(|(_, instance)| instance));
    definitions
}

/// What one definition does when it runs, outside traps, each with how many loops it is in.
type Work = Vec<(String, u32)>;

/// The work of the last definition that has this name, with the whole program as one unit.
fn work_with(source: &str, name: &str, options: &Options, keeps_frames: bool) -> Work {
    let definitions = definitions(source, options);
    let decode = |it: &Definition| (Role::Member, sspur_ir::decode(&mut &it.code[..]).unwrap());
    let unit = Unit {
        parts: definitions.iter().map(decode).collect(),
        keeps_frames,
    };
    let place = definitions.iter().rposition(|it| it.name == name).unwrap();
    let code = &primitive::expand(&unit, &Default::default())[place].code;
    let mut work = Work::new();
    for function in &code.functions {
        gather(code, &function.body, 0, &mut work);
    }
    work
}

fn gather(code: &primitive::Code, body: &[primitive::Stmt], loops: u32, work: &mut Work) {
    for stmt in body {
        match stmt {
            Stmt::Check(_) => continue,
            Stmt::Let(_, primitive::Op::Allocate { .. }) => work.push(("new".into(), loops)),
            Stmt::Call(call) => {
                let global = match call.target {
                    Value::Global(id) => Some(&code.globals[id.0 as usize]),
                    _ => None,
                };
                let name = match global {
                    Some(Global::Runtime { symbol, .. }) => symbol,
                    Some(Global::Function { symbol, .. }) => &symbol["S_main__".len()..],
                    _ => "unknown",
                };
                work.push((name.split('$').next().unwrap().into(), loops));
            }
            _ => {}
        }
        let loops = loops + u32::from(matches!(stmt, Stmt::Loop(_)));
        stmt.bodies().for_each(|it| gather(code, it, loops, work));
    }
}

#[track_caller]
fn assert_work(source: &str, name: &str, expected: &[(&str, u32)]) {
    let work = work_with(source, name, &Options::default(), false);
    let work: Vec<_> = work.iter().map(|(what, n)| (what.as_str(), *n)).collect();
    assert_eq!(work, expected, "in {name}");
}

const OBJECTS: &str = include_str!("../../../tests/language/small_objects.ssp");
const GENERICS: &str = include_str!("../../../tests/language/instances.ssp");

#[test]
fn a_record_that_a_loop_carries_is_allocated_once_after_it() {
    assert_work(OBJECTS, "walk", &[("new", 0)]);
    assert_work(OBJECTS, "fibonacci", &[("new", 0)]);
    assert_work(OBJECTS, "drift", &[("new", 0), ("new", 0)]);
}

#[test]
fn options_tuples_and_variants_from_small_calls_are_never_allocated() {
    assert_work(OBJECTS, "ones", &[]);
    assert_work(OBJECTS, "quotient", &[]);
    assert_work(OBJECTS, "last_even", &[("ss_list_data", 0), ("new", 0)]);
}

#[test]
fn an_object_that_escapes_in_every_round_is_left_alone() {
    assert_work(OBJECTS, "chain", &[("new", 1)]);
    let source = "fn pair(n: Int) -> (Int, Int) = (n, n)\nfn f(n: Int) -> Str = pair(n).str";
    let work = work_with(source, "f", &Options::default(), false);
    assert_eq!(work[0], ("pair".into(), 0));
}

#[test]
fn calls_stay_for_a_backtrace_and_everything_stays_for_a_debugger() {
    let kept = work_with(OBJECTS, "quotient", &Options::default(), true);
    assert_eq!(kept, [("divide".into(), 0)]);
    let debug = |text| Options {
        debug: Some(DebugSource {
            path: "a.ssp".into(),
            text,
        }),
        verify: false,
    };
    let unused = work_with(OBJECTS, "unused", &debug(OBJECTS), false);
    assert_eq!(unused, [("new".into(), 0)]);
    let ratio = work_with(GENERICS, "ratio", &debug(GENERICS), false);
    assert_eq!(ratio, [("ss_trait_div".into(), 0)]);
}

#[test]
fn an_operator_at_a_known_type_is_no_call() {
    assert_work(GENERICS, "spread", &[]);
    assert_work(GENERICS, "ratio", &[]);
    let source = "type Job = {cost: Int, id: Int} derive Eq, Ord
fn before[T: Ord](a: T, b: T) -> Bool = a < b or a == b
fn f(a: Job, b: Job) -> Bool = before(a, b)";
    assert_work(source, "before", &[]);
}

#[test]
fn a_closure_in_an_instance_knows_its_types() {
    assert_work(GENERICS, "adder", &[("new", 0)]);
    let powers = work_with(GENERICS, "powers", &Options::default(), false);
    assert!(powers.iter().all(|(what, _)| what != "ss_trait_mul"));
}

#[test]
fn a_method_at_a_known_type_is_a_direct_call_and_its_result_stays_in_variables() {
    assert_work(GENERICS, "sizes", &[("size", 0), ("twice", 0), ("new", 0)]);
    assert_work(GENERICS, "total", &[("ss_list_data", 0), ("new", 0)]);
}

#[test]
fn polymorphic_recursion_has_a_bounded_number_of_instances() {
    let all = definitions(GENERICS, &Options::default());
    let deepen: Vec<_> = all.iter().filter(|it| it.name == "deepen").collect();
    assert!((3..100).contains(&deepen.len()), "{}", deepen.len());
    let last = deepen.last().unwrap();
    assert!(last.references.contains(&deepen[0].symbol));
}

#[test]
fn a_generic_function_that_only_moves_values_has_no_instance() {
    let source = "fn same[T](x: T) -> T = x\nfn f() -> Int = same(1)";
    assert_eq!(definitions(source, &Options::default()).len(), 2);
}

#[test]
fn comparing_records_of_scalars_needs_no_object_and_no_descriptor() {
    let expected = [("ss_str_equal", 1), ("ss_str_compare", 1), ("new", 0)];
    assert_work(OBJECTS, "visits", &expected);
}
