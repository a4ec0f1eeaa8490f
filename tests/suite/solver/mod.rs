//! The default solver on its own: closed forms, invariances, large shapes and random problems.

mod closed_forms;
mod random;
mod shapes;
mod soundness;
