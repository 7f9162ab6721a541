//! With `--cache`, checkouts share the results that their folders do not reach, and no others.

use crate::project::{Finished, Project, has_tool};
use sspur_bench::servers::{Kind, Server};

const CMAKE: &str = "cmake_minimum_required(VERSION 3.16)\nproject(small C)\n\
    configure_file(src/made.in made.h)\nadd_library(part lib/realpath.c)\nadd_executable(app src/main.c)\n\
    target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR})\ntarget_link_libraries(app part)\n\
    add_custom_command(TARGET app POST_BUILD COMMAND objcopy -O binary -j .text app app.bin)\n";
const MESON: &str = "project('small', 'c')\n\
    configure_file(input: 'made.in', output: 'made.h', copy: true)\n\
    executable('app', 'main.c', link_with: static_library('part', '../lib/realpath.c'))\n";

/// The checkouts `one` and `second`, with a source outside the folder of Meson's description.
fn checkouts() -> Project {
    let project = Project::new(&[]);
    for top in ["one", "second"] {
        for (name, text) in [
            ("CMakeLists.txt", CMAKE),
            ("src/meson.build", MESON),
            ("src/made.in", "#define MADE 3\n"),
            (
                "src/main.c",
                "#include \"made.h\"\nint part(void);\nint main(void) { return MADE + part(); }\n",
            ),
            ("lib/realpath.c", "int part(void) { return 4; }\n"),
        ] {
            project.write(&format!("{top}/{name}"), text);
        }
    }
    project
}

impl Project {
    /// Configures `TOP/FOLDER` with CMake. In `flags`, `$top` is the checkout.
    fn cmake(&self, build: &str, flags: &str) {
        let top = build.split('/').next().unwrap();
        self.shell(&format!(
            r#"top=$PWD/{top}; cmake -S {top} -B {build} -G Ninja "-DCMAKE_MAKE_PROGRAM=$EXEC" \
               -DCMAKE_C_COMPILER_FORCED=1 "-DCMAKE_C_FLAGS={flags}""#
        ))
        .exits(0);
    }

    /// Builds with the cache. The program must work, and have the bytes that running every step gives.
    #[track_caller]
    fn builds_rightly(&self, build: &str) -> Finished {
        let built = self.ninja(&["-C", build, "--cache", "--explain"]).exits(0);
        let check =
            format!(r#"cd {build}; cp app kept; "$EXEC" --no-cache && cmp app kept && ./app"#);
        self.shell(&check).exits(7);
        built
    }
}

#[test]
fn a_second_cmake_checkout_runs_nothing_unless_its_folder_reaches_the_outputs() {
    if !has_tool("cmake") {
        return;
    }
    let hidden = r#"-g \"-ffile-prefix-map=$top=.\""#;
    let project = checkouts();
    for (build, flags, hits) in [
        ("one/plain", "", 0),
        ("second/other", "", 4),
        ("one/debug", "-g", 0),
        ("second/debug", "-g", 0),
        ("one/mapped", hidden, 0),
        ("second/mapped", hidden, 4),
        // The debug information still names `./renamed`.
        ("second/renamed", hidden, 0),
    ] {
        project.cmake(build, flags);
        project.builds_rightly(build).tallies([hits, 4 - hits, 0]);
    }
}

#[test]
fn a_second_meson_checkout_runs_nothing() {
    if !has_tool("meson") {
        return;
    }
    let project = checkouts();
    for (top, hits) in [("one", 0), ("second", 4)] {
        let setup =
            format!(r#"CC=cc NINJA="$EXEC" meson setup --buildtype=release {top}/out {top}/src"#);
        project.shell(&setup).exits(0);
        (project.builds_rightly(&format!("{top}/out"))).tallies([hits, 4 - hits, 0]);
    }
}

#[test]
fn a_second_machine_takes_every_step_from_the_team_cache_but_only_with_the_cache_on() {
    if let Some(reason) = Kind::Casd.absence() {
        return sspur_skip::skip(&reason);
    } else if !has_tool("cmake") {
        return;
    }
    let server = Server::start(Kind::Casd).unwrap();
    let (first, second, flags) = (checkouts(), checkouts(), server.as_cache());
    first.cmake("one/out", "");
    let upload =
        format!(r#""$EXEC" -C one/out --cache {flags} --remote-upload --remote-timeout 60"#);
    first.shell(&upload).exits(0).tallies([0, 4, 0]);

    second.cmake("second/out", "");
    let build = format!(
        r#"rm -f second/out/app*; SSPUR_REMOTE_CACHE=grpc://{} SSPUR_REMOTE_TIMEOUT=60 "$EXEC" -C second/out"#,
        server.address
    );
    let built = second
        .shell(&format!("{build} --cache"))
        .exits(0)
        .tallies([4, 0, 0]);
    assert!(
        built.stdout.contains("(4 from the team cache)"),
        "{built:?}"
    );
    second
        .shell("test -s second/out/app.bin && second/out/app")
        .exits(7);
    let plain = second.shell(&build).exits(0).stdout;
    assert!(
        plain.contains("Linking") && !plain.contains("cached"),
        "{plain}"
    );
    (second.shell(&format!("{build} {flags}")).exits(2)).says("need --cache");
}

#[test]
fn a_sources_path_binds_its_object_in_whatever_form_it_gets_there() {
    for text in [
        "const __WCHAR_TYPE__ *name = L\"\" __FILE__;",
        "int length = sizeof __FILE__;",
        "#include <here.h>\nconst __CHAR16_TYPE__ *name = u\"\" HERE;",
        "#include <here.h>\nvoid use(char *); void f(void) { char copy[] = \"at \" HERE; use(copy); }",
    ] {
        let (project, system) = (Project::new(&[]), Project::new(&[]));
        system.write("here.h", "#define HERE __FILE__\n");
        for top in ["one", "two"] {
            let source = project.path(&format!("{top}/a.c")).display().to_string();
            let (headers, escaped) = (system.path(""), source.replace(' ', "$ "));
            let steps =
                format!("rule cc\n  command = cc -I{headers:?} -c $in\nbuild a.o: cc {escaped}\n");
            project.write(&format!("{top}/out/build.ninja"), steps);
            project.write(&source, text);
            (project.ninja(&["-C", &format!("{top}/out"), "--cache"])).tallies([0, 1, 0]);
        }
    }
}
