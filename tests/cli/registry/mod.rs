//! Published packages, from indexes that each test makes for itself.

mod commands;
mod indexes;
mod snapshots;
mod versions;

use crate::sandbox::{Ran, Sandbox};
use serde_json::{Value, json};

/// A sandbox with the package `app`, which has these dependencies and logs this text.
fn app(deps: &str, text: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[]).in_tier("fast");
    let source = format!("fn main() -> Unit ! log\n= log(\"{text}\")\n");
    sandbox.package("app", "app", deps, &source);
    sandbox
}

/// An archive laid out by hand, as the registry does it. Each entry is a path, a type and contents.
fn archive(entries: &[(&str, u8, &[u8])]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (path, kind, contents) in entries {
        let mut header = [0; 512];
        let numbers = format!(
            "0000644\x000000000\x000000000\x00{:011o}\x00{:011}\x00        ",
            contents.len(),
            0
        );
        for (at, field) in [(0, *path), (100, &numbers), (257, "ustar\x0000")] {
            header[at..at + field.len()].copy_from_slice(field.as_bytes());
        }
        header[156] = *kind;
        let sum: u32 = header.iter().map(|&byte| u32::from(byte)).sum();
        header[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
        bytes.extend(header);
        bytes.extend(*contents);
        bytes.resize(bytes.len().next_multiple_of(512), 0);
    }
    bytes.extend([0; 1024]);
    bytes
}

fn manifest(name: &str, deps: &str) -> String {
    format!("[package]\nname = \"{name}\"\n[deps]\n{deps}\n")
}

fn package_file(name: &str) -> String {
    match name.contains('/') {
        true => format!("index/packages/@{name}.json"),
        false => format!("index/packages/{name:.2}/{name}.json"),
    }
}

impl Sandbox {
    /// Publishes a package whose `id()` gives its name and version.
    fn publish(&self, name: &str, version: &str, deps: &[(&str, &str)]) {
        let line = |(name, wanted): &(&str, &str)| format!("{name} = {{ version = '{wanted}' }}\n");
        let manifest = manifest(name, &deps.iter().map(line).collect::<String>());
        let source = format!("pub fn id() -> Str = \"{name} {version}\"\n");
        self.publish_files(
            name,
            version,
            &[("lib.ssp", &source), ("sspur.toml", &manifest)],
        );
        self.amend(name, |entry| {
            entry["deps"] = deps.iter().copied().collect();
        });
    }

    fn publish_files(&self, name: &str, version: &str, files: &[(&str, &str)]) {
        let entries = files
            .iter()
            .map(|(path, text)| (*path, b'0', text.as_bytes()));
        self.publish_archive(name, version, &archive(&entries.collect::<Vec<_>>()));
    }

    fn publish_archive(&self, name: &str, version: &str, archive: &[u8]) {
        let url = format!("{}-{version}.tar", name.replace('/', "--"));
        let path = format!("index/{url}");
        self.write(&path, archive);
        let digest = Ran::of(self.program("sha256sum").arg(path)).ok().stdout;
        let mut file = match self.path(&package_file(name)).exists() {
            true => serde_json::from_slice(&self.read(&package_file(name))).unwrap(),
            false => json!({"schema": 1, "name": name, "versions": []}),
        };
        file["versions"].as_array_mut().unwrap().push(json!({
            "version": version, "git": self.path("units"), "tag": "v", "commit": "0".repeat(40),
            "hash": "h".repeat(52), "snapshot": {"url": url, "sha256": digest[..64]},
            "deps": {}, "yanked": false,
        }));
        self.write(&package_file(name), file.to_string());
    }

    /// Changes the index's entry for the version that was published last.
    fn amend(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut file: Value = serde_json::from_slice(&self.read(&package_file(name))).unwrap();
        change(file["versions"].as_array_mut().unwrap().last_mut().unwrap());
        self.write(&package_file(name), file.to_string());
    }

    /// What a command that has to succeed prints in `app`.
    fn says(&self, words: &str) -> String {
        self.sspur_in("app", words).ok().stdout
    }
}
