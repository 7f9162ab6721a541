//! Asks `sspur-z3` about definitions outside a build, and keeps its answers in the store.

use super::scope::Examined;
use crate::session::{Error, Session};
use serde::{Serialize, de::DeserializeOwned};
use sspur_check::ty::Ty;
use sspur_graph::{Digest, Tool};
use sspur_ir::{Proofs, Role, Unit};
use sspur_smt::{Answer, Question, Range, Solver, Verdict};
use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// For each definition, a verdict on each of its checks.
pub(super) fn verdicts(
    session: &Session,
    program: &Path,
    examined: &[Examined],
) -> Result<Vec<Vec<Verdict>>, Error> {
    let booleans = |each: &Examined| -> Vec<bool> {
        let parameters = each.signature().into_iter().flat_map(|own| &own.params);
        parameters.map(|slot| *slot.ty.bare() == Ty::Bool).collect()
    };
    let work: Vec<_> = examined
        .iter()
        .map(|each| (each.code, booleans(each)))
        .collect();
    let subject: Vec<_> = work
        .iter()
        .map(|(code, booleans)| (Digest::of(code), booleans))
        .collect();
    let threads = session.threads()?;
    remembered(session, program, (session.own_stamp(), subject), || {
        threads.install(|| Worker::verify(program, &work))
    })
}

/// What a build would prove of these encoded definitions.
pub(super) fn proofs<'a>(
    session: &Session,
    program: &Path,
    parts: impl Iterator<Item = &'a [u8]>,
) -> Result<Proofs, Error> {
    let mut unit = Vec::new();
    parts.for_each(|part| Unit::append(&mut unit, Role::Member, part));
    remembered(session, program, Digest::of(&unit), || {
        sspur_counters::count!("processes");
        let folder = tempfile::Builder::new().prefix("sspur-z3-").tempdir()?;
        let (input, output) = (folder.path().join("unit"), folder.path().join("proofs"));
        std::fs::write(&input, unit)?;
        let status = Command::new(program).args([&input, &output]).status()?;
        if !status.success() {
            return Err(io::Error::other(format!("it ended with {status}")));
        }
        Proofs::decode(&std::fs::read(output)?).map_err(io::Error::other)
    })
}

/// What `ask` gives, or what it gave for the same subject and solver before.
fn remembered<T: Serialize + DeserializeOwned>(
    session: &Session,
    program: &Path,
    subject: impl Serialize,
    ask: impl FnOnce() -> io::Result<T>,
) -> Result<T, Error> {
    let tool = Tool {
        path: Some(program.to_string_lossy().into()),
        ..Tool::default()
    };
    let identity = sspur_exec::identify("sspur-z3", &tool, Path::new("/"), &session.store)?.digest;
    let key = (identity, subject);
    if let Some(answers) = session.reuse.then(|| session.recall(&key)).flatten() {
        return Ok(answers);
    }
    let answers = ask().map_err(Error::trying("run sspur-z3"))?;
    session.remember(&key, &answers);
    Ok(answers)
}

/// Z3 in a process of its own, which can be ended whatever it is doing.
struct Worker<'a> {
    program: &'a Path,
    process: Option<Process>,
    /// Which parameters of the current definition are `Bool`, which its IR does not say.
    booleans: &'a [bool],
    failure: Option<io::Error>,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Worker<'_> {
    /// The verdicts on each encoded definition, given which of its parameters are `Bool`.
    fn verify(program: &Path, work: &[(&[u8], Vec<bool>)]) -> io::Result<Vec<Vec<Verdict>>> {
        let mut worker = Worker {
            program,
            process: None,
            booleans: &[],
            failure: None,
        };
        let mut verdicts = Vec::new();
        for (code, booleans) in work {
            worker.booleans = booleans;
            let code = sspur_ir::decode(&mut &code[..]).map_err(io::Error::other)?;
            verdicts.push(sspur_smt::verify(&code, Some(&mut worker)));
            if let Some(failure) = worker.failure {
                return Err(failure);
            }
        }
        Ok(verdicts)
    }

    fn exchange(&mut self, question: &Question) -> io::Result<Answer> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => {
                sspur_counters::count!("processes");
                let mut command = Command::new(self.program);
                command
                    .arg("--serve")
                    .stdin(Stdio::piped())
                    .stdout(Stdio::piped());
                Process(command.spawn()?)
            }
        };
        let Process(child) = &mut process;
        let pipes = child.stdin.as_mut().zip(child.stdout.as_mut());
        let (input, output) = pipes.expect("both are piped");
        sspur_smt::send(input, question)?;
        let Some(answer) = sspur_smt::receive(output)? else {
            return Err(io::Error::other(format!("it ended with {}", child.wait()?)));
        };
        self.process = (answer != Answer::GaveUp).then_some(process);
        Ok(answer)
    }
}

impl Solver for Worker<'_> {
    fn ask(&mut self, question: &Question) -> Answer {
        if self.failure.is_some() {
            return Answer::GaveUp;
        }
        let mut question = question.clone();
        for (parameter, &is_bool) in question.parameters.iter().zip(self.booleans) {
            let (_, range) = &mut question.nodes[parameter.index()];
            if is_bool {
                *range = range.meet(Range::BOOL);
            }
        }
        self.exchange(&question).unwrap_or_else(|error| {
            self.failure = Some(error);
            Answer::GaveUp
        })
    }
}
