//! Gathers diagnostics, each under the definition being checked.

use crate::hir::trace::{Meaning, Trace};
use smol_str::SmolStr;
use sspur_syntax::{Declaration, Diagnostic, Severity, Span};

#[derive(Default)]
pub(crate) struct Reporter {
    /// The definition that new diagnostics concern.
    pub def: Option<SmolStr>,
    pub found: Vec<Diagnostic>,
    /// How many errors there have been. A check compares this before and after a step, to stay
    /// silent if that step has already failed.
    pub errors: usize,
    /// Only for an editor.
    pub trace: Option<Box<Trace>>,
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
        self.package_errors
            .push_mut(Diagnostic::error(code, span, message))
    }

    /// Refuses a name of the public language that this compiler leaves out.
    pub fn unsupported(&mut self, what: &str, name: &str, span: Span) {
        const SYSTEMS: &[&str] = &[
            "Ptr",
            "Array",
            "Mmio",
            "unsafe",
            "static",
            "mmio",
            "alloc",
            "free",
            "drop",
            "leak",
            "halt",
            "wait_irq",
            "irq_enable",
            "timer_start",
            "ticks",
            "tick_hz",
            "start_core",
            "core_id",
            "arch",
        ];
        if SYSTEMS.contains(&name) {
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
            return self.found;
        }
        self.package_errors
            .sort_by_key(|diagnostic| diagnostic.span);
        self.package_errors.dedup();
        self.package_errors
    }
}
