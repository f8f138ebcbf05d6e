//! The conjoint experiment: its attributes and designs, the personas who answer, and their choices.

pub(crate) mod choices;
pub(crate) mod experiment;
pub(crate) mod format;
pub(crate) mod persona;
