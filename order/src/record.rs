//! Records first calls: every function gets a breakpoint, which is taken out when it is first hit.

use crate::process::{self, BREAKPOINT, Event, Task};
use crate::symbols::Symbols;
use crate::{Error, Function};
use std::collections::{HashMap, HashSet};
use std::io;
use std::os::unix::fs::FileExt;
use std::process::{Command, ExitStatus};

pub struct Recording {
    /// In the order of their first call, in any thread.
    pub functions: Vec<Function>,
    pub status: ExitStatus,
}

/// Runs a command to its end. Other programs that it starts, or becomes, are not recorded.
pub fn record(command: &mut Command) -> Result<Recording, Error> {
    if !process::SUPPORTED {
        return Err(Error::Trace(io::Error::other(
            "only x86-64 and AArch64 are supported",
        )));
    }
    // Tracing waits for every child of its thread, which must not include the caller's other children.
    std::thread::scope(|scope| scope.spawn(|| trace(command)).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn trace(command: &mut Command) -> Result<Recording, Error> {
    let root = Task::start(command).map_err(|error| match error.raw_os_error() {
        Some(libc::EPERM | libc::ENOSYS) => Error::Forbidden(error),
        _ => Error::Start(command.get_program().into(), error),
    })?;
    process::wait().map_err(Error::Trace)?;
    match Recorder::plant(root) {
        Ok(recorder) => recorder.run(root).map_err(Error::Trace),
        Err(error) => {
            root.kill();
            process::wait().map_err(Error::Trace)?;
            Err(error)
        }
    }
}

struct Breakpoint {
    replaced: [u8; BREAKPOINT.len()],
    /// Emptied at the first hit. The breakpoint stays known, as another thread or a fork may still reach it.
    symbols: Vec<String>,
}

struct Recorder {
    breakpoints: HashMap<u64, Breakpoint>,
    started: HashSet<Task>,
    functions: Vec<Function>,
}

impl Recorder {
    fn plant(root: Task) -> Result<Recorder, Error> {
        let symbols = Symbols::read(&root.program().map_err(Error::Trace)?)?;
        let breakpoints = (|| {
            root.follow()?;
            let (memory, shift) = (root.memory()?, root.entry()?.wrapping_sub(symbols.entry));
            let plant = |(address, symbols): (u64, _)| {
                let (address, mut replaced) = (address.wrapping_add(shift), [0; BREAKPOINT.len()]);
                memory.read_exact_at(&mut replaced, address)?;
                memory.write_all_at(BREAKPOINT, address)?;
                Ok((address, Breakpoint { replaced, symbols }))
            };
            symbols
                .functions
                .into_iter()
                .map(plant)
                .collect::<io::Result<HashMap<_, _>>>()
        })();
        let mut breakpoints = breakpoints.map_err(Error::Trace)?;
        // The program's own breakpoint has to reach it as a signal.
        breakpoints.retain(|_, breakpoint| breakpoint.replaced != BREAKPOINT);
        Ok(Recorder {
            breakpoints,
            started: HashSet::from([root]),
            functions: Vec::new(),
        })
    }

    fn run(mut self, root: Task) -> io::Result<Recording> {
        root.resume(0)?;
        let mut status = ExitStatus::default();
        while let Some((task, event)) = process::wait()? {
            let handled = match event {
                Event::Ended(ended) => {
                    status = if task == root { ended } else { status };
                    self.started.remove(&task);
                    Ok(())
                }
                Event::Replaced => {
                    self.started.remove(&task);
                    task.release()
                }
                Event::Spawned => task.resume(0),
                // Tracing starts each new task with a stop that the program must not see.
                Event::Signal(libc::SIGSTOP) if self.started.insert(task) => task.resume(0),
                Event::Signal(libc::SIGTRAP) => self.hit(task),
                Event::Signal(signal) => task.resume(signal),
            };
            // A thread can be killed while it is stopped, when another ends the process.
            if let Err(error) = handled
                && task.is_stopped()
            {
                return Err(error);
            }
        }
        Ok(Recording {
            functions: self.functions,
            status,
        })
    }

    fn hit(&mut self, task: Task) -> io::Result<()> {
        let address = task.rewind(|address| self.breakpoints.contains_key(&address))?;
        let Some((address, breakpoint)) =
            address.and_then(|address| Some((address, self.breakpoints.get_mut(&address)?)))
        else {
            return task.resume(libc::SIGTRAP);
        };
        self.functions.extend(
            breakpoint
                .symbols
                .drain(..)
                .map(|symbol| Function::of_symbol(&symbol)),
        );
        task.memory()?.write_all_at(&breakpoint.replaced, address)?;
        task.resume(0)
    }
}
