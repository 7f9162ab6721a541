//! Answers a request that was just built, by looking at files without reading them.
//!
//! A record is found by all that decides a build besides files: the request, the folder, the
//! variables and the compiler itself. It lists every file that the build read or looked for, and
//! what it made.

use super::work_folder::WorkFolder;
use super::{Built, Product, Request, Session, Variables, files};
use sspur_exec::{Freshness, Observed};
use sspur_graph::{Digest, binary};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

const FOLDER: &str = "shortcuts";

/// Forgets every record. One that cannot be removed is still checked before it is used.
pub(crate) fn remove_all(session: &Session) {
    let is_record =
        |name: &str| name.len() == 3 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    for entry in std::fs::read_dir(session.store.folder().join(FOLDER))
        .into_iter()
        .flatten()
        .flatten()
    {
        if entry.file_name().to_str().is_some_and(is_record) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// Where the record of one request goes. Records are plain files, because opening the store would
/// take longer than the whole shortcut. A name is three hex digits of the key, so there are at most 4,096.
pub(crate) struct Shortcut {
    key: Digest,
    path: PathBuf,
}

impl Shortcut {
    pub fn of(session: &Session, request: &Request) -> Shortcut {
        let folder = std::env::current_dir().ok().map(OsString::from);
        let key = Digest::of(&binary::encode(&(
            session.own_stamp(),
            folder,
            Variables::current(),
            std::env::var_os(super::INDEX_VARIABLE),
            request,
        )));
        Shortcut {
            key,
            path: session.store.folder().join(format!("{FOLDER}/{key:.3}")),
        }
    }

    pub fn take(&self, session: &mut Session) -> Option<Built> {
        let record = std::fs::read(&self.path).ok().filter(|_| session.reuse)?;
        let (folder, mut observed, product): (OsString, Observed, Product) =
            binary::unseal(&self.key.0, &record).ok()?;
        let lock = WorkFolder::hold_if_idle(Path::new(&folder))?;
        let state = Path::new(&folder).join(sspur_exec::STATE_DIR);
        if sspur_exec::renewal::is_due(&state) {
            return None;
        }
        match observed.verify() {
            Freshness::Changed => return None,
            Freshness::Settled => self.leave(&folder, &observed, &product),
            Freshness::Unchanged => {}
        }
        sspur_exec::Report::mark_reused(&state);
        // They are this build's inputs, which no output may replace.
        session.observed.extend(&observed);
        session.count("shortcuts.taken", 1);
        session.count("packages.total", product.packages);
        session.count("functions.total", product.functions);
        session.count("nodes.total", product.nodes);
        session.count("nodes.cached", product.nodes);
        Some(Built { product, lock })
    }

    pub fn leave(&self, folder: &OsStr, observed: &Observed, product: &Product) {
        // Without a record the next build is only slower.
        let _ = files::replace(
            &self.path,
            &binary::seal(&self.key.0, &(folder, observed, product)),
        );
    }
}
