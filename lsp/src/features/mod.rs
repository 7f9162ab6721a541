//! The answers to an editor's requests, and what they all start from.

pub mod colours;
pub mod completion;
pub mod fixes;
mod forms;
pub mod hints;
pub mod layout;
pub mod navigation;
pub mod rename;
pub mod signatures;
pub mod symbols;

use crate::model::{Analysis, File, Info, Symbol, Workspace};
use crate::source::text::Text;
use crate::source::uri;
use lsp_server::ErrorCode;
use lsp_types::{Position, TextEdit, Uri};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::path::PathBuf;
use std::rc::Rc;

pub type Answer = Result<Value, Refusal>;

/// Why a request has no result.
pub struct Refusal(pub ErrorCode, pub String);

impl From<sspur_gen::Error> for Refusal {
    fn from(error: sspur_gen::Error) -> Refusal {
        Refusal(ErrorCode::InternalError, error.to_string())
    }
}

/// What the editor can do, and what the user has chosen.
pub struct Settings {
    capabilities: Value,
    pub type_hints: bool,
    pub lambda_hints: bool,
    pub param_hints: bool,
    /// Whether to show what `check --lint` adds.
    pub lint: bool,
    /// How often the editor has been asked for them.
    pub requests: i32,
}

impl Settings {
    pub fn new(initialize: &Value) -> Settings {
        let mut settings = Settings {
            capabilities: initialize["capabilities"].clone(),
            type_hints: true,
            lambda_hints: true,
            param_hints: true,
            lint: false,
            requests: 0,
        };
        settings.update(&initialize["initializationOptions"]);
        settings
    }

    pub fn update(&mut self, section: &Value) {
        for (setting, path) in [
            (&mut self.type_hints, "/inlayHints/types"),
            (&mut self.lambda_hints, "/inlayHints/lambdas"),
            (&mut self.param_hints, "/inlayHints/params"),
            (&mut self.lint, "/lint"),
        ] {
            *setting = section
                .pointer(path)
                .and_then(Value::as_bool)
                .unwrap_or(*setting);
        }
    }

    pub fn client_has(&self, capability: &str) -> bool {
        self.capabilities.pointer(capability) == Some(&Value::Bool(true))
    }
}

pub fn field<T: DeserializeOwned>(params: &Value, name: &str) -> Result<T, Refusal> {
    T::deserialize(&params[name])
        .map_err(|error| Refusal(ErrorCode::InvalidParams, format!("{name}: {error}")))
}

/// The file that a message is about.
pub fn document(params: &Value) -> Result<(Uri, PathBuf), Refusal> {
    let written: String = field(&params["textDocument"], "uri")?;
    let malformed = || Refusal(ErrorCode::InvalidParams, format!("'{written}' is no URI"));
    let uri = uri::parse(&written).ok_or_else(malformed)?;
    let path = uri::to_path(&uri);
    Ok((uri, path))
}

/// A request about one file.
pub struct Request<'a> {
    pub workspace: &'a mut Workspace,
    pub settings: &'a Settings,
    pub params: &'a Value,
    pub file: File,
    /// To be shown to the user beside the result.
    pub warning: Option<String>,
}

impl Request<'_> {
    fn position(&self) -> Result<Position, Refusal> {
        field(self.params, "position")
    }

    fn text(&self) -> Rc<Text> {
        self.workspace.text(self.file)
    }

    fn analysis(&mut self) -> Result<Rc<Analysis>, Refusal> {
        Ok(self.workspace.analysis(self.file)?)
    }

    fn describe(&self, analysis: &Analysis, symbol: &Symbol) -> Option<Info> {
        self.workspace.project(self.file).describe(analysis, symbol)
    }

    /// An editor that can do so is told each file's version, and refuses the edit if that has changed.
    fn workspace_edit(&self, files: Vec<(File, Vec<TextEdit>)>) -> Value {
        let files = files.into_iter().filter_map(|(file, edits)| {
            let path = self.workspace.path(file);
            let version = self.workspace.documents.get(path).map(|it| it.version);
            Some((self.workspace.uri(path)?, version, edits))
        });
        if self
            .settings
            .client_has("/workspace/workspaceEdit/documentChanges")
        {
            let change = |(uri, version, edits)| json!({ "textDocument": { "uri": uri, "version": version }, "edits": edits });
            return json!({ "documentChanges": Value::from_iter(files.map(change)) });
        }
        json!({ "changes": Value::from_iter(files.map(|(uri, _, edits)| (uri.to_string(), json!(edits)))) })
    }
}
