//! The options that several commands share. Their values and defaults are the library's.

use std::path::{Path, PathBuf};

use clap::Args;
use wdro::data::{Column, Roles, Scaling, Table};
use wdro::pipeline::{CostChoice, FlipChoice, RadiusChoice, Recipe, TrainingTable};
use wdro::{Loss, Order, Solver};

use crate::failure::Outcome;
use crate::input;

/// What the columns of a training file are for.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Columns")]
pub struct ColumnOptions {
    /// The column to predict, by name or by position from 1 [default: the last]
    #[arg(long, value_name = "COLUMN")]
    label: Option<Column>,
    /// A column of weights; a weight of k counts as k copies of the row
    #[arg(long, value_name = "COLUMN")]
    weights: Option<Column>,
    /// Columns that are not features, separated by commas
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    ignore: Vec<Column>,
}

/// Everything that the transport cost depends on.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Loss and cost")]
pub struct CostOptions {
    /// logistic, hinge, squared or quantile:T [default: logistic]
    #[arg(long)]
    loss: Option<Loss>,
    /// robust, standard or none [default: robust; none for wide sparse rows]
    #[arg(long)]
    scale: Option<Scaling>,
    /// What it costs to move a scaled row: learned, l2, l1, linf (gives sparse coefficients), lp:Q,
    /// quadratic, local, or a CSV file of Λ [default: learned; l2 for wide rows]
    #[arg(long)]
    cost: Option<String>,
    /// The pairs that teach the cost: all, knn:K, or a CSV file with lines such as `3,17,similar`
    /// [default: all]
    #[arg(long)]
    pairs: Option<String>,
    /// The largest condition number of the learned cost; inf is the published program, of rank one
    /// [default: 4; 25 for all pairs of two classes in at most 500 rows]
    #[arg(long, value_name = "C", allow_negative_numbers = true)]
    max_condition: Option<f64>,
    /// Learn the cost from the labelled rows of this file instead
    #[arg(long, value_name = "FILE")]
    cost_rows: Option<PathBuf>,
}

/// The ball and the solver.
#[derive(Args)]
#[command(next_help_heading = "Ball and solver")]
pub struct FitOptions {
    /// How far the adversary may move the scaled rows: a number, cv or rwpi
    #[arg(long, default_value_t, allow_negative_numbers = true)]
    radius: RadiusChoice,
    /// 1 charges a move its length, 2 its square [default: 2 where the loss has it]
    #[arg(long)]
    order: Option<Order>,
    /// Let the adversary flip labels as if that were a move of this length: a number, or cv
    #[arg(long, value_name = "KAPPA", default_value_t, allow_negative_numbers = true)]
    flip_cost: FlipChoice,
    /// Fit no intercept
    #[arg(long)]
    no_intercept: bool,
    /// auto, or conic for Clarabel
    #[arg(long, default_value_t)]
    solver: Solver,
    /// Folds for choosing the radius [default: 10; fewer past 10,000 rows]
    #[arg(long, value_name = "K")]
    folds: Option<usize>,
    /// Radii to try between the largest useful one and a millionth of it [default: 25]
    #[arg(long, value_name = "N")]
    grid: Option<usize>,
    /// The seed of the folds and of all else that is random
    #[arg(long, default_value_t = Recipe::default().seed)]
    seed: u64,
}

/// All that says how to get from a training file to a model.
#[derive(Args)]
pub struct ModelOptions {
    #[command(flatten)]
    columns: ColumnOptions,
    #[command(flatten)]
    cost: CostOptions,
    #[command(flatten)]
    fit: FitOptions,
}

impl ModelOptions {
    /// The recipe, unless `output` would overwrite one of the `inputs` or a file that it names.
    pub fn recipe(&self, inputs: &[&Path], output: Option<&Path>) -> Outcome<Recipe> {
        input::protect(self.cost.files().chain(inputs.iter().copied()), output)?;
        self.fit.recipe(&self.cost)
    }

    /// Reads the training file and any rows for the cost.
    pub fn read(self, path: &Path) -> Outcome<TrainingTable> {
        self.columns.read(path, &self.cost)
    }
}

impl ColumnOptions {
    /// Reads the training file and any rows for the cost.
    pub fn read(self, path: &Path, cost: &CostOptions) -> Outcome<TrainingTable> {
        let Self { label, weights, ignore } = self;
        Ok(TrainingTable {
            table: Table::read(path)?,
            roles: Roles { label, weights, ignore, ..Roles::default() },
            cost_rows: cost.cost_rows.as_ref().map(Table::read).transpose()?,
        })
    }
}

impl CostOptions {
    /// The default recipe with these choices. It reads the files that they name.
    pub fn recipe(&self) -> Outcome<Recipe> {
        Ok(Recipe {
            loss: self.loss.unwrap_or_default(),
            scale: self.scale,
            cost: self.cost.as_deref().map(str::parse::<CostChoice>).transpose()?,
            pairs: self.pairs.as_deref().map(str::parse).transpose()?,
            max_condition: self.max_condition,
            ..Recipe::default()
        })
    }

    /// Whatever may be the path of an input.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.cost.iter().chain(&self.pairs).map(Path::new).chain(self.cost_rows.as_deref())
    }
}

impl FitOptions {
    pub fn recipe(&self, cost: &CostOptions) -> Outcome<Recipe> {
        let Self { radius, order, flip_cost, solver, folds, grid, seed, .. } = *self;
        let intercept = !self.no_intercept;
        let recipe = Recipe {
            radius,
            order,
            flip_cost,
            intercept,
            solver,
            folds,
            grid,
            seed,
            ..cost.recipe()?
        };
        recipe.check()?;
        Ok(recipe)
    }
}
