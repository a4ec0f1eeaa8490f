//! The part of a Hessian that does not come from the rows: diagonals and outer products.
//!
//! Held as a list, it can be added to a matrix or applied to a vector without forming one.

use ndarray::Array2;

use crate::linalg::vector::{add_scaled, dot};

/// Where a short vector stands among the unknowns: once as it is, and perhaps once negated.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Places {
    pub plus: usize,
    pub minus: Option<usize>,
}

impl Places {
    pub fn at(plus: usize) -> Self {
        Self { plus, minus: None }
    }

    /// Each offset with its sign.
    pub fn signed(self) -> impl Iterator<Item = (usize, f64)> {
        std::iter::once((self.plus, 1.0)).chain(self.minus.map(|minus| (minus, -1.0)))
    }
}

/// A vector of the unknowns' length that is zero except at its places.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Spread<'a> {
    values: &'a [f64],
    places: Places,
}

impl<'a> Spread<'a> {
    pub fn new(values: &'a [f64], places: Places) -> Self {
        Self { values, places }
    }

    pub fn dot(self, v: &[f64]) -> f64 {
        self.places.signed().map(|(at, sign)| sign * dot(self.values, &v[at..])).sum()
    }

    pub fn add_to(self, factor: f64, out: &mut [f64]) {
        self.places
            .signed()
            .for_each(|(at, sign)| add_scaled(&mut out[at..], sign * factor, self.values));
    }

    fn entries(self) -> impl Iterator<Item = (usize, f64)> {
        let place = move |(at, sign): (usize, f64)| {
            self.values.iter().enumerate().map(move |(j, x)| (at + j, sign * x))
        };
        self.places.signed().flat_map(place)
    }

    fn get(self, index: usize) -> f64 {
        let value =
            |(at, sign): (usize, f64)| Some(sign * self.values.get(index.checked_sub(at)?)?);
        self.places.signed().filter_map(value).sum()
    }
}

/// A symmetric matrix as a sum of simple ones.
#[derive(Debug, Default)]
pub(crate) struct Terms<'a> {
    diagonals: Vec<(f64, Spread<'a>)>,
    outers: Vec<(f64, Spread<'a>, Spread<'a>)>,
}

impl<'a> Terms<'a> {
    /// Adds weight·Pᵀ·diag(values)·P, where P takes the difference of the places.
    pub fn diagonal(&mut self, weight: f64, values: Spread<'a>) {
        self.diagonals.push((weight, values));
    }

    /// Adds weight·aaᵀ.
    pub fn square(&mut self, weight: f64, a: Spread<'a>) {
        if weight != 0.0 {
            self.outers.push((weight, a, a));
        }
    }

    /// Adds weight·(abᵀ + baᵀ).
    pub fn cross(&mut self, weight: f64, a: Spread<'a>, b: Spread<'a>) {
        if weight != 0.0 {
            self.outers.extend([(weight, a, b), (weight, b, a)]);
        }
    }

    /// Calls `visit` with the row, column and value of each entry of the diagonal terms.
    fn each_diagonal_entry(&self, mut visit: impl FnMut(usize, usize, f64)) {
        for &(weight, spread) in &self.diagonals {
            for (row, row_sign) in spread.places.signed() {
                for (column, sign) in spread.places.signed() {
                    for (j, value) in spread.values.iter().enumerate() {
                        visit(row + j, column + j, weight * row_sign * sign * value);
                    }
                }
            }
        }
    }

    pub fn add_to(&self, matrix: &mut Array2<f64>) {
        let side = matrix.ncols();
        let Some(entries) = matrix.as_slice_mut() else { return };
        self.each_diagonal_entry(|row, column, value| entries[row * side + column] += value);
        for &(weight, left, right) in &self.outers {
            left.entries()
                .for_each(|(row, value)| right.add_to(weight * value, &mut entries[row * side..]));
        }
    }

    pub fn add_product(&self, v: &[f64], out: &mut [f64]) {
        self.each_diagonal_entry(|row, column, value| out[row] += value * v[column]);
        for &(weight, left, right) in &self.outers {
            left.add_to(weight * right.dot(v), out);
        }
    }

    pub fn add_diagonal(&self, out: &mut [f64]) {
        self.each_diagonal_entry(|row, column, value| {
            out[row] += if row == column { value } else { 0.0 }
        });
        for &(weight, left, right) in &self.outers {
            left.entries().for_each(|(row, value)| out[row] += weight * value * right.get(row));
        }
    }
}
