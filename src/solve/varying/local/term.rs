//! One row's term of the dual under a local metric, with its kinks rounded off.

use crate::loss::{Loss, with_loss};
use crate::solve::newton::row::{Choice, Jet, Side};

/// The multipliers of the kinks: the crease of each label, and the choice between the labels.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Multipliers {
    creases: [f64; 2],
    flip: f64,
}

/// What all the rows' terms share.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rounding {
    pub loss: Loss,
    pub width: f64,
    pub creased: bool,
    /// λκ², if labels can flip.
    pub charge: Option<f64>,
}

pub(super) struct Term {
    pub tau: f64,
    pub jet: Jet<f64>,
    own: Side<f64>,
    /// The flipped side, and the choice between the two.
    pub flip: Option<(Side<f64>, Choice<f64>)>,
}

impl Term {
    pub fn new(rounding: Rounding, deficit: f64, tau: f64, multipliers: Multipliers) -> Self {
        let Rounding { loss, width, creased, charge } = rounding;
        let side = |deficit: f64, label: usize| {
            let multiplier = creased.then_some(multipliers.creases[label]);
            with_loss!(loss, |loss| Side::new(loss, deficit, Some(tau), width, multiplier))
        };
        let own = side(deficit, 0);
        let flip = charge.map(|charge| {
            let other = side(-deficit, 1);
            (other, Choice::new(own.jet, other.jet, charge, width, multipliers.flip))
        });
        let mut jet = flip.map_or(own.jet, |(_, choice)| choice.jet);
        // A row with no residual does not itself keep τ from its limit, so a barrier does.
        let room = loss.shape().tau_limit - tau;
        if room <= 0.0 {
            jet.value = f64::INFINITY;
        } else if room.is_finite() {
            jet.value -= width * room.ln();
            jet.t += width / room;
            jet.expected_t += width / room;
            jet.tt += width / (room * room);
        }
        Self { tau, jet, own, flip }
    }

    /// Updates the multipliers for these changes in the deficit, τ and the charge.
    pub fn steer(&self, multipliers: &mut Multipliers, [deficit, tau, charge]: [f64; 3]) {
        let [own, other] = &mut multipliers.creases;
        *own = self.own.crease.steer(*own, deficit + tau);
        if let Some((side, choice)) = &self.flip {
            *other = side.crease.steer(*other, tau - deficit);
            let gain = choice.gain_e * deficit + choice.gain_t * tau - charge;
            multipliers.flip = choice.bend.steer(multipliers.flip, gain);
        }
    }

    /// The two slopes that the mass with this label is split between, each after its share.
    ///
    /// The shares are the multipliers, since the rounding of a deficit swamps a narrow kink's slope.
    pub fn atoms(
        &self,
        rounding: Rounding,
        multipliers: Multipliers,
        flipped: bool,
    ) -> [(f64, f64); 2] {
        let (side, share) = match &self.flip {
            Some((other, _)) if flipped => (other, 0.5 * (1.0 + multipliers.flip)),
            Some(_) => (&self.own, 0.5 * (1.0 - multipliers.flip)),
            None => (&self.own, 1.0),
        };
        let Some(kink) = rounding.loss.shape().kink else {
            // The barrier stands for a spread of slopes about their mean.
            let spread = (self.jet.t - side.slope * side.slope).max(0.0).sqrt();
            return [(0.5, side.slope + spread), (0.5, side.slope - spread)];
        };
        let crease = if rounding.creased { multipliers.creases[usize::from(flipped)] } else { 1.0 };
        let upper = 0.5 * (1.0 + crease);
        [(share * upper, side.slope), (share * (1.0 - upper), 2.0 * kink.middle - side.slope)]
    }
}
