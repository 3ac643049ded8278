use std::collections::BTreeMap;
use std::path::PathBuf;

use docket_base::Result;
use docket_base::output::StagedFolder;
use docket_base::progress::{HumanCount, counted};
use docket_corpus::{Built, Columns, Input, Options, Remark, is_dataset_file};
use docket_pipeline::sign_and_finish;
use docket_receipt::facts::CorpusSource;
use docket_receipt::{ReceiptId, RepoKind};
use schemars::JsonSchema;
use serde::Serialize;

use super::closing_lines;
use super::inputs::{Located, Naming, foods};
use crate::context::Context;
use crate::report::Report;

const LISTED: usize = 10;

/// Read recipes, match their ingredients to names, and sign for the result
#[derive(clap::Args)]
pub struct Args {
    /// JSON Lines, JSON, CSV, Parquet or HTML files; Mealie, Tandoor or Paprika exports; zips or folders of them;
    /// or datasets/OWNER/NAME on the Hub
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The new corpus folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Ingredients are already names, not lines with amounts
    #[arg(long)]
    canonical: bool,
    #[command(flatten)]
    naming: Naming,
    /// Read a field from a column or key of another name, as in ingredients=Zutaten
    #[arg(long = "column", value_name = "FIELD=NAME")]
    columns: Vec<String>,
    /// The licence of records that state none
    #[arg(long, value_name = "ID")]
    license: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct BuiltCorpus<'a> {
    corpus: String,
    receipt: ReceiptId,
    generated: bool,
    read: u64,
    kept: u64,
    dropped: u64,
    /// How many records were dropped for each reason.
    reasons: &'a BTreeMap<String, u64>,
    /// The fields that were left unknown in some records.
    unclear: &'a BTreeMap<String, Remark>,
    /// The commonest lines that matched no name.
    unmatched: Vec<Unmatched<'a>>,
    vocabulary: u64,
    learned: usize,
    slots: u64,
    splits: &'a BTreeMap<String, u64>,
    sources: &'a [CorpusSource],
}

#[derive(Serialize, JsonSchema)]
struct Unmatched<'a> {
    line: &'a str,
    count: u64,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let (lexicon, normaliser) = self.naming.load(context)?;
        let Self { canonical, license, naming: Naming { min_count, .. }, .. } = self;
        let columns = Columns::new(&self.columns)?;
        let options = Options { foods: foods(&lexicon)?, lexicon, normaliser, columns, canonical, license, min_count };
        let recorder = context.recorder()?;
        let out = context.output(&self.out);
        let staged = StagedFolder::new(&out)?;
        let located =
            self.files.iter().map(|file| Located::find(context, file, RepoKind::Dataset, None, is_dataset_file));
        let located: Vec<_> = located.collect::<Result<_>>()?;
        let inputs: Vec<_> =
            located.iter().map(|found| Input { path: found.path.clone(), repo: found.repo.clone() }).collect();
        let built = docket_corpus::build(&inputs, &options, staged.path())?;
        let receipt = sign_and_finish(&recorder, staged, built.facts.clone(), built.checks.clone(), Vec::new())?;

        let facts = &built.facts;
        let unmatched = built.unmatched.iter().take(LISTED).map(|(line, count)| Unmatched { line, count: *count });
        let answer = BuiltCorpus {
            corpus: out.display().to_string(),
            receipt: receipt.id,
            generated: facts.generated,
            read: facts.read,
            kept: facts.kept,
            dropped: facts.read - facts.kept,
            reasons: &facts.dropped,
            unclear: &built.unclear,
            unmatched: unmatched.collect(),
            vocabulary: facts.vocabulary,
            learned: built.learned,
            slots: facts.slots,
            splits: &facts.splits,
            sources: &facts.sources,
        };
        let heading =
            format!("Built {}{}", out.display(), if facts.generated { " from generated recipes" } else { "" });
        Ok(Report::from_lines(answer, [heading].into_iter().chain(summary(&built)).chain(closing_lines(&receipt))))
    }
}

fn summary(Built { facts, dropped, unclear, learned, unmatched, .. }: &Built) -> Vec<String> {
    let [read, kept, lost] = [facts.read, facts.kept, facts.read - facts.kept].map(HumanCount);
    let mut lines = vec![format!(
        "  {read} read, {kept} kept, {lost} dropped{}",
        if lost.0 > 0 { " (all in dropped.jsonl)" } else { "" }
    )];
    lines.extend(
        dropped
            .iter()
            .map(|(reason, remark)| format!("    {} {reason}; first at {}", HumanCount(remark.count), remark.first)),
    );
    let barren = facts.sources.iter().filter(|source| source.read > 0 && source.kept == 0).take(LISTED);
    lines.extend(barren.map(|source| format!("  nothing was kept of {}", source.name)));
    lines.extend(unclear.iter().map(|(field, remark)| {
        format!(
            "  {field} is unclear and left unknown in {}; first at {}",
            counted(remark.count as usize, "record"),
            remark.first
        )
    }));
    let splits: Vec<_> = facts.splits.iter().map(|(name, count)| format!("{name} {}", HumanCount(*count))).collect();
    lines.push(format!("  splits: {}", splits.join(", ")));
    lines.push(format!("  {}, {learned} of them learned", counted(facts.vocabulary as usize, "ingredient name")));
    if !unmatched.is_empty() {
        let commonest: Vec<_> =
            unmatched.iter().take(LISTED).map(|(line, count)| format!("{line} ({count})")).collect();
        lines.push(format!("  commonest unmatched (more in unmatched.tsv; see --aliases): {}", commonest.join(", ")));
    }
    lines
}
