//! `sspur fmt`.

use crate::failure::{Failure, Outcome};
use crate::{diagnostics, flags, output};
use sspur_gen::session::files;
use sspur_gen::{Error, Notice, Session, packages};
use std::io::Read;
use std::path::{Path, PathBuf};

/// The FILE that stands for standard input.
const STDIN: &str = "-";

#[derive(clap::Args)]
pub struct Fmt {
    /// The source files, or - for standard input [default: that of the package around the current folder]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Replace each file, instead of printing it
    #[arg(long)]
    write: bool,
    /// Print only the names of the files that would change, and fail if there are any
    #[arg(long, conflicts_with = "write")]
    check: bool,
    /// Take the package around the current folder with all its modules
    #[arg(long, conflicts_with = "files")]
    all: bool,
    /// Print diagnostics as lines of JSON on standard output
    #[arg(long)]
    json: bool,
}

impl Fmt {
    /// A file that fails does not stop the others.
    pub fn execute(self) -> Outcome {
        if self.write && self.files.iter().any(|file| file == Path::new(STDIN)) {
            return Err(Failure::usage("--write needs a file, not standard input"));
        }
        let mut session = Session::open(flags::default_budget()?, false)?;
        let sources = self.sources(&mut session)?;
        let threads = session.threads()?;
        let mut all_is_well = true;
        for (path, source) in &sources {
            let formatted = threads.install(|| {
                sspur_fmt::format(sspur_syntax::decode(source).map_err(|error| vec![error])?)
            });
            let outcome = match formatted {
                Ok(text) => self.deliver(path, source, &text),
                Err(errors) => {
                    let is_alone = sources.len() == 1;
                    diagnostics::show(&Notice::locate(path, source, is_alone, &errors), self.json);
                    Err(Failure::silent(1))
                }
            };
            all_is_well &= outcome.map_err(Failure::report).is_ok();
        }
        all_is_well.then_some(()).ok_or(Failure::silent(1))
    }

    fn sources(&self, session: &mut Session) -> Outcome<Vec<(PathBuf, Vec<u8>)>> {
        if self.files.is_empty() {
            let here = std::env::current_dir().unwrap_or_default();
            let packages = packages::own_packages(session, self.all)?.into_iter();
            let shown = |path: PathBuf| path.strip_prefix(&here).unwrap_or(&path).into();
            return Ok(packages.map(|it| (shown(it.path), it.source)).collect());
        }
        self.files.iter().map(|file| read(file)).collect()
    }

    fn deliver(&self, path: &Path, source: &[u8], text: &str) -> Outcome {
        if !self.write && !self.check {
            output::print(text)
        } else if text.as_bytes() == source {
            Ok(())
        } else if self.check {
            output::print(format!("{}\n", path.display()))?;
            Err(Failure::silent(1))
        } else {
            let path = path.to_path_buf();
            files::rewrite(&path, text.as_bytes())
                .map_err(|source| Error::Write { path, source }.into())
        }
    }
}

/// The name to show for a FILE, and its contents.
fn read(file: &Path) -> Outcome<(PathBuf, Vec<u8>)> {
    let (name, contents) = if file == Path::new(STDIN) {
        let mut bytes = Vec::new();
        let read = std::io::stdin().read_to_end(&mut bytes);
        (Path::new("<stdin>"), read.map(|_| bytes))
    } else {
        (file, std::fs::read(file))
    };
    let unreadable = |cause| Failure::usage(format!("cannot read {}: {cause}", name.display()));
    Ok((name.into(), contents.map_err(unreadable)?))
}
