//! The functions that hold a build up.

use crate::model::{Function, Insights};
use serde::Serialize;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Thresholds {
    /// A bottleneck took at least this long,
    pub seconds: f64,
    /// and more than this percentage of its compiler call.
    pub percent: f64,
    /// It is starred if inlining added at least this many instructions.
    pub inlined: u64,
}

#[derive(Debug, Serialize)]
pub struct Bottleneck<'a> {
    #[serde(flatten)]
    pub function: &'a Function,
    pub starred: bool,
}

impl Thresholds {
    pub const DEFAULT: Thresholds = Thresholds {
        seconds: 1.0,
        percent: 5.0,
        inlined: 10_000,
    };
}

impl Insights {
    /// Longest first.
    pub fn bottlenecks(&self, thresholds: Thresholds) -> Vec<Bottleneck<'_>> {
        let slow = self
            .functions
            .iter()
            .filter(|function| function.seconds >= thresholds.seconds);
        let dominant = slow.filter(|function| function.share * 100.0 > thresholds.percent);
        dominant
            .map(|function| Bottleneck {
                function,
                starred: function.inlined >= thresholds.inlined,
            })
            .collect()
    }

    /// Whether every compile was profiled, so that finding no bottleneck means that there is none.
    pub fn is_complete(&self) -> bool {
        self.notes.is_empty()
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("the report has only strings for keys")
    }

    pub fn bottlenecks_to_json(&self, thresholds: Thresholds) -> String {
        let bottlenecks = self.bottlenecks(thresholds);
        let (version, notes) = (self.version, &self.notes);
        serde_json::json!({"version": version, "thresholds": thresholds, "bottlenecks": bottlenecks, "notes": notes}).to_string()
    }
}
