//! What proving a unit yields: the proofs, and counts of how they were found.

use sspur_ir::{Damaged, Proofs};

/// The contents of a proofs file. All of it follows from the unit and the solver's version.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub proofs: Proofs,
    pub tally: Tally,
}

/// Counts of a unit's own checks. Those of callees that it copies count in their own units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub total: u64,
    pub by_intervals: u64,
    pub by_z3: u64,
    /// Questions put to the solver, those about copies included.
    pub asked: u64,
}

impl Tally {
    /// The counts under their names in `--stats`.
    pub fn counters(&self) -> [(&'static str, u64); 6] {
        let removed = self.by_intervals + self.by_z3;
        [
            ("checks.total", self.total),
            ("checks.removed", removed),
            ("checks.by_intervals", self.by_intervals),
            ("checks.by_z3", self.by_z3),
            ("checks.unproved", self.total.saturating_sub(removed)),
            ("smt.asked", self.asked),
        ]
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.total += other.total;
        self.by_intervals += other.by_intervals;
        self.by_z3 += other.by_z3;
        self.asked += other.asked;
    }
}

impl Outcome {
    /// The proofs and then the counts, so that [`Proofs::decode`] can read the file too.
    pub fn encode(&self) -> Vec<u8> {
        let tally = self.tally;
        let counts = [tally.total, tally.by_intervals, tally.by_z3, tally.asked];
        sspur_ir::encode(&(&self.proofs, counts))
    }

    pub fn decode(mut file: &[u8]) -> Result<Outcome, Damaged> {
        let (proofs, [total, by_intervals, by_z3, asked]) = sspur_ir::decode(&mut file)?;
        let tally = Tally {
            total,
            by_intervals,
            by_z3,
            asked,
        };
        Ok(Outcome { proofs, tally })
    }
}
