//! A cost as the search sees it: checked values and gradients, and second derivatives.

use crate::cost::{Factor, FeatureMap, Structure, TransportCost, pulled_metric};
use crate::error::{Result, VaryingError};
use crate::linalg::vector::{add_scaled, dot, scale};
use crate::solve::varying::curvature::Definite;
use crate::solve::varying::table::{Row, Table};

/// The step of a finite difference, as a share of the feature's spread.
const DIFFERENCE: f64 = 1e-6;

pub(super) struct Terrain<'a> {
    pub table: &'a Table<'a>,
    cost: &'a dyn TransportCost,
    embedding: Option<Embedding<'a>>,
}

/// The parts of a cost ‖Φ(u) − Φ(x)‖²_Λ, which give its derivatives far sooner than its methods.
struct Embedding<'a> {
    map: &'a dyn FeatureMap,
    factor: &'a Factor,
    side: usize,
    /// 2Λ, row after row.
    doubled: Vec<f64>,
}

impl Embedding<'_> {
    /// The cost of a move, and its gradient in Φ(`to`).
    fn outer(&self, from: &[f64], to: &[f64]) -> (f64, Vec<f64>) {
        let (mut step, mut image) = (vec![0.0; self.side], vec![0.0; self.side]);
        self.map.apply(to, &mut step);
        self.map.apply(from, &mut image);
        add_scaled(&mut step, -1.0, &image);
        image.copy_from_slice(&step);
        self.factor.apply_function(&mut image, |root| 2.0 * root * root);
        (0.5 * dot(&step, &image).abs(), image)
    }

    /// 2JᵀΛJ at `point`.
    fn metric(&self, point: &[f64]) -> Vec<f64> {
        pulled_metric(self.map, &self.doubled, point)
    }
}

impl<'a> Terrain<'a> {
    pub fn new(table: &'a Table<'a>) -> Self {
        let cost = &*table.dual.ball.cost;
        let embedding = match cost.structure() {
            Structure::Embedded(map, factor) => {
                let side = map.features(table.width);
                let row = |j: usize| {
                    let mut row: Vec<f64> = (0..side).map(|k| f64::from(j == k)).collect();
                    factor.apply_function(&mut row, |root| 2.0 * root * root);
                    row
                };
                Some(Embedding { map, factor, side, doubled: (0..side).flat_map(row).collect() })
            }
            _ => None,
        };
        Self { table, cost, embedding }
    }

    /// The cost of moving `row` to `point`, which is infinite if that is out of reach.
    pub fn value(&self, row: &Row, point: &[f64]) -> Result<f64> {
        let home = self.table.home(row);
        let value = match &self.embedding {
            Some(embedding) => embedding.outer(home, point).0,
            None => self.cost.squared_distance(home, point),
        };
        checked(row, value)
    }

    /// [`Self::value`], and its gradient if it is finite.
    pub fn slope(&self, row: &Row, point: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let home = self.table.home(row);
        let value = match &self.embedding {
            Some(embedding) => {
                let (value, outer) = embedding.outer(home, point);
                embedding.map.pull_back(point, &outer, gradient);
                value
            }
            None => {
                self.cost.gradient(home, point, gradient);
                self.cost.squared_distance(home, point)
            }
        };
        if checked(row, value)?.is_finite() && dot(gradient, gradient).is_nan() {
            return Err(VaryingError::Gradient { row: row.source }.into());
        }
        Ok(value)
    }

    /// The Hessian of the cost at `point`, row after row, by differences of the gradient.
    pub fn hessian(&self, row: &Row, point: &[f64]) -> Vec<f64> {
        let (home, width) = (self.table.home(row), point.len());
        let outer = self.embedding.as_ref().map(|embedding| embedding.outer(home, point).1);
        // Of an embedded cost, only the bending of Φ is left to the differences.
        let gradient =
            |point: &[f64], out: &mut [f64]| match self.embedding.as_ref().zip(outer.as_ref()) {
                Some((embedding, outer)) => embedding.map.pull_back(point, outer, out),
                None => self.cost.gradient(home, point, out),
            };
        let (mut here, mut there, mut nudged) =
            (vec![0.0; width], vec![0.0; width], point.to_vec());
        gradient(point, &mut here);
        let mut hessian = match &self.embedding {
            Some(embedding) => embedding.metric(point),
            None => vec![0.0; width * width],
        };
        for (j, out) in hessian.chunks_mut(width).enumerate() {
            nudged[j] += (DIFFERENCE * self.table.spreads[j]).max(1e-12 * point[j].abs());
            gradient(&nudged, &mut there);
            add_scaled(&mut there, -1.0, &here);
            add_scaled(out, (nudged[j] - point[j]).recip(), &there);
            nudged[j] = point[j];
        }
        hessian
    }

    /// The cost's curvature in each feature as `row` sets out. This is also where a cost that
    /// makes no sense at the row is refused.
    pub fn stiffness(&self, row: &Row) -> Result<Vec<f64>> {
        let (home, width) = (self.table.home(row), self.table.width);
        let staying = self.slope(row, home, &mut vec![0.0; width])?;
        if let Some(embedding) = &self.embedding {
            let metric = embedding.metric(home);
            Definite::new(&metric, width).ok_or(VaryingError::Singular { row: row.source })?;
            return Ok(metric.into_iter().step_by(width + 1).collect());
        }
        let (mut point, mut stiffness) = (home.to_vec(), Vec::with_capacity(width));
        for (j, spread) in self.table.spreads.iter().enumerate() {
            let mut cheapest = f64::INFINITY;
            // The cheapest way that is open, and at a longer reach if short moves are free.
            for step in [0.1, -0.1, 10.0, -10.0].map(|share| share * spread) {
                point[j] = home[j] + step;
                if cheapest == f64::INFINITY || step.abs() < *spread {
                    let curvature = self.value(row, &point)? / (step * step);
                    cheapest = if curvature > 0.0 { cheapest.min(curvature) } else { cheapest };
                }
            }
            if self.value(row, &point)? == 0.0 {
                return Err(VaryingError::Unbounded { row: row.source }.into());
            }
            if staying > 1e-9 * cheapest * spread * spread {
                return Err(VaryingError::Value { row: row.source, value: staying }.into());
            }
            point[j] = home[j];
            stiffness.push(cheapest.min(1e150));
        }
        scale(&mut stiffness, 2.0);
        Ok(stiffness)
    }
}

fn checked(row: &Row, value: f64) -> Result<f64> {
    if value >= 0.0 {
        Ok(value)
    } else {
        Err(VaryingError::Value { row: row.source, value }.into())
    }
}
