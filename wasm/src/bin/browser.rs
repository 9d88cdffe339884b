//! The engine for browsers, which have no files and so are spared the file formats.

fn main() {
    rillway_wasm::lend_connectors(|| Box::new(rillway_io::Fileless));
}
