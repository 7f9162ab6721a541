//! Adds up the files that clang's `-ftime-trace` writes, over a whole C or C++ build.

use crate::model::{Ranked, TimeTraces, seconds};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use sspur_exec::{NodeReport, Status};
use std::borrow::Cow;
use std::cmp::Reverse;
use std::fs;
use std::path::Path;
use std::time::Duration;

/// A large build has millions of instantiations, which no page could hold.
const LONGEST_LIST: usize = 5_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Trace<'a> {
    #[serde(borrow)]
    trace_events: Vec<Event<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    ph: Cow<'a, str>,
    ts: u64,
    dur: u64,
    #[serde(borrow)]
    args: crate::profile::Arguments<'a>,
}

#[derive(Clone, Copy, Default)]
struct Charge {
    all: u64,
    own: u64,
    compiles: usize,
}

type Charges = FxHashMap<String, Charge>;

#[derive(Default)]
struct Totals {
    compiles: usize,
    micros: u64,
    /// Of headers, templates and functions.
    lists: [Charges; 3],
}

fn add(charges: &mut Charges, name: String, charge: Charge) {
    let sum = charges.entry(name).or_default();
    sum.all += charge.all;
    sum.own += charge.own;
    sum.compiles += charge.compiles;
}

/// Charges events that are in order of their starts, and that nest. One inside another of the same
/// name counts once.
fn charge<'e>(spans: impl Iterator<Item = (&'e str, &'e Event<'e>)>) -> Charges {
    let mut charges: FxHashMap<&str, Charge> = FxHashMap::default();
    let mut open: Vec<(&str, u64)> = Vec::new();
    for (name, event) in spans {
        while open.pop_if(|(_, end)| *end <= event.ts).is_some() {}
        if let Some(outer) = open.last().and_then(|(outer, _)| charges.get_mut(outer)) {
            outer.own = outer.own.saturating_sub(event.dur);
        }
        let charge = charges.entry(name).or_default();
        charge.compiles = 1;
        charge.own += event.dur;
        if open.iter().all(|(outer, _)| *outer != name) {
            charge.all += event.dur;
        }
        open.push((name, event.ts + event.dur));
    }
    (charges
        .into_iter()
        .map(|(name, charge)| (name.into(), charge)))
    .collect()
}

impl Totals {
    fn of_trace(text: &[u8]) -> Option<Self> {
        let mut events = serde_json::from_slice::<Trace>(text).ok()?.trace_events;
        // From clang 19 on, a header has one event for its beginning and another for its end.
        let mut begun = Vec::new();
        for position in 0..events.len() {
            match &*events[position].ph {
                "b" => begun.push(position),
                "e" => {
                    let begin = begun.pop()?;
                    events[begin].dur = events[position].ts.saturating_sub(events[begin].ts);
                }
                _ => {}
            }
        }
        events.retain(|event| event.dur > 0 && event.ts.max(event.dur) < 1 << 48);
        events.sort_by_key(|event| (event.ts, Reverse(event.dur)));
        let named = |names: &'static [&str]| {
            let events = events
                .iter()
                .filter(move |event| names.contains(&&*event.name));
            events.map(|event| (&*event.args.detail, event))
        };
        // Each pass names the function that it works on, as `f` or `(f)`, or else a loop or a file.
        let generated = named(&["OptFunction", "CodeGen Function"]);
        let generated: FxHashSet<_> = generated.map(|(name, _)| name).collect();
        let start = named(&["Backend"]).next().map_or(0, |(_, event)| event.ts);
        let passes = events.iter().filter(|event| event.ts >= start);
        let passes = passes.map(|event| (event.args.detail.trim_matches(['(', ')']), event));
        let passes = passes.filter(|(name, _)| {
            !name.is_empty() && generated.contains(name)
                || name.starts_with("_Z") && !name.contains(',')
        });
        Some(Self {
            compiles: 1,
            micros: named(&["ExecuteCompiler"]).next()?.1.dur,
            lists: [
                charge(named(&["Source"])),
                charge(named(&["InstantiateClass", "InstantiateFunction"])),
                charge(passes),
            ],
        })
    }

    /// Clang writes the trace beside the object, just after it.
    fn of_node(node: &NodeReport, folder: &Path) -> Option<Self> {
        let object = folder.join(&node.output);
        let trace = Some(object.with_extension("json")).filter(|trace| *trace != object)?;
        let time = |path: &Path| fs::metadata(path).ok()?.modified().ok();
        // One from before the compile began is left from a build that had the flag.
        let is_current = time(&trace)? + Duration::from_micros(node.cost) >= time(&object)?;
        Self::of_trace(&is_current.then(|| fs::read(trace).ok())??)
    }

    fn merge(mut self, other: Self) -> Self {
        self.compiles += other.compiles;
        self.micros += other.micros;
        for (sums, charges) in self.lists.iter_mut().zip(other.lists) {
            (charges.into_iter()).for_each(|(name, charge)| add(sums, name, charge));
        }
        self
    }
}

fn ranked(charges: Charges, show: impl Fn(String) -> String) -> Vec<Ranked> {
    let mut charges: Vec<_> = charges.into_iter().collect();
    charges.sort_by(|a, b| b.1.all.cmp(&a.1.all).then_with(|| a.0.cmp(&b.0)));
    let row = |(name, charge): (String, Charge)| Ranked {
        name: show(name),
        seconds: seconds(charge.all),
        own_seconds: seconds(charge.own),
        compiles: charge.compiles,
    };
    charges.into_iter().take(LONGEST_LIST).map(row).collect()
}

fn demangled(symbol: String) -> String {
    // Without the prefix, a C function `f` would be read as the type `float`.
    let parsed =
        (symbol.starts_with("_Z")).then(|| cpp_demangle::Symbol::new(symbol.as_str()).ok());
    let name = parsed
        .flatten()
        .and_then(|parsed| parsed.demangle(&Default::default()).ok());
    name.unwrap_or(symbol)
}

/// The traces beside the first outputs of the nodes that have a result in `folder`.
pub(crate) fn gather(nodes: &[NodeReport], folder: &Path) -> TimeTraces {
    let has_result = |node: &&NodeReport| {
        use Status::{Cached, Ran, Remote, UpToDate};
        matches!(node.status, Ran | UpToDate | Cached | Remote)
    };
    let traces = nodes.par_iter().filter(has_result);
    let traces = traces.filter_map(|node| Totals::of_node(node, folder));
    let totals = traces.reduce(Totals::default, Totals::merge);
    let [spelled, templates, functions] = totals.lists;
    let mut headers = Charges::default();
    for (path, charge) in spelled {
        let real = folder.join(&path).canonicalize();
        add(
            &mut headers,
            real.map_or(path, |real| real.to_string_lossy().into()),
            charge,
        );
    }
    TimeTraces {
        compiles: totals.compiles,
        seconds: seconds(totals.micros),
        headers: ranked(headers, |path| path),
        templates: ranked(templates, |name| name),
        functions: ranked(functions, demangled),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_costs_all_that_it_includes_in_both_of_clangs_formats() {
        let old = br#"{"traceEvents": [
            {"name": "Source", "ph": "X", "ts": 20, "dur": 30, "args": {"detail": "inner.h"}},
            {"name": "Source", "ph": "X", "ts": 10, "dur": 100, "args": {"detail": "outer.h"}},
            {"name": "ExecuteCompiler", "ph": "X", "ts": 0, "dur": 500}]}"#;
        let new = br#"{"traceEvents": [
            {"name": "Source", "ph": "b", "ts": 20, "args": {"detail": "inner.h"}},
            {"name": "Source", "ph": "e", "ts": 50},
            {"name": "Source", "ph": "b", "ts": 10, "args": {"detail": "outer.h"}},
            {"name": "Source", "ph": "e", "ts": 110},
            {"name": "ExecuteCompiler", "ph": "X", "ts": 0, "dur": 500}]}"#;
        let both = Totals::of_trace(old)
            .unwrap()
            .merge(Totals::of_trace(new).unwrap());
        let times = |name: &str| Some(both.lists[0][name]).map(|it| (it.all, it.own, it.compiles));
        assert_eq!(times("outer.h"), Some((200, 140, 2)));
        assert_eq!(times("inner.h"), Some((60, 60, 2)));
        assert_eq!(both.micros, 1000);
        assert!(Totals::of_trace(br#"{"some": "other file"}"#).is_none());
    }
}
