//! Columns to features, in training and later.

use ndarray::array;
use wdro::data::{Column, Encoder, LabelKind, Note, Roles, Unused};

use super::{assert_says, encoder, features, fit, table};

const TRAIN: &str = "age,city,sex,buys\n20,Oslo,f,no\nNA,rome,m,yes\n40, ROME ,f,Yes\n60,Bern,?,no\n30,rome,f,yes\n";

fn rows(count: usize, row: impl Fn(usize) -> String) -> String {
    (0..count).map(|i| row(i) + "\n").collect()
}

#[test]
fn text_becomes_indicators_and_gaps_take_the_training_mean() {
    let encoder = encoder(TRAIN);
    assert_eq!(encoder.feature_names(), ["age", "city=Bern", "city=Oslo", "city=rome", "sex=m"]);
    assert_eq!(encoder.classes().unwrap(), ["no", "yes"]);
    assert_eq!(encoder.targets(&table(TRAIN)).unwrap(), [0.0, 1.0, 1.0, 0.0, 1.0]);
    assert!(encoder.notes().contains(&Note::Imputed { column: "age".into(), count: 1 }));

    let later = "age,city,sex\n,Paris,m\n1,oslo.,\n";
    let expected = array![[37.5, 0.2, 0.2, 0.6, 1.0], [1.0, 0.0, 1.0, 0.0, 0.25]];
    approx::assert_abs_diff_eq!(features(&encoder, later), expected, epsilon = 1e-12);
    let unseen = Note::UnseenCategories { column: "city".into(), count: 1 };
    assert!(encoder.review(&table(later)).unwrap().contains(&unseen));
}

#[test]
fn later_files_are_matched_by_name_or_else_by_position() {
    let encoder = encoder(TRAIN);
    for (later, labelled) in [
        ("buys,SEX,extra,city,Age\nno,m,7,Bern,33\n", true),
        ("sex,age,city\nm,33,Bern\n", false),
        ("age,city,sex,buys\n33,Bern,m,\n", false),
        ("33,Bern,m,no.\n", true),
        ("33,Bern,m\n", false),
    ] {
        assert_eq!(features(&encoder, later), array![[33.0, 1.0, 0.0, 0.0, 1.0]]);

        assert_eq!(encoder.sample(table(later)).is_ok(), labelled);
    }
    assert_says(encoder.features(table("age,town,sex\n3,a,m\n")), &["\"city\"", "town"]);
    assert_says(encoder.features(table("33,Bern\n")), &["there are 2", "fitted on 4"]);
    assert_says(encoder.sample(table("3,Bern,m,maybe\n")), &["line 1", "maybe", "no, yes"]);
    assert_says(encoder.features(table("age,city,sex\nold,a,m\n")), &["line 2, column 1", "old"]);
}

#[test]
fn a_first_row_of_words_is_never_lost_as_a_header() {
    let encoder = encoder("red,round,e\nblue,flat,p\nred,flat,e\n");
    assert_says(encoder.features(table("red,round\nblue,flat\n")), &["add a header"]);
    assert_eq!(features(&encoder, "hue,shape\nred,round\n"), array![[1.0, 1.0]]);
}

#[test]
fn a_bad_cell_is_an_error_but_codes_with_words_are_categories() {
    for bad in ["12x", "NaN", "-inf", "1e999", "#DIV/0!"] {
        let text =
            rows(20, |i| format!("{},{}", if i == 7 { bad } else { ["0", "1"][i % 2] }, i % 3));
        assert_says(fit(format!("x,y\n{text}")), &["line 9, column 1 (x)", bad]);
    }
    let doors = rows(12, |i| format!("{},{}", ["2", "4", "5more"][i % 3], i % 2));
    assert_eq!(encoder(&format!("d,y\n{doors}")).feature_names(), ["d=2", "d=4", "d=5more"]);
}

#[test]
fn identifiers_are_dropped_and_indicators_are_capped() {
    let text = rows(6000, |i| format!("user {i},shop {},,{}", (i * i) % 1009, i % 2));
    let encoder = encoder(&format!("who,where,blank,y\n{text}"));
    assert_eq!(encoder.width(), 100);
    for (column, reason) in [("who", Unused::FreeText), ("blank", Unused::Empty)] {
        assert!(encoder.notes().contains(&Note::Unused { column: column.into(), reason }));
    }
    assert_eq!(features(&encoder, "where,z\nnew shop,1\n").sum(), 0.0);
}

#[test]
fn classes_come_back_as_written_and_in_order() {
    for classes in
        [["-1", "+1", "10"], ["0.0", "2.0", "10.0"], ["01", "02", "100"], ["a", "B", "c"]]
    {
        let text = rows(9, |i| format!("{i}.5,{}", classes[2 - i % 3]));
        let encoder = encoder(&text);
        assert_eq!(encoder.classes().unwrap(), classes);
        assert_eq!(encoder.targets(&table(&text)).unwrap()[..3], [2.0, 1.0, 0.0]);
    }
    assert_eq!(encoder("1,0\n2,1\n").targets(&table("5,1.0\n6,-0\n")).unwrap(), [1.0, 0.0]);
    assert_eq!(encoder("1,é\n2,e\u{301}\n3,x\n4,x\n").classes().unwrap().len(), 2);
}

#[test]
fn unsuitable_labels_are_refused_with_a_remedy() {
    assert_says(fit(rows(40, |i| format!("1,{i}.5"))), &["continuous", "--loss squared"]);
    assert_says(fit(rows(90, |i| format!("1,{}", i * 7 % 200))), &["--loss squared"]);
    assert_says(fit(rows(40, |i| format!("1,n{i}"))), &["identifier", "--label"]);
    assert_says(fit(rows(3003, |i| format!("1,n{}", i % 1001))), &["limit of 1000 classes"]);
    assert_says(fit("x,y\n1,a\n2,A\n"), &["one class"]);
    assert_says(fit("x,y\n1,a\n2,?\n3,b\n"), &["line 3 has no label"]);
    let roles = Roles { label_kind: LabelKind::Number, ..Roles::default() };
    assert_says(Encoder::fit(&table(TRAIN), &roles), &["line 2", "regression"]);
    assert_eq!(encoder(&rows(78, |i| format!("1,{}", i % 26))).classes().unwrap().len(), 26);
}

#[test]
fn a_gap_is_never_a_class_or_a_code() {
    let rows = |cell: &str, label: &str| {
        let row = |i: usize| match i % 4 {
            0 => format!("{cell},{label}\n"),
            k => format!("{k},{}\n", ["no", "yes"][k % 2]),
        };
        format!("x,y\n{}", (1..=24).map(row).collect::<String>())
    };
    for gap in ["NULL", "#N/A", "\\N"] {
        assert_eq!(features(&encoder(&rows(gap, "no")), format!("x,y\n{gap},no\n")).dim(), (1, 1));
    }
    for gap in ["NULL", "#N/A", "nan"] {
        assert_says(fit(rows("1", gap)), &["line 5", "no label"]);
    }
    for fault in ["-", "None", "#REF!"] {
        assert_says(fit(rows(fault, "no")), &["line 5", fault]);
    }
}

#[test]
fn a_column_that_counts_the_rows_is_dropped_if_its_name_says_so_and_noted_if_not() {
    let fitted = |name: &str| {
        let rows = (1..=60).map(|i| format!("{i},{},{}\n", i % 7, i / 31));
        encoder(&format!("{name},x,y\n{}", rows.collect::<String>()))
    };
    for name in ["index", "customer_id", "PassengerId"] {
        assert_eq!(fitted(name).feature_names(), ["x"]);
    }
    assert!(fitted("paid").notes().contains(&Note::Counter { column: "paid".into() }));
}

#[test]
fn roles_keep_columns_out_of_the_features() {
    let text = "y,x,note,site,w\na,1,u,N,3\nb,5,v,n,1\na,,u,S,1\nb,100,v,S,0\n";
    let roles = Roles {
        label: Some(Column::Position(1)),
        weights: Some("w".into()),
        ignore: vec!["3".into(), "site".into()],
        ..Roles::default()
    };
    let encoder = Encoder::fit(&table(text), &roles).unwrap();
    let sample = encoder.sample(table(text)).unwrap();
    approx::assert_abs_diff_eq!(
        sample.x().to_dense(),
        array![[1.], [5.], [2.], [100.]],
        epsilon = 1e-12
    );
    assert_eq!(sample.weights().unwrap(), [3.0, 1.0, 1.0, 0.0]);

    assert_eq!(encoder.sample(table("x,y\n1,b\n")).unwrap().weights(), None);

    let fit = |roles| Encoder::fit(&table(text), &roles);
    assert_says(fit(Roles { label: Some("w".into()), ..roles.clone() }), &["two roles"]);
    assert_says(fit(Roles { label: Some("z".into()), ..roles.clone() }), &["\"z\"", "note, site"]);
    assert_says(fit(Roles { label: None, ..roles }), &["no label in column \"x\""]);
}

#[test]
fn held_out_rows_teach_the_encoder_nothing() {
    let text = "x,hue,y\n1,red,a\n3,blue,b\n1000,green,a\n?,red,b\n";
    let encoder = Encoder::fit_rows(&table(text), &Roles::default(), &[0, 1]).unwrap();
    assert_eq!(features(&encoder, text), array![[1., 1.], [3., 0.], [1000., 0.5], [2., 1.]]);
    assert_says(Encoder::fit_rows(&table(text), &Roles::default(), &[4]), &["row 5"]);
}

#[test]
fn decoding_gives_the_users_own_columns() {
    let encoder = encoder(TRAIN);
    assert_eq!(encoder.column_names(), ["age", "city", "sex"]);
    assert_eq!(encoder.decode(&[0.1, 0.2, 0.9, -0.1, 0.3]).unwrap(), ["0.1", "Oslo", "f"]);
    assert_says(encoder.decode(&[1.0]), &["expected 5"]);
}

#[test]
fn an_arrays_encoder_reads_files() {
    let classes = Some(vec!["a".to_owned(), "A".to_owned()]);
    let named = Encoder::named(vec!["u".into(), "v".into()], classes).unwrap();
    let sample = named.sample(table("v,u,outcome\n2,1,A\n")).unwrap();
    assert_eq!((sample.x().to_dense().into_owned(), sample.y()), (array![[1.0, 2.0]], &[1.0][..]));
    assert_says(named.features(table("u,v\n1,\n2,3\n")), &["line 2, column 2", "no value"]);
    let numbered = Encoder::numbered(2, None).unwrap();
    for text in ["1,2\n", "p,q,y\n1,2,9\n", "9 1:1 2:2\n"] {
        assert_eq!(features(&numbered, text), array![[1.0, 2.0]]);
    }
}

#[test]
fn a_saved_encoder_loads_only_if_it_is_sound() {
    let encoder = encoder(TRAIN);
    let saved = serde_json::to_string(&encoder).unwrap();
    assert_eq!(serde_json::from_str::<Encoder>(&saved).unwrap(), encoder);
    for (from, to) in [("\"label\"", "\"unused\""), ("\"keys\":[", "\"keys\":[\"x\",")] {
        let fault = serde_json::from_str::<Encoder>(&saved.replace(from, to)).unwrap_err();
        assert!(fault.to_string().contains("damaged"));
    }
}
