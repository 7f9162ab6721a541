//! The oracle: runs a random program as the language defines it, eagerly, copying every value and making every check.

mod calls;
mod decode;
mod interpret;
mod json;
mod methods;
mod signals;
mod value;

use super::tree::{BAD, Signal, Topic, Tree};
use super::types::Type;
use value::{Scope, Value};

/// A run is given up when expressions nest this deep, as in a recursion that the reducer has made endless.
const MOST_DEPTH: usize = 120;
/// And when it has printed this many bytes.
const MOST_OUTPUT: usize = 200_000;

pub struct Run {
    pub output: String,
    /// The message, and the address of the syntax that trapped, which tells one check from another.
    pub trap: Option<(String, usize)>,
    /// Each type that was decoded, with the error that this gave, if any.
    pub decoded: Vec<(Type, Option<String>)>,
}

/// Runs the entry on `inputs`, unless the interpreter gives up.
pub fn run(tree: &Tree, inputs: [i64; 3]) -> Option<Run> {
    let (steps_left, most_size) = match tree.topic {
        Topic::General => (4_000, 300),
        Topic::Aliasing => (30_000, 2_000),
    };
    let mut machine = Machine {
        tree,
        output: String::new(),
        decoded: Vec::new(),
        handlers: Vec::new(),
        steps_left,
        most_size,
        depth: 0,
    };
    let trap = match machine.call(
        tree.functions.last()?,
        Scope::default(),
        inputs.map(Value::Int).into(),
    ) {
        Ok(result) => {
            machine.output += &format!("{result}\n");
            None
        }
        Err(Exit::Trap(message, site)) => Some((message, site)),
        Err(Exit::Raise(BAD, code)) => Some((format!("unhandled error: Bad{{code: {code}}}"), 0)),
        Err(_) => return None,
    };
    Some(Run {
        output: machine.output,
        trap,
        decoded: machine.decoded,
    })
}

enum Exit<'a> {
    Trap(String, usize),
    Raise(Signal, Value<'a>),
    Return(Value<'a>),
    /// Ends the handler at this depth with an outcome, passing every `catch` and call on the way.
    Leave(usize, Box<Outcome<'a>>),
    /// The run is too long, or does what the language leaves open, or uses what the reducer has taken away.
    GiveUp,
}

type Outcome<'a> = Result<Value<'a>, Exit<'a>>;

fn trap_at<'a, T>(site: &T) -> impl Fn(String) -> Exit<'a> {
    let site = std::ptr::from_ref(site).addr();
    move |message| Exit::Trap(message, site)
}

struct Machine<'a> {
    tree: &'a Tree,
    output: String,
    decoded: Vec<(Type, Option<String>)>,
    handlers: Vec<signals::Handler<'a>>,
    /// The run is given up when these are used, or when a value is larger than `most_size`.
    steps_left: usize,
    most_size: usize,
    depth: usize,
}
