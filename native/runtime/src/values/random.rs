//! Pure random numbers from SplitMix64, whose state a program passes along as a seed or an `Rng`.

use std::f64::consts::TAU;

use crate::machine::trap::{ss_trap_overflow, trap};
use crate::values::{F64, Rng, W, object};

const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;
/// A binomial or Poisson draw simulates each event while it expects at most about this many. It
/// first reduces a larger problem to one of this size.
const FEW: W = 32;

pub struct Generator {
    state: u64,
    increment: u64,
}

fn mix(mut z: u64) -> u64 {
    z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

fn require(holds: bool, message: &str) {
    if !holds {
        trap(message);
    }
}

fn is_positive(number: f64) -> bool {
    number > 0.0 && number.is_finite()
}

impl Generator {
    pub fn seeded(seed: W) -> Generator {
        Generator {
            state: seed as u64,
            increment: GOLDEN_GAMMA,
        }
    }

    fn of(rng: &Rng) -> Generator {
        Generator {
            state: rng.state as u64,
            increment: rng.gamma as u64,
        }
    }

    fn word(&self) -> W {
        object([self.state as W, self.increment as W])
    }

    /// The pair of what `draw` gives and the next seed.
    #[inline]
    pub fn draw_from_seed(seed: W, draw: impl FnOnce(&mut Generator) -> W) -> W {
        let mut generator = Generator::seeded(seed);
        object([draw(&mut generator), generator.state as W])
    }

    /// The pair of what `draw` gives and the next `Rng`.
    #[inline]
    pub fn draw_from_rng(rng: &Rng, draw: impl FnOnce(&mut Generator) -> W) -> W {
        let mut generator = Generator::of(rng);
        object([draw(&mut generator), generator.word()])
    }

    fn draw(&mut self) -> u64 {
        self.state = self.state.wrapping_add(self.increment);
        mix(self.state)
    }

    fn unit(&mut self) -> f64 {
        (self.draw() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn int(&mut self, low: W, high: W) -> W {
        require(low < high, "rand_int needs lo < hi");
        low.wrapping_add(((u128::from(self.draw()) * u128::from(high.abs_diff(low))) >> 64) as W)
    }

    fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.unit()).ln()).sqrt() * (TAU * self.unit()).cos()
    }

    fn exponential(&mut self) -> f64 {
        -(1.0 - self.unit()).ln()
    }

    /// By Marsaglia and Tsang's method, for a shape of at least 1.
    fn large_gamma(&mut self, shape: f64) -> f64 {
        let d = shape - 1.0 / 3.0;
        // Only a decoded `Rng` with no increment, which repeats one draw, runs out of tries.
        let tries = (0..1000).find_map(|_| {
            let x = self.normal();
            let step = x / (3.0 * d.sqrt());
            let excess = step * (3.0 + step * (3.0 + step));
            let accepted =
                step > -1.0 && -self.exponential() < x * x / 2.0 + d * (excess.ln_1p() - excess);
            accepted.then_some(d * (1.0 + excess))
        });
        tries.unwrap_or(d)
    }

    /// The logarithm of a gamma draw, since one of a tiny shape may underflow.
    fn ln_gamma(&mut self, shape: f64) -> f64 {
        self.large_gamma(shape + 1.0).ln() - (self.exponential() / shape).min(f64::MAX)
    }

    fn gamma(&mut self, shape: f64, scale: f64) -> f64 {
        require(
            is_positive(shape) && scale > 0.0,
            "rand_gamma needs a finite shape > 0 and scale > 0",
        );
        scale
            * if shape < 1.0 {
                self.ln_gamma(shape).exp()
            } else {
                self.large_gamma(shape)
            }
    }

    fn beta(&mut self, a: f64, b: f64) -> f64 {
        require(
            is_positive(a) && is_positive(b),
            "rand_beta needs finite a > 0 and b > 0",
        );
        1.0 / (1.0 + (self.ln_gamma(b) - self.ln_gamma(a)).exp())
    }

    /// Halves the trials by drawing their median, which has a beta distribution.
    fn binomial(&mut self, trials: W, p: f64) -> W {
        require(
            trials >= 0 && (0.0..=1.0).contains(&p),
            "rand_binomial needs n >= 0 and 0 <= p <= 1",
        );
        if trials <= FEW {
            return (0..trials).filter(|_| self.unit() < p).count() as W;
        }
        let (below, above) = (trials / 2, trials - trials / 2 - 1);
        match self.beta(below as f64 + 1.0, above as f64 + 1.0) {
            median if median >= p => self.binomial(below, p / median),
            median => below + 1 + self.binomial(above, (p - median) / (1.0 - median)),
        }
    }

    /// Skips most of the events by drawing when a late one arrives, which has a gamma distribution.
    fn poisson(&mut self, mean: f64) -> W {
        require(
            (0.0..=4e15).contains(&mean),
            "rand_poisson needs 0 <= mean <= 4e15",
        );
        if mean <= FEW as f64 {
            let mut time = 0.0;
            let arrivals = (0..1000).take_while(|_| {
                time += self.exponential();
                time < mean
            });
            return arrivals.count() as W;
        }
        let events = (mean * 0.875) as W;
        match self.large_gamma(events as f64) {
            arrival if arrival < mean => events + self.poisson(mean - arrival),
            arrival => self.binomial(events - 1, mean / arrival),
        }
    }

    fn geometric(&mut self, p: f64) -> W {
        require(p > 0.0 && p <= 1.0, "rand_geometric needs 0 < p <= 1");
        let failures = ((-self.unit()).ln_1p() / (-p).ln_1p()).floor();
        if failures < W::MAX as f64 {
            failures as W
        } else {
            ss_trap_overflow()
        }
    }

    pub fn weighted(&mut self, weights: &[W]) -> W {
        let mut weights = weights.iter().map(|&weight| F64(weight).get());
        let sum: f64 = weights.clone().sum();
        let valid = is_positive(sum) && weights.clone().all(|weight| weight >= 0.0);
        require(
            valid,
            "rand_weighted needs finite weights >= 0 with a positive sum",
        );
        let (target, mut total) = (self.unit() * sum, 0.0);
        let first = weights.clone().position(|weight| {
            total += weight;
            total > target
        });
        first
            .or_else(|| weights.rposition(|weight| weight > 0.0))
            .unwrap_or(0) as W
    }

    /// A generator that runs along another sequence.
    fn fork(&mut self) -> Generator {
        let (state, increment) = (self.draw(), self.draw() | 1);
        // An increment with few changes between neighbouring bits mixes poorly.
        let is_weak = (increment ^ increment >> 1).count_ones() < 24;
        Generator {
            state,
            increment: if is_weak {
                increment ^ 0xaaaa_aaaa_aaaa_aaaa
            } else {
                increment
            },
        }
    }
}

/// Exports each draw twice: from a seed, with the next seed, and from an `Rng`, with the next `Rng`.
macro_rules! draws {
    ($($from_seed:ident, $from_rng:ident = |$generator:ident $(, $argument:ident: $type:ty)*| $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $from_seed(seed: W $(, $argument: $type)*) -> W {
            Generator::draw_from_seed(seed, |$generator| $body)
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn $from_rng(rng: &Rng $(, $argument: $type)*) -> W {
            Generator::draw_from_rng(rng, |$generator| $body)
        }
    )*};
}

draws! {
    ss_rand, ss_rng_next = |g| (g.draw() >> 1) as W;
    ss_rand_int, ss_rng_int = |g, low: W, high: W| g.int(low, high);
    ss_rand_f64, ss_rng_f64 = |g| F64::new(g.unit()).0;
    ss_rand_uniform, ss_rng_uniform = |g, low: F64, high: F64| F64::new(low.get() + (high.get() - low.get()) * g.unit()).0;
    ss_rand_bool, ss_rng_bool = |g, p: F64| W::from(g.unit() < p.get());
    ss_rand_normal, ss_rng_normal = |g, mean: F64, deviation: F64| F64::new(mean.get() + deviation.get() * g.normal()).0;
    ss_rand_exp, ss_rng_exp = |g, rate: F64| F64::new(g.exponential() / rate.get()).0;
    ss_rand_binomial, ss_rng_binomial = |g, trials: W, p: F64| g.binomial(trials, p.get());
    ss_rand_poisson, ss_rng_poisson = |g, mean: F64| g.poisson(mean.get());
    ss_rand_geometric, ss_rng_geometric = |g, p: F64| g.geometric(p.get());
    ss_rand_gamma, ss_rng_gamma = |g, shape: F64, scale: F64| F64::new(g.gamma(shape.get(), scale.get())).0;
    ss_rand_beta, ss_rng_beta = |g, a: F64, b: F64| F64::new(g.beta(a.get(), b.get())).0;
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_rng(seed: W) -> W {
    Generator::seeded(seed).word()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_rng_split(rng: &Rng) -> W {
    let mut generator = Generator::of(rng);
    let forked = generator.fork();
    object([generator.word(), forked.word()])
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_rng_stream(rng: &Rng, number: W) -> W {
    let mut generator = Generator::of(rng);
    generator.state = mix(generator.state) ^ Generator::seeded(number).draw();
    generator.fork().word()
}
