//! Drawing a sample of personas.
//!
//! Each persona arrives at the times of its own Poisson process, whose rate is its weight, and the
//! first arrivals are taken. So a larger sample keeps the personas of a smaller one, and the order
//! of rows does not matter.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Persona;
use crate::support::seed::{Draw, Seed, Stream};

/// Draws `count` different personas, each as likely as any other.
pub(super) fn sample_without_replacement(
    personas: Vec<Persona>,
    count: usize,
    seed: Seed,
) -> Vec<Persona> {
    if count == personas.len() {
        return personas;
    }

    let weights = vec![1.0; personas.len()];
    let mut queue = ArrivalQueue::new(&personas, &weights, seed);
    let mut sample = Vec::with_capacity(count);
    while sample.len() < count
        && let Some(arrival) = queue.pop()
    {
        sample.push(personas[arrival.persona].clone());
    }
    sample
}

/// Draws `count` personas in proportion to `weights`. One that is drawn again gets a numbered id.
pub(super) fn sample_with_replacement(
    personas: &[Persona],
    weights: &[f64],
    count: usize,
    seed: Seed,
) -> Vec<Persona> {
    let mut queue = ArrivalQueue::new(personas, weights, seed);
    let mut sample = Vec::with_capacity(count);
    while sample.len() < count
        && let Some(arrival) = queue.pop()
    {
        let mut persona = personas[arrival.persona].clone();
        if arrival.number > 1 {
            persona.id = format!("{}#{}", persona.id, arrival.number);
        }
        sample.push(persona);

        let now = f64::from_bits(arrival.time_bits);
        queue.schedule(arrival.persona, arrival.number + 1, now);
    }
    sample
}

/// Returns `id` without the number that a persona gets when it is drawn again.
pub(crate) fn original_id(id: &str) -> &str {
    match id.rsplit_once('#') {
        Some((original, number)) if number.parse::<usize>().is_ok() => original,
        _ => id,
    }
}

/// An event of one persona's Poisson process. Arrivals are ordered by their times.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Arrival {
    /// Positive floats order as their bits do.
    time_bits: u64,
    /// The index of the persona.
    persona: usize,
    /// Which of the persona's arrivals this is, from 1.
    number: usize,
}

/// The next arrival of each persona.
struct ArrivalQueue<'a> {
    streams: Vec<Stream>,
    rates: &'a [f64],
    arrivals: BinaryHeap<Reverse<Arrival>>,
}

impl<'a> ArrivalQueue<'a> {
    fn new(personas: &[Persona], rates: &'a [f64], seed: Seed) -> Self {
        let mut queue = Self {
            streams: Vec::with_capacity(personas.len()),
            rates,
            arrivals: BinaryHeap::with_capacity(personas.len()),
        };
        for (index, persona) in personas.iter().enumerate() {
            queue.streams.push(seed.named(&persona.id).stream());
            queue.schedule(index, 1, 0.0);
        }
        queue
    }

    /// Adds an arrival that comes an exponential wait after `now`.
    fn schedule(&mut self, persona: usize, number: usize, now: f64) {
        let wait = -libm::log(self.streams[persona].uniform()) / self.rates[persona];
        // A weight that is written as -0 gives a wait of minus infinity.
        let time = (now + wait).abs();
        self.arrivals.push(Reverse(Arrival {
            time_bits: time.to_bits(),
            persona,
            number,
        }));
    }

    /// Removes the earliest arrival.
    fn pop(&mut self) -> Option<Arrival> {
        let Reverse(arrival) = self.arrivals.pop()?;
        Some(arrival)
    }
}
