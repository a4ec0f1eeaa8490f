//! A progress bar for work that turns out to be long.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use wdro::learn::Progress;

/// Work that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

/// Runs `work`, showing its `progress` if standard error is a terminal.
pub fn watch<T>(label: &'static str, progress: &Progress, work: impl FnOnce() -> T) -> T {
    if !stderr().is_terminal() {
        return work();
    }
    std::thread::scope(|scope| {
        // Dropping the sender, however the work ends, wakes the watcher.
        let (_working, ended) = channel::<()>();
        let goes_on = move |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
        scope.spawn(move || {
            if !goes_on(PATIENCE) {
                return;
            }
            let style = ProgressStyle::with_template("{spinner} {msg} {wide_bar} {elapsed}");
            let bar = ProgressBar::new(1).with_message(label);
            bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            while goes_on(TICK) {
                let (done, planned) = progress.steps();
                bar.set_length(planned.max(1));
                bar.set_position(done);
                bar.tick();
            }
            bar.finish_and_clear();
        });
        work()
    })
}
