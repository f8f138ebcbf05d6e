//! The real binary, driven in scratch folders as a user would drive it.

mod llama;
mod support;

mod estimator;

mod providers;

mod real_data;

mod spine;

mod sweeps;
