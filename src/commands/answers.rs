//! The `--json` answer of each command, and the name of its schema.

use super::{adopt, authorise, bundle, delete, init, key, license, links, receipt, release, relicense, status, verify};
use crate::report::{Answer, Failure, Serving, answers};

answers! {
    "adopt" => adopt::Adoption<'_>,
    "audit" => docket_audit::Audit,
    "authorise" => authorise::Authorised,
    "bundle-pack" => bundle::Bundle,
    "bundle-restore" => docket_bundle::Restored,
    "bundle-verify" => docket_bundle::Survey,
    "completions" => String,
    "delete" => delete::Deletion<'_>,
    "error" => Failure,
    "init" => init::Initialised,
    "key-export" => key::Exported<'_>,
    "key-generate" => key::Generated,
    "key-revoke" => key::Revoked<'_>,
    "key-rotate" => key::Rotated,
    "key-trust" => key::Trusted,
    "license" => license::LegalCode<'_>,
    "links-check" => links::Drawn<'_>,
    "links-pin" => links::Pinned,
    "links-survey" => links::Surveyed,
    "names" => Vec<&str>,
    "receipt-export" => receipt::Exported,
    "receipt-list" => Vec<docket_audit::Event>,
    "receipt-show" => receipt::Shown,
    "release" => release::Released<'_>,
    "release-abandon" => release::Abandoned<'_>,
    "relicense" => relicense::Relicensed<'_>,
    "serve" => Serving<'_>,
    "status" => status::Status<'_>,
    "verify" => verify::Verification,
}

/// Its schema is that of the file, `policy.v1`.
impl Answer for docket_receipt::facts::Policy {}
