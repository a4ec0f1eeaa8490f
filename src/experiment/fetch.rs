//! Downloading the paper's data sets.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::Agent;
use ureq::tls::TlsConfig;
use zip::ZipArchive;

use super::Benchmark;
use crate::data::write_atomically;
use crate::error::{DataError, ExperimentError, Result};

/// The address under which UCI keeps its archives.
pub const UCI: &str = "https://archive.ics.uci.edu/static/public";
/// The most bytes of an archive or of a file in it: about three times the largest set.
const MAX_BYTES: u64 = 1 << 28;

/// Where downloads are kept: `WDRO_CACHE`, or else `wdro` in the user's cache folder.
pub fn cache_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("WDRO_CACHE").filter(|folder| !folder.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("wdro")))
}

impl Benchmark {
    /// Puts the published file into `folder`, unless it is there, and returns its path.
    ///
    /// It comes from the [archive](Self::archive) under `base_url`, which is [`UCI`] or a mirror.
    /// A download with another hash is not kept, and no file is ever replaced.
    pub fn fetch(self, base_url: &str, folder: &Path) -> Result<PathBuf> {
        match self.find(folder) {
            Some(path) if self.is_published(&path)? => return Ok(path),
            Some(path) => return Err(ExperimentError::InTheWay(path).into()),
            None => {}
        }
        std::fs::create_dir_all(folder)
            .map_err(|cause| DataError::Write { path: folder.into(), cause })?;
        let url = format!("{}/{}", base_url.trim_end_matches('/'), self.archive());
        let bytes = download(&url, self.file())
            .map_err(|cause| ExperimentError::Download { url: url.clone(), cause })?;
        let (found, expected) = (super::files::hex(&Sha256::digest(&bytes)), self.facts().sha256);
        if found != expected {
            return Err(
                ExperimentError::Hash { url, found, expected, folder: folder.into() }.into()
            );
        }
        let path = folder.join(self.file());
        write_atomically(&path, |out| out.write_all(&bytes))?;
        Ok(path)
    }
}

/// One file from the zip archive at `url`.
fn download(url: &str, file: &str) -> Result<Vec<u8>, Box<dyn std::error::Error + Send + Sync>> {
    #[allow(deprecated, reason = "post-quantum secrecy is no use for public, hash-checked files")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let agent: Agent = Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(ring).build())
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_global(Some(Duration::from_secs(1800)))
        .build()
        .into();
    let archive = agent.get(url).call()?.body_mut().with_config().limit(MAX_BYTES).read_to_vec()?;
    let mut bytes = Vec::new();
    ZipArchive::new(Cursor::new(archive))?
        .by_name(file)?
        .take(MAX_BYTES)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}
