//! Recipe readers, ingredient normaliser and corpus files for docket.
