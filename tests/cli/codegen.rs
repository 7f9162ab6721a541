//! What each code generator must get right by itself, and the command `sspur codegen`.

use crate::sandbox::{HELLO, Ran, Sandbox};

fn literal(number: i64) -> String {
    match number {
        i64::MIN => format!("({} - 1)", number + 1),
        _ => format!("({number})"),
    }
}

#[test]
fn division_by_a_constant_agrees_with_division_by_a_variable() {
    let mut rng = fastrand::Rng::with_seed(1);
    let near_powers =
        [4, 16, 31, 32, 33, 62].map(|power| [-1, 0, 1].map(|step| (1i64 << power) + step));
    let drawn = (0..20).map(|_| rng.i64(2..) >> rng.u32(..60) | 2);
    let magnitudes = (1..=14)
        .chain([641, 1_000_000_007, i64::MAX - 1, i64::MAX])
        .chain(near_powers.concat())
        .chain(drawn);
    let divisors: Vec<_> = magnitudes
        .flat_map(|it| [it, -it])
        .chain([i64::MIN])
        .collect();
    let mut source = String::from(
        "fn by_variable(x: Int, divisors: List[Int]) -> (Int, Int) = (x / divisors[0], x % divisors[0])\n",
    );
    for (place, &divisor) in divisors.iter().enumerate() {
        // A wrong multiplier shows first beside the largest multiples.
        let multiples = [
            0,
            divisor,
            divisor.wrapping_neg(),
            i64::MAX - i64::MAX % divisor,
            i64::MIN - i64::MIN.wrapping_rem(divisor),
            i64::MAX,
            rng.i64(..),
        ];
        let dividends = multiples
            .into_iter()
            .flat_map(|it| [-1, 0, 1].map(|step| it.wrapping_add(step)));
        let row = |x: i64| {
            Some(format!(
                "({}, {}, {})",
                literal(x),
                literal(x.checked_div(divisor)?),
                literal(x % divisor)
            ))
        };
        let rows: Vec<_> = dividends.filter_map(row).collect();
        let (rows, divisor) = (rows.join(", "), literal(divisor));
        source += &format!(
            "fn by{place}(x: Int) -> (Int, Int) = (x / {divisor}, x % {divisor})\n\
             test divisor{place} = [{rows}].filter(row => by{place}(row.0) != (row.1, row.2) or by_variable(row.0, [{divisor}]) != (row.1, row.2)) == []\n"
        );
    }
    // The C compiler divides by constants in its own way, so only our generator is tried on them all.
    let ran = Sandbox::with(&[("a.ssp", &source)]).sspur("test a.ssp --tier fast");
    assert_eq!(
        ran.ok().stdout,
        format!("{} passed, 0 failed\n", divisors.len())
    );
}

/// An SSPUR type, its C type, and its extreme values.
const C_TYPES: [(&str, &str, &str); 11] = [
    ("I8", "int8_t", "-128, -1, 127"),
    ("I16", "int16_t", "-32768, -1, 32767"),
    ("I32", "int32_t", "-2147483648, -1, 2147483647"),
    (
        "Int",
        "int64_t",
        "-9223372036854775807, -1, 9223372036854775807",
    ),
    ("U8", "uint8_t", "0, 128, 255"),
    ("U16", "uint16_t", "0, 32768, 65535"),
    ("U32", "uint32_t", "0, 2147483648, 4294967295"),
    ("U64", "uint64_t", "0, 1, 9223372036854775807"),
    ("F32", "float", "-0.5, 0.0, 16777216.0"),
    ("F64", "double", "-0.1, 0.0, 1.0e300"),
    ("Bool", "bool", "false, true"),
];

const LIBRARY: &str = r#"
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
static long kept;
void keep(long n) { kept = n; }
long take(void) { return kept; }
const char *text(const char *s) { return s; }
long bytes(const uint8_t *all, uint64_t n) { long sum = 0; while (n--) sum += *all++; return sum; }
/* The registers of these results hold more bits than their types have. */
int8_t low_i8(long n) { return n; }
uint16_t low_u16(long n) { return n; }
int32_t low_i32(long n) { return n; }
uint32_t low_u32(long n) { return n; }
/* Some arguments of each class are passed on the stack. */
const char *many(int8_t a, float b, uint8_t c, double d, int16_t e, float f, uint16_t g, double h, int32_t i, float j,
                 uint32_t k, double l, int8_t m, float n, bool o, double p, const char *q, float r, long s, double t) {
  static _Thread_local char line[200];
  sprintf(line, "%d %g %d %g %d %g %d %g %d %g %u %g %d %g %d %g %s %g %ld %g", a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t);
  return line;
}
"#;

const CALLS: &str = r#"
extern fn keep(n: Int) -> Unit ! ffi from "./libtypes.so"
extern fn take() -> Int ! ffi from "./libtypes.so"
extern fn text(s: Opt[Str]) -> Opt[Str] ! ffi from "./libtypes.so"
extern fn bytes(all: List[U8], n: U64) -> Int ! ffi from "./libtypes.so"
extern fn low_i8(n: Int) -> I8 ! ffi from "./libtypes.so"
extern fn low_u16(n: Int) -> U16 ! ffi from "./libtypes.so"
extern fn low_i32(n: Int) -> I32 ! ffi from "./libtypes.so"
extern fn low_u32(n: Int) -> U32 ! ffi from "./libtypes.so"
extern fn many(a: I8, b: F32, c: U8, d: F64, e: I16, f: F32, g: U16, h: F64, i: I32, j: F32, k: U32, l: F64, m: I8, n: F32, o: Bool, p: F64, q: Str, r: F32, s: Int, t: F64) -> Str ! ffi from "./libtypes.so"

test no_result = do
  keep(7)
  take() == 7
test pointers = (text(none), text(some("é")), bytes([1, 255], 2)) == (none, some("é"), 256)
test narrow_results = (low_i8(511), low_u16(-2), low_i32(8589934589), low_u32(-4)) == (-1, 65534, -3, 4294967292)
test arguments_on_the_stack = many(-1, 2.5, 203, 4.5, -5, 6.5, 60007, 8.5, -9, 10.5, 4000000011, 12.5, -13, 14.5, true, 16.5, "q", 18.5, -19, 20.5) == "-1 2.5 203 4.5 -5 6.5 60007 8.5 -9 10.5 4000000011 12.5 -13 14.5 1 16.5 q 18.5 -19 20.5"
"#;

#[test]
fn externs_take_and_give_every_c_type() {
    let (mut library, mut calls) = (String::from(LIBRARY), String::from(CALLS));
    for (ours, theirs, values) in C_TYPES {
        library += &format!("{theirs} same_{theirs}({theirs} x) {{ return x; }}\n");
        calls += &format!(
            "extern fn same_{theirs}(x: {ours}) -> {ours} ! ffi from \"./libtypes.so\"\n\
             test passes_{theirs} = [{values}].map(same_{theirs}) == [{values}]\n"
        );
    }
    for sandbox in Sandbox::each_generator(&[("types.c", &library), ("a.ssp", &calls)]) {
        let words = "-O2 -shared -fPIC types.c -o libtypes.so".split(' ');
        Ran::of(sandbox.program("cc").args(words)).ok();
        assert_eq!(
            sandbox.sspur("test a.ssp").ok().stdout,
            format!("{} passed, 0 failed\n", 4 + C_TYPES.len())
        );
    }
}

#[test]
fn a_huge_function_nests_a_million_calls_and_traps_on_endless_ones() {
    // Every arm keeps values across a call, so its frame is small only if the arms share their slots.
    let arm = |n| {
        format!(
            "| {n} => (x * {n} + left) % 2 * 0 + deep(left - 1, (x + {n}) % 9) + (x - {n}) / 100000 + 1\n"
        )
    };
    let source = format!(
        "fn deep(left: Int, x: Int) -> Int ! div\n= if left == 1 then 1 else match (left % 1200).abs\n{}| _ => 0\n\n\
         fn main() -> Unit ! log, div\n= do\n  log(deep(999990, 1).str)\n  log(deep(0, 1).str)\n",
        String::from_iter((0..1200).map(arm))
    );
    for sandbox in Sandbox::each_generator(&[("a.ssp", &source)]) {
        let ran = sandbox
            .sspur("run a.ssp")
            .fails(1, "stack overflow in deep");
        assert_eq!(ran.stdout, "999990\n");
        let report = sandbox.sspur("insights a.ssp").ok().stdout;
        assert!(report.contains("Isolated"), "{report}");
    }
}

/// A sandbox with the IR of a function in `unit.ir`, and its object from an emitted graph in `built.o`.
fn with_unit() -> Sandbox {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO)]);
    sandbox.sspur("graph emit a.ssp --tier fast -o g").ok();
    let script = "\"$0\" -f g && cd .sspur-build && \
        cp $(find . -path '*/main/main.ir') ../unit.ir && cp $(find . -path '*/main/main.o') ../built.o";
    Ran::of(
        sandbox
            .program("sh")
            .args(["-c", script, env!("CARGO_BIN_EXE_sspur-exec")]),
    )
    .ok();
    sandbox
}

#[test]
fn codegen_makes_the_object_of_a_unit_and_names_a_file_that_it_cannot_use() {
    let sandbox = with_unit();
    sandbox.sspur("codegen unit.ir out.o").ok();
    let (ir, object) = (sandbox.read("unit.ir"), sandbox.read("built.o"));
    assert!(sandbox.read("out.o") == object);

    sandbox.write("short.ir", &ir[..ir.len() - 3]);
    sandbox.write("text.ir", "\u{7f}not a unit");
    for (words, message) in [
        ("absent.ir out.o", "absent.ir: No such file"),
        ("short.ir out.o", "short.ir: damaged"),
        ("text.ir out.o", "text.ir: damaged"),
        ("unit.ir out.o --proofs absent", "absent: No such file"),
        ("unit.ir out.o --proofs text.ir", "text.ir: damaged"),
        ("unit.ir nowhere/out.o", "nowhere/out.o: No such file"),
        ("unit.ir ./unit.ir", "is an input"),
        ("unit.ir a.ssp", "is an input"),
    ] {
        sandbox.sspur(&format!("codegen {words}")).fails(1, message);
    }
    assert!(
        sandbox.read("out.o") == object
            && sandbox.read("unit.ir") == ir
            && sandbox.text("a.ssp") == HELLO
    );
}

#[test]
fn codegen_never_crashes_on_a_unit_with_a_changed_byte() {
    let sandbox = with_unit();
    let (ir, mut rng) = (sandbox.read("unit.ir"), fastrand::Rng::with_seed(1));
    for _ in 0..100 {
        let (mut damaged, place) = (ir.clone(), rng.usize(..ir.len()));
        damaged[place] ^= 1 << rng.u8(..4);
        sandbox.write("damaged.ir", damaged);
        let ran = sandbox.sspur("codegen damaged.ir out.o");
        if ran.code != Some(0) {
            ran.fails(1, "damaged.ir: ");
        }
    }
}
