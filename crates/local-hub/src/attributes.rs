//! A repo's `.gitattributes`, which says what is kept in LFS.

use docket_base::patterns::{Patterns, SPACE};
use docket_receipt::RepoKind;

use crate::http::Outcome;

pub const ATTRIBUTES_FILE: &str = ".gitattributes";
const TRACKED: &str = "filter=lfs diff=lfs merge=lfs -text";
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
    let tracked = tracked(attributes)?;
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

/// The paths that `attributes` send to LFS.
pub fn tracked(attributes: &str) -> Outcome<Patterns> {
    Ok(Patterns::new(attributes.lines().filter_map(|line| {
        let mut words = line.split_ascii_whitespace();
        let pattern = words.next()?;
        let filter = words.rfind(|word| word.trim_start_matches(['-', '!']).starts_with("filter"))?;
        Some(if filter == "filter=lfs" { pattern.to_owned() } else { format!("!{pattern}") })
    }))?)
}

#[test]
fn a_tracked_path_gets_one_line_whatever_its_name() {
    let paths = ["a b/c[1].dat", "#x", "!y", "{z}*", "deep/w.safetensors"];
    let initial = initial_attributes(RepoKind::Model);
    let once = track(&initial, paths.into_iter()).unwrap();
    assert_eq!(once.lines().count(), initial.lines().count() + 4);
    assert_eq!(track(&once, paths.into_iter()).unwrap(), once);
    assert!(!tracked(&once).unwrap().matches("{z}z"));
}
