use std::path::PathBuf;

use docket_base::{Result, document};
use docket_corpus::{LineMatch, Options, Verdict, clean, match_lines};
use schemars::JsonSchema;
use serde::Serialize;

use super::inputs::{Naming, foods};
use crate::context::Context;
use crate::report::Report;

/// Show the names that `corpus build` would give to ingredient lines
#[derive(clap::Args)]
pub struct Args {
    /// Text with one ingredient line on each line
    file: PathBuf,
    /// Also say whether each line passes an exclusion of these
    #[arg(long, value_name = "FOOD", num_args = 1..)]
    exclude: Vec<String>,
    #[command(flatten)]
    naming: Naming,
}

#[derive(Serialize, JsonSchema)]
pub struct Row<'a> {
    line: &'a str,
    matches: &'a [LineMatch],
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<&'static str>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let text = document::read_text(&context.input(&self.file))?;
        let lines: Vec<_> =
            text.split(['\n', '\r']).map(|line| clean(line.into())).filter(|line| !line.is_empty()).collect();
        let min_count = self.naming.min_count.unwrap_or(Options::default_min_count(0));
        let (lexicon, normaliser) = self.naming.load(context)?;
        let matches = match_lines(&lines, &normaliser, min_count)?;
        let foods = foods(&lexicon)?;
        let exclusion = foods.exclusion(&self.exclude)?;
        let verdict = |line| match exclusion.judge_name(line) {
            _ if exclusion.is_empty() => None,
            Verdict::Allowed => Some("allowed"),
            Verdict::Holds(_) => Some("holds"),
            Verdict::Unreadable(_) => Some("unreadable"),
        };
        let rows = lines.iter().zip(&matches).map(|(line, matches)| Row { line, matches, verdict: verdict(line) });
        // Either form is large, so only the one asked for is made.
        if context.json {
            return Ok(Report::new(rows.collect::<Vec<_>>(), ""));
        }
        let text = rows.map(|Row { line, matches, verdict }| {
            let names: Vec<_> = matches.iter().map(|found| found.name.as_str()).collect();
            let verdict = verdict.map_or(String::new(), |verdict| format!("{verdict:<12}"));
            format!("{verdict}{:<24}  {line}", if names.is_empty() { "-".to_owned() } else { names.join(", ") })
        });
        Ok(Report::text_only(text))
    }
}
