//! The bundled tables and seeded random ones.

use ndarray::{Array1, Array2, Axis, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use wdro::Matrix;

/// The path of a bundled table, given without its extension.
pub fn dataset_path(name: &str) -> String {
    format!("{}/datasets/{name}.csv", env!("CARGO_MANIFEST_DIR"))
}

/// A bundled table as features and last column, read without the crate's own reader.
pub fn dataset(name: &str) -> (Array2<f64>, Array1<f64>) {
    let text = std::fs::read_to_string(dataset_path(name)).unwrap();
    let rows = text.lines().skip(1);
    let cells: Vec<f64> =
        rows.clone().flat_map(|row| row.split(',')).map(|cell| cell.parse().unwrap()).collect();
    let count = rows.count();
    let table = Array2::from_shape_vec((count, cells.len() / count), cells).unwrap();
    (table.slice(s![.., ..-1]).to_owned(), table.slice(s![.., -1]).to_owned())
}

/// A bundled table with its features as z-scores, to which the reference values refer.
pub fn standardised(name: &str) -> (Array2<f64>, Array1<f64>) {
    let (x, y) = dataset(name);
    ((&x - x.mean_axis(Axis(0)).unwrap()) / x.std_axis(Axis(0), 0.0), y)
}

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// Independent standard normal entries.
pub fn gaussian(rng: &mut impl RngExt, rows: usize, columns: usize) -> Array2<f64> {
    Array2::from_shape_simple_fn((rows, columns), || rng.sample(StandardNormal))
}

/// The entries of `x` that are not zero.
pub fn sparse(x: &Array2<f64>) -> Matrix<'static> {
    sparse_of_width(x, x.ncols())
}

/// [`sparse`], with empty columns up to this width.
pub fn sparse_of_width(x: &Array2<f64>, width: usize) -> Matrix<'static> {
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in x.rows() {
        for (column, &value) in row.iter().enumerate().filter(|entry| *entry.1 != 0.0) {
            columns.push(column as u32);
            values.push(value);
        }
        starts.push(values.len());
    }
    Matrix::sparse(width, starts, columns, values).unwrap()
}
