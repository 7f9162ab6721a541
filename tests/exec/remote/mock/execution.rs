//! The mock's Execution service, which runs an action in a temporary folder.

use super::{Replies, State, api, one, require};
use bazel_remote_apis::google::{longrunning, protobuf};
use prost::Message;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fs, process};
use tonic::Status;

fn any(message: &impl Message) -> protobuf::Any {
    protobuf::Any {
        value: message.encode_to_vec(),
        ..Default::default()
    }
}

impl State {
    fn unpack(&self, digest: &Option<api::Digest>, folder: &Path) -> Result<(), Status> {
        let directory: api::Directory = self.decode(digest)?;
        let sorted = directory.files.is_sorted_by_key(|file| &file.name)
            && directory
                .directories
                .is_sorted_by_key(|folder| &folder.name);
        require(sorted, "sort a directory")?;
        fs::create_dir_all(folder)?;
        for file in directory.files {
            // Through a child, since a program that this process has open for writing while
            // another test's thread forks cannot be executed.
            fs::write(folder.join(".next"), self.get(&file.digest)?)?;
            let mode = if file.is_executable { "-m755" } else { "-m644" };
            let mut install = process::Command::new("install");
            install
                .args([mode, ".next", &file.name])
                .current_dir(folder)
                .status()?;
        }
        let mut folders = directory.directories.iter();
        folders.try_for_each(|inner| self.unpack(&inner.digest, &folder.join(&inner.name)))
    }

    fn run(&mut self, action: &Option<api::Digest>) -> Result<api::ActionResult, Status> {
        let action: api::Action = self.decode(action)?;
        let command: api::Command = self.decode(&action.command_digest)?;
        let variables = &command.environment_variables;
        require(
            variables.is_sorted_by_key(|variable| &variable.name),
            "sort the variables",
        )?;
        require(command.output_paths.is_sorted(), "sort the outputs")?;
        self.platforms.extend(action.platform);
        let folder = tempfile::tempdir()?;
        self.unpack(&action.input_root_digest, folder.path())?;
        let output = process::Command::new(folder.path().join(&command.arguments[0]))
            .args(&command.arguments[1..])
            .current_dir(&folder)
            .output()?;
        let file = |path: String| {
            let on_disk = folder.path().join(&path);
            Some(api::OutputFile {
                path,
                digest: Some(self.put(fs::read(&on_disk).ok()?)),
                is_executable: on_disk.metadata().ok()?.permissions().mode() & 0o100 != 0,
                ..Default::default()
            })
        };
        Ok(api::ActionResult {
            output_files: command.output_paths.into_iter().filter_map(file).collect(),
            exit_code: output.status.code().unwrap(),
            stdout_raw: output.stdout,
            stderr_raw: output.stderr,
            ..Default::default()
        })
    }

    pub fn execute(&mut self, asked: Vec<api::ExecuteRequest>) -> Replies<longrunning::Operation> {
        if std::mem::take(&mut self.evict_before_execution) {
            self.blobs.clear();
        }
        let queued = longrunning::Operation {
            name: self.operations.len().to_string(),
            metadata: Some(any(&api::ExecuteOperationMetadata {
                stage: api::execution_stage::Value::Queued as i32,
                ..Default::default()
            })),
            ..Default::default()
        };
        if self.has_no_workers {
            return one(queued);
        }
        let (status, action) = (self.execution_faults.pop(), &asked[0].action_digest);
        let result = match self.storage.clone() {
            _ if status.is_some() => None,
            Some(storage) => Some(storage.lock().unwrap().run(action)?),
            None => Some(self.run(action)?),
        };
        let response = api::ExecuteResponse {
            result,
            status,
            ..Default::default()
        };
        let done = longrunning::Operation {
            done: true,
            result: Some(longrunning::operation::Result::Response(any(&response))),
            ..queued.clone()
        };
        self.operations.push(done.clone());
        let last = if self.break_streams {
            Err(Status::unavailable(""))
        } else {
            Ok(done)
        };
        Ok(vec![Ok(queued), last])
    }

    pub fn wait(
        &mut self,
        asked: Vec<api::WaitExecutionRequest>,
    ) -> Replies<longrunning::Operation> {
        one(self.operations[asked[0].name.parse::<usize>().unwrap()].clone())
    }
}
