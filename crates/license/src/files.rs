//! Which files of a repo hold licence terms, by their names.

/// Whether a top-level file is the repo's licence.
pub fn is_license_file(path: &str) -> bool {
    let path = path.to_lowercase();
    let stem = path.strip_suffix(".md").or(path.strip_suffix(".txt")).unwrap_or(&path);
    matches!(stem, "license" | "licence")
}

/// Whether a file's name says that it holds licence terms, as `COPYING`, `LICENSE-MODEL` and `onnx/LICENSE` do.
pub fn is_named_like_terms(path: &str) -> bool {
    const WORDS: [&str; 10] = [
        "license",
        "licence",
        "licenses",
        "licences",
        "licensing",
        "unlicense",
        "copying",
        "copyright",
        "eula",
        "terms",
    ];
    const NOT_PROSE: &str = "py js ts rs c h cpp sh ipynb json jsonl yaml yml toml xml csv tsv parquet arrow \
        png jpg jpeg gif svg webp wav mp3 mp4 zip gz tar bin pt onnx npy gguf safetensors";
    let name = path.rsplit('/').next().unwrap_or_default().to_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    if NOT_PROSE.split(' ').any(|known| known == extension) {
        return false;
    }
    let words: Vec<&str> = name.split(|letter: char| !letter.is_alphanumeric()).collect();
    // As `license_plate_001.txt` is, in a dataset.
    let is_numbered = words.iter().any(|word| word.len() > 2 && word.bytes().all(|digit| digit.is_ascii_digit()));
    let is_in_folder = path.rsplit('/').nth(1).is_some_and(|folder| folder.eq_ignore_ascii_case("licenses"));
    let is_use_policy = words.windows(2).any(|pair| pair == ["use", "policy"]);
    is_in_folder || is_use_policy || (!is_numbered && words.iter().any(|word| WORDS.contains(word)))
}

#[test]
fn files_of_terms_are_told_from_data_and_code() {
    for path in
        ["COPYING.LESSER", "LICENSE-MODEL", "onnx/LICENSE", "MODEL_LICENSE.pdf", "LICENSES/MIT.txt", "USE_POLICY.md"]
    {
        assert!(is_named_like_terms(path), "{path}");
    }
    for path in ["NOTICE", "license.py", "labels/license_plate_001.txt", "licensed.txt", "terms.json"] {
        assert!(!is_named_like_terms(path), "{path}");
    }
}
