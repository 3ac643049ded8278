//! docket's recipe models, on burn.
