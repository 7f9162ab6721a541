//! The report in Chrome's Trace Event Format, which Perfetto and `chrome://tracing` open.

use crate::model::{Insights, Step};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// A thread for each lane, with each function's bars inside its unit's.
pub fn trace(insights: &Insights) -> String {
    let ran = || insights.nodes.iter().filter(|node| node.start.is_some());
    let lanes: BTreeSet<_> = ran().map(|node| node.lane).collect();
    let name_lane = |lane| json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": lane, "args": {"name": format!("job {lane}")}});
    let mut events: Vec<_> = lanes.into_iter().map(name_lane).collect();
    events.extend(ran().map(|node| {
        let arguments = json!({"state": node.state, "memory": node.memory, "batch": node.batch, "reason": node.reason});
        bar(&node.name, &node.kind, node, (0.0, f64::MAX), arguments)
    }));
    for function in &insights.functions {
        let arguments =
            json!({"source": function.source, "size": function.size, "inlined": function.inlined});
        let node = &insights.nodes[function.node];
        events.extend(
            function
                .spans
                .iter()
                .map(|&span| bar(&function.label(), "function", node, span, arguments.clone())),
        );
    }
    // A cached node has no bar. It is a mark at the start that says what it once took.
    for node in insights.nodes.iter().filter(|node| node.start.is_none()) {
        let arguments = json!({"state": node.state, "seconds_when_built": node.seconds});
        events.push(json!({"ph": "i", "s": "t", "name": node.name, "cat": node.state, "ts": 0, "pid": 2, "tid": 0, "args": arguments}));
    }
    for (pid, name) in [(1, "build"), (2, "cached or skipped")] {
        events.push(json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}));
    }
    json!({"traceEvents": events, "displayTimeUnit": "ms"}).to_string()
}

/// The part of a span that lies within the node's run. Viewers need bars to nest exactly.
fn bar(name: &str, category: &str, node: &Step, (from, to): (f64, f64), arguments: Value) -> Value {
    let start = node.start.unwrap_or_default();
    let at = |time: f64| (time.clamp(start, start + node.seconds) * 1e6).round() as u64;
    json!({"ph": "X", "name": name, "cat": category, "ts": at(from), "dur": at(to) - at(from), "pid": 1, "tid": node.lane, "args": arguments})
}
