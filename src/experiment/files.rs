//! Finding a benchmark's rows: in UCI's own file, plain or gzipped, or in the bundled copy.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};

use super::{Benchmark, Dataset, Origin};
use crate::data::{Column, Encoder, Roles, Table};
use crate::error::{DataError, ExperimentError, Result};
use crate::learn::Sample;

impl Benchmark {
    /// UCI's file in `folder`, perhaps with `.gz` after its name.
    pub fn find(self, folder: &Path) -> Option<PathBuf> {
        let names = [self.file().to_owned(), format!("{}.gz", self.file())];
        names.into_iter().map(|name| folder.join(name)).find(|path| path.is_file())
    }

    /// Whether the file at `path` holds the published bytes.
    pub fn is_published(self, path: &Path) -> Result<bool> {
        let mut file = Hashed::open(path)?;
        io::copy(&mut file, &mut io::sink()).map_err(|cause| unreadable(path, cause))?;
        Ok(file.sha256() == self.facts().sha256)
    }

    /// The rows of UCI's file if `folder` has it, and otherwise of the bundled copy.
    pub fn load(self, folder: Option<&Path>) -> Result<Dataset> {
        match (folder.and_then(|folder| self.find(folder)), self.bundled()) {
            (Some(path), _) => {
                let mut file = Hashed::open(&path)?;
                let dataset = Table::from_reader(&mut file).and_then(|table| {
                    let same = file.sha256() == self.facts().sha256;
                    let origin = if same { Origin::Published } else { Origin::Altered };
                    self.dataset(table, &self.roles(), self.facts().positive, origin)
                });
                dataset.map_err(|fault| fault.in_file(path))
            }
            (None, Some(bytes)) => {
                self.dataset(Table::from_bytes(bytes)?, &Roles::default(), "1", Origin::Bundled)
            }
            (None, None) => {
                Err(ExperimentError::Missing { set: self.name(), file: self.file() }.into())
            }
        }
    }

    /// The columns of UCI's file. Only one opens with an identifier and the label.
    fn roles(self) -> Roles {
        match self {
            Self::BreastCancer => Roles {
                ignore: vec![Column::Position(1)],
                label: Some(Column::Position(2)),
                ..Roles::default()
            },
            _ => Roles::default(),
        }
    }

    /// With the same class positive, UCI's file and the bundled copy agree to the bit.
    fn dataset(
        self,
        table: Table,
        roles: &Roles,
        positive: &str,
        origin: Origin,
    ) -> Result<Dataset> {
        let encoder = Encoder::fit(&table, roles)?;
        let mut y = encoder.targets(&table)?;
        if encoder.classes().is_some_and(|classes| classes[0] == positive) {
            y.iter_mut().for_each(|target| *target = 1.0 - *target);
        }
        let sample = Sample::from_parts(encoder.features(table)?, y.into(), None)?;
        let (training, test) = self.facts().split;
        let test = test.min(sample.rows().saturating_sub(training));
        let dataset = Dataset::new(self.name(), sample, Some(training), Some(test))?;
        Ok(Dataset { source: Some((self, origin)), ..dataset })
    }
}

/// The bytes of a file, hashed as they pass.
struct Hashed {
    bytes: Box<dyn Read + Send>,
    hash: Sha256,
}

impl Hashed {
    fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|cause| unreadable(path, cause))?;
        let gzipped = path.extension().is_some_and(|extension| extension == "gz");
        let bytes: Box<dyn Read + Send> =
            if gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        Ok(Self { bytes, hash: Sha256::new() })
    }

    fn sha256(self) -> String {
        hex(&self.hash.finalize())
    }
}

impl Read for Hashed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.hash.update(&buffer[..count]);
        Ok(count)
    }
}

pub(super) fn hex(hash: &[u8]) -> String {
    hash.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn unreadable(path: &Path, cause: io::Error) -> crate::Error {
    crate::Error::from(DataError::Read(cause)).in_file(path)
}
