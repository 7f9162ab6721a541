//! The parts of the standard library that meet the world outside a program: its environment, the
//! system's zones, other programs' files, and its own end.

use crate::sandbox::{Ran, Sandbox};
use sspur_skip::has_tool;
use std::path::Path;
use std::process::Command;

/// Builds `source`, and gives a way to start the program.
fn built<'a>(sandbox: &'a Sandbox, source: &str) -> impl Fn() -> Command + use<'a> {
    sandbox.write("main.ssp", source);
    sandbox.sspur("build main.ssp -o program").ok();
    || sandbox.program(sandbox.path("program"))
}

fn output(command: &mut Command) -> String {
    Ran::of(command).ok().stdout.trim_end().into()
}

#[test]
fn a_setting_comes_from_its_variable_then_the_file_then_the_default() {
    let sandbox = Sandbox::with(&[]);
    let program = built(
        &sandbox,
        r#"type Limit = {most: Int where _ < 10}
type Shop = {max_items: Int where _ > 0, rate: F64, open: Bool, name: Str, key: Secret[Str], tags: List[Str], limit: Opt[Limit]}
fn load[T](defaults: T) -> Res[T, Str] ! fs, env = config.load(defaults, "shop.json", "SHOP_")
fn main() ! log, fs, env
= match load(Shop{max_items: 1, rate: 0.5, open: false, name: "d", key: secret("k"), tags: [], limit: some({most: 1})})
  | ok(s) => log("{s.max_items} {s.rate} {s.open} {s.name} {s.key.check(_ == "k")} {s.tags} {s.limit.map(_.most)}")
  | err(why) => log(why)
"#,
    );
    let with = |variables: &[(&str, &str)]| output(program().envs(variables.iter().copied()));
    assert_eq!(with(&[]), "1 0.5 false d true [] some(1)");
    let all = [
        ("SHOP_MAX_ITEMS", "7"),
        ("SHOP_RATE", "2"),
        ("SHOP_OPEN", "1"),
        ("SHOP_NAME", " \"é\""),
        ("SHOP_KEY", "other"),
        ("SHOP_TAGS", r#"["a"]"#),
        ("SHOP_LIMIT", r#"{"most": 3}"#),
    ];
    assert_eq!(with(&all), r#"7 2.0 true  "é" false ["a"] some(3)"#);
    for (variable, text, error) in [
        (
            "SHOP_MAX_ITEMS",
            "many",
            "SHOP_MAX_ITEMS: expected Int, found many",
        ),
        ("SHOP_OPEN", "yes", "SHOP_OPEN: expected Bool, found yes"),
        (
            "SHOP_TAGS",
            "[1]",
            "SHOP_TAGS: expected List[Str], found [1]",
        ),
        ("SHOP_MAX_ITEMS", "0", "max_items: must satisfy _ > 0"),
        (
            "SHOP_LIMIT",
            r#"{"most": 10}"#,
            "limit.most: must satisfy _ < 10",
        ),
    ] {
        assert_eq!(with(&[(variable, text)]), error);
    }

    sandbox.write(
        "shop.json",
        "\u{feff}{\r\n\"max_items\": 0, \"key\": \"f\", \"limit\": null, \"other\": 1}\r\n",
    );
    assert_eq!(with(&[]), "max_items: must satisfy _ > 0");
    assert_eq!(with(&all[..1]), "7 0.5 false d false [] none");
    for (file, error) in [
        (&b"{"[..], "invalid JSON"),
        (b"[]", "value: expected Shop, found an array"),
        (br#"{"rate": "high"}"#, "rate: expected F64, found a string"),
        (b"\xff", "invalid UTF-8"),
    ] {
        sandbox.write("shop.json", file);
        assert_eq!(with(&[]), format!("shop.json: {error}"));
    }
}

/// A zone's file with no transition, which is one hour east and ends with `rule`.
fn tzif(version: u8, rule: &str) -> Vec<u8> {
    let counts = [0, 0, 0, 0, 1, 4].map(u32::to_be_bytes);
    let only_type = [&3600_i32.to_be_bytes()[..], b"\0\0STD\0"].concat();
    let block = [
        b"TZif",
        &[version][..],
        &[0; 15],
        counts.as_flattened(),
        &only_type,
    ]
    .concat();
    match version {
        0 => block,
        _ => [&block, &block, format!("\n{rule}\n").as_bytes()].concat(),
    }
}

const ZONES: &str = r#"fn describe(z: Zone, t: Time) -> Str = "{t.iso_in(z)} {z.abbr(t)} {z.is_dst(t)} {z.utc(t)}"
fn main() ! log, env, time
= match if args()[0] == "local" then local_zone() else time_zone(args()[0])
  | ok(z) => log("{z.name} {describe(z, parse_time(args()[1]).get)}")
  | err(why) => log(why)
"#;

#[test]
fn zones_are_read_from_files_of_each_version_with_each_form_of_rule() {
    let sandbox = Sandbox::with(&[("zones/Text", "TZif, but not a zone")]);
    let program = built(&sandbox, ZONES);
    let ask = |name: &str, time: &str| {
        output(
            program()
                .env("TZDIR", "zones")
                .env("TZ", "Test")
                .args([name, time]),
        )
    };
    // In a leap year, the day after 28 February is number 59 from 0, and has no Julian number.
    for (version, rule, is_summer) in [
        (0, "", [false, false]),
        (b'2', "STD-1DST,M2.5.2,M10.5.0", [true, true]),
        (b'3', "STD-1DST,J60,J300", [false, true]),
        (b'4', "STD-1DST,59,300", [true, true]),
    ] {
        sandbox.write("zones/Test", tzif(version, rule));
        let found = ["2028-02-29 12:00", "2028-03-01 12:00"].map(|time| ask("Test", time));
        assert_eq!(
            found
                .each_ref()
                .map(|it| it.contains("14:00:00+02:00 DST true")),
            is_summer,
            "{found:?}"
        );
        assert!(ask("local", "2028-02-28").starts_with("Test 2028-02-28T01:00:00+01:00 STD false"));
    }
    for name in ["Text", "Europe/Paris", "../zones/Test"] {
        assert_eq!(
            ask(name, "2028-01-01"),
            format!("{name}: unknown time zone")
        );
    }

    if !Path::new("/usr/share/zoneinfo/Europe/Berlin").exists() {
        return sspur_skip::skip("the system has no time zones; install tzdata");
    }
    for (time, expected) in [
        (
            "1880-01-01",
            "1880-01-01T00:53:28+00:53:28 LMT false some(1879-12-31T23:06:32Z)",
        ),
        (
            "2021-03-28 02:30",
            "2021-03-28T04:30:00+02:00 CEST true none",
        ),
        (
            "2021-10-31 02:30",
            "2021-10-31T03:30:00+01:00 CET false some(2021-10-31T00:30:00Z)",
        ),
        (
            "9999-07-01",
            "9999-07-01T02:00:00+02:00 CEST true some(9999-06-30T22:00:00Z)",
        ),
    ] {
        let found = output(program().env_remove("TZDIR").args(["Europe/Berlin", time]));
        assert_eq!(found, format!("Europe/Berlin {expected}"));
    }
}

#[test]
fn the_gzip_and_zstd_programs_read_our_files() {
    if !has_tool("gzip") || !has_tool("zstd") {
        return;
    }
    let text: String = (0..50_000).map(|n| format!("line {n}\n")).collect();
    let sandbox = Sandbox::with(&[("text", &text)]);
    let source = r#"fn main() ! log, fs = log([gzip.compress_file("text", "a.gz"), zstd.compress_file("text", "a.zst")].str)"#;
    assert_eq!(output(&mut built(&sandbox, source)()), "[ok(()), ok(())]");
    for (tool, file) in [("gzip", "a.gz"), ("zstd", "a.zst")] {
        assert!(
            Ran::of(sandbox.program(tool).args(["-dc", file]))
                .ok()
                .stdout
                == text,
            "{tool}"
        );
    }
}

#[test]
fn decompression_in_memory_stops_after_one_gib() {
    let sandbox = Sandbox::with(&[]);
    let source = r#"fn main() ! log = do
  frame = zstd.compress("0".repeat(2 ** 20))
  terabyte = (0..20).fold(frame, (all, n) => all.concat(all))
  log(zstd.decompress(terabyte).map(_.len).str)
"#;
    let error = r#"err("the decompressed data is larger than 1 GiB")"#;
    assert_eq!(output(&mut built(&sandbox, source)()), error);
}

#[test]
fn a_child_ends_with_the_program_however_that_ends() {
    let sandbox = Sandbox::with(&[]);
    // The child takes over the program's error output as descriptor 3, so a run is over only once
    // the child is. One that lived on would then write there.
    let source = r#"fn main() ! log, proc, env, fail[Str] = do
  child = proc.spawn("sh", ["-c", "echo $PPID; sleep 30 3>&-; echo alive >&3"], []).get
  own_id = child.line(600000).get
  match args()[0]
    | "exit" => exit(0)
    | "trap" => log(args()[1])
    | "kill" => log(run_cmd("sh", ["-c", "kill -9 {own_id}"], "").str)
    | _ => ()
"#;
    let _ = built(&sandbox, source);
    for (how, code) in [
        ("return", Some(0)),
        ("exit", Some(0)),
        ("trap", Some(1)),
        ("kill", None),
    ] {
        let ran = Ran::of(
            sandbox
                .program("sh")
                .args(["-c", &format!("exec ./program {how} 3>&2")]),
        );
        assert_eq!(
            (ran.code, ran.stderr.contains("alive")),
            (code, false),
            "{how}: {}",
            ran.stderr
        );
    }
}
