//! The folder's files against its manifest. Each must also be asked for, so nothing rides along unread.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use docket_base::{IoContext, Result};
use docket_receipt::{Inventory, Sha256, changes, folder};
use flate2::read::MultiGzDecoder;
use serde::de::DeserializeOwned;

use super::{differs, expect};
use crate::format::{DATASET_MANIFEST, DatasetManifest, Packed};

pub struct Files<'a> {
    root: &'a Path,
    inventory: Inventory,
    read: Mutex<BTreeSet<String>>,
}

impl<'a> Files<'a> {
    pub fn open(root: &'a Path, manifest: &DatasetManifest) -> Result<Self> {
        let inventory = folder::inventory(root)?;
        match changes(&manifest.files, &inventory).iter().find(|change| &*change.path != DATASET_MANIFEST) {
            Some(change) => Err(differs(format!("{} is not as {DATASET_MANIFEST} has it", change.path))),
            None => Ok(Self { root, inventory, read: Mutex::default() }),
        }
    }

    pub fn path(&self, name: &str) -> Result<PathBuf> {
        let (path, _) = self.inventory.get_key_value(name).ok_or_else(|| differs(format!("{name} is missing")))?;
        self.read.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned());
        Ok(path.under(self.root))
    }

    pub fn unpack(&self, stated: &Packed) -> Result<Vec<u8>> {
        let name = format!("index/{}", stated.file);
        let mut raw = Vec::new();
        let path = self.path(&name)?;
        let decoder = MultiGzDecoder::new(File::open(&path).reading(&path)?);
        decoder.take(stated.raw_bytes.saturating_add(1)).read_to_end(&mut raw).map_err(|_| differs(&name))?;
        let record = &self.inventory[name.as_str()];
        let found = (record.bytes, record.sha256, raw.len() as u64, Sha256::of(&raw));
        expect(found == (stated.bytes, Some(stated.sha256), stated.raw_bytes, stated.raw_sha256), &name)?;
        Ok(raw)
    }

    pub fn shard<T: DeserializeOwned>(&self, folder: &str, shards: &[Packed], number: usize) -> Result<T> {
        let name = format!("{folder}/{number:04}.json.gz");
        expect(shards[number].file == name, &name)?;
        serde_json::from_slice(&self.unpack(&shards[number])?).map_err(|cause| differs(format!("{name}: {cause}")))
    }

    pub fn finish(self) -> Result<Inventory> {
        ["README.md", "LICENSE", DATASET_MANIFEST].iter().try_for_each(|name| self.path(name).map(drop))?;
        let read = self.read.into_inner().unwrap_or_else(PoisonError::into_inner);
        match self.inventory.keys().find(|path| !read.contains(&***path)) {
            Some(extra) => Err(differs(format!("{extra} is no part of a dataset"))),
            None => Ok(self.inventory),
        }
    }
}
