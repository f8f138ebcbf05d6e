//! Results in words, tables and figures, for the terminal and the page alike.

pub(crate) mod audit;
pub(crate) mod report;
pub(crate) mod society;
