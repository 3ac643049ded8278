//! An audit as one self-contained HTML page. maud escapes every value, so receipts' text stays text.

use docket_base::progress::counted;
use docket_base::visible;
use docket_receipt::facts::Scope;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Audit, Event, Finding, RepoAudit, TagStanding, TagSummary};

const TITLE: &str = "docket audit: ";

/// Whether `bytes` are a page that an earlier audit wrote.
pub fn is_report(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]).contains(&format!("<title>{TITLE}"))
}

impl Audit {
    /// The findings under each heading that has any.
    pub fn grouped_findings(&self) -> Vec<(&'static str, &[Finding])> {
        let heading = |scope| match scope {
            Scope::Ledger => "Faults in the ledger",
            Scope::Repo => "Repos not as recorded",
            Scope::Tag => "Broken tags",
            Scope::Main | Scope::Folder => "Changes on main that no receipt explains",
        };
        let groups = self.findings.chunk_by(|one, next| one.difference.scope == next.difference.scope);
        groups.map(|group| (heading(group[0].difference.scope), group)).collect()
    }

    /// The audit as one HTML file that needs no other.
    pub fn page(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                    title { (TITLE) (self.verdict) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    (self.header())
                    @for (heading, findings) in self.grouped_findings() { (findings_table(heading, findings)) }
                    (list("Not checked", &self.not_checked))
                    (list("Warnings", &self.warnings))
                    @for repo in &self.repos { (repo_section(repo)) }
                    (list("Notes", &self.notes))
                }
            }
        };
        visible::text(&page.into_string())
    }

    fn header(&self) -> Markup {
        html! {
            header class=(self.verdict) {
                p.quiet { "docket audit, " (jiff::Timestamp::now().strftime("%Y-%m-%d %H:%M UTC")) }
                h1 { (self.verdict) }
                p.sentence { (self.summary) "." }
                dl {
                    dt { "Checked" }
                    dd { (counted(self.receipts, "receipt")) "; " (self.method) }
                    @for key in &self.keys {
                        dt { "Key" }
                        dd { code { (key.key) } " " (key.standing()) }
                    }
                }
            }
        }
    }
}

fn list(heading: &str, items: &[String]) -> Markup {
    html! { @if !items.is_empty() { section { h2 { (heading) } ul { @for item in items { li { (item) } } } } } }
}

fn findings_table(heading: &str, findings: &[Finding]) -> Markup {
    html! {
        section.findings {
            h2 { (heading) }
            table {
                tr { th { "Finding" } th { "Expected" } th { "Observed" } }
                @for Finding { repo, difference } in findings {
                    tr {
                        td {
                            strong { (difference.kind) } " " code { (difference.subject) }
                            @if let Some(repo) = repo { div.quiet { (repo) } }
                        }
                        td { code { (difference.expected) } }
                        td { code { (difference.observed) } }
                    }
                }
            }
        }
    }
}

fn events(events: &[Event]) -> Markup {
    html! {
        ol {
            @for event in events {
                li class=(event.kind) {
                    strong { (event.kind) } " "
                    span.quiet { (event.time) " " code title=(event.id) { (event.id.short()) } }
                    div { (event.summary) }
                    @if !event.evidence.is_empty() {
                        div.quiet { "rests on" @for id in &event.evidence { " " code { (id.short()) } } }
                    }
                }
            }
        }
    }
}

/// A broken tag shows no commit or licence: what was signed is not what its name gives.
fn tag_row(tag: &TagSummary) -> Markup {
    html! {
        tr.broken[tag.standing.is_broken()].doubtful[tag.standing != TagStanding::Holds] {
            td { (tag.name) }
            td { strong { (tag.standing) } }
            @if tag.standing.is_broken() {
                td.quiet colspan="2" { "no longer as signed" }
            } @else {
                td { code { (tag.commit) } }
                td { (tag.licenses.join(", ")) }
            }
        }
    }
}

fn repo_section(repo: &RepoAudit) -> Markup {
    html! {
        section {
            h2 { (repo.id) }
            dl {
                dt { "Standing" } dd { (repo.standing) }
                dt { "Hub" } dd { (repo.hub.describe()) }
                @for head in &repo.heads { dt { "Head" } dd { code { (head) } } }
            }
            @if !repo.tags.is_empty() || !repo.removed_tags.is_empty() {
                h3 { "Tags" }
                table {
                    tr { th { "Tag" } th { "Standing" } th { "Commit" } th { "Licence" } }
                    @for tag in repo.tags.iter().chain(&repo.removed_tags) { (tag_row(tag)) }
                }
            }
            h3 { "Timeline" }
            (events(&repo.timeline))
            @if !repo.lineage.is_empty() { h3 { "Lineage" } (events(&repo.lineage)) }
        }
    }
}
