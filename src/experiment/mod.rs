//! The paper's table.
