//! A model in two dimensions, without the lies of a projection.
//!
//! The plane holds the coefficients, so each row is drawn on its true side of the boundary and at
//! its true distance. With one score it also holds the adversary's direction, so that moves under
//! a norm have their true length. Three classes use up both dimensions, so no more are shown.

use std::f64::consts::PI;

use super::axes::{Axes, rival_classes, tangent_cost};
use super::{Point, Window, draw};
use crate::adversary::WorstCase;
use crate::cost::{Mahalanobis, Norm, Structure};
use crate::error::{Error, Result};
use crate::learn::{Sample, class_index};
use crate::linalg::vector::{add_scaled, dot, length};
use crate::model::LinearModel;

/// Half the number of tangents that outline a ball.
const TANGENTS: usize = 48;
/// Moves shorter than this share of the longest are not worth an arrow.
const SHORTEST_MOVE: f64 = 0.1;

/// A row in the plane.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dot {
    /// Its place in the sample.
    pub row: usize,
    /// Where it is.
    pub at: Point,
    /// The place of its class in [`Plane::classes`]. In a regression, 1 if its target is above
    /// its prediction and 0 if not.
    pub group: usize,
}

/// What the adversary does with a row, or with part of its weight.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Move {
    /// The row as it was.
    pub from: Dot,
    /// Where it ends up, which may be outside the window.
    pub to: Point,
    /// Whether its label is flipped.
    pub flipped: bool,
}

/// An orthogonal projection of the features, with the mean of the drawn rows at its origin.
#[derive(Debug)]
pub struct Plane<'a> {
    model: &'a LinearModel,
    sample: &'a Sample<'a>,
    classes: Vec<usize>,
    /// The group of each row, unless it has no weight or its class is not shown.
    groups: Vec<Option<usize>>,
    axes: Axes,
    centre: Vec<f64>,
    /// Stands in for a cost that varies over space.
    tangent: Option<Mahalanobis>,
    dots: Vec<Dot>,
    window: Window,
}

impl<'a> Plane<'a> {
    /// The plane for `model`, with up to `dots` rows of `sample` in a window whose height is
    /// `aspect` times its width. Past three classes it shows that of the row at `lead`, if there
    /// is one, and those that are most confused with it.
    pub fn new(
        model: &'a LinearModel,
        sample: &'a Sample<'a>,
        lead: Option<usize>,
        dots: usize,
        aspect: f64,
    ) -> Result<Self> {
        let scores = model.scores(sample.x())?;
        let lead = lead.filter(|&row| row < sample.rows());
        let classes = rival_classes(model.classes(), &scores, sample, lead);
        let group = |(row, &target): (usize, &f64)| match class_index(model.classes(), target) {
            _ if sample.weight(row) == 0.0 => None,
            _ if classes.is_empty() => Some(usize::from(target > scores[[0, row]])),
            class => classes.iter().position(|&shown| Some(shown) == class),
        };
        let groups: Vec<_> = sample.y().iter().enumerate().map(group).collect();
        let shown: Vec<usize> = (0..sample.rows()).filter(|&row| groups[row].is_some()).collect();
        let rows = draw(&shown, dots);
        if rows.is_empty() {
            return Err(Error::NoRows);
        }
        let x = sample.x().select(&rows);
        let centre = x.transposed_product(&vec![(rows.len() as f64).recip(); rows.len()]);
        let cost = &*model.ball().cost;
        let tangent = model.ball().norm().is_none().then(|| tangent_cost(cost, &centre)).flatten();
        let (axes, dots, window) =
            (Axes::default(), Vec::new(), Window { low: [0.0; 2], high: [0.0; 2] });
        let mut plane =
            Self { model, sample, classes, groups, axes, centre, tangent, dots, window };

        let directions = plane.directions();
        directions.into_iter().for_each(|direction| plane.axes.offer(direction));
        plane.axes.fill(&x, &plane.centre);
        let origin = plane.axes.parts(&plane.centre);
        plane.dots = rows.iter().filter_map(|&row| plane.dot(row, origin)).collect();
        let window = Window::around(&plane.dots.iter().map(|dot| dot.at).collect::<Vec<_>>());
        plane.window = if plane.is_line() { window } else { window.widened(aspect) };
        Ok(plane)
    }

    /// The places among the model's classes of those that are shown; none for a regression.
    pub fn classes(&self) -> &[usize] {
        &self.classes
    }

    /// Whether there is no second direction, so that a row's height is only its number, from 1.
    pub fn is_line(&self) -> bool {
        self.axes.0.len() < 2
    }

    /// Whether a step across is as long as a step up, in a picture of this `aspect`.
    pub fn is_to_scale(&self, aspect: f64) -> bool {
        let [width, height] = self.window.size();
        !self.is_line() && (height / width - aspect).abs() < 1e-6
    }

    /// The part of the plane that holds nearly all the dots.
    pub fn window(&self) -> Window {
        self.window
    }

    /// The rows that were drawn, in random order.
    pub fn dots(&self) -> &[Dot] {
        &self.dots
    }

    /// The number of rows that they were drawn from.
    pub fn rows(&self) -> usize {
        self.groups.iter().flatten().count()
    }

    /// For each of [`Self::classes`], the corners of the part of the window in which it beats the
    /// others that are shown.
    pub fn regions(&self) -> Vec<Vec<Point>> {
        let score = |&class: &usize| {
            let (weights, intercept) = self.score(class);
            (self.axes.parts(&weights), dot(&weights, &self.centre) + intercept)
        };
        let scores: Vec<(Point, f64)> = self.classes.iter().map(score).collect();
        let region = |(own, &(slope, level)): (usize, &(Point, f64))| {
            // The first class wins a tie.
            if scores[..own].contains(&(slope, level)) {
                return Vec::new();
            }
            let beats = |(rival, height): &(Point, f64)| {
                ([rival[0] - slope[0], rival[1] - slope[1]], level - height)
            };
            self.window.cut(scores.iter().map(beats))
        };
        scores.iter().enumerate().map(region).collect()
    }

    /// The corners of all that moves of up to `length` from the origin reach, within the window.
    /// For a cost that varies over space, this is so for short moves.
    pub fn ball(&self, length: f64) -> Option<Vec<Point>> {
        let (norm, across) = (self.norm()?, self.axes.0.first()?);
        // The shadow of a ball reaches as far along a direction as the dual norm of that direction.
        let tangents = (0..if self.is_line() { 1 } else { TANGENTS }).flat_map(|k| {
            let (sin, cos) = (PI * k as f64 / TANGENTS as f64).sin_cos();
            let mut direction: Vec<f64> = across.iter().map(|part| cos * part).collect();
            self.axes.0.get(1).inspect(|up| add_scaled(&mut direction, sin, up));
            let reach = length * norm.slope(&direction);
            [([cos, sin], reach), ([-cos, -sin], reach)]
        });
        Some(self.window.cut(tangents))
    }

    /// The length, as the cost measures it, of the shortest move across the whole window, or 1
    /// if that is free or unknown. It tells which radii are large for these rows.
    pub fn span(&self) -> f64 {
        let width = self.window.high[0] - self.window.low[0];
        let span =
            self.norm().zip(self.axes.0.first()).map(|(norm, axis)| width / norm.slope(axis));
        span.filter(|span| span.is_normal()).unwrap_or(1.0)
    }

    /// Up to `count` of the flips and longer moves that start in the window, drawn at random.
    /// `worst` must come from the same sample.
    pub fn moves(&self, worst: &WorstCase, count: usize) -> Vec<Move> {
        let (rows, origin) = (worst.rows(), self.axes.parts(&self.centre));
        let is_shown =
            |&index: &usize| matches!(self.groups.get(rows[index].source), Some(Some(_)));
        let shown = || (0..rows.len()).filter(is_shown);
        let longest = shown().map(|index| rows[index].length).fold(0.0, f64::max);
        let stands_out =
            |&index: &usize| rows[index].flipped || rows[index].length > SHORTEST_MOVE * longest;
        let arrow = |index: usize| {
            let from = self.dot(rows[index].source, origin)?;
            let [across, up] = self.axes.parts(&worst.features(index));
            let up = if self.is_line() { from.at[1] } else { up - origin[1] };
            let (to, flipped) = ([across - origin[0], up], rows[index].flipped);
            self.window.contains(from.at).then_some(Move { from, to, flipped })
        };
        let movers: Vec<usize> = shown().filter(stands_out).collect();
        draw(&movers, count).into_iter().filter_map(arrow).collect()
    }

    fn norm(&self) -> Option<Norm<'_>> {
        match self.model.ball().cost.structure() {
            Structure::Norm(norm) => Some(norm),
            _ => self.tangent.as_ref().map(Mahalanobis::norm),
        }
    }

    /// The coefficients and intercept of a class. The first of two has none.
    fn score(&self, class: usize) -> (Vec<f64>, f64) {
        let linear = &self.model.solution().linear;
        match class.checked_sub(usize::from(self.classes.len() == 2)) {
            Some(line) => (linear.weights(line), linear.intercepts[line]),
            None => (vec![0.0; self.model.features()], 0.0),
        }
    }

    /// What the plane should hold, the most needed first.
    fn directions(&self) -> Vec<Vec<f64>> {
        if let [first, second, third] = self.classes[..] {
            let gap = |class: usize| {
                let mut gap = self.score(class).0;
                add_scaled(&mut gap, -1.0, &self.score(first).0);
                gap
            };
            return vec![gap(second), gap(third)];
        }
        let weights = self.model.solution().linear.weights(0);
        let norm = self.norm().filter(|_| length(&weights) > 0.0);
        let steepest = norm.map(|norm| norm.steepest_move(&weights));
        [weights].into_iter().chain(steepest).collect()
    }

    fn dot(&self, row: usize, origin: Point) -> Option<Dot> {
        let part = |k: usize| {
            let (axis, entries) = (self.axes.0.get(k)?, self.sample.x().row(row).entries());
            Some(entries.map(|(column, value)| value * axis[column]).sum::<f64>() - origin[k])
        };
        let at = [part(0).unwrap_or(0.0), part(1).unwrap_or((row + 1) as f64)];
        Some(Dot { row, at, group: self.groups[row]? })
    }
}
