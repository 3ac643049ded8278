//! The ids that users see. A catalog's have a gap where a record was dropped; a dataset's count from zero without any.

use docket_search::Index;

pub struct Numbering {
    /// The catalog ids that no record has, in order.
    pub(crate) gaps: Vec<u32>,
}

impl Numbering {
    pub fn of(index: &Index) -> Self {
        let mut is_used = vec![false; index.details.iter().map(|it| it.id as usize + 1).max().unwrap_or(0)];
        index.details.iter().for_each(|details| is_used[details.id as usize] = true);
        Self { gaps: (0..).zip(is_used).filter(|(_, is_used)| !is_used).map(|(id, _)| id).collect() }
    }

    /// The id that a dataset gives the record.
    pub fn public(&self, catalog_id: u32) -> u32 {
        catalog_id - self.gaps.partition_point(|&gap| gap < catalog_id) as u32
    }
}
