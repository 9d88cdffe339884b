//! A notebook as one ES module, in which comments mark the cells:
//!
//! ```text
//! import * as rw from "rillway";
//!
//! // %% markdown
//! // # A title
//!
//! // %% chart rows
//! await first.print(); await second.print();
//! ```
//!
//! This is the format of exports, saved notebooks, links and the guides. Any other script opens as one cell.

use super::{Cell, Kind, Mode, Notebook};

const MARKER: &str = "// %%";
const IMPORT: &str = r#"import * as rw from "rillway";"#;
const IMPORT_GENERATE: &str = r#"import { generate } from "./generate.js";"#;
/// The word that marks the section with `generate`, which the playground itself supplies.
const SUPPORT: &str = "support";
const GENERATE: &str = include_str!("../../notebooks/generate.js");

/// All that ends a comment in JavaScript. Prose must not get out of one.
const LINE_ENDS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];

pub fn parse(text: &str) -> Notebook {
    let mut sections: Vec<(Option<Vec<&str>>, Vec<String>)> = vec![(None, Vec::new())];
    for line in text.lines() {
        let words = line.strip_prefix(MARKER).filter(|rest| rest.is_empty() || rest.starts_with(' '));
        match (words, sections.last_mut()) {
            (None, Some((_, lines))) => lines.push(line.strip_prefix("// %%%").map_or(line.into(), marked)),
            _ => sections.push((words.map(|words| words.split_whitespace().collect()), Vec::new())),
        }
    }
    let mut notebook = Notebook::default();
    for (words, mut lines) in sections {
        let has = |word| words.iter().flatten().any(|found| *found == word);
        let kind = if has("markdown") { Kind::Markdown } else { Kind::Code };
        match kind {
            Kind::Markdown => lines.iter_mut().for_each(|line| *line = uncommented(line).into()),
            Kind::Code => lines.retain(|line| !is_import(line)),
        }
        let source = lines.join("\n");
        let source = source.trim_matches('\n');
        if !has(SUPPORT) && (words.is_some() || !source.trim().is_empty()) {
            let mode = |word: &&str| Mode::ALL.into_iter().find(|mode| mode.name() == *word);
            notebook.insert(
                usize::MAX,
                kind,
                source.into(),
                words.iter().flatten().filter_map(mode).collect(),
            );
        }
    }
    notebook
}

/// The cells alone, for the playground to read again.
pub fn write(notebook: &Notebook) -> String {
    notebook.cells.iter().map(section).collect()
}

/// A module that runs by itself.
pub fn export(notebook: &Notebook) -> String {
    let generates = notebook.code().any(|cell| cell.source.contains("generate("));
    let declares = notebook.code().any(|cell| cell.source.contains("function generate("));
    let support = GENERATE.lines().filter(|line| !is_import(line)).collect::<Vec<_>>().join("\n");
    // A function is hoisted, so it can stand after the cells, out of the reader's way.
    let support =
        if generates && !declares { format!("\n{MARKER} {SUPPORT}{support}\n") } else { String::new() };
    format!("{IMPORT}\n{}{support}", write(notebook))
}

fn section(cell: &Cell) -> String {
    let (words, lines): (String, Vec<String>) = match cell.kind {
        Kind::Markdown => {
            let comment = |line: &str| if line.is_empty() { "//".into() } else { format!("// {line}") };
            (" markdown".into(), cell.source.split(LINE_ENDS).map(comment).collect())
        }
        Kind::Code => {
            // Such a start would continue a last statement of the cell before that has no semicolon.
            let guard = if cell.source.trim_start().starts_with(['(', '[', '`']) { ";" } else { "" };
            let words = cell.modes.iter().map(|mode| format!(" {}", mode.name())).collect();
            (words, format!("{guard}{}", cell.source).lines().map(String::from).collect())
        }
    };
    let escaped =
        |line: &String| line.strip_prefix(MARKER).map_or(line.clone(), |rest| marked(&format!("%{rest}")));
    format!("\n{MARKER}{words}\n{}\n", lines.iter().map(escaped).collect::<Vec<_>>().join("\n"))
}

fn marked(rest: &str) -> String {
    format!("{MARKER}{rest}")
}

fn uncommented(line: &str) -> &str {
    line.strip_prefix("// ").or(line.strip_prefix("//")).unwrap_or(line)
}

fn is_import(line: &str) -> bool {
    let is = |import: &str| {
        line.trim_end().trim_end_matches(';').replace('\'', "\"") == import.trim_end_matches(';')
    };
    line.starts_with("import") && (is(IMPORT) || is(IMPORT_GENERATE))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn notebook(cells: &[(Kind, &str)]) -> Notebook {
        let mut notebook = Notebook::default();
        for (kind, source) in cells {
            notebook.insert(usize::MAX, *kind, (*source).into(), Vec::new());
        }
        notebook
    }

    #[test]
    fn an_export_opens_as_the_same_cells() {
        let mut original = notebook(&[
            (Kind::Markdown, "# Title\n\n%% markdown\n    indented"),
            (Kind::Code, "// %%\n// %%% rows\nconst t = generate({}, f);"),
            (Kind::Code, ""),
        ]);
        original.cells[1].modes = vec![Mode::Chart, Mode::Rows];
        assert!(export(&original).contains("function generate("));
        assert_eq!(parse(&export(&original)), original);
    }

    #[test]
    fn prose_stays_inside_comments() {
        let text = write(&notebook(&[(Kind::Markdown, "a\rb()\u{2028}c()\u{2029}d()")]));
        assert!(text.split(LINE_ENDS).all(|line| line.is_empty() || line.starts_with("//")));
    }

    #[test]
    fn a_plain_script_is_one_cell() {
        let script = "// About\r\nimport * as rw from 'rillway'\r\nf();\r\n";
        assert_eq!(parse(script), notebook(&[(Kind::Code, "// About\nf();")]));
    }
}
