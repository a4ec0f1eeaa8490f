//! The conic form, and the two solvers held against each other and against reference values.

mod pitfalls;
mod program;
mod random;
mod reference;

use wdro::solve::{Dual, Solution};
use wdro::{Certificate, Solver};

/// Each solver, and how far from the optimum it may be.
const SOLVERS: [(Solver, f64); 2] = [(Solver::Auto, 1e-7), (Solver::Conic, 2e-6)];

fn bounds(solution: &Solution) -> Certificate {
    solution.certificate.expect("a norm gives a certificate")
}

/// Checks both solvers against a known optimum, relative to it if that is above one.
fn assert_optimum(dual: &Dual, optimum: f64, name: &str) {
    for (solver, tolerance) in SOLVERS {
        let solution =
            dual.solve(solver).unwrap_or_else(|error| panic!("{name}, {solver}: {error}"));
        let (found, allowed) = (bounds(&solution), tolerance * optimum.max(1.0));
        let context = format!("{name}, {solver}: {found:?} against {optimum}");
        assert!((solution.objective - optimum).abs() <= allowed, "{context}");
        let evaluated = dual.worst_case_loss(&solution.linear).unwrap();
        assert!((evaluated - solution.objective).abs() <= 0.5 * allowed, "{context}: {evaluated}");
        assert!(found.gap.abs() <= 2e-6 * optimum.max(1.0), "{context}");
    }
}

/// Solves with both solvers, checks that each lower bound is below both upper bounds and that
/// those agree, and returns the answers.
fn agreed(dual: &Dual) -> Result<[Solution; 2], String> {
    let solutions = match SOLVERS.map(|(solver, _)| dual.solve(solver)) {
        [Ok(auto), Ok(conic)] => [auto, conic],
        outcomes => {
            let [auto, conic] = outcomes.map(|outcome| outcome.map(|found| found.objective));
            return Err(format!("auto gives {auto:?} and conic gives {conic:?}"));
        }
    };
    let [auto, conic] = solutions.each_ref().map(bounds);
    let scale = auto.upper.max(1.0);
    let is_ordered = auto.lower.max(conic.lower) <= auto.upper.min(conic.upper) + 1e-10 * scale;
    if is_ordered && (auto.upper - conic.upper).abs() <= 2e-6 * scale {
        Ok(solutions)
    } else {
        Err(format!("auto has {auto:?} but conic has {conic:?}"))
    }
}
