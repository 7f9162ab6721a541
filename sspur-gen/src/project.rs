//! Loads and lowers the packages of a request, while another thread finds the tools.

use crate::front::{Depth, Front};
use crate::packages::Packages;
use crate::tools::{self, Tools};
use crate::{Error, Notice, Notify, Request, Session};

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
    pub fn load(
        session: &mut Session,
        request: &Request,
        notify: Notify,
    ) -> Result<Project, Error> {
        let mut packages = session.load(request.file().as_deref())?;
        if let Some(source) = &request.source {
            packages.replace_root_source(source);
        }
        let sources = session.observed.files();
        let depth = if request.options.is_debug() {
            Depth::Debug
        } else {
            Depth::Lower
        };
        let search = tools::Search::start(session, request.options.settings);
        let front = session.check(&packages, depth)?;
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
