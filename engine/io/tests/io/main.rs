//! The connectors, used through their public interface on files in memory.

mod cells;
mod inline;
mod parsers;
mod saved;
mod support;
mod watching;
mod writing;
