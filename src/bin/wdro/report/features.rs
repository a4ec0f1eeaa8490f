//! The features by name: which the model leans on, and which are dear to move.

use wdro::pipeline::FittedCost;

use super::Subject;
use super::axis::{Axis, Scale};
use super::chart::{COLOURS, Chart, LABEL_WIDTH, Mark};
use super::page::Section;
use super::text::{shorten, width};
use crate::output::{count, largest};

const BARS: usize = 13;
/// How many of the bars of the cost go to its cheapest features.
const CHEAPEST: usize = 4;
/// The most values that are each marked, and the most that a line is drawn through.
const MARKED: usize = 60;
const TRACED: usize = 400;
/// The room of a class's name beside a feature's.
const CLASS_WIDTH: usize = 10;

pub fn coefficients(subject: &Subject) -> Section {
    const TITLE: &str = "What the model leans on";
    let (coefficients, names) = (subject.fitted.coefficients(), &subject.features);
    let ranked = largest(coefficients.iter().map(|w| w.abs()), usize::MAX);
    if ranked.is_empty() {
        return Section::new(
            TITLE,
            "Nothing: every coefficient is zero. A smaller --radius brings features in.",
        );
    }
    let value = |place: usize| coefficients[[place / names.len(), place % names.len()]];
    let classes = subject.fitted.classes().len();
    let bar = |&place: &usize| {
        let class = match classes {
            0..=2 => String::new(),
            _ => format!(": {}", shorten(&subject.class(place / names.len()), CLASS_WIDTH)),
        };
        let room = LABEL_WIDTH - width(&class) as usize;
        (shorten(&names[place % names.len()], room) + &class, value(place))
    };
    // Two classes keep the colours that they have in the picture of the rows.
    let sides = match classes {
        0 => [(0, "raises the prediction".into()), (1, "lowers it".into())],
        2 => [1, 0].map(|class| (class, format!("favours {}", subject.class_title(class)))),
        _ => [(0, "favours the class after the colon".into()), (1, "speaks against it".into())],
    };
    let bars = Chart::bars("coefficient", ranked.iter().take(BARS).map(bar).collect(), sides);

    let mut sizes: Vec<f64> = ranked.iter().map(|&place| value(place).abs()).collect();
    sizes.resize(coefficients.len(), 0.0);
    let zeros = match sizes.len() - ranked.len() {
        0 => String::new(),
        zeros => format!(", with {} among them", count(zeros, "exact zero")),
    };
    let all = count(sizes.len(), "coefficient");
    Section::new(TITLE, format!("The model has {all}{zeros}. They apply to the scaled features."))
        .plot(
            "Largest coefficients",
            bars,
            "A bar is the change in the model's score when that scaled feature rises by one and the others stay.",
        )
        .plot(
            "All coefficients, by size",
            falling("size of the coefficient", &sizes),
            "A steep fall means that a few features do the work; a slow one, that many share it.",
        )
}

pub fn cost(subject: &Subject) -> Section {
    const TITLE: &str = "What is dear to move";
    let cost = subject.model.pipeline().cost();
    let (matrix, lead) = match (cost, cost.metric()) {
        (FittedCost::Matrix(matrix), _) => (matrix, "The cost is a matrix that was given.".into()),
        (_, Some(metric)) => {
            let lead = "The cost was learned from pairs of rows: moves that turn a row into an \
                unlike one are dear, so the adversary makes fewer of them.";
            (metric.cost(), lead.to_owned())
        }
        _ => {
            let name = cost.choice();
            return Section::new(
                TITLE,
                format!(
                    "The {name} cost treats all features alike. Fit with --cost learned to learn one from the rows."
                ),
            );
        }
    };
    let (names, diagonal) = (&subject.features, matrix.diagonal());
    let usual = diagonal.sum() / diagonal.len() as f64;
    // A cost that varies over space also measures the squares, which follow the features.
    let bar = |&place: &usize| {
        let power = if place < names.len() { "" } else { "²" };
        let excess = (diagonal[place] / usual).sqrt() - 1.0;
        // Without the rounding, equal features would get bars of noise.
        (shorten(&names[place % names.len()], LABEL_WIDTH) + power, (1e6 * excess).round() / 1e4)
    };
    let mut ranked: Vec<usize> = (0..diagonal.len()).collect();
    ranked.sort_by(|&a, &b| diagonal[b].total_cmp(&diagonal[a]));
    if ranked.len() > BARS {
        ranked.drain(BARS - CHEAPEST..ranked.len() - CHEAPEST);
    }
    let sides = [(1, "dearer".into()), (0, "cheaper".into())];
    Section::new(TITLE, lead)
        .plot(
            "Dearest and cheapest features",
            Chart::bars("% above the average", ranked.iter().map(bar).collect(), sides),
            "The cost of moving one scaled feature alone, beside that of the average feature. Under the ordinary distance every bar would be zero.",
        )
        .plot(
            "Spectrum of the cost",
            falling("eigenvalue", &matrix.spectrum().to_vec()),
            "The squared cost of a step along each of the cost's own directions. High ones are dear, and one at zero is free.",
        )
}

/// Falling `values` against their rank.
fn falling(title: &str, values: &[f64]) -> Chart {
    let last = values.len() as f64;
    let x = match values.len() {
        ..=MARKED => Axis::new("rank", Scale::Whole, 0.5, last + 0.5),
        _ => Axis::new("rank (logarithmic)", Scale::Logarithmic, 0.9, last),
    };
    let mut chart = Chart::new(x, Axis::over(title, Scale::Linear, [0.0, values[0]]));
    let mut ranks: Vec<usize> =
        (0..=TRACED).map(|k| last.powf(k as f64 / TRACED as f64).round() as usize).collect();
    ranks.dedup();
    let points: Vec<_> = ranks.into_iter().map(|rank| [rank as f64, values[rank - 1]]).collect();
    if values.len() <= MARKED {
        points.iter().for_each(|&point| chart.add(Mark::Dot(point, 0, 2.3, 1.0)));
    }
    chart.add(Mark::Line(points, COLOURS[0], 1.5));
    chart
}
