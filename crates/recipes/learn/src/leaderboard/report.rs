//! A board for each file of cases, as JSON, tables and a chart.

use std::path::Path;

use docket_base::{Document, Result, document, output};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::board::Board;
use super::{chart, table};
use crate::completion::{Entry, EvalSet};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Leaderboard {
    /// The cases are of a generated corpus.
    generated: bool,
    boards: Vec<Board>,
}

impl Document for Leaderboard {
    const SCHEMA: &'static str = "leaderboard.v1";
}

impl Leaderboard {
    /// There must be at least one entry.
    pub fn new(eval_set: &EvalSet, entries: &[Entry]) -> Result<Self> {
        let boards = eval_set.files.iter().map(|cases| Board::new(eval_set, cases, entries));
        Ok(Self { generated: eval_set.generated, boards: boards.collect::<Result<_>>()? })
    }

    /// Tables that read well as plain text and as Markdown.
    pub fn tables(&self) -> String {
        self.boards.iter().map(|board| table::table(board, self.generated)).collect::<Vec<_>>().join("\n")
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        document::write_json(&folder.join("leaderboard.json"), self)?;
        output::create(&folder.join("leaderboard.md"), self.tables())?;
        output::create(&folder.join("leaderboard.svg"), chart::chart(&self.boards, self.generated))
    }
}
