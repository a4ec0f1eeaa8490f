//! The default solver.
use super::{Dual, Settings, Solution};
use crate::cost::Norm;
use crate::error::Result;
pub(super) struct Structured;
impl Structured {
    pub fn new(_: &Dual, _: Norm) -> Result<Self> {
        todo!()
    }
    pub fn top_radius(&self) -> f64 {
        todo!()
    }
    pub fn solve(&mut self, _: &Dual, _: &Settings, _: Option<&Solution>) -> Result<Solution> {
        todo!()
    }
}
