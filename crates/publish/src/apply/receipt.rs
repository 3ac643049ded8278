//! Reading a repo back after a change, for its receipt.

use std::collections::BTreeMap;

use docket_base::Result;
use docket_base::progress::counted;
use docket_receipt::facts::{Access, Release, Relicense, RepoState, SourceCommit, TagState, Visibility};
use docket_receipt::{Check, CheckName, Draft, Facts, History, RepoKind, TagName};

use super::Committed;
use crate::intent::Purpose;
use crate::observe::Observation;
use crate::plan::recorded_plan;
use crate::public;
use crate::session::Session;
use docket_gate::Data;

impl Committed<'_> {
    /// The receipt for this work, unless another publisher of the same plan has signed one whose checks held.
    ///
    /// It states what was planned, so that what others did meanwhile fails a check and is not signed for.
    pub(super) fn draft(
        &self,
        session: &Session,
        seen: &Observation,
        source: Option<SourceCommit>,
    ) -> Result<Option<Draft>> {
        let Self { intent, plan, commit, .. } = self;
        let history = session.history(&intent.repo)?;
        let is_signed = |history: &History| {
            let all_held = history.standing_changes().iter().all(|receipt| receipt.unmet_checks().next().is_none());
            recorded_plan(history.last) == Some(plan.digest) && history.state.commit == *commit && all_held
        };
        if history.as_ref().is_some_and(is_signed) {
            return Ok(None);
        }
        let new_tag = intent.tag.as_ref().filter(|name| !history.as_ref().is_some_and(|it| it.tags.contains_key(name)));
        let mut checks = self.checks.clone();
        checks.extend(self.read_back(session, seen, history.as_ref(), new_tag)?);
        checks.extend(self.downloads(session)?);

        let tag_state = |name| TagState {
            commit: commit.clone(),
            target: seen.refs.tags.get(name).or(Some(commit)).cloned(),
            licenses: intent.licenses.clone(),
            files: None,
        };
        let repo = RepoState {
            hub: session.hub_id.clone(),
            id: seen.info.id.clone(),
            commit: commit.clone(),
            visibility: plan.access.visibility,
            gated: plan.access.gating,
            licenses: intent.licenses.clone(),
            attributes: self.tree.attributes.clone(),
            tags: BTreeMap::from_iter(new_tag.map(|name| (name.clone(), tag_state(name)))),
        };
        let facts: Facts = match intent.purpose.clone() {
            Purpose::Release(policy) => {
                Release { repo, plan: plan.digest, policy, source, exposed: intent.exposed.clone() }.into()
            }
            Purpose::Relicense { policy, previous_licenses } => {
                Relicense { repo, plan: plan.digest, policy, source, previous_licenses, changed: plan.changes.clone() }
                    .into()
            }
        };
        let previous = history.map(|history| history.head_ids()).unwrap_or_default();
        Ok(Some(Draft {
            previous,
            evidence: intent.evidence.clone(),
            checks,
            ..Draft::new(facts, self.tree.files.clone())
        }))
    }

    fn read_back(
        &self,
        session: &Session,
        seen: &Observation,
        history: Option<&History>,
        new_tag: Option<&TagName>,
    ) -> Result<[Check; 4]> {
        let info = &seen.info;
        let old_tags = history.iter().flat_map(|history| &history.tags);
        let tags_hold = old_tags.clone().all(|(name, tag)| seen.tag_is_as_recorded(name, tag.state))
            && new_tag.is_none_or(|name| seen.tags.get(name) == Some(&self.commit));
        let tag_count = old_tags.count() + usize::from(new_tag.is_some());
        let is_seen = session.hub.anonymous().info(&self.intent.repo, None)?.is_some();
        let access = if is_seen { "it can be seen without a token" } else { "it is hidden without a token" };
        Ok([
            Check::new(CheckName::Head, info.commit == self.commit, format!("main read back at {}", info.commit)),
            Check::new(CheckName::Tags, tags_hold, format!("{} read back", counted(tag_count, "tag"))),
            Check::new(
                CheckName::Settings,
                info.access() == self.plan.access,
                format!("read back as {}", info.access()),
            ),
            Check::new(CheckName::Access, is_seen == (self.plan.access.visibility == Visibility::Public), access),
        ])
    }

    /// What a policy with `download` asks for.
    fn downloads(&self, session: &Session) -> Result<Vec<Check>> {
        let Self { intent, plan, commit, .. } = self;
        if !matches!(&intent.purpose, Purpose::Release(policy) if policy.rules.download) {
            return Ok(Vec::new());
        }
        let mut checks = vec![public::download(&session.hub, &intent.repo, commit, &self.tree.files, plan.access)?];
        if plan.access == Access::OPEN
            && intent.repo.kind == RepoKind::Dataset
            && let Some(data) = Data::as_recorded(&intent.evidence, &session.ledger)
        {
            checks.push(public::viewer(&session.hub, &intent.repo, commit, data.index.records, public::VIEWER_TRIES));
        }
        Ok(checks)
    }
}
