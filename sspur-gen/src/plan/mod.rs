//! Finds all that goes into a build: the packages' code, the tools, and the libraries of externs.

mod definitions;
pub mod externs;
mod lines;
pub mod tools;

pub(crate) use definitions::Definitions;

use crate::front::{self, Depth, Front};
use crate::packages::{self, Packages};
use crate::session::{Error, Notice, Notify, Request, Session};
use tools::Tools;

/// Packages that have no errors, with their code.
pub(crate) struct Project {
    pub packages: Packages,
    pub front: Front,
    pub notices: Vec<Notice>,
    pub tools: Tools,
    /// The sources, manifests and pins that were read.
    pub sources: Vec<std::path::PathBuf>,
}

impl Project {
    /// Checks and lowers the packages of a request, while another thread finds the tools.
    pub fn load(
        session: &mut Session,
        request: &Request,
        notify: Notify,
    ) -> Result<Project, Error> {
        let mut packages = packages::load(session, request.file().as_deref())?;
        if let Some(source) = &request.source {
            packages.replace_root_source(source);
        }
        let sources = session.observed.files();
        let depth = if request.options.is_debug() {
            Depth::Debug
        } else {
            Depth::Lower
        };
        let has_c = packages.iter().any(|(_, package)| package.has_c());
        let search = tools::Search::start(session, request, has_c);
        let front = front::check(session, &packages, depth)?;
        let notices = front.notices(&packages, request.covers_modules(), false);
        front.conclude(&notices, notify)?;
        let tools = search.finish(session)?;
        Ok(Project {
            packages,
            front,
            notices,
            tools,
            sources,
        })
    }
}
