//! Gate, publish, relicense, delete and audit Hugging Face Hub repos.

pub mod bundle;
