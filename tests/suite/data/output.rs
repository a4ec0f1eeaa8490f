//! Writing cells and files.

use std::{fs, io};

use wdro::data::{csv_cell, write_atomically};

use super::{assert_says, table};

#[test]
fn formulas_become_text_and_numbers_stay_numbers() {
    for kept in ["-1", "+1", "-2.5e-3", "plain", "<=50K", ""] {
        assert_eq!(csv_cell(kept), kept);
    }
    for formula in ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =1", "-inf"] {
        assert_eq!(csv_cell(formula), format!("'{formula}"));
    }
    assert_eq!(csv_cell("=A(\"x\",1)"), "\"'=A(\"\"x\"\",1)\"");
    assert_eq!(csv_cell("a;=1"), "\"a;=1\"");
}

#[test]
fn written_names_read_back() {
    let names = ["=x", "a,\"b\"", "two\nlines"];
    let header = names.map(csv_cell).join(",");
    assert_eq!(table(format!("{header}\n1,2,3\n")).names(), names);
}

#[test]
fn a_failed_write_leaves_the_old_file_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    write_atomically(&path, |out| out.write_all(b"old")).unwrap();
    let failed = write_atomically(&path, |out| {
        out.write_all(&[b'x'; 100_000])?;
        Err(io::Error::other("disk full"))
    });
    assert_says(failed, &["model.json", "disk full"]);
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert_says(write_atomically(folder.path(), |_| Ok(())), &["cannot write"]);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [link, target, plain] = ["link", "target", "plain"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    symlink("target", &link).unwrap();
    write_atomically(&link, |out| out.write_all(b"one")).unwrap();
    fs::write(&plain, "").unwrap();
    assert_eq!(mode(&target), mode(&plain));

    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    write_atomically(&link, |out| out.write_all(b"two")).unwrap();
    assert!(link.is_symlink());
    assert_eq!((fs::read(&target).unwrap(), mode(&target)), (b"two".to_vec(), 0o640));
}
