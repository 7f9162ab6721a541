//! Follows a path as the kernel is about to, and notes each folder and link on the way.

use super::roots::{as_path, inside};
use super::{Contents, Listing};
use crate::folder::Stamp;
use rustc_hash::FxHashMap;
use sspur_graph::Digest;
use std::os::unix::ffi::OsStringExt;

/// The kernel gives up after this many.
const MAX_LINKS: usize = 40;

/// A set of the places from which a command reached a path. Another checkout would start from its own.
pub(super) type Anchors = u8;
pub(super) const FROM_TOP: Anchors = 1;
pub(super) const FROM_BUILD: Anchors = 2;
pub(super) const FROM_SOURCE: Anchors = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Change {
    #[default]
    None,
    /// It tried to change the file in place, so some of what was there may remain.
    Updated,
    /// It tried to remove, empty or replace the file, or to create it.
    Replaced,
    MadeFolder,
}

/// All that one command did with one path, which has no link in it but perhaps at its end.
#[derive(Debug, Default)]
pub(super) struct Entry {
    pub path: Vec<u8>,
    /// What was there when the command first came to it.
    pub first: Option<Stamp>,
    /// Where it led then, if it was a link.
    pub target: Vec<u8>,
    /// What it held then, if it was written too lately for its stamp to tell.
    pub recent: Option<Digest>,
    /// What it held before the command changed its mode or times, unless the command also wrote to it.
    pub before_modifying: Option<Digest>,
    /// How the command's own version of the file was when it read that, unless it has changed it since.
    pub as_read_back: Option<Stamp>,
    pub listing: Option<Listing>,
    pub anchors: Anchors,
    pub change: Change,
    /// The command learned something of what was there before.
    pub looked: bool,
    /// How often it tried to read or run that, and the roles of the programs that did, as bits.
    pub opens: u32,
    pub readers: u8,
    /// It gave the file another name, which moves its change time.
    pub linked: bool,
    /// A program other than a compiler read what the command had written here.
    pub processed: bool,
    pub in_depfile: bool,
    pub metadata_matters: bool,
    /// We came to it only after the command had ended, so `first` is what is there now.
    pub is_late: bool,
}

pub(super) fn look_at(path: &[u8]) -> Option<Stamp> {
    rustix::fs::lstat(as_path(path)).ok().map(Stamp::from)
}

pub(super) fn read_link(path: &[u8]) -> Option<Vec<u8>> {
    let target = std::fs::read_link(as_path(path)).ok()?;
    Some(target.into_os_string().into_vec())
}

impl Entry {
    /// What is there now. Only another program could have changed a file that the command has not.
    pub fn now(&self) -> Option<Stamp> {
        match self.is_late || self.first.is_some() && self.change == Change::None {
            true => self.first,
            false => look_at(&self.path),
        }
    }

    pub fn look(&mut self) {
        self.looked |= self.change != Change::Replaced;
    }
}

/// Where a path leads.
pub(super) enum End {
    /// To the entry at this position.
    Entry(usize),
    /// To this file of `/proc` or `/sys`.
    Kernel(Vec<u8>),
    /// To a file that describes the calling process, or to none at all.
    Nothing,
}

pub(super) struct Paths<'a> {
    pub contents: &'a Contents<'a>,
    pub entries: Vec<Entry>,
    positions: FxHashMap<Vec<u8>, usize>,
    /// The command came into a root by an absolute path.
    pub used_root_name: bool,
    /// The last path that was followed did.
    pub has_just_used_root_name: bool,
    /// A relative path climbed out of the build folder, and then named it or a folder above it.
    pub came_back: bool,
    /// It read the link in `/proc` to its working folder.
    pub read_folder_link: bool,
    /// A path led through `/proc/self`.
    pub met_process_file: bool,
    pub has_ended: bool,
}

impl<'a> Paths<'a> {
    pub fn new(contents: &'a Contents<'a>) -> Self {
        Self {
            contents,
            entries: Vec::with_capacity(64),
            positions: FxHashMap::with_capacity_and_hasher(64, Default::default()),
            used_root_name: false,
            has_just_used_root_name: false,
            came_back: false,
            read_folder_link: false,
            met_process_file: false,
            has_ended: false,
        }
    }

    pub fn find(&self, path: &[u8]) -> Option<&Entry> {
        Some(&self.entries[*self.positions.get(path)?])
    }

    /// The position of the entry for `path`, and what is there now.
    pub fn visit(&mut self, path: &[u8], anchors: Anchors) -> (usize, Option<Stamp>) {
        self.visit_with(path, anchors, look_at)
    }

    fn visit_with(
        &mut self,
        path: &[u8],
        anchors: Anchors,
        look: fn(&[u8]) -> Option<Stamp>,
    ) -> (usize, Option<Stamp>) {
        if let Some(&position) = self.positions.get(path) {
            self.entries[position].anchors |= anchors;
            return (position, self.entries[position].now());
        }
        let first = look(path);
        let target = first.filter(Stamp::is_link).and_then(|_| read_link(path));
        let recent = first.filter(|stamp| stamp.is_file() && !stamp.is_settled());
        let snapshot = |stamp| self.contents.snapshot(as_path(path), stamp);
        self.positions.insert(path.into(), self.entries.len());
        self.entries.push(Entry {
            path: path.into(),
            first,
            target: target.unwrap_or_default(),
            recent: recent.map(|stamp| snapshot(stamp).content.digest),
            anchors,
            is_late: self.has_ended,
            ..Entry::default()
        });
        (self.entries.len() - 1, first)
    }

    /// How the command came to a folder or file that it has open.
    pub fn anchors_of(&self, path: &[u8]) -> Anchors {
        match self.find(path) {
            _ if inside(path, &self.contents.roots.build).is_some() => FROM_BUILD,
            Some(entry) => entry.anchors,
            None => FROM_TOP | FROM_BUILD,
        }
    }

    /// Follows `path` for the thread `pid`, from the folder `here` that it reached by `anchors`.
    pub fn walk(
        &mut self,
        pid: u32,
        (mut here, mut anchors): (Vec<u8>, Anchors),
        path: &[u8],
        follow: bool,
    ) -> End {
        let roots = &self.contents.roots;
        self.has_just_used_root_name = false;
        here.reserve(path.len() + 1);
        let (mut rest, mut done, mut links) = (std::borrow::Cow::Borrowed(path), 0, 0);
        while done < rest.len() {
            let length = memchr::memchr(b'/', &rest[done..]).unwrap_or(rest.len() - done);
            let (name, after) = rest[done..].split_at(length);
            done += length + 1;
            let parent = here.len();
            match name {
                b"" | b"." => continue,
                b".." => {
                    here.truncate(memchr::memrchr(b'/', &here).unwrap_or(0));
                    continue;
                }
                _ => here.extend([b"/", name].into_iter().flatten()),
            }
            let is_last = after.iter().all(|&byte| byte == b'/');
            let follow = follow || !after.is_empty();
            let target = if is_kernel(&here) {
                match self.kernel_link(pid, &here, follow) {
                    Some(target) => target,
                    None => continue,
                }
            } else {
                let is_source = roots.source.as_ref() == Some(&here) && anchors & FROM_TOP != 0;
                self.came_back |=
                    anchors & FROM_BUILD != 0 && inside(&roots.build, &here).is_some();
                if here == roots.build || is_source {
                    self.has_just_used_root_name = true;
                    self.used_root_name |= anchors != FROM_BUILD;
                    anchors = match here == roots.build {
                        true => FROM_BUILD,
                        false => anchors & !FROM_TOP | FROM_SOURCE,
                    };
                }
                let (position, now) = self.visit(&here, anchors);
                let entry = &mut self.entries[position];
                match now {
                    Some(stamp) if stamp.is_link() && follow => {
                        entry.look();
                        match entry.change == Change::None && entry.first.is_some() {
                            true => entry.target.clone(),
                            false => read_link(&here).unwrap_or_default(),
                        }
                    }
                    _ if is_last => return End::Entry(position),
                    Some(stamp) if stamp.is_dir() => {
                        entry.look();
                        continue;
                    }
                    _ => {
                        // The whole path is noted as missing, since a node may be about to make it.
                        let names = after.split(|&byte| byte == b'/');
                        let names = names.filter(|name| !matches!(*name, b"" | b"."));
                        if now.is_some() || names.clone().any(|name| name == b"..") {
                            entry.look();
                            return End::Nothing;
                        }
                        here.extend(names.flat_map(|name| [b"/", name]).flatten());
                        return End::Entry(self.visit_with(&here, anchors, |_| None).0);
                    }
                }
            };
            links += 1;
            if links > MAX_LINKS {
                return End::Nothing;
            } else if is_kernel(&here) && !is_kernel(&target) {
                // Such a link leads to an open file or folder, whatever path that was reached by.
                if !target.starts_with(b"/") || target.ends_with(b" (deleted)") {
                    return End::Nothing;
                }
                here = target.strip_suffix(b"/").unwrap_or(&target).into();
                anchors = if here.is_empty() {
                    FROM_TOP
                } else {
                    self.anchors_of(&here)
                };
                (rest, done) = (after.to_vec().into(), 0);
                continue;
            } else if target.starts_with(b"/") {
                (here, anchors) = (Vec::new(), FROM_TOP);
            } else {
                here.truncate(parent);
            }
            (rest, done) = ([&target, after].concat().into(), 0);
        }
        match is_kernel(&here) {
            true if process_file(&here).is_some() => End::Nothing,
            true => End::Kernel(here),
            false => End::Entry(self.visit(&here, anchors).0),
        }
    }

    /// Where `path` leads for the thread `pid`, if it is a link of `/proc` that is to be followed.
    fn kernel_link(&mut self, pid: u32, path: &[u8], follow: bool) -> Option<Vec<u8>> {
        if matches!(path, b"/proc/self" | b"/proc/thread-self") {
            self.met_process_file = true;
            return Some(format!("/proc/{pid}").into());
        }
        let file = process_file(path)?;
        self.read_folder_link |= file == b"/cwd" && !follow;
        let is_link = matches!(file, b"/cwd" | b"/root" | b"/exe") || file.starts_with(b"/fd/");
        (is_link && follow).then(|| read_link(path))?
    }
}

fn is_kernel(path: &[u8]) -> bool {
    inside(path, b"/proc").or(inside(path, b"/sys")).is_some()
}

/// What follows `/proc/PID` in `path`.
fn process_file(path: &[u8]) -> Option<&[u8]> {
    let rest = path.strip_prefix(b"/proc/")?;
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (digits > 0).then(|| &rest[digits..])
}
