//! Adoption on networks: the graphs, single cascades, and sweeps of many.

pub(crate) mod diffusion;
pub(crate) mod network;
pub(crate) mod node_thresholds;
pub(crate) mod sweep;
