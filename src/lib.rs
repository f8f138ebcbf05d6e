//! x
#![allow(dead_code, unused_imports)]
mod choices; mod error; mod estimate; mod experiment; mod files; mod persona; mod seed; mod settings; mod stats; mod table;
#[cfg(test)] mod testing;
pub use error::{Error, ErrorKind, Result};
/// tmp
pub fn probe() -> Result<()> {
    let a: Vec<String> = std::env::args().collect();
    let file = settings::Settings::read(a[1].as_ref())?;
    let t: toml::Table = file.parse()?;
    let e: experiment::Experiment = t["experiment"].clone().try_into().unwrap();
    let mut s: estimate::EstimateSettings = t["estimate"].clone().try_into().unwrap();
    if a[2] == "t" { s.prior = estimate::Prior::HalfT }
    s.max_iterations = a[3].parse().unwrap(); s.target_ess = a[4].parse().unwrap();
    let products = if a[1].contains("policy") { e.read_products(&file.folder().join("policy-products.csv"))? } else { e.all_products(&file)? };
    for p in t["populations"].as_array().unwrap() {
        if a.len() > 5 && !a[5].contains(p["name"].as_str().unwrap()) { continue }
        let c = choices::Import { experiment: &e, columns: &Default::default(), unchosen: None }.read(&file.folder().join(p["choices"].as_str().unwrap()))?;
        let m = estimate::Measures::new(&e, &products, &c);
        let (c, h) = estimate::split_holdout(&c, s.holdout_tasks);
        let t0 = std::time::Instant::now();
        let post = estimate::fit(&estimate::Fitting { choices: &c, measures: &m, covariates: &Default::default(), settings: &s, seed: seed::Seed::new(1) }, &|_| ());
        let el = t0.elapsed().as_secs_f64() * rayon::current_num_threads() as f64;
        let u = estimate::summarise(&post, &m, &e, (&c, &h, 0), estimate::Evidence::Human);
        let me = |k: &str| post.parameters.iter().filter(|p| p.parameter == k).map(|p| p.ess_bulk).fold(1e9, f64::min);
        println!("{:9} {:5.1}s it {:5} rhat {:.3} ess {:5.0} ess/s {:6.1} mu {:5.0} ({:.0}/s) sd {:5.0} thr {:.3?} imp {:.3?} {:?} {:?}", p["name"].as_str().unwrap(), el, u.iterations.unwrap(), u.max_rhat.unwrap(), u.min_ess.unwrap(), u.min_ess.unwrap() / el, me("mean"), me("mean") / el, me("sd"), u.mean_threshold.map(|t| (t.point.unwrap(), t.interval.mean)).unwrap_or_default(), u.social_importance.and_then(|t| t.point).unwrap_or(0.), u.holdout.map(|h| h.log_density), u.warnings.iter().map(|w| &w.code).collect::<Vec<_>>());
    }
    Ok(())
}
