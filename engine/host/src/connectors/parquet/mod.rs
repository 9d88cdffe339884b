//! Parquet files as inputs and outputs, through Arrow's arrays.

mod from_arrow;
mod group;
mod input;
mod ledger;
mod output;

pub use input::ParquetInput;
pub use output::ParquetOutput;
