//! A worst-case distribution as weighted rows.
//!
//! Under a norm each is a row of the sample and a step along one of a few directions, so wide or
//! sparse data needs no second table until somebody asks for one.

use ndarray::Array2;

use crate::error::Result;
use crate::learn::Sample;
use crate::linalg::Matrix;
use crate::linalg::vector::add_scaled;
use crate::solve::Dual;
use crate::solve::varying::Move;

/// Part or all of a row's mass, and what the adversary does with it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MovedRow {
    /// The row of the sample that it comes from.
    pub source: usize,
    /// Its probability. The weights of a distribution sum to one.
    pub weight: f64,
    /// Its target, after any flip.
    pub target: f64,
    /// Whether its label was flipped.
    pub flipped: bool,
    /// How far its features moved, as the cost measures it.
    pub length: f64,
    /// Which of the plan's routes it took.
    pub(super) route: usize,
}

/// The adversary's choice, apart from the features that it starts from.
#[derive(Debug, Clone)]
pub(super) struct Plan {
    pub rows: Vec<MovedRow>,
    pub routes: Routes,
    /// The expected loss on `rows`.
    pub loss: f64,
    pub attained: bool,
}

#[derive(Debug, Clone)]
pub(super) enum Routes {
    /// Moves of length one, which the rows share.
    Directions(Vec<Vec<f64>>),
    /// Where each row ends.
    Places(Vec<Vec<f64>>),
}

impl Plan {
    /// Leaves each row that has weight where it is.
    pub fn unmoved(dual: &Dual, loss: f64) -> Self {
        let rows = dual.targets.masses.iter().zip(dual.sample.y()).enumerate();
        let rows = rows.map(|(source, (&weight, &target))| MovedRow {
            source,
            weight,
            target,
            flipped: false,
            length: 0.0,
            route: 0,
        });
        let rows = rows.filter(|row| row.weight > 0.0).collect();
        Self { rows, routes: Routes::Directions(Vec::new()), loss, attained: true }
    }

    /// The moves under a cost that varies, where the worst case is `supremum`.
    pub fn of_moves(dual: &Dual, moves: Vec<Move<Vec<f64>>>, supremum: f64) -> Self {
        let loss: f64 = moves.iter().map(|step| step.mass * step.loss).sum();
        let row = |(route, step): (usize, Move<Vec<f64>>)| {
            let Move { source, mass: weight, flipped, place, cost, .. } = step;
            let own = dual.sample.y()[source];
            let target = if flipped { other_class(dual, own) } else { own };
            (MovedRow { source, weight, target, flipped, length: cost.sqrt(), route }, place)
        };
        let (rows, places) = moves.into_iter().enumerate().map(row).unzip();
        let attained = supremum - loss <= 1e-7 * supremum;
        Self { rows, routes: Routes::Places(places), loss, attained }
    }

    /// Gives `mass` of the row at `index`, or all that it has, the fate of `changed`.
    pub fn divert(&mut self, index: usize, mass: f64, changed: MovedRow) {
        let row = &mut self.rows[index];
        if mass >= row.weight {
            *row = MovedRow { weight: row.weight, ..changed };
        } else if mass > 0.0 {
            row.weight -= mass;
            self.rows.push(MovedRow { weight: mass, ..changed });
        }
    }
}

/// What a flip makes of `target`.
pub(super) fn other_class(dual: &Dual, target: f64) -> f64 {
    let classes = &dual.targets.classes;
    classes[usize::from(target == classes[0])]
}

/// The distribution in the ball on which a model does worst.
#[derive(Debug, Clone)]
pub struct WorstCase<'a> {
    x: Matrix<'a>,
    plan: Plan,
    supremum: f64,
}

impl<'a> WorstCase<'a> {
    pub(super) fn new(x: Matrix<'a>, mut plan: Plan, supremum: f64) -> Self {
        plan.rows.sort_by_key(|row| row.source);
        Self { x, plan, supremum }
    }

    /// The rows, in the order of the sample. One whose mass is split appears twice, and one of
    /// weight zero not at all.
    pub fn rows(&self) -> &[MovedRow] {
        &self.plan.rows
    }

    /// Where one of [`Self::rows`] ends up.
    ///
    /// # Panics
    /// If `index` is not below the number of rows.
    pub fn features(&self, index: usize) -> Vec<f64> {
        let row = self.plan.rows[index];
        let directions = match &self.plan.routes {
            Routes::Places(places) => return places[row.route].clone(),
            Routes::Directions(directions) => directions,
        };
        let mut features = vec![0.0; self.x.columns()];
        self.x.row(row.source).entries().for_each(|(column, value)| features[column] = value);
        if row.length > 0.0 {
            add_scaled(&mut features, row.length, &directions[row.route]);
        }
        features
    }

    /// All the rows with their targets and weights, as a dense table.
    pub fn to_sample(&self) -> Result<Sample<'static>> {
        crate::error::Limit::Cells.check(self.rows().len().saturating_mul(self.x.columns()))?;
        let mut x = Array2::zeros((self.rows().len(), self.x.columns()));
        for (index, mut row) in x.rows_mut().into_iter().enumerate() {
            row.assign(&ndarray::aview1(&self.features(index)));
        }
        let column = |field: fn(&MovedRow) -> f64| self.rows().iter().map(field).collect();
        Sample::from_parts(x.into(), column(|row| row.target), Some(column(|row| row.weight)))
    }

    /// The model's expected loss on these rows.
    pub fn loss(&self) -> f64 {
        self.plan.loss
    }

    /// The worst-case loss over the whole ball.
    pub fn supremum(&self) -> f64 {
        self.supremum
    }

    /// Whether any distribution attains the supremum, in which case this one does. At order 1 it
    /// may only be approached, by sending ever less mass ever farther.
    pub fn is_attained(&self) -> bool {
        self.plan.attained
    }

    /// How far [`Self::loss`] falls short of a supremum that is not attained: under 1% of it.
    pub fn shortfall(&self) -> f64 {
        if self.plan.attained { 0.0 } else { (self.supremum - self.plan.loss).max(0.0) }
    }
}
