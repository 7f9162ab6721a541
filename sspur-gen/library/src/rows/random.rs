//! The rows of random numbers.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "rand(seed: Int) -> (Int, Int)", "ss_rand")
        .doc("A random `Int` that is not negative, with the next seed."),
    call(GLOBAL, "rand_int(seed: Int, lo: Int, hi: Int) -> (Int, Int)", "ss_rand_int")
        .doc("A random `Int` from `lo` up to but not including `hi`, with the next seed; traps unless `lo < hi`."),
    call(GLOBAL, "rand_f64(seed: Int) -> (F64, Int)", "ss_rand_f64")
        .doc("A random number that is at least 0 and less than 1, with the next seed."),
    call(GLOBAL, "rand_uniform(seed: Int, lo: F64, hi: F64) -> (F64, Int)", "ss_rand_uniform")
        .doc("A random number spread evenly between `lo` and `hi`, with the next seed."),
    call(GLOBAL, "rand_bool(seed: Int, p: F64) -> (Bool, Int)", "ss_rand_bool")
        .doc("`true` with probability `p`, and the next seed."),
    call(GLOBAL, "rand_normal(seed: Int, mean: F64, sd: F64) -> (F64, Int)", "ss_rand_normal")
        .doc("A draw from the normal distribution with that mean and standard deviation, and the next seed."),
    call(GLOBAL, "rand_exp(seed: Int, rate: F64) -> (F64, Int)", "ss_rand_exp")
        .doc("A draw from the exponential distribution with that rate, and the next seed."),
    call(GLOBAL, "rand_binomial(seed: Int, n: Int, p: F64) -> (Int, Int)", "ss_rand_binomial")
        .doc("How many of `n` trials succeed if each has probability `p`, with the next seed."),
    call(GLOBAL, "rand_poisson(seed: Int, mean: F64) -> (Int, Int)", "ss_rand_poisson")
        .doc("A draw from the Poisson distribution with that mean, and the next seed."),
    call(GLOBAL, "rand_geometric(seed: Int, p: F64) -> (Int, Int)", "ss_rand_geometric")
        .doc("How many trials fail before one succeeds if each has probability `p`, with the next seed."),
    call(GLOBAL, "rand_gamma(seed: Int, shape: F64, scale: F64) -> (F64, Int)", "ss_rand_gamma")
        .doc("A draw from the gamma distribution with that shape and scale, and the next seed."),
    call(GLOBAL, "rand_beta(seed: Int, a: F64, b: F64) -> (F64, Int)", "ss_rand_beta")
        .doc("A draw from the beta distribution with the shapes `a` and `b`, and the next seed."),
    call(GLOBAL, "rand_weighted(seed: Int, ws: List[F64]) -> (Int, Int)", "ss_rand_weighted")
        .doc("A position in `ws`, each as likely as its share of the weights, with the next seed."),
    call("List[A]", "shuffle(seed: Int) -> List[A]", "ss_list_shuffle")
        .doc("The elements in a random order, which the seed decides."),
    call("List[A]", "choice(seed: Int) -> Opt[A]", "ss_list_choice")
        .doc("One element, which the seed picks, or `none` if the list is empty."),

    call(GLOBAL, "rng(seed: Int) -> Rng", "ss_rng")
        .doc("A generator that draws what the `rand` functions draw from that seed."),
    call("Rng", "next() -> (Int, Rng)", "ss_rng_next")
        .doc("A random `Int` that is not negative, with the next generator."),
    call("Rng", "int(lo: Int, hi: Int) -> (Int, Rng)", "ss_rng_int")
        .doc("A random `Int` from `lo` up to but not including `hi`, with the next generator; traps unless `lo < hi`."),
    call("Rng", "f64() -> (F64, Rng)", "ss_rng_f64")
        .doc("A random number that is at least 0 and less than 1, with the next generator."),
    call("Rng", "uniform(lo: F64, hi: F64) -> (F64, Rng)", "ss_rng_uniform")
        .doc("A random number spread evenly between `lo` and `hi`, with the next generator."),
    call("Rng", "bool(p: F64) -> (Bool, Rng)", "ss_rng_bool")
        .doc("`true` with probability `p`, and the next generator."),
    call("Rng", "normal(mean: F64, sd: F64) -> (F64, Rng)", "ss_rng_normal")
        .doc("A draw from the normal distribution with that mean and standard deviation, and the next generator."),
    call("Rng", "exp(rate: F64) -> (F64, Rng)", "ss_rng_exp")
        .doc("A draw from the exponential distribution with that rate, and the next generator."),
    call("Rng", "binomial(n: Int, p: F64) -> (Int, Rng)", "ss_rng_binomial")
        .doc("How many of `n` trials succeed if each has probability `p`, with the next generator."),
    call("Rng", "poisson(mean: F64) -> (Int, Rng)", "ss_rng_poisson")
        .doc("A draw from the Poisson distribution with that mean, and the next generator."),
    call("Rng", "geometric(p: F64) -> (Int, Rng)", "ss_rng_geometric")
        .doc("How many trials fail before one succeeds if each has probability `p`, with the next generator."),
    call("Rng", "gamma(shape: F64, scale: F64) -> (F64, Rng)", "ss_rng_gamma")
        .doc("A draw from the gamma distribution with that shape and scale, and the next generator."),
    call("Rng", "beta(a: F64, b: F64) -> (F64, Rng)", "ss_rng_beta")
        .doc("A draw from the beta distribution with the shapes `a` and `b`, and the next generator."),
    call("Rng", "weighted(ws: List[F64]) -> (Int, Rng)", "ss_rng_weighted")
        .doc("A position in `ws`, each as likely as its share of the weights, with the next generator."),
    call("Rng", "split() -> (Rng, Rng)", "ss_rng_split")
        .doc("Two generators whose draws are independent of each other."),
    call("Rng", "stream(k: Int) -> Rng", "ss_rng_stream")
        .doc("An independent generator for each number `k`."),
];
