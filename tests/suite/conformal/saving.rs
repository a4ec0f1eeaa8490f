//! A calibration in a file.

use serde_json::{Value, json};
use wdro::conformal::{Calibration, Forecast, Method};

use super::*;
use crate::support::rng;

/// Calibrations of every layout, each with a forecast that suits it.
fn each_calibration(mut check: impl FnMut(Calibration, &Forecast)) {
    let ((p, y), values) = (classified(&mut rng(1), 12, 3), noise(&mut rng(2), 12));
    let (weights, extreme) = (values.exp(), p.mapv(|p| (p - 0.8) * f64::INFINITY));
    let classes = Forecast::classes(&THREE, &p);
    for (settings, forecast) in [
        (conformal(0.2), Forecast::values(&values)),
        (conformal(0.01), Forecast::values(&values).spreads(&weights)),
        (conformal(0.3), classes.clone().shift_weights(&weights)),
        (conformal(0.3).method(Method::RAPS.randomised(u64::MAX).unwrap()), classes.clone()),
        (conformal(0.3).per_class(true), classes.groups(["b", "a"].repeat(6))),
        (conformal(0.3).method(Method::Given), Forecast::classes(&THREE, &extreme)),
    ] {
        check(settings.calibrate(&forecast, &y).unwrap(), &forecast);
    }
}

#[test]
fn a_round_trip_keeps_every_bit() {
    each_calibration(|calibration, forecast| {
        let text = serde_json::to_string(&calibration).unwrap();
        let loaded: Calibration = serde_json::from_str(&text).unwrap();
        assert_eq!(loaded, calibration);
        assert_eq!(loaded.predict(forecast).unwrap(), calibration.predict(forecast).unwrap());
    });
}

fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Object(map) => map.iter().for_each(|(k, v)| pointers(v, format!("{at}/{k}"), all)),
        Value::Array(list) => {
            list.iter().enumerate().for_each(|(k, v)| pointers(v, format!("{at}/{k}"), all));
        }
        _ => {}
    }
    all.push(at);
}

#[test]
fn damage_anywhere_is_refused_or_harmless() {
    let wrong = json!([null, 0, -1e308, 1e308, u64::MAX, true, false, "lac", "residual", [], [1]]);
    each_calibration(|calibration, forecast| {
        let (whole, mut places) = (serde_json::to_value(&calibration).unwrap(), Vec::new());
        pointers(&whole, String::new(), &mut places);
        for (place, value) in places.iter().flat_map(|p| {
            wrong.as_array().unwrap().iter().zip(std::iter::repeat(p)).map(|(v, p)| (p, v))
        }) {
            let mut damaged = whole.clone();
            *damaged.pointer_mut(place).unwrap() = value.clone();
            if let Ok(loaded) = serde_json::from_value::<Calibration>(damaged) {
                let _ = (loaded.guarantee(), loaded.rows_needed(), loaded.class_p_values(forecast));
                assert!(loaded.predict(forecast).ok().is_none_or(|regions| regions.rows() == 12));
            }
        }
        let mut lowered = whole;
        lowered["strata"][0]["threshold"]["value"] = json!(-5.0);
        let message = serde_json::from_value::<Calibration>(lowered).unwrap_err().to_string();
        assert!(message.contains("damaged"), "{message}");
    });
}
