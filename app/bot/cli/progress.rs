//! A spinner on standard error, if that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};

/// Erases itself when it is dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(message: &'static str) -> Self {
        let spinner = ProgressBar::new_spinner().with_message(message).with_finish(ProgressFinish::AndClear);
        if !spinner.is_hidden() {
            spinner.enable_steady_tick(Duration::from_millis(80));
        }
        Self(spinner)
    }

    pub fn say(&self, message: &'static str) {
        self.0.set_message(message);
    }
}
