//! No input may panic, and what is written reads back.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use wdro::data::{Encoder, LabelKind, Roles, Scaler, Scaling, Table};

use super::table;

const PIECES: &[&str] = &[
    ",", ",", ",", ";", "\t", " ", "|", "\n", "\n", "\n", "\r\n", "\r", "\"", "\"\"", "0", "1",
    "2", "-", "+", ".", "1.5", "1,234", "e", "1e308", "-1e308", "1e-320", "NaN", "NA", "?", "a",
    "id", "é", ":", "3:1", "qid:", "#", "# ", "%", "(", ")", "$", "'", "=", "\u{feff}", "\0",
];

fn soup() -> impl Strategy<Value = String> {
    vec(select(PIECES), 0..40).prop_map(|pieces| pieces.concat())
}

/// Rows of one width, which get further than soup does.
fn grid() -> impl Strategy<Value = String> {
    let cell = || vec(select(&PIECES[13..]), 0..2).prop_map(|pieces| pieces.concat());
    (1..5_usize, select(&[",", ";", " "][..])).prop_flat_map(move |(width, separator)| {
        let row = vec(cell(), width).prop_map(move |cells| cells.join(separator) + separator);
        vec((row, 0..2), 1..8).prop_map(|rows| {
            rows.iter().map(|(row, label)| format!("{row}{label}\n")).collect::<String>()
        })
    })
}

/// Numbers with few digits.
fn short() -> impl Strategy<Value = f64> {
    (-999_999_999..999_999_999, 0..9_u32, 0..8_u32).prop_map(|(digits, cut, places)| {
        f64::from(digits / 10_i32.pow(cut)) / f64::from(10_i32.pow(places))
    })
}

/// Takes a file as far as it goes. Whatever comes out must be finite.
fn exercise(encoder: &Encoder, table: &Table) {
    let _ = (encoder.review(table), table.to_array());
    let Ok(sample) = encoder.sample(table.clone()) else { return };
    assert_eq!((sample.rows(), sample.x().columns()), (table.rows(), encoder.width()));
    if encoder.width() > 1000 {
        return;
    }
    let x = sample.x().to_dense();
    assert!(x.iter().all(|value| value.is_finite()));
    assert_eq!(encoder.decode(&x.row(0).to_vec()).unwrap().len(), encoder.column_names().len());
    for scaling in [Scaling::Standard, Scaling::Robust] {
        let scaler = Scaler::fit(scaling, &sample);
        if let Ok(scaled) = scaler.and_then(|scaler| scaler.transform(sample.x())) {
            assert!(scaled.to_dense().iter().all(|value| value.is_finite()));
        }
    }
}

fn fit_and_apply(train: &[u8], later: &[u8]) {
    let Ok(train) = Table::from_bytes(train) else { return };
    for label_kind in [LabelKind::Classes, LabelKind::Number] {
        if let Ok(encoder) = Encoder::fit(&train, &Roles { label_kind, ..Roles::default() }) {
            let saved = serde_json::to_string(&encoder).unwrap();
            assert_eq!(serde_json::from_str::<Encoder>(&saved).unwrap(), encoder);
            exercise(&encoder, &train);
            Table::from_bytes(later).iter().for_each(|later| exercise(&encoder, later));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_read_or_refused(train in soup(), later in soup()) {
        fit_and_apply(train.as_bytes(), later.as_bytes());
    }

    #[test]
    fn any_grid_is_read_or_refused(train in grid(), later in grid()) {
        fit_and_apply(train.as_bytes(), later.as_bytes());
    }

    #[test]
    fn any_bytes_are_read_or_refused(
        start in select(vec![&b""[..], b"\x1f\x8b\x08", b"\xff\xfe", b"1 1:1\n0 2:1\n"]),
        rest in vec(any::<u8>(), 0..30),
    ) {
        fit_and_apply(&[start, &rest].concat(), &rest);
    }

    #[test]
    fn any_damage_to_a_saved_encoder_is_refused_or_harmless(at in 0..1000_usize, cut in 0..60_usize) {
        let table = table("x,hue,sex,y\n1,red,f,a\n?,blue,m,b\n3,green,f,a\n");
        let mut saved = serde_json::to_vec(&Encoder::fit(&table, &Roles::default()).unwrap()).unwrap();
        let at = at % saved.len();
        saved.drain(at..saved.len().min(at + cut));
        serde_json::from_slice(&saved).iter().for_each(|encoder| exercise(encoder, &table));
    }

    #[test]
    fn decimals_of_any_shape_match_the_standard_parser(
        cells in vec("-?([0-9]{1,17}\\.?|[0-9]{0,9}\\.[0-9]{1,16})([eE]-?[0-9])?", 12),
    ) {
        let text: String = cells.iter().map(|cell| format!("{cell},0\n")).collect();
        let read = table(format!("x,y\n{text}")).numbers(&"x".into()).unwrap();
        for (cell, value) in cells.iter().zip(read) {
            prop_assert_eq!(value.to_bits(), cell.parse::<f64>().unwrap().to_bits(), "{}", cell);
        }
    }

    #[test]
    fn written_numbers_read_back_exactly(
        rows in vec(vec(prop_oneof![-1e3..1e3, prop::num::f64::NORMAL, short()], 3), 1..6),
        (separator, mark) in select(&[(",", "."), (";", "."), ("\t", "."), (" ", "."), (";", ",")][..]),
        header in select(&["", "a_b_c\n"][..]),
    ) {
        let line = |row: &Vec<f64>| format!("{:?}_{:?}_{:?}\n", row[0], row[1], row[2]);
        let text = header.to_owned() + &rows.iter().map(line).collect::<String>();
        let read = table(text.replace('.', mark).replace('_', separator)).to_array().unwrap();
        prop_assert_eq!(read.into_iter().collect::<Vec<_>>(), rows.concat());
    }
}
