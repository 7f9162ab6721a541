//! Fills in the placeholders of `NINJA_STATUS`.

use std::collections::VecDeque;
use std::time::Instant;

pub(super) struct Progress {
    format: String,
    since: Instant,
    pub started: usize,
    finished: usize,
    /// The seconds at which the latest steps ended, as many as there are jobs.
    latest_ends: VecDeque<f64>,
    pub jobs: usize,
    /// The share of the commands' expected time that is behind us.
    pub time_share: f64,
}

impl Progress {
    pub fn new() -> Self {
        Self::with_format(std::env::var("NINJA_STATUS").unwrap_or_else(|_| "[%f/%t] ".into()))
    }

    fn with_format(format: String) -> Self {
        Self {
            format,
            since: Instant::now(),
            started: 0,
            finished: 0,
            latest_ends: VecDeque::new(),
            jobs: 1,
            time_share: 0.0,
        }
    }

    pub fn finish_step(&mut self) {
        self.finish_step_at(self.since.elapsed().as_secs_f64());
    }

    fn finish_step_at(&mut self, seconds: f64) {
        self.finished += 1;
        if self.latest_ends.len() >= self.jobs {
            self.latest_ends.pop_front();
        }
        self.latest_ends.push_back(seconds);
    }

    pub fn text(&self, total: usize) -> String {
        self.text_at(total, self.since.elapsed().as_secs_f64())
    }

    fn text_at(&self, total: usize, elapsed: f64) -> String {
        let (started, finished) = (self.started, self.finished);
        let left = (self.time_share > 0.0).then(|| elapsed / self.time_share - elapsed);
        let has_hours = elapsed.max(left.unwrap_or_default()) >= 3600.0;
        let clock = |seconds: f64| match (seconds as u64 / 60, seconds as u64 % 60) {
            (minutes, seconds) if has_hours => {
                format!("{}:{:02}:{seconds:02}", minutes / 60, minutes % 60)
            }
            (minutes, seconds) => format!("{minutes:02}:{seconds:02}"),
        };
        let rate = |steps: usize, seconds: f64| {
            (seconds > 0.0).then(|| format!("{:.1}", steps as f64 / seconds))
        };
        let or_unknown = |text: Option<String>| text.unwrap_or_else(|| "?".into());
        let mut text = String::new();
        let mut characters = self.format.chars();
        while let Some(character) = characters.next() {
            if character != '%' {
                text.push(character);
                continue;
            }
            text += &match characters.next() {
                Some('s') => started.to_string(),
                Some('t') => total.to_string(),
                Some('f') => finished.to_string(),
                Some('r') => (started - finished).to_string(),
                Some('u') => total.saturating_sub(started).to_string(),
                Some('p') => format!("{:3}%", 100 * finished / total.max(1)),
                Some('P') => format!("{:3}%", (100.0 * self.time_share) as u32),
                Some('o') => or_unknown(rate(finished, elapsed)),
                Some('c') => {
                    let ends = &self.latest_ends;
                    let span = ends.front().zip(ends.back());
                    or_unknown(span.and_then(|(first, last)| rate(ends.len(), last - first)))
                }
                Some('e') => format!("{elapsed:.3}"),
                Some('E') => or_unknown(left.map(|seconds| format!("{seconds:.3}"))),
                Some('w') => clock(elapsed),
                Some('W') => or_unknown(left.map(clock)),
                Some('%') | None => "%".into(),
                Some(other) => format!("%{other}"),
            };
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_and_times_are_as_in_ninjas_manual() {
        let mut progress = Progress::with_format("%p|%P|%o|%c|%w|%W|%E".into());
        assert_eq!(progress.text_at(4, 0.0), "  0%|  0%|?|?|00:00|?|?");
        (progress.started, progress.jobs, progress.time_share) = (3, 2, 0.25);
        for seconds in [1.0, 9.5, 10.0] {
            progress.finish_step_at(seconds);
        }
        let early = " 75%| 25%|0.3|4.0|00:10|00:30|30.000";
        assert_eq!(progress.text_at(4, 10.0), early);
        let late = " 75%| 25%|0.0|4.0|0:21:40|1:05:00|3900.000";
        assert_eq!(progress.text_at(4, 1300.0), late);
    }
}
