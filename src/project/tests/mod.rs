mod detection;
mod readers;
mod resolution;
