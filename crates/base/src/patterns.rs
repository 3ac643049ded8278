//! Path patterns as git reads them, in `.gitignore` and `.gitattributes`.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// How `.gitattributes` spells a space.
pub const SPACE: &str = "[[:space:]]";

/// The last one to match decides, and one that starts with `!` says no.
pub struct Patterns(Gitignore);

impl Patterns {
    /// Takes one pattern a line.
    pub fn new(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, ignore::Error> {
        let mut builder = GitignoreBuilder::new("");
        for line in lines {
            // Like git, know no braces, and pass over a pattern that makes no sense.
            let line = line.as_ref().replace(SPACE, "[ ]").replace('{', "\\{").replace('}', "\\}");
            let _ = builder.add_line(None, &line);
        }
        builder.build().map(Self)
    }

    /// Whether the patterns match this very path.
    pub fn matches(&self, path: &str) -> bool {
        self.0.matched(path, false).is_ignore()
    }

    /// Whether they match the path, or a folder that it is in.
    pub fn matches_with_folders(&self, path: &str) -> bool {
        self.0.matched_path_or_any_parents(path, false).is_ignore()
    }
}

#[test]
fn the_last_matching_rule_decides() {
    let ignored = Patterns::new("*.log\n!keep.log\nbuild/\n/top\n{{a}}\n[z-a]".lines()).unwrap();
    for path in ["a/b.log", "x/build/y", "top/a", "{{a}}"] {
        assert!(ignored.matches_with_folders(path), "{path}");
    }
    for path in ["keep.log", "a/top", "a"] {
        assert!(!ignored.matches_with_folders(path), "{path}");
    }
}
