//! Takes each message to the code for it, and checks packages in between.

use crate::Error;
use crate::diagnostics::Publisher;
use crate::features::{self, Answer, Refusal, Request, Settings};
use crate::model::Workspace;
use crate::source::text::Text;
use crate::source::uri;
use crossbeam_channel::select_biased;
use lsp_server::{Connection, ErrorCode, Message, Notification, Response};
use lsp_types::notification::{self as told, Notification as _};
use lsp_types::request::{self as asked, Request as _};
use lsp_types::{MessageType, TextDocumentContentChangeEvent};
use serde_json::{Value, json};
use sspur_exec::Budget;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

/// How often an idle server looks whether files have changed on disk.
const LOOK_AT_DISK: Duration = Duration::from_secs(1);

/// Answered once all diagnostics have been published, for scripts and tests.
const SETTLE: &str = "sspur/settle";

struct Server {
    connection: Connection,
    workspace: Workspace,
    publisher: Publisher,
    settings: Settings,
    is_shut_down: bool,
}

fn capabilities() -> Value {
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": { "openClose": true, "change": 2, "save": true },
        "completionProvider": { "triggerCharacters": ["."] },
        "hoverProvider": true,
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "inlayHintProvider": true,
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
        "documentFormattingProvider": true,
        "documentOnTypeFormattingProvider": {
            "firstTriggerCharacter": "\n",
            "moreTriggerCharacter": [")", "]", "}"],
        },
        "definitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "semanticTokensProvider": { "legend": features::colours::legend(), "full": true },
        "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
    })
}

/// The code for a request about one file.
fn handler(method: &str) -> Option<fn(&mut Request) -> Answer> {
    Some(match method {
        asked::Completion::METHOD => features::completion::complete,
        asked::HoverRequest::METHOD => features::navigation::hover,
        asked::GotoDefinition::METHOD => features::navigation::definition,
        asked::References::METHOD => features::navigation::references,
        asked::DocumentHighlightRequest::METHOD => features::navigation::highlight,
        asked::SignatureHelpRequest::METHOD => features::signatures::help,
        asked::InlayHintRequest::METHOD => features::hints::inlay,
        asked::CodeActionRequest::METHOD => features::fixes::actions,
        asked::Formatting::METHOD => features::layout::format,
        asked::OnTypeFormatting::METHOD => features::layout::indent,
        asked::PrepareRenameRequest::METHOD => features::rename::prepare,
        asked::Rename::METHOD => features::rename::rename,
        asked::DocumentSymbolRequest::METHOD => features::symbols::of_document,
        asked::SemanticTokensFullRequest::METHOD => features::colours::tokens,
        _ => return None,
    })
}

fn folder(uri: &Value) -> Option<std::path::PathBuf> {
    Some(uri::to_path(&uri::parse(uri.as_str()?)?))
}

fn folders(list: &Value) -> Vec<std::path::PathBuf> {
    let list = list.as_array().into_iter().flatten();
    list.filter_map(|it| folder(&it["uri"])).collect()
}

/// Returns whether the editor asked for a shutdown.
pub fn run(connection: Connection, budget: Budget) -> Result<bool, Error> {
    let (id, params) = connection.initialize_start()?;
    let mut folders = folders(&params["workspaceFolders"]);
    folders.extend(folder(&params["rootUri"]).filter(|_| folders.is_empty()));
    let workspace = Workspace::new(budget, folders)?;
    let about = json!({ "name": "sspur", "version": env!("CARGO_PKG_VERSION") });
    let result = json!({ "capabilities": capabilities(), "serverInfo": about });
    connection
        .sender
        .send(Response::new_ok(id, result).into())?;
    let mut server = Server {
        publisher: Publisher::new(connection.sender.clone(), budget),
        connection,
        workspace,
        settings: Settings::new(&params),
        is_shut_down: false,
    };
    server.serve();
    Ok(server.is_shut_down)
}

impl Server {
    fn serve(&mut self) {
        loop {
            let mut has_failed = false;
            if self.connection.receiver.is_empty() && !self.is_shut_down {
                has_failed = self.guarded(|server| server.check(false)).is_err();
            }
            // A failure would only come again, until something changes.
            let wait = match has_failed {
                true => Duration::MAX,
                false => self.publisher.next_due().unwrap_or(LOOK_AT_DISK),
            };
            select_biased! {
                recv(self.connection.receiver) -> message => match message {
                    Ok(Message::Notification(it)) if it.method != told::Exit::METHOD => {
                        _ = self.guarded(|server| server.note(&it.method, &it.params));
                    }
                    Ok(Message::Request(request)) => self.respond(request),
                    Ok(Message::Response(response)) => self.take_settings(response),
                    Ok(Message::Notification(_)) | Err(_) => return,
                },
                recv(self.publisher.answers()) -> answer => self.publisher.take(answer.ok()),
                default(wait) => {}
            }
        }
    }

    fn send(&self, message: impl Into<Message>) {
        // If the editor has gone, the next read says so.
        _ = self.connection.sender.send(message.into());
    }

    fn tell(&self, method: &str, kind: MessageType, message: &str) {
        let params = json!({ "type": kind, "message": message });
        self.send(Notification::new(method.into(), params));
    }

    /// A bug in the compiler costs one answer, and not the session.
    fn guarded<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let result = catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|_| {
            self.workspace.retain_projects(|_| false);
            let message = "sspur failed here, which is a bug; its log has the details";
            Err(Refusal(ErrorCode::InternalError, message.into()))
        });
        if let Err(Refusal(ErrorCode::InternalError, message)) = &result {
            self.tell(told::LogMessage::METHOD, MessageType::ERROR, message);
        }
        result
    }

    /// Brings the editor's diagnostics up to date. Unless it goes `to_the_end`, any news stops it.
    fn check(&mut self, to_the_end: bool) -> Result<(), Refusal> {
        self.workspace.refresh(true)?;
        let inbox = &self.connection.receiver;
        let answers = self.publisher.answers().clone();
        let may_go_on = || to_the_end || inbox.is_empty() && answers.is_empty();
        let (workspace, lint) = (&mut self.workspace, self.settings.lint);
        self.publisher.update(workspace, lint, &may_go_on)?;
        while to_the_end && self.publisher.wait_for_answer() {
            self.publisher.update(workspace, lint, &may_go_on)?;
        }
        Ok(())
    }

    fn respond(&mut self, lsp_server::Request { id, method, params }: lsp_server::Request) {
        let response = match self.guarded(|server| server.answer(&method, &params)) {
            Ok(result) => Response {
                id,
                response_result: Ok(result),
            },
            Err(Refusal(code, message)) => Response::new_err(id, code as i32, message),
        };
        self.send(response);
    }

    fn answer(&mut self, method: &str, params: &Value) -> Answer {
        if self.is_shut_down {
            return Err(Refusal(
                ErrorCode::InvalidRequest,
                "the server is shut down".into(),
            ));
        } else if method == asked::Shutdown::METHOD {
            self.is_shut_down = true;
            return Ok(Value::Null);
        } else if method == SETTLE {
            self.check(true)?;
            return Ok(json!({ "packagesChecked": self.publisher.packages_checked() }));
        }
        // These come with each keystroke, whose diagnostics already look at the disk.
        let is_typing = matches!(
            method,
            asked::Completion::METHOD | asked::SignatureHelpRequest::METHOD
        );
        self.workspace.refresh(!is_typing)?;
        if method == asked::WorkspaceSymbolRequest::METHOD {
            return features::symbols::of_workspace(&self.workspace, params);
        }
        let unknown = || {
            Refusal(
                ErrorCode::MethodNotFound,
                format!("'{method}' is not offered"),
            )
        };
        let handler = handler(method).ok_or_else(unknown)?;
        let (_, path) = features::document(params)?;
        let Some(file) = self.workspace.file(&path) else {
            return Ok(Value::Null);
        };
        let mut request = Request {
            workspace: &mut self.workspace,
            settings: &self.settings,
            params,
            file,
            warning: None,
        };
        let answer = handler(&mut request);
        if let Some(warning) = request.warning {
            self.tell(told::ShowMessage::METHOD, MessageType::WARNING, &warning);
        }
        answer
    }

    fn note(&mut self, method: &str, params: &Value) -> Result<(), Refusal> {
        let version = || features::field::<i32>(&params["textDocument"], "version");
        match method {
            told::DidOpenTextDocument::METHOD => {
                let (uri, path) = features::document(params)?;
                let text = Text::new(features::field(&params["textDocument"], "text")?);
                if path.extension() != Some("toml".as_ref()) {
                    self.publisher.expect_again(&path);
                    self.workspace.set_document(path, uri, version()?, text);
                }
            }
            told::DidChangeTextDocument::METHOD => {
                let (uri, path) = features::document(params)?;
                let changes: Vec<TextDocumentContentChangeEvent> =
                    features::field(params, "contentChanges")?;
                let Some(document) = self.workspace.documents.get(&path) else {
                    return Ok(());
                };
                let changed = changes
                    .into_iter()
                    .fold(None, |changed: Option<Text>, change| {
                        let text = changed.as_ref().unwrap_or(&document.text);
                        Some(Text::new(match change.range {
                            Some(range) => text.replaced(&[(text.span(range), change.text)]),
                            None => change.text,
                        }))
                    });
                if let Some(text) = changed {
                    self.workspace.set_document(path, uri, version()?, text);
                }
            }
            told::DidCloseTextDocument::METHOD => {
                self.workspace.close(&features::document(params)?.1)
            }
            // A fetch that failed may work now.
            told::DidSaveTextDocument::METHOD => {
                self.workspace.retain_projects(|it| it.failure.is_none())
            }
            told::DidChangeWorkspaceFolders::METHOD => {
                let removed = folders(&params["event"]["removed"]);
                self.workspace.folders.retain(|it| !removed.contains(it));
                self.workspace
                    .folders
                    .extend(folders(&params["event"]["added"]));
            }
            told::Initialized::METHOD | told::DidChangeConfiguration::METHOD => {
                self.settings.update(&params["settings"]["sspur"]);
                if self.settings.client_has("/workspace/configuration") {
                    let (method, items) = (
                        asked::WorkspaceConfiguration::METHOD,
                        json!({ "items": [{ "section": "sspur" }] }),
                    );
                    self.settings.requests += 1;
                    self.send(lsp_server::Request::new(
                        self.settings.requests.into(),
                        method.into(),
                        items,
                    ));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The settings are all that the server ever asks for.
    fn take_settings(&mut self, response: Response) {
        if let Ok(sections) = response.response_result {
            self.settings.update(&sections[0]);
        }
    }
}
