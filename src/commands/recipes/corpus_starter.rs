use std::path::PathBuf;

use docket_base::progress::counted;
use docket_base::{Result, output};
use docket_corpus::starter::Dishes;
use schemars::JsonSchema;
use serde::Serialize;

use super::inputs::built_in_document;
use crate::context::Context;
use crate::report::Report;

/// Generate made-up recipes from dish templates, to try the pipeline with
#[derive(clap::Args)]
pub struct Args {
    /// The new JSON Lines file
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The same seed gives the same file
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many recipes
    #[arg(long, value_name = "N", default_value_t = 4000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    count: u32,
}

#[derive(Serialize, JsonSchema)]
pub struct Starter {
    file: String,
    records: usize,
    seed: u64,
    generated: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let out = context.output(&self.out);
        let count = self.count as usize;
        let dishes: Dishes = built_in_document("starter-dishes.toml")?;
        output::create(
            &out,
            dishes.generate(count, self.seed).map(|record| format!("{record}\n")).collect::<String>(),
        )?;
        let answer = Starter { file: out.display().to_string(), records: count, seed: self.seed, generated: true };
        Ok(Report::new(answer, format!("Wrote {} to {}", counted(count, "generated recipe"), out.display())))
    }
}
