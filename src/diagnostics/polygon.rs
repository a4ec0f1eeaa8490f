//! Convex shapes in a window. A class's region and a ball's shadow are both what is left of the
//! window after cutting away half-planes.

/// A place in the plane: across, then up.
pub type Point = [f64; 2];

/// The part of the plane that a picture shows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Window {
    /// The lower left corner.
    pub low: Point,
    /// The upper right corner.
    pub high: Point,
}

impl Window {
    /// A window with a margin around all but the outermost of `points`.
    pub(super) fn around(points: &[Point]) -> Self {
        let [across, up] = [0, 1].map(|axis| {
            let mut values: Vec<f64> = points.iter().map(|point| point[axis]).collect();
            values.sort_by(f64::total_cmp);
            let strays = values.len() / 200;
            let (low, high) = (values[strays], values[values.len() - 1 - strays]);
            let margin = if high > low { 0.08 * (high - low) } else { 1.0 };
            (low - margin, high + margin)
        });
        Self { low: [across.0, up.0], high: [across.1, up.1] }
    }

    /// The width and the height.
    pub(super) fn size(self) -> Point {
        [0, 1].map(|axis| self.high[axis] - self.low[axis])
    }

    /// The least window around this one whose height is `aspect` times its width. It stops short
    /// of that where the points would become a sliver.
    pub(super) fn widened(self, aspect: f64) -> Self {
        const MOST_GROWTH: f64 = 4.0;
        let [width, height] = self.size();
        let extra = [(height / aspect, width), (width * aspect, height)]
            .map(|(wanted, side)| (wanted.min(MOST_GROWTH * side) - side).max(0.0) / 2.0);
        Self {
            low: [0, 1].map(|axis| self.low[axis] - extra[axis]),
            high: [0, 1].map(|axis| self.high[axis] + extra[axis]),
        }
    }

    /// Whether `point` is inside.
    pub fn contains(&self, point: Point) -> bool {
        (0..2).all(|axis| (self.low[axis]..=self.high[axis]).contains(&point[axis]))
    }

    /// How far one gets on the way from `from`, which is inside, to `to`.
    pub fn stop(&self, from: Point, to: Point) -> Point {
        let share = |axis: usize| {
            let inside = to[axis].max(self.low[axis]).min(self.high[axis]);
            if inside == to[axis] { 1.0 } else { (inside - from[axis]) / (to[axis] - from[axis]) }
        };
        between(from, to, share(0).min(share(1)))
    }

    /// The corners of the part in which normal · point ≤ bound for each (normal, bound).
    pub(super) fn cut(&self, half_planes: impl IntoIterator<Item = (Point, f64)>) -> Vec<Point> {
        let Self { low, high } = *self;
        let whole = vec![low, [high[0], low[1]], high, [low[0], high[1]]];
        half_planes.into_iter().fold(whole, |corners, (normal, bound)| {
            let excess = |point: Point| normal[0] * point[0] + normal[1] * point[1] - bound;
            let mut kept = Vec::new();
            for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                let (start, end) = (excess(from), excess(to));
                kept.extend((start <= 0.0).then_some(from));
                if (start <= 0.0) != (end <= 0.0) {
                    kept.push(between(from, to, start / (start - end)));
                }
            }
            kept
        })
    }
}

fn between(from: Point, to: Point, share: f64) -> Point {
    [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
}
