//! Finds the record of the last build, for the commands that report on it.

use crate::failure::{Failure, Outcome};
use sspur_exec::STATE_DIR;
use sspur_gen::{Session, packages};
use std::path::{Path, PathBuf};

/// The folder of the last build. Where both `sspur` and `sspur-exec` have built, that of the later.
pub fn folder(session: &mut Session, place: Option<&Path>) -> Outcome<PathBuf> {
    let folders = match place {
        Some(folder) if folder.is_dir() => vec![folder.into()],
        Some(file) => {
            let packages = packages::load(session, Some(file))?;
            Vec::from_iter(session.last_work_folder(Some(&packages.root().path)))
        }
        None => {
            // The current folder need not be in a package at all.
            let packages = packages::load(session, None).ok();
            let last = session.last_work_folder(packages.as_ref().map(|it| &*it.root().path));
            last.into_iter().chain([".".into()]).collect()
        }
    };
    let recorded = folders.into_iter().filter_map(|folder| {
        Some((
            sspur_exec::Report::saved_at(&folder.join(STATE_DIR))?,
            folder,
        ))
    });
    recorded.max().map(|(_, folder)| folder).ok_or_else(|| {
        let place = place.unwrap_or(Path::new("the current folder"));
        Failure::new(format!(
            "no build has been recorded for {}; build first, with --insights for function times",
            place.display()
        ))
    })
}
