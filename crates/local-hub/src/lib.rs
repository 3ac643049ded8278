//! A Hugging Face Hub in a folder, for rehearsals and tests.
