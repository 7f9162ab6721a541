//! Finding the symbols of externs in layers of real shared libraries, with the cache and without.

use super::Settings;
use super::table::{Table, time};
use crate::Error;
use crate::error::{succeed, write_file};
use sspur_native::toolchain::Symbols;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const LAYERS: usize = 20;
const WIDTH: usize = 3;
const SYMBOLS_EACH: usize = 100;

/// Each library needs all those of the layer below. Gives the top layer.
fn write_layers(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut below: Vec<PathBuf> = Vec::new();
    for layer in 0..LAYERS {
        let mut libraries = Vec::new();
        for place in 0..WIDTH {
            let function = |n| format!("long f{layer}_{place}_{n}(void) {{ return {n}; }}\n");
            write_file(
                &folder.join("source.c"),
                &(0..SYMBOLS_EACH).map(function).collect::<String>(),
            )?;
            let library = folder.join(format!("lib{layer}_{place}.so"));
            let mut cc = Command::new("cc");
            cc.current_dir(folder).args([
                "-shared",
                "-fPIC",
                "-nostdlib",
                "source.c",
                "-Wl,--no-as-needed",
            ]);
            succeed(cc.args(&below).arg("-o").arg(&library))?;
            libraries.push(library);
        }
        below = libraries;
    }
    Ok(below)
}

pub fn symbols(settings: &Settings) -> Result<Vec<Table>, Error> {
    let folder = tempfile::tempdir().map_err(Error::at(std::env::temp_dir()))?;
    let top = write_layers(folder.path())?;
    let title = format!("{SYMBOLS_EACH} externs in {LAYERS} layers of {WIDTH} libraries");
    let mut table = Table::new(
        title,
        &[
            "Symbols",
            "One cache for all",
            "A new search for each",
            "Ratio",
        ],
    );
    for (name, prefix, exists) in [
        ("in the deepest layer", "f0_0_", true),
        ("missing", "absent", false),
    ] {
        let search = |shares_cache: bool| {
            let start = Instant::now();
            let mut symbols = Symbols::new(Vec::new());
            for symbol in (0..SYMBOLS_EACH).map(|n| format!("{prefix}{n}")) {
                if !shares_cache {
                    symbols = Symbols::new(Vec::new());
                }
                if symbols
                    .find(&top, &symbol, &mut |path| path.exists())
                    .is_some()
                    != exists
                {
                    return Err(Error::Command {
                        command: format!("the search for {symbol}"),
                        problem: "gave the wrong answer".into(),
                    });
                }
            }
            Ok(start.elapsed().as_secs_f64())
        };
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..settings.repetitions {
            times[0].push(search(true)?);
            times[1].push(search(false)?);
        }
        let [cached, fresh] = times.map(|mut times| {
            times.sort_by(f64::total_cmp);
            times[times.len() / 2]
        });
        table.row(
            name,
            [time(cached), time(fresh), format!("{:.3}", cached / fresh)],
        );
    }
    Ok(vec![table])
}
