//! Every test of the public interface, in one program so that it links once.

mod adversary;
mod command;
mod conformal;
mod conic;
mod data;
mod experiment;
#[cfg(feature = "linfa")]
mod linfa;
mod metric;
mod pipeline;
mod report;
mod solver;
mod support;
mod varying;
