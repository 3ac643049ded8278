//! docket's client for the Hugging Face Hub.
