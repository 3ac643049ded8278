//! `.gitattributes` belongs to the Hub, which may add LFS lines for released paths and nothing else.

use std::collections::BTreeSet;

use docket_base::Result;
use docket_hub::{Hub, Tree};
use docket_receipt::folder::ATTRIBUTES;
use docket_receipt::{Check, CheckName, GitId, Inventory, RepoId};
use globset::Glob;

const LFS_RULE: &str = "filter=lfs diff=lfs merge=lfs -text";
/// In the file that the Hub gives a new dataset.
const HUB_COMMENTS: [&str; 5] = [
    "# Audio files - uncompressed",
    "# Audio files - compressed",
    "# Image files - uncompressed",
    "# Image files - compressed",
    "# Video files - compressed",
];

/// Compares the file at `base` with the file in `tree`.
pub(crate) fn check(hub: &Hub, repo: &RepoId, base: Option<&GitId>, (commit, tree): (&GitId, &Tree)) -> Result<Check> {
    let Some(base) = base else {
        return Ok(Check::not_checked(CheckName::Attributes, "there is no earlier commit to compare with"));
    };
    let earlier = if base == commit { tree.attributes.clone() } else { hub.tree(repo, base)?.attributes };
    if earlier == tree.attributes {
        return Ok(Check::new(CheckName::Attributes, true, format!("{ATTRIBUTES} has the blob id that it had")));
    }
    let text = |commit, record: &Option<_>| -> Result<String> {
        let bytes = record.as_ref().map(|record| hub.read(repo, commit, ATTRIBUTES, record)).transpose()?;
        Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
    };
    Ok(match foreign_line(&text(base, &earlier)?, &text(commit, &tree.attributes)?, &tree.files) {
        Some(line) => {
            Check::new(CheckName::Attributes, false, format!("{ATTRIBUTES} gained or lost the line {line:?}"))
        }
        None => {
            Check::new(CheckName::Attributes, true, format!("{ATTRIBUTES} gained only LFS lines for released paths"))
        }
    })
}

/// The pattern of a line that only sends files to LFS.
fn lfs_pattern(line: &str) -> Option<String> {
    let pattern = line.strip_suffix(LFS_RULE)?;
    Some(pattern.trim().trim_matches('"').trim_start_matches('/').replace("[[:space:]]", " "))
}

/// Adds to `names` each single file that `text` sends to LFS. False if it has any other kind of line than LFS rules.
pub(crate) fn named_paths(text: &str, names: &mut BTreeSet<String>) -> bool {
    let mut has_only_rules = true;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !HUB_COMMENTS.contains(line)) {
        match lfs_pattern(line) {
            Some(pattern) if pattern.replace("\\*", "").contains('*') => {}
            Some(pattern) => _ = names.insert(pattern.replace('\\', "")),
            None => has_only_rules = false,
        }
    }
    has_only_rules
}

fn foreign_line<'a>(before: &'a str, after: &'a str, files: &Inventory) -> Option<&'a str> {
    let lines =
        |text: &'a str| -> BTreeSet<&str> { text.lines().map(str::trim).filter(|line| !line.is_empty()).collect() };
    let tracks_a_released_path = |line: &str| {
        let Some(pattern) = lfs_pattern(line) else { return false };
        files.contains_key(pattern.replace('\\', "").as_str())
            || Glob::new(&pattern)
                .map(|glob| glob.compile_matcher())
                .is_ok_and(|glob| files.keys().any(|path| glob.is_match(&**path)))
    };
    let before = lines(before);
    let after = lines(after);
    before
        .difference(&after)
        .chain(after.difference(&before).filter(|line| !tracks_a_released_path(line)))
        .next()
        .copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lfs_lines_for_released_paths_may_be_added() {
        let files = Inventory::from([("data/a b.raw".parse().unwrap(), Default::default())]);
        let before = format!("*.bin {LFS_RULE}\n");
        let added = |line: &str| foreign_line(&before, &format!("{before}{line}\n"), &files).is_none();
        assert!(added(&format!("data/a[[:space:]]b.raw {LFS_RULE}")));
        assert!(!added(&format!("other.raw {LFS_RULE}")));
        assert!(!added("*.raw filter=crypt"));
        assert_eq!(foreign_line(&before, "", &files), Some(before.trim()));
    }
}
