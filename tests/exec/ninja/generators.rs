//! CMake and Meson projects configure, build, regenerate and clean.

use super::project;
use crate::project::{Project, has_tool};

fn sources() -> Project {
    let project = project("", &[]);
    project.write("src/main.c", "#include \"one.h\"\n#include \"made.h\"\nint two(void);\nint main(void) { return ONE + two() + MADE; }\n");
    project.write("src/one.h", "#define ONE 1\n");
    project.write("src/two.c", "int two(void) { return 2; }\n");
    project.write("src/made.in", "#define MADE 10\n");
    project
}

impl Project {
    /// Runs a line that builds, and returns the C files that it compiled.
    #[track_caller]
    fn compiles(&self, line: &str) -> Vec<&'static str> {
        let printed = self.shell(line).exits(0).stdout;
        let was_compiled = |name: &&str| {
            printed
                .lines()
                .any(|l| l.contains("C object") && l.contains(name))
        };
        ["main.c", "two.c"]
            .into_iter()
            .filter(was_compiled)
            .collect()
    }

    /// The life of a configured project, whose `description` has `extra` as a target to delete.
    fn lives(&self, build: &str, description: &str, extra: &str) {
        assert_eq!(self.compiles(build), ["main.c", "two.c"]);
        self.shell("out/app").exits(13);
        assert!(
            self.shell(build)
                .exits(0)
                .stdout
                .contains("ninja: no work to do.")
        );
        self.shell("touch src/*.c src/*.h src/*.in").exits(0);
        assert!(self.compiles(build).is_empty());
        self.write("src/one.h", "#define ONE 5\n");
        assert_eq!(self.compiles(build), ["main.c"]);
        self.write("src/made.in", "#define MADE 20\n");
        assert_eq!(self.compiles(build), ["main.c"]);
        self.shell("out/app").exits(27);

        assert!(self.has("out/extra"));
        self.write(
            description,
            self.read(description)
                .replace(extra, "")
                .replace("app", "renamed"),
        );
        assert!(self.compiles(build).contains(&"main.c"));
        self.shell("out/renamed").exits(27);
        assert!(
            self.shell(build)
                .exits(0)
                .stdout
                .contains("ninja: no work to do.")
        );
        self.shell(r#""$EXEC" -C out clean"#).exits(0);
        assert!(!self.has("out/renamed") && self.has("out/build.ninja"));
    }
}

#[test]
fn cmake_takes_it_for_ninja() {
    if !has_tool("cmake") {
        return;
    }
    let project = sources();
    let extra = "add_custom_command(OUTPUT extra COMMAND touch extra)\nadd_custom_target(more ALL DEPENDS extra)\n";
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(small C)\n\
        add_custom_command(OUTPUT made.h COMMAND cp ${CMAKE_SOURCE_DIR}/made.in made.h DEPENDS made.in VERBATIM)\n\
        file(GLOB parts CONFIGURE_DEPENDS t*.c)\nadd_library(two ${parts})\nadd_executable(app main.c made.h)\n\
        target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR})\ntarget_link_libraries(app two)\n";
    project.write("src/CMakeLists.txt", format!("{lists}{extra}"));
    project
        .shell(r#"cmake -S src -B out -G Ninja "-DCMAKE_MAKE_PROGRAM=$EXEC""#)
        .exits(0);
    project.lives("cmake --build out", "src/CMakeLists.txt", extra);

    project.write("src/three.c", "int three;\n");
    assert!(
        project
            .shell("cmake --build out")
            .exits(0)
            .stdout
            .contains("three.c.o")
    );
}

#[test]
fn meson_takes_it_for_ninja() {
    if !has_tool("meson") {
        return;
    }
    let project = sources();
    let extra = "custom_target('more', output: 'extra', command: ['touch', '@OUTPUT@'], build_by_default: true)\n";
    let description = "project('small', 'c')\n\
        made = custom_target('made', input: 'made.in', output: 'made.h', command: ['cp', '@INPUT@', '@OUTPUT@'])\n\
        executable('app', 'main.c', made, link_with: static_library('two', 'two.c'))\n";
    project.write("src/meson.build", format!("{description}{extra}"));
    project
        .shell(r#"CC=cc NINJA="$EXEC" meson setup out src"#)
        .exits(0);
    assert!(project.read("out/compile_commands.json").contains("two.c"));
    project.lives(r#"NINJA="$EXEC" "$EXEC" -C out"#, "src/meson.build", extra);
    assert!(!project.has("out/extra"));
}

#[test]
fn gn_takes_it_for_ninja() {
    if !has_tool("gn") {
        return;
    }
    let project = project("", &[]);
    let description = r#"toolchain("c") {
        tool("cc") { command = "cc -c {{source}} -o {{output}}" outputs = ["{{source_name_part}}.o"] }
        tool("link") { command = "cc {{inputs}} -o {{output}}" outputs = ["{{target_output_name}}"] }
        tool("stamp") { command = "touch {{output}}" }
    }
    executable("app") { sources = ["main.c"] }"#;
    project.write(
        ".gn",
        "buildconfig = \"//config.gn\"\nninja_required_version = \"1.10.2\"\n",
    );
    project.write("config.gn", "set_default_toolchain(\"//:c\")\n");
    project.write("BUILD.gn", description);
    project.write("main.c", "int main(void) { return 5; }\n");
    // With these flags GN calls `-t cleandead`, `recompact` and `restat`.
    let build = r#"gn gen out "--ninja-executable=$EXEC" --clean-stale && "$EXEC" -C out --cache"#;
    project.shell(build).exits(0).tallies([0, 2, 0]);
    project.write("BUILD.gn", description.replace("\"app\"", "\"renamed\""));
    project.shell(r#""$EXEC" -C out && out/renamed"#).exits(5);
    assert!(!project.has("out/app"));
}
