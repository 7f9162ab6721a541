//! `pip install .` builds extension modules with us, through both of the usual back ends.

use super::installed;
use crate::project::{EXEC, Project, finish, has_tool};

const MODULE: &str = r#"#include <Python.h>
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "small", "built", -1};
PyMODINIT_FUNC PyInit_small(void) { return PyModule_Create(&definition); }
"#;

/// Installs twice, with us as the `ninja` on the `PATH`.
/// Each time the back end makes a new build folder, so the second has only hits.
fn installs(backend: &str, description: (&str, &str)) {
    let Some(python) = installed("venv/bin/python") else {
        return;
    };
    let project = Project::new(&[]);
    let settings = format!(
        "[build-system]\nrequires = []\nbuild-backend = '{backend}'\n[project]\nname = 'small'\nversion = '1'\n"
    );
    project.write("package/pyproject.toml", settings);
    project.write("package/small.c", MODULE);
    project.write(&format!("package/{}", description.0), description.1);
    project.write("temporary/empty", "");
    project.write("links/empty", "");
    project.link("links/ninja", EXEC);
    let path = format!(
        "{}:{}",
        project.path("links").display(),
        std::env::var("PATH").unwrap()
    );
    for (site, tally) in [
        ("first", "0 hits, 2 misses"),
        ("second", "2 hits, 0 misses"),
    ] {
        let mut pip = project.program(&python);
        pip.args(
            "-m pip --isolated install -v --no-index --no-build-isolation --no-cache-dir"
                .split(' '),
        )
        .args(["--disable-pip-version-check", "--target", site, "./package"])
        .envs([("PATH", &*path), ("SSPUR_NINJA_CACHE", "1"), ("CC", "cc")])
        .env("TMPDIR", project.path("temporary"));
        let installed = finish(pip.spawn().unwrap()).exits(0);
        assert!(
            (installed.stdout.clone() + &installed.stderr).contains(tally),
            "{installed:#?}"
        );
        let import = format!("cd {site} && '{python}' -c 'import small; print(small.__doc__)'");
        assert_eq!(project.shell(&import).exits(0).stdout, "built\n");
    }
}

#[test]
fn meson_python_builds_with_us() {
    let text = "project('small', 'c')\n\
        import('python').find_installation(pure: false).extension_module('small', 'small.c', install: true)\n";
    installs("mesonpy", ("meson.build", text));
}

#[test]
fn scikit_build_core_builds_with_us() {
    let text = "cmake_minimum_required(VERSION 3.18)\nproject(small C)\n\
        find_package(Python COMPONENTS Interpreter Development.Module REQUIRED)\n\
        python_add_library(small MODULE small.c WITH_SOABI)\ninstall(TARGETS small DESTINATION .)\n";
    if has_tool("cmake") {
        installs("scikit_build_core.build", ("CMakeLists.txt", text));
    }
}
