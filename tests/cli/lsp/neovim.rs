//! A session in the real Neovim, set up just as the manual says.

use super::*;
use crate::sandbox::Ran;
use std::path::Path;

#[test]
fn neovim_edits_a_package_with_the_set_up_of_the_manual() {
    let Some(neovim) = crate::toolchain::conda("nvim") else {
        return;
    };
    let sandbox = studio();
    let manual = include_str!("../../../docs/editors.md");
    let (_, block) = manual.split_once("```lua\n").unwrap();
    sandbox.write("init.lua", block.split_once("```").unwrap().0);
    sandbox.write("session.lua", include_str!("session.lua"));
    sandbox.write(MAIN_FILE, format!("\u{feff}{}", MAIN.replace('\n', "\r\n")));
    sandbox.write(".git/HEAD", "");
    let printed = sandbox.sspur_in("studio", "run").ok().stdout;

    let programs = Path::new(env!("CARGO_BIN_EXE_sspur")).parent().unwrap();
    let homes = [
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
        "XDG_STATE_HOME",
        "XDG_CACHE_HOME",
        "XDG_RUNTIME_DIR",
    ];
    let mut command = sandbox.program(neovim.join("nvim"));
    command
        .env("PATH", programs)
        .env("SSPUR_INDEX", sandbox.path("index"))
        .envs(homes.map(|name| (name, sandbox.path(""))))
        .args(["--headless", "-n", "-u", "init.lua", "-l", "session.lua"]);
    Ran::of(&mut command).ok();

    assert!(
        sandbox
            .text(MAIN_FILE)
            .contains("s => extent(s, 2)).sum} {spent + shapes.origin().x}\")\r\n")
    );
    assert!(sandbox.text(PAINT_FILE).contains("shapes.extent("));
    assert_eq!(sandbox.sspur_in("studio", "run").ok().stdout, printed);
}
