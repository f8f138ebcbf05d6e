//! Positions for a network's nodes, by Fruchterman and Reingold's springs.

use super::Point;
use crate::support::seed::{Draw, Seed};

const ITERATIONS: usize = 300;
/// The pull towards the centre, which keeps separate parts from drifting off.
const GRAVITY: f64 = 3.0;
/// The pull along a tie, as a share of Fruchterman and Reingold's.
const TIE_STRENGTH: f64 = 0.25;
/// The furthest that a node can move in the first iteration. The limit then falls towards 0.
const INITIAL_TEMPERATURE: f64 = 0.1;
/// Divisors are raised to this, since nodes can coincide and forces can cancel.
const MIN_DIVISOR: f64 = 1e-9;

/// Gives each node a position from 0 to 1 on both axes. A network always gets the same layout.
pub(crate) fn spring_layout(nodes: usize, ties: &[[usize; 2]]) -> Vec<Point> {
    let mut stream = Seed::new(0).named("layout").stream();
    let mut positions = Vec::with_capacity(nodes);
    for _ in 0..nodes {
        let x = stream.uniform() - 0.5;
        let y = stream.uniform() - 0.5;
        positions.push(Point { x, y });
    }

    for iteration in 0..ITERATIONS {
        let temperature = INITIAL_TEMPERATURE * (1.0 - iteration as f64 / ITERATIONS as f64);
        let forces = forces_on(&positions, ties);
        for (position, force) in positions.iter_mut().zip(forces) {
            let magnitude = squared_length(force).sqrt().max(MIN_DIVISOR);
            let scale = (temperature / magnitude).min(1.0);
            position.x += force.x * scale;
            position.y += force.y * scale;
        }
    }

    stretch_to_unit_square(&mut positions);
    positions
}

/// Sums the forces on each node: gravity, a push from every other node, and a pull along each tie.
fn forces_on(positions: &[Point], ties: &[[usize; 2]]) -> Vec<Point> {
    let spacing = (1.0 / positions.len() as f64).sqrt();
    let mut forces = Vec::with_capacity(positions.len());
    for position in positions {
        forces.push(Point::new(-GRAVITY * position.x, -GRAVITY * position.y));
    }

    for a in 0..positions.len() {
        for b in 0..a {
            let offset = difference(positions[a], positions[b]);
            let strength = spacing * spacing / squared_length(offset).max(MIN_DIVISOR);
            push_apart(&mut forces, a, b, offset, strength);
        }
    }

    for &[a, b] in ties {
        let offset = difference(positions[a], positions[b]);
        let distance = squared_length(offset).max(MIN_DIVISOR).sqrt();
        push_apart(
            &mut forces,
            a,
            b,
            offset,
            -TIE_STRENGTH * distance / spacing,
        );
    }
    forces
}

/// Adds equal and opposite forces to two nodes. A negative strength pulls them together.
fn push_apart(forces: &mut [Point], a: usize, b: usize, offset: Point, strength: f64) {
    forces[a].x += strength * offset.x;
    forces[a].y += strength * offset.y;
    forces[b].x -= strength * offset.x;
    forces[b].y -= strength * offset.y;
}

fn stretch_to_unit_square(positions: &mut [Point]) {
    let mut low = Point::new(f64::MAX, f64::MAX);
    let mut high = Point::new(f64::MIN, f64::MIN);
    for position in positions.iter() {
        low = Point::new(low.x.min(position.x), low.y.min(position.y));
        high = Point::new(high.x.max(position.x), high.y.max(position.y));
    }

    let size = difference(high, low);
    for position in positions {
        position.x = (position.x - low.x) / size.x.max(MIN_DIVISOR);
        position.y = (position.y - low.y) / size.y.max(MIN_DIVISOR);
    }
}

fn difference(a: Point, b: Point) -> Point {
    Point::new(a.x - b.x, a.y - b.y)
}

fn squared_length(vector: Point) -> f64 {
    vector.x * vector.x + vector.y * vector.y
}
