//! x
fn main(){ groundswell::probe().map_err(|e| println!("{e}")).ok(); }
