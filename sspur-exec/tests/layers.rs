//! The crate's folders import each other in one direction only.

use std::path::Path;

const FOLDERS: [&str; 9] = [
    "process",
    "folder",
    "tool",
    "report",
    "footprint",
    "engine",
    "results",
    "graph",
    "ninja",
];

#[test]
fn each_folder_imports_only_from_those_before_it() {
    for (position, folder) in FOLDERS.iter().enumerate() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("src")
            .join(folder);
        let entries = walkdir::WalkDir::new(root).into_iter().map(Result::unwrap);
        for file in entries.filter(|entry| entry.file_type().is_file()) {
            let text = std::fs::read_to_string(file.path()).unwrap();
            for import in text.split("crate::").skip(1) {
                let name = import.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                assert!(
                    FOLDERS[..=position].contains(&name),
                    "{:?} imports `{name}`",
                    file.path()
                );
            }
        }
    }
}
