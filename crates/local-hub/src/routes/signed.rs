//! Addresses on the storage origin: `/storage/KEY/OID/SIZE/ACTION?signature=...`.

use std::path::PathBuf;

use axum::http::StatusCode;
use sha2::{Digest, Sha512_256};

use super::Visit;
use crate::Hub;
use crate::http::{Call, Failure, Outcome};
use crate::lfs::Pointer;

/// One large file of one repo.
pub struct Object<'a> {
    pub hub: &'a Hub,
    pub pointer: Pointer,
    key: String,
}

impl<'a> Object<'a> {
    pub fn new(visit: &Visit<'a>, pointer: Pointer) -> Self {
        Self { hub: visit.hub, pointer, key: visit.repo.key.clone() }
    }

    /// The object and the action that a request's address was signed for.
    pub fn from_call(hub: &'a Hub, call: &Call) -> Outcome<(Self, String)> {
        let signed = || {
            let segments = call.segments();
            let [_, key, oid, size, action @ ..] = segments.as_slice() else { return None };
            let pointer = Pointer { oid: oid.parse().ok()?, size: size.parse().ok()? };
            let object = Self { hub, pointer, key: key.clone() };
            let action = action.join("/");
            (call.values("signature") == [object.signature(&action)]).then_some((object, action))
        };
        signed().ok_or_else(|| Failure::new(StatusCode::FORBIDDEN, "This address was not signed by this server"))
    }

    pub fn repo_folder(&self) -> PathBuf {
        self.hub.store.repo_folder(&self.key)
    }

    fn path(&self, action: &str) -> String {
        format!("/storage/{}/{}/{}/{action}", self.key, self.pointer.oid, self.pointer.size)
    }

    /// A truncated hash cannot be extended, so the secret as a prefix makes it a MAC.
    pub fn signature(&self, action: &str) -> String {
        hex::encode(Sha512_256::digest(format!("{}{}", self.hub.storage_secret, self.path(action))))
    }

    pub fn url(&self, action: &str) -> String {
        format!("{}{}?signature={}", self.hub.storage_url, self.path(action), self.signature(action))
    }
}
