//! The order of the folders.

use std::fs;
use std::path::Path;

const LAYERS: [&str; 8] = [
    "machine",
    "memory",
    "values",
    "collections",
    "text",
    "control",
    "formats",
    "system",
];

fn check(path: &Path, allowed: &[&str]) {
    if path.is_dir() {
        return fs::read_dir(path)
            .unwrap()
            .for_each(|entry| check(&entry.unwrap().path(), allowed));
    }
    let source = fs::read_to_string(path).unwrap();
    for after in source.split("crate::").skip(1) {
        let folders = match after.strip_prefix('{') {
            Some(list) => list.split('}').next(),
            None => after.split([':', ';']).next(),
        };
        for folder in folders.unwrap().split(", ") {
            assert!(
                allowed.contains(&folder),
                "{} uses {folder}",
                path.display()
            );
        }
    }
}

#[test]
fn a_folder_uses_only_those_before_it() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for (index, layer) in LAYERS.iter().enumerate() {
        check(&sources.join(layer), &LAYERS[..=index]);
    }
}
