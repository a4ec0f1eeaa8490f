//! Prediction sets around a model that is known only by a table of what it said.

use ndarray::{Array2, ArrayView2};

use super::{Answer, Lines, PValues, SetRecipe, SideColumns};
use crate::conformal::{Calibration, Forecast, Method};
use crate::data::{Encoder, Table};
use crate::error::{PipelineError, Result};
use crate::learn::Predictions;

/// What a table says about each row, as the names of its columns tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Said {
    /// `probability_CLASS` for each class.
    Probabilities,
    /// `score_CLASS` for each class: how badly it fits.
    ClassScores,
    /// `lower` and `upper`: two predicted quantiles.
    Quantiles,
    /// `prediction` and `spread`.
    Spreads,
    /// `prediction`.
    Values,
    /// `score`, or the only column: how badly the row's own target fits. It needs no `label`, and
    /// its set holds one class if the score conforms.
    Scores,
}

/// A calibration of predictions from elsewhere. Their true targets are in a column `label`.
#[derive(Debug, Clone)]
pub struct Outside {
    said: Said,
    encoder: Encoder,
    labels: Vec<f64>,
    columns: SideColumns,
    calibration: Calibration,
}

impl Outside {
    /// Calibrates on a table of predictions for rows that their model has not seen.
    pub fn calibrate(how: &SetRecipe, table: Table) -> Result<Self> {
        if how.shift.is_some() {
            return Err(PipelineError::ShiftWithoutModel.into());
        }
        let (said, encoder) = recognise(&table, how.method.as_ref())?;
        let encoder = encoder.with_label("label");
        let mut how = SetRecipe { columns: how.columns.by_name(&table), ..how.clone() };
        let no_effect =
            |choice| PipelineError::NoEffect { choice, unless: "there are predictions" };
        if matches!(said, Said::Scores | Said::ClassScores) {
            if how.method.replace(Method::Given).is_some_and(|method| method != Method::Given) {
                return Err(no_effect("a method").into());
            }
            if how.per_class && said == Said::Scores {
                return Err(no_effect("per-class calibration").into());
            }
        } else {
            how.around_model()?;
        }
        let (sides, lines) = (how.columns.read(&table)?, Lines::of(&table));
        let y =
            if said == Said::Scores { vec![0.0; table.rows()] } else { encoder.targets(&table)? };
        let labels: Vec<f64> =
            (0..encoder.classes().map_or(0, <[_]>::len)).map(|k| k as f64).collect();
        let x = encoder.features(table)?;
        let x = x.to_dense();
        let calibration =
            how.conformal()?.calibrate(&sides.attach(said.forecast(&labels, x.view())), &y);
        let calibration = calibration.map_err(|fault| lines.explain(&encoder, fault))?;
        Ok(Self { said, encoder, labels, columns: how.columns, calibration })
    }

    /// What the tables hold.
    pub fn said(&self) -> Said {
        self.said
    }

    /// The names of the classes, in the order of their targets; none for a regression.
    pub fn classes(&self) -> &[String] {
        self.encoder.classes().unwrap_or_default()
    }

    /// The thresholds.
    pub fn calibration(&self) -> &Calibration {
        &self.calibration
    }

    /// Sets for a table with the same columns. Only the p-values of a regression need its labels.
    /// Scores stand in the answer negated, in place of probabilities, so that the best is largest.
    pub fn answer(&self, table: Table, p_values: bool) -> Result<Answer> {
        let (sides, lines) = (self.columns.read(&table)?, Lines::of(&table));
        let targets = (p_values && self.labels.is_empty())
            .then(|| self.encoder.targets(&table))
            .transpose()?;
        let p_values = PValues::new(p_values, targets.as_deref());
        let x = self.encoder.features(table)?;
        let x = x.to_dense();
        let forecast = sides.attach(self.said.forecast(&self.labels, x.view()));
        let explain = |fault| lines.explain(&self.encoder, fault);
        let classes = |probabilities: Array2<f64>| Predictions::Classes {
            labels: self.labels.clone(),
            probabilities,
        };
        Ok(Answer {
            regions: Some(self.calibration.predict(&forecast).map_err(explain)?),
            p_values: p_values.find(&self.calibration, &forecast).map_err(explain)?,
            predictions: match self.said {
                Said::Probabilities => classes(x.to_owned()),
                Said::ClassScores | Said::Scores => classes(-&x),
                Said::Quantiles => Predictions::Values((&x.column(0) + &x.column(1)) / 2.0),
                Said::Spreads | Said::Values => Predictions::Values(x.column(0).to_owned()),
            },
        })
    }
}

impl Said {
    fn forecast<'a>(self, labels: &'a [f64], x: ArrayView2<'a, f64>) -> Forecast<'a> {
        let column = |j: usize| x.index_axis_move(ndarray::Axis(1), j);
        match self {
            Self::Probabilities | Self::ClassScores | Self::Scores => Forecast::classes(labels, x),
            Self::Quantiles => Forecast::quantiles(column(0), column(1)),
            Self::Spreads => Forecast::values(column(0)).spreads(column(1)),
            Self::Values => Forecast::values(column(0)),
        }
    }
}

/// The richest thing that the table says and `method` can use, and an encoder of its columns.
fn recognise(table: &Table, method: Option<&Method>) -> Result<(Said, Encoder)> {
    let names = table.names();
    for (said, prefix) in [(Said::Probabilities, "probability"), (Said::ClassScores, "score")] {
        let class = |name: &String| {
            let (stem, class) = name.split_once(['_', ' '])?;
            stem.eq_ignore_ascii_case(prefix).then(|| (name.clone(), class.to_owned()))
        };
        let (columns, classes): (Vec<_>, Vec<_>) = names.iter().filter_map(class).unzip();
        if columns.len() > 1 {
            return Ok((said, Encoder::named(columns, Some(classes))?));
        }
    }
    let has = |wanted: &&str| names.iter().any(|name| name.eq_ignore_ascii_case(wanted));
    let numbers = [
        (Said::Quantiles, Method::Quantile, &["lower", "upper"][..]),
        (Said::Spreads, Method::Studentised, &["prediction", "spread"]),
        (Said::Values, Method::Residual, &["prediction"]),
    ];
    let mut present = numbers.iter().filter(|kind| kind.2.iter().all(has));
    if let Some((said, _, columns)) =
        present.clone().find(|kind| Some(&kind.1) == method).or(present.next())
    {
        return Ok((
            *said,
            Encoder::named(columns.iter().map(|&name| name.into()).collect(), None)?,
        ));
    }
    let score = match names {
        [only] if !table.is_sparse() => only.clone(),
        _ if has(&"score") => "score".into(),
        _ => return Err(PipelineError::NoPredictions.into()),
    };
    Ok((Said::Scores, Encoder::named(vec![score], Some(vec!["conforms".into()]))?))
}
