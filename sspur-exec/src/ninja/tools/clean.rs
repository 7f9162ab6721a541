//! The tools that remove built files.

use std::io::{self, Write};

use rustc_hash::FxHashSet;

use super::ToolFailure;
use crate::ninja::error::Error;
use crate::ninja::files::{as_path, lossy};
use crate::ninja::log::Log;
use crate::ninja::manifest::{Manifest, StepId};
use crate::ninja::native_logs::CommandLog;
use crate::ninja::variables::Variable;

/// All that the steps write: their outputs, depfiles and response files.
pub fn written_by(manifest: &Manifest, steps: &[StepId]) -> Result<Vec<Vec<u8>>, Error> {
    let mut paths = Vec::new();
    let steps = steps.iter().map(|&step| manifest.step(step));
    for step in steps.filter(|step| !step.is_phony()) {
        let outputs = step.outputs().iter();
        paths.extend(outputs.map(|&file| manifest.files.bytes(file).to_vec()));
        paths.push(manifest.value(step, Variable::DEPFILE)?);
        paths.push(manifest.value(step, Variable::RSPFILE)?);
    }
    paths.retain(|path| !path.is_empty());
    Ok(paths)
}

/// The outputs of earlier builds that the build file no longer mentions.
pub fn dead_outputs(manifest: &Manifest, log: &Log) -> Vec<Vec<u8>> {
    // Ninja itself may have built here.
    let mut paths = CommandLog::new(&manifest.build_folder()).outputs();
    for step in log.steps() {
        let outputs = log.record(step).into_iter().flat_map(|r| r.outputs());
        let outputs = outputs
            .filter_map(|output| log.path(output.key))
            .chain([step]);
        paths.extend(outputs.map(<[u8]>::to_vec));
    }
    paths.retain(|path| manifest.files.find(path).is_none());
    paths.sort();
    paths
}

/// Removes files, links and empty folders. One that cannot be removed does not save the others.
pub fn remove(
    paths: &[Vec<u8>],
    dry_run: bool,
    verbose: bool,
    out: &mut impl Write,
) -> Result<(), ToolFailure> {
    let verbose = verbose || dry_run;
    write!(out, "Cleaning...{}", if verbose { "\n" } else { " " })?;
    let (mut removed, mut first_error) = (0, None);
    let mut seen = FxHashSet::default();
    for bytes in paths.iter().filter(|path| seen.insert(*path)) {
        let path = as_path(bytes);
        let result = path
            .symlink_metadata()
            .and_then(|found| match found.is_dir() {
                _ if dry_run => Ok(()),
                true => std::fs::remove_dir(path),
                false => std::fs::remove_file(path),
            });
        match result {
            Ok(()) => {
                removed += 1;
                if verbose {
                    writeln!(out, "Remove {}", lossy(bytes))?;
                }
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            Err(cause) => drop(first_error.get_or_insert(Error::io("remove", path)(cause))),
        }
    }
    writeln!(out, "{removed} files.")?;
    first_error.map_or(Ok(()), |error| Err(error.into()))
}
