//! Why a command stopped.

use std::io;
use std::path::{Path, PathBuf};

use wdro::Error;
use wdro::error::{DataError, PipelineError};

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Library(#[from] Error),
    #[error("cannot write the results: {0}")]
    Output(#[from] io::Error),
    #[error("cannot start the threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("{} is an input, and the output would replace it; give -o another path", .0.display())]
    WouldReplaceInput(PathBuf),
    #[error("there is no folder {} to write to; make it, or give -o another path", .0.display())]
    NoFolder(PathBuf),
    /// Options that do not go together.
    #[error("{0}")]
    Usage(&'static str),
}

impl Failure {
    /// Whether the reader of the output has had enough, as `head` soon has.
    pub fn is_closed_pipe(&self) -> bool {
        match self {
            Self::Output(cause) | Self::Library(Error::Data(DataError::Write { cause, .. })) => {
                cause.kind() == io::ErrorKind::BrokenPipe
            }
            _ => false,
        }
    }
}

/// Names `path` in a fault that lies in its lines or columns, and leaves any other as it is.
pub fn blame(path: &Path) -> impl Fn(Error) -> Error {
    move |fault| match fault {
        Error::Data(_)
        | Error::Pipeline(
            PipelineError::ValueOnLine { .. }
            | PipelineError::ClassNotFitted { .. }
            | PipelineError::OverflowOnLine { .. },
        ) => fault.in_file(if path == Path::new("-") { Path::new("standard input") } else { path }),
        fault => fault,
    }
}
