//! Running Clarabel so that it neither prints nor panics.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use clarabel::algebra::CscMatrix;
use clarabel::solver::{DefaultInfo, DefaultSettings, DefaultSolver, IPSolver, SupportedConeT};

use super::builder::{Cone, StandardForm};
use crate::learn::Progress;

/// The settings that decide whether Clarabel stalls on a given program.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tuning {
    /// How much of the way to the boundary a step may go.
    step: f64,
    equilibrate: bool,
    regularisation: f64,
    /// The factor of the objective, whose multipliers are otherwise the rows' tiny masses.
    emphasis: f64,
    tolerance: f64,
}

/// What to try, in order. The first is nearly always enough.
pub(super) const TUNINGS: [Tuning; 5] = [
    Tuning { step: 0.95, equilibrate: true, regularisation: 1e-8, emphasis: 1e2, tolerance: 1e-8 },
    Tuning { step: 0.8, equilibrate: true, regularisation: 1e-10, emphasis: 1e2, tolerance: 1e-10 },
    Tuning { step: 0.9, equilibrate: false, regularisation: 1e-8, emphasis: 1.0, tolerance: 1e-11 },
    Tuning {
        step: 0.99,
        equilibrate: true,
        regularisation: 1e-12,
        emphasis: 1.0,
        tolerance: 1e-12,
    },
    Tuning {
        step: 0.6,
        equilibrate: false,
        regularisation: 1e-12,
        emphasis: 1e4,
        tolerance: 1e-12,
    },
];

/// Where Clarabel stops, whatever its status, and after how many steps; nothing if it fails.
pub(super) fn run(
    form: &StandardForm,
    tuning: Tuning,
    progress: &Progress,
) -> Option<(Vec<f64>, usize)> {
    let settings = DefaultSettings {
        verbose: false,
        max_threads: 1,
        max_iter: 300,
        tol_gap_abs: tuning.tolerance,
        tol_gap_rel: tuning.tolerance,
        tol_feas: tuning.tolerance,
        // Steps this short go on for hundreds of iterations and gain nothing.
        min_terminate_step_length: 0.01,
        max_step_fraction: tuning.step,
        equilibrate_enable: tuning.equilibrate,
        static_regularization_constant: tuning.regularisation,
        ..DefaultSettings::default()
    };
    let (rows, columns) = (form.a.rows(), form.a.columns());
    let (mut is, mut js, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for (i, row) in form.a.iter().enumerate() {
        for (j, value) in row.entries() {
            is.push(i);
            js.push(j);
            values.push(value);
        }
    }
    let q: Vec<f64> = form.q.iter().map(|factor| factor * tuning.emphasis).collect();
    let cones: Vec<_> = form.cones.iter().map(|&cone| translate(cone)).collect();
    let progress = progress.clone();
    let (point, steps) = contained(|| {
        let a = CscMatrix::new_from_triplets(rows, columns, is, js, values);
        let p = CscMatrix::zeros((columns, columns));
        let mut solver = DefaultSolver::new(&p, &q, &a, &form.b, &cones, settings).ok()?;
        solver.set_termination_callback(move |_: &DefaultInfo<f64>| progress.check().is_err());
        solver.solve();
        Some((solver.solution.x, solver.solution.iterations as usize))
    })?;
    point.iter().all(|value| value.is_finite()).then_some((point, steps))
}

fn translate(cone: Cone) -> SupportedConeT<f64> {
    match cone {
        Cone::Zero(size) => SupportedConeT::ZeroConeT(size),
        Cone::Nonnegative(size) => SupportedConeT::NonnegativeConeT(size),
        Cone::SecondOrder(size) => SupportedConeT::SecondOrderConeT(size),
        Cone::Exponential => SupportedConeT::ExponentialConeT(),
        Cone::Power(exponent) => SupportedConeT::PowerConeT(exponent),
    }
}

/// The result of `job`, or nothing if it panics, as Clarabel does when an iterate leaves a cone.
fn contained<T>(job: impl FnOnce() -> Option<T>) -> Option<T> {
    thread_local!(static INSIDE: Cell<bool> = const { Cell::new(false) });
    // Only the hook can keep a panic from printing. Any other still reaches the previous hook.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !INSIDE.get() {
                previous(panic);
            }
        }));
    });
    INSIDE.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(job));
    INSIDE.set(false);
    result.ok().flatten()
}

#[cfg(test)]
mod tests {
    use super::contained;

    #[test]
    fn a_panic_becomes_no_answer() {
        assert_eq!(contained(|| -> Option<u8> { panic!("not in the cone") }), None);
        assert_eq!(contained(|| Some(1)), Some(1));
    }
}
