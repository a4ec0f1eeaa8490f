//! `wdro datasets fetch`, against a server on the loopback address.

use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::thread;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::magic_file;

fn archive(name: &str, text: &str) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
    zip.start_file(name, options).unwrap();
    zip.write_all(text.as_bytes()).unwrap();
    zip.finish().unwrap().into_inner()
}

/// Serves `body` as the archive of Magic, and nothing else. Gives the base URL.
fn serve(body: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/public/", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let known = request[0].starts_with("GET /public/159/magic+gamma+telescope.zip ");
            let (status, body) =
                if known { ("200 OK", &body[..]) } else { ("404 Not Found", &[][..]) };
            write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
            stream.write_all(body).unwrap();
        }
    });
    url
}

/// What the command prints: its results, or its complaint. No proxy is in its environment.
fn wdro(cache: &Path, line: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wdro"));
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().to_lowercase().ends_with("_proxy") {
            command.env_remove(name);
        }
    }
    let output = command.args(line.split(' ')).env("WDRO_CACHE", cache).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn fetch(cache: &Path, set: &str, body: Vec<u8>) -> Result<String, String> {
    wdro(cache, &format!("datasets fetch --sets {set} --base-url {}", serve(body)))
}

#[test]
fn a_fetched_file_is_kept_used_and_not_fetched_again() {
    let folder = tempfile::tempdir().unwrap();
    let (cache, text) = (folder.path().join("new/cache"), magic_file());
    let listing = fetch(&cache, "Magic", archive("magic04.data", &text)).unwrap();
    assert!(listing.contains("the published file"), "{listing}");
    assert!(std::fs::read_to_string(cache.join("magic04.data")).unwrap() == text);
    assert_eq!(fetch(&cache, "Magic", Vec::new()), Ok(listing));
    let table = wdro(&cache, "reproduce --sets Magic --methods LR --repeats 1 --json").unwrap();
    assert!(table.contains(r#""source":"published""#), "{table}");
}

#[test]
fn a_bad_download_leaves_nothing_behind() {
    let cache = tempfile::tempdir().unwrap();
    for (set, body, words) in [
        ("Magic", archive("magic04.data", "1,2,g\n"), "SHA-256"),
        ("Magic", archive("other.data", "1,2,g\n"), "cannot download"),
        ("Magic", b"<html>moved</html>".to_vec(), "cannot download"),
        ("BN", Vec::new(), "404"),
    ] {
        let complaint = fetch(cache.path(), set, body).unwrap_err();
        assert!(complaint.contains(words), "{complaint}");
        assert_eq!(cache.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_file_that_differs_is_never_replaced() {
    let cache = tempfile::tempdir().unwrap();
    let path = cache.path().join("magic04.data");
    std::fs::write(&path, "mine").unwrap();
    assert!(fetch(cache.path(), "Magic", Vec::new()).unwrap_err().contains("move it away"));
    assert_eq!(std::fs::read_to_string(path).unwrap(), "mine");
}
