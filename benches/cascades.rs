//! Times the library's `cascade` for `diffusion.py`, which makes the inputs and runs the peers.
//!
//! It takes four paths, and prints the seconds that one cascade takes:
//!
//! 1. a network whose labels are its node numbers;
//! 2. a file of little-endian `f64` thresholds, one set after another;
//! 3. a file of `u32` seeds, likewise;
//! 4. a file to write, with each node's round in each cascade as an `i32`.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;
use std::{fs, io};

use groundswell::{Network, cascade};

/// The cascades are repeated until they have taken this long.
const MIN_SECONDS: f64 = 0.5;
/// The round that is written for a node that never adopts.
const NEVER: i32 = -1;

/// The inputs of one cascade.
struct CascadeCase<'a> {
    thresholds: &'a [f64],
    seeds: &'a [usize],
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [network_path, thresholds_path, seeds_path, rounds_path] = &arguments[..] else {
        println!("run this through benches/diffusion.py");
        return Ok(());
    };

    let network = Network::read(network_path)?;
    let all_thresholds = read_thresholds(thresholds_path)?;
    let all_seeds = read_seeds(seeds_path)?;
    let threshold_sets = all_thresholds.chunks(network.nodes());
    let seed_sets = all_seeds.chunks(all_seeds.len() / threshold_sets.len());
    let mut cases = Vec::new();
    for (thresholds, seeds) in threshold_sets.zip(seed_sets) {
        cases.push(CascadeCase { thresholds, seeds });
    }

    fs::write(rounds_path, adoption_rounds(&network, &cases)?)?;
    println!("{}", seconds_per_cascade(&network, &cases)?);
    Ok(())
}

fn read_thresholds(path: &str) -> io::Result<Vec<f64>> {
    let bytes = fs::read(path)?;
    let (words, _) = bytes.as_chunks();
    Ok(words.iter().map(|&word| f64::from_le_bytes(word)).collect())
}

fn read_seeds(path: &str) -> io::Result<Vec<usize>> {
    let bytes = fs::read(path)?;
    let (words, _) = bytes.as_chunks();
    let seeds = words.iter().map(|&word| u32::from_le_bytes(word) as usize);
    Ok(seeds.collect())
}

/// Encodes each node's round in each case, so that the peers' results can be checked against ours.
fn adoption_rounds(network: &Network, cases: &[CascadeCase]) -> groundswell::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for case in cases {
        let mut rounds = vec![NEVER; network.nodes()];
        for (node, round) in cascade(network, case.thresholds, case.seeds)?.adopters() {
            rounds[node] = round as i32;
        }
        for round in rounds {
            bytes.extend(round.to_le_bytes());
        }
    }
    Ok(bytes)
}

fn seconds_per_cascade(network: &Network, cases: &[CascadeCase]) -> groundswell::Result<f64> {
    let origin = Instant::now();
    let start = clock(origin);
    let mut cascades = 0;
    while clock(origin) - start < MIN_SECONDS {
        for case in cases {
            black_box(cascade(network, case.thresholds, case.seeds)?);
        }
        cascades += cases.len();
    }
    Ok((clock(origin) - start) / cascades as f64)
}

/// Reads CPU seconds where they are known, so that a busy machine does not slow the figure.
///
/// Elsewhere it reads the wall time since `origin`.
fn clock(origin: Instant) -> f64 {
    cpu_seconds().unwrap_or_else(|| origin.elapsed().as_secs_f64())
}

/// Asks Linux how long this thread has been running.
fn cpu_seconds() -> Option<f64> {
    let statistics = fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    let nanoseconds: f64 = statistics.split(' ').next()?.parse().ok()?;
    Some(nanoseconds / 1e9)
}
