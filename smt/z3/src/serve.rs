//! Answers the questions of `verify`, each within a bounded time.
//!
//! Z3's count of steps leaves out most of its work on products of unknowns, so here a clock is
//! needed too. It is the processor's, so that a busy machine gives the same answers.

use rustix::time::{ClockId, clock_gettime};
use sspur_smt::{Answer, Question, receive, send};
use std::io::{self, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(2);
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

/// Answers until the input ends. After [`Answer::GaveUp`] Z3 may still be searching, so whoever
/// asked must end this process.
pub fn serve(input: &mut impl Read, output: &mut impl Write) -> io::Result<()> {
    let (ask, questions) = mpsc::channel::<Question>();
    let (tell, answers) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        crate::verifying(move |mut solver| {
            questions.iter().try_for_each(|question| {
                let answer = solver.as_mut().map(|solver| solver.ask(&question));
                tell.send(answer.unwrap_or(Answer::GaveUp))
            })
        })
    })?;
    while let Some(question) = receive(input)? {
        // If the solver has gone, `wait` says so.
        let _ = ask.send(question);
        send(output, &wait(&answers)?)?;
    }
    Ok(())
}

fn wait(answers: &Receiver<Answer>) -> io::Result<Answer> {
    let used = || Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default();
    let limit = used() + PATIENCE;
    while used() < limit {
        match answers.recv_timeout(BETWEEN_LOOKS) {
            Err(RecvTimeoutError::Timeout) => {}
            answer => {
                return answer
                    .map_err(|_| io::Error::other("the solver could not start, or stopped"));
            }
        }
    }
    Ok(Answer::GaveUp)
}
