//! Transport costs, and learning them.

mod reference;
