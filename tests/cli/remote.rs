//! A package built with a team cache and on a cluster, on the real servers.

use crate::incremental::big_package;
use crate::sandbox::{GENERATORS, HELLO, Ran, Sandbox, skip};
use sspur_bench::servers::{self, Kind, Server};

fn checkout(tier: &'static str) -> Sandbox {
    let sandbox = Sandbox::with(&[]).in_tier(tier);
    big_package(&sandbox);
    sandbox
}

/// The counters of a command that succeeds with no warning.
fn quietly(sandbox: &Sandbox, folder: &str, words: &str) -> Ran {
    let ran = sandbox.stats(folder, &format!("{words} --remote-timeout 60"));
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    ran
}

#[test]
fn a_second_checkout_compiles_nothing_and_gets_the_same_bytes() {
    for tier in GENERATORS {
        let first = checkout(tier);
        for kind in [Kind::Casd, Kind::BuildGrid] {
            if let Some(absence) = kind.absence() {
                skip(&absence);
                continue;
            }
            let server = Server::start(kind).unwrap();
            let cache = server.as_cache();
            first.sspur_in("app", "build -o out").ok();
            let upload = format!("{cache} --remote-upload --remote-timeout 60");
            first
                .sspur_in("app", &format!("build -o out {upload}"))
                .ok();

            let second = checkout(tier);
            let built = quietly(&second, "app", &format!("build -o out {cache}"));
            assert_eq!(built.count("nodes.run"), 0, "{kind:?}");
            assert_eq!(built.count("nodes.remote"), built.count("nodes.total"));
            assert_eq!(built.count("remote.downloads"), 1);
            assert!(second.read("app/out") == first.read("app/out"));

            let ran = quietly(&checkout(tier), "app", &format!("run {cache}"));
            assert_eq!(ran.objects(), 0);
        }
    }
}

#[test]
fn remote_execution_gives_the_same_bytes_and_only_the_link_runs_here() {
    if let Some(absence) = servers::absence_of_workers() {
        return skip(&absence);
    }
    let server = Server::start(Kind::Casd).unwrap();
    let source = "fn half(a: Int, b: Int where _ > 0) -> Int = if a < b and a > 0 then b - a else a / b\n\
                  fn main() -> Unit ! log\n= log(\"{half(7, 2)}\")\n";
    for tier in GENERATORS {
        let [local, remote] = [(); 2].map(|()| Sandbox::with(&[("a.ssp", source)]).in_tier(tier));
        let nodes = local.stats("", "build a.ssp -o out").count("nodes.run");
        let built = quietly(
            &remote,
            "",
            &format!("build a.ssp -o out {}", server.as_cluster()),
        );
        assert_eq!(
            [built.count("nodes.run"), built.count("nodes.run.link")],
            [1, 1]
        );
        assert_eq!(
            [built.count("nodes.remote"), built.count("remote.executed")],
            [nodes - 1; 2]
        );
        assert_eq!(
            built.count("remote.downloads"),
            local.stats("", "build a.ssp --no-cache").objects()
        );
        assert!(remote.read("out") == local.read("out"));
    }
}

#[test]
fn a_bad_address_is_bad_usage() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO)]);
    sandbox
        .sspur("run a.ssp --remote-cache nonsense")
        .fails(2, "grpc://HOST:PORT");
}
