//! The `sspur` command.

fn main() {}
