//! GNU make's jobserver: a pipe of tokens, one for each running job after the first.

use rustix::fs::{CWD, Mode};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;

/// A pipe is only sure to hold one page.
const MAX_TOKENS: usize = 4096;

/// What `MAKEFLAGS` says about sharing jobs.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Offer {
    pub jobs: Option<usize>,
    address: Option<String>,
}

impl Offer {
    pub fn from_env() -> Self {
        let read = |name| Self::parse(&std::env::var(name).unwrap_or_default());
        // Cargo gives its build scripts the same text under a name of its own.
        Some(read("CARGO_MAKEFLAGS"))
            .filter(|offer| offer.address.is_some())
            .unwrap_or_else(|| read("MAKEFLAGS"))
    }

    fn parse(makeflags: &str) -> Self {
        let mut offer = Self::default();
        // Variable definitions follow `--`, and the last of a repeated option counts.
        for word in words(makeflags).iter().take_while(|&word| word != "--") {
            if let Some(address) = word
                .strip_prefix("--jobserver-auth=")
                .or(word.strip_prefix("--jobserver-fds="))
            {
                offer.address = Some(address.into());
            } else if let Some(jobs) = word.strip_prefix("-j") {
                offer.jobs = jobs.parse().ok().filter(|&jobs| jobs > 0);
            }
        }
        offer
    }
}

/// Splits `MAKEFLAGS` at blanks. Make puts a backslash before a blank or backslash inside a word.
fn words(makeflags: &str) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), String::new());
    let mut characters = makeflags.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.extend(characters.next()),
            ' ' | '\t' | '\n' => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.push(word);
    words
}

fn escaped(word: &str) -> String {
    let word = word.replace('\\', "\\\\");
    word.replace(' ', "\\ ").replace('\t', "\\\t")
}

pub(crate) struct Jobserver {
    /// Opened anew, so that it can be non-blocking without changing anyone else's.
    pipe: File,
    /// Tokens go back as the bytes that they came as.
    held: Vec<u8>,
    makeflags: String,
    inherited_ends: Option<(OwnedFd, OwnedFd)>,
    _fifo_folder: Option<tempfile::TempDir>,
}

impl Jobserver {
    fn open(path: &Path, jobs: Option<usize>, address: &str) -> io::Result<Self> {
        if !fs::metadata(path)?.file_type().is_fifo() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let pipe = File::options()
            .read(true)
            .write(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(path)?;
        let jobs = jobs.map(|jobs| jobs.to_string()).unwrap_or_default();
        let makeflags = format!(" -j{jobs} --jobserver-auth={}", escaped(address));
        Ok(Self {
            pipe,
            held: Vec::new(),
            makeflags,
            inherited_ends: None,
            _fifo_folder: None,
        })
    }

    /// `None` if there is no offer, or if make closed the pipe because the recipe has no `+`.
    pub fn join(offer: &Offer) -> Option<Self> {
        let address = offer.address.as_deref()?;
        if let Some(path) = address.strip_prefix("fifo:") {
            return Self::open(path.as_ref(), offer.jobs, address).ok();
        }
        let end = |number: &str| Some(format!("/proc/self/fd/{}", number.parse::<u32>().ok()?));
        let (reader, writer) = address.split_once(',')?;
        let (reader, writer) = (end(reader)?, end(writer)?);
        // The numbers of closed descriptors may have gone to other files since.
        if fs::read_link(&reader).ok()? != fs::read_link(writer).ok()? {
            return None;
        }
        Self::open(reader.as_ref(), offer.jobs, address).ok()
    }

    pub fn serve(jobs: usize, fifo: bool) -> io::Result<Self> {
        let mut server = if fifo {
            let folder = tempfile::Builder::new().prefix("sspur-jobs").tempdir()?;
            let path = folder.path().join("fifo");
            rustix::fs::mkfifoat(CWD, &path, Mode::RUSR | Mode::WUSR)?;
            let mut server = Self::open(&path, Some(jobs), &format!("fifo:{}", path.display()))?;
            server._fifo_folder = Some(folder);
            server
        } else {
            let ends = rustix::pipe::pipe()?;
            let (reader, writer) = (ends.0.as_raw_fd(), ends.1.as_raw_fd());
            let path = format!("/proc/self/fd/{reader}");
            let mut server = Self::open(path.as_ref(), Some(jobs), &format!("{reader},{writer}"))?;
            server.inherited_ends = Some(ends);
            server
        };
        server
            .pipe
            .write_all(&vec![b'+'; jobs.saturating_sub(1).min(MAX_TOKENS)])?;
        Ok(server)
    }

    /// The `MAKEFLAGS` with which a command shares the tokens.
    pub fn makeflags(&self) -> &str {
        &self.makeflags
    }

    /// `inherited` with these tokens in place of any that it offers. Its other flags and its
    /// variables stay.
    pub fn makeflags_within(&self, inherited: &str) -> String {
        let inherited = format!(" {inherited} ");
        let (flags, variables) =
            inherited.split_at(inherited.find(" -- ").unwrap_or(inherited.len()));
        let is_about_jobs = |word: &str| word.starts_with("-j") || word.starts_with("--jobserver-");
        let kept = words(flags).into_iter();
        let kept = kept.filter(|word| !word.is_empty() && !is_about_jobs(word));
        let kept: Vec<_> = kept.map(|word| escaped(&word)).collect();
        let variables = variables.strip_suffix(' ').unwrap_or(variables);
        format!("{}{}{variables}", kept.join(" "), self.makeflags)
    }

    /// Closes the descriptors that commands would inherit from a jobserver of our own.
    pub fn keep_private(&mut self) {
        self.inherited_ends = None;
    }

    /// Readable when a token may be free.
    pub fn tokens(&self) -> BorrowedFd<'_> {
        self.pipe.as_fd()
    }

    /// Tries, without waiting, to hold at least `count` tokens.
    pub fn hold(&mut self, count: usize) -> bool {
        let mut token = [0];
        while self.held.len() < count && matches!(self.pipe.read(&mut token), Ok(1)) {
            self.held.push(token[0]);
        }
        self.held.len() >= count
    }

    pub fn keep_at_most(&mut self, count: usize) {
        if self.held.len() > count && self.pipe.write_all(&self.held[count..]).is_ok() {
            self.held.truncate(count);
        }
    }
}

impl Drop for Jobserver {
    fn drop(&mut self) {
        self.keep_at_most(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_option_counts_and_variables_do_not() {
        let offer =
            Offer::parse("ks -j2 --jobserver-fds=3,4 -j8 --jobserver-auth=fifo:/f -- X=a -j1");
        assert_eq!(
            offer,
            Offer {
                jobs: Some(8),
                address: Some("fifo:/f".into())
            }
        );
    }

    #[test]
    fn a_fifo_whose_path_has_blanks_is_joined_and_passed_on() {
        let dir = tempfile::tempdir().unwrap();
        rustix::fs::mkfifoat(CWD, dir.path().join(r"my\ jobs"), Mode::RWXU).unwrap();
        let makeflags = format!(
            r" -j2 --jobserver-auth=fifo:{}/my\\\ jobs",
            dir.path().display()
        );
        let client = Jobserver::join(&Offer::parse(&makeflags)).unwrap();
        assert_eq!(client.makeflags(), makeflags);
    }

    #[test]
    fn a_client_takes_what_is_free_and_returns_it_when_dropped() {
        for fifo in [false, true] {
            let mut server = Jobserver::serve(3, fifo).unwrap();
            let mut client = Jobserver::join(&Offer::parse(server.makeflags())).unwrap();
            assert!(client.hold(2) && !client.hold(3) && !server.hold(1));
            drop(client);
            assert!(server.hold(2) && !server.hold(3));
        }
    }
}
