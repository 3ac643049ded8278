//! What a command has to say, as text or as JSON.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use docket_base::{Exit, Result, progress, visible};
use serde::Serialize;
use serde_json::json;

pub struct Report {
    /// Written out, as a tree of values would take many times the memory.
    pub json: String,
    pub text: String,
    pub exit: Exit,
}

impl Report {
    pub fn new(json: impl Serialize, text: impl Into<String>) -> Self {
        Self {
            json: serde_json::to_string_pretty(&json).expect("it is plain data"),
            text: text.into(),
            exit: Exit::Done,
        }
    }

    pub fn from_lines(json: impl Serialize, lines: impl IntoIterator<Item = String>) -> Self {
        Self::new(json, lines.into_iter().collect::<Vec<_>>().join("\n"))
    }

    pub fn with_exit(self, exit: Exit) -> Self {
        Self { exit, ..self }
    }
}

/// A line on standard error.
pub fn note(text: &str) {
    progress::note(&visible::text(text));
}

/// A line on standard output, ahead of the report. If that fails, so will the report, which then says so.
pub fn say(text: &str) {
    let _ = progress::suspend(|| writeln!(std::io::stdout(), "{}", visible::text(text)));
}

/// The same, for part of a line. The text is then its own progress, and no bar may draw over it.
#[cfg(feature = "recipes")]
pub fn stream(text: &str) {
    progress::stop();
    let _ = write!(std::io::stdout(), "{}", visible::text(text)).and_then(|()| std::io::stdout().flush());
}

/// A server's first line. It then waits for visitors, which is no work to show progress for.
pub fn announce(url: &str, as_json: bool) {
    progress::stop();
    say(&if as_json { json!({ "url": url }).to_string() } else { url.to_owned() });
}

pub fn print(result: Result<Report>, as_json: bool) -> ExitCode {
    progress::stop();
    let report = result.unwrap_or_else(|error| {
        note(&format!("error: {}\nhelp: {}", error.message, error.help));
        Report::new(json!({ "error": error }), "").with_exit(error.exit)
    });
    let text = if as_json { visible::json(&report.json) } else { visible::text(&report.text) };
    let ending = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    match write!(std::io::stdout(), "{text}{ending}") {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            note(&format!("error: cannot write to standard output: {cause}"));
            ExitCode::from(report.exit.max(Exit::Unfinished).code())
        }
        _ => ExitCode::from(report.exit.code()),
    }
}
