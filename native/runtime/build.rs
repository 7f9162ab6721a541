//! Compiles the runtime's one C file.

fn main() {
    println!("cargo::rerun-if-changed=src/machine.c");
    cc::Build::new()
        .file("src/machine.c")
        // The checked longjmp refuses to leave the stack on which an overflow is handled.
        .flag("-U_FORTIFY_SOURCE")
        .compile("machine");
}
