//! Makes one object of each static library. It holds the unwinder, and only its exports are
//! visible. So a program needs no libgcc_s, and neither its externs nor a Rust host can clash with
//! what is inside.

use crate::{PART_PREFIX, Result, run};
use object::read::archive::ArchiveFile;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The one piece of the unwinder that would otherwise tie programs to a recent glibc.
pub const FIND_OBJECT: &str = "src/find_object.c";

/// The crates with which Rust's library prints a panic's backtrace. Their functions have long names,
/// which would be a twentieth of a small program and appear in no profile of one.
const UNNAMED: [&str; 4] = ["addr2line", "backtrace_rs", "gimli", "miniz_oxide"];

pub struct Packer<'a> {
    out: &'a Path,
}

impl Packer<'_> {
    pub fn new(out: &Path) -> Result<Packer<'_>> {
        let packer = Packer { out };
        run(packer
            .tool("cc")
            .args(["-c", "-O2", "-fPIC", "-ffunction-sections"])
            .arg(std::path::absolute(FIND_OBJECT)?))?;
        Ok(packer)
    }

    /// The core's object, and an archive of it. Its references to the parts are weak, because a
    /// unit may hold a function that uses a part although the program never calls that function.
    pub fn core(&self, libraries: &Path) -> Result<(PathBuf, PathBuf)> {
        let (object, archive) = (self.out.join("runtime.o"), self.out.join("runtime.a"));
        let library = libraries.join("libsspur_runtime.a");
        // The other members stand in for libgcc and libm, which every program links anyway.
        let listing = run(self.tool("ar").arg("t").arg(&library))?;
        let members: Vec<_> = listing
            .lines()
            .filter(|member| member.starts_with("sspur_runtime") || member.ends_with("machine.o"))
            .map(String::from)
            .collect();
        run(self.tool("ar").arg("x").arg(&library).args(&members))?;
        let symbols = [
            "--keep-global-symbol=ss_*".into(),
            format!("--keep-global-symbol={PART_PREFIX}*"),
            format!("--weaken-symbol={PART_PREFIX}*"),
        ];
        let unnamed = UNNAMED.map(|name| format!("--strip-unneeded-symbol=*{name}*"));
        self.join(&members, &[&symbols[..], &unnamed].concat(), &object)?;
        run(self.tool("ar").arg("crsD").args([&archive, &object]))?;
        Ok((object, archive))
    }

    /// A part's object. Dropping what its exports do not reach costs far less than link-time
    /// optimisation would, and leaves little of Rust's library.
    pub fn part(&self, libraries: &Path, name: &str) -> Result<PathBuf> {
        let object = self.out.join(format!("runtime-{name}.o"));
        let library = libraries.join(format!("libsspur_{name}.a"));
        let bytes = fs::read(&library)?;
        let mut inputs = vec!["-Wl,--gc-sections,--force-group-allocation".to_string()];
        for symbol in ArchiveFile::parse(&*bytes)?
            .symbols()?
            .into_iter()
            .flatten()
        {
            let symbol = String::from_utf8_lossy(symbol?.name());
            if symbol.starts_with(PART_PREFIX) {
                inputs.push(format!("-Wl,--undefined={symbol}"));
            }
        }
        inputs.push(library.display().to_string());
        // `ld` leaves the imports of dropped code behind, the weak ones as strong ones.
        let symbols = [
            format!("--keep-global-symbol={PART_PREFIX}*"),
            "--strip-unneeded-symbol=*".into(),
            format!("--strip-unneeded-symbol=!{PART_PREFIX}*"),
            "--strip-unneeded-symbol=!_[RZ]*".into(),
        ];
        self.join(&inputs, &symbols, &object)?;
        Ok(object)
    }

    /// `symbols` are the flags of `objcopy` that say what is to be visible.
    fn join(&self, inputs: &[String], symbols: &[String], object: &Path) -> Result<()> {
        run(self
            .tool("cc")
            .args(["-r", "-nostdlib", "-Wl,--strip-debug", "find_object.o"])
            .args(inputs)
            .args(["-lgcc_eh", "-lgcc", "-o"])
            .arg(object))?;
        let sections = [".llvm*", ".group", ".comment"];
        run(self
            .tool("objcopy")
            .args(["--strip-debug", "--wildcard"])
            .args(symbols)
            .args(sections.map(|section| format!("--remove-section={section}")))
            .arg(object))?;
        Ok(())
    }

    fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(self.out);
        command
    }
}
