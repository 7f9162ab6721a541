//! Markdown tables of figures.

use super::probe::Series;
use std::fmt;

pub struct Table {
    title: String,
    rows: Vec<Vec<String>>,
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

pub fn number(value: f64) -> String {
    let digits = if value.fract() == 0.0 || value >= 100.0 {
        0
    } else {
        2
    };
    format!("{value:.digits$}")
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    ratios
        .iter()
        .product::<f64>()
        .powf(1.0 / ratios.len() as f64)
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
            &["Work", first, second, "Ratio", "Peak memory of each"],
        )
    }

    pub fn compare(&mut self, name: &str, first: &Series, second: &Series) {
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
                peaks,
            ],
        );
    }

    /// A table whose rows come from `figure`.
    pub fn figures(title: impl Into<String>) -> Table {
        Table::new(title, &["Figure", "Value"])
    }

    pub fn figure(&mut self, name: &str, value: f64) {
        self.row(name, [number(value)]);
    }

    /// Adds the geometric mean and the largest of each column that has ratios.
    pub fn summarise(&mut self, columns: &[Option<&[f64]>]) {
        let mut row = |name, summary: fn(&[f64]) -> f64| {
            let cell = |ratios| format!("{:.2}", summary(ratios));
            self.row(
                name,
                columns
                    .iter()
                    .map(|column| column.map(cell).unwrap_or_default()),
            );
        };
        row("geometric mean", geometric_mean);
        row("worst", |ratios| ratios.iter().copied().fold(0.0, f64::max));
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
    fn a_column_of_ratios_ends_with_its_geometric_mean_and_its_worst() {
        let mut table = Table::new("T", &["Program", "Time", "Ratio"]);
        table.summarise(&[None, Some(&[0.5, 8.0])]);
        let end = "| geometric mean |  | 2.00 |\n| worst |  | 8.00 |\n";
        assert!(table.to_string().ends_with(end), "{table}");
    }
}
