//! One table in the many forms in which it is saved.

use std::fmt::Write as _;
use std::io::{Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use ndarray::{Array2, array, s};
use wdro::data::{Encoder, LabelKind, Note, Roles, Table};

use super::{assert_says, encoder, features, fit, table};
use crate::support::{dataset, dataset_path};

const PLAIN: &str = "mass,drift,kind\n1234.5,-0.25,a\n7,0.5,b\n80.25,-3,a\n9,4,b\n";

#[track_caller]
fn assert_reads_as_plain(bytes: impl AsRef<[u8]>) -> Encoder {
    let encoder = fit(&bytes).unwrap();
    let sample = encoder.sample(table(&bytes)).unwrap();
    assert_eq!(sample.x().to_dense(), array![[1234.5, -0.25], [7., 0.5], [80.25, -3.], [9., 4.]]);
    assert_eq!(sample.y(), [0.0, 1.0, 0.0, 1.0]);
    encoder
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

#[test]
fn separators_line_ends_quotes_and_clutter_change_nothing() {
    let european = PLAIN.replace(',', ";").replace('.', ",");
    let quoted = |text: &str, separator| {
        format!("\"{}", text.replace(separator, "\", \"").replace('\n', "\"\n\"")) + "\""
    };
    let forms = [
        PLAIN.replace(',', ";"),
        PLAIN.replace(',', "\t"),
        PLAIN.replace(',', "|"),
        PLAIN.replace(',', "  \t ").replace('\n', " \n "),
        PLAIN.replace(',', " , "),
        PLAIN.replace('\n', "\r\n"),
        PLAIN.replace('\n', "\r"),
        PLAIN.replace('\n', ",\n"),
        PLAIN.replace('\n', "\n\n,,\n  \n"),
        PLAIN.replacen('\n', ",\n", 1),
        PLAIN.replacen('\n', "\nkg,m/s,\n", 1),
        PLAIN.trim_end().to_owned(),
        PLAIN.replace("1234.5", "\"$1,234.50\"").replace("-0.25", "(25%)").replace("-3", "−3"),
        quoted(PLAIN, ','),
        quoted(&european, ';'),
        european.replace("1234", "1.234"),
        european.replace("1234", "1\u{a0}234").replace(';', "\t"),
        format!("sep=;\n{european}"),
        format!("Trial 7, spring\n\n{}", PLAIN.replace(',', ";")),
        format!("Trial 7,,\n,,\n{PLAIN}"),
        format!("Measured,Measured,Outcome\n{PLAIN}"),
        format!("# {PLAIN}# the end\n"),
        format!("```csv\n{PLAIN}```\n"),
        format!("\u{feff}{PLAIN}"),
        format!("{PLAIN}1331,1.25,Total\n"),
        PLAIN.replace(",a", ",seen,a").replace(",b", ",seen,b").replace(",kind", ",remark,kind"),
    ];
    for form in forms {
        println!("{form}");
        assert_eq!(assert_reads_as_plain(&form).feature_names(), ["mass", "drift"]);
    }
}

#[test]
fn utf16_and_gzip_are_unpacked() {
    let units = || "\u{feff}".encode_utf16().chain(PLAIN.encode_utf16());
    let little: Vec<u8> = units().flat_map(u16::to_le_bytes).collect();
    assert_reads_as_plain(&little);
    assert_reads_as_plain(units().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    assert_reads_as_plain(gzip(&little));
    let packed = gzip(PLAIN.as_bytes());
    assert_says(fit(&packed[..packed.len() - 9]), &["cannot be read"]);
    assert_says(fit(b"a,b\n1,x\n2,Z\xfcrich\n"), &["line 3", "UTF-8"]);
}

#[test]
fn a_file_without_a_header_keeps_its_first_row() {
    let rows = PLAIN.split_once('\n').unwrap().1;
    assert!(assert_reads_as_plain(rows).notes().contains(&Note::NoHeader));
    let titled = assert_reads_as_plain(format!("|1x3 Cross validator\n{rows}"));
    assert!(titled.notes().contains(&Note::TitleLines { count: 1 }));
    assert_eq!(table("red,round,e\nblue,flat,p\nred,flat,e\n").rows(), 3);
    assert_eq!(table("colour,shape,kind\nblue,flat,p\nred,flat,e\n").rows(), 2);
    assert_eq!(table("?,?,a\n1,2,b\n3,4,a\n").rows(), 3);
    assert_says(fit("oops,a\n1.5,b\n2.5,a\n3.5,b\n"), &["line 1, column 1", "oops"]);
    assert_says(fit(format!("1,2,3\n{}", "1,2,3,4,5,6,0\n".repeat(4))), &["line 1 has 3"]);
}

#[test]
fn a_last_row_is_dropped_only_if_it_is_named_a_total_and_is_one() {
    let rows = |last: &str| table(format!("shop,sales,cost\nOslo,1,4\nBern,2.5,\n{last}\n")).rows();
    assert_eq!(["Total,3.5,4", "Summe,,4", "Total 2026:,3.5,5", "Average,1.75,"].map(rows), [2; 4]);
    assert_eq!(["Total,9,5", "Graz,3.5,4", "Sumatra,3.5,4"].map(rows), [3; 3]);
}

#[test]
fn a_note_below_the_table_is_skipped_but_a_short_row_is_not() {
    let rows = "a,b,y\n1,2,0\n3,4,1\n5,6,0\n7,8,1\n";
    for note in ["\nSource: survey\nAll figures rounded\n", ",,\nSource: survey,,\n"] {
        assert_eq!(table(format!("{rows}{note}")).rows(), 4);
    }
    assert_says(Table::from_bytes(format!("{rows}\n9\n").as_bytes()), &["line 7"]);
}

#[test]
fn a_point_between_semicolons_is_settled_by_other_cells_or_refused() {
    let first = |other: &str| {
        let text = format!("x;y\n1.200;1\n950;{other}\n");
        Table::from_bytes(text.as_bytes()).map(|table| table.to_array().unwrap()[[0, 0]])
    };
    assert_eq!(["0.5", "0,5", "1.250.000"].map(|other| first(other).unwrap()), [1.2, 1200., 1200.]);
    assert_says(first("2"), &["line 2", "1.200", "decimals or thousands"]);
}

#[test]
fn a_single_column_keeps_its_decimal_commas_and_missing_values() {
    assert_eq!(table("x\n1,5\n2\n-2,25\n").to_array().unwrap(), array![[1.5], [2.], [-2.25]]);
    let encoder = encoder("x,y\n1,a\n5,b\n");
    assert_eq!(features(&encoder, "x\n1\n\"\"\n\n4\n"), array![[1.], [3.], [4.]]);
}

#[test]
fn a_single_column_may_have_a_title() {
    for above in ["Trial 7\n\n", "sep=,\n", "```csv\n"] {
        assert_eq!(table(format!("{above}score\n1\n2\n3\n4\n")).names(), ["score"]);
    }
    assert_says(table("score\noops\n1\n2\n3\n4\n").to_array(), &["line 2", "oops"]);
}

#[test]
fn numbers_can_be_names() {
    let rows = "0.5,9.5,0\n1.5,2.5,1\n4.5,0.5,0\n2.5,1.5,1\n";
    for header in ["0,1,2", "0,1,target", "2019,2020,target"] {
        let table = table(format!("{header}\n{rows}"));
        assert_eq!((table.rows(), table.names().join(",")), (4, header.to_owned()));
    }
}

#[test]
fn the_index_of_pandas_and_of_r_is_dropped() {
    let numbered = |corner: &str| {
        let rows = PLAIN.lines().enumerate();
        rows.map(
            |(i, row)| if i == 0 { format!("{corner}{row}\n") } else { format!("{i},{row}\n") },
        )
        .collect::<String>()
    };
    for corner in [",", "\"\",", "Unnamed: 0,", "ID,", ""] {
        assert_eq!(assert_reads_as_plain(numbered(corner)).feature_names(), ["mass", "drift"]);
    }
    assert_eq!(encoder(",hue,kind\n0,red,a\n1,blue,b\n2,red,b\n").feature_names(), ["hue=red"]);
}

#[test]
fn a_first_line_of_class_counts_labels_the_rows() {
    let text = " 1 2\n 0.5  1.5  2.5\n 3.5  4.5  5.5\n 6.5  7.5  8.5\n";
    let encoder = encoder(text);
    assert_eq!(encoder.classes().unwrap(), ["background", "signal"]);
    assert_eq!(encoder.targets(&table(text)).unwrap(), [1.0, 0.0, 0.0]);
    assert_eq!(features(&encoder, text).row(2), array![6.5, 7.5, 8.5]);
    assert_says(fit(text.replacen('2', "3", 1)), &["line 1 has 2"]);
}

#[test]
fn broken_files_are_refused_with_their_line() {
    assert_says(fit(""), &["no rows"]);
    assert_says(fit("a,b,c\n"), &["no rows"]);
    assert_says(fit(format!("{PLAIN}1,2\n")), &["line 6 has 2", "3 columns"]);
    assert_says(fit(format!("{PLAIN}1,2,a,b\n")), &["line 6 has 4"]);
    assert_says(fit(format!("{PLAIN}1,2,\"a\n3,4,b\n")), &["quote", "line 6"]);
    assert_says(fit(format!("{PLAIN}1,2,\"a\n3,4,\"b\n")), &["quote", "line 6"]);
    assert_says(fit("x\ty\n1,234\ta\n950\tb\n"), &["line 2", "1,234", "thousands"]);
    assert_says(Table::read("no/such.csv"), &["no/such.csv", "cannot be read"]);
}

#[test]
fn oversized_input_is_refused_with_the_limit() {
    assert_says(fit("1,".repeat(1_000_001)), &["limit of 1000000 columns"]);
    let endless = PLAIN.as_bytes().chain(std::io::repeat(b'7'));
    assert_says(Table::from_reader(endless), &["limit of 64000000 bytes in a row"]);
}

#[test]
fn rows_and_lines_are_right_across_blocks_on_any_number_of_threads() {
    let rows = 60_000;
    let mut text = String::from("x,remark,kind\r\n");
    for i in 0..rows {
        let remark = ["\"two\r\nlines, \"\"quoted\"\"\"", "5\" disk", " \"a,b\" "][i % 3];
        write!(text, "{i}.5,{remark}{},k{}\r\n", " ".repeat(i % 41), i % 2).unwrap();
    }
    let expected = Array2::from_shape_fn((rows, 4), |(i, j)| match j {
        0 => i as f64 + 0.5,
        _ => f64::from(j == [3, 1, 2][i % 3]),
    });
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            assert_eq!(features(&encoder(&text), &text), expected);
            assert_says(fit(format!("{text}x,y,k0\n")), &["line 80002, column 1"]);
            assert_says(fit(format!("{text}x,y\n")), &["line 80002 has 2"]);
        });
    }
}

#[test]
fn bundled_tables_match_the_standard_parser_bit_for_bit() {
    for name in ["breast_cancer", "concrete", "magic", "spambase", "wine"] {
        let table = Table::read(dataset_path(name)).unwrap();
        let roles = Roles { label_kind: LabelKind::Number, ..Roles::default() };
        let (x, y) = dataset(name);
        assert_eq!(table.to_array().unwrap().slice(s![.., ..-1]), x);
        let sample = Encoder::fit(&table, &roles).unwrap().sample(table).unwrap();
        assert_eq!((sample.x().to_dense().into_owned(), sample.y()), (x, &y.to_vec()[..]));
    }
}

#[test]
fn plain_matrices_and_columns_are_read() {
    for text in ["2,1\n1,2\n", "2 1\n1 2", "a,b\n2,1\n1,2\n", ",a,b\na,2,1\nb,1,2\n"] {
        assert_eq!(table(text).to_array().unwrap(), array![[2.0, 1.0], [1.0, 2.0]]);
    }
    assert_eq!(table("0.5\n0.25\n").to_array().unwrap(), array![[0.5], [0.25]]);
    assert_eq!(table("my score\n0.5\n1\n").numbers(&"My_Score".into()).unwrap(), [0.5, 1.0]);
    assert_says(table("0.5\nNaN\n1\n").to_array(), &["line 2, column 1", "NaN"]);
    assert_says(table("a,b\n1,\n2,3\n").numbers(&"2".into()), &["line 2, column 2", "no value"]);
    assert_eq!(table("g,x\nOslo,1\nOSLO,2\n").words(&"g".into()).unwrap(), ["oslo", "oslo"]);
}
