//! A board as a Markdown table with aligned columns.

use docket_base::markdown::plain;
use docket_base::progress::counted;

use super::board::{Board, Measure, Standing};
use crate::completion::Scoring;
use crate::statistics::Gain;

const HEADER: [&str; 10] =
    ["Model", "Recall@10", "Raw", "Centred", "Native", "Non-staple", "MRR", "Lift (95%)", "To leader (95%)", "Seconds"];

fn share(value: Option<f64>) -> String {
    value.map(|value| format!("{value:.3}")).unwrap_or_default()
}

fn gain(Gain { mean, interval_95: [low, high] }: Gain) -> String {
    format!("{mean:+.3} ({low:+.3}, {high:+.3})")
}

fn row(name: &str, measure: &Measure, standing: Option<&Standing>) -> Vec<String> {
    let recall = |scoring| {
        share(
            standing
                .and_then(|standing| standing.scorings.iter().find(|it| it.scoring == scoring))
                .map(|it| it.measure.recall_at_10),
        )
    };
    vec![
        plain(name),
        share(Some(measure.recall_at_10)),
        recall(Scoring::Raw),
        recall(Scoring::Centred),
        recall(Scoring::Native),
        share(measure.non_staple_recall_at_10),
        share(Some(measure.mrr)),
        standing.and_then(|standing| standing.scorings[0].lift).map(gain).unwrap_or_default(),
        standing.map(|standing| gain(standing.to_leader)).unwrap_or_default(),
        standing
            .and_then(|standing| standing.training_seconds)
            .map(|seconds| format!("{seconds:.1}"))
            .unwrap_or_default(),
    ]
}

pub fn table(board: &Board, generated: bool) -> String {
    let mut rows: Vec<_> = board.entries.iter().map(|it| row(&it.name, &it.scorings[0].measure, Some(it))).collect();
    if let Some(popularity) = &board.popularity {
        let above = board.entries.partition_point(|it| it.scorings[0].measure.recall_at_10 > popularity.recall_at_10);
        rows.insert(above, row("popularity", popularity, None));
    }
    rows.insert(0, HEADER.map(str::to_owned).into());
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..HEADER.len()).map(width).collect();
    rows.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, &width)| format!("| {cell:<width$} ")).collect::<String>() + "|\n"
    };
    let mut text = format!("{}\n\n{}", board.title(generated), rows.iter().map(line).collect::<String>());
    if board.unknown > 0 {
        text += &format!("\nCounted as misses: {} with an unknown name.\n", counted(board.unknown, "case"));
    }
    text
}
