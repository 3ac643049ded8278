//! The dataset viewer of huggingface.co. It is another origin, so it never gets the token.

use docket_receipt::{GitId, RepoId};
use serde_json::Value;
use url::Url;

use crate::transport::header;
use crate::{HUGGING_FACE, Hub};

const SIZE: &str = "https://datasets-server.huggingface.co/size";

/// What the dataset viewer says of a commit.
#[derive(Debug, PartialEq)]
pub enum Viewed {
    /// It counted all the rows.
    Rows(u64),
    /// It is still reading.
    NotYet,
    /// It will give no count, for this reason.
    Unavailable(String),
}

impl Hub {
    /// Only huggingface.co has a dataset viewer.
    pub fn has_viewer(&self) -> bool {
        self.url() == HUGGING_FACE
    }

    /// How many rows the viewer counts in a public dataset at `commit`.
    pub fn viewed(&self, repo: &RepoId, commit: &GitId) -> Viewed {
        if !self.has_viewer() {
            return Viewed::Unavailable("this Hub has no viewer".to_owned());
        }
        let url = Url::parse_with_params(SIZE, [("dataset", repo.slug())]).expect("the address is valid");
        let answer = self.follow(url).and_then(|response| {
            let is_current = header(response.headers(), "x-revision") == Some(&**commit);
            Ok(read(&self.json(response)?, is_current))
        });
        answer.unwrap_or_else(|failure| match failure.status() {
            Some(404 | 500) => Viewed::NotYet,
            _ => Viewed::Unavailable(failure.while_doing("ask the viewer").to_string()),
        })
    }
}

fn read(answer: &Value, is_current: bool) -> Viewed {
    let has = |key: &str| answer[key].as_array().is_none_or(|jobs| !jobs.is_empty());
    match answer["size"]["dataset"]["num_rows"].as_u64() {
        _ if !is_current || has("pending") => Viewed::NotYet,
        Some(rows) if !has("failed") && answer["partial"] == false => Viewed::Rows(rows),
        _ => Viewed::Unavailable("it failed on some files, or read only a part".to_owned()),
    }
}

#[test]
fn only_a_whole_count_of_the_right_commit_is_believed() {
    use serde_json::json;
    let whole = json!({ "size": { "dataset": { "num_rows": 7 } }, "pending": [], "failed": [], "partial": false });
    let with = |key: &str, value| {
        let mut answer = whole.clone();
        answer[key] = value;
        read(&answer, true)
    };
    assert_eq!([read(&whole, true), read(&whole, false)], [Viewed::Rows(7), Viewed::NotYet]);
    assert_eq!(with("pending", json!([{}])), Viewed::NotYet);
    assert!(matches!(with("failed", json!([{}])), Viewed::Unavailable(_)));
    assert!(matches!(with("partial", json!(true)), Viewed::Unavailable(_)));
}
