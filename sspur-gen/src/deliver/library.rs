//! What `sspur build --lib` leaves for the user: an archive, a C header and a pkg-config file.

use crate::packages::{Package, Role};
use crate::plan::externs::Linkage;
use crate::session::outputs::refuse_foreign;
use crate::session::{Error, Session, files};
use sspur_native::c::Library;
use sspur_native::runtime::LINK_FLAGS;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Where the three files go.
pub(crate) struct Destination {
    archive: PathBuf,
    header: PathBuf,
    package_config: PathBuf,
}

impl Destination {
    /// `output` is the archive, or a folder for it.
    pub fn choose(
        session: &Session,
        root: &Package,
        library: &Library,
        output: Option<&OsStr>,
    ) -> Result<Destination, Error> {
        if library.exports.functions.is_empty() {
            let reasons = library
                .exports
                .left_out
                .iter()
                .map(|(name, reason)| format!("\n  {name} is left out: {reason}"));
            return Err(Error::NothingToExport {
                source_file: root.path.clone(),
                reasons: reasons.collect(),
            });
        }
        let file = format!("lib{}.a", library.name);
        let archive = match output.map(Path::new) {
            Some(folder)
                if folder.is_dir() || folder.as_os_str().as_encoded_bytes().ends_with(b"/") =>
            {
                folder.join(file)
            }
            Some(archive) => archive.into(),
            None if root.role == Role::Root => root.folder.join(file),
            None => file.into(),
        };
        let [header, package_config] = ["h", "pc"]
            .map(|extension| archive.with_file_name(format!("{}.{extension}", library.name)));
        let is_named = output.is_some_and(|output| archive == Path::new(output));
        for path in [&archive, &header, &package_config] {
            session.refuse_input(path)?;
        }
        // The user may have a file of their own under a name that they did not choose.
        let has_mark = |head: &[u8]| String::from_utf8_lossy(head).contains(Library::MARK);
        refuse_foreign(&header, has_mark)?;
        refuse_foreign(&package_config, has_mark)?;
        if !is_named {
            refuse_foreign(&archive, |_| is_our_archive(&archive))?;
        }
        Ok(Destination {
            archive,
            header,
            package_config,
        })
    }

    /// Writes the files, and gives the archive's path. An unchanged header keeps its time, so that
    /// the C that includes it is not compiled again.
    pub fn deliver(
        self,
        session: &mut Session,
        built: &Path,
        library: &Library,
        linkage: &Linkage,
    ) -> Result<PathBuf, Error> {
        let archive_name = self
            .archive
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let texts = [
            (&self.header, library.header()),
            (
                &self.package_config,
                package_config(library, &archive_name, linkage),
            ),
        ];
        for (path, text) in texts {
            files::replace_if_changed(path, text.as_bytes()).map_err(Error::writing(path))?;
            session.observed.wrote(path, text.as_bytes());
        }
        let bytes = std::fs::read(built).map_err(Error::trying("read the archive"))?;
        files::write_named(&self.archive, &bytes, files::DATA)
            .map_err(Error::writing(&self.archive))?;
        session.observed.wrote(&self.archive, &bytes);
        Ok(self.archive)
    }
}

/// Whether `path` is an archive with the member that `build --lib` gives it.
fn is_our_archive(path: &Path) -> bool {
    let (bytes, member) = (std::fs::read(path).unwrap_or_default(), b".sspur.o/");
    bytes.starts_with(b"!<arch>\n") && bytes.windows(member.len()).any(|part| part == member)
}

/// One word of a pkg-config field.
fn escaped(word: &str) -> String {
    let escape = |character: char| {
        let is_special = character.is_whitespace() || "\\\"'#{".contains(character);
        is_special.then_some('\\').into_iter().chain([character])
    };
    word.chars().flat_map(escape).collect()
}

/// An argument of the linker's as words for a compiler driver. Pkgconf runs neighbouring words
/// together and loses their quoting, unless `-L` and `-l` flags stand between them.
fn for_driver(argument: &str) -> Vec<String> {
    if let Some(folder) = argument.strip_prefix("-rpath=") {
        let search = format!("-L{folder}");
        vec![search.clone(), format!("-Wl,{argument}"), search]
    } else if let Some((folder, file)) = argument.rsplit_once('/') {
        vec![format!("-L{folder}"), format!("-l:{file}")]
    } else {
        vec![format!("-Wl,{argument}")]
    }
}

fn package_config(library: &Library, archive: &str, linkage: &Linkage) -> String {
    let own = match archive
        .strip_prefix("lib")
        .and_then(|rest| rest.strip_suffix(".a"))
    {
        Some(name) => format!("-l{name}"),
        None => format!("-l:{archive}"),
    };
    let externs = linkage
        .arguments
        .iter()
        .flat_map(|argument| for_driver(argument));
    let words = [own]
        .into_iter()
        .chain(externs)
        .chain(LINK_FLAGS.iter().map(|flag| flag.to_string()));
    let (name, libraries) = (
        &library.name,
        words
            .map(|word| escaped(&word))
            .collect::<Vec<_>>()
            .join(" "),
    );
    format!(
        "# {}\nName: {name}\nDescription: The SSPUR library {name}\nVersion: {}\nCflags: -I${{pcfiledir}}\nLibs: -L${{pcfiledir}} {libraries}\n",
        Library::MARK,
        escaped(library.version.lines().next().unwrap_or("0"))
    )
}
