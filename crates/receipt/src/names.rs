//! Names that are checked once, when made, so that no other code has to.

use std::path::{Path, PathBuf};
use std::str::FromStr;

/// Stores a type with `FromStr` and `Display` as a string.
macro_rules! string_serde {
    ($type:ident) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use string_serde;

/// The same, with a schema: a string matching `$pattern`.
macro_rules! string_form {
    ($type:ident, $pattern:literal) => {
        $crate::names::string_serde!($type);

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string", "pattern": $pattern })
            }
        }
    };
}
pub(crate) use string_form;

/// The same for a newtype over `String`, which also reads as `&str`.
macro_rules! string_newtype {
    ($type:ident, $pattern:literal) => {
        $crate::names::string_form!($type, $pattern);

        impl std::fmt::Display for $type {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.pad(&self.0)
            }
        }

        impl std::ops::Deref for $type {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::borrow::Borrow<str> for $type {
            fn borrow(&self) -> &str {
                &self.0
            }
        }
    };
}
pub(crate) use string_newtype;

/// A file's place in a repo or folder: relative, with `/` separators, and unable to leave its root.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoPath(String);
string_newtype!(RepoPath, "^[^/]");

impl RepoPath {
    /// Where the file is, in a folder that holds the repo's files.
    pub fn under(&self, root: &Path) -> PathBuf {
        root.join(&self.0)
    }

    /// The last part of the path.
    pub fn file_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// Lower case, without the dot.
    pub fn extension(&self) -> String {
        self.file_name().rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default()
    }
}

impl FromStr for RepoPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let has_drive = matches!(text.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
        if has_drive || text.split('/').any(|part| matches!(part, "" | "." | "..")) {
            Err(format!("the path {text:?} is not a plain relative path inside its folder"))
        } else if text.split('/').any(|part| part.eq_ignore_ascii_case(".git")) {
            Err(format!("the path {text:?} goes through a .git folder"))
        } else if text.contains(|letter: char| letter == '\\' || letter.is_control()) {
            Err(format!("the path {text:?} holds a backslash or a control character"))
        } else {
            Ok(Self(text.to_owned()))
        }
    }
}

/// A name that git accepts for a tag.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TagName(String);
string_newtype!(TagName, "^[^ ~^:?*]+$");

impl FromStr for TagName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bad_part = |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
        let bad = text.contains(|letter: char| letter.is_control() || " ~^:?*[\\".contains(letter))
            || text.contains("..")
            || text.contains("@{")
            || text.ends_with('.')
            || text.split('/').any(bad_part);
        if bad {
            Err(format!("{text:?} cannot be a git tag; use a name such as v1.0.0"))
        } else {
            Ok(Self(text.into()))
        }
    }
}

/// Which Hub a receipt is about: its URL, or `local:` and the id kept in a local Hub's folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HubId(String);
string_newtype!(HubId, "^(local:|https?://).");

impl HubId {
    /// Whether it is a Hub in a folder.
    pub fn is_local(&self) -> bool {
        self.0.starts_with("local:")
    }

    /// For people, who must never take a local Hub for a real one.
    pub fn describe(&self) -> String {
        if self.is_local() { format!("{self} (a local Hub, so a rehearsal)") } else { self.to_string() }
    }
}

impl FromStr for HubId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if ["local:", "https://", "http://"].iter().any(|scheme| text.starts_with(scheme)) {
            Ok(Self(text.trim_end_matches('/').to_owned()))
        } else {
            Err(format!("{text:?} is neither a Hub's URL nor a local Hub's id"))
        }
    }
}

/// The three kinds of repo, each with names of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RepoKind {
    /// Named `owner/name`.
    Model,
    /// Named `datasets/owner/name`.
    Dataset,
    /// Named `spaces/owner/name`.
    Space,
}

impl RepoKind {
    /// As the Hub's addresses spell it.
    pub fn plural(self) -> &'static str {
        match self {
            Self::Model => "models",
            Self::Dataset => "datasets",
            Self::Space => "spaces",
        }
    }
}

/// `owner/name`, `datasets/owner/name` or `spaces/owner/name`. A repo's URL parses too; its host is ignored.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoId {
    /// Model, dataset or Space.
    pub kind: RepoKind,
    /// A user or an organisation.
    pub owner: String,
    /// The repo's own name.
    pub name: String,
}
string_form!(RepoId, "/");

impl RepoId {
    /// The Hub does not tell names apart by letter case.
    pub fn folded(&self) -> Self {
        Self { kind: self.kind, owner: self.owner.to_lowercase(), name: self.name.to_lowercase() }
    }

    /// `owner/name`, as the Hub's API spells every kind of repo.
    pub fn slug(&self) -> String {
        format!("{}/{}", self.owner, self.name)
    }
}

impl std::fmt::Display for RepoId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.kind {
            RepoKind::Model => formatter.pad(&self.slug()),
            kind => formatter.pad(&format!("{}/{}", kind.plural(), self.slug())),
        }
    }
}

impl FromStr for RepoId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let path = match text.trim().split_once("://") {
            Some((_, address)) => address.split_once('/').map_or("", |(_, path)| path),
            None => text.trim(),
        };
        let path = path.split(['?', '#']).next().unwrap_or_default();
        let parts: Vec<&str> = path.trim_end_matches('/').split('/').collect();
        let (kind, rest) = match parts.as_slice() {
            ["datasets", rest @ ..] => (RepoKind::Dataset, rest),
            ["spaces", rest @ ..] => (RepoKind::Space, rest),
            ["models", rest @ ..] if rest.len() == 2 => (RepoKind::Model, rest),
            rest => (RepoKind::Model, rest),
        };
        let valid = |part: &str| {
            (1..=96).contains(&part.len())
                && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
                && !(part.starts_with(['-', '.']) || part.ends_with(['-', '.']) || part.ends_with(".git"))
                && !(part.contains("..") || part.contains("--"))
        };
        match rest {
            [owner, name] | [owner, name, "tree", "main"] if valid(owner) && valid(name) => {
                Ok(Self { kind, owner: (*owner).to_owned(), name: (*name).to_owned() })
            }
            _ => Err(format!(
                "{text:?} is not a repo; write owner/name, datasets/owner/name, spaces/owner/name or its URL"
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_cannot_leave_their_folder() {
        for path in ["", "/etc/passwd", "../a", "a/../b", "a//b", "./a", "a/", "C:/a", "a\\b", "a\nb", "x/.GIT/config"]
        {
            assert!(path.parse::<RepoPath>().is_err(), "{path:?}");
        }
        assert_eq!("data/é x.Tar.GZ".parse::<RepoPath>().unwrap().extension(), "gz");
    }

    #[test]
    fn repos_parse_from_names_and_urls() {
        for (typed, meant) in [
            ("acme/model", "acme/model"),
            (" models/acme/model/ ", "acme/model"),
            ("https://huggingface.co/datasets/acme/data/tree/main", "datasets/acme/data"),
            ("http://127.0.0.1:8080/spaces/acme/demo?logs=build", "spaces/acme/demo"),
        ] {
            assert_eq!(typed.parse::<RepoId>().unwrap().to_string(), meant);
        }
        for typed in ["model", "datasets/acme", "a/b/c", "acme/..", "acme/a b", "https://huggingface.co"] {
            assert!(typed.parse::<RepoId>().is_err(), "{typed:?}");
        }
    }
}
