//! Learning a transport cost.
