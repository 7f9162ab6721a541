//! Works out, once a command has ended, what it depended on, what it left, and who may share its result.

use super::contents::{Mentions, Scanned, is_encoded};
use super::programs::{OBJECT_TOOLS, Role, is_among, is_library, is_system};
use super::roots::{as_path, inside, relative};
use super::walk::{Change, End, Entry, FROM_BUILD, FROM_SOURCE, FROM_TOP, look_at, read_link};
use super::{Binding, Contents, Declared, Decline, Fact, Findings, State, Trace};
use crate::folder::depfile::spell;
use crate::folder::{STATE_DIR, Stamp};
use memchr::memmem;
use rustc_hash::FxHashSet;
use std::os::unix::ffi::OsStrExt;

/// The folders above `path`, the nearest first.
fn ancestors(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memrchr_iter(b'/', path).map(|slash| &path[..slash])
}

impl Trace<'_> {
    /// The entry for a path that is absolute or starts from the build folder.
    pub(super) fn locate(&mut self, path: &[u8], follow: bool) -> Option<usize> {
        let start = match path.starts_with(b"/") {
            true => (Vec::new(), FROM_TOP),
            false => (self.paths.contents.roots.build.clone(), FROM_BUILD),
        };
        match self.paths.walk(std::process::id(), start, path, follow) {
            End::Entry(position) => Some(position),
            _ => None,
        }
    }

    /// Notes a file that the command's depfile names, and says whether the findings will cover it.
    pub fn covers(&mut self, path: &[u8]) -> bool {
        self.locate(path, true).is_some_and(|position| {
            let entry = &mut self.paths.entries[position];
            entry.in_depfile = true;
            entry.looked && entry.first.is_some() || entry.change == Change::Replaced
        })
    }

    /// A program may turn a relative path into an absolute one, as Python does for its script's folder
    /// and the loader for `$ORIGIN`. So once a command has left the roots by a relative path, any
    /// absolute path that is not the system's may stand for another in another checkout.
    fn doubt_absolute_paths(&mut self, text: &[u8]) {
        let (roots, entries) = (&self.paths.contents.roots, &mut self.paths.entries);
        let is_neighbour =
            |entry: &Entry| !roots.contain(&entry.path) && !is_system(&entry.path, &roots.build);
        let has_left = roots.source.is_none() && memmem::find(text, b"..").is_some()
            || entries
                .iter()
                .any(|entry| entry.anchors & FROM_BUILD != 0 && is_neighbour(entry));
        for entry in entries
            .iter_mut()
            .filter(|entry| has_left && is_neighbour(entry))
        {
            entry.anchors |= FROM_BUILD;
        }
    }

    /// Call this before anything removes the command's scratch files.
    pub fn finish(mut self, declared: &Declared) -> Findings {
        let contents = self.paths.contents;
        self.doubt_absolute_paths(declared.text);
        let (used_root_name, came_back) = (self.paths.used_root_name, self.paths.came_back);
        let mut positions = |paths: &[&str]| -> FxHashSet<_> {
            let positions = paths.iter().map(|path| self.locate(path.as_bytes(), false));
            positions.flatten().collect()
        };
        let (outputs, scratch) = (positions(declared.outputs), positions(declared.scratch));
        let ignored = declared.ignored.iter();
        let ignored =
            ignored.map(|folder| folder.canonicalize().unwrap_or_else(|_| folder.clone()));
        let ignored: Vec<_> = ignored.collect();

        let entries = &self.paths.entries;
        let changed = |entry: &Entry| entry.change != Change::None;
        let look = |entry: &Entry| match entry.is_late {
            true => entry.first,
            false => (entry.looked || changed(entry)).then(|| look_at(&entry.path))?,
        };
        let now: Vec<_> = entries.iter().map(look).collect();
        let is_temporary = |&position: &usize| {
            changed(&entries[position])
                && entries[position].first.is_none()
                && now[position].is_none()
        };
        let path = |position: usize| &entries[position].path[..];
        let declared_files = || outputs.iter().chain(&scratch).copied();
        let mut judge = Judge {
            contents,
            declared,
            findings: std::mem::take(&mut self.findings),
            temporary: (0..entries.len()).filter(is_temporary).map(path).collect(),
            prepared: declared_files().map(path).flat_map(ancestors).collect(),
            own: declared_files().map(path).collect(),
            has_compiled: self.roles & Role::Compiler.bit() != 0,
            has_interpreted: self.roles & Role::Interpreter.bit() != 0,
            compares_times: [b" -nt ", b" -ot "]
                .iter()
                .any(|test| memmem::find(declared.text, *test).is_some()),
            used_root_name,
        };
        judge.command();
        // Another checkout would follow the same names to this one, and not to itself.
        if came_back || self.opened_by_root_name && !contents.roots.are_named_in(declared.text) {
            judge.findings.sharing.bind(Binding::Path);
        }
        let has_debugging = memmem::find(declared.text, b" -g").is_some();
        let may_encode = |name: &sspur_graph::Text| {
            Role::of(name) == Role::Other && !is_among(name, OBJECT_TOOLS)
        };
        if judge.has_compiled && has_debugging && judge.findings.programs.iter().any(may_encode) {
            judge
                .findings
                .sharing
                .bind(Binding::Encoded("its output".into()));
        }
        let is_ignored = |entry: &Entry| {
            (ignored.iter())
                .any(|folder| inside(&entry.path, folder.as_os_str().as_bytes()).is_some())
        };
        let mut found = Vec::new();
        for (position, (entry, &now)) in entries.iter().zip(&now).enumerate() {
            if outputs.contains(&position) {
                judge.output(entry);
            } else if scratch.contains(&position) || is_ignored(entry) {
            } else if !changed(entry) || is_as_it_was(entry, now) {
                found.extend(entry.looked.then_some((entry, now)));
            } else if judge.written(entry, now) {
                found.push((entry, now));
            }
        }
        // This comes last, as a listing leaves out the files that the command has written.
        for (entry, now) in found {
            judge.input(entry, now);
        }
        if let Some(position) = self.reworked.filter(|_| judge.has_compiled) {
            let name = contents.roots.show(path(position));
            judge.findings.sharing.bind(Binding::Encoded(name));
        }
        let mut findings = judge.findings;
        findings.facts.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        findings.setuid.dedup();
        findings
    }
}

/// Whether a file that the command tried to change is the same after all.
fn is_as_it_was(entry: &Entry, now: Option<Stamp>) -> bool {
    entry.change != Change::MadeFolder
        && now.is_some()
        && now == entry.first
        && entry.recent.is_none()
}

struct Judge<'a> {
    contents: &'a Contents<'a>,
    declared: &'a Declared<'a>,
    findings: Findings,
    /// What it made and removed again.
    temporary: FxHashSet<&'a [u8]>,
    /// The folders of its outputs, which the executor makes.
    prepared: FxHashSet<&'a [u8]>,
    /// The files and folders that a run or a restoring of it makes.
    own: Vec<&'a [u8]>,
    has_compiled: bool,
    has_interpreted: bool,
    /// Its command line has a shell's test for the newer of two files.
    compares_times: bool,
    used_root_name: bool,
}

impl<'a> Judge<'a> {
    fn command(&mut self) {
        let (text, sharing) = (self.declared.text, &mut self.findings.sharing);
        let mut mentions = Mentions::default();
        mentions.add(text, false, &self.contents.roots);
        // With `-ffile-prefix-map=/a=.`, the folder `/a/b` can still reach an output as `./b`.
        let leaves_part_of_name = memmem::find_iter(text, b"-prefix-map").any(|start| {
            let prefix = text[start..].split(|&byte| byte == b'=').nth(1);
            prefix.is_some_and(|prefix| self.contents.roots.build.starts_with(prefix))
        });
        if (mentions.root || leaves_part_of_name) && !self.declared.roots_hidden {
            sharing.bind(Binding::Command);
        }
        if mentions.working_folder && self.has_interpreted {
            sharing.bind(Binding::Asked("its command line".into()));
        }
        if self.has_compiled && memmem::find(text, b"=native").is_some() {
            sharing.bind(Binding::Native);
        }
        if self.has_compiled && mentions.date {
            sharing.decline(Decline::Clock("its command line".into()));
        }
    }

    fn output(&mut self, entry: &Entry) {
        // A compiler opens its old output only to remove it, or to leave it alone if it would be the same.
        let is_reused = entry.readers & !Role::Compiler.bit() != 0
            || entry.change != Change::Replaced && entry.readers == 0;
        if is_reused && entry.first.is_some_and(|first| first.size > 0) {
            let name = self.contents.roots.show(&entry.path);
            self.findings.sharing.decline(Decline::Reused(name));
        }
        self.findings.read_output |= entry.opens > 0 || entry.processed;
        self.search_result(entry);
    }

    /// Looks for the folder's name in a file that the command has made.
    fn search_result(&mut self, entry: &Entry) -> Option<Scanned> {
        let (path, name) = (as_path(&entry.path), || {
            self.contents.roots.show(&entry.path)
        });
        let scanned = self.contents.scan(path).ok()?;
        if scanned.mentions.root {
            self.findings.sharing.bind(Binding::Named(name()));
        } else if self.has_compiled && is_encoded(path) {
            self.findings.sharing.bind(Binding::Encoded(name()));
        }
        Some(scanned)
    }

    /// Says whether the path is an input as well.
    fn written(&mut self, entry: &'a Entry, now: Option<Stamp>) -> bool {
        let (roots, path) = (&self.contents.roots, &entry.path[..]);
        let is_folder = entry.change == Change::MadeFolder && now.is_some_and(|now| now.is_dir());
        let in_build =
            inside(path, &roots.build).filter(|rest| inside(rest, STATE_DIR.as_bytes()).is_none());
        if self.temporary.contains(path) {
            self.own.push(path);
            // Had the folder been there, the command would have found what is in it.
            return entry.listing.is_some();
        }
        if is_folder && (in_build.is_some() || entry.first.is_some()) {
            if let Some(name @ [_, ..]) = in_build {
                self.findings.folders.push(spell(name));
                self.own.push(path);
            }
            return in_build.is_none() || entry.listing.is_some();
        }
        let was_read = entry.first.is_some() && entry.opens > 0;
        if let Some(name) = in_build.and_then(|name| str::from_utf8(name).ok())
            && entry.change == Change::Replaced
            && now.is_some_and(|now| now.is_file())
            && entry.first.is_none_or(|first| first.is_file())
            && !was_read
            && !(self.declared.is_claimed)(name)
            && let Some(scanned) = self.search_result(entry)
        {
            let version = |stamp: Stamp| (stamp.size, stamp.modified);
            if (entry.as_read_back).is_some_and(|read| Some(version(read)) != now.map(version)) {
                self.findings.unsteady = Some(roots.show(path));
            }
            self.own.push(path);
            self.findings
                .side_files
                .push((name.into(), scanned.snapshot));
            if entry.looked {
                self.add(
                    entry,
                    entry.first.map_or(State::Missing, |_| State::Present),
                );
            }
            return false;
        }
        self.findings
            .sharing
            .decline(Decline::Wrote(roots.show(path)));
        self.findings.writes.push(roots.show(path));
        // If the user changes a file that it read and wrote, it has to run again. But ccache changes
        // its own files with every use.
        if entry.opens > 0 && (roots.contain(path) || entry.readers != Role::Helper.bit()) {
            let state = match now {
                None => State::Missing,
                Some(now) if now.is_file() => {
                    State::File(self.contents.snapshot(as_path(path), now).content)
                }
                Some(_) => return false,
            };
            if entry
                .before_modifying
                .is_some_and(|before| !matches!(state, State::File(now) if now.digest == before))
            {
                self.findings.unsteady = Some(roots.show(path));
            }
            self.add(entry, state);
        }
        false
    }

    fn input(&mut self, entry: &Entry, now: Option<Stamp>) {
        let (roots, path) = (&self.contents.roots, &entry.path[..]);
        if !self.temporary.is_empty() && ancestors(path).any(|above| self.temporary.contains(above))
        {
            return;
        }
        let made_folder = now.filter(|now| now.is_dir() && entry.change == Change::MadeFolder);
        let (state, is_steady) = match (entry.first.or(made_folder), &entry.listing) {
            (None, _) => (State::Missing, now.is_none()),
            (Some(first), None) if first.is_dir() => {
                if roots.lie_in(path) || self.prepared.contains(path) {
                    return;
                }
                (State::Folder, now.is_some_and(|now| now.is_dir()))
            }
            (Some(first), Some(listing)) if first.is_dir() => {
                let own = self.own.iter().filter_map(|own| inside(own, path));
                (State::Listed(listing.digest_without(own)), true)
            }
            (Some(first), _) if first.is_link() => (
                State::Link(roots.link_text(&entry.target)),
                now == entry.first || read_link(path).as_ref() == Some(&entry.target),
            ),
            (Some(first), _) if first.is_file() => self.file(entry, first, now),
            _ => (State::Special, true),
        };
        if !is_steady {
            self.findings.unsteady = Some(roots.show(path));
        }
        self.add(entry, state);
        if let Some(first) = entry.first.filter(|first| first.is_file())
            && (entry.metadata_matters || self.compares_times && !is_system(path, &roots.build))
        {
            self.add(entry, State::metadata(first));
        }
    }

    /// What a file held, and whether it has held that since the command first came to it.
    fn file(&mut self, entry: &Entry, first: Stamp, now: Option<Stamp>) -> (State, bool) {
        let (roots, path) = (&self.contents.roots, &entry.path[..]);
        let Some(now) = now.filter(Stamp::is_file) else {
            return (State::Present, false);
        };
        let Scanned {
            snapshot,
            mentions,
            is_binary,
        } = self.contents.scan_input(path, now);
        let (sharing, name) = (&mut self.findings.sharing, || roots.show(path));
        if mentions.date && entry.readers & Role::Compiler.bit() != 0 {
            sharing.decline(Decline::Clock(name()));
        }
        // A path that such a file names is the same for every checkout.
        if mentions.root && self.used_root_name && entry.opens > 0 {
            sharing.bind(Binding::Named(name()));
        }
        let is_code = match is_binary {
            true => {
                entry.opens > 0
                    && first.is_executable()
                    && !path.starts_with(b"/usr/")
                    && self.has_interpreted
            }
            false => entry.readers & Role::Interpreter.bit() != 0,
        };
        let is_known = || Role::of(name().rsplit('/').next().unwrap_or_default()) != Role::Other;
        if mentions.working_folder && is_code && !is_library(path) && !(is_binary && is_known()) {
            sharing.bind(Binding::Asked(name()));
        }
        if is_code && !is_binary {
            self.findings.scripts.push(as_path(path).into());
        }
        if entry.opens > 1 {
            self.findings.reopened.push(name());
        }
        // Making a hard link moves the change time without writing.
        let is_linked = entry.linked || snapshot.stamp.links != first.links;
        let Stamp { changed, links, .. } = if is_linked { first } else { snapshot.stamp };
        let is_steady = first
            == Stamp {
                changed,
                links,
                ..snapshot.stamp
            }
            && entry
                .recent
                .is_none_or(|digest| digest == snapshot.content.digest);
        self.findings.read.push(snapshot);
        (State::File(snapshot.content), is_steady)
    }

    /// Adds a fact for each place from which the command reached the path.
    fn add(&mut self, entry: &Entry, state: State) {
        let (roots, path) = (&self.contents.roots, &entry.path[..]);
        for anchor in [FROM_TOP, FROM_BUILD, FROM_SOURCE] {
            let spelling = match (anchor & entry.anchors, &roots.source) {
                (FROM_TOP, _) => spell(as_path(path).as_os_str().as_bytes()),
                (FROM_BUILD, _) => spell(&relative(path, &roots.build)),
                (FROM_SOURCE, Some(source)) => {
                    spell(&[b"//", &relative(path, source)[..]].concat())
                }
                _ => continue,
            };
            self.findings.facts.push(Fact {
                path: spelling,
                state: state.clone(),
                opened: entry.opens > 0,
                in_depfile: entry.in_depfile,
            });
        }
    }
}
