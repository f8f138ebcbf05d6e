//! Times the library's `cascade` for `diffusion.py`, which makes the inputs and runs the peers.
//!
//! Arguments: a network whose labels are its node numbers; a file of little-endian f64 thresholds, one
//! set after another; a file of u32 seeds, likewise; and a file for each node's round in each cascade.

use std::hint::black_box;
use std::time::Instant;

use groundswell::{Network, cascade};

const SECONDS: f64 = 0.5;

/// CPU seconds where Linux tells them, so that a busy machine does not slow the figure; else wall time.
fn clock(start: Instant) -> f64 {
    let running = std::fs::read_to_string("/proc/thread-self/schedstat").ok();
    let nanoseconds = running.and_then(|text| text.split(' ').next()?.parse::<f64>().ok());
    nanoseconds.map_or(start.elapsed().as_secs_f64(), |nanoseconds| {
        nanoseconds / 1e9
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, network, thresholds, seeds, rounds] = &std::env::args().collect::<Vec<_>>()[..] else {
        println!("run this through benches/diffusion.py");
        return Ok(());
    };
    let network = Network::read(network)?;
    let (thresholds, seeds) = (std::fs::read(thresholds)?, std::fs::read(seeds)?);
    let thresholds: Vec<f64> = thresholds
        .as_chunks()
        .0
        .iter()
        .map(|&own| f64::from_le_bytes(own))
        .collect();
    let seeds: Vec<usize> = seeds
        .as_chunks()
        .0
        .iter()
        .map(|&own| u32::from_le_bytes(own) as usize)
        .collect();
    let (nodes, sets) = (network.nodes(), thresholds.len() / network.nodes());
    let cases = || {
        thresholds
            .chunks(nodes)
            .zip(seeds.chunks(seeds.len() / sets))
    };

    let mut found = vec![(-1i32).to_le_bytes(); thresholds.len()];
    for ((thresholds, seeds), own) in cases().zip(found.chunks_mut(nodes)) {
        for (node, round) in cascade(&network, thresholds, seeds)?.adopters() {
            own[node] = (round as i32).to_le_bytes();
        }
    }
    std::fs::write(rounds, found.as_flattened())?;

    let start = Instant::now();
    let (before, mut count) = (clock(start), 0);
    while clock(start) - before < SECONDS {
        for (thresholds, seeds) in cases() {
            black_box(cascade(&network, thresholds, seeds)?);
        }
        count += sets;
    }
    println!("{}", (clock(start) - before) / count as f64);
    Ok(())
}
