//! Keeps the editor's diagnostics equal to those of `check`.
//!
//! Z3 is asked about conversions on a thread of its own, since it may take long.

use crate::model::{File, Workspace};
use crate::source::text::Text;
use crate::source::uri::without_links;
use crossbeam_channel::{Receiver, Sender, unbounded};
use lsp_server::{Message, Notification};
use lsp_types::notification::{Notification as _, PublishDiagnostics};
use lsp_types::{
    DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, PublishDiagnosticsParams, Uri,
};
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_exec::Budget;
use sspur_gen::front::Done;
use sspur_gen::run::verify::{conversion_warnings, has_conversions};
use sspur_gen::{Error, Session};
use sspur_syntax::{Diagnostic, Label, Place, Severity, Span};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

/// How long a file's other diagnostics wait for Z3's, so that these do not blink at each keystroke.
const WAIT_FOR_Z3: Duration = Duration::from_millis(150);

/// A checked package, and the warnings about its conversions.
type Answer = (Weak<Done>, Vec<Diagnostic>);

struct Question {
    about: Weak<Done>,
    asked: Instant,
    warnings: Option<Vec<Diagnostic>>,
}

pub struct Publisher {
    editor: Sender<Message>,
    /// What the editor has for each file that is open or has diagnostics.
    published: FxHashMap<PathBuf, PublishDiagnosticsParams>,
    questions: FxHashMap<PathBuf, Question>,
    solver: Sender<Weak<Done>>,
    answers: Receiver<Answer>,
    checked: AtomicUsize,
}

fn solve(questions: Receiver<Weak<Done>>, answers: Sender<Answer>, budget: Budget) {
    for about in questions {
        // A package that has been edited since is gone.
        let warnings = about.upgrade().and_then(|done| {
            let ask = |session| {
                conversion_warnings(&session, done.code()?)
                    .map_err(|it| eprintln!("{it}"))
                    .ok()
            };
            Session::open(budget, true).ok().and_then(ask)
        });
        _ = answers.send((about, warnings.unwrap_or_default()));
    }
}

impl Publisher {
    pub fn new(editor: Sender<Message>, budget: Budget) -> Publisher {
        let ((solver, questions), (answering, answers)) = (unbounded(), unbounded());
        std::thread::spawn(move || solve(questions, answering, budget));
        Publisher {
            editor,
            published: FxHashMap::default(),
            questions: FxHashMap::default(),
            solver,
            answers,
            checked: AtomicUsize::new(0),
        }
    }

    /// How many times a package has been checked for its diagnostics.
    pub fn packages_checked(&self) -> usize {
        self.checked.load(Ordering::Relaxed)
    }

    /// A file that is opened anew needs its diagnostics again, though its version may be an old one.
    pub fn expect_again(&mut self, path: &Path) {
        if let Some(published) = self.published.get_mut(path) {
            published.version = None;
        }
    }

    pub fn answers(&self) -> &Receiver<Answer> {
        &self.answers
    }

    /// With no answer the solver's thread has ended, and nothing more is expected of it.
    pub fn take(&mut self, answer: Option<Answer>) {
        let Some((about, warnings)) = answer else {
            self.questions.clear();
            self.answers = crossbeam_channel::never();
            return;
        };
        for question in self
            .questions
            .values_mut()
            .filter(|it| it.about.ptr_eq(&about))
        {
            question.warnings = Some(warnings.clone());
        }
    }

    fn unanswered(&self) -> impl Iterator<Item = &Question> {
        self.questions.values().filter(|it| it.warnings.is_none())
    }

    /// Returns whether there was one to wait for.
    pub fn wait_for_answer(&mut self) -> bool {
        let is_due = self.unanswered().next().is_some();
        if is_due {
            self.take(self.answers.recv().ok());
        }
        is_due
    }

    /// When the first file will have waited long enough for Z3.
    pub fn next_due(&self) -> Option<Duration> {
        let left = |it: &Question| WAIT_FOR_Z3.checked_sub(it.asked.elapsed());
        self.unanswered().filter_map(left).min()
    }

    /// Checks and publishes what has changed, for as long as `may_go_on`. Edited files come first.
    pub fn update(
        &mut self,
        workspace: &mut Workspace,
        lint: bool,
        may_go_on: &(dyn Fn() -> bool + Sync),
    ) -> Result<(), Error> {
        let edited = workspace.documents.iter().filter(|(path, document)| {
            (self.published.get(*path)).is_none_or(|it| it.version != Some(document.version))
        });
        for file in Vec::from_iter(edited.filter_map(|(path, _)| workspace.file(path))) {
            let reached = workspace.project(file).live.reached_from(file.id);
            if !self.check(workspace, file.project, Some(&reached), may_go_on)? {
                return Ok(());
            }
            self.publish_file(workspace, file, lint);
        }
        for project in 0..workspace.projects.len() {
            if !self.check(workspace, project, None, may_go_on)? {
                return Ok(());
            }
        }
        let mut present = FxHashSet::default();
        for file in workspace.files() {
            self.publish_file(workspace, file, lint);
            present.insert(workspace.path(file));
        }
        let manifests = self.publish_manifests(workspace);
        present.extend(manifests.iter().map(PathBuf::as_path));
        self.questions
            .retain(|path, _| present.contains(path.as_path()));
        let gone = self
            .published
            .keys()
            .filter(|path| !present.contains(path.as_path()));
        for path in Vec::from_iter(gone.cloned()) {
            self.publish(workspace, &path, Vec::new());
        }
        Ok(())
    }

    /// Checks all of a project, or `only` some packages. Returns whether it got to the end.
    fn check(
        &self,
        workspace: &mut Workspace,
        project: usize,
        only: Option<&[bool]>,
        may_go_on: &(dyn Fn() -> bool + Sync),
    ) -> Result<bool, Error> {
        let (project, checked) = (&mut workspace.projects[project], &self.checked);
        if project.is_checked {
            return Ok(true);
        }
        project.live.check(&workspace.threads, &|id| {
            let is_wanted =
                only.is_none_or(|only| only.get(id.index()) == Some(&true)) && may_go_on();
            checked.fetch_add(is_wanted.into(), Ordering::Relaxed);
            is_wanted
        })?;
        project.is_checked = only.is_none() && may_go_on();
        Ok(may_go_on())
    }

    /// The warnings about a package's conversions, unless they are still worth waiting for.
    fn conversions(&mut self, path: &Path, done: Option<&Arc<Done>>) -> Option<Vec<Diagnostic>> {
        let Some(done) = done.filter(|it| it.code().is_some_and(has_conversions)) else {
            self.questions.remove(path);
            return Some(Vec::new());
        };
        let about = Arc::downgrade(done);
        if (self.questions.get(path)).is_none_or(|it| !it.about.ptr_eq(&about)) {
            if self.solver.send(about.clone()).is_err() {
                return Some(Vec::new());
            }
            let (asked, warnings) = (Instant::now(), None);
            self.questions.insert(
                path.into(),
                Question {
                    about,
                    asked,
                    warnings,
                },
            );
        }
        let question = &self.questions[path];
        let is_late = question.asked.elapsed() >= WAIT_FOR_Z3;
        question.warnings.clone().or(is_late.then(Vec::new))
    }

    fn publish_file(&mut self, workspace: &Workspace, file: File, lint: bool) {
        let (project, path) = (workspace.project(file), workspace.path(file));
        let (done, is_own) = (project.live.result(file.id), !project.is_fetched(file.id));
        let is_examined = is_own && workspace.documents.contains_key(path);
        let Some(conversions) = self.conversions(path, done.filter(|_| is_examined)) else {
            return;
        };
        let failure = project
            .failure
            .as_ref()
            .map(|it| Diagnostic::error("E_PACKAGE", Span::default(), it));
        let summary = done.map(|it| it.summary()).filter(|_| failure.is_none());
        let found = (summary.iter())
            .flat_map(|it| {
                it.diagnostics
                    .iter()
                    .chain(it.lints.iter().filter(|_| lint))
                    .chain(&conversions)
            })
            .chain(&failure)
            .filter(|it| is_own || it.is_error());
        let placed = found.map(|diagnostic| lsp_types::Diagnostic {
            related_information: (diagnostic.label.as_ref())
                .and_then(|it| Some(vec![related(workspace, file, it)?])),
            ..convert(diagnostic, project.text(file.id))
        });
        self.publish(workspace, path, placed.collect());
    }

    /// Returns the manifests that have warnings.
    fn publish_manifests(&mut self, workspace: &Workspace) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for file in workspace.files() {
            let warnings = &workspace.project(file).packages()[file.id].warnings;
            if let Some(first) = warnings.first()
                && let Ok(bytes) = std::fs::read(&first.path)
            {
                let text = Text::saved(&bytes);
                let placed = warnings.iter().map(|it| convert(&it.diagnostic, &text));
                let path = paths.push_mut(without_links(first.path.as_ref()));
                self.publish(workspace, path, placed.collect());
            }
        }
        paths
    }

    /// Each version of an open file gets a message. Other files get one only when something changes.
    fn publish(
        &mut self,
        workspace: &Workspace,
        path: &Path,
        diagnostics: Vec<lsp_types::Diagnostic>,
    ) {
        let version = workspace.documents.get(path).map(|it| it.version);
        let before = self.published.get(path);
        let is_silent = version.is_none() && diagnostics.is_empty();
        if before.map_or(is_silent, |it| {
            it.version == version && it.diagnostics == diagnostics
        }) {
            return;
        }
        let earlier_uri = before
            .filter(|_| version.is_none())
            .map(|it| it.uri.clone());
        let Some(uri): Option<Uri> = earlier_uri.or_else(|| workspace.uri(path)) else {
            return;
        };
        let params = PublishDiagnosticsParams::new(uri, diagnostics, version);
        _ = (self.editor)
            .send(Notification::new(PublishDiagnostics::METHOD.into(), &params).into());
        match is_silent {
            true => self.published.remove(path),
            false => self.published.insert(path.into(), params),
        };
    }
}

fn related(
    workspace: &Workspace,
    file: File,
    label: &Label,
) -> Option<DiagnosticRelatedInformation> {
    let location = match &label.place {
        Place::Span(span) => workspace.location(file, &workspace.text(file), *span)?,
        Place::Declaration(declaration) => {
            let home = workspace.package(file, &declaration.package)?;
            let outline = workspace.project(home).outline(home.id);
            let whole = sspur_syntax::Declaration {
                slot: None,
                ..declaration.clone()
            };
            let found = outline.find(declaration).or_else(|| outline.find(&whole))?;
            workspace.location(home, &outline.text, found.span)?
        }
    };
    let message = label.text.clone();
    Some(DiagnosticRelatedInformation { location, message })
}

fn convert(diagnostic: &Diagnostic, text: &Text) -> lsp_types::Diagnostic {
    let severity = match diagnostic.severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning | Severity::Hole => DiagnosticSeverity::WARNING,
        Severity::Audit => DiagnosticSeverity::INFORMATION,
    };
    lsp_types::Diagnostic {
        range: text.range(diagnostic.span),
        severity: Some(severity),
        code: Some(NumberOrString::String(diagnostic.code.to_string())),
        source: Some("sspur".into()),
        message: match &diagnostic.hint {
            Some(hint) => format!("{}\nhint: {hint}", diagnostic.msg),
            None => diagnostic.msg.clone(),
        },
        ..lsp_types::Diagnostic::default()
    }
}
