//! The small files that an option may name: a cost matrix, listed pairs, and coefficients.

use std::collections::HashMap;

use ndarray::{Array1, Array2};

use crate::cost::Mahalanobis;
use crate::data::{Column, Table, fold_name};
use crate::error::{PipelineError, Result};
use crate::metric::Pair;
use crate::solve::Linear;

/// Λ as a square table of numbers, with or without names around it.
pub(super) fn read_cost(path: &str) -> Result<Mahalanobis> {
    let matrix = Table::read(path)?.to_array();
    matrix.and_then(|matrix| Mahalanobis::new(&matrix)).map_err(|fault| fault.in_file(path))
}

/// Lines of two row numbers and whether the rows are similar.
pub(super) fn read_pairs(path: &str) -> Result<Vec<Pair>> {
    pairs(&Table::read(path)?).map_err(|fault| fault.in_file(path))
}

fn pairs(table: &Table) -> Result<Vec<Pair>> {
    let fault = |row: usize| PipelineError::PairLine { line: table.line(row).unwrap_or(1) };
    if table.names().len() != 3 {
        return Err(fault(0).into());
    }
    let (first, second) =
        (table.numbers(&Column::Position(1))?, table.numbers(&Column::Position(2))?);
    let index = |number: f64| (number >= 1.0 && number.fract() == 0.0).then(|| number as usize - 1);
    let pair = |row: usize, kind: &str| {
        let similar = match kind {
            "similar" | "true" | "yes" | "1" => true,
            "dissimilar" | "false" | "no" | "0" | "-1" => false,
            _ => return None,
        };
        Some(Pair { first: index(first[row])?, second: index(second[row])?, similar })
    };
    let kinds = table.words(&Column::Position(3))?;
    kinds
        .iter()
        .enumerate()
        .map(|(row, kind)| Ok(pair(row, kind).ok_or_else(|| fault(row))?))
        .collect()
}

/// One line of coefficients for each score. A header names their features and the `intercept`,
/// and what it leaves out is zero. Without one, the features come in order, then any intercept.
pub(super) fn coefficients(table: &Table, features: &[String]) -> Result<Linear> {
    let (values, width) = (table.to_array()?, features.len());
    let found = values.ncols();
    let places: Vec<usize> = if table.has_header() {
        let known: HashMap<&str, usize> = features.iter().map(String::as_str).zip(0..).collect();
        // Another case or spacing will do, as for columns.
        let alike =
            |name: &str| features.iter().position(|known| fold_name(known) == fold_name(name));
        let place = |name: &String| {
            let intercept = name.trim_matches(['(', ')']).eq_ignore_ascii_case("intercept");
            (known
                .get(name.as_str())
                .copied()
                .or(intercept.then_some(width))
                .or_else(|| alike(name)))
            .ok_or_else(|| PipelineError::UnknownFeature { name: name.clone() })
        };
        table.names()[table.names().len() - found..].iter().map(place).collect::<Result<_, _>>()?
    } else if found == width || found == width + 1 {
        (0..found).collect()
    } else {
        return Err(PipelineError::CoefficientCount { found, features: width }.into());
    };
    let mut coefficients = Array2::zeros((values.nrows(), width));
    let mut intercepts = Array1::zeros(values.nrows());
    for (column, place) in values.columns().into_iter().zip(places) {
        if place < width {
            coefficients.column_mut(place).assign(&column);
        } else {
            intercepts.assign(&column);
        }
    }
    Ok(Linear { coefficients, intercepts })
}
