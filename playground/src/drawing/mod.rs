//! The pictures, all in SVG: charts, the plot of time, and the dataflow graph.

mod axes;
mod chart;
mod dataflow;
mod series;
mod time_plot;
mod width;

pub use chart::Chart;
pub use dataflow::Dataflow;
pub use time_plot::TimePlot;

/// A coordinate as an attribute.
fn px(coordinate: f64) -> String {
    format!("{coordinate:.1}")
}
