//! Real C projects for the executor's benchmarks: how each is fetched and configured.

use crate::Error;
use crate::error::{succeed, write_file};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};
use tempfile::TempDir;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum CProject {
    Libgit2,
    ZlibNg,
    Zstd,
}

const LIBGIT2_OPTIONS: &str = "-DCMAKE_BUILD_TYPE=Release -DBUILD_TESTS=OFF -DUSE_HTTPS=OFF \
    -DUSE_SSH=OFF -DUSE_BUNDLED_ZLIB=ON -DUSE_AUTH_NTLM=OFF -DUSE_AUTH_NEGOTIATE=OFF \
    -DUSE_REGEX=builtin";
const ZLIB_NG_OPTIONS: &str = "-DBUILD_TESTING=OFF -DZLIB_ENABLE_TESTS=OFF \
    -DZLIBNG_ENABLE_TESTS=OFF -DBUILD_SHARED_LIBS=OFF";

impl CProject {
    pub fn name(self) -> &'static str {
        match self {
            Self::Libgit2 => "libgit2",
            Self::ZlibNg => "zlib-ng",
            Self::Zstd => "zstd",
        }
    }

    /// Makes the folder `checkout`, with the project's source in it.
    pub fn fetch(self, checkout: &Path) -> Result<(), Error> {
        let scratch = TempDir::new().map_err(Error::at(std::env::temp_dir()))?;
        let source = match self {
            Self::Libgit2 => from_crate(scratch.path(), "libgit2-sys", "0.19.0")?.join("libgit2"),
            Self::ZlibNg => {
                from_crate(scratch.path(), "libz-ng-sys", "1.1.33")?.join("src/zlib-ng")
            }
            Self::Zstd => from_debian(scratch.path(), "libzstd")?,
        };
        copy_folder(&source, checkout)
    }

    /// The command that writes `build/build.ninja` for the build tool `ninja`. All paths are absolute.
    pub fn configure(self, checkout: &Path, build: &Path, ninja: &Path) -> Command {
        let cmake = |options: &str| {
            let mut command = Command::new("cmake");
            command.args(["-G", "Ninja", "-S"]).arg(checkout);
            command.arg("-B").arg(build).args(options.split(' '));
            command.arg(format!("-DCMAKE_MAKE_PROGRAM={}", ninja.display()));
            command
        };
        let mut command = match self {
            Self::Libgit2 => cmake(LIBGIT2_OPTIONS),
            Self::ZlibNg => cmake(ZLIB_NG_OPTIONS),
            Self::Zstd => {
                let mut command = Command::new("meson");
                command.arg("setup").arg(build);
                command.arg(checkout.join("build/meson"));
                command.env("NINJA", ninja);
                command
            }
        };
        // Unless it is told the compiler, Meson puts an installed ccache before it.
        command.env("CC", "cc");
        command
    }
}

/// Copies a folder with its files' times, to a path that does not exist yet.
pub fn copy_folder(from: &Path, to: &Path) -> Result<(), Error> {
    succeed(Command::new("cp").arg("-a").args([from, to])).map(drop)
}

/// The folder in which Cargo has unpacked a crate.
fn from_crate(scratch: &Path, name: &str, version: &str) -> Result<PathBuf, Error> {
    let manifest = format!(
        "[package]\nname = \"fetch\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n\
         [dependencies]\n{name} = \"={version}\"\n[workspace]\n"
    );
    write_file(&scratch.join("Cargo.toml"), &manifest)?;
    let mut cargo = Command::new("cargo");
    cargo.args(["metadata", "--format-version", "1", "--manifest-path"]);
    let printed = succeed(cargo.arg(scratch.join("Cargo.toml")))?;
    let metadata: serde_json::Value = serde_json::from_str(&printed).unwrap_or_default();
    let packages = metadata["packages"].as_array().into_iter().flatten();
    packages
        .filter(|package| package["name"] == name)
        .find_map(|package| {
            Some(
                Path::new(package["manifest_path"].as_str()?)
                    .parent()?
                    .into(),
            )
        })
        .ok_or_else(|| Error::Command {
            command: format!("{cargo:?}"),
            problem: format!("did not list {name}"),
        })
}

/// Unpacks the upstream source of a Debian package. apt gets lists of its own, so this needs
/// neither root nor `deb-src` lines in the system's settings.
fn from_debian(scratch: &Path, package: &str) -> Result<PathBuf, Error> {
    let format = "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)";
    let mut list = Command::new("apt-get");
    list.args(["indextargets", "--format", format]);
    list.args(["Origin: Debian", "Identifier: Packages"]);
    write_file(&scratch.join("sources.list"), &succeed(&mut list)?)?;
    for folder in ["lists/partial", "cache", "parts", "source"] {
        fs::create_dir_all(scratch.join(folder)).map_err(Error::at(scratch))?;
    }
    for action in [&["update"][..], &["source", "--download-only", package]] {
        let mut apt = Command::new("apt-get");
        for (setting, path) in [
            ("Etc::SourceList", "sources.list"),
            ("Etc::SourceParts", "parts"),
            ("State::Lists", "lists"),
            ("Cache", "cache"),
        ] {
            apt.arg(format!("-oDir::{setting}={}", scratch.join(path).display()));
        }
        succeed(apt.current_dir(scratch).arg("-qq").args(action))?;
    }
    let files = fs::read_dir(scratch).map_err(Error::at(scratch))?;
    let is_upstream = |path: &PathBuf| {
        let stem = path.file_stem().unwrap_or_default();
        stem.as_encoded_bytes().ends_with(b".orig.tar")
    };
    let archive = (files.flatten().map(|entry| entry.path()))
        .find(is_upstream)
        .ok_or_else(|| Error::at(scratch)(io::Error::other("apt fetched no upstream archive")))?;
    let source = scratch.join("source");
    let mut tar = Command::new("tar");
    tar.args(["--no-same-owner", "--strip-components=1", "-xf"]);
    succeed(tar.arg(archive).current_dir(&source))?;
    Ok(source)
}
