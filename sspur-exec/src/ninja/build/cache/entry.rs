//! One step as the cache sees it: its keys, and the files that it declares.

use super::checkout::Checkout;
use super::scripts::{self, Words};
use super::{StepCache, kind, macros};
use crate::folder::{FileTime, Stamp};
use crate::footprint::{Binding, Decline, Findings, Sharing, encodings};
use crate::ninja::build::job::{Depfile, Job};
use crate::ninja::build::precompiled;
use memchr::memmem;
use sspur_graph::{Digest, Key, Text};
use std::path::{Path, PathBuf};

/// A script that was not read beforehand must not pass one of these to the compiler.
const WORDS_THAT_COUNT: [&str; 4] = ["__DATE__", "__TIME", "=native", "-prefix-map"];

pub struct Entry<'j> {
    job: &'j Job,
    words: Words,
    pub outputs: Vec<&'j str>,
    pub scratch: Vec<&'j str>,
    /// The command, its variables, and the words of its response files and scripts.
    text: Vec<u8>,
    key: Key,
    /// What `-ffile-prefix-map` and its kin leave of the roots' names.
    remnants: Vec<Vec<u8>>,
}

/// With `-ffile-prefix-map=/a=.`, the build folder `/a/debug` can still reach an output as `./debug`.
fn remnants(words: &Words, checkout: &Checkout, real_build: &Path) -> Vec<Vec<u8>> {
    let maps = words
        .all
        .iter()
        .flat_map(|word| word.split("-prefix-map").skip(1));
    let prefixes = maps.filter_map(|map| map.get(1..)?.split('=').next());
    let mut remnants = Vec::new();
    for prefix in prefixes {
        for root in checkout.roots().map(|root| &**root).chain([real_build]) {
            let rest = root
                .as_os_str()
                .as_encoded_bytes()
                .strip_prefix(prefix.as_bytes());
            remnants.extend(rest.filter(|rest| !rest.is_empty()).map(Vec::from));
        }
    }
    remnants.sort();
    remnants.dedup();
    remnants
}

impl<'j> Entry<'j> {
    /// Gives the reason if the step is to run without being observed.
    pub fn new(cache: &StepCache, job: &'j Job, script: Option<&'j Path>) -> Result<Self, String> {
        let rspfile = job.rspfile.as_ref();
        let content = rspfile.map_or(&[][..], |(_, content)| content);
        let mut words =
            (cache.scripts).words(&String::from_utf8_lossy(&job.command), &cache.environment);
        words
            .all
            .extend(shlex::Shlex::new(&String::from_utf8_lossy(content)));
        let files = words.all.iter().filter_map(|word| word.strip_prefix('@'));
        let files = files.filter(|&file| rspfile.is_none_or(|(path, _)| path != Path::new(file)));
        for text in Vec::from_iter(files.filter_map(|file| scripts::read(file.as_ref()))) {
            words.all.extend(shlex::Shlex::new(&text));
        }
        if let Some(refusal) = kind::refusal(job, &words) {
            return Err(refusal);
        }
        let keeps_depfile = matches!(job.depfile, Depfile::Kept(_)) || cache.keep_depfiles;
        let depfile = |is_kept| job.depfile_path().filter(|_| is_kept == keeps_depfile);
        let spell = |path: &'j Path| {
            let path = cache.relative(path);
            path.to_str()
                .ok_or_else(|| format!("the name `{}` is not UTF-8", path.display()))
        };
        let mut outputs = Vec::new();
        for path in job.outputs.iter().map(|path| &**path).chain(depfile(true)) {
            // CMake lists some outputs twice, once by their absolute paths.
            outputs.extend(Some(spell(path)?).filter(|path| !outputs.contains(path)));
        }
        let scratch = [rspfile.map(|(path, _)| &**path), depfile(false), script];
        let scratch: Vec<_> = scratch
            .into_iter()
            .flatten()
            .map(spell)
            .collect::<Result<_, _>>()?;

        let variables = cache.environment.for_key(&words);
        let reporting = match &job.depfile {
            Depfile::Printed(prefix) => &prefix[..],
            _ => job
                .depfile_path()
                .map_or(&[][..], |path| path.as_os_str().as_encoded_bytes()),
        };
        let parts = [
            b"ninja step 3",
            &job.command[..],
            content,
            &variables,
            reporting,
        ];
        let parts = parts
            .into_iter()
            .chain(outputs.iter().map(|path| path.as_bytes()));
        let parts = parts.map(|part| cache.results.roots().hide(part));
        Ok(Self {
            key: Key(Digest::of_parts(
                parts.chain([job.version.to_le_bytes().into()]),
            )),
            text: [
                &job.command[..],
                content,
                &variables,
                words.all.join(" ").as_bytes(),
            ]
            .join(&b' '),
            remnants: remnants(&words, &cache.checkout, cache.folder.path()),
            job,
            words,
            outputs,
            scratch,
        })
    }

    /// The text less the names of sources and objects, so that `realpath.c` is not taken for a command.
    pub fn text_without_files(&self) -> Vec<u8> {
        let is_file = |word: &[u8]| {
            let unquoted = word.strip_suffix(b"\"").or(word.strip_suffix(b"'"));
            let word = unquoted.unwrap_or(word);
            let extension = word
                .rsplit(|&byte| byte == b'.')
                .next()
                .filter(|end| end.len() < word.len());
            matches!(
                extension,
                Some(b"c" | b"cc" | b"cpp" | b"cxx" | b"o" | b"d")
            ) && !word.iter().any(|byte| b"$`=;&|(<>\0".contains(byte))
        };
        let words = self.text.split(u8::is_ascii_whitespace);
        // Their folders stay, as they may be all that names the checkout.
        let kept = words.map(|word| match is_file(word) {
            true => &word[..memchr::memrchr(b'/', word).map_or(0, |slash| slash + 1)],
            false => word,
        });
        Vec::from_iter(kept).join(&b' ')
    }

    /// For results that hold a remnant, and so serve only folders that leave the same ones.
    fn narrow_key(&self) -> Option<Key> {
        let parts = self
            .remnants
            .iter()
            .map(Vec::as_slice)
            .chain([&self.key.0.0[..]]);
        (!self.remnants.is_empty()).then(|| Key(Digest::of_parts(parts)))
    }

    /// The keys under which a result may be.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        [self.key].into_iter().chain(self.narrow_key())
    }

    /// The key for the result that the command has just left.
    pub fn key_of_result(&self, findings: &Findings) -> Key {
        let side_files = findings.side_files.iter().map(|(path, _)| path.as_str());
        let holds_remnant = |path: &str| {
            let Ok(bytes) = std::fs::read(path) else {
                return true;
            };
            let mut remnants = self.remnants.iter().flat_map(|remnant| encodings(remnant));
            remnants.any(|remnant| memmem::find(&bytes, &remnant).is_some())
        };
        let mut files = self.outputs.iter().copied().chain(side_files);
        (self.narrow_key().filter(|_| files.any(holds_remnant))).unwrap_or(self.key)
    }

    /// Why the result may depend on its folder though no output has that folder's whole name.
    /// `path_user` is a file that the command read, and that has `__FILE__` or its like.
    pub fn binding(&self, cache: &StepCache, path_user: Option<Text>) -> Option<Binding> {
        let words = &self.words.all;
        let is_mapped = |root: &Path| {
            let flags = ["-ffile-prefix-map=", "-fmacro-prefix-map="];
            let maps = (words.iter())
                .filter_map(|word| flags.iter().find_map(|flag| word.strip_prefix(flag)));
            let mut prefixes = maps.filter_map(|map| Some(Path::new(map.split_once('=')?.0)));
            prefixes.any(|prefix| {
                root.starts_with(prefix) && cache.checkout.roots().any(|root| root == prefix)
            })
        };
        let is_named = |root: &&PathBuf| {
            memmem::find(&self.text, root.as_os_str().as_encoded_bytes()).is_some()
        };
        let mut named = cache.checkout.roots().filter(is_named).peekable();
        // Clang then puts a hash of the source's path in symbols, whatever is mapped.
        if words
            .iter()
            .any(|word| word == "-funique-internal-linkage-names")
        {
            return named
                .peek()
                .map(|_| Binding::Encoded(self.outputs[0].into()));
        }
        let mut exposed = named.filter(|root| !is_mapped(root)).peekable();
        if let Some(file) = path_user.filter(|_| exposed.peek().is_some()) {
            return Some(Binding::Asked(file));
        }
        // A link of objects that name no folder names none.
        let compiles = words.iter().any(|word| word == "-c" || word == "-S")
            || !matches!(self.job.depfile, Depfile::None);
        let first = self.outputs[0];
        (compiles && exposed.any(|root| macros::holds_piece(first.as_ref(), root)))
            .then(|| Binding::Encoded(first.into()))
    }

    /// Why the result of the run that began in the tick `since` must not be stored, if it must not.
    pub fn objection(&self, findings: &Findings, since: FileTime) -> Option<String> {
        let by_kind = kind::objection(findings, &self.words, &self.outputs);
        match &findings.sharing {
            Sharing::Never(
                why @ (Decline::Unobservable(_) | Decline::Server(_) | Decline::Clock(_)),
            ) => {
                return Some(why.to_string());
            }
            _ if by_kind.is_some() => return by_kind,
            _ => {}
        }
        if let Some(name) = self.words.volatile_variable() {
            return Some(format!("it uses `${name}`"));
        }
        for path in &findings.scripts {
            let text = scripts::read(path).unwrap_or_default();
            let is_news = |word: &&str| {
                text.contains(word) && memmem::find(&self.text, word.as_bytes()).is_none()
            };
            if let Some(word) = WORDS_THAT_COUNT.into_iter().find(is_news) {
                return Some(format!("`{}` uses `{word}`", path.display()));
            }
            if let Some(name) =
                scripts::variables(&text).find(|&name| !self.words.variables.contains(name))
            {
                return Some(format!(
                    "`{}` uses `${name}`, which is not in the key",
                    path.display()
                ));
            }
        }
        let keeps_times = memmem::find(&self.job.command, b"-fno-pch-timestamp").is_none();
        self.outputs.iter().find_map(|path| match Stamp::of(path.as_ref()).filter(Stamp::is_file)? {
            stamp if stamp.changed < since => Some(format!("it did not write `{path}`")),
            _ if keeps_times && precompiled::is_clangs(path.as_ref()) => Some(format!(
                "`{path}` holds the times of its inputs; -Xclang -fno-pch-timestamp leaves them out"
            )),
            _ => None,
        })
    }
}
