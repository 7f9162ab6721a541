//! How much of a build lies ahead, by the times of earlier runs.

#[derive(Default)]
pub struct Forecast {
    /// How many commands have run or may yet have to.
    pub total: usize,
    pub finished: usize,
    spent_micros: u64,
    /// The steps ahead that have run before, and the time that they took then.
    known: usize,
    known_micros: u64,
}

impl Forecast {
    /// `earlier` is the time of the step's last run, here and below.
    pub fn add(&mut self, earlier: Option<u64>) {
        self.total += 1;
        self.known += usize::from(earlier.is_some());
        self.known_micros += earlier.unwrap_or(0);
    }

    pub fn remove(&mut self, earlier: Option<u64>) {
        self.total -= 1;
        self.known -= usize::from(earlier.is_some());
        self.known_micros -= earlier.unwrap_or(0);
    }

    pub fn finish(&mut self, earlier: Option<u64>, micros: u64) {
        self.remove(earlier);
        self.total += 1;
        self.finished += 1;
        self.spent_micros += micros;
    }

    /// The share of all commands' time that has been spent. A new step is taken to need the mean.
    pub fn time_share(&self) -> f64 {
        let timed = (self.spent_micros + self.known_micros) as f64;
        let mean = timed / (self.finished + self.known).max(1) as f64;
        self.spent_micros as f64 / (mean * self.total as f64).max(1.0)
    }
}
