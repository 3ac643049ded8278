//! The path patterns of `.gitattributes` and `.gitignore`.

use docket_receipt::RepoKind;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::http::{Failure, Outcome};

pub const ATTRIBUTES_FILE: &str = ".gitattributes";
const TRACKED: &str = "filter=lfs diff=lfs merge=lfs -text";
const SPACE: &str = "[[:space:]]";
const LARGE_FORMATS: &str = "*.7z *.arrow *.bin *.bz2 *.ckpt *.ftz *.gz *.h5 *.joblib *.lfs.* *.mlmodel *.model \
    *.msgpack *.npy *.npz *.onnx *.ot *.parquet *.pb *.pickle *.pkl *.pt *.pth *.rar *.safetensors saved_model/**/* \
    *.tar.* *.tar *.tflite *.tgz *.wasm *.xz *.zip *.zst *tfevents*";
const MEDIA_FORMATS: &str = "*.lz4 *.mds *.pcm *.sam *.raw *.aac *.flac *.mp3 *.ogg *.wav *.bmp *.gif *.png *.tiff \
    *.jpg *.jpeg *.webp *.mp4 *.webm";

/// The `.gitattributes` of a new repo.
pub fn initial_attributes(kind: RepoKind) -> String {
    let media = if kind == RepoKind::Dataset { MEDIA_FORMATS } else { "" };
    LARGE_FORMATS.split(' ').chain(media.split_whitespace()).map(|pattern| format!("{pattern} {TRACKED}\n")).collect()
}

/// `attributes`, with a line for each of `paths` that it did not yet send to LFS.
pub fn track<'a>(attributes: &str, paths: impl Iterator<Item = &'a str>) -> Outcome<String> {
    let tracked = Patterns::tracked(attributes)?;
    let mut text = attributes.to_owned();
    for path in paths.filter(|path| !tracked.matches(path)) {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        for (place, letter) in path.char_indices() {
            if "*?[".contains(letter) || (place == 0 && "#!\"".contains(letter)) {
                text.push('\\');
            }
            if letter == ' ' { text.push_str(SPACE) } else { text.push(letter) }
        }
        text.push_str(&format!(" {TRACKED}\n"));
    }
    Ok(text)
}

/// Patterns that each say yes or no. The last one to match decides.
pub struct Patterns(Gitignore);

impl Patterns {
    fn new(lines: impl Iterator<Item = String>) -> Outcome<Self> {
        let mut builder = GitignoreBuilder::new("");
        for line in lines {
            // Like git, know no braces, and pass over a pattern that makes no sense.
            let _ = builder.add_line(None, &line.replace(SPACE, "[ ]").replace('{', "\\{").replace('}', "\\}"));
        }
        builder.build().map(Self).map_err(|cause| Failure::bad(cause.to_string()))
    }

    /// The paths that a `.gitattributes` sends to LFS.
    pub fn tracked(attributes: &str) -> Outcome<Self> {
        Self::new(attributes.lines().filter_map(|line| {
            let mut words = line.split_ascii_whitespace();
            let pattern = words.next()?;
            let filter = words.rfind(|word| word.trim_start_matches(['-', '!']).starts_with("filter"))?;
            Some(if filter == "filter=lfs" { pattern.to_owned() } else { format!("!{pattern}") })
        }))
    }

    /// The paths that a `.gitignore` leaves out.
    pub fn ignored(gitignore: &str) -> Outcome<Self> {
        Self::new(gitignore.lines().map(str::to_owned))
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.matched(path, false).is_ignore()
    }

    pub fn matches_with_folders(&self, path: &str) -> bool {
        self.0.matched_path_or_any_parents(path, false).is_ignore()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tracked_path_gets_one_line_whatever_its_name() {
        let paths = ["a b/c[1].dat", "#x", "!y", "{z}*", "deep/w.safetensors"];
        let initial = initial_attributes(RepoKind::Model);
        let once = track(&initial, paths.into_iter()).unwrap();
        assert_eq!(once.lines().count(), initial.lines().count() + 4);
        assert_eq!(track(&once, paths.into_iter()).unwrap(), once);
        assert!(!Patterns::tracked(&once).unwrap().matches("{z}z"));
    }

    #[test]
    fn the_last_matching_rule_decides() {
        let ignored = Patterns::ignored("*.log\n!keep.log\nbuild/\n/top\n").unwrap();
        for (path, expected) in
            [("a/b.log", true), ("keep.log", false), ("x/build/y", true), ("top/a", true), ("a/top", false)]
        {
            assert_eq!(ignored.matches_with_folders(path), expected, "{path}");
        }
    }
}
