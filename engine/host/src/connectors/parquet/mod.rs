//! Parquet files as inputs and outputs, through Arrow's arrays.

mod from_arrow;
mod input;
mod output;

pub use input::ParquetInput;
pub use output::ParquetOutput;
