//! Fits `c + k·n^e` and `c + k·b^n` to a counter's values. The free `c` keeps a constant cost from hiding or faking growth.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Growth {
    /// `n` to this power; 0 for a counter that does not grow.
    Power(f64),
    /// This base to the power `n`.
    Exponential(f64),
}

const MOST_POWER: f64 = 6.0;

impl Growth {
    /// `points` are sizes, ascending, with their values. It takes three to tell a curve from a line.
    pub fn fit(points: &[(f64, f64)]) -> Growth {
        // A counter that falls sharply and early has changed its method for larger inputs, and what came
        // before says nothing. After a late fall, too few points would be left to tell noise from a curve.
        let falls = |&at: &usize| points[at - 1].1 - points[at].1 > points[at - 1].1.abs() / 10.0;
        let kept = points.len().div_ceil(2).max(3);
        let start = (1..=points.len().saturating_sub(kept)).rfind(falls);
        let points = &points[start.unwrap_or(0)..];
        let [(first_size, first), .., (last_size, last)] = *points else {
            return Growth::Power(0.0);
        };
        if last <= first {
            return Growth::Power(0.0);
        }
        let span = last_size - first_size;
        let (power, power_error) = best(
            (1..=600).map(|step| MOST_POWER * f64::from(step) / 600.0),
            |power| error(points, |size| (size / last_size).powf(power)),
        );
        // A counter that rises more slowly than the size does, such as a count of batches, moves in steps
        // that look like any curve. Seconds are small too, but have no such steps.
        if last - first < span && points.iter().all(|(_, value)| value.fract() == 0.0) {
            return Growth::Power(power.min(1.0));
        }
        // A rate is the logarithm of the growth over the whole span. Below 2, it is a polynomial in disguise.
        let rates = (0..=1_000).map(|step| 2.0 * 1.004f64.powi(step));
        let (rate, exponential_error) = best(rates, |rate| {
            error(points, |size| (rate * (size - last_size) / span).exp())
        });
        let steep = power > 2.0 && (exponential_error * 100.0 < power_error || power == MOST_POWER);
        if steep {
            Growth::Exponential((rate / span).exp())
        } else {
            Growth::Power(power)
        }
    }

    /// Compares as printed, so that `O(n^1.2)` never fails a threshold of 1.2.
    pub fn exceeds(self, threshold: f64) -> bool {
        match self {
            Growth::Power(power) => tenths(power) > threshold,
            Growth::Exponential(_) => true,
        }
    }
}

fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

/// The candidate with the least error, and that error.
fn best(candidates: impl Iterator<Item = f64>, error: impl Fn(f64) -> f64) -> (f64, f64) {
    let scored = candidates.map(|candidate| (candidate, error(candidate)));
    scored.fold((0.0, f64::INFINITY), |best, next| {
        if next.1 < best.1 { next } else { best }
    })
}

/// The squared error of the best `c + k·shape(n)`.
fn error(points: &[(f64, f64)], shape: impl Fn(f64) -> f64) -> f64 {
    let points: Vec<_> = points
        .iter()
        .map(|&(size, value)| (shape(size), value))
        .collect();
    let sum = |term: &dyn Fn(f64, f64) -> f64| points.iter().map(|&(x, y)| term(x, y)).sum::<f64>();
    let count = points.len() as f64;
    let (mean_x, mean_y) = (sum(&|x, _| x) / count, sum(&|_, y| y) / count);
    let slope = sum(&|x, y| (x - mean_x) * (y - mean_y)) / sum(&|x, _| (x - mean_x).powi(2));
    sum(&|x, y| (y - mean_y - slope * (x - mean_x)).powi(2))
}

impl fmt::Display for Growth {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Growth::Power(0.0) => write!(out, "O(1)"),
            Growth::Power(power) => write!(out, "O(n^{:.1})", tenths(power)),
            Growth::Exponential(base) if base < 1.95 => write!(out, "O({base:.2}^n), exponential"),
            Growth::Exponential(base) => write!(out, "O({base:.1}^n), exponential"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(
        sizes: std::ops::RangeInclusive<u32>,
        step: usize,
        counter: impl Fn(f64) -> f64,
    ) -> String {
        let points: Vec<_> = sizes
            .step_by(step)
            .map(f64::from)
            .map(|size| (size, counter(size).floor()))
            .collect();
        Growth::fit(&points).to_string()
    }

    #[test]
    fn a_constant_offset_neither_hides_nor_fakes_growth() {
        for offset in [-25.0, 0.0, 1e9] {
            assert_eq!(fitted(10..=100, 10, |_| offset), "O(1)");
            assert_eq!(fitted(10..=100, 10, |n| offset + 3.0 * n), "O(n^1.0)");
            assert_eq!(
                fitted(10..=40, 10, |n| offset + n * (n - 1.0) / 2.0),
                "O(n^2.0)"
            );
            assert_eq!(fitted(10..=100, 10, |n| offset + n * n * n), "O(n^3.0)");
        }
    }

    #[test]
    fn exponential_growth_is_named_and_a_mixed_polynomial_is_not() {
        assert_eq!(
            fitted(4..=16, 4, |n| 500.0 + 2f64.powf(n)),
            "O(2.0^n), exponential"
        );
        assert_eq!(
            fitted(10..=60, 10, |n| 9.0 * n + 1.5f64.powf(n)),
            "O(1.50^n), exponential"
        );
        assert!(fitted(10..=100, 10, |n| n * n * n + 900.0 * n).starts_with("O(n^2."));
    }

    #[test]
    fn a_dearer_method_for_small_sizes_neither_hides_nor_fakes_growth() {
        for small in [40.0, 1e6] {
            let dear = |n: f64| if n < 16.0 { small * n } else { 0.0 };
            assert_eq!(fitted(10..=100, 10, |n| dear(n) + 9.0 * n), "O(n^1.0)");
            assert_eq!(fitted(10..=100, 10, |n| dear(n) + n * n), "O(n^2.0)");
        }
    }

    #[test]
    fn a_slight_or_late_dip_drops_no_sizes() {
        let exceeds = |values: [u32; 10]| {
            let sizes = (1..).map(|step| f64::from(step * 10));
            let points: Vec<_> = sizes.zip(values.map(f64::from)).collect();
            Growth::fit(&points).exceeds(1.2)
        };
        assert!(!exceeds([10, 20, 30, 40, 50, 60, 81, 80, 90, 101]));
        assert!(!exceeds([10, 20, 30, 40, 50, 60, 90, 80, 90, 101]));
        assert!(exceeds([10, 40, 90, 160, 250, 360, 490, 489, 689, 889]));
        assert!(exceeds([10, 40, 90, 160, 250, 249, 449, 649, 849, 1049]));
    }

    #[test]
    fn a_few_seconds_can_grow_steeply() {
        let points = [(100.0, 0.25), (200.0, 1.0), (300.0, 2.25)];
        assert_eq!(Growth::fit(&points).to_string(), "O(n^2.0)");
    }

    #[test]
    fn one_late_step_is_not_steep_growth() {
        assert_eq!(fitted(10..=40, 10, |n| 5.0 + n / 33.0), "O(n^1.0)");
    }
}
