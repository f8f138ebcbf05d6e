//! A small network, through which the reader steps round by round.

use super::canvas::{Anchor, Colour, Panel, WIDTH};
use crate::support::seed::{Draw, Seed};

const HEIGHT: f64 = 370.0;
const MARGIN: f64 = 10.0;
const STEPS: usize = 300;

/// Places from 0 to 1 on both axes, by Fruchterman and Reingold's springs.
pub(crate) fn layout(nodes: usize, ties: &[[usize; 2]]) -> Vec<[f64; 2]> {
    let (mut stream, spacing) = (
        Seed::new(0).named("layout").stream(),
        (1.0 / nodes as f64).sqrt(),
    );
    let mut places: Vec<[f64; 2]> = (0..nodes)
        .map(|_| [stream.uniform() - 0.5, stream.uniform() - 0.5])
        .collect();
    for step in 0..STEPS {
        // Gravity keeps separate parts from drifting off.
        let mut forces: Vec<[f64; 2]> = places
            .iter()
            .map(|place| place.map(|own| -3.0 * own))
            .collect();
        let mut push = |[a, b]: [usize; 2], strength: &dyn Fn(f64) -> f64| {
            let apart = [0, 1].map(|axis| places[a][axis] - places[b][axis]);
            let strength = strength((apart[0] * apart[0] + apart[1] * apart[1]).max(1e-9));
            (0..2).for_each(|axis| {
                (forces[a][axis], forces[b][axis]) = (
                    forces[a][axis] + strength * apart[axis],
                    forces[b][axis] - strength * apart[axis],
                )
            });
        };
        (0..nodes)
            .flat_map(|a| (0..a).map(move |b| [a, b]))
            .for_each(|pair| push(pair, &|square| spacing * spacing / square));
        ties.iter()
            .for_each(|&tie| push(tie, &|square| -0.25 * square.sqrt() / spacing));
        let reach = 0.1 * (1.0 - step as f64 / STEPS as f64);
        for (place, force) in places.iter_mut().zip(forces) {
            let length = (force[0] * force[0] + force[1] * force[1]).sqrt().max(1e-9);
            (0..2).for_each(|axis| place[axis] += force[axis] * (reach / length).min(1.0));
        }
    }
    let ends = [0, 1].map(|axis| {
        places
            .iter()
            .fold([f64::MAX, f64::MIN], |[low, high], own| {
                [low.min(own[axis]), high.max(own[axis])]
            })
    });
    places
        .iter()
        .map(|own| {
            [0, 1]
                .map(|axis| (own[axis] - ends[axis][0]) / (ends[axis][1] - ends[axis][0]).max(1e-9))
        })
        .collect()
}

pub(crate) struct Graph<'a> {
    pub title: &'a str,
    pub places: &'a [[f64; 2]],
    /// Each with the round in which it appears, and the one in which it is gone.
    pub ties: &'a [([usize; 2], usize, Option<usize>)],
    /// Agents are squares in the second colour, and the others circles in the first.
    pub is_agent: &'a [bool],
    pub colours: [Colour; 2],
    /// For each round, a `1` for each node that has adopted. The last is drawn.
    pub frames: &'a [String],
}

impl Graph<'_> {
    pub fn draw(&self) -> Panel {
        let mut panel = Panel::new(self.title, HEIGHT);
        let at = |node: usize| {
            let [x, y] = self.places[node];
            [
                MARGIN + x * (WIDTH - 2.0 * MARGIN),
                24.0 + MARGIN + y * (HEIGHT - 46.0 - 2.0 * MARGIN),
            ]
        };
        let step = |&([a, b], ..): &([usize; 2], _, _)| {
            format!(
                "M{:.0} {:.0}L{:.0} {:.0}",
                at(a)[0],
                at(a)[1],
                at(b)[0],
                at(b)[1]
            )
        };
        let (lasting, changing): (Vec<_>, Vec<_>) = self
            .ties
            .iter()
            .partition(|tie| (tie.1, tie.2) == (0, None));
        panel.add(format_args!(
            "<path d=\"{}\" {}/>",
            lasting.iter().map(step).collect::<String>(),
            Colour::Grid.paint("s")
        ));
        for tie @ (_, from, until) in &changing {
            let (paint, shown) = (
                (if *from > 0 {
                    Colour::Muted
                } else {
                    Colour::Grid
                })
                .paint("s"),
                if until.is_some() { "hidden" } else { "visible" },
            );
            let until = until.unwrap_or(self.frames.len());
            panel.add(format_args!(
                "<path d=\"{}\" {paint} data-from=\"{from}\" data-until=\"{until}\" visibility=\"{shown}\"/>",
                step(tie)
            ));
        }
        let last = self.frames.last().map_or("", String::as_str);
        for (node, (&is_agent, state)) in self.is_agent.iter().zip(last.chars()).enumerate() {
            let [x, y] = at(node);
            let shape = match is_agent {
                true => format!(
                    "rect x=\"{:.1}\" y=\"{:.1}\" width=\"8\" height=\"8\"",
                    x - 4.0,
                    y - 4.0
                ),
                false => format!("circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"4.4\""),
            };
            panel.add(format_args!(
                "<{shape} data-node=\"\" {} fill-opacity=\"{state}\"/>",
                self.colours[usize::from(is_agent)].paint("fs")
            ));
        }
        let tally = format!(
            "{} of {} have adopted",
            last.matches('1').count(),
            last.len()
        );
        panel.styled_text(
            [WIDTH / 2.0, HEIGHT - 6.0],
            &tally,
            Anchor::Middle,
            Colour::Ink,
            " data-tally=\"\"",
        );
        panel.with_data("frames", &self.frames.join(" "))
    }
}
