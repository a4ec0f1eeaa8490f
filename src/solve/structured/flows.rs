//! The certificate of a multinomial fit.
//!
//! Give each row a distribution P over the classes, and let Gₖ = mean (1[y = k] − Pₖ)·x. Suppose
//! that each class's residuals sum to zero, and that G is the net effect of *flows* between pairs
//! of classes whose lengths add up to at most the radius. Then no model has a worst-case loss
//! below the mean entropy of P. A solver's P and flows are mended until that holds.

use ndarray::{Array1, Array2, Axis, aview1};

use super::Context;
use crate::linalg::vector::{add_scaled, norm};
use crate::solve::{Certificate, Solution, Targets};

/// Two classes, the higher first.
pub(super) type Pair = [usize; 2];

pub(super) fn pairs(classes: usize) -> impl Iterator<Item = Pair> {
    (1..classes).flat_map(|high| (0..high).map(move |low| [high, low]))
}

/// Each row's mass times 1[y = class] − P.
pub(super) fn residual(targets: &Targets, probabilities: &Array2<f64>, class: usize) -> Vec<f64> {
    let rows = targets
        .values
        .iter()
        .zip(&targets.masses)
        .zip(probabilities.row(class).to_slice().unwrap_or_default());
    rows.map(|((&own, mass), p)| mass * (f64::from(own == class as f64) - p)).collect()
}

/// The flows that carry these G when every pair takes an equal part.
pub(super) fn even_flows(descents: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let share = (descents.len() as f64).recip();
    let flow = |[high, low]: Pair| {
        descents[high].iter().zip(&descents[low]).map(|(a, b)| share * (a - b)).collect()
    };
    pairs(descents.len()).map(flow).collect()
}

/// Bounds for the model with a block (v, b) for each class.
pub(super) fn certify(
    context: &Context,
    mut blocks: Vec<Vec<f64>>,
    probabilities: &Array2<f64>,
    flows: Vec<Vec<f64>>,
) -> Solution {
    let Context { dual, frame, .. } = *context;
    let (full, classes) = (frame.full(dual.sample.x()), blocks.len());
    let (lower, mut scores) = lower_bound(context, &blocks, probabilities.clone(), &flows);
    let distance = |[high, low]: Pair| {
        let mut difference = blocks[high][..full.columns()].to_vec();
        add_scaled(&mut difference, -1.0, &blocks[low]);
        norm(&difference, frame.exponent)
    };
    let slope = pairs(classes).map(distance).fold(0.0, f64::max);
    let upper = dual.targets.cross_entropy(&mut scores) + dual.ball.radius * slope;
    let certificate = Certificate::new(upper, lower);

    let total = crate::linalg::parallel::sum(blocks.clone());
    blocks.iter_mut().for_each(|block| add_scaled(block, -(classes as f64).recip(), &total));
    Solution::certified(frame.linear(&blocks), slope, certificate, 0)
}

/// The bound, and the scores of `blocks`.
fn lower_bound(
    context: &Context,
    blocks: &[Vec<f64>],
    mut probabilities: Array2<f64>,
    flows: &[Vec<f64>],
) -> (f64, Array2<f64>) {
    let (targets, classes) = (&context.dual.targets, blocks.len());
    if context.dual.intercept {
        balance(targets, &mut probabilities);
    }
    let mut carried = vec![vec![0.0; blocks[0].len() - 1]; classes];
    for ([high, low], flow) in pairs(classes).zip(flows) {
        add_scaled(&mut carried[high], 1.0, flow);
        add_scaled(&mut carried[low], -1.0, flow);
    }
    // What the flows fail to carry for a class goes between it and the first.
    let (mut length, mut doubt) = (flows.iter().map(|flow| context.length(flow)).sum::<f64>(), 0.0);
    let mut scores = Array2::zeros(probabilities.dim());
    for class in 1..classes {
        let (mut missed, class_doubt, line) =
            context.gradient(&residual(targets, &probabilities, class), &blocks[class]);
        add_scaled(&mut missed, -1.0, &carried[class]);
        length += context.length(&missed);
        doubt += class_doubt;
        scores.row_mut(class).assign(&aview1(&line));
    }
    let radius = context.dual.ball.radius;
    shrink(targets, &mut probabilities, if length > radius { radius / length } else { 1.0 });
    let entropies =
        probabilities.mapv(|p| if p > 0.0 { -p * p.ln() } else { 0.0 }).sum_axis(Axis(0));
    ((entropies.dot(&aview1(&targets.masses)) - doubt).max(0.0), scores)
}

/// Moves each row's P towards its own class, keeping the given share of the difference.
fn shrink(targets: &Targets, probabilities: &mut Array2<f64>, kept: f64) {
    *probabilities *= kept;
    for (row, &own) in targets.values.iter().enumerate() {
        probabilities[[own as usize, row]] += 1.0 - kept;
    }
}

/// Hands probability from the classes that have more than their share to those that have less.
fn balance(targets: &Targets, probabilities: &mut Array2<f64>) {
    let lacks: Vec<f64> = (0..probabilities.nrows())
        .map(|k| residual(targets, probabilities, k).iter().sum())
        .collect();
    let wanted: f64 = lacks.iter().map(|lack| lack.max(0.0)).sum();
    let mut freed = Array1::zeros(probabilities.ncols());
    for (mut line, &lack) in probabilities
        .rows_mut()
        .into_iter()
        .zip(&lacks)
        .filter(|line| *line.1 < 0.0 && wanted > 0.0)
    {
        let surplus = -lack / line.dot(&aview1(&targets.masses));
        freed.scaled_add(surplus, &line);
        line *= 1.0 - surplus;
    }
    for (mut line, &lack) in
        probabilities.rows_mut().into_iter().zip(&lacks).filter(|line| *line.1 > 0.0)
    {
        line.scaled_add(lack / wanted, &freed);
    }
}
