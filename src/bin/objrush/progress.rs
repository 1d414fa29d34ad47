//! A progress bar, on a terminal only and for long work only.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use objrush::{Options, Progress, Stage};

/// The bar appears only after this long, so that quick commands do not flicker.
const DELAY: Duration = Duration::from_millis(250);

/// A progress bar, which is erased when it is dropped.
pub struct Bar(Option<ProgressBar>);

fn advance(bar: &ProgressBar, done: u64) {
    if bar.is_hidden() && bar.elapsed() > DELAY {
        bar.set_draw_target(ProgressDrawTarget::stderr());
    }
    bar.set_position(done);
}

fn restart(bar: &ProgressBar, template: &str, total: Option<u64>) {
    bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
    bar.set_length(total.unwrap_or(u64::MAX));
    bar.set_position(0);
    bar.reset_eta();
}

impl Bar {
    pub fn new() -> Self {
        Self(std::io::stderr().is_terminal().then(ProgressBar::hidden))
    }

    /// Shows the progress of the one file that `options` will work on.
    pub fn follow(&self, options: Options) -> Options {
        let Some(bar) = self.0.clone() else { return options };
        let current = Mutex::new(None);
        options.on_progress(move |Progress { stage, done, total, .. }| {
            if current.lock().is_ok_and(|mut current| current.replace((stage, total)) != Some((stage, total))) {
                let template = match (stage, total) {
                    (Stage::Reading, Some(_)) => {
                        "reading {wide_bar} {decimal_bytes}/{decimal_total_bytes}, {decimal_bytes_per_sec}, {eta} left"
                    }
                    (Stage::Reading, None) => "reading {decimal_bytes}, {decimal_bytes_per_sec}",
                    (Stage::Computing, _) => "computing {wide_bar} {percent}%",
                    _ => "writing {wide_bar} {percent}%, {eta} left",
                };
                restart(&bar, template, total);
            }
            advance(&bar, done);
        })
    }

    pub fn count_files(&self, total: usize) {
        if let Some(bar) = &self.0 {
            restart(bar, "{wide_bar} {human_pos}/{human_len} files, {per_sec}, {eta} left", Some(total as u64));
        }
    }

    pub fn file_done(&self) {
        if let Some(bar) = &self.0 {
            advance(bar, bar.position() + 1);
        }
    }

    /// Runs `print` with the bar out of the way.
    pub fn suspend<R>(&self, print: impl FnOnce() -> R) -> R {
        match &self.0 {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if let Some(bar) = &self.0 {
            bar.finish_and_clear();
        }
    }
}
