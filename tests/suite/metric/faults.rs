//! Input from which no cost can be learned, and input that only looks so.

use std::assert_matches;

use ndarray::{Array1, Array2, array};
use wdro::Error;
use wdro::linalg::Matrix;
use wdro::metric::{MetricSdp, Pair, Pairs, Similarity};

use super::labelled;

#[test]
fn bad_settings_are_named() {
    let (x, y) = labelled(0, 10, 2, 2);
    let listed = |pairs: &[Pair]| MetricSdp::new().pairs(Pairs::Listed(pairs.to_vec()));
    let cases = [
        (MetricSdp::new().max_condition(0.5), "not 0.5"),
        (MetricSdp::new().max_condition(f64::NAN), "not NaN"),
        (MetricSdp::new().pairs(Pairs::Neighbours(0)), "number of neighbours"),
        (MetricSdp::new().similarity(Similarity::Within(-1.0)), "not -1"),
        (MetricSdp::new().similarity(Similarity::Within(1.0)), "dissimilar pair"),
        (listed(&[Pair::similar(0, 1), Pair::dissimilar(2, 10)]), "pair 2 names row 11"),
        (listed(&[Pair::similar(0, 1)]), "dissimilar pair"),
        (listed(&[Pair::similar(0, 1), Pair::dissimilar(2, 2)]), "dissimilar pair"),
        (listed(&[Pair::dissimilar(0, 1)]), "is similar"),
    ];
    for (sdp, cause) in cases {
        let message = sdp.fit(&x, &y).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn bad_rows_are_named() {
    for (pairs, columns) in [(Pairs::All, 3), (Pairs::All, 90), (Pairs::Neighbours(2), 3)] {
        let sdp = MetricSdp::new().pairs(pairs);
        let (mut x, y) = labelled(0, 40, columns, 2);
        let fault = |x: &Array2<f64>, y: &Array1<f64>| sdp.fit(x, y).unwrap_err().to_string();
        assert!(fault(&x, &Array1::ones(40)).contains("dissimilar pair"));
        assert!(fault(&x, &x.column(0).to_owned()).contains("40 different targets"));
        assert!(fault(&(&x * 1e200), &y).contains("overflow"));
        assert!(fault(&Array2::zeros((40, 0)), &y).contains("no features"));
        x[[4, 1]] = f64::NAN;
        assert_matches!(sdp.fit(&x, &y), Err(Error::NotFinite { row: 4, column: 1, .. }));
    }
}

#[test]
fn a_table_past_the_limit_is_refused() {
    let x = Matrix::sparse(1_000_000, vec![0; 5001], vec![], vec![]).unwrap();
    let refusal = MetricSdp::new().fit(x, &Array1::from_shape_fn(5000, |i| (i % 2) as f64));
    assert!(refusal.unwrap_err().to_string().contains("at most 4096"));
    assert!(MetricSdp::accepts(100, 1_000_000) && !MetricSdp::accepts(4097, 4097));
}

#[test]
fn rows_that_favour_no_direction_give_the_euclidean_cost() {
    for pairs in [Pairs::All, Pairs::Neighbours(9)] {
        let sdp = MetricSdp::new().pairs(pairs);
        for (columns, condition) in [(2, 4.0), (2, f64::INFINITY), (20, 4.0)] {
            let same = Array2::from_elem((3, columns), 0.1);
            let learned =
                sdp.clone().max_condition(condition).fit(&same, &[0.0, 1.0, 1.0]).unwrap();
            assert_eq!(learned.cost().matrix().unwrap(), Array2::<f64>::eye(columns));
        }
        // With one row in each class nothing is similar, and every Λ has the ratio zero.
        let learned =
            sdp.fit(&array![[0.3, 1.0], [2.0, 0.7], [0.1, 0.9]], &[0.0, 1.0, 2.0]).unwrap();
        assert_eq!((learned.cost().matrix().unwrap(), learned.ratio()), (Array2::eye(2), 0.0));
    }
}
