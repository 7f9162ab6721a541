//! Markdown tables of figures and their targets.

use super::probe::Series;
use std::fmt;

pub struct Table {
    title: String,
    rows: Vec<Vec<String>>,
}

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    None,
}

impl Target {
    pub fn verdict(self, value: f64) -> String {
        let (bound, met) = match self {
            Target::AtMost(most) => (format!("≤ {most}"), value <= most),
            Target::AtLeast(least) => (format!("≥ {least}"), value >= least),
            Target::None => return String::new(),
        };
        format!("{bound}, {}", if met { "met" } else { "**missed**" })
    }
}

pub fn time(seconds: f64) -> String {
    if seconds < 1.0 {
        format!("{:.1} ms", seconds * 1e3)
    } else {
        format!("{seconds:.2} s")
    }
}

/// A dash stands for a command that ended before its memory was first looked at.
pub fn memory(bytes: f64) -> String {
    if bytes == 0.0 {
        "–".into()
    } else {
        format!("{:.0} MB", bytes / 1e6)
    }
}

impl Table {
    pub fn new(title: impl Into<String>, header: &[&str]) -> Table {
        let names = header.iter().map(|name| name.to_string()).collect();
        Table {
            title: title.into(),
            rows: vec![names, vec!["---".into(); header.len()]],
        }
    }

    pub fn row(&mut self, name: &str, cells: impl IntoIterator<Item = String>) {
        self.rows
            .push([name.into()].into_iter().chain(cells).collect());
    }

    /// A table whose rows come from `compare`.
    pub fn comparison(title: impl Into<String>, first: &str, second: &str) -> Table {
        Table::new(
            title,
            &[
                "Work",
                first,
                second,
                "Ratio",
                "Target",
                "Peak memory of each",
            ],
        )
    }

    pub fn compare(&mut self, name: &str, first: &Series, second: &Series, target: Target) {
        let ratio = first.seconds() / second.seconds();
        let peaks = format!(
            "{}, {}",
            memory(first.tree_peak()),
            memory(second.tree_peak())
        );
        self.row(
            name,
            [
                time(first.seconds()),
                time(second.seconds()),
                format!("{ratio:.2}"),
                target.verdict(ratio),
                peaks,
            ],
        );
    }

    /// A table whose rows come from `figure`.
    pub fn figures(title: impl Into<String>) -> Table {
        Table::new(title, &["Figure", "Value", "Target"])
    }

    pub fn figure(&mut self, name: &str, value: f64, target: Target) {
        let digits = if value.fract() == 0.0 || value >= 100.0 {
            0
        } else {
            2
        };
        self.row(name, [format!("{value:.digits$}"), target.verdict(value)]);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "### {}\n", self.title)?;
        self.rows
            .iter()
            .try_for_each(|row| writeln!(out, "| {} |", row.join(" | ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_on_the_wrong_side_of_its_target_is_marked() {
        let mut table = Table::figures("T");
        table.figure("slow", 1.304, Target::AtMost(1.3));
        table.figure("gain", 7.0, Target::AtLeast(7.0));
        assert!(
            table
                .to_string()
                .ends_with("| slow | 1.30 | ≤ 1.3, **missed** |\n| gain | 7 | ≥ 7, met |\n")
        );
    }
}
