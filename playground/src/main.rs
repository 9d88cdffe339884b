//! The playground: a notebook in which you watch updates flow.
//!
//! This program is the page. It owns the notebook's text and draws what it is told; the notebook's code runs in a
//! sandboxed worker (`js/worker`), on the npm package, and nothing that comes from there is trusted.
//!
//! `notebook` is the document and its formats, and `kernel` the link to the worker. The rest are components:
//! `shell` around a notebook, `run` for one that runs, `cells` for its text, `tables` and `drawing` for its results.
//! Each uses only later ones in that list, and speaks to earlier ones through `actions` and `orders`.

mod actions;
mod browser;
mod cells;
mod drawing;
mod kernel;
mod notebook;
mod orders;
mod run;
mod shell;
mod tables;
mod upload;
mod widgets;

fn main() {
    yew::Renderer::<shell::App>::new().render();
}
