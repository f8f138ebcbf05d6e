//! Progress bars on stderr.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use groundswell::Progress;

const SPINNER: &str = "{spinner:.cyan} {prefix:20} {elapsed:>4}  {wide_msg}";
const BAR: &str =
    "{spinner:.cyan} {prefix:20} {bar:14.cyan/dim} {human_pos}/{human_len}  {eta} left  {wide_msg}";

static SCREEN: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// A bar for each piece of work that is under way.
#[derive(Default)]
pub(super) struct Bars(Mutex<HashMap<usize, ProgressBar>>);

impl Bars {
    pub fn show(&self, progress: &Progress) {
        let mut bars = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if progress.is_over {
            // A bar clears itself when it is dropped.
            bars.remove(&progress.id);
            return;
        }

        let bar = bars.entry(progress.id).or_insert_with(|| new_bar(progress));
        bar.set_position(progress.done as u64);
        if bar.message() != progress.detail {
            bar.set_message(progress.detail.clone());
        }
    }
}

fn new_bar(progress: &Progress) -> ProgressBar {
    let layout = if progress.total.is_some() {
        BAR
    } else {
        SPINNER
    };
    let style = ProgressStyle::with_template(layout)
        .expect("both layouts are sound")
        .progress_chars("━╸─");
    let bar = ProgressBar::new(progress.total.unwrap_or(0) as u64)
        .with_style(style)
        .with_prefix(progress.label.clone())
        .with_finish(ProgressFinish::AndClear);

    let bar = SCREEN.add(bar);
    bar.enable_steady_tick(Duration::from_millis(150));
    bar
}

/// Runs `print` with the bars out of its way.
pub(super) fn without_bars(print: impl FnOnce()) {
    SCREEN.suspend(print);
}
