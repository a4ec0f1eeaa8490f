//! The conic program as a value that a user hands to Clarabel.

use std::assert_matches;

use approx::assert_relative_eq;
use clarabel::algebra::CscMatrix;
use clarabel::solver::{DefaultSettings, DefaultSolver, IPSolver, SupportedConeT};
use ndarray::{Array1, Array2, array};
use wdro::cost::{Embedded, IdentityMap, LqNorm, Mahalanobis, Squares};
use wdro::error::ConicError;
use wdro::learn::Progress;
use wdro::solve::{Cone, ConicProgram, Dual};
use wdro::{Ball, Error, Estimator, Euclidean, Loss, Matrix, Order, Sample, Solver};

use crate::support::{gaussian, rng};

fn rows() -> (Array2<f64>, Array1<f64>) {
    let x = gaussian(&mut rng(3), 30, 3);
    (&x.slice(ndarray::s![.., ..2]) * 3.0 + 20.0, (&x.column(0) + &x.column(2)).signum())
}

/// Solves the program from its public parts alone.
fn solve_by_hand(program: &ConicProgram) -> Vec<f64> {
    let dense = program.matrix().to_dense();
    let a = CscMatrix::from(dense.rows().into_iter().map(|row| row.to_slice().unwrap()));
    let cone = |&cone: &Cone| match cone {
        Cone::Zero(size) => SupportedConeT::ZeroConeT(size),
        Cone::Nonnegative(size) => SupportedConeT::NonnegativeConeT(size),
        Cone::SecondOrder(size) => SupportedConeT::SecondOrderConeT(size),
        Cone::Power(exponent) => SupportedConeT::PowerConeT(exponent),
        _ => SupportedConeT::ExponentialConeT(),
    };
    let cones: Vec<_> = program.cones().iter().map(cone).collect();
    let (p, q) = (CscMatrix::zeros((a.n, a.n)), program.objective());
    let settings = DefaultSettings { verbose: false, ..DefaultSettings::default() };
    let mut solver = DefaultSolver::new(&p, q, &a, program.offsets(), &cones, settings).unwrap();
    solver.solve();
    solver.solution.x
}

#[test]
fn its_optimum_is_that_of_the_dual() {
    let (x, y) = rows();
    let models = [
        (Loss::Logistic, Order::One),
        (Loss::Hinge, Order::Two),
        (Loss::Squared, Order::Two),
        (Loss::Quantile(0.3), Order::One),
    ];
    for (loss, order) in models {
        let ball = Ball::new(LqNorm::new(3.0).unwrap(), order, 0.2);
        let dual = Dual::new(Sample::new(&x, &y).unwrap(), loss, ball).unwrap();
        let (program, optimum) = (dual.conic_program().unwrap(), dual.solve(Solver::Auto).unwrap());
        let point = solve_by_hand(&program);
        let attained = dual.worst_case_loss(&program.coefficients_at(&point).unwrap()).unwrap();
        assert!(!program.is_relaxation());
        for value in
            [program.objective_at(&point).unwrap(), attained, program.solve().unwrap().objective]
        {
            assert_relative_eq!(value, optimum.objective, epsilon = 2e-6);
        }
        let short = program.coefficients_at(&point[1..]);
        assert_matches!(short, Err(Error::Conic(ConicError::PointSize { .. })));
    }
}

#[test]
fn the_logistic_loss_at_order_two_starts_from_a_relaxation() {
    let ((x, y), ball) = (rows(), Ball::new(Euclidean, Order::Two, 0.5));
    let dual = Dual::new(Sample::new(&x, &y).unwrap(), Loss::Logistic, ball).unwrap();
    let program = dual.conic_program().unwrap();
    assert!(program.is_relaxation());
    let relaxed = program.objective_at(&solve_by_hand(&program)).unwrap();
    assert!(relaxed < program.solve().unwrap().objective - 1e-3);
}

#[test]
fn a_local_metric_that_never_varies_is_its_matrix() {
    let ((x, y), metric) = (rows(), Mahalanobis::new(&array![[2.0, 1.0], [1.0, 3.0]]).unwrap());
    let local = Embedded::new(IdentityMap, metric.clone(), 2).unwrap().linearised().unwrap();
    for loss in [Loss::Hinge, Loss::Squared] {
        let dual = |ball| Dual::new(Sample::new(&x, &y).unwrap(), loss, ball).unwrap();
        let expected =
            dual(Ball::new(metric.clone(), Order::Two, 0.5)).solve(Solver::Auto).unwrap();
        let dual = dual(Ball::new(local.clone(), Order::Two, 0.5));
        let program = dual.conic_program().unwrap();
        let found = program.objective_at(&solve_by_hand(&program)).unwrap();
        assert_relative_eq!(found, expected.objective, epsilon = 2e-6);
    }
}

#[test]
fn it_describes_itself() {
    let (x, y) = (array![[-2.0], [-1.0], [1.0], [2.0]], [0.0, 0.0, 1.0, 1.0]);
    let ball = Ball::new(Euclidean, Order::One, 0.1);
    let dual = Dual::new(Sample::new(&x, &y).unwrap(), Loss::Logistic, ball).unwrap();
    let expected = "conic form of the logistic loss at order 1, radius 0.1
minimise q·x subject to b − Ax in K
A: 34 constraints × 19 variables, 42 entries
K: 1 × zero, 4 constraints
K: 1 × nonnegative, 4 constraints
K: 1 × second-order, 2 constraints
K: 8 × exponential, 24 constraints";
    assert_eq!(dual.conic_program().unwrap().to_string(), expected);
}

#[test]
fn a_feature_map_has_no_conic_form() {
    let ((x, y), metric) = (rows(), Mahalanobis::from_diagonal(&[1.0; 4]).unwrap());
    let ball = Ball::new(Embedded::new(Squares, metric, 2).unwrap(), Order::Two, 0.1);
    let dual = Dual::new(Sample::new(&x, &y).unwrap(), Loss::Logistic, ball).unwrap();
    assert_matches!(dual.solve(Solver::Conic), Err(Error::Conic(ConicError::NoConicForm)));
}

#[test]
fn a_program_that_is_too_large_is_refused() {
    let side = 5000;
    let (starts, columns) = (Vec::from_iter(0..=side), Vec::from_iter(0..side as u32));
    let x = Matrix::sparse(side, starts, columns, vec![1.0; side]).unwrap();
    let y = Array1::from_shape_fn(side, |row| (row % 2) as f64);
    let outcome = Estimator::logistic(Euclidean).solver(Solver::Conic).fit(x, &y);
    assert_matches!(outcome, Err(Error::Conic(ConicError::TooLarge { found: 5000, .. })));
}

#[test]
fn a_fit_can_be_cancelled() {
    let ((x, y), progress) = (rows(), Progress::default());
    progress.cancel();
    let outcome =
        Estimator::logistic(Euclidean).solver(Solver::Conic).progress(progress).fit(&x, &y);
    assert_matches!(outcome, Err(Error::Cancelled));
}
