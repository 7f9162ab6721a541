//! Charges the time and inlining in one compile's profile to source definitions.

use crate::catalogue::Definition;
use crate::model::{Function, Inlinee, seconds};
use crate::profile::Profile;
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_exec::NodeReport;
use std::cmp::Reverse;
use std::collections::BTreeMap;

pub(crate) struct Symbols<'a>(FxHashMap<&'a str, &'a Definition>);

/// What one compile spent on one definition.
#[derive(Default)]
struct Charge<'a> {
    time: u64,
    bars: Vec<(u64, u64)>,
    inlined: u64,
    /// The count and total size for each callee's symbol.
    inlinees: BTreeMap<&'a str, (u32, u64)>,
}

impl<'a> Symbols<'a> {
    pub fn new(definitions: &'a [Definition]) -> Symbols<'a> {
        Symbols(
            definitions
                .iter()
                .map(|definition| (definition.symbol.as_str(), definition))
                .collect(),
        )
    }

    /// The definition that a C function belongs to. The symbol of a lambda is its definition's with
    /// a suffix after `$`, and LLVM adds suffixes after `.`.
    fn owner(&self, mut symbol: &str) -> Option<&'a Definition> {
        loop {
            if let Some(definition) = self.0.get(symbol) {
                return Some(definition);
            }
            symbol = &symbol[..symbol.rfind(['$', '.'])?];
        }
    }

    fn charges(&self, profile: &Profile) -> BTreeMap<&'a str, Charge<'a>> {
        let mut charges: BTreeMap<&str, Charge> = BTreeMap::new();
        for span in profile.spans.iter().flatten() {
            let Some(owner) = self.owner(&span.symbol) else {
                continue;
            };
            let charge = charges.entry(&owner.symbol).or_default();
            charge.time += span.end - span.start;
            match charge.bars.last_mut() {
                Some(bar) if bar.1 == span.start => bar.1 = span.end,
                _ => charge.bars.push((span.start, span.end)),
            }
        }
        for (callee, caller) in &profile.inlined {
            let (Some(callee), Some(caller)) = (self.owner(callee), self.owner(caller)) else {
                continue;
            };
            // A definition's size already counts its lambdas.
            if callee.symbol == caller.symbol {
                continue;
            }
            // Callees are optimised before their callers, so this one has grown as far as it will.
            let grown = charges
                .get(callee.symbol.as_str())
                .map_or(0, |charge| charge.inlined);
            let size = grown.saturating_add(callee.size.into());
            let charge = charges.entry(&caller.symbol).or_default();
            charge.inlined = charge.inlined.saturating_add(size);
            let (count, total) = charge.inlinees.entry(&callee.symbol).or_default();
            (*count, *total) = (*count + 1, total.saturating_add(size));
        }
        charges
    }

    /// The functions of the compile `node`, which is at `place` in the report.
    pub fn functions(
        &self,
        profile: &Profile,
        node: &NodeReport,
        place: usize,
        cached: bool,
    ) -> Vec<Function> {
        let members: FxHashSet<_> = node.members.iter().collect();
        let unit = node
            .name
            .split_once(':')
            .map_or(node.name.as_str(), |(_, unit)| unit);
        let inlinee = |(symbol, (count, size))| {
            let Definition { package, name, .. } = self.0[symbol];
            Inlinee {
                name: format!("{package}.{name}"),
                count,
                size,
            }
        };
        let function = |(symbol, charge): (&str, Charge<'a>)| {
            let definition = self.0[symbol];
            let mut inlinees: Vec<_> = charge.inlinees.into_iter().map(inlinee).collect();
            inlinees.sort_by_key(|inlinee| Reverse(inlinee.size));
            let in_build = |&(from, to): &(u64, u64)| {
                node.run
                    .map(|run| (seconds(run.start + from), seconds(run.start + to)))
            };
            Function {
                name: definition.name.clone(),
                package: definition.package.clone(),
                source: definition.source.clone(),
                unit: unit.into(),
                node: place,
                size: definition.size,
                seconds: seconds(charge.time),
                share: charge.time as f64 / profile.wall.max(1) as f64,
                cached,
                isolated: definition.isolated,
                tier: definition.tier.clone(),
                copy: definition.package != node.package || !members.contains(&definition.name),
                inlined: charge.inlined,
                inlinees,
                spans: charge.bars.iter().filter_map(in_build).collect(),
            }
        };
        self.charges(profile).into_iter().map(function).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::Span;

    #[test]
    fn a_definition_is_charged_for_its_lambdas_and_for_what_its_inlinees_had_taken_in() {
        let definition = |(name, size): (&str, u32)| Definition {
            symbol: format!("S_a__{name}").into(),
            name: name.into(),
            package: "a".into(),
            source: String::new(),
            size,
            isolated: false,
            tier: String::new(),
        };
        let definitions = [("leaf", 10), ("middle", 5), ("top", 7)].map(definition);
        let span = |symbol: &str, start, end| Span {
            symbol: symbol.into(),
            start,
            end,
        };
        let inlined = [
            ("leaf", "middle"),
            ("leaf", "middle"),
            ("middle", "top$1"),
            ("top$1", "top"),
            ("leaf", "top"),
        ];
        let profile = Profile {
            wall: 1000,
            spans: Some(vec![
                span("S_a__top", 0, 100),
                span("S_a__top$1.cold", 200, 350),
            ]),
            inlined: inlined
                .map(|(callee, caller)| {
                    (
                        format!("S_a__{callee}").into(),
                        format!("S_a__{caller}").into(),
                    )
                })
                .into(),
        };
        let node = NodeReport {
            package: "a".into(),
            members: vec!["top".into()],
            ..NodeReport::default()
        };
        let [middle, top] = &Symbols::new(&definitions).functions(&profile, &node, 0, true)[..]
        else {
            panic!()
        };
        assert!(middle.copy && !top.copy);
        assert_eq!((top.share, top.inlined), (0.25, 35));
        let inlinee = |name: &str, count, size| Inlinee {
            name: name.into(),
            count,
            size,
        };
        assert_eq!(
            top.inlinees,
            [inlinee("a.middle", 1, 25), inlinee("a.leaf", 1, 10)]
        );
        assert_eq!(middle.inlinees, [inlinee("a.leaf", 2, 20)]);
    }
}
