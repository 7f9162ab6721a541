//! The files from which a driver takes flags by itself: clang's configuration files and gcc's specs.

use super::Look;
use std::path::{Path, PathBuf};

/// The files that a driver has read, and the places where it would find one.
pub(super) struct Configuration(Vec<PathBuf>);

impl Configuration {
    /// `said` is what the driver printed under `-###`.
    pub fn of(said: &str, driver: &Path) -> Self {
        let after = |start: &'static str| {
            said.lines()
                .filter_map(move |line| line.strip_prefix(start))
        };
        let read = after("Configuration file: ").chain(after("Reading specs from "));
        let mut paths: Vec<_> = read
            .filter_map(|path| std::path::absolute(path).ok())
            .collect();
        // Gcc looks for `specs` wherever it looks for start files.
        let folders = after("LIBRARY_PATH=")
            .take(1)
            .flat_map(|list| list.split(':'));
        paths.extend(folders.map(|folder| Path::new(folder).join("specs")));
        if let Some(target) = after("Target: ")
            .next()
            .filter(|_| said.contains("clang version "))
        {
            let called = driver.file_name().unwrap_or_default().to_string_lossy();
            let names = [
                format!("{target}-clang"),
                target.into(),
                "clang".into(),
                called.into(),
            ];
            let stated = [
                "InstalledDir: ",
                "System configuration file directory: ",
                "User configuration file directory: ",
            ];
            let real = driver.canonicalize().unwrap_or_default();
            for folder in stated
                .into_iter()
                .flat_map(after)
                .map(Path::new)
                .chain(real.parent())
            {
                paths.extend(names.iter().map(|name| folder.join(format!("{name}.cfg"))));
            }
        }
        Self(paths)
    }

    /// Those that exist, with the files that they include by `@FILE`.
    pub fn files(&self, look: Look) -> Vec<PathBuf> {
        let (mut files, mut pending) = (Vec::new(), self.0.clone());
        while let Some(path) = pending.pop() {
            let real = (look(&path) && path.is_file()).then(|| path.canonicalize().ok());
            let Some(real) = real.flatten().filter(|real| !files.contains(real)) else {
                continue;
            };
            let text = std::fs::read_to_string(&path).unwrap_or_default();
            let words = text.lines().filter_map(shlex::split).flatten();
            let folder = path.parent().unwrap_or(&path);
            pending.extend(words.filter_map(|word| {
                let included = word.strip_prefix('@').or(word.strip_prefix("--config="))?;
                Some(folder.join(included.trim_start_matches("<CFGDIR>/")))
            }));
            files.push(real);
        }
        files
    }
}
