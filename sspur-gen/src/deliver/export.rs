//! The graph of `build` as a file for Ninja, Make or clang's tools.

use crate::nodes::NodeKind;
use crate::packages::Package;
use crate::session::work_folder::BUILD_FOLDER;
use crate::session::{Error, Session, files, outputs};
use sspur_exec::{Executor, Observer, Outcome};
use sspur_graph::export::{self, Export, Regeneration};
use sspur_graph::{Digest, Graph, Text};
use sspur_native::toolchain::Environment;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

/// The folder of the other tool's own files, in the work folder.
const STATE: &str = "state";

/// The settings for which an empty value is as good as none.
const SETTINGS: [&str; 6] = [
    "CC",
    "SSPUR_CFLAGS",
    "SSPUR_DEBUG",
    "SSPUR_LTO",
    "SSPUR_SMT",
    "SSPUR_TIER",
];

/// A graph that any executor can run from an empty store.
pub struct Emitted {
    pub graph: Graph,
    /// The files that it was made from.
    pub sources: Vec<PathBuf>,
    /// The files that were written for it to read, as the graph names them.
    pub written: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
pub enum ExportFormat {
    Ninja,
    Make,
    Compdb,
}

pub struct ExportRequest<'a> {
    pub format: ExportFormat,
    pub file: &'a Path,
    /// The arguments with which `sspur` makes the file again, from the current folder.
    pub arguments: Vec<OsString>,
}

/// Writes the file, and returns where its program will be, if it has one.
pub(crate) fn write(
    session: &Session,
    wanted: &ExportRequest,
    places: &Places,
    emitted: &Emitted,
    observer: &mut dyn Observer,
) -> Result<Option<PathBuf>, Error> {
    session.refuse_input(wanted.file)?;

    let folder = &places.for_tool(&places.work)?;
    let graph = &with_depfile_targets(&emitted.graph, folder);
    let refused = |cause| Error::writing(wanted.file)(io::Error::other(cause));
    let export = Export {
        graph,
        folder,
        state: STATE,
        regeneration: places.regeneration(session, emitted, &wanted.arguments)?,
    };
    let contents = match wanted.format {
        ExportFormat::Ninja => {
            let memory = session.budget.memory;
            let memory = memory.unwrap_or_else(sspur_exec::budget::default_memory);
            export::ninja(&export, NodeKind::Compile.name(), memory).map_err(refused)?
        }
        ExportFormat::Make => {
            let makefile = export::make(&export).map_err(refused)?;
            for (name, script) in &makefile.scripts {
                let path = places.work.join(name);
                files::replace_if_changed(&path, script.as_bytes())
                    .map_err(Error::writing(&path))?;
            }
            makefile.text
        }
        ExportFormat::Compdb => {
            generate_c(session, graph, &places.work, observer)?;
            export::compdb(graph, NodeKind::Compile.name(), &text(&places.work)?)
        }
    };
    outputs::write_output(wanted.file, contents.as_bytes())?;

    let link = graph.nodes.iter().find(|node| NodeKind::Link.is(node));
    let link = link.filter(|_| !matches!(wanted.format, ExportFormat::Compdb));
    Ok(link.map(|node| relative(&places.work.join(&node.outputs[0]), &places.current)))
}

/// Make and Ninja heed a depfile only if it names the object as they do, and not as the command
/// does, which runs in `folder`. With `-MP`, a header that is gone does not stop Make.
fn with_depfile_targets(graph: &Graph, folder: &str) -> Graph {
    let mut graph = graph.clone();
    for node in graph.nodes.iter_mut().filter(|it| NodeKind::CSource.is(it)) {
        let object = Path::new(folder).join(&node.outputs[0]);
        let words = ["-MP", "-MQ", &object.to_string_lossy()].map(Text::from);
        node.command.extend(words);
    }
    graph
}

/// A compilation database is of no use without the files that it lists.
fn generate_c(
    session: &Session,
    graph: &Graph,
    folder: &Path,
    observer: &mut dyn Observer,
) -> Result<(), Error> {
    let emits = graph.nodes.iter().filter(|node| NodeKind::Emit.is(node));
    let targets: Vec<Text> = emits.flat_map(|node| node.outputs.clone()).collect();
    let options = sspur_exec::Options {
        budget: session.budget,
        no_cache: !session.reuse,
        ..Default::default()
    };
    let mut executor = Executor::open(folder, &session.store, options, observer)?;
    match executor.run(graph, &targets, &(), observer)?.outcome {
        Outcome::Success => Ok(()),
        outcome => Err(Error::Build(outcome)),
    }
}

fn text(path: impl AsRef<Path>) -> Result<Text, Error> {
    let path = path.as_ref();
    let refuse = || Error::writing(path)(io::Error::other("an export can name only UTF-8 paths"));
    path.to_str().map(Text::new).ok_or_else(refuse)
}

fn relative(path: &Path, folder: &Path) -> PathBuf {
    pathdiff::diff_paths(path, folder).unwrap_or_else(|| path.into())
}

/// The folders that an export involves, without symbolic links.
pub(crate) struct Places {
    current: PathBuf,
    file: PathBuf,
    /// The file's absolute path as the user spelt it.
    spelt: PathBuf,
    package: PathBuf,
    /// Where the commands run. Each export has its own, so that exports with different flags can
    /// coexist. Paths inside it are the same as under `build`, because debug information holds them.
    pub work: PathBuf,
}

impl Places {
    pub fn of(file: &Path, root: &Package) -> io::Result<Self> {
        let spelt = std::path::absolute(file)?;
        let (Some(folder), Some(name)) = (spelt.parent(), spelt.file_name()) else {
            return Err(io::ErrorKind::IsADirectory.into());
        };
        std::fs::create_dir_all(folder)?;
        let (file, package) = (folder.canonicalize()?.join(name), root.folder.clone());
        let name = Digest::of(relative(&file, &package).as_os_str().as_bytes());
        Ok(Self {
            current: std::env::current_dir()?,
            work: package.join(format!("{BUILD_FOLDER}/export-{name:.8}")),
            file,
            spelt,
            package,
        })
    }

    /// Whether the file lies in the package's folder and was asked for there. It then has relative
    /// paths, and moves with the package; any other works from every folder.
    fn is_local(&self) -> bool {
        self.current == self.package && self.file.parent() == Some(&self.package)
    }

    /// A path from the current folder, as the exported file names it.
    fn for_tool(&self, path: &Path) -> Result<Text, Error> {
        let path = self.current.join(path);
        match path.strip_prefix(&self.package) {
            Ok(inside) if self.is_local() => text(inside),
            _ => text(path),
        }
    }

    fn regeneration(
        &self,
        session: &Session,
        emitted: &Emitted,
        arguments: &[OsString],
    ) -> Result<Regeneration, Error> {
        let words = arguments.iter().map(Path::new);
        let command = [&*session.executable].into_iter().chain(words).map(text);
        let sources = emitted.sources.iter().chain([&session.executable]);
        let sources = sources.map(|path| self.for_tool(path));
        let sources = sources.collect::<Result<BTreeSet<_>, _>>()?;

        let mut spellings = BTreeSet::from([
            self.file.clone(),
            self.file.file_name().unwrap_or_default().into(),
            relative(&self.file, &self.current),
            relative(&self.file, &self.package),
        ]);
        if !self
            .spelt
            .components()
            .any(|part| part == Component::ParentDir)
        {
            spellings.insert(self.spelt.clone());
        }
        let file = self.for_tool(&self.file)?;
        spellings.remove(Path::new(&file));
        Ok(Regeneration {
            file,
            spellings: spellings
                .iter()
                .filter_map(|path| text(path).ok())
                .collect(),
            folder: self.for_tool(&self.current)?,
            command: command.collect::<Result<_, _>>()?,
            env: pinned_variables(),
            sources: sources.into_iter().collect(),
            written: emitted.written.iter().map(text).collect::<Result<_, _>>()?,
        })
    }
}

/// The variables that chose the tools and their flags, so that the file is made again as it was.
fn pinned_variables() -> BTreeMap<Text, Text> {
    let value = |name: &str| std::env::var(name).ok().map(Text::from);
    let settings = SETTINGS.map(|name| (name.into(), value(name).unwrap_or_default()));
    let searches = Environment::DRIVER_VARIABLES.iter().chain(&["PATH"]);
    let searches = searches.filter_map(|&name| Some((name.into(), value(name)?)));
    settings.into_iter().chain(searches).collect()
}
