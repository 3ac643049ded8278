//! What receipts give away: secrets in their words, and the names of files that were only ever private.

use std::collections::BTreeSet;

use docket_base::Result;
use docket_receipt::facts::{Exposed, Visibility};
use docket_receipt::{Facts, Kind, Receipt};

use super::Exposure;
use docket_gate::secrets;

/// The files that a receipt lists, on `main` and at its tags.
fn listed(receipt: &Receipt) -> impl Iterator<Item = &str> {
    let tags = receipt.facts.repo().into_iter().flat_map(|repo| repo.tags.values());
    let at_tags = tags.flat_map(|tag| tag.files.iter().flatten());
    receipt.files.iter().chain(at_tags).map(|(path, _)| &**path)
}

fn visibility(receipt: &Receipt) -> Option<Visibility> {
    receipt.facts.repo().map(|repo| repo.visibility)
}

fn path_of(exposed: &Exposed) -> Option<&str> {
    match exposed {
        Exposed::File { path, .. } | Exposed::Name { path } => Some(path),
        Exposed::PullRequest { .. } => None,
    }
}

impl Exposure {
    /// Searches `receipts` for secrets, and adds to `mentioned` the files that they saw in private.
    pub(super) fn read_receipts(&mut self, receipts: &[&Receipt], mentioned: &mut BTreeSet<String>) -> Result<()> {
        for receipt in receipts {
            if let Some(secret) = secrets::find(&receipt.payload()?) {
                let fix =
                    "release to a new repo; or set publish_receipts = false, and delete the docket-receipts branch";
                self.add_secret(format!("receipt {}", receipt.file_name()), secret, fix);
            }
            if visibility(receipt) == Some(Visibility::Private) && receipt.kind() != Kind::Release {
                mentioned.extend(listed(receipt).map(str::to_owned));
            }
        }
        Ok(())
    }

    /// Lists each of the `mentioned` names unless it passed a gate, was accepted, or is `public` anyway.
    pub(super) fn add_names<'a>(
        &mut self,
        mut mentioned: BTreeSet<String>,
        chain: &[&'a Receipt],
        public: impl IntoIterator<Item = &'a str>,
    ) {
        if mentioned.is_empty() {
            return;
        }
        let mut strike = |names: &mut dyn Iterator<Item = &str>| names.for_each(|name| _ = mentioned.remove(name));
        strike(&mut public.into_iter());
        strike(&mut self.ungated.iter().filter_map(path_of));
        for receipt in chain {
            if receipt.kind() == Kind::Release || visibility(receipt) == Some(Visibility::Public) {
                strike(&mut listed(receipt));
            }
            match &receipt.facts {
                Facts::Release(release) => strike(&mut release.exposed.iter().filter_map(path_of)),
                Facts::Relicense(relicense) => {
                    strike(&mut relicense.changed.iter().filter(|file| file.before.is_none()).map(|file| &*file.path));
                }
                _ => {}
            }
        }
        self.ungated.extend(mentioned.into_iter().map(|path| Exposed::Name { path }));
    }
}
