//! The page that `wdro report` writes, and the numbers behind its plots.

mod diagnostics;
mod page;
