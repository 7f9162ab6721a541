//! Starts the real servers that `.ci/install-servers` installs, on loopback, for tests and benchmarks.

use crate::Error;
use crate::error::write_file;
use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tempfile::TempDir;

const CASD: &str = "buildstream/subprojects/buildbox/buildbox-casd";
const BUILDGRID: &str = "buildgrid/bin/bgd";
/// What a worker's sandbox sees of this machine.
const SYSTEM: [&str; 5] = ["/usr", "/lib", "/lib64", "/bin", "/etc/alternatives"];
const PATIENCE: Duration = Duration::from_secs(120);

const BUILDGRID_SETTINGS: &str = r#"
server:
  - !channel {address: "ADDRESS", insecure-mode: true}
authorization: {method: none}
storages:
  - !disk-storage &blobs {path: ./cas}
caches:
  - !lru-action-cache &results {storage: *blobs, max-cached-refs: 100000, allow-updates: true, cache-failed-actions: false}
instances:
  - name: main
    services:
      - !action-cache {cache: *results}
      - !cas {storage: *blobs}
      - !bytestream {storage: *blobs}
thread-pool-size: 20
"#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A cache, and a cluster of two workers.
    Casd,
    /// A cache that takes twenty calls at once.
    BuildGrid,
}

/// An empty server, which is killed when this is dropped.
pub struct Server {
    pub address: SocketAddr,
    kind: Kind,
    process: Child,
    folder: TempDir,
}

impl Kind {
    fn program(self) -> PathBuf {
        let default = || Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("target/servers");
        let folder = std::env::var_os("SSPUR_TEST_SERVERS").map_or_else(default, PathBuf::from);
        folder.join(if self == Kind::Casd { CASD } else { BUILDGRID })
    }

    /// Why it cannot be started here, if it cannot.
    pub fn absence(self) -> Option<String> {
        let absent = || format!("{self:?} is not installed; run .ci/install-servers");
        (!self.program().exists()).then(absent)
    }
}

/// Why buildbox-casd cannot run commands here, if it cannot.
pub fn absence_of_workers() -> Option<String> {
    let sandbox = Command::new("bwrap")
        .args([
            "--unshare-pid",
            "--bind",
            "/",
            "/",
            "--proc",
            "/proc",
            "true",
        ])
        .output();
    let works = sandbox.is_ok_and(|output| output.status.success());
    let absent = || "bubblewrap is not installed, or cannot make a sandbox here".into();
    Kind::Casd.absence().or((!works).then(absent))
}

/// A server binds its port long after we have chosen it. So it gets one below those that the kernel
/// hands out by itself, which any other test could be given meanwhile.
fn free_address() -> std::io::Result<SocketAddr> {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    let bind = |_| {
        let number = std::process::id()
            .wrapping_mul(101)
            .wrapping_add(TRIED.fetch_add(1, Relaxed));
        TcpListener::bind((Ipv4Addr::LOCALHOST, 20_000 + (number % 12_000) as u16)).ok()
    };
    let listener = (0..1000).find_map(bind);
    listener.ok_or(std::io::ErrorKind::AddrInUse)?.local_addr()
}

impl Server {
    pub fn start(kind: Kind) -> Result<Server, Error> {
        Self::with_arguments(kind, &[])
    }

    pub fn with_arguments(kind: Kind, arguments: &[String]) -> Result<Server, Error> {
        let program = kind.program();
        let folder =
            TempDir::with_prefix("sspur-server-").map_err(Error::at(std::env::temp_dir()))?;
        let address = free_address().map_err(Error::at(&program))?;
        let mut command = Command::new(&program);
        command.current_dir(&folder).stdin(Stdio::null());
        if kind == Kind::Casd {
            let inherited = std::env::var_os("PATH").unwrap_or_default();
            let mut path = program.with_file_name("").into_os_string();
            path.extend([":".as_ref(), inherited.as_os_str()]);
            let mounts = SYSTEM.iter().filter(|folder| Path::new(folder).exists());
            command
                .env("PATH", path)
                .args([
                    "--bind",
                    &address.to_string(),
                    "--jobs",
                    "2",
                    "--reserved",
                    "1M",
                ])
                .arg("--buildbox-run")
                .arg(program.with_file_name("buildbox-run"))
                .args(mounts.map(|folder| format!("--runner-arg=--bind-mount={folder}:{folder}")))
                .args(arguments)
                .arg(folder.path());
        } else {
            let settings = BUILDGRID_SETTINGS.replace("ADDRESS", &address.to_string());
            write_file(&folder.path().join("settings.yml"), &settings)?;
            command
                .args(["server", "start", "settings.yml"])
                .args(arguments);
        }
        let process = File::create(folder.path().join("log"))
            .and_then(|log| command.stdout(log.try_clone()?).stderr(log).spawn())
            .map_err(Error::at(&program))?;
        let mut server = Server {
            address,
            kind,
            process,
            folder,
        };
        server.wait_until_listening().map(|()| server)
    }

    fn wait_until_listening(&mut self) -> Result<(), Error> {
        let started = Instant::now();
        while TcpStream::connect(self.address).is_err() {
            if started.elapsed() > PATIENCE || !matches!(self.process.try_wait(), Ok(None)) {
                let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
                return Err(Error::Command {
                    command: self.kind.program().display().to_string(),
                    problem: format!("did not start:\n{log}"),
                });
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }

    /// The flags that make it the cache.
    pub fn as_cache(&self) -> String {
        let instance = if self.kind == Kind::BuildGrid {
            " --remote-instance main"
        } else {
            ""
        };
        format!("--remote-cache grpc://{}{instance}", self.address)
    }

    /// The flags that make it the cluster.
    pub fn as_cluster(&self) -> String {
        format!("--remote-exec grpc://{}", self.address)
    }

    /// Where it keeps its blobs, a file to each.
    pub fn blobs(&self) -> PathBuf {
        self.folder.path().join("cas")
    }

    pub fn kill(&mut self) {
        // It may be dead already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
