//! Backends, limits, money and the journal, against a server on loopback.

pub mod lab;
pub mod protocol;
pub mod roles;
pub mod server;

mod backends;
mod cache;
mod commands;
mod damage;
mod faults;
mod interruptions;
mod keys;
mod llama;
mod money;
mod moves;
mod offline;
mod retries;
mod verbose;
