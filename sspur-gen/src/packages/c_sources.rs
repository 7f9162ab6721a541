//! The `[c]` section of a manifest: C files that are compiled for the package's externs.

use super::manifest::ManifestError;
use sspur_exec::Observed;
use std::path::Path;
use toml::{Table, Value};

/// The paths are as written in a manifest, and absolute and free of links in a package.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CSources {
    pub sources: Vec<String>,
    pub include: Vec<String>,
    /// Each is `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
}

impl CSources {
    pub(super) fn parse(section: &Table) -> Result<CSources, ManifestError> {
        let defines = match section.get("defines") {
            Some(Value::Table(table)) => table.iter().map(definition).collect(),
            _ => strings(section, "defines"),
        }?;
        if let Some(bad) = defines.iter().find(|it| !is_definition(it)) {
            return Err(ManifestError::BadDefine(bad.clone()));
        }
        Ok(CSources {
            sources: strings(section, "sources")?,
            include: strings(section, "include")?,
            defines,
        })
    }

    /// Finds each path in the package's `folder`, which has no links.
    pub(super) fn locate(
        self,
        folder: &Path,
        observed: &mut Observed,
    ) -> Result<CSources, ManifestError> {
        let mut find = |paths: Vec<String>, is_source: bool| {
            let mut found = Vec::new();
            for path in paths {
                let refuse = |problem: &str| ManifestError::BadCPath {
                    path: path.clone(),
                    problem: problem.into(),
                };
                observed.note(&folder.join(&path));
                let real = folder.join(&path).canonicalize();
                let real = real.map_err(|cause| refuse(&format!("cannot be opened: {cause}")))?;
                if Path::new(&path).is_absolute() || !real.starts_with(folder) {
                    return Err(refuse(
                        "must be a relative path that stays inside the package",
                    ));
                } else if is_source && !(real.is_file() && path.ends_with(".c")) {
                    return Err(refuse("is not a .c file"));
                } else if !is_source && !real.is_dir() {
                    return Err(refuse("is not a folder"));
                }
                let real = real.into_os_string().into_string();
                let real = real.map_err(|_| refuse("is in a folder whose name is not UTF-8"))?;
                if !found.contains(&real) {
                    found.push(real);
                }
            }
            Ok(found)
        };
        Ok(CSources {
            sources: find(self.sources, true)?,
            include: find(self.include, false)?,
            defines: self.defines,
        })
    }
}

fn strings(section: &Table, key: &str) -> Result<Vec<String>, ManifestError> {
    let Some(value) = section.get(key) else {
        return Ok(Vec::new());
    };
    let each = |list: &Vec<Value>| list.iter().map(|it| Some(it.as_str()?.into())).collect();
    value
        .as_array()
        .and_then(each)
        .ok_or(ManifestError::WrongType {
            key: key.into(),
            expected: "a list of strings",
        })
}

fn definition((name, value): (&String, &Value)) -> Result<String, ManifestError> {
    match value {
        Value::String(text) => Ok(format!("{name}={text}")),
        Value::Integer(number) => Ok(format!("{name}={number}")),
        _ => Err(ManifestError::WrongType {
            key: name.clone(),
            expected: "a string or a whole number",
        }),
    }
}

/// A line break, or a backslash at the end, would let one definition run into the next.
fn is_definition(text: &str) -> bool {
    let name = text.split('=').next().unwrap_or_default();
    name.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
        && name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '_')
        && !text.contains(['\n', '\r', '\0'])
        && !text.trim_end().ends_with('\\')
}
