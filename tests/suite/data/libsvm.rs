//! Sparse files.

use ndarray::array;
use wdro::data::Note;

use super::{assert_says, encoder, features, fit, table};

const TRAIN: &str = "+1 1:0.5 3:-2\n-1\n-1 2:1e1 \n";

#[test]
fn rows_stay_sparse_whatever_their_dialect() {
    let zero_based = "# made by hand\n+1 qid:4 2:-2 0:.5 # note\r\n\r\n-1 qid:4\r\n-1\t1:+10";
    for (text, first) in [(TRAIN, "1"), (zero_based, "0")] {
        let encoder = encoder(text);
        let sample = encoder.sample(table(text)).unwrap();
        assert_eq!((sample.x().entries(), sample.y()), (3, &[1.0, 0.0, 0.0][..]));
        assert_eq!(sample.x().to_dense(), array![[0.5, 0., -2.], [0., 0., 0.], [0., 10., 0.]]);
        assert_eq!(encoder.classes().unwrap(), ["-1", "+1"]);
        assert_eq!(encoder.feature_names()[0], first);
    }
}

#[test]
fn a_later_file_may_have_more_or_fewer_indices_and_no_labels() {
    let encoder = encoder(TRAIN);
    assert_eq!(features(&encoder, "1 1:4\n"), array![[4.0, 0.0, 0.0]]);
    assert_eq!(features(&encoder, "2:4 9:1\n3:1\n"), array![[0., 4., 0.], [0., 0., 1.]]);
    assert_eq!(encoder.review(&table("1 2:4 9:1\n")).unwrap(), [Note::UnseenIndices { count: 1 }]);
    assert_says(encoder.sample(table("2:4 3:1\n")), &["no label"]);
}

#[test]
fn bad_entries_are_refused() {
    assert_says(fit(format!("{TRAIN}1 4000000000:1\n")), &["4000000000", "limit of 20000000"]);
    assert_says(fit(format!("{TRAIN}1 2:nan\n")), &["line 4", "2:nan"]);
    assert_says(fit(format!("{TRAIN}1 2:1 7\n")), &["line 4", "\"7\""]);
    assert_says(fit(format!("{TRAIN}1 2:1 2:3\n")), &["line 4", "index 2 twice"]);
}

#[test]
fn times_of_day_do_not_make_a_file_sparse() {
    assert!(!table("1,2024-01-01 12:30\n2,2024-01-02 13:45\n").is_sparse());
    assert!(!table("1\t12:30\t0.5\n2\t13:45\t0.7\n").is_sparse());
}

#[test]
fn a_file_that_counts_from_another_index_is_noted() {
    let is_noted = |training: &str, later: &str, first| {
        encoder(training).review(&table(later)).unwrap().contains(&Note::OtherFirstIndex { first })
    };
    let zero_based = "1 0:1 1:2\n-1 2:1\n";
    assert!(is_noted(TRAIN, zero_based, 0) && is_noted(zero_based, &TRAIN.repeat(40), 1));
    assert!(!is_noted(zero_based, TRAIN, 1));
}
