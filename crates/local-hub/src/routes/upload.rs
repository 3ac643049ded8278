//! Getting large files in: preupload, the LFS batch call, and basic and multipart transfers.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::PathBuf;

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use base64::prelude::{BASE64_STANDARD, Engine};
use docket_base::patterns::Patterns;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Visit;
use super::signed::Object;
use crate::attributes::{ATTRIBUTES_FILE, tracked};
use crate::http::{Call, Failure, Outcome, done, reply};
use crate::lfs::{self, MAX_INLINE_BYTES, Pointer};
use crate::store::Repo;

const MAX_FILE_BYTES: u64 = 500_000_000_000;
const MAX_FILES_A_CALL: usize = 1000;
const MIN_PART_BYTES: u64 = 16 << 20;
const MAX_PARTS: u64 = 500;

pub fn require_lfs(repo: &Repo) -> Outcome<()> {
    if repo.settings.xet_only {
        Err(Failure::bad("This repository takes large files only through Xet"))
    } else {
        Ok(())
    }
}

fn require_few(files: usize) -> Outcome<()> {
    if files > MAX_FILES_A_CALL {
        return Err(Failure::too_large(format!("Name at most {MAX_FILES_A_CALL} files in one call")));
    }
    Ok(())
}

pub fn preupload(visit: &Visit, call: &mut Call, revision: &str) -> Outcome {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Preupload {
        files: Vec<Candidate>,
        git_ignore: Option<String>,
        #[serde(default)]
        supports_xet_upload_mode: bool,
    }
    #[derive(Deserialize)]
    struct Candidate {
        path: String,
        size: u64,
        sample: String,
    }
    visit.may_send(call.flag("create_pr"))?;
    let asked: Preupload = call.json()?;
    require_few(asked.files.len())?;
    let git = visit.repo.git()?;
    let commit = git.resolve(revision)?;
    let present = visit.hub.recent_tree.files(&git, &commit)?;
    let tracked = tracked(&git.text(&commit, ATTRIBUTES_FILE)?)?;
    let ignored = Patterns::new(asked.git_ignore.map_or_else(|| git.text(&commit, ".gitignore"), Ok)?.lines())?;
    let xet_only = visit.repo.settings.xet_only;
    let large_mode = if xet_only && asked.supports_xet_upload_mode { "xet" } else { "lfs" };
    let mut files = Vec::new();
    for Candidate { path, size, sample } in asked.files {
        let sample = BASE64_STANDARD.decode(sample).map_err(|cause| Failure::bad(format!("{path}: {cause}")))?;
        // The sample may end inside a character, which has no error length.
        let is_binary = sample.contains(&0) || str::from_utf8(&sample).is_err_and(|fault| fault.error_len().is_some());
        let is_large = size > 0 && (size > MAX_INLINE_BYTES || is_binary || tracked.matches(&path));
        let mode = if is_large { large_mode } else { "regular" };
        let mut file = json!({ "path": path, "uploadMode": mode, "shouldIgnore": ignored.matches_with_folders(&path) });
        if let Some(&existing) = present.get(&*path) {
            match git.describe(existing)?.1 {
                Some(pointer) if xet_only => file["xetHash"] = json!(pointer.xet_hash()),
                Some(pointer) => file["oid"] = json!(pointer.oid),
                None => file["oid"] = json!(existing.to_string()),
            }
        }
        files.push(file);
    }
    reply(json!({ "files": files, "commitOid": commit.id().to_string() }))
}

pub fn batch(visit: &Visit, call: &mut Call) -> Outcome {
    #[derive(Deserialize)]
    struct Batch {
        operation: String,
        #[serde(default)]
        transfers: Vec<String>,
        r#ref: Option<Value>,
        objects: Vec<Pointer>,
    }
    let asked: Batch = call.json()?;
    // Files for a pull request come without a ref.
    visit.may_send(asked.r#ref.is_none())?;
    require_lfs(&visit.repo)?;
    require_few(asked.objects.len())?;
    if asked.operation != "upload" {
        return Err(Failure::bad("The only operation is upload; download through resolve"));
    }
    let in_parts = asked.transfers.iter().any(|transfer| transfer == "multipart");
    let verify = json!({ "href": format!("{}.git/info/lfs/objects/verify", visit.url(call)) });
    let mut objects = Vec::new();
    for pointer in asked.objects {
        let mut object = json!({ "oid": pointer.oid, "size": pointer.size });
        if pointer.size > MAX_FILE_BYTES {
            object["error"] = json!({ "code": 422, "message": "A file may hold at most 500 GB" });
        } else if !pointer.is_stored(&visit.repo.folder)? {
            object["actions"] =
                json!({ "upload": upload_action(&Object::new(visit, pointer), in_parts), "verify": verify });
        }
        objects.push(object);
    }
    let answer = Json(json!({ "transfer": if in_parts { "multipart" } else { "basic" }, "objects": objects }));
    Ok(([(header::CONTENT_TYPE, "application/vnd.git-lfs+json")], answer).into_response())
}

fn part_bytes(object: &Object) -> u64 {
    MIN_PART_BYTES.max(object.pointer.size.div_ceil(MAX_PARTS))
}

fn part_numbers(object: &Object) -> std::ops::RangeInclusive<u64> {
    1..=object.pointer.size.div_ceil(part_bytes(object))
}

fn part_file(object: &Object, upload: &str, number: u64) -> PathBuf {
    object.hub.store.scratch().join(format!("{upload}-{number}"))
}

fn part_etag(object: &Object, upload: &str, number: u64) -> String {
    format!("\"{}\"", &object.signature(&format!("etag/{upload}/{number}"))[..32])
}

fn upload_action(object: &Object, in_parts: bool) -> Value {
    if !in_parts || object.pointer.size <= MIN_PART_BYTES {
        return json!({ "href": object.url("upload") });
    }
    let upload = format!("parts/{}", crate::random_hex());
    let parts = part_numbers(object).map(|number| (format!("{number:05}"), object.url(&format!("{upload}/{number}"))));
    let header: Value = parts.chain([("chunk_size".to_owned(), part_bytes(object).to_string())]).collect();
    json!({ "href": object.url(&upload), "header": header })
}

pub fn whole(object: &Object, call: &mut Call) -> Outcome {
    object.pointer.store(&object.repo_folder(), object.hub.store.scratch(), &mut call.body)?;
    done()
}

pub fn part(object: &Object, call: &mut Call, upload: &str, number: u64) -> Outcome {
    let size = part_bytes(object).min(object.pointer.size - (number - 1) * part_bytes(object));
    lfs::receive(object.hub.store.scratch(), &mut call.body, size, |_| {})?
        .persist(part_file(object, upload, number))?;
    Ok([(header::ETAG, part_etag(object, upload, number))].into_response())
}

pub fn complete(object: &Object, call: &mut Call, upload: &str) -> Outcome {
    #[derive(Deserialize)]
    struct Completion {
        parts: Vec<Part>,
    }
    #[derive(Deserialize, PartialEq)]
    #[serde(rename_all = "camelCase")]
    struct Part {
        part_number: u64,
        etag: String,
    }
    let expected =
        part_numbers(object).map(|number| Part { part_number: number, etag: part_etag(object, upload, number) });
    if !call.json::<Completion>()?.parts.into_iter().eq(expected) {
        return Err(Failure::bad("List every part in order, counting from 1, each with the ETag that it was given"));
    }
    let files: Vec<PathBuf> = part_numbers(object).map(|number| part_file(object, upload, number)).collect();
    // A client that missed the answer asks again, when the parts are gone.
    if !object.pointer.is_stored(&object.repo_folder())? {
        let mut content: Box<dyn Read> = Box::new(io::empty());
        for file in files.iter().rev() {
            content = Box::new(File::open(file)?.chain(content));
        }
        let content = BufReader::with_capacity(1 << 20, content);
        object.pointer.store(&object.repo_folder(), object.hub.store.scratch(), content)?;
    }
    for file in files {
        crate::store::optional(fs::remove_file(file))?;
    }
    done()
}

pub fn verify(visit: &Visit, call: &mut Call) -> Outcome {
    visit.may_send(true)?;
    let pointer: Pointer = call.json()?;
    if pointer.is_stored(&visit.repo.folder)? {
        return done();
    }
    Err(Failure::new(StatusCode::NOT_FOUND, format!("No object {} of {} bytes is stored", pointer.oid, pointer.size)))
}
