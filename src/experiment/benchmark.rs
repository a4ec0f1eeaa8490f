//! The paper's six data sets, and the facts about each.

use std::str::FromStr;

use crate::error::{Error, Result};

/// One of the paper's data sets, all from the UCI Machine Learning Repository.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Benchmark {
    /// `BC`: Breast Cancer Wisconsin (Diagnostic).
    BreastCancer,
    /// `BN`: Banknote Authentication.
    Banknote,
    /// `QSAR`: QSAR Biodegradation.
    Qsar,
    /// `Magic`: MAGIC Gamma Telescope.
    Magic,
    /// `MB`: MiniBooNE Particle Identification.
    MiniBoone,
    /// `SB`: Spambase.
    Spambase,
}

pub(super) struct Facts {
    name: &'static str,
    /// The paper's numbers of training and test rows.
    pub split: (usize, usize),
    archive: &'static str,
    file: &'static str,
    pub sha256: &'static str,
    /// The class of UCI's file that a bundled copy calls 1.
    pub positive: &'static str,
}

impl Benchmark {
    /// The sets in the paper's order.
    pub const ALL: [Self; 6] = [
        Self::BreastCancer,
        Self::Banknote,
        Self::Qsar,
        Self::Magic,
        Self::MiniBoone,
        Self::Spambase,
    ];

    /// The paper's name for it.
    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// The name of UCI's file.
    pub fn file(self) -> &'static str {
        self.facts().file
    }

    /// The path of UCI's archive, which holds that file.
    pub fn archive(self) -> &'static str {
        self.facts().archive
    }

    /// Whether the crate holds a copy.
    pub fn is_bundled(self) -> bool {
        self.bundled().is_some()
    }

    pub(super) fn bundled(self) -> Option<&'static [u8]> {
        match self {
            Self::BreastCancer => Some(include_bytes!("../../datasets/breast_cancer.csv")),
            Self::Magic => Some(include_bytes!("../../datasets/magic.csv")),
            Self::Spambase => Some(include_bytes!("../../datasets/spambase.csv")),
            Self::Banknote | Self::Qsar | Self::MiniBoone => None,
        }
    }

    pub(super) fn facts(self) -> Facts {
        match self {
            Self::BreastCancer => Facts {
                name: "BC",
                split: (40, 329),
                archive: "17/breast+cancer+wisconsin+diagnostic.zip",
                file: "wdbc.data",
                sha256: "d606af411f3e5be8a317a5a8b652b425aaf0ff38ca683d5327ffff94c3695f4a",
                positive: "M",
            },
            Self::Banknote => Facts {
                name: "BN",
                split: (20, 752),
                archive: "267/banknote+authentication.zip",
                file: "data_banknote_authentication.txt",
                sha256: "d0539aaed2139ba7a587b3e34fb345ce503ff7d5d33dbf9912d8e195ce425cb9",
                positive: "1",
            },
            Self::Qsar => Facts {
                name: "QSAR",
                split: (80, 475),
                archive: "254/qsar+biodegradation.zip",
                file: "biodeg.csv",
                sha256: "c66ac1a23aba11fb166fd5054fea14ac97b8e4f7e4940ae679dc863d1cc4b3c9",
                positive: "RB",
            },
            Self::Magic => Facts {
                name: "Magic",
                split: (30, 9990),
                archive: "159/magic+gamma+telescope.zip",
                file: "magic04.data",
                sha256: "e9314b7ebd4b4b59a3b3d65f7316663963777b16a46786877651dbbaa640b36a",
                positive: "g",
            },
            Self::MiniBoone => Facts {
                name: "MB",
                split: (30, 125_034),
                archive: "199/miniboone+particle+identification.zip",
                file: "MiniBooNE_PID.txt",
                sha256: "577ab8bcb612199a0386cef1725058295df9a18b778a003a6a4349bbd51abd48",
                positive: "signal",
            },
            Self::Spambase => Facts {
                name: "SB",
                split: (150, 2951),
                archive: "94/spambase.zip",
                file: "spambase.data",
                sha256: "b1ef93de71f97714d3d7d4f58fc9f718da7bbc8ac8a150eff2778616a8097b12",
                positive: "1",
            },
        }
    }
}

impl FromStr for Benchmark {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        super::by_name("data set", &Self::ALL, Self::name, word)
    }
}
