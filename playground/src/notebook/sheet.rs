//! A table as CSV for a spreadsheet.

use std::borrow::Cow;

/// A spreadsheet reads a cell that starts with one of these as a formula, even in quotes.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// `columns` has each one's name, and whether it holds numbers.
pub fn csv(columns: &[(&str, bool)], rows: &[Vec<String>]) -> Result<String, csv::Error> {
    // Quotes keep a cell whole where the spreadsheet splits at semicolons or tabs too.
    let mut writer =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
    writer.write_record(columns.iter().map(|(name, _)| inert(name, false).into_owned()))?;
    for row in rows {
        writer
            .write_record(row.iter().zip(columns).map(|(cell, column)| inert(cell, column.1).into_owned()))?;
    }
    let bytes = writer.into_inner().map_err(|error| error.into_error())?;
    // Without the byte order mark, Excel does not read UTF-8.
    Ok(format!("\u{feff}{}", String::from_utf8_lossy(&bytes)))
}

fn inert(cell: &str, is_numeric: bool) -> Cow<'_, str> {
    let is_number = is_numeric && cell.parse::<f64>().is_ok_and(f64::is_finite);
    let is_formula = cell.trim_start().starts_with(FORMULA_STARTS) || cell.starts_with(['\t', '\r', '\n']);
    if is_formula && !is_number { format!("'{cell}").into() } else { cell.into() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn formulas_become_text_and_numbers_stay() {
        let rows =
            [["=1+1", "-2"], [" @x", "-2+3"], ["a;=b", "1e3"]].map(|row| row.map(String::from).to_vec());
        assert_eq!(
            super::csv(&[("+name", false), ("n", true)], &rows).unwrap(),
            "\u{feff}\"'+name\",\"n\"\n\"'=1+1\",-2\n\"' @x\",\"'-2+3\"\n\"a;=b\",1e3\n"
        );
    }
}
