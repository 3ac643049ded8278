use std::path::PathBuf;

use docket_base::{Result, document};
use docket_corpus::{LineMatch, Options, clean, match_lines};
use serde::Serialize;

use super::inputs::Naming;
use crate::context::Context;
use crate::report::Report;

/// Show the names that `corpus build` would give to ingredient lines
#[derive(clap::Args)]
pub struct Args {
    /// Text with one ingredient line on each line
    file: PathBuf,
    #[command(flatten)]
    naming: Naming,
}

#[derive(Serialize)]
struct Row<'a> {
    line: &'a str,
    matches: &'a [LineMatch],
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let text = document::read_text(&context.input(&self.file))?;
        let lines: Vec<_> =
            text.split(['\n', '\r']).map(|line| clean(line.into())).filter(|line| !line.is_empty()).collect();
        let min_count = self.naming.min_count.unwrap_or(Options::default_min_count(0));
        let matches = match_lines(&lines, &self.naming.load(context)?.1, min_count)?;
        let rows = lines.iter().zip(&matches).map(|(line, matches)| Row { line, matches });
        // Either form is large, so only the one asked for is made.
        if context.json {
            return Ok(Report::new(rows.collect::<Vec<_>>(), ""));
        }
        let text = rows.map(|Row { line, matches }| {
            let names: Vec<_> = matches.iter().map(|found| found.name.as_str()).collect();
            format!("{:<24}  {line}", if names.is_empty() { "-".to_owned() } else { names.join(", ") })
        });
        Ok(Report::from_lines((), text))
    }
}
