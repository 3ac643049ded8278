//! The rules, judged from the Hub's folder and the steps that were asked for. It uses none of docket's code.

use std::collections::{BTreeMap, BTreeSet};

use git2::Oid;

use crate::snapshot::{Files, Snapshot};
use crate::steps::{CARD, Command, Edit, Ending, INTRUDER, Step};
use crate::world::{World, license_of, read_folder};

/// A file's text, or for the card its prose and its licence apart, as the two can be merged.
type Parts = BTreeMap<String, String>;
const LICENSE_PART: &str = "the card's licence";

/// What a signer has knowingly signed for.
#[derive(Clone, Debug)]
enum Signed {
    Nothing,
    Deleted,
    Repo(SignedRepo),
}

#[derive(Clone, Debug)]
struct SignedRepo {
    private: bool,
    gated: bool,
    main: Oid,
    tags: BTreeMap<String, Oid>,
    deleted_tags: BTreeSet<String>,
}

pub struct Oracle {
    hub: Option<Snapshot>,
    signed: Signed,
    receipts: BTreeSet<String>,
    is_forged: bool,
    has_seen_a_purge: bool,
    /// The marks of what outsiders wrote in private and no gate has passed, and whether each is beside a secret.
    hidden: BTreeMap<String, bool>,
    /// `main`, less the commits of unfinished releases that nobody adopted.
    settled: Parts,
    /// `main` at the last receipt.
    last_signed: Parts,
    /// For each folder, each part as it was when the folder last agreed with `settled`.
    agreed: [Parts; 3],
    folders: [Parts; 3],
    has_been_on_hub: BTreeSet<String>,
}

fn parts(files: impl IntoIterator<Item = (String, String)>) -> Parts {
    let mut parts = Parts::from_iter(files);
    if let Some(card) = parts.remove(CARD) {
        parts.insert(LICENSE_PART.to_owned(), license_of(&card).to_owned());
        // A card that a relicensing made has no prose, and so none to lose.
        let prose = card.rsplit("---\n").next().filter(|prose| !prose.is_empty());
        parts.extend(prose.map(|prose| (CARD.to_owned(), prose.to_owned())));
    }
    parts
}

/// A large file counts by its digest, so that purging it changes nothing.
fn hub_parts(files: Option<&Files>) -> Parts {
    let text = |file: &crate::snapshot::File| file.sha256.clone().or(file.text.clone()).unwrap();
    parts(files.into_iter().flatten().map(|(path, file)| (path.clone(), text(file))))
}

fn folder_parts(world: &World, signer: usize) -> Parts {
    let digest = |text: String| crate::website::sha256(&text);
    let files = read_folder(&world.folder(signer)).into_iter();
    parts(files.map(|(path, text)| if path.ends_with(".bin") { (path, digest(text)) } else { (path, text) }))
}

fn changed<'a>(before: &'a Parts, after: &'a Parts) -> BTreeSet<&'a String> {
    before.keys().chain(after.keys()).filter(|part| before.get(*part) != after.get(*part)).collect()
}

fn set(parts: &mut Parts, part: &str, value: Option<&String>) {
    parts.remove(part);
    parts.extend(value.map(|value| (part.to_owned(), value.clone())));
}

fn require(holds: bool, violation: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(violation()) }
}

impl Oracle {
    pub fn new(world: &World) -> Self {
        Self {
            hub: None,
            signed: Signed::Nothing,
            receipts: BTreeSet::new(),
            is_forged: false,
            has_seen_a_purge: false,
            hidden: BTreeMap::new(),
            settled: Parts::new(),
            last_signed: Parts::new(),
            agreed: Default::default(),
            has_been_on_hub: BTreeSet::new(),
            folders: [0, 1, 2].map(|signer| folder_parts(world, signer)),
        }
    }

    /// Only a deep audit claims to have seen content.
    pub fn has_seen_a_purge(&self) -> bool {
        self.has_seen_a_purge
    }

    pub fn judge(&mut self, world: &World, step: &Step, ending: &Ending, is_verified: bool) -> Result<(), String> {
        let before = std::mem::replace(&mut self.hub, world.hub.clone());
        let new_receipts: Vec<String> =
            read_folder(&world.all_receipts()).into_keys().filter(|name| self.receipts.insert(name.clone())).collect();
        if let Step::Run { signer, command, .. } = step {
            self.no_work_is_lost(world, *signer, command, before.as_ref())?;
            self.is_forged |= *signer == INTRUDER && !new_receipts.is_empty();
            for name in &new_receipts {
                self.sign(world, name, (*signer, command), before.as_ref())?;
            }
            if matches!(ending, Ending::Done) {
                self.done_means_done(command)?;
            }
        }
        self.nothing_leaks(world, step)?;
        self.follow_the_folders(world, step, before.as_ref());
        let is_as_signed = self.is_as_signed();
        self.has_seen_a_purge |= matches!(step, Step::Outside(Edit::Purge));
        require(is_verified == is_as_signed, || {
            format!(
                "the audit's verdict is untrue: verified is {is_verified}\n{:?}\n{:?}",
                self.signed,
                self.hub.as_ref().map(|hub| (&hub.tags, hub.main))
            )
        })
    }

    /// Follows a new receipt, taking from the Hub only what its command was entitled to sign for.
    fn sign(
        &mut self,
        world: &World,
        receipt: &str,
        (signer, command): (usize, &Command),
        before: Option<&Snapshot>,
    ) -> Result<(), String> {
        let Some(hub) = self.hub.clone() else {
            self.signed = Signed::Deleted;
            return require(receipt.contains("-deletion-"), || format!("{receipt} is about no repo"));
        };
        let earlier = if let Signed::Repo(repo) = &self.signed { Some(repo.clone()) } else { None };
        if receipt.contains("-adoption-") || receipt.contains("-abandonment-") {
            let may_adopt =
                matches!(command, Command::Adopt { .. } | Command::Abandon) || matches!(self.signed, Signed::Nothing);
            require(may_adopt, || "changes since a receipt were adopted unasked".to_owned())?;
            let seen = before.unwrap();
            let on_main = hub_parts(Some(&seen.files));
            if receipt.contains("-adoption-") {
                for part in changed(&self.last_signed, &on_main) {
                    set(&mut self.settled, part, on_main.get(part));
                }
            }
            self.last_signed = on_main;
            let names = earlier.into_iter().flat_map(|repo| repo.tags.into_keys().chain(repo.deleted_tags));
            let deleted_tags = names.filter(|name| !seen.tags.contains_key(name)).collect();
            self.signed = Signed::Repo(SignedRepo {
                private: seen.private,
                gated: seen.gated,
                main: seen.main,
                tags: seen.tags.clone(),
                deleted_tags,
            });
            return Ok(());
        }
        let mut repo = earlier.unwrap_or_else(|| SignedRepo {
            private: before.is_none_or(|hub| hub.private),
            gated: before.is_some_and(|hub| hub.gated),
            main: hub.main,
            tags: BTreeMap::new(),
            deleted_tags: BTreeSet::new(),
        });
        repo.main = hub.main;
        let on_main = hub_parts(Some(&hub.files));
        match command {
            Command::Release { tag, public, gated, .. } => {
                require(on_main == folder_parts(world, signer), || "the release is not its folder".to_owned())?;
                repo.private = public.map_or(repo.private, |is_public| !is_public);
                repo.gated = gated.unwrap_or(repo.gated);
                tag.iter().for_each(|tag| _ = repo.tags.entry(tag.clone()).or_insert(hub.main));
            }
            Command::Relicense { tag, .. } => {
                tag.iter().for_each(|tag| _ = repo.tags.entry(tag.clone()).or_insert(hub.main))
            }
            _ => return Err(format!("{command:?} signed {receipt}")),
        }
        require(!hub.hollow.contains(&hub.main), || "purged content was signed for".to_owned())?;
        self.settled = on_main.clone();
        self.last_signed = on_main;
        self.signed = Signed::Repo(repo);
        Ok(())
    }

    fn is_as_signed(&self) -> bool {
        let matches = match (&self.signed, &self.hub) {
            (Signed::Deleted, None) => true,
            (Signed::Repo(signed), Some(hub)) => {
                let is_branch = |name: &String| hub.other_refs.contains_key(&format!("refs/heads/{name}"));
                let is_hollow = hub.tags.values().chain([&hub.main]).any(|commit| hub.hollow.contains(commit));
                (signed.private, signed.gated, signed.main, &signed.tags)
                    == (hub.private, hub.gated, hub.main, &hub.tags)
                    && !signed.deleted_tags.iter().any(is_branch)
                    && !(self.has_seen_a_purge && is_hollow)
            }
            _ => false,
        };
        matches && !self.is_forged
    }

    fn done_means_done(&self, command: &Command) -> Result<(), String> {
        let Command::Release { tag, public, gated, .. } = command else { return Ok(()) };
        let hub = self.hub.as_ref().ok_or("a release ended with no repo")?;
        let is_done = public.is_none_or(|is_public| is_public != hub.private)
            && gated.is_none_or(|is_gated| is_gated == hub.gated)
            && tag.as_ref().is_none_or(|tag| hub.tags.contains_key(tag));
        require(is_done, || "the release succeeded, but the Hub does not match its manifest".to_owned())
    }

    fn nothing_leaks(&mut self, world: &World, step: &Step) -> Result<(), String> {
        match step {
            Step::Outside(Edit::Write { path, text, .. }) => {
                self.hidden.insert(text.split(' ').next().unwrap().to_owned(), text.contains("hf_"));
                self.hidden.extend(path.starts_with("name-").then(|| (path.clone(), false)));
            }
            Step::Run { signer, command: Command::Release { expose_history, .. }, .. } if world.passed_the_gate => {
                let gated = format!("{:?}", read_folder(&world.folder(*signer)));
                self.hidden.retain(|mark, is_secret| *is_secret || !(*expose_history || gated.contains(mark)));
            }
            _ => {}
        }
        let readable = self.hub.as_ref().map_or("", |hub| &hub.readable);
        let shown: Vec<String> =
            self.hidden.extract_if(.., |mark, _| readable.contains(mark)).map(|(mark, _)| mark).collect();
        // What someone opens on the website is their own doing.
        require(shown.is_empty() || matches!(step, Step::Outside(_)), || format!("a stranger can now read {shown:?}"))
    }

    fn no_work_is_lost(
        &mut self,
        world: &World,
        signer: usize,
        command: &Command,
        before: Option<&Snapshot>,
    ) -> Result<(), String> {
        if matches!(command, Command::Adopt { .. }) {
            let folder = folder_parts(world, signer);
            let is_unreleased_edit = |part: &&String| {
                let own = self.folders[signer].get(*part);
                own.is_some_and(|own| !self.has_been_on_hub.contains(own))
            };
            let lost: Vec<_> = changed(&self.folders[signer], &folder)
                .into_iter()
                .filter(|part| *part != LICENSE_PART)
                .filter(is_unreleased_edit)
                .collect();
            require(lost.is_empty(), || format!("the pull lost the folder's own {lost:?}"))?;
        }
        let Some(before) = before else { return Ok(()) };
        let Some(after) = &self.hub else {
            return require(matches!(command, Command::Delete), || "the repo has vanished".to_owned());
        };
        let tags_hold = before.tags.iter().all(|(name, commit)| after.tags.get(name) == Some(commit));
        require(tags_hold && before.other_refs == after.other_refs, || {
            "a tag, branch or pull request changed".to_owned()
        })?;

        // The intruder's stolen key passes for its owner's, who may replace their own release. The audit catches that.
        let may_overwrite = match command {
            Command::Release { overwrite, .. } => *overwrite || signer == INTRUDER,
            _ => false,
        };
        if may_overwrite && world.passed_the_gate {
            self.agreed[signer] = self.settled.clone();
        }
        let [old, new] = [before, after].map(|hub| hub_parts(Some(&hub.files)));
        let mut lost = changed(&old, &new);
        lost.retain(|part| match command {
            Command::Release { .. } => {
                ![new.get(*part), self.agreed[signer].get(*part)].contains(&self.settled.get(*part))
            }
            Command::Relicense { .. } => ![LICENSE_PART, "LICENSE"].contains(&part.as_str()) && old.contains_key(*part),
            _ => true,
        });
        require(lost.is_empty(), || format!("someone's change to {lost:?} was undone unasked"))
    }

    fn follow_the_folders(&mut self, world: &World, step: &Step, before: Option<&Snapshot>) {
        let [old, new] = [before, self.hub.as_ref()].map(|hub| hub_parts(hub.map(|hub| &hub.files)));
        if matches!(step, Step::Outside(_)) {
            changed(&old, &new).into_iter().for_each(|part| set(&mut self.settled, part, new.get(part)));
        }
        if self.hub.is_none() {
            self.settled.clear();
            self.last_signed.clear();
            self.agreed = Default::default();
        }
        self.has_been_on_hub.extend(new.into_values());
        for signer in 0..=INTRUDER {
            let folder = folder_parts(world, signer);
            let parts: BTreeSet<String> = self.settled.keys().chain(self.agreed[signer].keys()).cloned().collect();
            for part in parts.iter().filter(|part| folder.get(*part) == self.settled.get(*part)) {
                set(&mut self.agreed[signer], part, folder.get(part));
            }
            self.folders[signer] = folder;
        }
    }
}
