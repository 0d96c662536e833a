//! What must hold of every answer, checked on generated input through the command line.

mod agreement;
mod cosmetics;
mod emitted;
