//! The folders of the checker import one way.

use crate::completeness::texts;
use std::path::Path;

const LAYERS: [&str; 6] = ["types", "hir", "resolve", "analyses", "declare", "body"];

#[test]
fn no_folder_imports_from_a_later_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for (place, layer) in LAYERS.iter().enumerate() {
        let text = texts(&source.join(layer), "rs").concat();
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        for line in code {
            for path in line.split("crate::").skip(1) {
                let first = path.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                assert!(
                    first == "reporter" || LAYERS[..=place].contains(&first),
                    "{layer}: {line}"
                );
            }
        }
    }
}
