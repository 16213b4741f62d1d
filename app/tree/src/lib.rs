//! Files by path and blob id, from a commit or a folder.
