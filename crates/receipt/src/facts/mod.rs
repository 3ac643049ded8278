//! Every kind of receipt and the facts that it states. All live here, so a build without burn audits them all.

mod access;
mod data;
mod difference;
mod hub;
mod pipeline;
mod policy;

use docket_base::document::{self, NamedSchema};
use docket_base::{Error, Result};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use access::*;
pub use data::*;
pub use difference::*;
pub use hub::*;
pub use pipeline::*;
pub use policy::*;

use crate::statement::Statement;
use crate::{Draft, PublicKey};

/// The signer vouches for its successor.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rotation {
    pub new_key: PublicKey,
}

pub(crate) trait Predicate: Serialize + DeserializeOwned + JsonSchema + Into<Facts> {
    const SCHEMA: &'static str;
}

macro_rules! kinds {
    ($($type:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        pub enum Kind {
            $(#[serde(rename = $name)] $type,)*
        }

        #[derive(Clone, Debug)]
        pub enum Facts {
            $($type(Box<$type>),)*
        }

        impl Kind {
            pub fn name(self) -> &'static str {
                match self { $(Self::$type => $name,)* }
            }

            pub fn predicate_type(self) -> &'static str {
                match self { $(Self::$type => concat!("urn:docket:", $name, ":v1"),)* }
            }
        }

        impl Facts {
            pub fn kind(&self) -> Kind {
                match self { $(Self::$type(_) => Kind::$type,)* }
            }
        }

        $(
            impl Predicate for $type {
                const SCHEMA: &'static str = concat!("receipt-", $name, ".v1");
            }

            impl From<$type> for Facts {
                fn from(facts: $type) -> Self {
                    Self::$type(Box::new(facts))
                }
            }
        )*

        pub(crate) fn schemas() -> Vec<NamedSchema> {
            vec![$(document::schema::<Statement<$type>>(),)*]
        }

        /// The canonical JSON of a draft's Statement.
        pub(crate) fn encode(draft: &Draft) -> Result<Vec<u8>> {
            let statement = match &draft.facts {
                $(Facts::$type(facts) => document::checked_value(&Statement::new(draft, (**facts).clone()), $name)?,)*
            };
            Ok(serde_json_canonicalizer::to_vec(&statement).expect("a JSON value is always JSON"))
        }

        pub(crate) fn decode(payload: &[u8], origin: &str) -> Result<Draft> {
            let predicate_type = predicate_type_of(payload, origin)?;
            $(if predicate_type == Kind::$type.predicate_type() {
                return document::parse_json::<Statement<$type>>(payload, origin)?.into_draft(origin);
            })*
            let message = format!("{origin} is of a type that this docket does not know: {predicate_type}");
            Err(Error::input(message, "install a newer docket"))
        }
    };
}

kinds! {
    Corpus = "corpus",
    Training = "training",
    Export = "export",
    Index = "index",
    Space = "space",
    Authorisation = "authorisation",
    LinkDraw = "link-draw",
    LinkReview = "link-review",
    Release = "release",
    Relicense = "relicense",
    Adoption = "adoption",
    Abandonment = "abandonment",
    Import = "import",
    Deletion = "deletion",
    Rotation = "rotation",
}

fn predicate_type_of(payload: &[u8], origin: &str) -> Result<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Typed {
        predicate_type: String,
    }
    serde_json::from_slice(payload).map(|typed: Typed| typed.predicate_type).map_err(|cause| {
        Error::input(format!("{origin} holds no in-toto Statement: {cause}"), "name a receipt that docket wrote")
    })
}

impl std::fmt::Display for Kind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(self.name())
    }
}

impl Facts {
    /// The Hub repo that the receipt is about, as it was left; for a deletion, as it was last seen.
    pub fn repo(&self) -> Option<&RepoState> {
        match self {
            Self::Release(facts) => Some(&facts.repo),
            Self::Relicense(facts) => Some(&facts.repo),
            Self::Adoption(facts) => Some(&facts.repo),
            Self::Abandonment(facts) => Some(&facts.repo),
            Self::Import(facts) => Some(&facts.repo),
            Self::Deletion(facts) => Some(&facts.repo),
            _ => None,
        }
    }
}
