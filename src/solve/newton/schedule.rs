//! When to narrow the barrier, when to ask for a certificate, and when to give up.

use super::Step;
use super::system::CAREFUL;

/// How boldly the barrier narrows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pace {
    /// From a start near the optimum.
    Warm,
    Cold,
    /// Close to the central path all the way: slow, for when the bolder paces have lost it.
    Cautious,
}

pub(super) enum Next {
    Continue,
    /// The width has changed.
    Resmooth,
    GiveUp,
}

pub(super) struct Schedule {
    /// μ. Each kind of kink adds about this much to the gap.
    pub width: f64,
    kinks: usize,
    unit: f64,
    /// What μ is multiplied by, once the decrement is below `slack` times μ.
    shrink: f64,
    slack: f64,
    /// Whether μ has narrowed since it last had to widen.
    may_widen: bool,
    /// Lowered by each certificate that fails, so that the next is asked for later.
    confidence: f64,
    stage: Stage,
}

/// The steps since μ last changed.
#[derive(Default)]
struct Stage {
    steps: usize,
    decrement: Option<f64>,
    gap: Option<f64>,
    short_steps: usize,
    stalls: usize,
    slow: bool,
    centred: bool,
    /// Whether more steps at this μ would not close the gap.
    spent: bool,
}

impl Schedule {
    pub fn new(pace: Pace, kinks: usize, unit: f64) -> Self {
        let (start, shrink, slack) = match pace {
            Pace::Warm => (0.01, 0.05, 1.0),
            Pace::Cold => (0.1, 0.05, 1.0),
            Pace::Cautious => (0.01, 0.3, 0.02),
        };
        let width = if kinks > 0 { start * unit } else { 0.0 };
        Self {
            width,
            kinks,
            unit,
            shrink,
            slack,
            may_widen: false,
            confidence: 1.0,
            stage: Stage::default(),
        }
    }

    /// The relative error that the next direction may have.
    pub fn accuracy(&self) -> f64 {
        match self.stage.decrement {
            _ if self.stage.slow => CAREFUL,
            _ if self.width > 0.0 => 1e-3,
            Some(decrement) => (decrement.abs() / self.unit).powf(0.2).clamp(0.01, 0.3),
            None => 0.3,
        }
    }

    fn is_narrow(&self, wanted: f64) -> bool {
        self.width * self.kinks as f64 <= wanted
    }

    /// Whether a step with this decrement should end within the `wanted` distance of the optimum.
    pub fn is_last(&self, decrement: f64, wanted: f64) -> bool {
        // The barrier shifts every radius alike, so a sketch can stand a wide one.
        let room = if self.width > 0.0 { self.slack * self.width } else { 20.0 * wanted };
        self.is_narrow(100.0 * wanted) && (0.0..=room).contains(&decrement)
    }

    /// Takes note of a step, and says whether its end may well have the `wanted` gap.
    pub fn record(&mut self, Step { from, to, decrement, length }: Step, wanted: f64) -> bool {
        let (narrow, room, stage) =
            (self.is_narrow(wanted), self.slack * self.width, &mut self.stage);
        stage.steps += 1;
        stage.slow =
            stage.decrement.is_some_and(|last| decrement > 0.3 * last && last < 1e-3 * to.value);
        stage.decrement = Some(decrement);
        stage.centred = decrement <= if length >= 0.5 { room } else { 1e-3 * room };
        stage.short_steps =
            if length >= 1.0 { 0 } else { stage.short_steps + usize::from(length < 0.2) };
        stage.stalls +=
            usize::from(length < 1e-8 || (self.width == 0.0 && decrement < 1e-22 * self.unit));
        stage.spent = !narrow;
        if self.width > 0.0 {
            return (narrow && stage.centred) || stage.stalls > 0;
        }
        // The gap is linear in the gradient, and the decrement quadratic.
        let left = decrement * (to.gradient / from.gradient).min(1.0);
        left * to.value <= 10.0 * self.confidence * wanted * wanted || stage.stalls > 0
    }

    /// Takes note of a certificate that fell short.
    pub fn record_gap(&mut self, gap: f64) {
        let stage = &mut self.stage;
        let settled = stage.gap.is_some_and(|last| gap > 0.5 * last)
            && stage.decrement <= Some(1e-3 * self.width);
        stage.spent = settled || gap <= 3.0 * self.width * self.kinks as f64;
        stage.gap = Some(gap);
        self.confidence *= 0.01;
    }

    /// Chooses μ for the next step, given the kinds of kink now in play.
    pub fn advance(&mut self, kinks: usize, value: f64, wanted: f64) -> Next {
        let (stage, smooth) = (&self.stage, self.width == 0.0);
        let stuck = stage.stalls > 3 || (smooth && stage.steps > 60);
        if kinks > self.kinks || (stuck && smooth) {
            self.kinks = kinks.max(1);
            self.width = self.width.max(0.01 * value).max(1e-14 * self.unit);
        } else if stuck {
            return Next::GiveUp;
        } else if stage.short_steps >= 5 && self.may_widen {
            // Short steps mean that μ narrowed before the point had settled.
            (self.width, self.slack, self.may_widen) = (10.0 * self.width, 0.2 * self.slack, false);
        } else if stage.centred && stage.spent && self.width > 1e-14 * self.unit {
            let last = if self.is_narrow(wanted) {
                0.1 * self.width
            } else {
                0.5 * wanted / self.kinks as f64
            };
            (self.width, self.may_widen) = ((self.shrink * self.width).max(last), true);
        } else {
            return Next::Continue;
        }
        self.stage = Stage::default();
        Next::Resmooth
    }
}
