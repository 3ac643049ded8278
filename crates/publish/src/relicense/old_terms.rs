//! The old terms that a repo may still state once its card and `LICENSE` are changed.

use docket_base::{Error, Result, visible};
use docket_receipt::{Check, CheckName, Inventory, RepoId, RepoPath};
use globset::GlobBuilder;

use super::Settings;
use docket_gate::{Fault, check};
use docket_license::{CARD, Card, Mention};
use docket_license::{is_license_file, is_named_like_terms};

/// What the user said to do with a file of terms.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    Replace,
    Remove,
    Keep,
}

fn matches(pattern: &str, path: &str) -> bool {
    let glob = GlobBuilder::new(pattern.trim_start_matches("./")).literal_separator(true).build();
    pattern == path || glob.is_ok_and(|glob| glob.compile_matcher().is_match(path))
}

/// The file of this repo that a card's `license_link` names, by path or by address.
fn linked_file(repo: &RepoId, card: &Card) -> Option<RepoPath> {
    let link = card.string("license_link")?.trim().split(['?', '#']).next()?.replace("%20", " ");
    let in_repo = link.to_ascii_lowercase().find(&format!("/{}/", repo.slug().to_ascii_lowercase()));
    match in_repo {
        // After the repo come `blob` or `resolve`, and a revision.
        Some(place) => link[place + repo.slug().len() + 2..].splitn(3, '/').nth(2)?.parse().ok(),
        None => link.trim_start_matches("./").trim_start_matches('/').parse().ok(),
    }
}

/// Each file of terms other than the repo's own `LICENSE`, with the user's choice for it if there is one.
pub(super) fn files(
    repo: &RepoId,
    files: &Inventory,
    card: &Card,
    settings: &Settings,
) -> Result<Vec<(RepoPath, Option<Choice>)>> {
    let linked = linked_file(repo, card);
    let lists = [
        (Choice::Replace, &settings.replace_files),
        (Choice::Remove, &settings.remove_files),
        (Choice::Keep, &settings.keep_files),
    ];
    let holds_terms = |path: &&RepoPath| is_named_like_terms(path) || linked.as_ref() == Some(path);
    let mut found = Vec::new();
    for path in files.keys().filter(holds_terms).filter(|path| !is_license_file(path) && &***path != CARD) {
        let mut chosen = lists.iter().filter(|(_, patterns)| patterns.iter().any(|pattern| matches(pattern, path)));
        found.push((path.clone(), chosen.next().map(|(choice, _)| *choice)));
        if chosen.next().is_some() {
            let message = format!("more than one of --replace-file, --remove-file and --keep-file names {path}");
            return Err(Error::input(message, "choose one"));
        }
    }
    Ok(found)
}

/// Refuses the `files` and `mentions` that the user has not expressly kept.
pub(super) fn judge(
    files: &[(RepoPath, Option<Choice>)],
    mentions: &[Mention],
    card: &str,
    settings: &Settings,
) -> (Check, Vec<Fault>) {
    let mut faults = Vec::new();
    let mut kept = Vec::new();
    for (path, choice) in files {
        match choice {
            Some(Choice::Keep) => kept.push(path.to_string()),
            Some(Choice::Replace | Choice::Remove) => {}
            None => {
                let fix = format!("add --replace-file, --remove-file or --keep-file, with {path}");
                faults.push(Fault::new(CheckName::OldTerms, path, "it holds other terms than the new licence's", fix));
            }
        }
    }
    for Mention { line, text } in mentions {
        let whole_line = card.lines().nth(line - 1).unwrap_or_default();
        let is_quoted =
            |words: &String| !words.trim().is_empty() && [whole_line, text].iter().any(|it| it.contains(words));
        if settings.keep_prose.iter().any(is_quoted) {
            kept.push(format!("line {line} of {CARD}"));
        } else {
            let problem = format!("it still names another licence, on line {line}: {}", visible::line(text));
            let fix = "change it with --replace OLD NEW; if it is still true, quote some of it with --keep-prose";
            faults.push(Fault::new(CheckName::OldTerms, CARD, problem, fix));
        }
    }
    let mut how = "searched the card's prose and the names of all files".to_owned();
    if !kept.is_empty() {
        how += &format!("; expressly kept {}", kept.join(", "));
    }
    (check(CheckName::OldTerms, &faults, how), faults)
}
