//! The prover on hand-built and random IR, with the real Z3 if this was built with it.

mod build;
mod cases;
mod interpret;
mod random;
mod scale;

fn verify(code: &sspur_ir::code::Code) -> Vec<sspur_smt::Verdict> {
    sspur_smt_z3::verifying(|solver| sspur_smt::verify(code, solver)).unwrap()
}

fn prove(unit: &sspur_ir::Unit) -> sspur_smt::Outcome {
    sspur_smt_z3::prove(unit).unwrap()
}
