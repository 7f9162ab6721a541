//! Gathers diagnostics, each under the definition being checked.

use crate::hir::trace::{Meaning, Trace};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use sspur_syntax::{Declaration, Diagnostic, Place, Severity, Span};

/// A mistake that can show in many places. Only the first of them is reported.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    /// A name that is not declared.
    Name(SmolStr),
    /// A variable that lacks `var`.
    Immutable(SmolStr),
    /// A bound of this type parameter names no trait.
    Bound(SmolStr),
    /// Whatever gives this message.
    Message(SmolStr),
    /// A name that resembles a declared one. The slip may be in the declaration.
    Spelling(SmolStr),
    /// This `use` line is missing.
    Import(SmolStr),
    /// An impl or a `derive` of this type or trait could not be declared.
    Impl(SmolStr),
}

impl Cause {
    pub fn same_as(message: &str) -> Cause {
        Cause::Message(message.into())
    }
}

#[derive(Clone, Default)]
pub(crate) struct Reporter {
    /// The definition that new diagnostics concern.
    pub def: Option<SmolStr>,
    pub found: Vec<Diagnostic>,
    /// How many errors there have been. A check compares this before and after a step, to stay
    /// silent if that step has already failed.
    pub errors: usize,
    /// Only for an editor.
    pub trace: Option<Box<Trace>>,
    /// How many of those errors had a cause of their own.
    pub shown_errors: usize,
    /// The warnings that are off by default.
    pub lints: Vec<Diagnostic>,
    /// The mistakes that have been reported, each with the definition that it is confined to.
    causes: FxHashSet<(Option<SmolStr>, Cause)>,
    /// The latest error whose cause was reported before. It takes hints, and is never shown.
    repeat: Option<Diagnostic>,
    /// Errors that most likely follow from another, and so are shown only if there is no other.
    consequences: Vec<Diagnostic>,
    /// The declared names that some other definition uses.
    mentioned: FxHashSet<SmolStr>,
    /// Errors in `use` lines and qualified names, which hide all others.
    package_errors: Vec<Diagnostic>,
    /// Where in `found` the current sorted run starts.
    run_start: usize,
}

impl Reporter {
    pub fn add(
        &mut self,
        severity: Severity,
        code: &'static str,
        span: Span,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        self.errors += usize::from(severity == Severity::Error);
        self.shown_errors += usize::from(severity == Severity::Error);
        let def = self.def.clone();
        self.found.push_mut(Diagnostic {
            def,
            ..Diagnostic::new(severity, code, span, message)
        })
    }

    pub fn error(
        &mut self,
        code: &'static str,
        span: Span,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        self.add(Severity::Error, code, span, message)
    }

    /// Reports an error, unless one with the same cause has been reported.
    pub fn error_once(
        &mut self,
        cause: Cause,
        code: &'static str,
        span: Span,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        if self.causes.insert(self.confined(cause)) {
            return self.error(code, span, message);
        }
        self.errors += 1;
        self.repeat.insert(Diagnostic::error(code, span, message))
    }

    /// Records that the error just reported accounts for all that have this cause.
    pub fn explain(&mut self, cause: Cause) {
        self.causes.insert(self.confined(cause));
    }

    pub fn is_explained(&self, cause: &Cause) -> bool {
        self.causes.contains(&self.confined(cause.clone()))
    }

    /// The cause for a name that is not found: an earlier misspelling of it, or else `otherwise`.
    pub fn cause_of_unknown(&self, name: &str, otherwise: Cause) -> Cause {
        let spelling = Cause::Spelling(name.into());
        if self.is_explained(&spelling) {
            spelling
        } else {
            otherwise
        }
    }

    /// Most causes count anew in each definition, so that each has its own errors.
    fn confined(&self, cause: Cause) -> (Option<SmolStr>, Cause) {
        match cause {
            Cause::Spelling(_) | Cause::Import(_) | Cause::Impl(_) => (None, cause),
            _ => (self.def.clone(), cause),
        }
    }

    /// Holds back the error just reported, unless it turns out that the file has no other.
    pub fn make_consequence(&mut self) {
        self.consequences.extend(self.found.pop());
    }

    /// Notes a use of a declared name. What a definition says of itself does not count.
    pub fn mention(&mut self, name: &str) {
        if !self.mentioned.contains(name) && self.def.as_deref() != Some(name) {
            self.mentioned.insert(name.into());
        }
    }

    pub fn is_mentioned(&self, name: &str) -> bool {
        self.mentioned.contains(name)
    }

    pub fn warning(
        &mut self,
        code: &'static str,
        span: Span,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        self.add(Severity::Warning, code, span, message)
    }

    pub fn package_error(
        &mut self,
        code: &'static str,
        span: Span,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        self.errors += 1;
        self.shown_errors += 1;
        self.package_errors
            .push_mut(Diagnostic::error(code, span, message))
    }

    /// Refuses a name of the public language that this compiler leaves out.
    pub fn unsupported(&mut self, what: &str, name: &str, span: Span) {
        const OTHERS: &[&str] = &["Ptr", "Array", "Mmio", "unsafe", "static"];
        if sspur_library::SYSTEMS_FUNCTIONS.contains(&name) || OTHERS.contains(&name) {
            let message = format!(
                "the {what} '{name}' belongs to the sys and bare profiles, which are not supported"
            );
            self.error("E_PROFILE", span, message);
        } else {
            self.error(
                "E_UNSUPPORTED",
                span,
                format!("the {what} '{name}' is not supported by this compiler"),
            );
        }
    }

    /// Records, for an editor, the declaration that a name in `span` stands for.
    pub fn trace_name(&mut self, span: Span, qualified: bool, of: impl FnOnce() -> Declaration) {
        if let Some(trace) = &mut self.trace {
            let declaration = of();
            let name = declaration.name.clone();
            trace.mention(&name, span, qualified, Meaning::Declared(declaration));
        }
    }

    pub fn too_large(&mut self, span: Span) {
        let message = format!(
            "a type here has more than {} parts, which is the limit",
            crate::types::MAX_TYPE_SIZE
        );
        self.error("E_LIMIT", span, message)
            .hint("declare a record for a part of it");
    }

    /// What is reported from here to [`Self::end_sorted_run`] is listed by position in the source.
    pub fn start_sorted_run(&mut self) {
        self.run_start = self.found.len();
    }

    pub fn end_sorted_run(&mut self) {
        self.found[self.run_start..].sort_by_key(|diagnostic| diagnostic.span.start);
    }

    pub fn finish(mut self) -> Vec<Diagnostic> {
        if self.package_errors.is_empty() {
            if !self.found.iter().any(Diagnostic::is_error) {
                self.found.append(&mut self.consequences);
            }
            // Values that all disagree in the same way with one declared type show that it is wrong.
            let mut seen = FxHashSet::default();
            self.found.retain(
                |found| match found.label.as_ref().map(|label| &label.place) {
                    Some(Place::Span(origin)) if found.code == "E_TYPE_MISMATCH" => {
                        seen.insert((*origin, found.msg.clone()))
                    }
                    _ => true,
                },
            );
            return self.found;
        }
        self.package_errors
            .sort_by_key(|diagnostic| diagnostic.span);
        let mut seen = FxHashSet::default();
        self.package_errors
            .retain(|found| seen.insert(found.msg.clone()));
        self.package_errors
    }
}
