//! What docket knows of ingredient words before it sees a corpus.

use std::collections::{BTreeMap, BTreeSet};

use docket_base::Document;
use docket_base::document::VersionOne;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::vocabulary::canonical;
use super::words::stems;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Lexicon {
    pub version: VersionOne,
    /// Units, sizes and preparations: words that do not change what an ingredient is.
    pub fillers: Vec<String>,
    /// Words after which a line only comments, such as "for".
    pub stops: Vec<String>,
    /// Words between alternatives, of which the first is taken.
    pub or: Vec<String>,
    /// Words between ingredients, of which all are taken.
    pub and: Vec<String>,
    /// Words such as "sauce" that make another ingredient of the one before them.
    pub products: Vec<String>,
    /// Ingredients such as "meat" that give way to one named just before them.
    pub vague: Vec<String>,
    /// Things that are listed with ingredients but are not eaten.
    pub equipment: Vec<String>,
    /// What `recipe find --staples` assumes.
    pub staples: Vec<String>,
    /// Each ingredient's name and its aliases, in any language. Plurals and accents need no entry.
    pub ingredients: BTreeMap<String, Vec<String>>,
}

impl Document for Lexicon {
    const SCHEMA: &'static str = "lexicon.v1";
}

impl Lexicon {
    /// Adds a user's entries, which win over those here.
    pub fn extend(&mut self, added: Self) {
        let aliases: BTreeSet<_> = added.ingredients.values().flatten().map(|alias| stems(alias)).collect();
        let claimed: BTreeSet<_> = added.ingredients.keys().map(|name| stems(name)).chain(aliases.clone()).collect();
        self.ingredients.retain(|name, _| !aliases.contains(&stems(name)));
        self.ingredients.values_mut().for_each(|aliases| aliases.retain(|alias| !claimed.contains(&stems(alias))));
        for (name, aliases) in added.ingredients {
            self.ingredients.entry(canonical(&name)).or_default().extend(aliases);
        }
        self.fillers.extend(added.fillers);
        self.stops.extend(added.stops);
        self.or.extend(added.or);
        self.and.extend(added.and);
        self.products.extend(added.products);
        self.vague.extend(added.vague);
        self.equipment.extend(added.equipment);
        self.staples.extend(added.staples);
    }
}
