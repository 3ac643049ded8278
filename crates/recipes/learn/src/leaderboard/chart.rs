//! The boards as one SVG: a row for each model, a mark and an interval for each scoring, and popularity as a line.

use maud::{Markup, html};

use super::board::Board;
use crate::completion::Scoring;

const WIDTH: f64 = 820.0;
const LEFT: f64 = 220.0;
const RIGHT: f64 = 740.0;
const ROW: f64 = 26.0;
/// Above a board's rows, and below them.
const HEAD: f64 = 84.0;
const FOOT: f64 = 40.0;
const LONGEST_NAME: usize = 26;
const GREY: &str = "#555";

pub fn chart(boards: &[Board], generated: bool) -> String {
    let height = |board: &Board| HEAD + ROW * board.entries.len() as f64 + FOOT;
    let top = |count: usize| boards[..count].iter().map(height).sum::<f64>();
    let measures = boards.iter().flat_map(|board| {
        board.entries.iter().flat_map(|standing| &standing.scorings).map(|it| &it.measure).chain(&board.popularity)
    });
    let tenths = (10.0 * measures.map(|measure| measure.interval_95[1]).fold(0.1, f64::max)).ceil() as u8;
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(WIDTH) height=(top(boards.len()))
            viewBox={ "0 0 " (WIDTH) " " (top(boards.len())) } font-family="sans-serif" font-size="13" role="img" {
            title { "Recall@10 of each model, with 95% intervals" }
            rect width="100%" height="100%" fill="white" {}
            @for (number, board) in boards.iter().enumerate() {
                g transform={ "translate(0 " (top(number)) ")" } { (panel(board, generated, tenths)) }
            }
        }
    };
    svg.into_string() + "\n"
}

/// The axis runs from zero to so many `tenths`.
fn panel(board: &Board, generated: bool, tenths: u8) -> Markup {
    let x = |recall: f64| (10.0 * LEFT + 100.0 * recall * (RIGHT - LEFT) / f64::from(tenths)).round() / 10.0;
    let bottom = HEAD + ROW * board.entries.len() as f64;
    html! {
        text x="16" y="28" font-size="16" font-weight="bold" { (board.title(generated)) }
        @for (scoring, left) in [(Scoring::Native, 22.0), (Scoring::Centred, 102.0), (Scoring::Raw, 192.0)] {
            (mark(scoring, left, 48.0))
            text x=(left + 10.0) y="52" { (scoring.name()) }
        }
        text x="260" y="52" fill=(GREY) { "Bars are 95% intervals. The figure is native, or else centred." }
        @for recall in (0..=tenths).map(|tenth| f64::from(tenth) / 10.0) {
            line x1=(x(recall)) x2=(x(recall)) y1=(HEAD) y2=(bottom) stroke="#ddd" {}
            text x=(x(recall)) y=(bottom + 18.0) text-anchor="middle" fill=(GREY) { (format!("{recall:.1}")) }
        }
        @if let Some(recall) = board.popularity.as_ref().map(|it| it.recall_at_10) {
            line x1=(x(recall)) x2=(x(recall)) y1=(HEAD - 4.0) y2=(bottom) stroke=(GREY) stroke-dasharray="4 3" {}
            text x=(x(recall)) y=(HEAD - 9.0) text-anchor="middle" fill=(GREY) { (format!("popularity {recall:.3}")) }
        }
        @for (number, standing) in board.entries.iter().enumerate() {
            @let y = HEAD + ROW * (number as f64 + 0.5);
            @if number % 2 == 0 {
                rect x="8" y=(y - ROW / 2.0) width=(WIDTH - 16.0) height=(ROW) fill-opacity="0.04" {}
            }
            text x=(LEFT - 12.0) y=(y + 4.0) text-anchor="end" { title { (standing.name) } (shortened(&standing.name)) }
            @for scored in &standing.scorings {
                // Apart, so that equal scores do not hide each other.
                @let y = y + 6.0 * (f64::from(scored.scoring as u8) - 1.0);
                @let [low, high] = scored.measure.interval_95.map(x);
                path d=(format!("M{low} {y}H{high}M{low} {}v6M{high} {}v6", y - 3.0, y - 3.0)) stroke=(GREY) {}
                (mark(scored.scoring, x(scored.measure.recall_at_10), y))
            }
            @let recall = standing.scorings[0].measure.recall_at_10;
            text x=(WIDTH - 16.0) y=(y + 4.0) text-anchor="end" { (format!("{recall:.3}")) }
        }
    }
}

/// They differ in shape as well as colour.
fn mark(scoring: Scoring, x: f64, y: f64) -> Markup {
    html! {
        @match scoring {
            Scoring::Native => path d=(format!("M{x} {y}m0 -5l4 5l-4 5l-4 -5z")) fill="#d55e00" {},
            Scoring::Centred => circle cx=(x) cy=(y) r="3.5" fill="#0072b2" {},
            Scoring::Raw => circle cx=(x) cy=(y) r="3" fill="white" stroke="#009e73" stroke-width="1.5" {},
        }
    }
}

/// Keeps the end, where names of runs differ.
fn shortened(name: &str) -> String {
    match name.chars().count().saturating_sub(LONGEST_NAME) {
        0 => name.to_owned(),
        over => ['…'].into_iter().chain(name.chars().skip(over + 1)).collect(),
    }
}
