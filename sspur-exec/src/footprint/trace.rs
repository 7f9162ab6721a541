//! Notes what each call of a running command does to which path.

use super::gcc::is_plain_gcc;
use super::programs::{METADATA_USERS, Role, is_among, is_harmless, is_name_service};
use super::roots::{as_path, inside};
use super::walk::{Change, End, FROM_BUILD, FROM_TOP, Paths, read_link};
use super::{Binding, Contents, Decline, Findings, Listing};
use crate::folder::depfile::spell;
use crate::process::observe::{Access, Address, Call, MissLog, Place, Stops, Watched};
use crate::process::{Attempt, Runner};
use crate::tool::started_by_kernel;
use rustc_hash::FxHashMap;
use rustix::fs::OFlags;
use sspur_graph::Text;
use std::io;
use std::process::Command;
use std::sync::atomic::Ordering;

const DNS_PORT: u16 = 53;
/// The kernel follows no longer chain of `#!` lines and loaders.
const MAX_INTERPRETERS: usize = 5;

/// Observes one command, which runs in the build folder.
pub(crate) struct Trace<'a> {
    pub(super) paths: Paths<'a>,
    pub(super) findings: Findings,
    /// The program that each thread runs.
    threads: FxHashMap<u32, (Role, Text)>,
    /// The roles of all its programs, as bits.
    pub(super) roles: u8,
    /// Some process has changed its working folder, so each one's has to be asked for.
    pub(super) has_moved: bool,
    /// It read a file in a root by an absolute path.
    pub(super) opened_by_root_name: bool,
    /// A file that it wrote, passed through a program other than a compiler, and then replaced.
    pub(super) reworked: Option<usize>,
}

impl Role {
    pub(super) fn bit(self) -> u8 {
        1 << self as u8
    }
}

fn file_name(path: &[u8]) -> Text {
    spell(&path[memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1)..])
}

impl<'a> Trace<'a> {
    pub fn new(contents: &'a Contents<'a>) -> Self {
        Self {
            paths: Paths::new(contents),
            findings: Findings::default(),
            threads: FxHashMap::default(),
            roles: 0,
            has_moved: false,
            opened_by_root_name: false,
            reworked: None,
        }
    }

    /// Like [`Runner::run_observed`].
    pub fn run(&mut self, runner: &Runner, mut command: Command) -> io::Result<Attempt> {
        let (stops, misses) = match is_plain_gcc(&command) {
            Some(()) => (Stops::ButRealpath, MissLog::attach(&mut command)),
            None => (Stops::All, None),
        };
        let watcher = &mut |pid, call: Call| self.note(pid, call);
        let (attempt, watched) = runner.run_observed(command, stops, misses.as_ref(), watcher)?;
        if let Some(misses) = misses {
            self.note_misses(misses);
        }
        if stops == Stops::ButRealpath {
            self.follow_system_links();
        }
        self.paths.contents.has_run.store(true, Ordering::SeqCst);
        match watched {
            Watched::Wholly => {}
            Watched::UntilItsEnd => self.decline(Decline::LeftRunning),
            Watched::Not(why) => self.decline(Decline::Unobservable(why)),
        }
        Ok(attempt)
    }

    pub(super) fn decline(&mut self, why: Decline) {
        self.findings.sharing.decline(why);
    }

    fn program(&mut self, pid: u32) -> &(Role, Text) {
        self.threads.entry(pid).or_insert_with(|| {
            let path = read_link(format!("/proc/{pid}/exe").as_bytes());
            let name = file_name(&path.unwrap_or_default());
            let role = Role::of(&name);
            self.roles |= role.bit();
            (role, name)
        })
    }

    fn resolve(&mut self, pid: u32, place: Place) -> End {
        let start = match place.from {
            _ if place.path.starts_with(b"/") => (Vec::new(), FROM_TOP),
            None if !self.has_moved => (self.paths.contents.roots.build.clone(), FROM_BUILD),
            from => {
                let link = match from {
                    Some(fd) => format!("/proc/{pid}/fd/{fd}"),
                    None => format!("/proc/{pid}/cwd"),
                };
                match read_link(link.as_bytes()) {
                    Some(mut path) if path.starts_with(b"/") && !path.ends_with(b" (deleted)") => {
                        path.pop_if(|last| *last == b'/');
                        let anchors = self.paths.anchors_of(&path);
                        (path, anchors)
                    }
                    _ => return End::Nothing,
                }
            }
        };
        self.paths.walk(pid, start, place.path, place.follow)
    }

    fn entry(&mut self, pid: u32, place: Place) -> Option<usize> {
        match self.resolve(pid, place) {
            End::Entry(position) => Some(position),
            _ => None,
        }
    }

    fn note(&mut self, pid: u32, call: Call) {
        match call {
            Call::Use(access, place) => match self.resolve(pid, place) {
                End::Entry(position) => self.access(pid, access, position),
                End::Kernel(path) if matches!(access, Access::Open(_)) => {
                    self.use_device(pid, &path)
                }
                _ => self.has_moved |= access == Access::Enter,
            },
            Call::Link(from, to) => {
                if let Some(from) = self.entry(pid, from) {
                    self.take_contents(pid, from);
                    self.paths.entries[from].linked = true;
                }
                self.note(pid, Call::Use(Access::Make, to));
            }
            Call::Rename(from, to, only_if_free) => {
                if let (Some(from), Some(to)) = (self.entry(pid, from), self.entry(pid, to)) {
                    if only_if_free {
                        self.paths.entries[to].look();
                        if self.paths.entries[to].now().is_some() {
                            return;
                        }
                    }
                    self.rename(pid, from, to);
                }
            }
            Call::Exchange(first, second) => {
                for position in [self.entry(pid, first), self.entry(pid, second)]
                    .into_iter()
                    .flatten()
                {
                    self.take_contents(pid, position);
                    self.replace(position);
                }
            }
            Call::AskFolder => {
                if let (Role::Other, name) = self.program(pid).clone() {
                    self.findings.sharing.bind(Binding::Asked(name));
                }
            }
            Call::Reach(address) => self.reach(pid, address),
            Call::Unseen(what) => self.decline(Decline::Unseen(what.into())),
        }
        if std::mem::take(&mut self.paths.read_folder_link) {
            self.note(pid, Call::AskFolder);
        }
    }

    fn access(&mut self, pid: u32, access: Access, position: usize) {
        let entry = &mut self.paths.entries[position];
        entry.as_read_back.take_if(|_| access == Access::Modify);
        match access {
            Access::Look => {
                entry.look();
                if entry.first.is_some_and(|first| first.is_file()) && entry.change == Change::None
                {
                    let (role, name) = self.program(pid);
                    let shows = *role == Role::Other && is_among(name, METADATA_USERS);
                    self.paths.entries[position].metadata_matters |= shows;
                }
            }
            Access::Open(flags) => self.open(pid, flags, position),
            Access::Execute => self.execute(pid, position, MAX_INTERPRETERS),
            Access::Enter => {
                entry.look();
                let roots = &self.paths.contents.roots;
                self.has_moved |= entry.path != roots.build;
                // For `cd ..` a shell passes an absolute path, which it has made from its working folder.
                if !roots.contain(&entry.path) && self.program(pid).0 == Role::Interpreter {
                    self.paths.entries[position].anchors |= FROM_BUILD;
                }
            }
            Access::List => {
                entry.look();
                (entry.listing).get_or_insert_with(|| Listing::of(as_path(&entry.path)));
            }
            Access::MakeFolder if entry.now().is_none_or(|now| now.is_dir()) => {
                // Having found no folder, as `rm -rf` does, it relies on there being nothing in it.
                if entry.looked && entry.first.is_none() {
                    entry.listing.get_or_insert_default();
                }
                entry.change = Change::MadeFolder
            }
            Access::Make if entry.now().is_none() => {
                entry.look();
                self.replace(position);
            }
            Access::Modify if entry.change == Change::None && entry.now().is_some() => {
                let snapshot = |stamp| self.paths.contents.snapshot(as_path(&entry.path), stamp);
                entry.before_modifying = entry
                    .now()
                    .filter(|now| now.is_file())
                    .map(|now| snapshot(now).content.digest);
                entry.change = Change::Updated
            }
            Access::Remove if entry.now().is_some() => self.replace(position),
            // The call fails, or it changes a file that the command has written anyway.
            Access::MakeFolder | Access::Make | Access::Modify | Access::Remove => entry.look(),
        }
    }

    fn open(&mut self, pid: u32, flags: OFlags, position: usize) {
        let entry = &mut self.paths.entries[position];
        let (now, creates) = (entry.now(), flags.contains(OFlags::CREATE));
        let writes = flags.intersects(OFlags::WRONLY | OFlags::RDWR);
        entry.before_modifying.take_if(|_| writes);
        match now {
            _ if flags.intersects(OFlags::PATH | OFlags::DIRECTORY) => entry.look(),
            Some(now)
                if now.is_dir()
                    || now.is_link()
                    || flags.contains(OFlags::CREATE | OFlags::EXCL) =>
            {
                entry.look()
            }
            Some(now) if !now.is_file() => {
                if entry.change != Change::Replaced {
                    let path = entry.path.clone();
                    self.use_device(pid, &path);
                }
            }
            _ if flags.contains(OFlags::TRUNC) && (creates || now.is_some()) => {
                self.replace(position)
            }
            // Others may be adding to the same log, so its contents are never this command's alone.
            None if creates && flags.contains(OFlags::APPEND) => {
                if entry.change == Change::None {
                    entry.change = Change::Updated;
                }
            }
            None if creates => {
                entry.look();
                self.replace(position);
            }
            _ => {
                if writes && now.is_some() && entry.change == Change::None {
                    entry.change = Change::Updated;
                }
                if !flags.contains(OFlags::WRONLY) || now.is_none() {
                    self.read(pid, position);
                }
                self.paths.entries[position]
                    .as_read_back
                    .take_if(|_| writes);
            }
        }
    }

    fn use_device(&mut self, pid: u32, path: &[u8]) {
        if !is_harmless(path, self.program(pid).0) {
            self.decline(Decline::Device(self.paths.contents.roots.show(path)));
        }
    }

    fn read(&mut self, pid: u32, position: usize) {
        let role = self.program(pid).0;
        let entry = &mut self.paths.entries[position];
        if entry.change == Change::Replaced {
            entry.processed |= role != Role::Compiler;
            entry.as_read_back = entry.now();
        } else {
            entry.look();
            entry.opens = entry.opens.saturating_add(1);
            entry.readers |= role.bit();
            self.opened_by_root_name |= self.paths.has_just_used_root_name;
        }
    }

    /// The file's contents are to appear under another name.
    fn take_contents(&mut self, pid: u32, position: usize) {
        if self.paths.entries[position].change != Change::Replaced {
            self.read(pid, position);
        }
    }

    fn replace(&mut self, position: usize) {
        let entry = &mut self.paths.entries[position];
        (entry.change, entry.before_modifying) = (Change::Replaced, None);
        entry.as_read_back = None;
        if entry.processed {
            self.reworked = Some(position);
        }
    }

    fn rename(&mut self, pid: u32, from: usize, to: usize) {
        let Some(moved) = self.paths.entries[from].now() else {
            return self.paths.entries[from].look();
        };
        let mut moves = vec![(from, to, moved)];
        if moved.is_dir() {
            let [old, new] = [from, to].map(|position| self.paths.entries[position].path.clone());
            for position in 0..self.paths.entries.len() {
                let entry = &self.paths.entries[position];
                if let Some(rest @ [_, ..]) = inside(&entry.path, &old)
                    && let Some(moved) = entry.now()
                {
                    let (path, anchors) = (
                        [&new[..], b"/", rest].concat(),
                        self.paths.entries[to].anchors,
                    );
                    moves.push((position, self.paths.visit(&path, anchors).0, moved));
                }
            }
        }
        for (from, to, moved) in moves {
            self.take_contents(pid, from);
            self.paths.entries[from].change = Change::Replaced;
            match moved.is_dir() {
                true => self.paths.entries[to].change = Change::MadeFolder,
                false => self.replace(to),
            }
        }
    }

    /// The kernel itself opens a program, the interpreter of a script, and the loader of an ELF file.
    fn execute(&mut self, pid: u32, position: usize, interpreters_left: usize) {
        // Its thread is about to run another program.
        self.threads.insert(pid, (Role::Other, Text::default()));
        self.read(pid, position);
        self.threads.remove(&pid);
        let entry = &self.paths.entries[position];
        let Some(stamp) = entry
            .now()
            .filter(|now| now.is_file() && now.is_executable())
        else {
            return;
        };
        let name = file_name(&entry.path);
        if stamp.mode & (libc::S_ISUID | libc::S_ISGID) != 0 {
            let program = self.paths.contents.roots.show(&entry.path);
            self.findings
                .sharing
                .decline(Decline::Setuid(program.clone()));
            self.findings.setuid.push(program);
        }
        let next = started_by_kernel(as_path(&entry.path)).filter(|_| interpreters_left > 0);
        if name == "date" {
            self.decline(Decline::Clock(name.clone()));
        }
        if !name.starts_with("ld-") && !self.findings.programs.contains(&name) {
            self.findings.programs.push(name);
        }
        if let Some(path) = &next {
            let (from, follow) = (None, true);
            if let Some(next) = self.entry(pid, Place { from, path, follow }) {
                self.execute(pid, next, interpreters_left - 1);
            }
        }
    }

    fn reach(&mut self, pid: u32, address: Address) {
        let server = match address {
            Address::Port(DNS_PORT) => return,
            Address::Port(port) => format!("port {port}").into(),
            Address::Other => "a socket with no path".into(),
            Address::File(place) if is_name_service(place.path) => return,
            Address::File(place) => {
                let Some(position) = self.entry(pid, place) else {
                    return;
                };
                let entry = &mut self.paths.entries[position];
                if entry.now().is_none() {
                    return entry.look();
                }
                self.paths.contents.roots.show(&entry.path)
            }
        };
        self.decline(Decline::Server(server));
    }
}
