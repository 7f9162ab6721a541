//! Manual pages and shell completions, for the release archive. Both commands include this file.

use clap_complete::Shell;
use std::path::Path;
use std::{fs, io};

/// Writes those of `command` under `share`, where `man` and the shells look for them.
pub fn write(mut command: clap::Command, share: &Path) -> io::Result<()> {
    let name = command.get_name().to_owned();
    let completions = [
        (Shell::Bash, "bash-completion/completions", name.clone()),
        (
            Shell::Fish,
            "fish/vendor_completions.d",
            format!("{name}.fish"),
        ),
        (Shell::Zsh, "zsh/site-functions", format!("_{name}")),
    ];
    for (shell, folder, file) in completions {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command, &name, &mut script);
        fs::create_dir_all(share.join(folder))?;
        fs::write(share.join(folder).join(file), script)?;
    }
    fs::create_dir_all(share.join("man/man1"))?;
    clap_mangen::generate_to(command, share.join("man/man1"))
}
