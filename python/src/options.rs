//! Python's parameters as the crate's recipes. Each is read as the command reads its option, so
//! `None` leaves the default to the crate.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wdro::cost::Mahalanobis;
use wdro::experiment::Experiment;
use wdro::metric::{Pair, Pairs};
use wdro::pipeline::{CostChoice, RadiusChoice, Recipe, SetRecipe};
use wdro::{Matrix, Solver};

use crate::arrays::Labelled;
use crate::fault::{Fault, Outcome};
use crate::threads;

/// Parameters by name.
#[derive(FromPyObject)]
pub struct Options<'py>(Bound<'py, PyDict>);

impl<'py> Options<'py> {
    fn get(&self, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        Ok(self.0.get_item(name)?.filter(|value| !value.is_none()))
    }

    fn word<T: FromStr<Err: Display>>(&self, name: &str) -> Outcome<Option<T>> {
        let Some(value) = self.get(name)? else { return Ok(None) };
        value.str()?.to_str()?.parse().map(Some).map_err(Fault::value)
    }

    fn typed<T: FromPyObjectOwned<'py>>(&self, name: &str, wanted: &str) -> Outcome<Option<T>> {
        let Some(value) = self.get(name)? else { return Ok(None) };
        let refusal = |_| Fault::value(format!("{name} must be {wanted}, not {value:?}"));
        value.extract().map(Some).map_err(refusal)
    }

    pub fn words<T: FromStr<Err: Display>>(&self, name: &str) -> Outcome<Option<Vec<T>>> {
        let words: Option<Vec<String>> = self.typed(name, "a list of names")?;
        let parse = |word: &String| word.parse().map_err(Fault::value);
        words.map(|words| words.iter().map(parse).collect()).transpose()
    }

    pub fn count<T: FromPyObjectOwned<'py>>(&self, name: &str) -> Outcome<Option<T>> {
        self.typed(name, "a whole number that is not negative")
    }

    fn switch(&self, name: &str) -> Outcome<Option<bool>> {
        self.typed(name, "True or False")
    }

    fn cost(&self) -> Outcome<Option<CostChoice>> {
        let Some(matrix) = self.get("cost_matrix")? else { return self.word("cost") };
        let matrix: PyReadonlyArray2<f64> = matrix.extract()?;
        Ok(Some(CostChoice::Matrix(Mahalanobis::new(matrix.as_array())?)))
    }

    fn pairs(&self) -> Outcome<Option<Pairs>> {
        let Some(listed) = self.get("listed_pairs")? else { return self.word("pairs") };
        let listed: Vec<(usize, usize, bool)> = listed.extract()?;
        let pair = |(first, second, similar)| Pair { first, second, similar };
        Ok(Some(Pairs::Listed(listed.into_iter().map(pair).collect())))
    }

    pub fn recipe(&self) -> Outcome<Recipe> {
        // A word may name a file, which is read on threads.
        threads::work_alone()?;
        let usual = Recipe::default();
        let cost_rows = self.get("cost_rows")?.map(|rows| rows.extract::<Labelled>()?.owned());
        Ok(Recipe {
            loss: self.word("loss")?.unwrap_or(usual.loss),
            cost: self.cost()?,
            order: self.word("order")?,
            radius: self.word("radius")?.unwrap_or(usual.radius),
            flip_cost: self.word("flip_cost")?.unwrap_or(usual.flip_cost),
            scale: self.word("scale")?,
            solver: self.word("solver")?.unwrap_or(usual.solver),
            pairs: self.pairs()?,
            max_condition: self.typed("max_condition", "a number")?,
            cost_rows: cost_rows.transpose()?.map(Arc::new),
            intercept: self.switch("fit_intercept")?.unwrap_or(usual.intercept),
            folds: self.count("folds")?,
            grid: self.count("grid")?,
            seed: self.count("random_state")?.unwrap_or(usual.seed),
            ..usual
        })
    }

    pub fn set_recipe(&self) -> Outcome<SetRecipe> {
        let alpha = self.word("alpha")?.ok_or_else(|| Fault::value("alpha must be given"))?;
        let usual = SetRecipe::new(alpha);
        Ok(SetRecipe {
            method: self.word("method")?,
            randomise: self.switch("randomise")?.unwrap_or(usual.randomise),
            per_class: self.switch("per_class")?.unwrap_or(usual.per_class),
            shift: self.typed("shift", "a number")?,
            shift_order: self.word("shift_order")?,
            seed: self.count("random_state")?.unwrap_or(usual.seed),
            ..usual
        })
    }

    pub fn experiment(&self) -> Outcome<Experiment> {
        let usual = Experiment::default();
        Ok(Experiment {
            methods: self.words("methods")?.unwrap_or(usual.methods),
            repeats: self.count("repeats")?.unwrap_or(usual.repeats),
            seed: self.count("random_state")?.unwrap_or(usual.seed),
            scaling: self.word("scale")?.unwrap_or(usual.scaling),
            ..usual
        })
    }

    /// `ball` with any order and flip cost that are given.
    pub fn ball(&self, ball: &wdro::Ball) -> Outcome<wdro::Ball> {
        let flip_cost = self.word("flip_cost")?.or(ball.flip_cost);
        Ok(wdro::Ball {
            order: self.word("order")?.unwrap_or(ball.order),
            flip_cost: flip_cost.filter(|&cost| cost != f64::INFINITY),
            ..ball.clone()
        })
    }
}

/// About what one Newton step of `recipe` takes, if it is a single fit by that method.
pub fn fit_work(recipe: &Recipe, x: &Matrix) -> usize {
    let single = matches!(recipe.radius, RadiusChoice::Fixed(_))
        && recipe.solver == Solver::Auto
        && recipe.cost_rows.is_none()
        && !matches!(recipe.pairs, Some(Pairs::Neighbours(_)))
        && !matches!(recipe.cost, Some(CostChoice::Quadratic | CostChoice::Local));
    // A row's loss costs about as much as a hundred products.
    let side = x.columns().saturating_mul(x.columns()).saturating_add(100);
    if single { side.saturating_mul(x.rows() + x.columns()) } else { threads::LONG }
}

/// The defaults that do not depend on the rows, by the name of their parameter.
#[pyfunction]
pub fn defaults(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let (usual, all) = (Recipe::default(), PyDict::new(py));
    all.set_item("loss", usual.loss.to_string())?;
    all.set_item("radius", usual.radius.to_string())?;
    all.set_item("flip_cost", usual.flip_cost.to_string())?;
    all.set_item("solver", usual.solver.to_string())?;
    all.set_item("fit_intercept", usual.intercept)?;
    all.set_item("random_state", usual.seed)?;
    Ok(all)
}
