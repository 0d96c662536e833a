mod detection;
mod kept;
mod readers;
mod resolution;
