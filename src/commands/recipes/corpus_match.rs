use std::path::PathBuf;

use docket_base::{Result, document};
use docket_corpus::{Options, clean, match_lines};
use serde_json::json;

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

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let text = document::read_text(&context.input(&self.file))?;
        let lines: Vec<_> =
            text.split(['\n', '\r']).map(|line| clean(line.into())).filter(|line| !line.is_empty()).collect();
        let min_count = self.naming.min_count.unwrap_or(Options::default_min_count(0));
        let matches = match_lines(&lines, &self.naming.load(context)?.1, min_count)?;
        let rows = || lines.iter().zip(&matches);
        // As JSON the rows take many times the memory, so they are made only if asked for.
        if context.json {
            let json = rows().map(|(line, matches)| json!({ "line": line, "matches": matches })).collect();
            return Ok(Report { json, ..Report::new((), "") });
        }
        let text = rows().map(|(line, matches)| {
            let names: Vec<_> = matches.iter().map(|found| found.name.as_str()).collect();
            format!("{:<24}  {line}", if names.is_empty() { "-".to_owned() } else { names.join(", ") })
        });
        Ok(Report::from_lines((), text))
    }
}
