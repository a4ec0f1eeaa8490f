//! The certificate of a multinomial fit.
//!
//! Give each row a distribution P over the classes, and let Gₖ = mean (1[y = k] − Pₖ)·x. Suppose
//! that each class's residuals sum to zero, and that G is the net effect of *flows* between pairs
//! of classes whose lengths add up to at most the radius. Then no model has a worst-case loss
//! below the mean entropy of P. A solver's P and flows are mended until that holds.

use nalgebra::{DMatrix, DVector};
use ndarray::{Array2, Axis};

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
    let mut scores = Array2::zeros(probabilities.dim());
    for (mut line, block) in scores.rows_mut().into_iter().zip(&blocks).skip(1) {
        line.assign(&ndarray::aview1(&full.scores(block)));
    }
    let distance = |[high, low]: Pair| {
        let mut difference = blocks[high][..full.columns()].to_vec();
        add_scaled(&mut difference, -1.0, &blocks[low]);
        norm(&difference, frame.exponent)
    };
    let slope = pairs(classes).map(distance).fold(0.0, f64::max);
    let upper = dual.targets.cross_entropy(&mut scores) + dual.ball.radius * slope;
    let certificate =
        Certificate::new(upper, lower_bound(context, &blocks, probabilities.clone(), &flows));

    let total = crate::linalg::parallel::sum(blocks.clone());
    blocks.iter_mut().for_each(|block| add_scaled(block, -(classes as f64).recip(), &total));
    Solution::certified(frame.linear(&blocks), slope, certificate, 0)
}

fn lower_bound(
    context: &Context,
    blocks: &[Vec<f64>],
    mut probabilities: Array2<f64>,
    flows: &[Vec<f64>],
) -> f64 {
    let (targets, classes) = (&context.dual.targets, blocks.len());
    if context.dual.intercept {
        let kept = balancing_shares(targets, &probabilities);
        shrink(targets, &mut probabilities, |class| kept[class]);
    }
    let mut carried = vec![vec![0.0; blocks[0].len() - 1]; classes];
    for ([high, low], flow) in pairs(classes).zip(flows) {
        add_scaled(&mut carried[high], 1.0, flow);
        add_scaled(&mut carried[low], -1.0, flow);
    }
    // What the flows fail to carry for a class goes between it and the first.
    let (mut length, mut doubt) = (flows.iter().map(|flow| context.length(flow)).sum::<f64>(), 0.0);
    for class in 1..classes {
        let (mut missed, class_doubt) =
            context.gradient(&residual(targets, &probabilities, class), &blocks[class]);
        add_scaled(&mut missed, -1.0, &carried[class]);
        length += context.length(&missed);
        doubt += class_doubt;
    }
    let radius = context.dual.ball.radius;
    shrink(targets, &mut probabilities, |_| if length > radius { radius / length } else { 1.0 });
    let entropies =
        probabilities.mapv(|p| if p > 0.0 { -p * p.ln() } else { 0.0 }).sum_axis(Axis(0));
    (entropies.dot(&ndarray::aview1(&targets.masses)) - doubt).max(0.0)
}

/// Moves each row's P towards its own class, keeping the given share of the difference.
fn shrink(targets: &Targets, probabilities: &mut Array2<f64>, kept: impl Fn(usize) -> f64) {
    for (class, mut line) in probabilities.rows_mut().into_iter().enumerate() {
        for (p, &own) in line.iter_mut().zip(&targets.values) {
            let share = kept(own as usize);
            *p = share * *p + (1.0 - share) * f64::from(own == class as f64);
        }
    }
}

/// The largest shares for [`shrink`] at which each class gives away as much mass as it gets.
fn balancing_shares(targets: &Targets, probabilities: &Array2<f64>) -> Vec<f64> {
    let classes = probabilities.nrows();
    let mut balance = DMatrix::zeros(classes, classes);
    for (class, line) in probabilities.rows().into_iter().enumerate() {
        for ((p, &own), mass) in line
            .iter()
            .zip(&targets.values)
            .zip(&targets.masses)
            .filter(|row| *row.0.1 != class as f64)
        {
            balance[(class, own as usize)] += mass * p;
            balance[(own as usize, own as usize)] -= mass * p;
        }
    }
    // One equation follows from the others, and gives way to a choice of scale.
    balance.row_mut(0).fill(1.0);
    let shares = balance.lu().solve(&DVector::from_fn(classes, |k, _| f64::from(k == 0)));
    let shares = shares.filter(|shares| shares.iter().all(|share| (0.0..=1.0).contains(share)));
    shares.map_or(vec![0.0; classes], |shares| {
        shares.iter().map(|share| share / shares.max()).collect()
    })
}
