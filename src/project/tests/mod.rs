mod detection;
mod resolution;
