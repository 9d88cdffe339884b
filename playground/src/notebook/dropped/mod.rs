//! A dropped file becomes a cell that holds all of it, so that it is saved, shared and exported with the rest.

mod records;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{Notebook, file};
use records::Records;

/// A browser saves about five million characters for a site.
const MAX_DATA_MIB: u32 = 3;
const MAX_NOTEBOOK_MIB: u32 = 8;

const RESERVED: &str = "arguments await break case catch class console const continue debugger default delete do \
    else enum eval export extends false finally for function generate if implements import in instanceof interface \
    let new null package private protected public return rw static super switch this throw true try typeof var \
    void while with yield";

pub enum Dropped {
    Notebook(Notebook),
    Code(String),
}

/// Refuses a file before it is read.
pub fn check_size(file_name: &str, bytes: f64) -> Result<(), String> {
    let limit = if matches!(&*extension(file_name), "js" | "mjs") { MAX_NOTEBOOK_MIB } else { MAX_DATA_MIB };
    if bytes > f64::from(limit << 20) {
        return Err(format!("it is larger than the playground's limit of {limit} MiB"));
    }
    Ok(())
}

impl Dropped {
    /// `notebook` is the one that new code will join.
    pub fn read(file_name: &str, bytes: &[u8], notebook: &Notebook) -> Result<Dropped, String> {
        let name = free_name(file_name, notebook);
        let text = || match str::from_utf8(bytes) {
            Ok(text) => Ok(text.trim_start_matches('\u{feff}')),
            Err(error) => Err(format!("it is not UTF-8 text: {error}")),
        };
        Ok(match &*extension(file_name) {
            "js" | "mjs" => Dropped::Notebook(file::parse(text()?)),
            "csv" | "tsv" => Dropped::Code(Records::from_csv(text()?)?.code(&name)),
            "jsonl" | "ndjson" => Dropped::Code(Records::from_json_lines(text()?)?.code(&name)),
            "wasm" => Dropped::Code(format!(
                "const {name} = await rw.component(\"data:application/wasm;base64,{}\");\n\
                 console.log(\"{name} has\", Object.keys({name}).join(\", \"));",
                BASE64_STANDARD.encode(bytes)
            )),
            _ => return Err("the playground opens .csv, .tsv, .jsonl, .wasm and .js files".into()),
        })
    }
}

fn extension(file_name: &str) -> String {
    file_name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase()
}

fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// A variable's name, after the file's, that no cell declares.
fn free_name(file_name: &str, notebook: &Notebook) -> String {
    let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
    let mut base = stem.replace(|c| !is_name_part(c), "_");
    if !base.starts_with(|c: char| c.is_ascii_alphabetic()) || RESERVED.split(' ').any(|word| word == base) {
        base.insert_str(0, "data_");
    }
    let is_free = |name: &String| {
        let declarations = ["const", "let", "var", "function"].map(|keyword| format!("{keyword} {name}"));
        let declares = |source: &str, start: &String| {
            source.split(start).skip(1).any(|rest| !rest.starts_with(is_name_part))
        };
        notebook.code().all(|cell| declarations.iter().all(|start| !declares(&cell.source, start)))
    };
    let names = (1..).map(|nth| if nth == 1 { base.clone() } else { format!("{base}{nth}") });
    names.into_iter().find(is_free).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_valid_and_free() {
        let notebook = file::parse("const sales = 1, salesTax = 2;\nconst salesByDay = 3;");
        let names =
            ["sales.csv", "salesBy.csv", "2024 q1.csv", "new.csv"].map(|file| free_name(file, &notebook));
        assert_eq!(names, ["sales2", "salesBy", "data_2024_q1", "data_new"]);
    }
}
