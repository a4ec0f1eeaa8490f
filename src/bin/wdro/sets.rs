//! The options and the summary that the commands for prediction sets share.

use clap::Args;
use serde_json::json;
use wdro::conformal::{Alpha, Calibration, CoverageLaw, Guarantee, Method, Stratum};
use wdro::pipeline::{SetRecipe, SideColumns};

use crate::failure::{Failure, Outcome};
use crate::output::{Summary, short, warn};

/// How sure the statements about one set of calibration rows are.
const CONFIDENCE: f64 = 0.9;
const SHOWN_STRATA: usize = 40;

/// What every conformal method takes.
#[derive(Args)]
#[command(next_help_heading = "Prediction sets")]
pub struct SetOptions {
    /// The share of rows whose set or interval may miss the truth, such as 0.1
    #[arg(long, allow_negative_numbers = true)]
    alpha: Option<Alpha>,
    /// lac, aps, raps or margin for classes; residual, studentised or quantile for numbers
    /// [default: lac or residual]
    #[arg(long, requires = "alpha")]
    method: Option<Method>,
    /// Randomise aps or raps, which makes their sets smaller
    #[arg(long, requires = "alpha")]
    randomise: bool,
}

/// What split conformal prediction takes as well.
#[derive(Args)]
#[command(next_help_heading = "Prediction sets")]
pub struct SplitOptions {
    /// Keep the coverage within each class
    #[arg(long, requires = "alpha")]
    per_class: bool,
    /// Keep the coverage within each group of this column, which later files need too
    #[arg(long, value_name = "COLUMN", requires = "alpha")]
    group: Option<String>,
    /// A column of likelihood ratios for a known covariate shift, which later files need too
    #[arg(long, value_name = "COLUMN", requires = "alpha")]
    shift_weights: Option<String>,
    /// Keep the coverage for every distribution within this radius, under the model's own cost
    #[arg(long, value_name = "RADIUS", requires = "alpha", allow_negative_numbers = true)]
    shift: Option<f64>,
    /// Say how many calibration rows keep the coverage this close to 1 − alpha
    #[arg(long, default_value_t = 0.01, requires = "alpha")]
    precision: f64,
}

impl SetOptions {
    /// The choices, if sets are wanted.
    pub fn recipe(&self, seed: u64) -> Option<SetRecipe> {
        let (method, randomise) = (self.method.clone(), self.randomise);
        Some(SetRecipe { method, randomise, seed, ..SetRecipe::new(self.alpha?) })
    }

    /// The choices, for a command that is about nothing else.
    pub fn required(&self, seed: u64) -> Outcome<SetRecipe> {
        self.recipe(seed).ok_or(Failure::Usage(
            "give --alpha, the share of rows that may be missed, such as 0.1",
        ))
    }
}

impl SplitOptions {
    pub fn extend(&self, how: SetRecipe) -> SetRecipe {
        let columns =
            SideColumns { group: self.group.clone(), shift_weights: self.shift_weights.clone() };
        SetRecipe { per_class: self.per_class, columns, shift: self.shift, ..how }
    }

    /// The thresholds and what they guarantee. `classes` names the targets 0, 1, ….
    pub fn describe(
        &self,
        summary: &mut Summary,
        calibration: &Calibration,
        classes: &[String],
    ) -> Outcome {
        let (alpha, threshold) = (calibration.alpha(), calibration.threshold());
        summary.fact("sets", format_args!("{}, at alpha {alpha}", calibration.method()));
        summary.key("method", calibration.method().to_string());
        summary.key("alpha", alpha.value());
        summary.key("threshold", threshold.map(|threshold| threshold.value()));
        summary.key("rank", threshold.map(|threshold| threshold.rank()));
        summary.key("calibration_rows", threshold.map(|threshold| threshold.rows()));
        if let Some(threshold) = threshold {
            let (value, rank, rows) =
                (short(threshold.value()), threshold.rank(), threshold.rows());
            summary.fact("threshold", format_args!("{value}, at rank {rank} of {rows} scores"));
        }
        summary.key("shift", json!(calibration.shift()));
        if let Some(shift) = calibration.shift() {
            summary.fact(
                "survives shifts",
                format_args!("of radius {} at order {}", shift.radius, shift.order),
            );
        }

        let Guarantee { lower, upper, law } = calibration.guarantee();
        let range = if upper < 1.0 {
            format!("{} to {}", short(lower), short(upper))
        } else {
            format!("at least {}", short(lower))
        };
        summary.fact("expected coverage", format_args!("{range}, over new rows and not for each"));
        summary.key("coverage_bounds", [lower, upper]);
        if let Some(law) = law {
            let ((a, b), (low, high)) = (law.shape(), law.band(CONFIDENCE)?);
            let band = format!("{} to {}", short(low), short(high));
            summary.fact(
                "given these rows",
                format_args!("Beta({a}, {b}): {band} with probability {CONFIDENCE}"),
            );
            summary.key("beta", [a, b]);
            summary.key("coverage_band", [low, high]);
        }
        let rows = CoverageLaw::rows_for(alpha, self.precision, CONFIDENCE)?;
        summary.fact(&format!("rows for ±{}", self.precision), rows);
        summary.key("rows_for_precision", rows);

        summary.key("rows_needed", calibration.rows_needed());
        if let Some(rows) = calibration.rows_needed() {
            let (which, each) =
                if threshold.is_some() { ("the", "") } else { ("a", " in each class or group") };
            warn(format_args!(
                "{which} threshold is infinite, so its sets hold everything: alpha {alpha} needs at least {rows} calibration rows{each}"
            ));
        } else if threshold.is_some_and(|threshold| threshold.value().is_infinite()) {
            warn(
                "the threshold is infinite, so the sets hold everything: no smaller ones survive this shift",
            );
        }
        if calibration.needs_shift_weights() {
            summary.fact("threshold", "one for each row, by its shift weight");
        } else if threshold.is_none() {
            describe_strata(summary, calibration.strata(), classes);
        }
        Ok(())
    }
}

fn describe_strata(summary: &mut Summary, strata: &[Stratum], classes: &[String]) {
    let mut table = vec![["within", "rows", "rank", "threshold"].map(String::from).to_vec()];
    let mut list = Vec::new();
    for Stratum { group, class, threshold } in strata {
        let (group, class) =
            (group.as_deref(), class.map(|label| classes[label as usize].as_str()));
        let (rows, rank, value) = (threshold.rows(), threshold.rank(), threshold.value());
        let within = group.into_iter().chain(class).collect::<Vec<_>>().join(", ");
        table.push(vec![within, rows.to_string(), rank.to_string(), short(value)]);
        list.push(
            json!({"group": group, "class": class, "rows": rows, "rank": rank, "threshold": value}),
        );
    }
    summary.key("strata", list);
    summary.line("");
    summary.table(&table[..table.len().min(1 + SHOWN_STRATA)]);
    if strata.len() > SHOWN_STRATA {
        summary
            .line(format_args!("  and {} more, which --json lists", strata.len() - SHOWN_STRATA));
    }
}
