//! The generated README section: corpora, scores and releases, all from the ledger.

use std::collections::BTreeMap;
use std::path::Path;

use docket_base::markdown::plain;
use docket_base::progress::HumanCount;
use docket_base::{Error, Result};
use docket_receipt::facts::{Corpus, Training};
use docket_receipt::{Facts, Ledger, Receipt, Trust};

const START: &str = "<!-- CURRENT-RESULTS:START -->";
const END: &str = "<!-- CURRENT-RESULTS:END -->";

fn table(title: &str, header: &[&str], rows: Vec<Vec<String>>) -> Option<String> {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let head = line(header.iter().map(ToString::to_string).collect()) + &line(vec!["---".to_owned(); header.len()]);
    let body: String = rows.iter().map(|row| line(row.iter().map(|cell| plain(cell)).collect())).collect();
    (!rows.is_empty()).then(|| format!("**{title}**\n\n{head}{body}"))
}

fn labelled(name: String, generated: bool) -> String {
    if generated { format!("{name} (generated)") } else { name }
}

fn corpus_row(receipt: &Receipt, corpus: &Corpus) -> Vec<String> {
    let sources: Vec<String> =
        corpus.sources.iter().map(|it| format!("{} ({})", it.name, HumanCount(it.kept))).collect();
    let counts = [corpus.read, corpus.kept, corpus.vocabulary].map(|count| HumanCount(count).to_string());
    [labelled(receipt.id.short(), corpus.generated)].into_iter().chain(counts).chain([sources.join(", ")]).collect()
}

/// Scores stand together only if they are of one corpus, cases and metric; within that, the best is first.
fn score_rows(ledger: &Ledger, runs: &[(&Receipt, &Training)]) -> Result<Vec<Vec<String>>> {
    let mut cohorts = BTreeMap::<_, Vec<_>>::new();
    for &(receipt, run) in runs {
        let corpus =
            receipt.evidence.iter().filter_map(|id| ledger.get(id)).find(|it| matches!(it.facts, Facts::Corpus(_)));
        for score in &run.scores {
            if score.metric.starts_with("recall") && !(0.0..=1.0).contains(&score.value) {
                let message = format!("receipt {} states a {} of {}", receipt.file_name(), score.metric, score.value);
                return Err(Error::refused(message, "a recall lies between 0 and 1: train that run again"));
            }
            let cohort = (corpus.map(|it| it.id.short()).unwrap_or_default(), &score.cases, &score.metric, score.n);
            cohorts.entry(cohort).or_default().push((receipt, run, score));
        }
    }
    let mut rows = Vec::new();
    for ((corpus, cases, metric, n), mut scores) in cohorts {
        scores
            .sort_by(|one, other| other.2.value.total_cmp(&one.2.value).then_with(|| one.1.model.cmp(&other.1.model)));
        rows.extend(scores.into_iter().map(|(receipt, run, score)| {
            let control = |(name, value): (&String, &f64)| format!("{name} {value:.4} ({:+.4})", score.value - value);
            vec![
                labelled(corpus.clone(), run.generated),
                format!("{cases} ({})", HumanCount(n)),
                metric.clone(),
                format!("{} {}", run.model, receipt.id.short()),
                format!("{:.4}", score.value),
                score.controls.iter().map(control).collect::<Vec<_>>().join(", "),
                format!("{:.0} s, {}", run.seconds, run.device.kind),
            ]
        }));
    }
    Ok(rows)
}

fn release_rows(ledger: &Ledger) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for history in ledger.histories() {
        let repo = history.state;
        let hub = if repo.hub.is_local() { "local rehearsal".to_owned() } else { repo.hub.to_string() };
        let row = |revision: &str, commit: &str, licenses: &[String], receipt: &Receipt| {
            let date = receipt.time.strftime("%Y-%m-%d").to_string();
            let recorded = format!("{} {}, {date}", receipt.kind(), receipt.id.short());
            vec![
                repo.id.to_string(),
                hub.clone(),
                revision.to_owned(),
                commit.to_owned(),
                licenses.join(", "),
                recorded,
            ]
        };
        let head = if history.is_deleted() { "deleted".to_owned() } else { format!("main ({})", repo.visibility) };
        rows.push(row(&head, repo.commit.short(), &repo.licenses, history.last));
        let mut tags = Vec::from_iter(&history.tags);
        tags.sort_by_key(|(_, tag)| std::cmp::Reverse(tag.receipt.time));
        rows.extend(
            tags.into_iter().map(|(name, tag)| row(name, tag.state.commit.short(), &tag.state.licenses, tag.receipt)),
        );
    }
    rows
}

/// Fails if any receipt is by an untrusted key.
pub fn section(ledger: &Ledger, trust: &Trust) -> Result<String> {
    let mut corpora = Vec::new();
    let mut runs = Vec::new();
    for receipt in ledger.all() {
        trust.require(receipt)?;
        match &receipt.facts {
            Facts::Corpus(corpus) => corpora.push(corpus_row(receipt, corpus)),
            Facts::Training(run) => runs.push((receipt, &**run)),
            _ => {}
        }
    }
    let tables = [
        table("Corpora", &["Corpus", "Read", "Kept", "Ingredients", "Sources"], corpora),
        table(
            "Scores",
            &["Corpus", "Cases", "Metric", "Run", "Score", "Controls (lift)", "Training"],
            score_rows(ledger, &runs)?,
        ),
        table("Releases", &["Repo", "Hub", "Revision", "Commit", "Licence", "Receipt"], release_rows(ledger)),
    ];
    let tables: Vec<String> = tables.into_iter().flatten().collect();
    Ok(if tables.is_empty() { "Nothing has been recorded yet.\n".to_owned() } else { tables.join("\n") })
}

/// `readme` with `section` between its markers, in its own line endings.
pub fn splice(readme: &str, section: &str, path: &Path) -> Result<String> {
    let once = |marker| if readme.matches(marker).count() == 1 { readme.find(marker) } else { None };
    let (start, end) = once(START).zip(once(END)).filter(|(start, end)| start < end).ok_or_else(|| {
        let message = format!("{} does not have exactly one pair of status markers", path.display());
        Error::input(message, format!("put the lines {START} and {END} where the section belongs"))
    })?;
    let newline = if readme.contains("\r\n") { "\r\n" } else { "\n" };
    Ok([&readme[..start], START, &format!("\n\n{section}\n").replace('\n', newline), &readme[end..]].concat())
}
