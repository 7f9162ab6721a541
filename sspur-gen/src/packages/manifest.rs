//! Reads the text of one `sspur.toml`.

use super::CSources;
use toml::{Table, Value};

const RESERVED: &[&str] = &[
    "json", "db", "std", "sspur", "use", "pub", "self", "main", "and", "catch", "do", "else",
    "false", "fn", "for", "handle", "if", "in", "match", "not", "or", "par", "raise", "return",
    "test", "then", "true", "type", "var", "while", "with", "where", "profile", "derive", "pre",
    "post", "dec", "cost", "new", "ex", "rule", "trait", "impl", "store", "svc", "queue", "effect",
];

#[derive(Debug, PartialEq)]
pub struct Manifest {
    /// Without its scope, which matters only to a registry.
    pub name: String,
    pub version: String,
    pub src: Option<String>,
    /// Sorted by key.
    pub dependencies: Vec<Requirement>,
    pub c: CSources,
}

/// One line of `[deps]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Requirement {
    pub key: String,
    pub source: Source,
    pub public: bool,
}

/// Where a dependency comes from, as written.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Path(String),
    Git {
        url: String,
        rev: Option<String>,
    },
    /// `package` is the full name, and `version` the requirement.
    Registry {
        package: String,
        version: String,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error("line {line}: {message}")]
    Toml { line: usize, message: String },
    #[error("{0}")]
    Encoding(#[from] std::str::Utf8Error),
    #[error("sspur.toml needs [package] name")]
    NoName,
    #[error(
        "package name '{0}' must be lowercase letters, digits and single underscores, starting with a letter"
    )]
    BadName(String),
    #[error("package name '{0}' is reserved")]
    ReservedName(String),
    #[error("package {0} can't depend on itself")]
    DependsOnItself(String),
    #[error("dependency {0} needs exactly one of path, git or version")]
    NoSource(String),
    #[error(
        "dependency {0}: package = \"...\" goes with version = \"...\"; it names a published package"
    )]
    PackageWithoutVersion(String),
    #[error("dependency {key}: {version:?} is no version requirement ({cause})")]
    BadRequirement {
        key: String,
        version: String,
        cause: semver::Error,
    },
    #[error("dependency {key}: {name} is already a dependency under another name")]
    TwoKeys { key: String, name: String },
    #[error("{0} is a dependency already")]
    Listed(String),
    #[error("it cannot be edited: {0}")]
    Edit(String),
    #[error(
        "[c] defines: {0:?} must be NAME or NAME=VALUE, on one line and with no backslash at its end"
    )]
    BadDefine(String),
    #[error("[c] {path:?} {problem}")]
    BadCPath { path: String, problem: String },
    #[error("dependency {0} is listed twice")]
    Twice(String),
    #[error("'{key}' must be {expected}")]
    WrongType { key: String, expected: &'static str },
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Source::Path(path) => write!(f, "path+{path}"),
            Source::Git { url, .. } => write!(f, "git+{url}"),
            Source::Registry { .. } => write!(f, "registry"),
        }
    }
}

impl Requirement {
    /// The name that a lock knows the package by.
    pub fn full_name(&self) -> &str {
        match &self.source {
            Source::Registry { package, .. } => package,
            Source::Path(_) | Source::Git { .. } => &self.key,
        }
    }
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Manifest, ManifestError> {
        let top: Table = parse_toml(bytes)?;
        let package = table(&top, "package")?;
        // Keys before any header count as part of [package].
        let field = |key| match package.filter(|package| package.contains_key(key)) {
            Some(package) => string(package, key),
            None => string(&top, key),
        };
        let full_name = field("name")?.ok_or(ManifestError::NoName)?;
        let name = plain_part(&full_name)?;
        let mut dependencies = Vec::new();
        for section in ["deps", "dependencies"] {
            for (key, value) in table(&top, section)?.into_iter().flatten() {
                let requirement = requirement(key, value)?;
                let is_itself = match &requirement.source {
                    Source::Registry { package, .. } => *package == full_name,
                    Source::Path(_) | Source::Git { .. } => *key == name,
                };
                if is_itself {
                    return Err(ManifestError::DependsOnItself(name));
                }
                dependencies.push(requirement);
            }
        }
        dependencies.sort_by(|a, b| a.key.cmp(&b.key));
        if let Some(pair) = dependencies
            .windows(2)
            .find(|pair| pair[0].key == pair[1].key)
        {
            return Err(ManifestError::Twice(pair[0].key.clone()));
        }
        let mut names = rustc_hash::FxHashSet::default();
        if let Some(second) = dependencies.iter().find(|it| !names.insert(it.full_name())) {
            return Err(ManifestError::TwoKeys {
                key: second.key.clone(),
                name: second.full_name().into(),
            });
        }
        Ok(Manifest {
            c: table(&top, "c")?
                .map(CSources::parse)
                .transpose()?
                .unwrap_or_default(),
            name,
            version: field("version")?.unwrap_or_else(|| "0.0.0".into()),
            src: field("src")?,
            dependencies,
        })
    }
}

/// Parses any of a package's TOML files, with errors of one line.
pub(super) fn parse_toml<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T, ManifestError> {
    let text = std::str::from_utf8(bytes)?;
    toml::from_str(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        ManifestError::Toml {
            line: 1 + bytes
                .iter()
                .take(offset)
                .filter(|&&byte| byte == b'\n')
                .count(),
            message: error.message().trim().replace('\n', "; "),
        }
    })
}

/// Like [`check_plain_name`], but allows a scope.
pub fn check_name(name: &str) -> Result<(), ManifestError> {
    plain_part(name).map(drop)
}

/// Refuses a name that a package cannot have.
pub fn check_plain_name(name: &str) -> Result<(), ManifestError> {
    let well_formed = name.starts_with(|c: char| c.is_ascii_lowercase()) && is_joined_by(name, '_');
    if !well_formed {
        Err(ManifestError::BadName(name.into()))
    } else if RESERVED.contains(&name) {
        Err(ManifestError::ReservedName(name.into()))
    } else {
        Ok(())
    }
}

fn is_joined_by(text: &str, joint: char) -> bool {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };
    text.split(joint).all(is_word)
}

fn plain_part(name: &str) -> Result<String, ManifestError> {
    let plain = match name.split_once('/') {
        Some((scope, plain)) if scope.len() <= 39 && is_joined_by(scope, '-') => plain,
        _ => name,
    };
    check_plain_name(plain)?;
    Ok(plain.into())
}

fn requirement(key: &str, value: &Value) -> Result<Requirement, ManifestError> {
    check_plain_name(key)?;
    let key = key.to_string();
    let fields = match value {
        Value::String(path) => {
            return Ok(Requirement {
                key,
                source: Source::Path(path.clone()),
                public: false,
            });
        }
        Value::Table(fields) => fields,
        _ => return Err(ManifestError::NoSource(key)),
    };
    let source = match (
        string(fields, "path")?,
        string(fields, "git")?,
        string(fields, "version")?,
    ) {
        (None, None, Some(version)) => {
            if let Err(cause) = semver::VersionReq::parse(&version) {
                return Err(ManifestError::BadRequirement {
                    key,
                    version,
                    cause,
                });
            }
            let package = string(fields, "package")?.unwrap_or_else(|| key.clone());
            check_name(&package)?;
            Source::Registry { package, version }
        }
        (_, _, None) if fields.contains_key("package") => {
            return Err(ManifestError::PackageWithoutVersion(key));
        }
        (Some(path), None, None) => Source::Path(path),
        (None, Some(url), None) => Source::Git {
            url,
            rev: string(fields, "rev")?.or(string(fields, "tag")?),
        },
        _ => return Err(ManifestError::NoSource(key)),
    };
    let public = typed(fields, "public", "true or false", Value::as_bool)?.unwrap_or(false);
    Ok(Requirement {
        key,
        source,
        public,
    })
}

fn string(table: &Table, key: &str) -> Result<Option<String>, ManifestError> {
    Ok(typed(table, key, "a string", Value::as_str)?.map(String::from))
}

fn table<'a>(table: &'a Table, key: &str) -> Result<Option<&'a Table>, ManifestError> {
    typed(table, key, "a section", Value::as_table)
}

fn typed<'a, T>(
    table: &'a Table,
    key: &str,
    expected: &'static str,
    convert: impl Fn(&'a Value) -> Option<T>,
) -> Result<Option<T>, ManifestError> {
    let wrong = || ManifestError::WrongType {
        key: key.into(),
        expected,
    };
    table
        .get(key)
        .map(|value| convert(value).ok_or_else(wrong))
        .transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bom_crlf_a_scope_and_keys_before_any_header_are_accepted() {
        let text = "\u{feff}name = \"acme-1/geo\"\r\n[dependencies]\r\nz = \"../z\"\r\n[deps.a]\r\ngit = 'u'\r\ntag = 'v1'";
        let manifest = Manifest::parse(text.as_bytes()).unwrap();
        assert_eq!((&*manifest.name, &*manifest.version), ("geo", "0.0.0"));
        let sources: Vec<_> = manifest
            .dependencies
            .into_iter()
            .map(|d| d.source)
            .collect();
        let git = Source::Git {
            url: "u".into(),
            rev: Some("v1".into()),
        };
        assert_eq!(sources, [git, Source::Path("../z".into())]);
    }

    #[test]
    fn each_mistake_has_its_message() {
        for (text, message) in [
            ("[package]", "sspur.toml needs [package] name"),
            ("name = 'a__b'", "package name 'a__b' must be lowercase"),
            ("name = 'a_'", "package name 'a_' must be lowercase"),
            ("name = 'json'", "package name 'json' is reserved"),
            ("name = 3", "'name' must be a string"),
            ("name = 'a'\n[deps", "line 2: "),
            (
                "name = 'a'\n[deps]\na = '.'",
                "package a can't depend on itself",
            ),
            (
                "name = 'a'\n[deps]\nb = {}",
                "dependency b needs exactly one of",
            ),
            (
                "name = 'a'\n[deps]\nb = {path = 'b', git = 'b'}",
                "dependency b needs exactly one of",
            ),
            (
                "name = 'a'\n[deps]\nb = {path = 'b', package = 'c'}",
                "dependency b: package = ",
            ),
            (
                "name = 'a'\n[deps]\nb = {version = 'new'}",
                "dependency b: \"new\" is no version requirement",
            ),
            (
                "name = 'a'\n[deps]\nb = {version = '1'}\nc = {package = 'b', version = '1'}",
                "dependency c: b is already a dependency under another name",
            ),
        ] {
            let error = Manifest::parse(text.as_bytes()).unwrap_err().to_string();
            assert!(error.starts_with(message), "{text}: {error}");
        }
    }
}
