//! The files that the editor has open, and the projects that hold them.

use super::analysis::Analysis;
use super::project::Project;
use crate::source::text::Text;
use crate::source::uri;
use lsp_types::{Location, Uri};
use rustc_hash::FxHashSet;
use sspur_exec::Budget;
use sspur_gen::packages::{PackageId, Role};
use sspur_gen::{Error, Session};
use sspur_syntax::Span;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub text: Rc<Text>,
}

pub struct Workspace {
    /// All projects are checked on its threads.
    pub threads: Session,
    /// The folders that the editor has open.
    pub folders: Vec<PathBuf>,
    /// By their paths, without links.
    pub documents: BTreeMap<PathBuf, Document>,
    pub projects: Vec<Project>,
    /// How many of the projects hold open files. The others were loaded for one request.
    open_projects: usize,
}

/// A package of one of the projects. It holds until the next [`Workspace::refresh`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct File {
    pub project: usize,
    pub id: PackageId,
}

impl Workspace {
    pub fn new(budget: Budget, folders: Vec<PathBuf>) -> Result<Workspace, Error> {
        Ok(Workspace {
            threads: Session::open(budget, true)?,
            folders,
            documents: BTreeMap::new(),
            projects: Vec::new(),
            open_projects: 0,
        })
    }

    pub fn set_document(&mut self, path: PathBuf, uri: Uri, version: i32, text: Text) {
        let text = Rc::new(text);
        self.projects
            .iter_mut()
            .for_each(|it| it.open(&path, &text));
        self.documents.insert(path, Document { uri, version, text });
    }

    /// Tries out this text for a file, in every project that has it.
    pub fn set_text(&mut self, path: &Path, text: &Rc<Text>) {
        for project in &mut self.projects {
            if let Some(id) = project.at_path(path) {
                project.set_source(id, text.as_str().as_bytes(), Some(text.clone()));
            }
        }
    }

    /// Goes back to the saved file.
    pub fn close(&mut self, path: &Path) {
        self.documents.remove(path);
        let saved = std::fs::read(path);
        self.retain_projects(|project| match (project.at_path(path), &saved) {
            (Some(id), Ok(saved)) => {
                project.set_source(id, saved, None);
                true
            }
            (id, _) => id.is_none(),
        });
    }

    /// The next [`Workspace::refresh`] loads the others again, if they are needed.
    pub fn retain_projects(&mut self, keep: impl FnMut(&mut Project) -> bool) {
        self.projects.truncate(self.open_projects);
        self.projects.retain_mut(keep);
        self.open_projects = self.projects.len();
    }

    /// Sees that each open file is in a project, and drops other projects. With `from_disk`, those
    /// whose files have changed are loaded again.
    pub fn refresh(&mut self, from_disk: bool) -> Result<(), Error> {
        let mut outdated = self.projects.split_off(self.open_projects);
        outdated.extend(
            self.projects
                .extract_if(.., |project| from_disk && project.is_outdated()),
        );
        self.open_projects = self.projects.len();
        let mut paths = Vec::from_iter(self.documents.keys().cloned());
        // A fetched file is best understood as a part of what depends on it.
        paths.sort_by_key(|path| path.starts_with(self.threads.store.folder()));
        for path in paths {
            if self.file(&path).is_none() {
                let text = self.documents[&path].text.clone();
                let project = self.load(&path, text.as_str().as_bytes(), &outdated)?;
                let is_inside =
                    |it: &Project| project.at_path(it.path(it.packages().root_id())).is_some();
                self.projects.retain(|it| !is_inside(it));
                self.projects.push(project);
            }
        }
        let documents = &self.documents;
        (self.projects).retain(|it| documents.keys().any(|path| it.at_path(path).is_some()));
        self.open_projects = self.projects.len();
        Ok(())
    }

    fn load(&self, path: &Path, source: &[u8], outdated: &[Project]) -> Result<Project, Error> {
        let mut project = Project::load(Session::open(self.threads.budget, true)?, path, source);
        for (path, Document { text, .. }) in &self.documents {
            project.open(path, text);
        }
        for other in self.projects.iter().chain(outdated) {
            project.live.inherit(&other.live);
        }
        Ok(project)
    }

    pub fn file(&self, path: &Path) -> Option<File> {
        let mut projects = self.projects.iter().enumerate();
        projects.find_map(|(project, it)| {
            Some(File {
                project,
                id: it.at_path(path)?,
            })
        })
    }

    /// Each file once, though several projects may have it.
    pub fn files(&self) -> Vec<File> {
        let projects = self.projects.iter().enumerate();
        let all = projects.flat_map(|(project, it)| it.ids().map(move |id| File { project, id }));
        all.filter(|file| self.file(self.path(*file)) == Some(*file))
            .collect()
    }

    pub fn project(&self, file: File) -> &Project {
        &self.projects[file.project]
    }

    pub fn path(&self, file: File) -> &Path {
        self.project(file).path(file.id)
    }

    pub fn text(&self, file: File) -> Rc<Text> {
        self.project(file).text(file.id).clone()
    }

    /// The file of a package that `from` knows by this name.
    pub fn package(&self, from: File, name: &str) -> Option<File> {
        let id = self.project(from).named(name)?;
        Some(File { id, ..from })
    }

    pub fn analysis(&mut self, file: File) -> Result<Rc<Analysis>, Error> {
        let is_open = self.documents.contains_key(self.path(file));
        self.projects[file.project].analysis(file.id, &self.threads, is_open)
    }

    /// The editor's own name for an open file, since it may have reached that through a link.
    pub fn uri(&self, path: &Path) -> Option<Uri> {
        let open = self.documents.get(path).map(|it| it.uri.clone());
        open.or_else(|| uri::of_path(path))
    }

    pub fn location(&self, file: File, text: &Text, span: Span) -> Option<Location> {
        Some(Location::new(self.uri(self.path(file))?, text.range(span)))
    }

    /// The source files under these folders that no project has.
    pub fn loose_files(&self, folders: &[PathBuf]) -> Vec<PathBuf> {
        let is_skipped = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() > 0 && (name.starts_with('.') || name == "node_modules")
        };
        let walks = folders
            .iter()
            .map(|it| walkdir::WalkDir::new(it).sort_by_file_name());
        let entries = walks.flat_map(|walk| walk.into_iter().filter_entry(|it| !is_skipped(it)));
        let mut seen = FxHashSet::default();
        (entries.flatten())
            .filter(|entry| entry.path().extension() == Some("ssp".as_ref()))
            .map(|entry| uri::without_links(entry.path()))
            .filter(|path| path.is_file() && self.file(path).is_none() && seen.insert(path.clone()))
            .collect()
    }

    /// `home` and the files that reach it and pass the test, whether or not they are open: those of
    /// its project, and those of any package in the editor's folders.
    pub fn dependents(
        &mut self,
        home: File,
        may_matter: &dyn Fn(&[u8]) -> bool,
    ) -> Result<Vec<File>, Error> {
        let root = self.project(home).packages().root();
        let mut folders = self.folders.clone();
        match root.role {
            Role::LoneFile => folders.clear(),
            _ => folders.push(root.folder.clone()),
        }
        for path in self.loose_files(&folders) {
            // Only a path can lead to a package that the user edits, and any other dependency is
            // not to be fetched for nothing.
            let manifest = (path.ancestors())
                .find_map(|it| std::fs::read_to_string(it.join("sspur.toml")).ok());
            if manifest.is_some_and(|manifest| manifest.contains("path"))
                && self.file(&path).is_none()
                && let Ok(source) = std::fs::read(&path)
                && may_matter(&source)
            {
                let project = self.load(&path, &source, &[])?;
                self.projects.push(project);
            }
        }
        let (mut found, mut seen) = (vec![home], FxHashSet::from_iter([self.path(home)]));
        for (index, project) in self.projects.iter().enumerate() {
            let reaching = project
                .at_path(self.path(home))
                .map(|id| project.live.reaching(id));
            for id in reaching.into_iter().flatten() {
                if may_matter(&project.packages()[id].source) && seen.insert(project.path(id)) {
                    found.push(File { project: index, id });
                }
            }
        }
        Ok(found)
    }
}
