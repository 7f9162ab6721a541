//! The tools of a build. What was found is kept until a file that the search saw changes.

use crate::session::{Error, Request, Session, Variables};
use serde::{Deserialize, Serialize};
use sspur_exec::{Freshness, Observed, Store};
use sspur_graph::{Text, Tool};
use sspur_native::runtime;
use sspur_native::toolchain::{
    self, CompileLine, Compiler, Environment, LinkLine, Optimisation, Settings, ToolchainError,
};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

/// The names that commands call the tools by, so that no key holds a tool's path.
pub(crate) const SSPUR: &str = "sspur";
pub(crate) const PROVER: &str = "sspur-z3";
pub(crate) const COMPILER: &str = "cc";

#[derive(Serialize, Deserialize)]
pub(crate) struct Tools {
    pub link: LinkLine,
    /// A build in the fast tier has no use for these, and does not wait to find them.
    pub c: Option<CTools>,
    /// See [`Settings::is_unobserved`].
    pub is_unobserved: bool,
}

/// What makes objects through C.
#[derive(Serialize, Deserialize)]
pub(crate) struct CTools {
    pub compile: CompileLine,
    pub prover: Prover,
    pub prover_variables: toolchain::Variables,
    /// Whether `cc` stands in for clang.
    pub lacks_clang: bool,
}

/// What settles obligations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Prover {
    Z3(Text),
    /// Intervals alone, because Z3 is missing or else was switched off.
    Intervals {
        lacks_z3: bool,
    },
    /// Nothing: a debug build keeps every check.
    None,
}

#[derive(Serialize)]
struct Key {
    compiler: (OsString, Option<sspur_exec::Stamp>),
    variables: Variables,
    settings: Settings,
    needs_c: bool,
    /// Only if a variable holds a relative path.
    folder: Option<OsString>,
}

type Found = (Tools, Observed);

/// A search that may still be running.
pub(crate) struct Search(State);

enum State {
    Known(Box<Found>),
    Running(Box<Key>, JoinHandle<Result<Found, ToolchainError>>),
}

impl Search {
    /// `has_c` says whether a package has C sources, which need the compiler in every tier.
    pub fn start(session: &Session, request: &Request, has_c: bool) -> Search {
        let (settings, needs_c) = (request.settings(), has_c || request.needs_c());
        let variables = Variables::current();
        let folder = std::env::current_dir()
            .ok()
            .filter(|_| variables.environment.may_depend_on_folder())
            .map(OsString::from);
        let key = Key {
            compiler: session.own_stamp(),
            variables,
            settings,
            needs_c,
            folder,
        };
        if session.reuse
            && let Some(mut found) = session.recall::<Found>(&key)
            && found.1.verify() != Freshness::Changed
        {
            return Search(State::Known(Box::new(found)));
        }
        let (environment, executable) = (
            key.variables.environment.clone(),
            session.executable.clone(),
        );
        Search(State::Running(
            Box::new(key),
            thread::spawn(move || find(&environment, settings, needs_c, &executable)),
        ))
    }

    pub fn finish(self, session: &mut Session) -> Result<Tools, Error> {
        let (tools, observed) = match self.0 {
            State::Known(found) => *found,
            State::Running(key, search) => {
                let found = search
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                session.remember(&key, &found);
                found
            }
        };
        session.observed.extend(&observed);
        Ok(tools)
    }
}

fn find(
    environment: &Environment,
    settings: Settings,
    needs_c: bool,
    executable: &Path,
) -> Result<Found, ToolchainError> {
    let (mut observed, mut for_link) = (Observed::default(), Observed::default());
    let compiler = Compiler::find(environment, &mut |path| observed.note(path))?;
    // Hashing a new tool takes a while, and here that overlaps the front stage. The store keeps the
    // digests; a tool that cannot be identified is reported by the executor.
    let store = Store::from_env().ok();
    let identify = |name: &str, tool: &Tool| {
        if let Some(store) = &store {
            let _ = sspur_exec::identify(name, tool, Path::new("/"), store);
        }
    };
    let (c, link) = thread::scope(|scope| {
        // Hashing the linker and its libraries takes as long as the probes, so it does not wait for them.
        if let Some(linker) = compiler.likely_linker(environment, settings) {
            let tool = Tool {
                path: Some(linker.to_string_lossy().into()),
                ..Tool::default()
            };
            scope.spawn(move || identify("linker", &tool));
        }
        let find_c = || find_c(&compiler, environment, settings, executable, &mut observed);
        let c = needs_c.then(|| scope.spawn(find_c));
        let link = compiler.link_line(environment, settings, runtime::LINK_FLAGS, &mut |path| {
            for_link.note(path)
        });
        let c = c.map(|search| {
            search
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        (c.transpose(), link)
    });
    observed.extend(&for_link);
    let tools = Tools {
        c: c?,
        link: link?,
        is_unobserved: settings.is_unobserved,
    };
    for (name, tool) in tools.by_name() {
        identify(&name, &tool);
    }
    Ok((tools, observed))
}

fn find_c(
    compiler: &Compiler,
    environment: &Environment,
    settings: Settings,
    executable: &Path,
    observed: &mut Observed,
) -> Result<CTools, ToolchainError> {
    observed.note(&executable.with_file_name(PROVER));
    let prover = match sspur_smt::worker() {
        _ if settings.optimisation == Optimisation::Debug => Prover::None,
        _ if sspur_smt::switched_off() => Prover::Intervals { lacks_z3: false },
        Some(worker) => Prover::Z3(worker.to_string_lossy().into()),
        None => Prover::Intervals { lacks_z3: true },
    };
    let line = compiler.compile_line(environment, settings, &mut |path| observed.note(path))?;
    Ok(CTools {
        compile: with_headers(line, compiler, environment, observed),
        prover_variables: match &prover {
            Prover::Z3(worker) => environment.needed_by(worker.as_str().as_ref()),
            _ => toolchain::Variables::new(),
        },
        prover,
        lacks_clang: compiler.stands_in,
    })
}

/// Adds the headers that the user's flags bring in to the files of every compile.
fn with_headers(
    mut line: CompileLine,
    compiler: &Compiler,
    environment: &Environment,
    observed: &mut Observed,
) -> CompileLine {
    let Some(rule) = compiler.included_by_flags(environment, &line) else {
        return line;
    };
    let headers = sspur_exec::depfile::parse(&rule).map_or(Vec::new(), |rule| rule.inputs);
    if headers.is_empty() {
        // A header has an error, so the build fails, and the next one has to ask again.
        observed.note_unknown(&compiler.program);
    }
    for header in headers
        .into_iter()
        .filter_map(|path| String::from_utf8(path).ok())
    {
        let path = Path::new("/").join(header);
        let header = path.display().to_string();
        if path.is_file() && observed.note(&path) && !line.files.contains(&header) {
            line.files.push(header);
        }
    }
    line
}

/// A tool's variables as a node holds them.
pub(crate) fn env(variables: &toolchain::Variables) -> BTreeMap<Text, Text> {
    let pairs = variables.iter();
    pairs
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

impl Tools {
    /// The linker's own file name, by which lld knows its flavour.
    pub fn linker_name(&self) -> Text {
        match self.link.through_driver {
            true => "cc-link".into(),
            false => Path::new(self.link.program())
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
        }
    }

    /// Every tool but `sspur` itself.
    pub fn by_name(&self) -> BTreeMap<Text, Tool> {
        let text = |path: &PathBuf| Text::from(path.to_string_lossy());
        let tool = |path: Text, helpers: &[PathBuf]| Tool {
            path: Some(path),
            helpers: helpers.iter().map(text).collect(),
            ..Tool::default()
        };
        let linker = tool(self.link.program().into(), &self.link.helpers);
        let mut tools = BTreeMap::from([(self.linker_name(), linker)]);
        if let Some(CTools {
            compile, prover, ..
        }) = &self.c
        {
            tools.insert(
                COMPILER.into(),
                tool((&compile.prefix[0]).into(), &compile.helpers),
            );
            if let Prover::Z3(worker) = prover {
                tools.insert(PROVER.into(), tool(worker.clone(), &[]));
            }
        }
        tools
    }
}

impl CTools {
    /// What the user could install for a faster build or program.
    pub fn remarks(&self) -> Vec<String> {
        let lacks_z3 = self.prover == Prover::Intervals { lacks_z3: true };
        let remarks = [
            (self.lacks_clang, "clang not found, so cc was used"),
            (lacks_z3, "Z3 not found, so more checks stay in the program"),
        ];
        remarks
            .iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, remark)| remark.to_string())
            .collect()
    }
}
