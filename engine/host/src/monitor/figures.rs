//! A run's figures, summed over its workers.

use std::collections::BTreeMap;

use rillway_data::Value;
use rillway_io::lock;

use super::Gauge;

#[derive(Default)]
pub struct Figures {
    /// By the connector's label.
    pub read: BTreeMap<String, i64>,
    pub written: BTreeMap<String, i64>,
    pub state_rows: i64,
    pub late_rows: i64,
    pub errors: i64,
    pub lag_messages: i64,
    pub lag_bytes: i64,
    found_bytes: i64,
}

impl Figures {
    pub fn of(gauges: &[Gauge]) -> Figures {
        let mut figures = Figures::default();
        for gauge in gauges {
            let inspected = lock(&gauge.inspected).clone();
            let number = |of: &Value, name| of.get(name).and_then(Value::as_int).unwrap_or(0);
            for operator in inspected.get("operators").and_then(Value::as_list).unwrap_or_default() {
                let text = |name| operator.get(name).and_then(Value::as_str).unwrap_or_default();
                match text("kind") {
                    "read" => {
                        *figures.read.entry(text("connector").into()).or_default() +=
                            number(operator, "rowsOut")
                    }
                    "write" => {
                        *figures.written.entry(text("connector").into()).or_default() +=
                            number(operator, "rowsIn")
                    }
                    _ => figures.state_rows += number(operator, "stateRows"),
                }
            }
            // Each worker that knows these knows them for the whole run.
            for (name, figure) in [
                ("lateRows", &mut figures.late_rows),
                ("errors", &mut figures.errors),
                ("lagMessages", &mut figures.lag_messages),
                ("lagBytes", &mut figures.lag_bytes),
                ("foundBytes", &mut figures.found_bytes),
            ] {
                *figure = number(&inspected, name).max(*figure);
            }
        }
        figures
    }

    pub fn rows_in(&self) -> i64 {
        self.read.values().sum()
    }

    pub fn line(&self, rows_per_second: f64) -> String {
        const WIDTH: usize = 20;
        let mut line = String::new();
        if self.lag_bytes > 0 && self.found_bytes > 0 {
            let done = (1.0 - self.lag_bytes as f64 / self.found_bytes as f64).max(0.0);
            let bar = "#".repeat((done * WIDTH as f64) as usize);
            line =
                format!("[{bar:-<WIDTH$}] {:.0}% of {}B  ", (100.0 * done).floor(), short(self.found_bytes));
        }
        let [read, rate, written, lag, state, late, errors] = [
            self.rows_in(),
            rows_per_second as i64,
            self.written.values().sum(),
            self.lag_messages,
            self.state_rows,
            self.late_rows,
            self.errors,
        ]
        .map(short);
        line + &format!(
            "in {read} ({rate}/s)  out {written}  lag {lag}  state {state}  late {late}  errors {errors}"
        )
    }
}

fn short(count: i64) -> String {
    let unit = [(1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter().find(|unit| count as f64 >= unit.0);
    unit.map_or(count.to_string(), |(size, name)| format!("{:.1}{name}", count as f64 / size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_that_are_being_read_get_a_bar() {
        let read = [("csv a".into(), 1_500_000)].into();
        let figures =
            Figures { read, lag_bytes: 30_000, found_bytes: 40_000, errors: 2, ..Figures::default() };
        let expected =
            "[#####---------------] 25% of 40.0kB  in 1.5M (900/s)  out 0  lag 0  state 0  late 0  errors 2";
        assert_eq!(figures.line(900.0), expected);
    }
}
