//! Tries the tools by building and running a small program, as `doctor` does.

use crate::pipeline;
use crate::session::{Error, Goal, Options, Program, Request, Session};
use sspur_exec::{Observer, Store};
use sspur_graph::transform::tier::Tier;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

/// The loop goes to the prover and the C compiler, and `main` to the fast generator.
const SOURCE: &str = "\
fn triangle(n: Int) -> Int
= (0..n).map(i => i * 2).sum

fn main() -> Unit ! log
= log(\"{triangle(7)}\")
";
const PRINTED: &[u8] = b"42\n";

/// Nothing is taken from the store or left in it. `observer` sees the build.
pub fn try_tools(session: Session, observer: &mut dyn Observer) -> Result<(), Error> {
    let folder = tempfile::Builder::new().prefix("sspur-doctor-").tempdir();
    let folder = folder.map_err(Error::trying("make a temporary folder"))?;
    // Declared after the folder, so that the session is dropped while its store still exists.
    let mut session = session;
    session.store = Store::new(folder.path(), session.store.cap()).into();
    let file = folder.path().join("trial.ssp");
    std::fs::write(&file, SOURCE).map_err(Error::writing(&file))?;
    let request = Request {
        file: Some(file.into()),
        source: None,
        goal: Goal::Run,
        options: Options {
            tier: Tier::Mixed,
            ..Options::default()
        },
    };
    let built = pipeline::build(&mut session, &request, &mut |_| {}, observer)?;
    let Program::At(program) = &built.product.program else {
        return Err(Error::Source);
    };
    run(program.as_ref()).map_err(Error::trying("run a program that was just built"))
}

fn run(program: &Path) -> io::Result<()> {
    let output = Command::new(program).stderr(Stdio::inherit()).output()?;
    match output.status {
        status if !status.success() => Err(io::Error::other(format!("it ended with {status}"))),
        _ if output.stdout != PRINTED => Err(io::Error::other("it printed a wrong result")),
        _ => Ok(()),
    }
}
