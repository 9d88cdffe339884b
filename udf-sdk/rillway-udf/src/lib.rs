//! Write Rillway's user functions and reducers in Rust. `rillway udf build` makes a component of the crate.
//!
//! ```
//! #[rillway_udf::udf(deterministic)]
//! fn initials(name: &str) -> String {
//!     name.split_whitespace().filter_map(|word| word.chars().next()).collect()
//! }
//! # assert_eq!(initials("incremental data flow"), "idf");
//! ```
//!
//! Parameters and results are the types that implement [`Cell`]. A function may also return a `Result`,
//! whose error fails that row. In a pipeline, `snake_case` names are `camelCase`.

mod cell;
#[doc(hidden)]
pub mod export;
pub mod http;

pub use cell::{Cell, Row};
pub use rillway_udf_macros::{reducer, udf};
pub use {jiff, serde_json};

#[allow(unsafe_code, reason = "generated")]
mod bindings {
    wit_bindgen::generate!({ world: "functions" });

    #[cfg(target_arch = "wasm32")]
    use crate::export::Component;
    #[cfg(target_arch = "wasm32")]
    export!(Component);
}

/// An aggregate over the rows of a group. The value is the group's state, which Rillway saves between calls.
///
/// ```
/// #[derive(Default, serde::Serialize, serde::Deserialize)]
/// struct Longest(String);
///
/// #[rillway_udf::reducer]
/// impl rillway_udf::Reducer for Longest {
///     type Input = (String,);
///     type Output = String;
///
///     fn insert(&mut self, (word,): (String,)) {
///         if (word.len(), &word) > (self.0.len(), &self.0) {
///             self.0 = word;
///         }
///     }
///
///     fn result(&self) -> String {
///         self.0.clone()
///     }
/// }
/// ```
pub trait Reducer: Default + serde::Serialize + serde::de::DeserializeOwned {
    /// A tuple with one item for each argument.
    type Input: for<'a> Row<'a> + Clone;
    /// A [`Cell`], or a `Result` of one.
    type Output: Outcome<'static>;

    fn insert(&mut self, row: Self::Input);

    /// Undoes an `insert`. If it is left out, Rillway keeps the group's rows, and starts afresh after a deletion.
    fn retract(&mut self, _row: Self::Input) {
        unreachable!("a reducer without `retract` is given no deletions")
    }

    fn result(&self) -> Self::Output;
}

/// What a function can return: a [`Cell`], or a `Result` of one.
pub trait Outcome<'a> {
    type Value: Cell<'a>;

    fn into_result(self) -> Result<Self::Value, String>;
}

impl<'a, T: Cell<'a>> Outcome<'a> for T {
    type Value = T;

    fn into_result(self) -> Result<T, String> {
        Ok(self)
    }
}

impl<'a, T: Cell<'a>, E: std::fmt::Display> Outcome<'a> for Result<T, E> {
    type Value = T;

    fn into_result(self) -> Result<T, String> {
        self.map_err(|error| error.to_string())
    }
}
