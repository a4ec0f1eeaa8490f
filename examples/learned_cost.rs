//! What a learned cost is worth when only 40 tumours have been diagnosed.
//!
//! The 30 measurements are strongly correlated, and most of their spread is size. The Euclidean
//! cost charges every move alike, so its radius shrinks the direction that parts the classes as
//! much as any other. The learned cost makes that direction dear. Rows that a model is not fitted
//! to can teach the cost too, and teach it better.

use std::sync::Arc;

use ndarray::Axis;
use wdro::experiment::Benchmark;
use wdro::pipeline::{CostChoice, Recipe};
use wdro::{Learner, Result, Sample};

const SPLITS: usize = 200;

fn main() -> Result<()> {
    let tumours = Benchmark::BreastCancer.load(None)?;
    let (x, y) = (tumours.sample().x().to_dense(), tumours.sample().y());
    let take = |rows: &[usize]| {
        let labels = rows.iter().map(|&row| y[row]).collect();
        Sample::from_parts(x.select(Axis(0), rows).into(), labels, None)
    };

    let mut scores = ["Euclidean", "learned from the same 40 rows", "learned from 200 other rows"]
        .map(|name| (name, 0.0, 0.0));
    for split in 0..SPLITS {
        let (training, test) = tumours.split(0, split)?;
        let unused = |row: &usize| !training.contains(row) && !test.contains(row);
        let others: Vec<usize> = (0..y.len()).filter(unused).collect();
        let recipes = [
            Recipe { cost: Some(CostChoice::Euclidean), ..Recipe::default() },
            Recipe::default(),
            Recipe { cost_rows: Some(Arc::new(take(&others)?)), ..Recipe::default() },
        ];
        let (training, test) = (take(&training)?, take(&test)?);
        for (recipe, (_, loss, errors)) in recipes.iter().zip(&mut scores) {
            let quality = recipe.learn(&training, None)?.evaluate(&test)?;
            *loss += quality.loss / SPLITS as f64;
            *errors += quality.accuracy.map_or(f64::NAN, |right| 1.0 - right) / SPLITS as f64;
        }
    }

    println!("{:30}  test loss  errors", "cost");
    for (name, loss, errors) in scores {
        println!("{name:30}{loss:11.3}{:7.1}%", 100.0 * errors);
    }
    Ok(())
}
