//! `.ninja_log`: a line for each output of each command that succeeded.

use super::{MOST_RECORDS_PER_OUTPUT, append, replace};
use crate::folder::{FileTime, Stamp};
use crate::ninja::files::as_path;
use rapidhash::v1::rapidhash_v1;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

const HEADER: &[u8] = b"# ninja log v7\n";
const FEWEST_LINES_TO_COMPACT: usize = 100;
const TIME_FIELD: usize = 2;
const OUTPUT_FIELD: usize = 3;

/// One run of a command.
pub struct Entry<'a> {
    /// Milliseconds from the start of the build.
    pub start: u128,
    pub end: u128,
    /// Ninja runs the command again if an input is newer than this.
    pub time: FileTime,
    pub outputs: &'a [PathBuf],
    pub command: &'a [u8],
    pub rspfile_content: &'a [u8],
}

pub struct CommandLog {
    path: PathBuf,
    /// The file has been checked, and lines can be added to it.
    is_ready: bool,
}

fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| byte == b'\t')
}

/// The whole lines of a log, with their ends. A log of another version has none.
fn lines(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    let body = text.strip_prefix(HEADER).unwrap_or_default();
    let lines = body.split_inclusive(|&byte| byte == b'\n');
    lines.filter(|line| line.ends_with(b"\n"))
}

/// Each output with its last line, in the order of those lines.
fn latest(text: &[u8]) -> Vec<(&[u8], &[u8])> {
    let mut seen = FxHashSet::default();
    let named = lines(text).filter_map(|line| Some((fields(line).nth(OUTPUT_FIELD)?, line)));
    let mut latest: Vec<_> = named.rev().filter(|line| seen.insert(line.0)).collect();
    latest.reverse();
    latest
}

impl CommandLog {
    pub fn new(build_folder: &Path) -> Self {
        Self {
            path: build_folder.join(".ninja_log"),
            is_ready: false,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn add(&mut self, entry: &Entry) -> io::Result<()> {
        let hash = match entry.rspfile_content {
            [] => rapidhash_v1(entry.command),
            content => rapidhash_v1(&[entry.command, b";rspfile=", content].concat()),
        };
        let mut text = Vec::new();
        for output in entry.outputs {
            text.extend(format!("{}\t{}\t{}\t", entry.start, entry.end, entry.time.0).bytes());
            text.extend(output.as_os_str().as_encoded_bytes());
            text.extend(format!("\t{hash:x}\n").bytes());
        }
        // The file is opened each time, since a generator may replace it with `-t recompact`.
        if self.is_ready && append(&self.path, &text).is_ok() {
            return Ok(());
        }
        self.prepare()?;
        append(&self.path, &text)
    }

    /// Rewrites a file that is missing, of another version, cut short or mostly outdated.
    fn prepare(&mut self) -> io::Result<()> {
        let text = fs::read(&self.path).unwrap_or_default();
        let most = FEWEST_LINES_TO_COMPACT.max(latest(&text).len() * MOST_RECORDS_PER_OUTPUT);
        if !text.starts_with(HEADER) || !text.ends_with(b"\n") || lines(&text).count() > most {
            self.rewrite(&text, |_, line| Some(line.into()))?;
        }
        self.is_ready = true;
        Ok(())
    }

    fn rewrite(
        &self,
        text: &[u8],
        edit: impl Fn(&[u8], &[u8]) -> Option<Vec<u8>>,
    ) -> io::Result<()> {
        let kept = latest(text).into_iter();
        let kept = kept.filter_map(|(output, line)| edit(output, line));
        replace(
            &self.path,
            &[HEADER, &kept.flatten().collect::<Vec<_>>()].concat(),
        )
    }

    /// Edits or drops each output's last line. A log that Ninja 1.13 would not read is left alone.
    fn edit(&self, edit: impl Fn(&[u8], &[u8]) -> Option<Vec<u8>>) -> io::Result<()> {
        match fs::read(&self.path) {
            Ok(text) if text.starts_with(HEADER) => self.rewrite(&text, edit),
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
            _ => Ok(()),
        }
    }

    pub fn compact(&self, is_live: impl Fn(&[u8]) -> bool) -> io::Result<()> {
        self.edit(|output, line| is_live(output).then(|| line.into()))
    }

    /// Gives the named outputs, or all, the times that their files now have.
    pub fn restat(&self, outputs: &[String]) -> io::Result<()> {
        self.edit(|output, line| {
            if !outputs.is_empty() && !outputs.iter().any(|name| name.as_bytes() == output) {
                return Some(line.into());
            }
            let time = Stamp::of(as_path(output)).map_or(0, |stamp| stamp.modified.0);
            let time = time.to_string();
            let mut fields: Vec<_> = fields(line).collect();
            fields[TIME_FIELD] = time.as_bytes();
            Some(fields.join(&b'\t'))
        })
    }

    pub fn outputs(&self) -> Vec<Vec<u8>> {
        let text = fs::read(&self.path).unwrap_or_default();
        latest(&text).iter().map(|line| line.0.into()).collect()
    }
}
