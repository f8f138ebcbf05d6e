//! Progress bars on stderr. They draw only when asked to, and only on a terminal.

use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    pub visible: bool,
}

impl Progress {
    /// A bar that clears itself when dropped. With a `total` of 0 it is a spinner.
    pub fn bar(self, label: impl Into<String>, total: usize) -> ProgressBar {
        if !self.visible || !console::Term::stderr().is_term() {
            return ProgressBar::hidden();
        }
        let layout = match total {
            0 => "{spinner:.cyan} {prefix:20} {elapsed:>4}  {wide_msg}",
            _ => {
                "{spinner:.cyan} {prefix:20} {bar:14.cyan/dim} {human_pos}/{human_len}  {eta} left  {wide_msg}"
            }
        };
        let style = ProgressStyle::with_template(layout)
            .unwrap_or_else(|_| ProgressStyle::default_bar())
            .progress_chars("━╸─");
        let bar = ProgressBar::new(total as u64)
            .with_style(style)
            .with_prefix(label.into())
            .with_finish(ProgressFinish::AndClear);
        let bar = BARS.add(bar);
        bar.enable_steady_tick(std::time::Duration::from_millis(150));
        bar
    }

    /// Runs `print` with the bars out of its way.
    pub fn aside<T>(print: impl FnOnce() -> T) -> T {
        BARS.suspend(print)
    }
}
