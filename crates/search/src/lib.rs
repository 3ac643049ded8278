//! Exact pantry search and ranking for docket.
