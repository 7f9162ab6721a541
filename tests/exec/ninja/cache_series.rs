//! Through a seeded series of changes in two checkouts, the cache gives the bytes of a build without it.

use crate::project::Project;
use fastrand::Rng;

const FLAGS: [&str; 6] = [
    "-O0",
    "-O1",
    "-O1 -DEXTRA=2",
    "-g",
    "-g -gsplit-dwarf",
    "-g \"-ffile-prefix-map=TOP=.\"",
];

/// With absolute paths, as CMake writes them.
fn write_build_file(project: &Project, checkout: &str, flags: &str) {
    let top = project.path(checkout).display().to_string();
    let (flags, escaped) = (flags.replace("TOP", &top), top.replace(' ', "$ "));
    let text = format!(
        "rule cc\n  command = ../../tools/cc {flags} \"-I{top}/first\" \"-I{top}/second\" -MD -MF $out.d -c $in -o $out\n  depfile = $out.d\n  deps = gcc\n\
         rule archive\n  command = rm -f $out && ar qcD $out $in\n\
         rule link\n  command = ../../tools/cc @$out.rsp -o $out && objcopy -O binary -j .text $out $out.bin\n  rspfile = $out.rsp\n  rspfile_content = $in\n\
         build main.o: cc {escaped}/main.c\nbuild part.o: cc {escaped}/part.c\n\
         build part.a: archive part.o\nbuild app: link main.o part.a\n"
    );
    project.write(&format!("{checkout}/out/build.ninja"), text);
}

fn edit(project: &Project, checkout: &str, file: &str, version: u8) {
    let text = match file {
        "main.c" => format!(
            "#include <v.h>\nint part(void);\nint main(void) {{ return part() + V + {version}; }}\n"
        ),
        "part.c" if version == 2 => {
            "int part(void) { return *__FILE__; }\nconst char *name = __FILE__;\n".into()
        }
        "part.c" => format!("#include <v.h>\nint part(void) {{ return V * TOOL + {version}; }}\n"),
        _ => format!("#define V {}\n", usize::from(version) + file.len()),
    };
    project.write(&format!("{checkout}/{file}"), text);
}

/// Returns the number of hits.
fn series(seed: u64) -> usize {
    let (project, mut random) = (Project::new(&[]), Rng::with_seed(seed));
    let files = ["main.c", "part.c", "second/v.h"];
    let install =
        |version: u8| project.write_script("tools/cc", &format!("exec cc -DTOOL={version} \"$@\""));
    let clean = |checkout: &str| {
        let script = format!("cd {checkout}/out && rm -rf *.o *.a *.dwo app* .sspur-exec .ninja_*");
        project.shell(&script).exits(0);
    };
    install(1);
    for checkout in ["one", "another"] {
        files
            .iter()
            .for_each(|file| edit(&project, checkout, file, 0));
        write_build_file(&project, checkout, FLAGS[0]);
    }
    let mut hits = 0;
    for round in 0..20 {
        let checkout = ["one", "another"][random.usize(..2)];
        // As under Ninja, only a clean build notices a new compiler or a header that hides another.
        match random.u8(..8) {
            0 => clean(checkout),
            1 => {
                install(random.u8(1..3));
                ["one", "another"].into_iter().for_each(clean);
            }
            2 => {
                edit(&project, checkout, "first/v.h", 0);
                if random.bool() {
                    project.remove(&format!("{checkout}/first/v.h"));
                }
                clean(checkout);
            }
            3 | 4 => write_build_file(&project, checkout, FLAGS[random.usize(..FLAGS.len())]),
            _ => edit(&project, checkout, files[random.usize(..3)], random.u8(..3)),
        }
        let built = project
            .ninja(&["-C", &format!("{checkout}/out"), "--cache", "--explain"])
            .exits(0);
        assert_eq!(built.tally()[2], 0, "{built:#?}");
        hits += built.tally()[0];
        // The folder's name may be in the outputs, so the other build takes its place.
        let compare = format!(
            r#"set -e; cd {checkout}; mv out cached; mkdir out; cp cached/build.ninja out; "$EXEC" -C out
               for file in $(ls out); do cmp out/$file cached/$file; done; rm -r out; mv cached out"#
        );
        let compared = project.shell(&compare);
        assert_eq!(
            compared.code,
            Some(0),
            "seed {seed}, round {round}: {built:#?} {compared:#?}"
        );
    }
    hits
}

#[test]
fn edits_reverts_cleans_and_new_flags_and_compilers_give_the_bytes_of_an_uncached_build() {
    let seeds = std::env::var("SSPUR_NINJA_SEEDS").map_or(1, |count| count.parse().unwrap());
    let hits: usize = (0..seeds).map(series).sum();
    assert!(hits > 5 * seeds as usize, "{hits} hits");
}
