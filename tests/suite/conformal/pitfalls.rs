//! Input on which conformal libraries tend to go wrong.

use ndarray::{array, s};
use wdro::Sample;
use wdro::conformal::{Fingerprint, Forecast, Method, Threshold};

use super::*;
use crate::support::rng;

#[test]
fn eight_rows_give_everything_and_nine_the_largest_score() {
    let (zeros, y) = (Array1::zeros(9), Array1::range(1.0, 10.0, 1.0));
    let answer = |rows: usize| {
        let forecast = Forecast::values(zeros.slice(s![..rows]));
        let calibration = conformal(0.1).calibrate(&forecast, y.slice(s![..rows])).unwrap();
        let regions = calibration.predict(&Forecast::values(&[0.0])).unwrap();
        (intervals(regions)[0], calibration.rows_needed())
    };
    assert_eq!(answer(0), (Interval::EVERYTHING, Some(9)));
    assert_eq!(answer(8), (Interval::EVERYTHING, Some(9)));
    assert_eq!(answer(9), (Interval::new(-9.0, 9.0), None));
}

#[test]
fn ranks_are_exact_for_the_decimal_that_was_typed() {
    for (rows, level, rank) in [(9, 0.7, 3), (149, 0.18, 123), (99, 0.45, 55), (19, 0.1, 18)] {
        let scores = Vec::from_iter((1..=rows).rev().map(|score| score as f64));
        let plain = Threshold::new(alpha(level), &*scores).unwrap();
        let counted = Threshold::weighted(alpha(level), &*scores, &vec![1.0; rows]).unwrap();
        let tenths = Threshold::weighted(alpha(level), &*scores, &vec![0.1; rows]).unwrap();
        assert_eq!([plain.rank(), counted.rank()], [rank; 2]);
        assert_eq!([plain.value(), counted.value(), tenths.at(0.1)], [rank as f64; 3]);
    }
    let typed = |text: &str| text.parse::<Alpha>();
    assert_eq!(typed("0.0999999999999999999").unwrap().rank(9), 10);
    for same in ["0.10", ".1", "1e-1", " 10E-2 "] {
        assert_eq!(typed(same).unwrap(), alpha(0.1));
    }
    for bad in ["0", "1", "1.0", "-0.1", "NaN", "", ".", "0.1.2", "10%", "1e-99", "1e9999999999"] {
        assert!(typed(bad).is_err(), "{bad}");
    }
}

#[test]
fn counts_are_the_same_as_repeated_rows() {
    let counted = Threshold::weighted(alpha(0.3), [5.0, 1.0, 9.0, 3.0], &[2.0, 3.0, 0.0, 1.0]);
    let repeated = Threshold::new(alpha(0.3), [5.0, 5.0, 1.0, 1.0, 1.0, 3.0]);
    let [counted, repeated] = [counted.unwrap(), repeated.unwrap()]
        .map(|own| (own.value(), own.rank(), own.p_values(&[2.0, 9.0], None).unwrap()));
    assert_eq!(counted, repeated);
}

#[test]
fn a_class_that_calibration_lacks_is_in_every_per_class_set() {
    let (p, y) = classified(&mut rng(1), 200, 3);
    let (forecast, y) = (Forecast::classes(&THREE, &p), y.mapv(|class| class.min(1.0)));
    let plain = conformal(0.1).calibrate(&forecast, &y).unwrap();
    assert!(covered(plain.predict(&forecast), &y) >= 0.9);
    let per_class = conformal(0.1).per_class(true).calibrate(&forecast, &y).unwrap();
    let members = sets(per_class.predict(&forecast).unwrap()).into_members();
    assert!(members.column(2).iter().all(|&member| member));
    assert!(members.column(0).iter().any(|&member| !member));
    assert_eq!(per_class.rows_needed(), Some(9));
}

#[test]
fn a_class_that_the_model_lacks_is_a_miss_until_there_are_too_many() {
    let (p, mut y) = classified(&mut rng(1), 99, 3);
    let forecast = Forecast::classes(&THREE, &p);
    y.slice_mut(s![..9]).fill(5.0);
    let calibration = conformal(0.1).calibrate(&forecast, &y).unwrap();
    assert_eq!(covered(calibration.predict(&forecast), &y), 90.0 / 99.0);
    y[9] = 5.0;
    assert_refused(conformal(0.1).calibrate(&forecast, &y), "class 5");
}

#[test]
fn certain_and_tied_probabilities_keep_coverage_and_randomised_sets_are_nested() {
    let mut rng = rng(2);
    let never = f64::NEG_INFINITY;
    let kinds = array![[0.0, never, never], [0.0, 0.0, never], [0.0, 0.0, 0.0], [3.0, 0.0, 0.0]];
    for (method, level) in [(Method::APS, 0.1), (Method::RAPS, 0.1), (Method::APS, 0.6)] {
        let random = method.clone().randomised(3).unwrap();
        let methods = [method, random, Method::Lac, Method::Margin];
        let mut trials = [(); 4].map(|()| Vec::new());
        for _ in 0..500 {
            let [(p, y), (new_p, new_y)] = [(); 2].map(|()| {
                let picks = Vec::from_iter((0..100).map(|_| rng.random_range(0..4)));
                draw_classes(&mut rng, kinds.select(Axis(0), &picks))
            });
            let regions = methods.clone().map(|method| {
                let settings = conformal(level).method(method);
                let calibration = settings.calibrate(&Forecast::classes(&THREE, &p), &y).unwrap();
                calibration.predict(&Forecast::classes(&THREE, &new_p)).unwrap()
            });
            let [plain, random, ..] = regions.clone().map(|all| sets(all).into_members());
            assert_eq!(&plain & &random, random);
            for (trials, regions) in trials.iter_mut().zip(regions) {
                trials.push(covered(Ok(regions), &new_y));
            }
        }
        for trials in trials {
            assert_in_band(&trials, Guarantee { lower: 1.0 - level, upper: 1.0, law: None });
        }
    }
}

#[test]
fn rounding_never_pushes_tied_targets_out_of_their_interval() {
    let mut rng = rng(3);
    for _ in 0..500 {
        let [value, spread, y] = [(); 3].map(|()| noise(&mut rng, 1).exp());
        for forecast in [Forecast::values(&value), Forecast::values(&value).spreads(&spread)] {
            let calibration = conformal(0.5).calibrate(&forecast, &y).unwrap();
            assert_eq!(covered(calibration.predict(&forecast), &y), 1.0);
        }
    }
}

#[test]
fn crossed_quantiles_and_a_negative_correction_give_an_empty_interval() {
    let wide = Forecast::quantiles(&[-3.0; 3], &[3.0; 3]);
    let calibration = conformal(0.25).calibrate(&wide, &[0.0, 1.0, -0.5]).unwrap();
    assert_eq!(calibration.threshold().unwrap().value(), -2.0);
    let regions = calibration.predict(&Forecast::quantiles(&[0.0, 1.0, 0.0], &[3.0, 0.0, 5.0]));
    let found = intervals(regions.unwrap());
    assert_eq!(found, [Interval::EMPTY, Interval::EMPTY, Interval::new(2.0, 3.0)]);
    assert_eq!((found[0].bounds(), found[0].width()), (None, 0.0));
}

#[test]
fn an_unseen_group_gets_everything() {
    let (p, y) = classified(&mut rng(4), 30, 3);
    for (forecast, size) in
        [(Forecast::values(&y), f64::INFINITY), (Forecast::classes(&THREE, &p), 3.0)]
    {
        let calibration = conformal(0.1).calibrate(&forecast.clone().groups([1; 30]), &y).unwrap();
        let unseen = forecast.groups([2; 30]);
        let regions = calibration.predict(&unseen).unwrap();
        assert!((0..30).all(|row| regions.size(row) == size));
        assert_eq!(calibration.p_values(&unseen, &y).unwrap(), [1.0; 30]);
    }
}

#[test]
fn bad_numbers_and_shapes_are_named() {
    let (good, mut bad) = (vec![1.0; 600], vec![1.0; 600]);
    let fine = conformal(0.1).calibrate(&Forecast::values(&good), &good).unwrap();
    for value in [f64::NAN, f64::INFINITY] {
        bad[555] = value;
        assert_refused(conformal(0.1).calibrate(&Forecast::values(&good), &bad), "row 556");
        assert_refused(conformal(0.1).calibrate(&Forecast::values(&bad), &good), "row 556");
        assert_refused(fine.predict(&Forecast::values(&bad)), "row 556");
    }
    let (pair, nan, settings) = ([1.0, 2.0], [1.0, f64::NAN], conformal(0.5));
    let values = || Forecast::values(&pair);
    assert_refused(Threshold::new(alpha(0.5), nan), "score of row 2 is NaN");
    assert_refused(settings.calibrate(&Forecast::values(&nan), &pair), "prediction of row 2");
    assert_refused(settings.calibrate(&values(), &nan), "target of row 2");
    assert_refused(settings.calibrate(&values(), &[1.0]), "2 rows but 1 targets");
    assert_refused(settings.calibrate(&values().spreads(&[1.0, 0.0]), &pair), "spread of row 2");
    assert_refused(settings.calibrate(&values().groups([0]), &pair), "but 1 groups");
    assert_refused(settings.calibrate(&values().shift_weights(&nan), &pair), "weight of row 2");
    let with = |method| settings.clone().method(method);
    assert_refused(with(Method::Studentised).calibrate(&values(), &pair), "needs spreads");
    assert_refused(with(Method::Lac).calibrate(&values(), &pair), "needs a probability");

    let (logits, p) = (array![[0.5, 0.5], [-1.0, 2.0]], array![[0.5, 0.5], [0.0, 1.0]]);
    assert_refused(settings.calibrate(&Forecast::classes(&pair, &logits), &pair), "of row 2 is -1");
    assert_refused(settings.calibrate(&Forecast::classes(&THREE, &p), &pair), "2 columns");
    let broken = Method::for_classes(|p: &[f64], out: &mut [f64]| out.fill(p[0] * p[0].ln()));
    assert_refused(with(broken).calibrate(&Forecast::classes(&pair, &p), &pair), "row 2 is NaN");
    let calibration = settings.calibrate(&Forecast::classes(&pair, &p), &pair).unwrap();
    assert_refused(calibration.predict(&Forecast::classes(&[0.0, 1.0], &p)), "classes [0.0, 1.0]");
}

#[test]
fn training_rows_are_refused_and_chance_duplicates_are_not() {
    let (x, y) = (gaussian(&mut rng(5), 600, 3), Array1::zeros(600));
    let check = |x: &Array2<f64>, rows: std::ops::Range<usize>| {
        let part = |rows: std::ops::Range<usize>| {
            Sample::new(x.slice(s![rows.clone(), ..]), y.slice(s![rows])).unwrap()
        };
        Fingerprint::new(&part(0..300)).check(&part(rows))
    };
    assert_refused(check(&x, 0..300), "300 of these 300 rows");
    assert_refused(check(&x, 10..310), "used to fit");
    // The whole file, after a fit that kept a quarter of it for calibration.
    assert_refused(check(&x, 0..400), "used to fit");
    assert_refused(check(&x, 20..29), "used to fit");
    assert!(check(&x, 300..600).is_ok() && check(&x, 200..600).is_ok());
    // With so few distinct rows, nearly every fresh one is a training row too.
    for coarse in [x.signum(), x.round()] {
        assert!(check(&coarse, 300..600).is_ok());
    }
}
