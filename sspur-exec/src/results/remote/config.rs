//! The `--remote-*` flags and their variables, checked before anything is built.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, fs, io};
use tonic::metadata::{AsciiMetadataKey, AsciiMetadataValue};
use tonic::transport::Uri;

const DEFAULT_JOBS: usize = 32;
/// Each job takes a thread.
const MAX_JOBS: usize = 1024;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;

// Clap would print a variable's value in its help and its errors, so it is told of none.
#[derive(clap::Args, Clone, Default, PartialEq)]
pub struct RemoteFlags {
    /// Take results from this cache: grpc://HOST:PORT or grpcs://HOST:PORT [env: SSPUR_REMOTE_CACHE]
    #[arg(long, value_name = "URL", help_heading = "Remote")]
    remote_cache: Option<String>,
    /// Also give the cache this build's results [env: SSPUR_REMOTE_UPLOAD=1]
    #[arg(long, help_heading = "Remote")]
    remote_upload: bool,
    /// Run commands on this cluster [env: SSPUR_REMOTE_EXEC]
    #[arg(long, value_name = "URL", help_heading = "Remote")]
    remote_exec: Option<String>,
    /// Run N commands at once on the cluster [env: SSPUR_REMOTE_JOBS] [default: 32]
    #[arg(long, value_name = "N", help_heading = "Remote")]
    remote_jobs: Option<String>,
    /// The server's instance name [env: SSPUR_REMOTE_INSTANCE]
    #[arg(long, value_name = "NAME", help_heading = "Remote")]
    remote_instance: Option<String>,
    /// Send this header with every call [env: SSPUR_REMOTE_HEADER, one a line]
    #[arg(long, value_name = "NAME=VALUE", help_heading = "Remote")]
    remote_header: Vec<String>,
    /// Ask for workers with this property [env: SSPUR_REMOTE_PLATFORM, one a line]
    #[arg(long, value_name = "NAME=VALUE", help_heading = "Remote")]
    remote_platform: Vec<String>,
    /// Trust the certificates in this PEM file instead of the system's [env: SSPUR_REMOTE_CA]
    #[arg(long, value_name = "FILE", help_heading = "Remote")]
    remote_ca: Option<PathBuf>,
    /// Give up on a server that takes this long to answer [env: SSPUR_REMOTE_TIMEOUT] [default: 10]
    #[arg(long, value_name = "SECONDS", help_heading = "Remote")]
    remote_timeout: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    /// The value is left out, as a misplaced secret may be in it.
    #[error("--remote-{flag} (or {}) must be {expected}", variable_name(flag))]
    Value {
        flag: &'static str,
        expected: &'static str,
    },
    #[error("--remote-upload needs --remote-cache or --remote-exec")]
    NowhereToUpload,
    #[error("cannot read the certificates in {}: {cause}", path.display())]
    Certificates { path: PathBuf, cause: io::Error },
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Address {
    /// With the scheme of HTTP.
    pub uri: Uri,
}

/// Where and how to reach other machines. Printing it shows no header's value.
#[derive(Clone, Debug)]
pub struct Config {
    pub(super) cache: Address,
    pub(super) cluster: Option<Address>,
    pub upload: bool,
    pub(crate) jobs: usize,
    pub(super) instance: String,
    pub(super) headers: Vec<(AsciiMetadataKey, AsciiMetadataValue)>,
    /// In the protocol's order: by name, and then by value. A name may have several.
    pub(super) platform: BTreeSet<(String, String)>,
    pub(super) certificates: Option<Vec<u8>>,
    pub(super) timeout: Duration,
}

fn variable_name(flag: &str) -> String {
    format!("SSPUR_REMOTE_{}", flag.to_uppercase())
}

fn variable(flag: &str) -> Option<OsString> {
    std::env::var_os(variable_name(flag)).filter(|value| !value.is_empty())
}

/// The flag's value, or else its variable's. An empty flag switches the variable off.
fn setting(flag: &str, given: Option<&String>) -> Option<String> {
    let value = given
        .cloned()
        .or_else(|| Some(variable(flag)?.to_string_lossy().into()))?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn parsed<T>(
    flag: &'static str,
    given: &Option<String>,
    expected: &'static str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, ConfigError> {
    setting(flag, given.as_ref())
        .map(|value| parse(&value).ok_or(ConfigError::Value { flag, expected }))
        .transpose()
}

fn pairs<T, C: FromIterator<T>>(
    flag: &'static str,
    given: &[String],
    separators: &[char],
    parse: impl Fn(&str, &str) -> Option<T>,
) -> Result<C, ConfigError> {
    let joined = (!given.is_empty()).then(|| given.join("\n"));
    let lines = setting(flag, joined.as_ref()).unwrap_or_default();
    let pair = |line: &str| {
        let (name, value) = line.split_once(separators)?;
        parse(name.trim(), value.trim()).filter(|_| !name.trim().is_empty())
    };
    let expected = "NAME=VALUE";
    lines
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| pair(line).ok_or(ConfigError::Value { flag, expected }))
        .collect()
}

impl Config {
    pub fn has_cluster(&self) -> bool {
        self.cluster.is_some()
    }
}

impl RemoteFlags {
    /// Whether the command line has any of them.
    pub fn are_given(&self) -> bool {
        *self != Self::default()
    }

    /// Whether the command line asks for a cluster.
    pub fn name_cluster(&self) -> bool {
        self.remote_exec.as_ref().is_some_and(|url| !url.is_empty())
    }

    /// `None` if neither a flag nor a variable names a server.
    pub fn config(&self) -> Result<Option<Config>, ConfigError> {
        const URL: &str = "grpc://HOST:PORT or grpcs://HOST:PORT";
        let cluster = parsed("exec", &self.remote_exec, URL, Address::parse)?;
        let cache = parsed("cache", &self.remote_cache, URL, Address::parse)?;
        let Some(cache) = cache.or_else(|| cluster.clone()) else {
            return match self.remote_upload {
                true => Err(ConfigError::NowhereToUpload),
                false => Ok(None),
            };
        };
        let upload = parsed("upload", &None, "1 or 0", |value| match value {
            "1" | "true" => Some(true),
            "0" | "false" => Some(false),
            _ => None,
        })?;
        let jobs = parsed("jobs", &self.remote_jobs, "from 1 to 1024", |value| {
            let jobs = value.parse::<NonZeroUsize>().ok()?.get();
            (jobs <= MAX_JOBS).then_some(jobs)
        })?;
        let expected = "a number of seconds above 0, up to a day's";
        let timeout = parsed("timeout", &self.remote_timeout, expected, |value| {
            let seconds: f64 = value.parse().ok()?;
            (seconds > 0.0 && seconds <= MAX_TIMEOUT_SECONDS)
                .then(|| Duration::from_secs_f64(seconds))
        })?;
        Ok(Some(Config {
            cache,
            cluster,
            upload: self.remote_upload || upload == Some(true),
            jobs: jobs.unwrap_or(DEFAULT_JOBS),
            instance: setting("instance", self.remote_instance.as_ref()).unwrap_or_default(),
            headers: pairs("header", &self.remote_header, &['=', ':'], |name, value| {
                let mut value: AsciiMetadataValue = value.parse().ok()?;
                value.set_sensitive(true);
                Some((name.parse().ok()?, value))
            })?,
            platform: pairs("platform", &self.remote_platform, &['='], |name, value| {
                Some((name.to_owned(), value.to_owned()))
            })?,
            certificates: self.certificates()?,
            timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
        }))
    }

    /// The file of certificates that the flag or its variable names.
    pub fn certificate_file(&self) -> Option<PathBuf> {
        (self.remote_ca.clone()).or_else(|| variable("ca").map(PathBuf::from))
    }

    fn certificates(&self) -> Result<Option<Vec<u8>>, ConfigError> {
        let read = |path: PathBuf| {
            let pem = fs::read_to_string(&path).and_then(|text| {
                let start = text.find("-----BEGIN CERTIFICATE-----");
                let start = start.ok_or_else(|| io::Error::other("it has none in PEM form"))?;
                Ok(text[start..].into())
            });
            pem.map_err(|cause| ConfigError::Certificates { path, cause })
        };
        self.certificate_file().map(read).transpose()
    }
}

impl Config {
    /// Makes a server's words fit to print: one line, without any header's value that it echoed.
    pub(super) fn redact(&self, text: &str) -> String {
        let mut text = text.trim().to_owned();
        for (_, value) in &self.headers {
            let value = String::from_utf8_lossy(value.as_bytes());
            // A server may quote the token of `Bearer TOKEN` alone.
            if let Some(token) = value.split_whitespace().last() {
                text = text.replace(&*value, "***").replace(token, "***");
            }
        }
        text.replace(char::is_control, " ")
    }
}

impl Address {
    fn parse(url: &str) -> Option<Self> {
        let (scheme, host) = match url.split_once("://")? {
            ("grpc", host) => ("http", host),
            ("grpcs", host) => ("https", host),
            _ => return None,
        };
        let host = host.strip_suffix('/').unwrap_or(host);
        let uri: Uri = format!("{scheme}://{host}").parse().ok()?;
        let name = uri.host().filter(|name| !name.is_empty())?;
        let plain = uri
            .port_u16()
            .map_or(name.into(), |port| format!("{name}:{port}"));
        (plain == host).then_some(Self { uri })
    }

    pub fn is_secure(&self) -> bool {
        self.uri.scheme_str() == Some("https")
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.is_secure() { "grpcs" } else { "grpc" };
        let host = self.uri.authority().map_or("", |host| host.as_str());
        write!(f, "{scheme}://{host}")
    }
}
