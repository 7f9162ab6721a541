//! Stands in for an editor: a client of the Language Server Protocol, for benchmarks and tests.

use crate::Error;
use lsp_server::{Message, Notification, Request, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

/// A server that is silent for this long has hung.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Client {
    server: Child,
    command: String,
    input: ChildStdin,
    output: Receiver<Message>,
    requests: i32,
    /// The latest `publishDiagnostics` for each URI.
    pub published: BTreeMap<String, Value>,
    /// What the server has asked to have shown to the user, or logged.
    pub messages: Vec<String>,
}

pub fn uri(path: &Path) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_');
    format!(
        "file://{}",
        percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED)
    )
}

/// The protocol's position of an offset in `text`.
pub fn position(text: &str, offset: usize) -> Value {
    let line = text[..offset].rsplit('\n').next().unwrap_or_default();
    json!({ "line": text[..offset].matches('\n').count(), "character": line.encode_utf16().count() })
}

impl Client {
    /// Starts a server on a folder, and initialises it.
    pub fn start(
        command: &mut Command,
        folder: &Path,
        capabilities: Value,
    ) -> Result<Client, Error> {
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut server = started.map_err(Error::at(command.get_program()))?;
        let mut stdout = BufReader::new(server.stdout.take().expect("it is piped"));
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            let mut messages = std::iter::from_fn(|| Message::read(&mut stdout).ok()?);
            messages.try_for_each(|message| sender.send(message).ok())
        });
        let mut client = Client {
            input: server.stdin.take().expect("it is piped"),
            server,
            command: format!("{command:?}"),
            output,
            requests: 0,
            published: BTreeMap::new(),
            messages: Vec::new(),
        };
        client.request(
            "initialize",
            json!({ "rootUri": uri(folder), "capabilities": capabilities }),
        )?;
        client.notify("initialized", json!({}))?;
        Ok(client)
    }

    pub fn process(&self) -> u32 {
        self.server.id()
    }

    pub fn failure(&self, problem: impl ToString) -> Error {
        Error::Command {
            command: self.command.clone(),
            problem: problem.to_string(),
        }
    }

    fn send(&mut self, message: Message) -> Result<(), Error> {
        message
            .write(&mut self.input)
            .map_err(|error| self.failure(error))
    }

    pub fn notify(&mut self, method: &str, params: Value) -> Result<(), Error> {
        self.send(Notification::new(method.into(), params).into())
    }

    /// Takes in one message, and returns it if it is a response.
    fn receive(&mut self) -> Result<Option<Response>, Error> {
        match self
            .output
            .recv_timeout(PATIENCE)
            .map_err(|error| self.failure(error))?
        {
            Message::Response(response) => return Ok(Some(response)),
            Message::Request(request) => self.send(Response::new_ok(request.id, ()).into())?,
            Message::Notification(Notification { params, .. }) => match params["uri"].as_str() {
                Some(uri) => drop(self.published.insert(uri.into(), params.clone())),
                None => self
                    .messages
                    .extend(params["message"].as_str().map(String::from)),
            },
        }
        Ok(None)
    }

    /// A refusal is an error that has the server's message.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, Error> {
        self.requests += 1;
        self.send(Request::new(self.requests.into(), method.into(), params).into())?;
        loop {
            if let Some(response) = self.receive()? {
                return response
                    .response_result
                    .map_err(|error| self.failure(error.message));
            }
        }
    }

    pub fn open(&mut self, path: &Path, language: &str, text: &str) -> Result<(), Error> {
        let document =
            json!({ "uri": uri(path), "languageId": language, "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }))
    }

    /// Replaces a part of `text`, here and in the server.
    pub fn change(
        &mut self,
        path: &Path,
        version: usize,
        text: &mut String,
        part: std::ops::Range<usize>,
        new: &str,
    ) -> Result<(), Error> {
        let range = json!({ "start": position(text, part.start), "end": position(text, part.end) });
        text.replace_range(part, new);
        let (document, change) = (
            json!({ "uri": uri(path), "version": version }),
            json!({ "range": range, "text": new }),
        );
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        )
    }

    /// Waits for the diagnostics of this version of a file.
    pub fn diagnostics(&mut self, path: &Path, version: usize) -> Result<&Value, Error> {
        let uri = uri(path);
        while self
            .published
            .get(&uri)
            .is_none_or(|it| it["version"] != version)
        {
            self.receive()?;
        }
        Ok(&self.published[&uri]["diagnostics"])
    }

    /// Sends `exit`, which should follow a `shutdown`.
    pub fn exit(&mut self) -> Result<ExitStatus, Error> {
        self.notify("exit", Value::Null)?;
        self.server.wait().map_err(|error| self.failure(error))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
