//! The rows of random numbers.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "rand(seed: Int) -> (Int, Int)", "ss_rand"),
    call(GLOBAL, "rand_int(seed: Int, lo: Int, hi: Int) -> (Int, Int)", "ss_rand_int"),
    call(GLOBAL, "rand_f64(seed: Int) -> (F64, Int)", "ss_rand_f64"),
    call(GLOBAL, "rand_uniform(seed: Int, lo: F64, hi: F64) -> (F64, Int)", "ss_rand_uniform"),
    call(GLOBAL, "rand_bool(seed: Int, p: F64) -> (Bool, Int)", "ss_rand_bool"),
    call(GLOBAL, "rand_normal(seed: Int, mean: F64, sd: F64) -> (F64, Int)", "ss_rand_normal"),
    call(GLOBAL, "rand_exp(seed: Int, rate: F64) -> (F64, Int)", "ss_rand_exp"),
    call(GLOBAL, "rand_binomial(seed: Int, n: Int, p: F64) -> (Int, Int)", "ss_rand_binomial"),
    call(GLOBAL, "rand_poisson(seed: Int, mean: F64) -> (Int, Int)", "ss_rand_poisson"),
    call(GLOBAL, "rand_geometric(seed: Int, p: F64) -> (Int, Int)", "ss_rand_geometric"),
    call(GLOBAL, "rand_gamma(seed: Int, shape: F64, scale: F64) -> (F64, Int)", "ss_rand_gamma"),
    call(GLOBAL, "rand_beta(seed: Int, a: F64, b: F64) -> (F64, Int)", "ss_rand_beta"),
    call(GLOBAL, "rand_weighted(seed: Int, ws: List[F64]) -> (Int, Int)", "ss_rand_weighted"),
    call("List[A]", "shuffle(seed: Int) -> List[A]", "ss_list_shuffle"),
    call("List[A]", "choice(seed: Int) -> Opt[A]", "ss_list_choice"),

    call(GLOBAL, "rng(seed: Int) -> Rng", "ss_rng"),
    call("Rng", "next() -> (Int, Rng)", "ss_rng_next"),
    call("Rng", "int(lo: Int, hi: Int) -> (Int, Rng)", "ss_rng_int"),
    call("Rng", "f64() -> (F64, Rng)", "ss_rng_f64"),
    call("Rng", "uniform(lo: F64, hi: F64) -> (F64, Rng)", "ss_rng_uniform"),
    call("Rng", "bool(p: F64) -> (Bool, Rng)", "ss_rng_bool"),
    call("Rng", "normal(mean: F64, sd: F64) -> (F64, Rng)", "ss_rng_normal"),
    call("Rng", "exp(rate: F64) -> (F64, Rng)", "ss_rng_exp"),
    call("Rng", "binomial(n: Int, p: F64) -> (Int, Rng)", "ss_rng_binomial"),
    call("Rng", "poisson(mean: F64) -> (Int, Rng)", "ss_rng_poisson"),
    call("Rng", "geometric(p: F64) -> (Int, Rng)", "ss_rng_geometric"),
    call("Rng", "gamma(shape: F64, scale: F64) -> (F64, Rng)", "ss_rng_gamma"),
    call("Rng", "beta(a: F64, b: F64) -> (F64, Rng)", "ss_rng_beta"),
    call("Rng", "weighted(ws: List[F64]) -> (Int, Rng)", "ss_rng_weighted"),
    call("Rng", "split() -> (Rng, Rng)", "ss_rng_split"),
    call("Rng", "stream(k: Int) -> Rng", "ss_rng_stream"),
];
