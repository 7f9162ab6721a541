//! What the parser and the checker report, in the shape that `--json` prints.

mod excerpt;
mod render;

pub use excerpt::Excerpt;
pub use render::Located;

use crate::{Declaration, Span};
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use smol_str::SmolStr;

const DID_YOU_MEAN: &str = "did you mean '";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Audit,
    Hole,
}

/// Human-readable formats leave out what is absent or empty; binary ones keep every field.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Diagnostic {
    pub code: SmolStr,
    pub severity: Severity,
    pub def: Option<SmolStr>,
    pub span: Span,
    pub msg: String,
    pub hint: Option<String>,
    #[serde(default)]
    pub fix: Vec<Fix>,
    /// Shown in text only, and so not part of the JSON.
    #[serde(default)]
    pub label: Option<Box<Label>>,
}

/// A second place that explains a diagnostic, such as the declaration that a call disagrees with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    pub place: Place,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// In the diagnostic's own file.
    Span(Span),
    /// In any package.
    Declaration(Declaration),
}

impl From<Span> for Place {
    fn from(span: Span) -> Self {
        Place::Span(span)
    }
}

impl From<Declaration> for Place {
    fn from(declaration: Declaration) -> Self {
        Place::Declaration(declaration)
    }
}

/// An edit that a tool can apply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fix {
    pub op: SmolStr,
    pub target: SmolStr,
    pub contract: ContractEdit,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ContractEdit {
    pub effects: Vec<String>,
}

impl Fix {
    /// Changes the row of `target`: `change` is `+log` or `-log`.
    pub fn refine_effect(target: impl Into<SmolStr>, change: String) -> Self {
        Self {
            op: "refine".into(),
            target: target.into(),
            contract: ContractEdit {
                effects: vec![change],
            },
        }
    }
}

impl Diagnostic {
    pub fn new(severity: Severity, code: &'static str, span: Span, msg: impl Into<String>) -> Self {
        Self {
            code: SmolStr::new_static(code),
            severity,
            def: None,
            span,
            msg: msg.into(),
            hint: None,
            fix: Vec::new(),
            label: None,
        }
    }

    pub fn error(code: &'static str, span: Span, msg: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, span, msg)
    }

    pub fn warning(code: &'static str, span: Span, msg: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, span, msg)
    }

    pub fn in_def(mut self, def: impl Into<SmolStr>) -> Self {
        self.def = Some(def.into());
        self
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Adds advice to a diagnostic that is already reported.
    pub fn hint(&mut self, hint: impl Into<String>) -> &mut Self {
        self.hint = Some(hint.into());
        self
    }

    /// Names what may have been meant by the last name that the message quotes.
    pub fn did_you_mean(&mut self, meant: Option<&str>) -> &mut Self {
        match meant {
            Some(meant) => self.hint(format!("did you mean '{meant}'?")),
            None => self,
        }
    }

    /// The misspelt name and what to write in its place, if the hint offers that.
    pub fn suggestion(&self) -> Option<(&str, &str)> {
        let (meant, _) = self
            .hint
            .as_ref()?
            .strip_prefix(DID_YOU_MEAN)?
            .split_once("'?")?;
        Some((self.msg.rsplit('\'').nth(1)?, meant))
    }

    /// Adds a second place to a diagnostic that is already reported.
    pub fn label(&mut self, place: impl Into<Place>, text: impl Into<String>) -> &mut Self {
        let (place, text) = (place.into(), text.into());
        self.label = Some(Box::new(Label { place, text }));
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self {
            code,
            severity,
            def,
            span,
            msg,
            hint,
            fix,
            label,
        } = self;
        if !serializer.is_human_readable() {
            return (code, severity, def, span, msg, hint, fix, label).serialize(serializer);
        }
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("code", code)?;
        map.serialize_entry("severity", severity)?;
        if let Some(def) = def {
            map.serialize_entry("def", def)?;
        }
        map.serialize_entry("span", span)?;
        map.serialize_entry("msg", msg)?;
        if let Some(hint) = hint {
            map.serialize_entry("hint", hint)?;
        }
        if !fix.is_empty() {
            map.serialize_entry("fix", fix)?;
        }
        map.end()
    }
}

/// For a message: `1 argument`, `2 arguments`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
