//! Tells which installed npm packages a change replaces.
