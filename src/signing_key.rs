//! Where the user's secret key is kept.

use std::env;
use std::path::PathBuf;

use docket_base::{Error, Result};
use docket_receipt::SecretKey;

/// `DOCKET_KEY`, or `docket/key.pem` in the user's configuration folder.
pub fn path() -> Result<PathBuf> {
    let named = env::var_os("DOCKET_KEY").filter(|path| !path.is_empty()).map(PathBuf::from);
    named.or_else(|| Some(dirs::config_dir()?.join("docket").join("key.pem"))).ok_or_else(|| {
        Error::input("there is no home folder to keep a key in", "set DOCKET_KEY to a file outside the workspace")
    })
}

/// The user's key, if there is one. `DOCKET_KEY_PEM` holds the key itself, and wins over any file.
pub fn find() -> Result<Option<SecretKey>> {
    if let Some(pem) = env::var("DOCKET_KEY_PEM").ok().filter(|pem| !pem.trim().is_empty()) {
        return SecretKey::from_pem(&pem, "DOCKET_KEY_PEM").map(Some);
    }
    let path = path()?;
    path.exists().then(|| SecretKey::read(&path)).transpose()
}

/// The user's key, which has to be there.
pub fn load() -> Result<SecretKey> {
    let Some(key) = find()? else {
        let message = format!("there is no signing key at {}", path()?.display());
        return Err(Error::input(message, "run `docket key generate`, or set DOCKET_KEY or DOCKET_KEY_PEM"));
    };
    Ok(key)
}
