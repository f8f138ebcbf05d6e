//! Figures as SVG. A figure is a few narrow panels, so that it reflows on a phone and stays legible.

mod canvas;
mod figure;
mod forest;
mod graph;
mod plot;

pub(super) use canvas::Colour;
pub(super) use figure::{FIGURES, Figure};
pub(super) use forest::{Forest, Tree};
pub(super) use graph::{Graph, layout};
pub(super) use plot::{Axis, Plot};
