//! What docket knows of ingredient words before it sees a corpus.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{canonical, stems};

type Table = BTreeMap<String, Vec<String>>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "documents", derive(schemars::JsonSchema), serde(deny_unknown_fields))]
#[serde(default)]
pub struct Lexicon {
    #[cfg(feature = "documents")]
    pub version: docket_base::document::VersionOne,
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
    pub ingredients: Table,
    /// Codes of the languages whose words are here. A recipe that states another fails every exclusion.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub languages: Vec<String>,
    /// Each group's members, which may be groups. A food counts as known once this or a table below names it.
    #[serde(skip_serializing_if = "Table::is_empty")]
    pub groups: Table,
    /// The kinds of each food. Having a kind meets a need for the food.
    #[serde(skip_serializing_if = "Table::is_empty")]
    pub kinds: Table,
    /// What is made from each food.
    #[serde(skip_serializing_if = "Table::is_empty")]
    pub found_in: Table,
    /// What often holds each food when bought. This counts in an ingredient line, but not in a title.
    #[serde(skip_serializing_if = "Table::is_empty")]
    pub often_in: Table,
    /// Words such as "vegan", and the foods or groups that what follows them lacks.
    #[serde(skip_serializing_if = "Table::is_empty")]
    pub free_from: Table,
    /// Phrases such as "coconut milk". Any other phrase holds every food that its words name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lookalikes: Vec<String>,
    /// Words such as "sauce" that could hold anything, unless they are part of a known food's name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mixtures: Vec<String>,
    /// Words such as "fillet" for a part of some food, which the line must name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<String>,
    /// More words that name no food. Unlike fillers, they play no part in matching lines to names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plain: Vec<String>,
}

#[cfg(feature = "documents")]
impl docket_base::Document for Lexicon {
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
        self.languages.extend(added.languages);
        self.lookalikes.extend(added.lookalikes);
        self.mixtures.extend(added.mixtures);
        self.parts.extend(added.parts);
        self.plain.extend(added.plain);
        for (table, added) in [
            (&mut self.groups, added.groups),
            (&mut self.kinds, added.kinds),
            (&mut self.found_in, added.found_in),
            (&mut self.often_in, added.often_in),
            (&mut self.free_from, added.free_from),
        ] {
            added.into_iter().for_each(|(key, items)| table.entry(key).or_default().extend(items));
        }
    }
}
