//! What a command has to say, as text or as JSON.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use docket_base::{ErrorReport, Exit, Result, progress, visible};
use schemars::JsonSchema;
use serde::Serialize;

/// What a command prints with `--json`. [`answers!`] implements it, so that no answer lacks a schema.
pub trait Answer: Serialize {}

impl<T: Answer> Answer for &T {}

/// Makes each type an [`Answer`], and defines `schemas()`, which lists theirs.
macro_rules! answers {
    ($($name:literal => $type:ty,)*) => {
        $(impl crate::report::Answer for $type {})*

        pub fn schemas() -> Vec<docket_base::document::NamedSchema> {
            vec![$(docket_base::document::output_schema::<$type>(concat!("answer-", $name, ".v1")),)*]
        }
    };
}
pub(crate) use answers;

/// The answer of any command that stops with an error.
#[derive(Serialize, JsonSchema)]
pub struct Failure {
    error: ErrorReport,
}

/// The first line of a server.
#[derive(Serialize, JsonSchema)]
pub struct Serving<'a> {
    url: &'a str,
}

pub struct Report {
    /// Written out, as a tree of values would take many times the memory.
    pub json: String,
    pub text: String,
    pub exit: Exit,
}

impl Report {
    pub fn new(answer: impl Answer, text: impl Into<String>) -> Self {
        Self {
            json: serde_json::to_string_pretty(&answer).expect("it is plain data"),
            text: text.into(),
            exit: Exit::Done,
        }
    }

    pub fn from_lines(answer: impl Answer, lines: impl IntoIterator<Item = String>) -> Self {
        Self::new(answer, lines.into_iter().collect::<Vec<_>>().join("\n"))
    }

    /// For a command whose text is itself a JSON document.
    pub fn from_json(text: String) -> Self {
        Self { json: text.clone(), text, exit: Exit::Done }
    }

    /// For a large report when `--json` was not given.
    #[cfg(feature = "recipes")]
    pub fn text_only(lines: impl IntoIterator<Item = String>) -> Self {
        Self { json: String::new(), text: Vec::from_iter(lines).join("\n"), exit: Exit::Done }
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
    if as_json {
        say(&serde_json::to_string(&Serving { url }).expect("it is plain data"));
    } else {
        say(url);
    }
}

pub fn print(result: Result<Report>, as_json: bool) -> ExitCode {
    progress::stop();
    let report = result.unwrap_or_else(|error| {
        note(&format!("error: {error}\nhelp: {}", error.help()));
        Report::new(Failure { error: ErrorReport::from(&error) }, "").with_exit(error.exit())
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
