//! Keeps Ninja's own logs in step with a build, so that Ninja can take the folder over at any time.

use super::job::{Depfile, Job, Produced};
use crate::folder::{FileStatus, FileTime};
use crate::ninja::files::FileId;
use crate::ninja::manifest::Manifest;
use crate::ninja::native_logs::{CommandLog, DepsLog, Entry};
use std::io;
use std::ops::Range;
use std::time::Duration;

pub struct Handover {
    commands: CommandLog,
    /// Each output of a step with `deps`, its time, and the inputs that the command reported.
    deps: Vec<(FileId, FileTime, Vec<FileId>)>,
}

fn modified(status: &io::Result<FileStatus>) -> FileTime {
    match status {
        Ok(FileStatus::File(snapshot)) => snapshot.stamp.modified,
        Ok(FileStatus::Other(stamp)) => stamp.modified,
        _ => FileTime(0),
    }
}

impl Handover {
    pub fn new(manifest: &Manifest) -> Self {
        Self {
            commands: CommandLog::new(&manifest.build_folder()),
            deps: Vec::new(),
        }
    }

    /// Notes a success. `span` counts from the start of the build.
    pub fn add(
        &mut self,
        manifest: &mut Manifest,
        job: &Job,
        produced: &Produced,
        span: Range<Duration>,
    ) -> io::Result<()> {
        let times = (produced.outputs.iter()).map(|(status, _)| modified(status));
        if let Depfile::Consumed(_) | Depfile::Printed(_) = job.depfile {
            let inputs = produced.discovered.iter();
            let inputs: Vec<_> = inputs.map(|path| manifest.files.intern(path)).collect();
            let outputs = manifest.step(job.step).outputs().iter().zip(times.clone());
            (self.deps).extend(outputs.map(|(&output, time)| (output, time, inputs.clone())));
        }
        let wrote_all = produced.outputs.iter().all(|&(_, written)| written);
        let goes_by_outputs = if job.restat {
            wrote_all
        } else {
            job.is_generator
        };
        let times = times.filter(|_| goes_by_outputs);
        self.commands.add(&Entry {
            start: span.start.as_millis(),
            end: span.end.as_millis(),
            time: times.fold(produced.started, FileTime::max),
            outputs: &job.outputs,
            command: &job.command,
            rspfile_content: job.rspfile.as_ref().map_or(&[], |(_, content)| content),
        })
    }

    /// Paths are numbered through the whole of `.ninja_deps`, so it is read and extended in one go,
    /// when no command can be writing it.
    pub fn save_deps(&mut self, manifest: &Manifest) -> io::Result<()> {
        let files = &manifest.files;
        let mut log = DepsLog::open(&manifest.build_folder());
        for (output, time, inputs) in self.deps.drain(..) {
            let inputs = inputs.iter().map(|&input| files.bytes(input));
            log.add(files.bytes(output), time, inputs);
        }
        log.save()
    }
}
